"""What is timed: bundled configs, with overrides."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from hierjax import config
from hierjax.config import checks
from hierjax.errors import InputError, unknown
from hierjax.sequences.model_study import MODEL_KINDS
from hierjax.sequences.study import RECIPE
from hierjax.storage import paths

_WIDTH_128 = {"model.layers": 3, "model.width": 128, "model.heads": 4, "model.ff_width": 512}

WORKLOADS: dict[str, tuple[str, dict[str, Any]]] = {
    "lm128_form": ("lm_form", _WIDTH_128),
    "lm128_meaning": ("lm_meaning", _WIDTH_128),
    "lm_form": ("lm_form", {}),
    "lm_meaning": ("lm_meaning", {}),
    "seq2seq_meaning": ("seq2seq_meaning", {}),
    "lm_text": ("lm_text", {}),
    "gru_location": ("mccoy", {}),
    "tree": ("mccoy", {}),
    "lstm_100": ("lstm_ordinals", {}),
    "lstm_500": ("lstm_ordinals", {"data.name": "hierarchical", "data.train_size": 500}),
}


def load(name: str, overrides: Mapping[str, Any]) -> ConfigDict:
    """A workload's config."""
    if name not in WORKLOADS:
        raise unknown("workload", name, WORKLOADS)
    spec, changes = WORKLOADS[name]
    if spec == "lm_text" and "data.files.train" not in overrides:
        changes = changes | {"data.files.train": _made_up_text()}
    if spec == "mccoy":
        settings = config.load(spec, overrides).points[name]
        if keys := [key for key in overrides if key in MODEL_KINDS | RECIPE]:
            raise InputError(f"PyTorch's side follows McCoy's recipe. Drop {keys[0]}.")
        return settings
    settings = config.load(spec, {**changes, **overrides}).points[""]
    if keys := checks.changed(settings, [*MODEL_KINDS, *RECIPE, "train.label_smoothing"]):
        raise InputError(f"PyTorch's side has no such model to compare with. Drop {keys[0]}.")
    return settings


def _made_up_text() -> str:
    """For want of a real one: short lines, and a few frequent words among many rare ones."""
    path = paths.local_cache_dir("benchmark") / "made_up.txt"
    if not path.exists():
        rng, odds = np.random.RandomState(0), 1 / np.arange(3, 12_003) ** 1.3
        lengths = 1 + rng.negative_binomial(3, 0.42, 200_000)
        words = rng.choice(len(odds), lengths.sum(), p=odds / odds.sum())
        lines = (" ".join(map(str, line)) for line in np.split(words, np.cumsum(lengths)[:-1]))
        paths.write_atomically(path, "\n".join(lines))
    return str(path)
