"""Carries out a plan: checks every point before anything is written, then trains them in turn."""

import functools
from collections.abc import Sequence
from pathlib import Path

from absl import logging

from hierjax import datasets, runs, sharing
from hierjax.config import Plan
from hierjax.errors import InputError, did_you_mean


def train(
    plan: Plan, workdir: Path, profile: bool = False, only: Sequence[str] | None = None
) -> None:
    """Trains each unfinished point of `plan`, or each of those in `only`, under `workdir`."""
    points = {point: plan.points[point] for point in _chosen(plan, only)}
    folders = {point: runs.RunFolder(workdir / point) for point in points}
    recipes = {point: datasets.recipe(config.data) for point, config in points.items()}
    if plan.is_sweep:
        runs.check_sweep(workdir, list(plan.points))
    for point, config in points.items():
        folders[point].check(config)

    by_key = {recipe.key: recipe for recipe in recipes.values()}
    corpus = functools.cache(lambda key: by_key[key].corpus())
    for point, config in points.items():
        # Generated data cannot be malformed, so a new run need not wait for other points' data.
        if folders[point].exists() or config.data.name == "files":
            folders[point].check(config, corpus(recipes[point].key).fingerprint)

    # Only now, so that bad input never waits for JAX.
    from hierjax.experiment import Experiment
    from hierjax.training.layout import start_jax

    start_jax()
    if plan.is_sweep:
        runs.begin_sweep(workdir, list(plan.points))
    for point, config in points.items():
        folder, data = folders[point], corpus(recipes[point].key)
        if plan.shares_points:
            sharing.borrow(folder, config, data.fingerprint)
        if folder.has_finished(config):
            no_trace = ", so there is nothing to profile" * profile
            logging.info("%s has finished already%s.", folder.path, no_trace)
        else:
            Experiment(config, data).run(folder, profile)


def _chosen(plan: Plan, only: Sequence[str] | None) -> Sequence[str]:
    if only is None:
        return list(plan.points)
    if not plan.is_sweep:
        raise InputError(f"{plan.name} is not a sweep, so it has no points. Drop --points.")
    for point in only:
        if point not in plan.points:
            raise InputError(
                f"{plan.name} has no point {point!r}.{did_you_mean(point, plan.points)} "
                f"Choose from: {', '.join(plan.points)}."
            )
    return only
