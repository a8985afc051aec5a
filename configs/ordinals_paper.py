"""Every cell that Coopmans et al. ran: their Figures 9 to 12, and larger mixed sets.

    python -m hierjax.main --config=configs/ordinals_paper.py:quick --config.data.vectors=FILE

What replicates is in docs/ordinals-replication.md.
"""

from ml_collections import ConfigDict

from hierjax.studies.ordinals import paper

SHARES_POINTS = True


def get_config() -> ConfigDict:
    return paper.defaults()


def get_sweep() -> dict[str, dict[str, int | str]]:
    return paper.sweep(*paper.FIGURES.values(), paper.UNPRINTED)
