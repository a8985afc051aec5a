"""What all studies of sequence models have in common: the model's keys, and their checks."""

import re
from collections.abc import Iterable
from typing import Any

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import checks, settings
from hierjax.config.checks import refuse
from hierjax.config.settings import Setting
from hierjax.core.origin import Origin
from hierjax.core.study import Study
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.models import pretrained
from hierjax.models.catalog import BUILT_IN, MODELS, Model
from hierjax.sequences import description, origins
from hierjax.storage.runs import RunFolder

MODEL_KINDS = {
    "model.cell": Setting("transformer", choices=tuple(MODELS)),
    "model.attention": Setting("none", choices=("none", "content", "location")),
    "model.objective": Setting("all", choices=("all", "prefix", "cloze", "classify")),
    "model.module": Setting(""),
    "model.norm": Setting("auto", choices=("auto", "pre", "post")),
    "model.positions": Setting("sinusoidal", choices=("sinusoidal", "learned", "rotary", "none")),
    "model.embeddings": Setting("auto", choices=("auto", "tied", "untied")),
    "model.init": Setting("xavier", choices=("xavier", "murty")),
    "train.init_from": Setting(""),
}
"""The keys that make a model another one than the papers'."""

MODEL_KEYS = {
    **MODEL_KINDS,
    "model.heads": Setting(8, low=1),
    "model.ff_width": Setting(2048, low=1, high=262_144),
    "model.max_length": Setting(1_024, low=2, high=65_536),
    "model.options.NAME": Setting("", any_type=True),
    "train.init_words": Setting("all", choices=("all", "needed")),
    "train.label_smoothing": Setting(0.0, high=0.99),
    "train.examples_per_row": Setting(0, high=64),
    "stop.patience": Setting(0),
}

# In a narrower model, rounding the operands takes a CPU nearly as long as the products save.
_LEAST_WIDTH_FOR_CPU_BFLOAT16 = 128


class ModelStudy(Study):
    """A study whose model `model.cell` or `model.module` chooses."""

    def complete(self, config: ConfigDict, overridden: Iterable[str]) -> ConfigDict:
        if not pretrained.is_named(name := config.train.init_from):
            return config
        own = dict(pretrained.Pretrained(name).settings)
        if config.model.name != own.pop("model.name"):
            raise InputError(f"{name} is a language model. Give model.name=lm.")
        for key in (key for key in overridden if own.get(key, config[key]) != config[key]):
            logging.warning("%s is %s, as in %s, and not %s.", key, own[key], name, config[key])
        return settings.build(config, own)

    def check(self, config: ConfigDict) -> None:
        train = config.train
        if not train.batch_size:
            raise InputError(
                "train.batch_size=0 is too small for a sequence model. Give at least 1."
            )
        _check_model(config)
        if train.examples_per_row and train.batch_size % train.examples_per_row:
            raise InputError(
                f"train.examples_per_row={train.examples_per_row} does not divide "
                f"train.batch_size={train.batch_size}. Give a divisor, or 0 to have one chosen."
            )
        if not train.init_from and checks.changed(config, ["train.init_words"]):
            raise InputError("train.init_words has no effect without train.init_from. Drop it.")
        if train.examples_per_row > 1 and not self.packs(model_of(config)):
            raise InputError("only the Transformers pack rows. Drop train.examples_per_row.")

    def origin(self, config: ConfigDict, folder: RunFolder) -> Origin | None:
        return origins.find(config, folder) if config.train.init_from else None

    def packs(self, model: Model) -> bool:
        """Whether this study puts several examples in one of the model's rows."""
        return model.packs

    def suits_bfloat16(self, config: ConfigDict, on_cpu: bool) -> bool:
        places = model_of(config).bfloat16_on
        if on_cpu:
            return "cpu" in places and config.model.width >= _LEAST_WIDTH_FOR_CPU_BFLOAT16
        return "accelerator" in places

    def describe_model(self, config: ConfigDict) -> str:
        return description.model_in_words(config)

    def unused_keys(self, config: ConfigDict) -> Iterable[str]:
        return description.unused_keys(config)

    def own_code(self, config: ConfigDict) -> bytes:
        path = config.model.module.rpartition(":")[0]
        return files.read_bytes(path, "model.module") if path else b""


def model_of(config: ConfigDict, code: bytes = b"") -> Model:
    """The model that a config asks for. `code` is the file that `model.module` names."""
    if not (named := config.model.module):
        return MODELS[config.model.cell]

    def build(spec: Any, encoder: bool) -> Any:
        from hierjax.models import own

        return own.build(named, code, spec, encoder)

    return Model(named, "The user's own module.", build, can_be_watched=True)


def _check_model(config: ConfigDict) -> None:
    model, kind = config.model, model_of(config)
    if model.module:
        if not re.fullmatch(r".+:\w+", model.module):
            raise InputError(f"model.module={model.module} cannot be read. Give FILE.py:Class.")
        refuse(config, ["model.cell", "model.attention", *description.VARIANTS], "model.module")
    elif model.cell in BUILT_IN and model.options:
        name = min(model.options.keys())
        raise InputError(f"model.options.{name} is for a module of your own. Set model.module.")
    if model.name == "lm":
        refuse(config, ["model.attention"], "model.name")
    elif model.objective == "prefix":
        refuse(config, ["model.objective"], "model.name")
    if model.name not in kind.kinds:
        raise InputError(f"model.cell={model.cell} needs model.name={kind.kinds[0]}. Set that.")
    if not kind.takes_attention:
        refuse(config, ["model.attention"], "model.cell")
    if model.cell != "transformer":
        refuse(config, description.VARIANTS, "model.cell")
    if kind.has_heads and model.width % model.heads:
        raise InputError(
            f"model.heads={model.heads} does not divide model.width={model.width}. "
            "Make the width a multiple of the heads."
        )
    if model.positions == "rotary" and model.width // model.heads % 2:
        raise InputError("rotary positions need heads of an even width. Change model.heads.")
