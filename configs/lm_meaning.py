"""Language model on form and meaning (Yedetore & Kim, Figure 3, top right).

    python -m hierjax.main --config=configs/lm_meaning.py

Published: hierarchical sooner than on form alone, with less spread.
Assumptions and departures are listed in docs/replication.md.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.data.name = "meaning"
    config.model.name = "lm"
    return config
