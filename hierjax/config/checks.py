"""Checks of a whole config: what no single key can show."""

from collections.abc import Iterable

from ml_collections import ConfigDict

from hierjax.config import catalog, settings
from hierjax.errors import InputError


def validate(config: ConfigDict) -> None:
    """Raises `InputError` if settings do not go together."""
    settings.parse_seeds(config.seeds)
    train = config.train
    for key in ("steps", "warmup_steps"):
        if train[key] > train.decay_steps > 0:
            raise InputError(
                f"train.{key}={train[key]} is past train.decay_steps={train.decay_steps}, where "
                "the learning rate reaches zero. Raise train.decay_steps."
            )
    study = catalog.study_of(config.data.name, config.model.name)
    study.check(config)
    own = catalog.own_settings(config)
    for key in changed(config, [key for key, _ in settings.flatten(config) if key not in own]):
        owners = [s for s in catalog.STUDIES.values() if settings.declared(key) in s.keys]
        names = [name for owner in owners for name in owner.datasets if _reads(owner, name, key)]
        remedy = (
            f"Drop it, or set data.name={' or '.join(names)}." if len(names) < 3 else "Drop it."
        )
        raise InputError(f"{key} has no effect with data.name={config.data.name}. {remedy}")


def _reads(study: catalog.Entry, dataset: str, key: str) -> bool:
    return study.reads(settings.build({"data.name": dataset}), key)


def changed(config: ConfigDict, keys: Iterable[str]) -> list[str]:
    """Those of `keys` that are not at their defaults."""
    return [key for key in keys if config[key] != settings.setting_of(key).default]


def refuse(config: ConfigDict, keys: Iterable[str], because: str) -> None:
    """Raises `InputError` if one of `keys` is set, though the key `because` leaves it no effect."""
    for key in changed(config, keys):
        raise InputError(f"{key} has no effect with {because}={config[because]}. Drop it.")
