"""Language model of your own text, one sentence a line, tested on minimal pairs.

    python -m hierjax.main --config=configs/lm_text.py:small --config.data.files.train=speech.txt

docs/text.md says how to add minimal pairs. These settings are a starting point for a few million
words on a GPU, and are from no paper.
"""

from ml_collections import ConfigDict

from hierjax.config import defaults


def get_config() -> ConfigDict:
    config = defaults()
    config.data.update(name="text", dev_size=5_000)
    config.model.update(name="lm", layers=4, width=256, heads=8, ff_width=1_024)
    config.train.update(steps=50_000, decay_steps=50_000, warmup_steps=1_000)
    config.train.update(batch_size=64, learning_rate=5e-4, weight_decay=0.1, clip_norm=1.0)
    config.eval.update(every=2_000, size=1_000)
    config.checkpoint.every = 10_000
    return config
