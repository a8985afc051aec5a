"""Experiment 1 on McCoy et al.'s words and mix (Yedetore & Kim, Figure 9).

    python -m hierjax.main --config=configs/figure9.py

Published: the same as on form.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[9])
