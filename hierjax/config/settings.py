"""Config keys, each with its default and its range. Defaults are the paper's language model."""

import contextlib
import dataclasses
import math
import numbers
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

from ml_collections import ConfigDict

from hierjax.errors import InputError, did_you_mean

T = TypeVar("T")

MAX_SEEDS = 10_000

_INT_MAX = 2**31 - 1
_NAME = re.compile(r"\w[\w-]{0,60}")
_SPLIT_GROUPS = ("data.files", "data.choices")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Setting:
    """One key. It has the type of its default."""

    default: int | float | str
    low: float = 0
    high: float = math.inf
    choices: tuple[str, ...] = ()
    free: bool = False
    """Whether it may change when a run resumes: true if it does not define the experiment."""
    any_type: bool = False
    """Whether it takes numbers, truth values and text alike."""


SHARED = {
    "seeds": Setting("0-9"),
    "precision": Setting("auto", choices=("auto", "float32", "tf32", "bfloat16")),
    "data.name": Setting("form"),
    "data.seed": Setting(0),
    "data.train_size": Setting(100_000, low=1),
    "data.test_size": Setting(10_000, low=1),
    "model.name": Setting("lm"),
    "model.layers": Setting(6, low=1, high=256),
    "model.width": Setting(512, low=1, high=65_536),
    "model.dropout": Setting(0.1, high=0.99),
    "train.steps": Setting(300_000, low=1, free=True),
    "train.batch_size": Setting(8, high=65_536),
    "train.learning_rate": Setting(1e-4),
    "train.warmup_steps": Setting(10_000),
    "train.decay_steps": Setting(2_000_000, high=_INT_MAX),
    "train.optimizer": Setting("adam", choices=("adam", "sgd")),
    "train.adam": Setting("standard", choices=("standard", "keras", "none")),
    "train.beta1": Setting(0.9, high=0.999_999),
    "train.beta2": Setting(0.999, high=0.999_999),
    "train.epsilon": Setting(1e-7, low=1e-30),
    "train.weight_decay": Setting(0.0),
    "train.clip_norm": Setting(10.0),
    "stop.every": Setting(500, low=1),
    "stop.criterion": Setting(
        "loss_and_accuracy", choices=("loss_and_accuracy", "loss", "exact_match")
    ),
    "stop.min_steps": Setting(0),
    "eval.every": Setting(3_000, low=1, free=True),
    "eval.size": Setting(400, low=1, free=True),
    "eval.final_size": Setting(0, free=True),
    "checkpoint.every": Setting(30_000, low=1, free=True),
    "checkpoint.snapshot_every": Setting(0, free=True),
    "layout.devices": Setting(0, free=True),
    "layout.seeds_per_device": Setting(0, free=True),
    "layout.memory_gb": Setting(0.0, free=True),
    "layout.deterministic": Setting(True, free=True),
}
"""The keys that every study has."""

SETTINGS = dict(SHARED)
"""Those, and the keys of each study."""

NAMED: dict[str, Setting] = {}
"""The studies' keys whose last part the user chooses, such as `data.choices.NAME`."""


def allow(key: str, values: Iterable[str]) -> None:
    """Adds to a key's choices."""
    choices = tuple(dict.fromkeys((*SETTINGS[key].choices, *values)))
    SETTINGS[key] = dataclasses.replace(SETTINGS[key], choices=choices)


def is_split_key(key: str) -> bool:
    """Whether `key` names the file of a split."""
    group, _, name = key.rpartition(".")
    return group in _SPLIT_GROUPS and bool(_NAME.fullmatch(name))


def split_files(config: ConfigDict) -> dict[str, str]:
    """The keys that name a split's file, and are set."""
    return {key: path for key, path in flatten(config) if path and is_split_key(key)}


def declared(key: str) -> str:
    """The key of a study that stands for `key`: itself, but for one that the user names."""
    group, _, name = key.rpartition(".")
    if not _NAME.fullmatch(name):
        return key
    if group == "data.files":
        return "data.files.train"
    return f"{group}.NAME" if f"{group}.NAME" in NAMED else key


def setting_of(key: str) -> Setting:
    """Raises `InputError` for an unknown key."""
    if found := SETTINGS.get(declared(key)) or NAMED.get(declared(key)):
        return found
    keys = [*SETTINGS, *NAMED]
    hint = did_you_mean(key, keys) or f" The keys are: {', '.join(keys)}."
    raise InputError(f"unknown config key {key!r}.{hint}")


def read_as(kind: type[T], group: ConfigDict) -> T:
    """A dataclass, filled in from the keys of the same names."""
    return kind(**{field.name: group[field.name] for field in dataclasses.fields(cast(Any, kind))})


def nest(values: Mapping[str, Any]) -> ConfigDict:
    """The reverse of `flatten`."""
    config = ConfigDict(type_safe=False)  # `build` checks types, with better messages.
    for key, value in values.items():
        *groups, name = key.split(".")
        node = config
        for group in groups:
            if group not in node:
                node[group] = ConfigDict(type_safe=False)
            node = node[group]
        node[name] = value
    return config


def defaults() -> ConfigDict:
    """A locked config with every key at its default."""
    groups = [key.removesuffix(".NAME") for key in NAMED]
    values = {key: setting.default for key, setting in SETTINGS.items()}
    config = nest(values | {group: ConfigDict(type_safe=False) for group in groups}).lock()
    for group in ("data.files", *groups):  # The user names their keys.
        config[group].unlock()
    return config


def flatten(values: Mapping[str, Any] | ConfigDict, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys and their values."""
    for name, value in values.items():
        if isinstance(value, (Mapping, ConfigDict)):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def build(*layers: Mapping[str, Any] | ConfigDict) -> ConfigDict:
    """The defaults, overridden by each layer in turn. Text is read as the key's type."""
    config = defaults()
    for layer in layers:
        for key, raw in flatten(layer):
            value, (group, _, name) = _read(key, raw), key.rpartition(".")
            (config[group] if group else config)[name] = value
    return config


def _read(key: str, raw: Any) -> int | float | str:
    setting = setting_of(key)
    if setting.any_type:
        return _plain_value(key, raw)
    if setting.default == "" and str(raw) == "None":
        return ""
    if is_split_key(key) and not isinstance(raw, (str, os.PathLike)):
        raise InputError(
            f"{key} is a {type(raw).__name__}. Give a path, or pass the data itself among the "
            "overrides of hierjax.train."
        )
    if isinstance(setting.default, str):
        is_list = key == "seeds" and isinstance(raw, (list, tuple, range))
        text = ",".join(map(str, raw[: MAX_SEEDS + 1])) if is_list else str(raw)
        text = "true" if text == "True" and "true" in setting.choices else text
        if setting.choices and text not in setting.choices:
            raise InputError(
                f"{key}={text} is not known. Use {' or '.join(filter(None, setting.choices))}."
            )
        return text

    if isinstance(setting.default, bool):
        if str(raw).lower() not in _TRUTHS:
            raise InputError(f"{key}={raw} cannot be read. Give true or false.")
        return _TRUTHS[str(raw).lower()]

    whole = isinstance(setting.default, int)
    try:
        number = float(raw)
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number) or (whole and not number.is_integer()):
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{key}={raw} cannot be read. Give {kind}, such as {setting.default}.")
    if number < setting.low:
        raise InputError(f"{key}={raw} is too small. Give at least {setting.low}.")
    if number > setting.high:
        raise InputError(f"{key}={raw} is too large. Give at most {setting.high}.")
    return int(number) if whole else number


def _plain_value(key: str, raw: Any) -> int | float | str:
    """Text that spells a number or a truth value is that, as on a command line."""
    if not isinstance(raw, (str, numbers.Real)):
        raise InputError(f"{key} is a {type(raw).__name__}. Give a number, a truth value or text.")
    text = str(raw)
    if text.lower() in ("true", "false"):
        return _TRUTHS[text.lower()]
    for kind in (int, float):
        with contextlib.suppress(ValueError, OverflowError):
            if math.isfinite(number := kind(text)):
                return number
    return text


def parse_seeds(text: str) -> list[int]:
    """The seeds in a list such as `0-3,7`, in rising order."""
    remedy = "Write seeds like 0-9, 3, 0,4,7 or 0-3,7."
    seeds: list[int] = []
    for part in text.split(","):
        match = re.fullmatch(r"\s*([0-9]{1,9})\s*(?:-\s*([0-9]{1,9})\s*)?", part)
        if not match or int(match[2] or match[1]) < int(match[1]):
            raise InputError(f"seeds={text} cannot be read at {part!r}. {remedy}")
        span = range(int(match[1]), int(match[2] or match[1]) + 1)
        if len(seeds) + len(span) > MAX_SEEDS:
            raise InputError(f"seeds lists more than {MAX_SEEDS:,} seeds. Split them over runs.")
        seeds += span
    if len(set(seeds)) < len(seeds):
        raise InputError(f"seeds={text} names a seed twice. List each once.")
    return sorted(seeds)


def update_rule(train: Any) -> str:
    """`sgd`, or which Adam: `standard` or `keras`. `train.adam=none` is an older name for SGD."""
    return "sgd" if train.optimizer == "sgd" or train.adam == "none" else train.adam


def differences(old: ConfigDict, new: ConfigDict) -> list[str]:
    """The settings, if any, that make `new` another experiment than `old`.

    `precision=auto` agrees with any precision.
    """

    def is_spelling(key: str) -> bool:
        """Whether two values that differ mean the same."""
        if key == "seeds":
            return parse_seeds(old.seeds) == parse_seeds(new.seeds)
        if key in ("train.optimizer", "train.adam"):
            return update_rule(old.train) == update_rule(new.train)
        return key == "precision" and "auto" in (old[key], new[key])

    there, here = dict(flatten(old)), dict(flatten(new))
    return [
        f"{key} is {there.get(key, 'unset')} there and {here.get(key, 'unset')} here"
        for key in there | here
        if not setting_of(key).free and there.get(key) != here.get(key) and not is_spelling(key)
    ]
