"""Runs as a report sees them: every seed's curves, and where they end."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from ml_collections import ConfigDict

from hierjax.config import catalog, parse_seeds, settings
from hierjax.data.pairs import IN_DISTRIBUTION
from hierjax.storage import damage, ledger, runs, sweep_folders


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """A run under the name that a report gives it."""

    name: str
    config: ConfigDict
    metrics: pd.DataFrame
    finished: bool
    folder: runs.RunFolder | None
    """A condition of the ledger has none."""
    diverged: tuple[int, ...] = ()
    """Seeds that are left out of `metrics`, and so of every figure. Tables must say so."""
    condition: ledger.Condition | None = None
    group: Path | None = None
    """Its folder in the ledger. Reports draw no comparison between groups unasked."""

    @property
    def extract(self) -> Mapping[str, Any]:
        """What the ledger keeps in place of the folder."""
        return self.condition.extract if self.condition else {}

    @property
    def study(self) -> catalog.Entry:
        return catalog.study_of(self.config.data.name)

    @functools.cached_property
    def data_facts(self) -> dict[str, Any]:
        """What the run recorded of its data."""
        if self.condition:
            return dict(self.condition.data)
        return self.folder.provenance().get("data", {}) if self.folder else {}

    @functools.cached_property
    def step(self) -> int:
        """The latest evaluation that is whole and has every seed, or 0."""
        seeds = len(parse_seeds(self.config.seeds)) - len(self.diverged)
        rows = self.metrics.groupby(["step", "seed"]).size().groupby("step")
        whole = (rows.size() == seeds) & (rows.nunique() == 1)
        return int(whole.index[whole].max()) if whole.any() else 0

    @functools.cached_property
    def latest(self) -> pd.DataFrame:
        """The rows of `step`."""
        return self.metrics[self.metrics.step == self.step]

    @functools.cached_property
    def headline(self) -> tuple[str, str]:
        """The split and metric that are the run's outcome."""
        measured = self.latest[["split", "metric"]].drop_duplicates()
        return self.study.headline(self.config, list(measured.itertuples(index=False, name=None)))

    @functools.cached_property
    def measure(self) -> str:
        """The `headline` in words. Runs can share a test or an axis only if this is the same."""
        split, metric = self.headline
        kind = self.config.eval.diagnostic if metric == "diagnostic" else "auto"
        kind = self.data_facts.get("scales", {}).get(split, kind)
        return f"{split} {metric}" + ("" if kind == "auto" else f" {kind}")

    @property
    def on_gen(self) -> pd.Series:
        """Each seed's `headline`, if that is about generalization."""
        values = self.outcomes(*self.headline)
        return values.iloc[:0] if self.headline[0] in IN_DISTRIBUTION else values

    def outcomes(self, split: str, metric: str) -> pd.Series:
        """Each seed's value at `step`. It is empty if the run has no such metric."""
        return self._outcomes.get((split, metric), self._no_outcomes).copy()

    @functools.cached_property
    def _outcomes(self) -> dict[Any, pd.Series]:
        return dict(iter(self.latest.set_index("seed").groupby(["split", "metric"]).value))

    @functools.cached_property
    def _no_outcomes(self) -> pd.Series:
        return self.latest.iloc[:0].set_index("seed").value

    def curves(self, split: str, metric: str) -> pd.DataFrame:
        """Steps by seeds. A seed that stopped early holds the value of its best weights."""
        rows = self.metrics[(self.metrics.split == split) & (self.metrics.metric == metric)]
        curves = rows.pivot(index="step", columns="seed", values="value")
        ends = self.outcomes("train", "last_step" if split == "train" else "best_step")
        if len(curves) and len(ends):
            curves = curves.reindex(curves.index.union(ends.astype(int).unique()))
            for seed, value in self.outcomes(split, metric).items():
                curves.loc[curves.index >= ends[seed], seed] = value
            curves = curves.interpolate("index", limit_area="inside")
        return curves

    def control_among(self, results: Sequence["Result"]) -> "Result | None":
        """The run that differs only in having the control dataset, and may be compared with this.

        Of several, it is one from the same place, and then one with the same seeds.
        """
        if not (name := self.study.controls.get(self.config.data.name)):
            return None
        if len(groups(results)) > 1:
            results = [result for result in results if result.group == self.group]
        wanted = settings.build(self.config, {"data.name": name})
        found = [r for r in results if r.config.data.name == name and r.has_settings(wanted)]
        found.sort(key=lambda r: (r.group != self.group, r.config.seeds != self.config.seeds))
        return found[0] if found else None

    def has_settings(self, config: ConfigDict) -> bool:
        """Whether this is the experiment `config`, with whatever seeds."""
        config = settings.build(config, {"seeds": self.config.seeds})
        same_length = config.train.steps == self.config.train.steps
        return same_length and not settings.differences(self.config, config)


def table(folder: runs.RunFolder) -> pd.DataFrame:
    """A run's metrics. Raises `InputError` if a finished run has lost some."""
    damage.check_results(folder)
    return pd.DataFrame(folder.metrics(), columns=list(runs.Row._fields))


def load(paths: Sequence[Path]) -> list[Result]:
    """The runs and ledger's conditions at `paths`, named by as much path as sets them apart."""
    kept: dict[Path, Result] = {}
    for path, result in (found for given in paths for found in _results(given)):
        # Sweeps that share a point hold copies of it, which are one result.
        if not any(_is_copy(result, other) for other in kept.values()):
            kept[path] = result
    return [
        dataclasses.replace(result, name=name)
        for name, result in zip(_short_names(list(kept), "/"), kept.values(), strict=True)
    ]


def _results(given: Path) -> Iterator[tuple[Path, Result]]:
    def sound(rows: pd.DataFrame) -> dict[str, Any]:
        marks = rows[rows.metric == runs.DIVERGED[1]]
        diverged = tuple(runs.diverged(marks.itertuples(index=False)))
        return {"metrics": rows[~rows.seed.isin(diverged)], "diverged": diverged}

    conditions = [path.resolve() for path in ledger.find(given)]
    for path in conditions:
        found = ledger.read(path)
        rows = pd.DataFrame(found.aligned_rows(), columns=list(runs.Row._fields))
        group = None if path == given.resolve() else path.parent
        where: dict[str, Any] = {"folder": None, "condition": found, "group": group}
        yield path, Result(path.name, found.config, finished=True, **sound(rows), **where)
    for run in () if conditions else sweep_folders.find(given):
        path, finished = run.path.resolve(), run.finished_at() is not None
        yield (
            path,
            Result(path.name, run.config(), finished=finished, folder=run, **sound(table(run))),
        )


def groups(results: Sequence[Result]) -> dict[str, list[Result]]:
    """Those that may be compared with each other: all, unless they span groups of the ledger."""
    found: dict[Path | None, list[Result]] = {}
    for result in results:
        found.setdefault(result.group, []).append(result)
    if len(found.keys() - {None}) < 2:
        return {"": list(results)}
    paths = [path or Path("runs") for path in found]
    return dict(zip(_short_names(paths, "_"), found.values(), strict=True))


def _short_names(paths: Sequence[Path], separator: str) -> list[str]:
    """As much of the end of each path as sets them all apart."""
    depth = 1
    while len({path.parts[-depth:] for path in paths}) < len(paths):
        depth += 1
    return [separator.join(path.parts[-depth:]) for path in paths]


def _is_copy(one: Result, other: Result) -> bool:
    # Each group needs its own copy of a control that they share.
    in_two_groups = one.group and other.group and one.group != other.group
    same_run = (one.name, one.config) == (other.name, other.config)
    return same_run and not in_two_groups and one.metrics.equals(other.metrics)


def latest(results: Sequence[Result]) -> pd.DataFrame:
    """Every seed's values at each run's latest evaluation."""
    parts = [result.latest.assign(run=result.name) for result in results]
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return table[["run", *runs.Row._fields]]


def summary(results: Sequence[Result]) -> pd.DataFrame:
    """Across seeds, at each run's latest evaluation. Diverged seeds are counted, not averaged."""
    groups = latest(results).groupby(["run", "step", "split", "metric"], sort=False).value
    table = groups.agg(seeds="size", mean="mean", sd="std", min="min", max="max")
    table.loc[groups.count() < table.seeds, ["mean", "sd", "min", "max"]] = float("nan")
    table = table.reset_index()
    return table.assign(diverged=table.run.map({r.name: len(r.diverged) for r in results}))
