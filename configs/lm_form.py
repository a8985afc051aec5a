"""Language model on form alone (Yedetore & Kim, Figure 3, top left).

    python -m hierjax.main --config=configs/lm_form.py

Published: linear at first, then groks, with a wide spread between seeds.
Assumptions and departures are listed in docs/replication.md.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.data.name = "form"
    config.model.name = "lm"
    return config
