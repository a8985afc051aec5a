"""Ambiguous and hierarchical trials mixed (Coopmans et al., Figure 11).

    python -m hierjax.main --config=configs/ordinals_figure11.py:quick

Published: hierarchical answers rise gradually with the evidence, and linear ones never vanish.
"""

from ml_collections import ConfigDict

from hierjax.studies.ordinals import paper

SHARES_POINTS = True


def get_config() -> ConfigDict:
    return paper.defaults()


def get_sweep() -> dict[str, dict[str, int | str]]:
    return paper.sweep(paper.FIGURES[11])
