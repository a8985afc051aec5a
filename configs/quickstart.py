"""Form against meaning in a small encoder-decoder: minutes on a laptop.

    python -m hierjax.main --config=configs/quickstart.py

A scaled-down version of the bottom row of Yedetore & Kim's Figure 3.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults, small


def get_config() -> ConfigDict:
    config = defaults()
    config.model.name = "seq2seq"
    return small(config)


def get_sweep() -> dict[str, dict[str, str]]:
    return {"form": {"data.name": "form"}, "meaning": {"data.name": "meaning"}}
