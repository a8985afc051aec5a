"""Marking the main auxiliary or verb, and parsing (Yedetore & Kim, Figure 7).

    python -m hierjax.main --config=configs/figure7.py

Published: only marking the auxiliary helps, and only the language model.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[7])
