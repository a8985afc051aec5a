"""Adds finished runs to the ledger, and never mixes two experiments in one condition."""

import dataclasses
import hashlib
import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any

from hierjax.config import catalog, parse_seeds, settings
from hierjax.core.study import study_of
from hierjax.errors import InputError
from hierjax.models import pretrained
from hierjax.storage import damage, ledger, sweep_folders
from hierjax.storage.ledger import Condition
from hierjax.storage.runs import RunFolder

HOME = Path("results")

_MUST_AGREE = ("train.steps", "eval.every", "eval.size", "eval.final_size")
"""A run may change these and resume, but curves that differ in them cannot be averaged."""


def add(given: Sequence[Path], to: Path | None, hardware: str = "") -> dict[Path, str]:
    """Says what each condition now has. If any run is refused, nothing is written."""
    merged: dict[Path, Condition] = {}
    begun = set()
    for path in given:
        for source, new in _conditions(path, hardware):
            named = Path(to or HOME / path.resolve().name, *source.relative_to(path).parts)
            home = named if to else _same_experiment(new, merged) or named
            if old := merged.get(home) or ledger.read_unless_free(home):
                merged[home] = _joined(old, new, source, home)
            else:
                merged[home] = new
                begun.add(home)
    for home, condition in merged.items():
        ledger.write(home, condition)
    return {
        home: f"seeds {condition.config.seeds}" + (", as a new condition" if home in begun else "")
        for home, condition in merged.items()
    }


def _conditions(path: Path, hardware: str) -> list[tuple[Path, Condition]]:
    """Those of another ledger, or one for each run."""
    if found := ledger.find(path):
        return [(source, ledger.read(source)) for source in found]
    return [(folder.path, _condition(folder, hardware)) for folder in sweep_folders.find(path)]


def _condition(folder: RunFolder, hardware: str) -> Condition:
    if folder.finished_at() is None:
        raise InputError(f"{folder.path} has not finished. Train it to its end, and add it then.")
    damage.check_results(folder)
    config, facts = folder.config(), folder.provenance()
    launches = facts["launches"]
    devices = [hardware] if hardware else [_hardware(launch, folder) for launch in launches]
    origin = {
        "seeds": _ranges(parse_seeds(config.seeds)),
        "commit": _distinct(launch["commit"] or "none" for launch in launches),
        "precision": config.precision,
        "hardware": _distinct(devices),
        "hierjax": _distinct(launch["versions"]["hierjax"] for launch in launches),
        "jax": _distinct(launch["versions"]["jax"] for launch in launches),
    }
    data = facts["data"] | ({"origin": _unplaced(facts["origin"])} if "origin" in facts else {})
    if code := folder.code():
        data["module"] = hashlib.sha256(code).hexdigest()
    rows = [row._replace(value=ledger.rounded(row.value)) for row in folder.metrics()]
    config = settings.build(_unplaced(catalog.own_settings(config)), {"seeds": origin["seeds"]})
    return Condition(config, data, [origin], study_of(config.data.name).extract(folder), rows)


def _hardware(launch: dict[str, Any], folder: RunFolder) -> str:
    if launch["devices"][0] != "cpu":
        return f"{launch['hosts'] * len(launch['devices'])} x {launch['devices'][0]}"
    if "processor" not in launch:
        raise InputError(f"{folder.path} did not record its processor. Name it with --hardware.")
    return launch["processor"]


def _distinct(values: Any) -> str:
    return ", then ".join(dict.fromkeys(values))


def _unplaced(values: dict[str, Any]) -> dict[str, Any]:
    """Files keep their names, and lose the folders of somebody's machine."""

    def name(value: str) -> str:
        is_on_hub = value.startswith(pretrained.PREFIX) and value.count("/") == 1
        prefix = pretrained.PREFIX if value.startswith(pretrained.PREFIX) else ""
        return value if is_on_hub else prefix + PurePath(value.removeprefix(prefix)).name

    return {k: name(v) if isinstance(v, str) and "/" in v else v for k, v in values.items()}


def _differences(old: Condition, new: Condition) -> Iterator[str]:
    here = settings.build(new.config, {"seeds": old.config.seeds})
    yield from settings.differences(old.config, here)
    for key in _MUST_AGREE:
        if old.config[key] != here[key]:
            yield f"{key} is {old.config[key]} there and {here[key]} here"
    names = {"fingerprint": "its data", "module": "its module", "origin": "the run it began from"}
    for fact, name in names.items():
        if old.data.get(fact) != new.data.get(fact):
            yield f"{name} is not the same"


def _same_experiment(new: Condition, pending: dict[Path, Condition]) -> Path | None:
    for home in dict.fromkeys([*pending, *ledger.find(HOME)]):
        if not any(_differences(pending.get(home) or ledger.read(home), new)):
            return home
    return None


def _joined(old: Condition, new: Condition, run: Path, home: Path) -> Condition:
    remedy = "Nothing was changed. Give the run a condition of its own, with --to."
    if changes := list(_differences(old, new)):
        raise InputError(f"{home} is another experiment than {run}: {'; '.join(changes)}. {remedy}")
    had, have = (set(parse_seeds(one.config.seeds)) for one in (old, new))
    for seed in sorted(had & have):
        if old.values_of(seed) != new.values_of(seed):
            raise InputError(
                f"{home} has seed {seed} with other values than {run} has, and a seed is never "
                "replaced. Nothing was changed. Train seeds that it lacks."
            )
    origins = list(old.origins)
    for origin in new.origins:
        if fresh := set(parse_seeds(origin["seeds"])) - had:
            origins.append({**origin, "seeds": _ranges(sorted(fresh))})
    return dataclasses.replace(
        old,
        config=settings.build(old.config, {"seeds": _ranges(sorted(had | have))}),
        origins=origins,
        rows=[*old.rows, *(row for row in new.rows if row.seed not in had)],
    )


def _ranges(seeds: Sequence[int]) -> str:
    runs = itertools.groupby(enumerate(seeds), lambda pair: pair[1] - pair[0])
    spans = ([seed for _, seed in run] for _, run in runs)
    return ",".join(f"{span[0]}-{span[-1]}" if len(span) > 1 else str(span[0]) for span in spans)
