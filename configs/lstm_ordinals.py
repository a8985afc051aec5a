"""An LSTM reads "second blue ball" after ambiguous training (Coopmans et al., Figure 10c).

    python -m hierjax.main --config=configs/lstm_ordinals.py

Published: 76% of answers are linear, and none is hierarchical. For the other conditions set
data.name; they are described in docs/ordinals.md.
"""

from ml_collections import ConfigDict

from hierjax.studies.ordinals import paper


def get_config() -> ConfigDict:
    return paper.defaults()
