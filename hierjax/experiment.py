"""Wires a config's data, task and evaluator to the trainer."""

import functools

from absl import logging
from ml_collections import ConfigDict

from hierjax import evaluation, provenance, tasks
from hierjax.config import parse_seeds
from hierjax.data import dealing, packing
from hierjax.data.batching import Shuffler
from hierjax.data.corpus import Corpus
from hierjax.runs import RunFolder
from hierjax.studies.questions import scoring
from hierjax.training import layout, loop, optimizer, stopping
from hierjax.training.checkpoints import Checkpoints
from hierjax.training.schedule import Schedule
from hierjax.training.step import Learner
from hierjax.training.trainer import Trainer
from hierjax.training.types import Dataset, Evaluator

_MOST_PER_ROW = 16


class Experiment:
    """One config on its corpus."""

    def __init__(self, config: ConfigDict, corpus: Corpus) -> None:
        self.config = config
        self.corpus = corpus
        self.seeds = parse_seeds(config.seeds)
        self.task = tasks.build(config, len(corpus.vocab), scoring.auxiliaries(corpus))

        examples, train = corpus.splits["train"], config.train
        divisors = [n for n in range(1, _MOST_PER_ROW + 1) if train.batch_size % n == 0]
        self.deal = dealing.best_deal(
            packing.stream_sizes(examples, self.task.encoder),
            [train.examples_per_row] if train.examples_per_row else divisors,
        )
        dataset = Dataset(
            arrays=packing.store(examples),
            order=Shuffler(self.deal, train.batch_size),
            batch=packing.Packer(self.deal.widths).pack,
        )
        self.learner = Learner(self.task, dataset, optimizer.build(train))

    @functools.cached_property
    def layout(self) -> layout.Layout:
        """How the seeds are spread over this machine's devices."""
        return layout.choose(len(self.seeds), self.config.layout, self.learner.memory)

    def evaluator(self) -> Evaluator:
        """The evaluator for the corpus's held-out splits."""
        if len(self.corpus.splits) == 1:
            return evaluation.NothingHeldOut()
        return evaluation.HeldOut(self.task, self.corpus, self.config)

    def run(self, folder: RunFolder, profile: bool = False) -> None:
        """Trains in `folder`, from its last checkpoint if it has one."""
        config, corpus = self.config, self.corpus
        logging.info(
            "%s: %s on %s, %s parameters, seeds %s (%s).",
            folder.path,
            config.model.name,
            config.data.name,
            f"{self.learner.parameter_count:,}",
            config.seeds,
            self.layout.describe(len(self.seeds)),
        )
        facts = {
            "parameters": self.learner.parameter_count,
            "data": {
                "fingerprint": corpus.fingerprint,
                "examples": {name: len(part) for name, part in corpus.splits.items()},
                "longest_target": max(int(p.lengths[:, 1].max()) for p in corpus.splits.values()),
                "markers": corpus.markers(),
                "examples_per_row": self.deal.rows.shape[1],
                "real_token_share": round(self.deal.fill, 4),
            },
        }
        with folder.locked():
            folder.check(config, corpus.fingerprint)  # Again, now that nobody else can write.
            step = folder.last_checkpoint()
            folder.begin(config, corpus.vocab.words, facts, provenance.launch(step, self.layout))
            with Checkpoints(folder.checkpoints) as checkpoints:
                trainer, evaluator = self._trainer(checkpoints, step), self.evaluator()
                stopper = self._stopper(trainer, evaluator, checkpoints)
                every = config.eval.every, config.checkpoint.every
                schedule = Schedule(config.train.steps, *every, config.stop.every if stopper else 0)
                loop.run(trainer, evaluator, schedule, folder, checkpoints, stopper, profile)

    def _stopper(
        self, trainer: Trainer, evaluator: Evaluator, checkpoints: Checkpoints
    ) -> stopping.Stopper | None:
        stop = self.config.stop
        if not stop.patience:
            return None
        assert isinstance(evaluator, evaluation.HeldOut)  # The config has been checked for `dev`.
        rule = stopping.Rule(stop.patience, stop.criterion != "loss", evaluator.validate)
        shapes = self.learner.state_shapes.params
        saved = checkpoints.restore_best(trainer.step, shapes) if trainer.step else None
        return stopping.Stopper(rule, trainer, saved)

    def _trainer(self, checkpoints: Checkpoints, step: int) -> Trainer:
        saved_S = None
        if step:
            logging.info("Resuming from step %d.", step)
            saved_S = checkpoints.restore(step, self.learner.state_shapes)
        return Trainer(self.learner, self.seeds, self.layout, saved_S)
