"""Evaluation on a corpus's held-out splits."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from ml_collections import ConfigDict

from hierjax import inference
from hierjax.config import parse_seeds
from hierjax.data.corpus import Corpus, Examples
from hierjax.studies.questions import scoring
from hierjax.tasks import Scores, SequenceTask
from hierjax.training.types import Evaluation, Models


class HeldOut:
    """Every metric comes from one teacher-forced pass. Only stored predictions are decoded."""

    headline: Sequence[tuple[str, str]] = scoring.HEADLINE

    def __init__(self, task: SequenceTask, corpus: Corpus, config: ConfigDict) -> None:
        splits = {name: part for name, part in corpus.splits.items() if name != "train"}
        self._task = task
        self._vocab = corpus.vocab
        self._seeds = parse_seeds(config.seeds)
        self._examples = Examples.join(list(splits.values()))
        self._key = scoring.answer_key(self._examples, corpus)
        self._items = [_sample(splits, config.eval.size), _sample(splits, config.eval.final_size)]
        selections = [np.concatenate(list(items.values())) for items in self._items]
        self._scorer = inference.Scorer(task, self._examples, selections)

        # A forward pass is a third of an update.
        step_tokens = config.train.batch_size * corpus.splits["train"].lengths.sum(axis=1).mean()
        self._work = [self._examples.lengths[items].sum() / step_tokens / 3 for items in selections]

    def work(self, final: bool) -> float:
        """About how many training steps take as long. Decoding doubles the last evaluation."""
        return float(self._work[final] * (2 if final else 1))

    def __call__(self, models: Models, final: bool) -> Evaluation:
        """Metrics for each split and seed and, if `final`, predictions for each item."""
        everything = self._scorer(models, selection=int(final))
        metrics = {}
        by_split = {}
        start = 0
        for split, items in self._items[final].items():
            scores = Scores(*(part[:, start : start + len(items)] for part in everything))
            start += len(items)
            by_split[split] = items, scores
            total_S = np.sum(scores.loss_sum, axis=1, dtype=np.float64)
            values = {
                "loss": total_S / np.sum(scores.loss_count, axis=1),
                "exact_match": np.mean(scores.exact, axis=1),
                **self._key.shares(items, scores.first_word, scores.first_choice),
            }
            metrics.update({(split, metric): value for metric, value in values.items()})
        if not final:
            return Evaluation(metrics, {})

        # An exact match is its own output, so only what some seed missed needs decoding.
        missed = np.concatenate([items[~s.exact.all(axis=0)] for items, s in by_split.values()])
        outputs = self._decode(models, missed.tolist())
        records = {name: list(self._records(*both, outputs)) for name, both in by_split.items()}
        return Evaluation(metrics, records)

    def _decode(self, models: Models, items: Sequence[int]) -> dict[int, np.ndarray]:
        if not items:
            return {}
        sources = [self._examples.pair(item)[0] for item in items]
        limit = inference.output_limit(int(self._examples.lengths[:, 1].max()))
        outputs_SNL = inference.decode(self._task, models, sources, limit)
        return dict(zip(items, outputs_SNL.swapaxes(0, 1), strict=True))

    def _records(
        self, items: np.ndarray, scores: Scores[np.ndarray], outputs: dict[int, np.ndarray]
    ) -> Iterator[dict[str, Any]]:
        for item, log_probs in zip(items.tolist(), scores.log_prob.T.tolist(), strict=True):
            source, target = map(self._vocab.decode, self._examples.pair(item))
            texts = [target] * len(self._seeds)
            if item in outputs:
                texts = [self._vocab.decode(ids) for ids in outputs[item].tolist()]
            rounded = [round(value, 5) if math.isfinite(value) else None for value in log_probs]
            yield {
                "source": source,
                "target": target,
                "output": dict(zip(self._seeds, texts, strict=True)),
                "log_prob": dict(zip(self._seeds, rounded, strict=True)),
            }


class NothingHeldOut:
    """For a corpus with a training split alone."""

    headline: Sequence[tuple[str, str]] = ()

    def work(self, final: bool) -> float:
        """None."""
        return 0.0

    def __call__(self, models: Models, final: bool) -> Evaluation:
        """No metrics; the loop still records the training loss."""
        return Evaluation({}, {})


def _sample(splits: dict[str, Examples], size: int) -> dict[str, np.ndarray]:
    """Up to `size` items of each split, or all for 0, numbered as in the joined splits.

    The sample is random, because a user's file may be sorted, but it is the same in every run.
    """
    items, start = {}, 0
    for name, part in splits.items():
        chosen = np.random.RandomState(0).permutation(len(part))[: size or None]
        items[name] = start + np.sort(chosen)
        start += len(part)
    return items
