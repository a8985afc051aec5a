"""Linear, hierarchical and ambiguous training (Coopmans et al., Figure 10).

    python -m hierjax.main --config=configs/ordinals_figure10.py:quick

Published: the linear reading is learnt from 400 trials, and the hierarchical one needs 700.
"""

from ml_collections import ConfigDict

from hierjax.studies.ordinals import paper

SHARES_POINTS = True


def get_config() -> ConfigDict:
    return paper.defaults()


def get_sweep() -> dict[str, dict[str, int | str]]:
    return paper.sweep(paper.FIGURES[10])
