"""Experiment 1: form against meaning, with early stopping (Yedetore & Kim, Figure 2).

    python -m hierjax.main --config=configs/figure2.py

Published: 5% hierarchical on form, 60% on meaning. At the paper's size, prefer figure2_high_rate.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[2])
