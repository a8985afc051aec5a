"""From `--config=FILE[:preset]` and overrides to checked configs, one for each sweep point."""

import ast
import dataclasses
import inspect
import re
import runpy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ml_collections import ConfigDict

from hierjax.config import axes, catalog, inheriting, presets
from hierjax.config.checks import validate
from hierjax.config.settings import build, defaults, flatten
from hierjax.errors import InputError, did_you_mean, in_own_code

_PACKAGE = Path(__file__).parent.parent
# A wheel has the configs inside the package; a checkout has them beside it.
_BUNDLED = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


@dataclasses.dataclass(frozen=True)
class Plan:
    """What a command asks for. A plain config is one point, named by the empty string."""

    name: str
    points: dict[str, ConfigDict]
    shares_points: bool = False
    """Whether a point that a sweep in a neighbouring folder has finished is copied from there."""

    @property
    def is_sweep(self) -> bool:
        """Whether the points have names, and so folders of their own."""
        return "" not in self.points

    @property
    def workdir(self) -> str:
        """Where it runs unless the user says."""
        return f"runs/{self.name}"

    def chosen(self, only: str | Sequence[str] | None) -> list[str]:
        """The points in a list or in `a,b`, checked; by default, all."""
        if only is None:
            return list(self.points)
        if not self.is_sweep:
            raise InputError(f"{self.name} is not a sweep, so it has no points. Drop --points.")
        names = only.replace(" ", "").split(",") if isinstance(only, str) else only
        for point in names or [""]:
            if point not in self.points:
                raise InputError(
                    f"{self.name} has no point {point!r}.{did_you_mean(point, self.points)} "
                    f"Choose from: {', '.join(self.points)}."
                )
        return list(dict.fromkeys(names))


def bundled() -> dict[str, str]:
    """The names of the bundled configs, each with the first line of its docstring."""
    return {
        path.stem: (ast.get_docstring(ast.parse(path.read_bytes())) or "").partition("\n")[0]
        for path in sorted(_BUNDLED.glob("[!_]*.py"))
    }


def load(
    spec: str, overrides: Mapping[str, Any] | None = None, sweep_over: axes.Axes | None = None
) -> Plan:
    """Reads a config. Later wins: the file, the preset, the sweep point, `overrides`.

    A point that is a whole `ConfigDict` stands in for the file's config, so a preset scales it.
    Each point is run with every combination of the values in `sweep_over`.
    """
    if sweep_over:
        return _cross(spec, overrides or {}, sweep_over)
    overrides = overrides or {}
    path, preset = _find(spec)
    name = f"{path.stem}_{preset}" if preset else path.stem
    common, sweep, preset, names = _execute(path, preset)
    # With `MAIN_DATA`, `data.name` replaces that dataset, and the other points keep theirs.
    main = names.get("MAIN_DATA")

    def with_data(given: Any) -> ConfigDict:
        point = build(given if isinstance(given, ConfigDict) else common, given)
        is_replaced = "data.name" in overrides and main in (None, point.data.name)
        return build(point, {"data.name": overrides["data.name"]} if is_replaced else {})

    wholes = {point: with_data(given) for point, given in sweep.items()}
    taken = _axes(sweep) - ({"data.name"} if main else set())
    points: dict[str, ConfigDict] = {}
    seen: dict[str, tuple[str, ConfigDict]] = {}
    for point, given in sweep.items():
        base, changes = (given, {}) if isinstance(given, ConfigDict) else (common, given)
        if clash := overrides.keys() & (dict(flatten(changes)).keys() | taken):
            raise InputError(
                f"the points of the sweep {path.stem} set {min(clash)} themselves. "
                "Drop that override, or use a config that is not a sweep."
            )
        own = _for_point(overrides, wholes[point], list(wholes.values()))
        if "data.name" in own:
            own["data.name"] = wholes[point].data.name
        config = build(base, changes, own)
        if preset:  # It may depend on an overridden key, but must not undo the overrides.
            config = build(presets.apply(preset, config), changes, own)
        config = catalog.study_of(config.data.name, config.model.name).complete(config, own)
        validate(config)
        if overrides.get("train.optimizer") == "adam" and config.train.adam == "none":
            raise InputError(
                "train.adam=none means SGD, but train.optimizer=adam. Drop train.adam."
            )
        twin, before = seen.setdefault(str(config), (point, build(base, changes)))
        if before != build(base, changes):
            raise InputError(
                f"the points {twin} and {point} differ only in what the preset or an override "
                "sets. Drop that, or write the points as overrides, which a preset keeps."
            )
        points[point] = config
    inheriting.check_sweep(points)
    return Plan(name, points, bool(names.get("SHARES_POINTS")))


def _for_point(
    overrides: Mapping[str, Any], point: ConfigDict, points: Sequence[ConfigDict]
) -> dict[str, Any]:
    """Where a sweep mixes datasets, a point is spared what only the others have a use for."""

    def has_use(config: ConfigDict, key: str) -> bool:
        studies = (s for s in catalog.STUDIES.values() if config.data.name in s.datasets)
        return any(study.reads(config, key) for study in studies)

    return {
        key: value
        for key, value in overrides.items()
        if has_use(point, key) or not any(has_use(other, key) for other in points)
    }


def _cross(spec: str, overrides: Mapping[str, Any], sweep_over: axes.Axes) -> Plan:
    if clash := overrides.keys() & sweep_over.keys():
        raise InputError(f"{min(clash)} is both set and swept. Drop --config.{min(clash)}.")
    points: dict[str, ConfigDict] = {}
    for name, changes in axes.grid(sweep_over).items():
        plan = load(spec, {**overrides, **changes})
        for point, config in plan.points.items():
            if inheriting.point_of(config):
                config.train.init_from += f"+{name}"
            points[f"{point}+{name}".lstrip("+")] = config
    return Plan("_".join([plan.name, *(key.rpartition(".")[2] for key in sweep_over)]), points)


def _axes(sweep: Mapping[str, Any]) -> set[str]:
    """Where points are whole configs: the data or model, if that is what tells them apart."""
    whole = [point for point in sweep.values() if isinstance(point, ConfigDict)]
    return {key for key in ("data.name", "model.name") if len({build(c)[key] for c in whole}) > 1}


def _find(spec: str) -> tuple[Path, str]:
    name, colon, preset = spec.rpartition(":")
    if not colon or Path(spec).is_file() or not re.fullmatch(r"[\w,=-]*", preset):
        name, preset = spec, ""
    path = Path(name).expanduser()
    if path.is_file():
        return path, preset
    names = bundled()
    if path.parent in (Path(), Path("configs")) and path.name.removesuffix(".py") in names:
        return _BUNDLED / f"{path.stem}.py", preset
    raise InputError(
        f"there is no config {name!r}.{did_you_mean(path.stem, names)} "
        f"Give the path of a file, or one of: {', '.join(names)}."
    )


def _execute(path: Path, preset: str) -> tuple[ConfigDict, dict[str, Any], str, dict[str, Any]]:
    """A file's config and sweep, the preset unless the file sees to it, and all its names."""
    try:
        module = runpy.run_path(str(path))
        if not module.keys() & {"get_config", "get_sweep"}:
            raise InputError("define get_config(), as the bundled configs do.")
        get_config = module.get("get_config", defaults)
        if preset and inspect.signature(get_config).parameters:
            config, preset = get_config(preset), ""
        else:
            config = get_config()
        if not isinstance(config, (ConfigDict, Mapping)):
            raise InputError("get_config() must return the config.")
        if "get_sweep" not in module:
            return build(config), {"": {}}, preset, {}
        sweep = module["get_sweep"]()
        _check_sweep(sweep)
        return build(config), sweep, preset, module
    except Exception as error:
        raise in_own_code(str(path), error) from None


def _check_sweep(sweep: object) -> None:
    if not isinstance(sweep, Mapping) or not sweep:
        raise InputError('get_sweep() must return points, like {"form": {"data.name": "form"}}.')
    for point, changes in sweep.items():
        if not isinstance(point, str) or not re.fullmatch(r"\w[\w.=+-]*", point):
            raise InputError(f"the point {point!r} cannot name a folder. Use letters and digits.")
        if point in ("report", "analysis", "sweep.json"):
            raise InputError(f"a sweep's folder has its own use for {point!r}. Rename the point.")
        build(changes)
