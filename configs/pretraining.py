"""Does pre-training on text, or on nested brackets, make questions more hierarchical?

    python -m hierjax.main --config=configs/pretraining.py --config.data.files.train=speech.txt

The small language model learns the text or Dyck, and then question formation, seed by seed.
Results are in docs/pretraining.md.
"""

from ml_collections import ConfigDict

from hierjax import config
from hierjax.config import settings


def _small(name: str, changes: dict[str, object]) -> ConfigDict:
    return config.load(f"{name}:small", {"seeds": "0-7", **changes}).points[""]


def _questions(origin: str = "") -> ConfigDict:
    # Every condition has the same words, so that only the first weights differ.
    changes = {"train.init_from": f"point:{origin}", "train.init_words": "needed"} if origin else {}
    return settings.build(_small("lm_form", {"checkpoint.snapshot_every": 0}), changes)


def get_sweep() -> dict[str, ConfigDict]:
    dyck = {"data.name": "dyck", "data.gen_size": 2_000, "train.batch_size": 16}
    return {
        "text": _small("lm_text", {}),
        "dyck": _small("lm_text", dyck | {"train.steps": 4_000, "train.decay_steps": 4_000}),
        "questions_alone": _questions(),
        "after_text": _questions("text"),
        "after_dyck": _questions("dyck"),
    }
