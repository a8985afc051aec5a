"""The loop: train a chunk, save, evaluate, record."""

import dataclasses
import math
import time

import numpy as np

from hierjax.runs import Row, RunFolder
from hierjax.training import events, progress
from hierjax.training.checkpoints import Checkpoints
from hierjax.training.trainer import MAX_CHUNK, Trainer
from hierjax.training.types import Evaluation, Evaluator

# Long enough to hide the cost of a call, short enough for the bar and Ctrl-C to answer.
_CHUNK_SECONDS = 3.0
_MIN_CHUNK = 4


@dataclasses.dataclass(frozen=True)
class Schedule:
    """When things happen, in steps. The last step is always saved and evaluated."""

    steps: int
    eval_every: int
    checkpoint_every: int

    def evaluates(self, step: int) -> bool:
        """Whether `step` is evaluated."""
        return step == self.steps or (step > 0 and step % self.eval_every == 0)

    def saves(self, step: int) -> bool:
        """Whether `step` is saved."""
        return step == self.steps or step % self.checkpoint_every == 0

    def until_next(self, step: int) -> int:
        """Steps from `step` to the next save or evaluation."""
        waits = (every - step % every for every in (self.eval_every, self.checkpoint_every))
        return min(self.steps - step, *waits)

    def fixed_chunk(self) -> int:
        """The longest chunk that ends on every regular save and evaluation."""
        common = math.gcd(self.eval_every, self.checkpoint_every)
        return max(size for size in range(1, MAX_CHUNK + 1) if common % size == 0)


def run(
    trainer: Trainer,
    evaluator: Evaluator,
    schedule: Schedule,
    folder: RunFolder,
    checkpoints: Checkpoints,
) -> None:
    """Trains from `trainer.step` to the end.

    A step is saved before it is evaluated, and a resumed run evaluates that step again. So the
    metrics are those of an unbroken run wherever the break came, even if it ended a shorter run.
    """
    events.rewrite(folder.tensorboard, folder.drop_metrics_from(trainer.step))
    on_cpu = trainer.layout.on_cpu
    chunk, chunks_done = (1 if on_cpu else schedule.fixed_chunk()), 0
    with progress.bar(folder.path.name, trainer.step, schedule.steps) as bar:
        while True:
            final = trainer.step == schedule.steps
            if schedule.evaluates(trainer.step):
                evaluation = _evaluate(trainer, evaluator, final, folder)
                progress.show_scores(bar, evaluation.metrics, evaluator.headline)
                if final:
                    break

            count = min(chunk, schedule.until_next(trainer.step))
            started = time.perf_counter()
            trainer.advance(count)
            seconds = (time.perf_counter() - started) / count
            bar.update(count)
            if schedule.saves(trainer.step):
                checkpoints.save(trainer.step, trainer.state())

            chunks_done += 1
            if on_cpu:
                chunk = int(np.clip(_CHUNK_SECONDS / seconds, _MIN_CHUNK, MAX_CHUNK))
                if chunks_done == 2:  # The first chunk's time is mostly compilation.
                    left = schedule.steps - trainer.step
                    work = left * (1 + evaluator.work(final=False) / schedule.eval_every)
                    progress.warn_if_long(bar, seconds * work, seconds * evaluator.work(final=True))
    checkpoints.wait()
    folder.finish(trainer.step, evaluation.predictions)


def _evaluate(trainer: Trainer, evaluator: Evaluator, final: bool, folder: RunFolder) -> Evaluation:
    loss_S = trainer.take_mean_loss()
    evaluation = evaluator(trainer.models(), final)
    metrics = {("train", "loss"): loss_S, **evaluation.metrics}
    rows = [
        Row(trainer.step, seed, split, metric, float(values_S[index]))
        for index, seed in enumerate(trainer.seeds)
        for (split, metric), values_S in metrics.items()
    ]
    folder.append_metrics(rows)
    events.append(folder.tensorboard, rows)
    return evaluation
