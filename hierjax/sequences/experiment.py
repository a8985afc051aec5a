"""A sequence model on a corpus that all seeds share."""

import functools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from hierjax.core.experiment import EVERYTHING, Experiment, Share
from hierjax.data import deal_cache, dealing, packing
from hierjax.data.batching import Shuffler
from hierjax.data.corpus import Corpus, Examples
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.layers import Spec
from hierjax.models.recurrent import LOCATIONS
from hierjax.sequences import evaluation, evidence, scoring
from hierjax.sequences.tasks import SequenceTask
from hierjax.sequences.traits import model_of, sequence_study
from hierjax.training import precision
from hierjax.training.types import Dataset, Evaluator

_MOST_PER_ROW = 16


class SequenceExperiment(Experiment):
    """One config on its corpus."""

    def __init__(self, config: ConfigDict, corpus: Corpus, share: Share = EVERYTHING) -> None:
        self.corpus = corpus = corpus.for_model()
        self._study = sequence_study(config.data.name)
        self.code = self._study.own_code(config)
        self.task = build_task(config, corpus.vocab.known, scoring.auxiliaries(corpus), self.code)
        examples, train = corpus.splits["train"], config.train
        self.task.check_length(int(examples.lengths[:, 0].max()))
        most = _MOST_PER_ROW if self.task.packs else 1
        divisors = [n for n in range(1, most + 1) if train.batch_size % n == 0]
        self.deal = deal_cache.best_deal(
            packing.stream_sizes(examples, self.task.encoder),
            [train.examples_per_row] if train.examples_per_row else divisors,
        )
        if corpus.own_train:
            own = {seed: corpus.own_train(seed) for seed in share.seeds_of(config)}
            dataset = self._one_each(own, train.batch_size)
        else:
            order = Shuffler(self.deal, train.batch_size)
            dataset = Dataset(packing.store(examples), order, packing.Packer(self.deal.widths).pack)
        super().__init__(config, self.task, dataset, share)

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
        options = evaluation.Options(*sizes, validates, config.train.batch_size)
        return evaluation.HeldOut(self.task, self.corpus, contrasts, options, self.seeds)

    def vocabulary(self) -> dict[str, Any]:
        vocab = self.corpus.vocab
        return {"words": list(vocab.words)} | ({"unseen": vocab.unseen} if vocab.unseen else {})

    def data_facts(self) -> dict[str, Any]:
        """The corpus, its packing, and what its splits can show."""
        corpus, sizes = self.corpus, (self.config.eval.size, self.config.eval.final_size)
        return {
            "examples": {name: len(part) for name, part in corpus.splits.items()},
            "longest_target": max(int(p.lengths[:, 1].max()) for p in corpus.splits.values()),
            "markers": corpus.markers(),
            "examples_per_row": self.deal.rows.shape[1],
            "real_token_share": round(self.deal.fill, 4),
            "unknown_words": corpus.unknown_words(),
            "labelled": list(corpus.labels),
            "evidence": self._design.facts(*sizes),
        }


def build_task(
    config: ConfigDict, vocab_size: int, choices: tuple[int, ...] = (), code: bytes = b""
) -> SequenceTask:
    """The task and model that a config asks for. `code` is the file that `model.module` names."""
    model, encoder = model_of(config, code), config.model.name == "seq2seq"
    arithmetic = Arithmetic(precision.choose(config), for_cpu=jax.default_backend() == "cpu")
    keys = "layers", "width", "heads", "ff_width", "dropout", "cell", "attention", "objective"
    spec = Spec(vocab_size, arithmetic=arithmetic, **{key: config.model[key] for key in keys})
    longest = LOCATIONS if spec.attention == "location" else None
    network, prefix = model.build(spec, encoder), spec.objective == "prefix"
    return SequenceTask(network, encoder, choices, prefix, model.packs, longest, vocab_size)
