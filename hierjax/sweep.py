"""Carries out a plan: checks every point before anything is written, then trains them in turn."""

from pathlib import Path

from absl import logging

from hierjax import datasets, runs
from hierjax.config import Plan


def train(plan: Plan, workdir: Path, profile: bool = False) -> None:
    """Trains each unfinished point of `plan` under `workdir`."""
    folders = {point: runs.RunFolder(workdir / point) for point in plan.points}
    recipes = {point: datasets.recipe(config.data) for point, config in plan.points.items()}
    if plan.is_sweep:
        runs.check_sweep(workdir, list(plan.points))
    for point, config in plan.points.items():
        folders[point].check(config)

    by_key = {recipe.key: recipe for recipe in recipes.values()}
    corpora = {key: recipe.corpus() for key, recipe in by_key.items()}
    for point, config in plan.points.items():
        folders[point].check(config, corpora[recipes[point].key].fingerprint)

    # Only now, so that bad input never waits for JAX.
    from hierjax.experiment import Experiment
    from hierjax.training.layout import start_jax

    start_jax()
    if plan.is_sweep:
        runs.begin_sweep(workdir, list(plan.points))
    for point, config in plan.points.items():
        if folders[point].finished_at() == config.train.steps:
            logging.info("%s has finished already.", folders[point].path)
        else:
            Experiment(config, corpora[recipes[point].key]).run(folders[point], profile)
