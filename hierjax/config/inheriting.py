"""What the settings of a run must have in common with those of the run that it begins from."""

from ml_collections import ConfigDict

from hierjax.config import catalog, settings
from hierjax.errors import InputError

POINT = "point:"
"""Begins a value of `train.init_from` that names an earlier point of the same sweep."""

_FREE = ("model.dropout", "model.objective", "model.module", "model.options.")


def point_of(config: ConfigDict) -> str | None:
    """The point that `config` begins from, if any."""
    name = config.train.init_from
    return name.removeprefix(POINT) if name.startswith(POINT) else None


def check(config: ConfigDict, origin: ConfigDict, name: str) -> None:
    """Raises `InputError` unless `origin` has the same model, and all the seeds."""
    study = catalog.study_of(origin.data.name)
    if "train.init_from" not in study.keys:
        raise InputError(f"train.init_from: {name} is of the {study.name} study. Give another run.")
    theirs, unused = catalog.own_settings(origin), set(study.unused_keys(origin))
    keys = [key for key in theirs if key.startswith("model.") and not key.startswith(_FREE)]
    if others := [key for key in keys if key not in unused and config[key] != theirs[key]]:
        flags = " ".join(f"--config.{key}={theirs[key]}" for key in others)
        raise InputError(f"train.init_from: {name} has another model. To match it, give {flags}.")
    ours, have = (settings.parse_seeds(one.seeds) for one in (config, origin))
    if missing := sorted(set(ours) - set(have)):
        raise InputError(
            f"train.init_from: each seed begins from its namesake, and {name} has no seed "
            f"{missing[0]}. Choose among {origin.seeds}, or add seeds to it."
        )


def check_sweep(points: dict[str, ConfigDict]) -> None:
    """Before any point trains."""
    earlier: list[str] = []
    for point, config in points.items():
        if (origin := point_of(config)) is not None:
            if origin not in earlier:
                raise InputError(
                    f"train.init_from={config.train.init_from} names no earlier point of this "
                    "sweep. Put that point first in get_sweep(), or give a run's folder."
                )
            check(config, points[origin], f"the point {origin}")
        earlier.append(point)


def stages(points: dict[str, ConfigDict]) -> list[list[str]]:
    """The points in groups, each of which needs only the groups before it."""
    groups, pending = [], list(points)
    while pending:
        groups.append([point for point in pending if point_of(points[point]) not in pending])
        pending = [point for point in pending if point not in groups[-1]]
    return groups
