"""Recurrent encoder-decoders on questions: three cells, with three kinds of attention.

    python -m hierjax.main --config=configs/recurrent.py --points=lstm_none,gru_location

The models and data are those of McCoy, Frank & Linzen (2020), but we train with Adam for a fixed
number of steps. Their own recipe is in configs/mccoy.py.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.seeds = "0-4"
    config.data.name = "original"
    config.model.update(name="seq2seq", cell="lstm", layers=1, width=256)
    config.train.update(steps=3_000, batch_size=16, learning_rate=1e-3, warmup_steps=0)
    config.eval.update(every=500, size=200, final_size=2_000)
    config.checkpoint.every = 1_000
    return config


def get_sweep() -> dict[str, dict[str, str]]:
    return {
        f"{cell}_{attention}": {"model.cell": cell, "model.attention": attention}
        for cell in ("srn", "gru", "lstm")
        for attention in ("none", "content", "location")
    }
