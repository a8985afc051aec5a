"""Encoder-decoder on form and meaning (Yedetore & Kim, Figure 3, bottom right).

    python -m hierjax.main --config=configs/seq2seq_meaning.py

Published: mostly over 75% hierarchical after 10k steps.
Assumptions and departures are listed in docs/replication.md.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.data.name = "meaning"
    config.model.name = "seq2seq"
    config.model.ff_width = 512  # Inferred from the paper's 25M parameters.
    return config
