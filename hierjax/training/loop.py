"""The loop: train a chunk, save, evaluate, record."""

import contextlib
import itertools
import time
from pathlib import Path

import jax
import numpy as np
from absl import logging

from hierjax.runs import Row, RunFolder
from hierjax.training import events, progress
from hierjax.training.checkpoints import Checkpoints
from hierjax.training.schedule import Schedule
from hierjax.training.stopping import Stopper
from hierjax.training.trainer import Trainer
from hierjax.training.types import Evaluation, Evaluator


def run(
    trainer: Trainer,
    evaluator: Evaluator,
    schedule: Schedule,
    folder: RunFolder,
    checkpoints: Checkpoints,
    stopper: Stopper | None = None,
    profile: bool = False,
) -> None:
    """Trains from `trainer.step` to the end, or until every seed has stopped.

    A step is saved before it is evaluated, and a resumed run evaluates that step again. So the
    metrics are those of an unbroken run wherever the break came, even if it ended a shorter run.
    """
    events.rewrite(folder.tensorboard, folder.drop_metrics_from(trainer.step))
    on_cpu = trainer.layout.on_cpu
    clock = progress.Clock()
    chunks, pace = 0, None
    with progress.bar(folder.path.name, trainer.step, schedule.steps) as bar:
        while True:
            final = trainer.step == schedule.steps or not trainer.running.any()
            if final or schedule.evaluates(trainer.step):
                with clock("last_evaluation" if final else "evaluation"):
                    evaluation = _evaluate(trainer, evaluator, stopper, final, folder)
                progress.show_scores(bar, evaluation.metrics, evaluator.headline)
                if final:
                    break

            # The first chunk is mostly compilation, so the second is the one to trace and time.
            count = schedule.chunk(trainer.step, on_cpu, pace)
            traced = profile and (
                chunks == 1 or (chunks, count) == (0, schedule.steps - trainer.step)
            )
            with _trace(folder.profile) if traced else contextlib.nullcontext():
                started = time.perf_counter()
                with clock("training" if chunks else "first_chunk"):
                    trainer.advance(count)
                if chunks:
                    pace = (time.perf_counter() - started) / count
            bar.update(count)
            chunks += 1
            if on_cpu and pace and chunks == 2:
                work = 1 + evaluator.work(final=False) / schedule.eval_every
                left = pace * work * (schedule.steps - trainer.step)
                progress.warn_if_long(bar, left, pace * evaluator.work(final=True), bool(stopper))

            if stopper and schedule.checks(trainer.step):
                with clock("evaluation"):
                    stopper.check()
            if schedule.saves(trainer.step) or not trainer.running.any():
                with clock("saving"):
                    best_S = stopper.best() if stopper else None
                    checkpoints.save(trainer.step, trainer.state(), best_S)
    with clock("saving"):
        checkpoints.wait()
    folder.finish(trainer.step, evaluation.predictions, clock.seconds)


def _trace(path: Path) -> contextlib.AbstractContextManager[object]:
    logging.info("Writing a trace to %s.", path)
    return jax.profiler.trace(path, create_perfetto_trace=True)


def _evaluate(
    trainer: Trainer, evaluator: Evaluator, stopper: Stopper | None, final: bool, folder: RunFolder
) -> Evaluation:
    """Scores the running seeds; or at the end all, with their best weights if they stop early."""
    scored_S = trainer.running | final
    metrics = {("train", "loss"): trainer.take_mean_loss()[scored_S]}
    models = trainer.models()
    if stopper and final:
        best = stopper.best()
        last_S = np.asarray(trainer.state().step)
        metrics["train", "last_step"] = last_S
        metrics["train", "best_step"] = np.where(best.step > 0, best.step, last_S)
        models = trainer.models_of(best.params)
    evaluation = evaluator(models, final)
    metrics |= evaluation.metrics
    rows = [
        Row(trainer.step, seed, split, metric, float(values_S[index]))
        for index, seed in enumerate(itertools.compress(trainer.seeds, scored_S))
        for (split, metric), values_S in metrics.items()
    ]
    folder.append_metrics(rows)
    events.append(folder.tensorboard, rows)
    return evaluation
