"""The language model without agreement (Yedetore & Kim, Figure 8).

    python -m hierjax.main --config=configs/figure8.py

Published: form alone stays linear; meaning still helps.
"""

from ml_collections import ConfigDict

from hierjax.studies.questions import paper

SHARES_POINTS = True


def get_sweep() -> dict[str, ConfigDict]:
    return paper.sweep(paper.FIGURES[8])
