"""Experiment 2: form against meaning over 300k steps (Yedetore & Kim, Figure 3).

    python -m hierjax.main --config=configs/figure3.py

Published: with meaning, both models go hierarchical sooner and more consistently.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[3])
