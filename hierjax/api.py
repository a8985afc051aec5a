"""What `import hierjax` offers. The commands of the same names call these functions.

Each imports what it needs when called, so that the package and bad input stay quick.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from absl import logging

from hierjax.core.study import open_run
from hierjax.core.sweep import Sweep
from hierjax.errors import InputError, RunError, whole
from hierjax.models import pretrained
from hierjax.running import logs
from hierjax.storage import paths, sweep_folders
from hierjax.training import interrupts

if TYPE_CHECKING:
    import pandas as pd

    from hierjax.core.run import Run
    from hierjax.sequences.sentences.scoring import PretrainedModel

Place: TypeAlias = str | os.PathLike[str]
Seeds: TypeAlias = Iterable[int] | int | str | None


def load(
    path: Place, step: int | None = None, seeds: Seeds = None
) -> Run | Sweep | PretrainedModel:
    """Opens a run folder, finished or not: by default, all its seeds at the latest checkpoint.

    For a sweep's folder, it returns a mapping from each point's name to its run. For
    `hf:NAME`, it returns a pretrained model that has `score` and `surprisal`.
    """
    if pretrained.is_named(os.fspath(path)):
        from hierjax.sequences.sentences.scoring import PretrainedModel

        if step is not None or seeds is not None:
            raise InputError(f"{path} has one set of weights. Drop step and seeds.")
        return PretrainedModel(os.fspath(path))
    path = paths.parse(path)
    if (found := sweep_folders.find(path))[0].path == path:
        return open_run(path).at(step, seeds)
    return Sweep(path, {run.path.name: open_run(run.path).at(step, seeds) for run in found})


@logs.shown()
@interrupts.caught()
def train(
    config: Place,
    workdir: Place | None = None,
    overrides: Mapping[str, Any] | None = None,
    *,
    points: str | Sequence[str] | None = None,
    sweep: Mapping[str, Sequence[Any]] | None = None,
    profile: bool = False,
    distributed: bool = False,
) -> Path:
    """Trains or resumes, and reports. Returns the folder.

    `config` is `FILE[:preset]`, `overrides` is like `{"train.steps": 500}`, and `sweep` is like
    `{"model.width": [32, 64]}`. A key under `data.files` may have a data frame or a list of pairs.
    """
    from hierjax.config import loading, settings
    from hierjax.data.readers import frames
    from hierjax.running import sweep as sweeping

    if not isinstance(config, (str, os.PathLike)):
        raise InputError("config must be a name or a file. Give settings as overrides.")
    for name, given in (("overrides", overrides), ("sweep", sweep)):
        if given is not None and not isinstance(given, Mapping):
            raise InputError(f"{name} is {given!r}. Give a dict, with config keys as its keys.")
    if points is not None and not isinstance(points, str):
        points = [str(point) for point in _listed(points)]
    overrides = {
        key: frames.as_path(value, key) if settings.is_split_key(key) else value
        for key, value in settings.flatten(overrides or {})
    }
    plan = loading.load(os.fspath(config), overrides, sweep)
    folder = paths.parse(workdir or plan.workdir)
    outcome = sweeping.train(plan, folder, profile, points, distributed)

    from hierjax.running import dispatch  # Only now, so that bad input never waits for JAX.

    with dispatch.others_waiting(distributed):
        if outcome.leads and any(run.exists() for run in sweep_folders.expected(folder)):
            report(folder)
    if failures := outcome.failures:
        causes = "".join(f"\n  {point}: {cause}" for point, (cause, _) in failures.items())
        kind = InputError if all(is_input for _, is_input in failures.values()) else RunError
        raise kind(f"the same command tries these points again, which failed:{causes}")
    return folder


@logs.shown()
def report(*runs: Place, out: Place | None = None) -> Path:
    """Prints a table that compares runs or sweeps. Returns the folder of its figures and page."""
    from hierjax.reporting import curves
    from hierjax.running import report as reporting

    folders, home = sweep_folders.locate(runs, out, "report")
    print(reporting.write(curves.load(folders), home))
    logging.info("Figures and tables: %s", home / "report.html")
    return home


@logs.shown()
def analyze(
    *runs: Place,
    out: Place | None = None,
    size: int = 200,
    steps: Iterable[int] | int | None = None,
    seeds: Seeds = None,
    only: str | Sequence[str] | None = None,
    threshold: int = 0,
) -> pd.DataFrame:
    """Looks inside the runs' models: prints a summary, draws figures, and returns every value."""
    from hierjax.inside import report as inside
    from hierjax.inside.measuring import Options

    folders, home = sweep_folders.locate(runs, out, "analysis")
    options = Options(
        whole(size, "size"),
        [whole(step, "a step") for step in _listed(steps)],
        None if seeds is None else _listed(seeds),
        " ".join(map(str, _listed(only))).replace(",", " ").split(),
        whole(threshold, "threshold"),
    )
    table, text = inside.write(folders, home, options)
    print(text)
    logging.info("Figures and tables: %s", home / "analysis.html")
    return table


def _listed(value: Any) -> list[Any]:
    """None, one or several."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
