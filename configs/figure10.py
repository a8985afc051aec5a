"""Experiment 2 on McCoy et al.'s words and mix (Yedetore & Kim, Figure 10).

    python -m hierjax.main --config=configs/figure10.py

The paper draws these curves side by side, and its text makes no claim about them.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[10])
