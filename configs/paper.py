"""Every run of Yedetore & Kim: twelve datasets, both models, and Experiment 1.

    python -m hierjax.main --config=configs/paper.py

What replicates is in docs/replication.md.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    # The paper ablates agreement in the language model alone; this completes the grid.
    extra = paper.FIGURES[8]._replace(setups=("seq2seq",))
    return paper.sweep(*paper.FIGURES.values(), extra)
