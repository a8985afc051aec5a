"""Encoder-decoder on form alone (Yedetore & Kim, Figure 3, bottom left).

    python -m hierjax.main --config=configs/seq2seq_form.py

Published: under 50% hierarchical past 100k steps.
Assumptions and departures are listed in docs/replication.md.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.data.name = "form"
    config.model.name = "seq2seq"
    config.model.ff_width = 512  # Inferred from the paper's 25M parameters.
    return config
