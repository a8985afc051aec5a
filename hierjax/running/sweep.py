"""Carries out a plan: checks every point before anything is written, then has them trained."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import logging

from hierjax.config import Plan, inheriting
from hierjax.core.study import study_of
from hierjax.errors import InputError
from hierjax.running import further_splits
from hierjax.storage import runs, sweep_folders


class Outcome(NamedTuple):
    """`failures` gives the cause for each point that failed, and whether that was bad input."""

    failures: dict[str, tuple[str, bool]]
    leads: bool
    """Whether this is the process that should report."""


def train(
    plan: Plan,
    workdir: Path,
    profile: bool = False,
    only: str | Sequence[str] | None = None,
    distributed: bool = False,
) -> Outcome:
    """Trains each unfinished point of `plan`, or each of those in `only`, under `workdir`."""
    points = {point: plan.points[point] for point in plan.chosen(only)}
    studies = {point: study_of(config.data.name) for point, config in plan.points.items()}
    for study in dict.fromkeys(studies.values()):
        study.check_together(list(plan.points.values()))
    lacking = {p: lack for p, config in points.items() if (lack := studies[p].lacks(config))}
    for point, config in points.items():
        if (origin := inheriting.point_of(config)) and origin in lacking:
            lacking[point] = lacking[origin]
    if len(lacking) == len(points):  # Nothing could run, and planning the data will say why.
        lacking = {}
    points = {point: config for point, config in points.items() if point not in lacking}
    folders = {point: runs.RunFolder(workdir / point) for point in points}
    points = {p: further_splits.with_stored(config, folders[p]) for p, config in points.items()}
    kept: dict[str, Any] = {}
    data_of = {p: studies[p].plan_data(config.data, kept) for p, config in points.items()}
    if plan.is_sweep:
        sweep_folders.check(workdir, list(plan.points))
    for point, config in points.items():
        folders[point].check(config)
        if not folders[point].exists() and inheriting.point_of(config) not in points:
            studies[point].origin(config, folders[point])
        own_code = studies[point].own_code(config)
        if folders[point].exists() and folders[point].code() != own_code:
            raise InputError(
                f"{folders[point].path} holds another experiment: its model.py is not the file in "
                "model.module. Give another --workdir."
            )
    for point, config in points.items():
        # Generated data cannot be malformed, so a new run need not wait for other points' data.
        if folders[point].exists() or studies[point].reads_files:
            fingerprint = studies[point].fingerprint_for(data_of[point](), folders[point])
            folders[point].check(config, fingerprint)

    from hierjax.running import dispatch  # Only now, so that bad input never waits for JAX.

    jobs = {p: dispatch.Job(config, data_of[p], folders[p]) for p, config in points.items()}
    outcome = Outcome(*dispatch.run(plan, workdir, jobs, profile, distributed))
    left_out = [p for p in lacking if not runs.RunFolder(workdir / p).has_finished(plan.points[p])]
    for lack in dict.fromkeys(lacking[point] for point in left_out):
        names = ", ".join(point for point in left_out if lacking[point] == lack)
        what, _, remedy = lack.partition(". ")
        logging.warning("Left out, for want of %s: %s. %s", what, names, remedy)
    return outcome
