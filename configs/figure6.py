"""Copying meanings, without their sentences (Yedetore & Kim, Figure 6).

    python -m hierjax.main --config=configs/figure6.py

Published: no gain over form alone.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[6])
