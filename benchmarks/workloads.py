"""What is timed: bundled configs, with overrides."""

from collections.abc import Mapping
from typing import Any

from ml_collections import ConfigDict

from hierjax import config
from hierjax.config import checks
from hierjax.errors import InputError, unknown
from hierjax.sequences.model_study import MODEL_KINDS

_WIDTH_128 = {"model.layers": 3, "model.width": 128, "model.heads": 4, "model.ff_width": 512}

WORKLOADS: dict[str, tuple[str, dict[str, Any]]] = {
    "lm128_form": ("lm_form", _WIDTH_128),
    "lm128_meaning": ("lm_meaning", _WIDTH_128),
    "lm_form": ("lm_form", {}),
    "lm_meaning": ("lm_meaning", {}),
    "seq2seq_meaning": ("seq2seq_meaning", {}),
    "lstm_100": ("lstm_ordinals", {}),
    "lstm_500": ("lstm_ordinals", {"data.name": "hierarchical", "data.train_size": 500}),
}


def load(name: str, overrides: Mapping[str, Any]) -> ConfigDict:
    """A workload's config."""
    if name not in WORKLOADS:
        raise unknown("workload", name, WORKLOADS)
    spec, changes = WORKLOADS[name]
    settings = config.load(spec, {**changes, **overrides}).points[""]
    if keys := checks.changed(settings, MODEL_KINDS):
        raise InputError(f"PyTorch's side has no such model to compare with. Drop {keys[0]}.")
    return settings
