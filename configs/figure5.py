"""Tense in place of negation, and event meanings (Yedetore & Kim, Figure 5).

    python -m hierjax.main --config=configs/figure5.py

Published: meanings help wherever their tense predicate stands.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[5])
