"""Presets: a study's named overrides, as in `--config=lm_form:small`."""

from ml_collections import ConfigDict

from hierjax.config import catalog
from hierjax.errors import InputError


def apply(name: str, config: ConfigDict) -> ConfigDict:
    """`config`, as its study's preset of that name changes it."""
    study = catalog.study_of(config.data.name, config.model.name)
    presets = study.presets()
    if name not in presets:
        options = ", or ".join([*(f":{preset}" for preset in presets), "none"])
        raise InputError(f"unknown preset {name!r}. For the {study.name} study, use {options}.")
    return presets[name](config)


def small(config: ConfigDict) -> ConfigDict:
    """`config`, scaled down to minutes on a laptop."""
    return apply("small", config)


def quick(config: ConfigDict) -> ConfigDict:
    """`config`, with a few seeds."""
    return apply("quick", config)
