"""The table of studies, and as much of a study as settings and reports need to know."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

from ml_collections import ConfigDict

from hierjax.config import settings
from hierjax.errors import InputError, unknown

Measure: TypeAlias = tuple[str, str]
"""A split and a metric."""


class Entry:
    """A study, less what needs data or JAX. `hierjax.Study` adds that."""

    name: str
    datasets: Mapping[str, str]
    """The values of `data.name` that choose this study, each with a line of description."""
    models: Sequence[str]
    """The values of `model.name` that it takes."""
    config = "lm_form"
    """A config of the study, which messages suggest and `hierjax data` starts from."""
    keys: Mapping[str, settings.Setting] = {}
    """Its config keys, beyond those that all studies have. Other studies refuse them."""
    controls: Mapping[str, str] = {}
    """The dataset that a report compares each one with."""

    def reads(self, config: ConfigDict, key: str) -> bool:
        """Whether the key can have an effect on this dataset."""
        return key in settings.SHARED or settings.declared(key) in self.keys

    def complete(self, config: ConfigDict, overridden: Iterable[str]) -> ConfigDict:
        """`config`, with any settings that follow from the others."""
        return config

    def check(self, config: ConfigDict) -> None:
        """Raises `InputError` if the study's settings do not go together."""

    def presets(self) -> Mapping[str, Callable[[ConfigDict], ConfigDict]]:
        """What may follow the colon in `--config=FILE:preset`."""
        return {}

    def suits_bfloat16(self, config: ConfigDict, on_cpu: bool) -> bool:
        """Whether the model would train faster in bfloat16, on hardware that has it."""
        return False

    def headline(self, config: ConfigDict, measured: Sequence[Measure]) -> Measure:
        """What a report takes for a run's outcome."""
        return "train", "loss"

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        """The rows of a report's first table, after the training loss."""
        return []

    def describe_model(self, config: ConfigDict) -> str:
        """What a report calls the model."""
        return config.model.name

    def unused_keys(self, config: ConfigDict) -> Iterable[str]:
        """The keys that have no effect on this run, which a report leaves out."""
        return []


STUDIES: dict[str, Entry] = {}


def add_study(study: Entry) -> None:
    """Makes a study known to every command. It replaces one of the same name."""
    others = [other for other in STUDIES.values() if other.name != study.name]
    for other in others:
        if taken := other.datasets.keys() & study.datasets.keys():
            raise InputError(f"the {other.name} study has a dataset {min(taken)!r}. Rename yours.")
    taken_keys = {**settings.SHARED, **{k: v for other in others for k, v in other.keys.items()}}
    for key, setting in study.keys.items():
        if taken_keys.get(key, setting) != setting:
            raise InputError(f"the config key {key} is taken. Rename it in the {study.name} study.")
    STUDIES[study.name] = study
    for key in (key for key in study.keys if key not in taken_keys):
        (settings.NAMED if key.endswith(".NAME") else settings.SETTINGS)[key] = study.keys[key]
    settings.allow("model.name", study.models)


def study_of(dataset: str, model: str = "") -> Entry:
    """The study that has this dataset and, if one is named, takes this model."""
    fitting = [study for study in STUDIES.values() if not model or model in study.models]
    for study in STUDIES.values():
        if dataset in study.datasets and study in fitting:
            return study
        if dataset in study.datasets:
            raise InputError(
                f"data.name={dataset} belongs to the {study.name} study, and model.name={model} "
                f"does not. Use --config={study.config}, or one of: {', '.join(_names(fitting))}."
            )
    raise unknown("dataset (data.name)", dataset, _names(fitting))


def own_settings(config: ConfigDict) -> dict[str, Any]:
    """The dotted keys and values of `config`, without the keys of other studies."""
    keys = {*settings.SHARED, *study_of(config.data.name).keys}
    return {k: value for k, value in settings.flatten(config) if settings.declared(k) in keys}


def _names(studies: Sequence[Entry]) -> list[str]:
    return [dataset for study in studies for dataset in study.datasets]
