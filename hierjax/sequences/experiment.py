"""A sequence model on a corpus that all seeds share."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from hierjax.core.experiment import EVERYTHING, Experiment, Share
from hierjax.core.origin import Origin
from hierjax.data import deal_cache, dealing, packing
from hierjax.data.batching import EqualLengths, Shuffler
from hierjax.data.corpus import Corpus, Examples
from hierjax.models.catalog import RECURRENT
from hierjax.sequences import evaluation, evidence, scoring
from hierjax.sequences.building import build_task, inheritance
from hierjax.sequences.tasks import SequenceTask
from hierjax.sequences.traits import sequence_study
from hierjax.training.types import Dataset, Evaluator, Params

_NARROWER = (0.25, 0.55, 0.85)  # Of the examples, the shares that each length holds.


class PackedExperiment(Experiment):
    """A sequence model, and its training examples in packed rows."""

    most_per_row = 16

    def __init__(
        self, config: ConfigDict, corpus: Corpus, task: SequenceTask, code: bytes, share: Share
    ) -> None:
        self.corpus, self.task, self.code = corpus, task, code
        examples, train = corpus.splits["train"], config.train
        is_sorted = train.batches == "equal_length"
        most = self.most_per_row if task.packs and not is_sorted else 1
        divisors = [n for n in range(1, most + 1) if train.batch_size % n == 0]
        self.deal = deal_cache.best_deal(
            packing.stream_sizes(examples, task.encoder),
            [train.examples_per_row] if train.examples_per_row else divisors,
        )
        if corpus.own_train:
            own = {seed: corpus.own_train(seed) for seed in share.seeds_of(config)}
            dataset = self._one_each(own, train.batch_size)
        else:
            order = (
                EqualLengths(examples.lengths[:, 0], train.batch_size)
                if is_sorted
                else Shuffler(self.deal, train.batch_size)
            )
            dataset = Dataset(packing.store(examples), order, packing.Packer(self.deal.widths).pack)
            if is_sorted and _gains_from_narrow_batches(config):
                dataset = self._with_narrower(dataset)
        super().__init__(config, self.task, dataset, share)

    def _with_narrower(self, dataset: Dataset) -> Dataset:
        """A program for each of a few lengths spares short batches most of their padding."""
        widths = np.quantile(self.deal.sizes, _NARROWER, axis=0, method="higher")
        options = [packing.Packer(tuple(own)) for own in np.unique(widths, axis=0).tolist()]
        narrowest = functools.partial(packing.narrowest, options)
        return dataclasses.replace(dataset, narrower=[o.pack for o in options], narrowest=narrowest)

    def _one_each(self, own: Mapping[int, Examples], batch_size: int) -> Dataset:
        """All seeds' examples end to end, with each seed's order kept within its own."""
        sizes = {seed: packing.stream_sizes(part, self.task.encoder) for seed, part in own.items()}
        deals = {seed: dealing.deal(size, self.deal.rows.shape[1]) for seed, size in sizes.items()}
        orders = {seed: Shuffler(deal, batch_size) for seed, deal in deals.items()}
        starts = dict(zip(own, np.cumsum([0, *map(len, own.values())]).tolist(), strict=False))
        # Dropout's pattern follows the width, so it is set with room to spare, not by the seeds.
        usual = [width + max(4, width // 8) for width in self.deal.widths]
        widths = np.max([usual, *(deal.widths for deal in deals.values())], axis=0)

        def order(seed: int, start: int, stop: int) -> np.ndarray:
            seed = seed if seed in own else min(own)  # The trainer asks seed 0 for shapes.
            numbers = orders[seed](seed, start, stop)
            return np.where(numbers == dealing.EMPTY, numbers, numbers + starts[seed])

        store = packing.store(Examples.join(list(own.values())))
        return Dataset(store, order, packing.Packer(tuple(widths.tolist())).pack)

    def inheritance(self, origin: Origin) -> Callable[[int, Params], Params]:
        return inheritance(self.config, self.code, self.corpus.vocab, origin)

    def data_facts(self) -> dict[str, Any]:
        return {
            "examples": {name: len(part) for name, part in self.corpus.splits.items()},
            "examples_per_row": self.deal.rows.shape[1],
            "real_token_share": round(self.deal.fill, 4),
        }


class SequenceExperiment(PackedExperiment):
    """One config on its corpus of pairs."""

    def __init__(self, config: ConfigDict, corpus: Corpus, share: Share = EVERYTHING) -> None:
        corpus, self._study = corpus.for_model(), sequence_study(config.data.name)
        code = self._study.own_code(config)
        task = build_task(config, corpus.vocab.known, scoring.auxiliaries(corpus), code)
        task.check_length(int(corpus.splits["train"].lengths[:, 0].max()))
        for part in corpus.splits.values():
            task.check_positions(int(packing.stream_sizes(part, task.encoder).max()))
        super().__init__(config, corpus, task, code, share)

    @functools.cached_property
    def _design(self) -> evidence.Design:
        return evidence.design(self.config, self.corpus, self._study.kinds)

    def evaluator(self) -> Evaluator:
        if len(self.corpus.splits) == 1:
            return evaluation.NothingHeldOut()
        return self._held_out(list(self._design.contrasts), bool(self.config.stop.patience))

    def further_evaluator(self, scored: Collection[str]) -> Evaluator:
        return self._held_out([name for name in self._design.contrasts if name not in scored])

    def _held_out(self, splits: Sequence[str], validates: bool = False) -> Evaluator:
        config, contrasts = self.config, {name: self._design.contrasts[name] for name in splits}
        sizes = config.eval.size, config.eval.final_size
        options = evaluation.Options(
            *sizes, validates, config.train.batch_size, config.stop.criterion
        )
        return evaluation.HeldOut(self.task, self.corpus, contrasts, options, self.seeds)

    def vocabulary(self) -> dict[str, Any]:
        vocab = self.corpus.vocab
        return {"words": list(vocab.words)} | ({"unseen": vocab.unseen} if vocab.unseen else {})

    def data_facts(self) -> dict[str, Any]:
        """The corpus, its packing, and what its splits can show."""
        corpus, sizes = self.corpus, (self.config.eval.size, self.config.eval.final_size)
        return super().data_facts() | {
            "longest_target": max(int(p.lengths[:, 1].max()) for p in corpus.splits.values()),
            "markers": corpus.markers(),
            "auxiliaries": [corpus.vocab.tokens[index] for index in self.task.choices],
            "unknown_words": corpus.unknown_words(),
            "labelled": list(corpus.labels),
            "evidence": self._design.facts(*sizes),
        }


def _gains_from_narrow_batches(config: ConfigDict) -> bool:
    """Under `vmap` all programs would run. And only these models' dropout ignores the padding."""
    is_recurrent = config.model.cell in (*RECURRENT, "tree_gru")
    return is_recurrent and jax.default_backend() == "cpu" and config.layout.seeds_per_device < 2
