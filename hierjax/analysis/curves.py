"""Metrics as tables, and their summaries across seeds."""

import collections
import dataclasses
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from ml_collections import ConfigDict

from hierjax import runs
from hierjax.config import parse_seeds


@dataclasses.dataclass(frozen=True)
class Result:
    """A run under the name that a report gives it."""

    name: str
    config: ConfigDict
    metrics: pd.DataFrame
    finished: bool

    def curves(self, split: str, metric: str) -> pd.DataFrame:
        """Steps by seeds. It is empty if the run has no such metric."""
        rows = self.metrics[(self.metrics.split == split) & (self.metrics.metric == metric)]
        return rows.pivot(index="step", columns="seed", values="value")

    @property
    def step(self) -> int:
        """The latest evaluated step, or 0."""
        return int(self.metrics.step.max()) if len(self.metrics) else 0


def table(folder: runs.RunFolder) -> pd.DataFrame:
    """A run's metrics."""
    return pd.DataFrame(folder.metrics(), columns=list(runs.Row._fields))


def load(paths: Sequence[Path]) -> list[Result]:
    """The runs at `paths`, sweeps expanded, each named by as much of its path as sets it apart."""
    folders = {run.path.resolve(): run for path in paths for run in runs.find(path)}
    depth = 1
    while True:
        names = ["/".join(path.parts[-depth:]) for path in folders]
        if max(collections.Counter(names).values()) == 1:
            return [_result(*both) for both in zip(names, folders.values(), strict=True)]
        depth += 1


def _result(name: str, folder: runs.RunFolder) -> Result:
    config, metrics = folder.config(), table(folder)
    finished = folder.finished_at() is not None
    if not finished and len(metrics):
        # A step that is still being written would be summarized over some of the seeds.
        counts = metrics.groupby("step").step.transform("size")
        whole = metrics.groupby("step").seed.transform("nunique") == len(parse_seeds(config.seeds))
        metrics = metrics[whole & (counts == counts.max())]
    return Result(name, config, metrics, finished)


def latest(results: Sequence[Result]) -> pd.DataFrame:
    """Every seed's values at each run's latest evaluation."""
    parts = [r.metrics[r.metrics.step == r.step].assign(run=r.name) for r in results]
    table = pd.concat([part for part in parts if len(part)] or parts[:1], ignore_index=True)
    return table[["run", *runs.Row._fields]]


def summary(results: Sequence[Result]) -> pd.DataFrame:
    """Across seeds, at each run's latest evaluation. One diverged seed makes a figure missing."""
    groups = latest(results).groupby(["run", "step", "split", "metric"], sort=False).value
    table = groups.agg(seeds="size", mean="mean", sd="std", min="min", max="max")
    table.loc[groups.count() < table.seeds, ["mean", "sd", "min", "max"]] = float("nan")
    return table.reset_index()
