"""The loop: train a chunk, save, evaluate, record. The hosts go through it in step."""

import contextlib
import dataclasses
import itertools
import signal
import time
from collections.abc import Callable
from typing import NoReturn

import jax
import tqdm
from absl import logging

from hierjax.storage import paths
from hierjax.storage.runs import RunFolder
from hierjax.training import events, interrupts, progress, scores
from hierjax.training.checkpoints import Writer
from hierjax.training.hosts import Hosts
from hierjax.training.schedule import Schedule
from hierjax.training.stopping import Stopper
from hierjax.training.trainer import Trainer
from hierjax.training.types import Evaluator


@dataclasses.dataclass
class Loop:
    """One host's share of a run. `guard` raises if the folder is no longer ours."""

    trainer: Trainer
    evaluator: Evaluator
    stopper: Stopper | None
    schedule: Schedule
    folder: RunFolder
    writer: Writer
    hosts: Hosts
    guard: Callable[[], None]

    def __post_init__(self) -> None:
        self._clock = progress.Clock()
        self._saved = self.trainer.step
        self._pace: float | None = None
        self._is_alive = True
        self._events: events.Writer | None = None

    def run(self, profile: bool = False) -> None:
        """Trains from `trainer.step` to the end, or until every seed has stopped.

        A step is saved before it is evaluated, and a resumed run evaluates that step again. So the
        metrics are an unbroken run's wherever the break came, even if it ended a shorter run.
        """
        trainer, schedule, leads = self.trainer, self.schedule, self.hosts.leads
        with contextlib.ExitStack() as stack:
            if leads:
                kept = self.folder.drop_metrics_from(trainer.step)
                self._events = events.Writer(self.folder.tensorboard, kept, self.guard)
                stack.enter_context(self._events)
            self._confer()
            name = self.folder.path.name
            bar = progress.bar(name, trainer.step, schedule.steps, leads, bool(self.stopper))
            stack.enter_context(bar)
            for chunks in itertools.count():
                final = schedule.ends(trainer.step, self._is_alive)
                if final or schedule.evaluates(trainer.step):
                    found = self._evaluate(final)
                    progress.show_scores(bar, found.rows, self.evaluator.headline)
                    if final:
                        break
                self._advance(chunks, profile and leads, bar)
        with self._clock("saving"):
            self._settle()
        if leads:
            self.folder.finish(trainer.step, found.predictions, self._clock.seconds)

    def _advance(self, chunks: int, profile: bool, bar: tqdm.tqdm) -> None:
        trainer, schedule = self.trainer, self.schedule
        count = schedule.chunk(trainer.step, trainer.layout.on_cpu, self._pace)
        # The first chunk is mostly compilation, so the second is the one to trace and time.
        traced = profile and (chunks == 1 or (chunks, count) == (0, schedule.steps - trainer.step))
        with contextlib.ExitStack() as stack:
            if traced:
                logging.info("Writing a trace to %s.", self.folder.profile)
                local = stack.enter_context(paths.staged(self.folder.profile))
                stack.enter_context(jax.profiler.trace(local, create_perfetto_trace=True))
            started = time.perf_counter()
            with self._clock("training" if chunks else "first_chunk"):
                trainer.advance(count)
            self._pace = (time.perf_counter() - started) / count if chunks else None
        bar.update(count)

        for seed, step in trainer.freeze_diverged():
            with bar.external_write_mode():
                message = "%s: seed %d diverged after step %d, and is frozen. The others go on."
                logging.error(message, self.folder.path, seed, step)
        if self.stopper and schedule.checks(trainer.step) and trainer.running.any():
            with self._clock("evaluation"):
                self.stopper.check()
        if schedule.snapshots(trainer.step):  # Before any checkpoint, so that none is skipped.
            with self._clock("saving"):
                self.guard()
                self.writer.snapshot(trainer.step, trainer.params())
        self._confer()
        if schedule.saves(trainer.step) or schedule.ends(trainer.step, self._is_alive):
            self._save()

        if trainer.layout.on_cpu and self._pace and chunks == 1:
            work = 1 + self.evaluator.work(final=False) / schedule.eval_every
            left = self._pace * work * (schedule.steps - trainer.step)
            last = self._pace * self.evaluator.work(final=True)
            progress.warn_if_long(bar, left, last, bool(self.stopper))

    def _confer(self) -> None:
        """Agrees on whether any seed runs, on the pace that sizes chunks, and on stopping."""
        self.writer.check()
        news = bool(self.trainer.running.any()), self._pace or 0.0, self.hosts.messages.signal()
        alive, paces, signals = zip(*self.hosts.gather(news), strict=True)
        self._is_alive, self._pace = any(alive), max(paces) or None
        if any(signals):
            interrupts.request(max(signals))
            self._leave()

    def _evaluate(self, final: bool) -> scores.Scores:
        with self._clock("last_evaluation" if final else "evaluation"):
            found = scores.gather(self.hosts, self.trainer, self.evaluator, self.stopper, final)
            if found is None:
                self._leave()
            if self.hosts.leads:
                self.guard()
                self.folder.append_metrics(found.rows)
            if self._events:
                self._events.add(found.rows)
        return found

    def _save(self) -> None:
        if self._saved != self.trainer.step:
            with self._clock("saving"):
                self.guard()
                best_S = self.stopper.best() if self.stopper else None
                self.writer.save(self.trainer.step, self.trainer.state(), best_S)
            self._saved = self.trainer.step

    def _settle(self) -> None:
        """Waits until every host's part is written."""
        self.writer.wait()
        self.hosts.gather(None)
        if self.hosts.leads:
            self.folder.saves.prune()

    def _leave(self) -> NoReturn:
        self._save()
        self._settle()
        logging.info("\n%s is saved at step %d.", self.folder.path, self.trainer.step)
        raise interrupts.Interrupted(self.hosts.messages.signal() or signal.SIGTERM)
