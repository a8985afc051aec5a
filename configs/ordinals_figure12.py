"""Generalizing to "third red ball" (Coopmans et al., Figures 9 and 12).

    python -m hierjax.main --config=configs/ordinals_figure12.py:quick --config.data.vectors=FILE

Published: near chance, whatever the inputs. Without word vectors, the one-hot points run.
"""

from ml_collections import ConfigDict

from hierjax.studies.ordinals import paper

SHARES_POINTS = True


def get_config() -> ConfigDict:
    return paper.defaults()


def get_sweep() -> dict[str, dict[str, int | str]]:
    return paper.sweep(paper.FIGURES[12])
