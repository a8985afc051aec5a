"""Evaluation on a corpus's held-out splits."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import IN_DISTRIBUTION
from hierjax.models.decoding import UNKNOWN
from hierjax.sequences import diagnostics, inference, scoring, speaking
from hierjax.sequences.contrasts import Contrast, describe, sample
from hierjax.sequences.tasks import Scores, SequenceTask
from hierjax.training.types import Evaluation, Evaluator, Models, Records

_QUICK, _FINAL, _DEV = range(3)

ScoresOf = Callable[[np.ndarray], Scores[np.ndarray]]


class Options(NamedTuple):
    """What to evaluate. The sizes are items of each split, with 0 for all."""

    size: int
    final_size: int
    validates: bool
    """Whether early stopping will call `validate`."""
    batch_size: int
    """Of training, to tell how long an evaluation takes beside it."""
    criterion: str = ""
    """Of early stopping."""


class HeldOut(Evaluator):
    """Metrics come from one teacher-forced pass. Decoding is for later words and the end.

    Items are numbered through all the splits, and a split's `Contrast` counts from its own start.
    """

    def __init__(
        self,
        task: SequenceTask,
        corpus: Corpus,
        contrasts: Mapping[str, Contrast],
        options: Options,
        seeds: Sequence[int],
    ) -> None:
        self._task, self._corpus, self._contrasts = task, corpus, contrasts
        self._seeds, self._criterion = np.array(seeds), options.criterion
        parts = [contrast.examples for contrast in contrasts.values()]
        self._examples = examples = Examples.join(parts)
        self._starts = dict(zip(contrasts, np.cumsum([0, *map(len, parts)]), strict=False))
        self._items = [self._sample(options.size), self._sample(options.final_size)]
        self._decoders: dict[tuple[int, str], Callable[..., np.ndarray]] = {}
        self.headline = _headline(contrasts)

        # The linear rule's outputs are scored as further examples, numbered after the real ones.
        pairs = {
            self._starts[split] + item: ids
            for split, contrast in contrasts.items()
            for item, ids in contrast.rivals.items()
        }
        self._rival = np.full(len(examples), -1)
        self._rival[list(pairs)] = len(examples) + np.arange(len(pairs))
        self._scored = scored = Examples.join([examples, examples.with_targets(pairs)])

        selections = [np.concatenate(list(items.values())) for items in self._items]
        selections = [np.union1d(items, self._rivals(items)[1]) for items in selections]
        if options.validates:
            selections.append(self._sample(0)["dev"])
        self._selections = selections
        self._scorer = inference.Scorer(task, scored, selections)

        # A forward pass is a third of an update.
        step_tokens = options.batch_size * corpus.splits["train"].lengths.sum(axis=1).mean()
        self._work = [scored.lengths[items].sum() / step_tokens / 3 for items in selections]

    def work(self, final: bool) -> float:
        """About how many training steps take as long. Decoding doubles the last evaluation."""
        return float(self._work[_FINAL] * 2 if final else self._work[_QUICK])

    def validate(self, models: Models) -> tuple[np.ndarray, np.ndarray]:
        """Each seed's loss, and its share of target tokens right, on the whole of `dev`."""
        scores = self._scorer(models, _DEV)
        if self._criterion == "exact_match":  # The share of wrong outputs stands in for the loss.
            return (wrong_S := np.mean(scores.errors > 0, axis=1)), 1 - wrong_S
        tokens = (self._examples.lengths[self._selections[_DEV], 1] + 1).sum()
        return _loss(scores), 1 - scores.errors.sum(axis=1) / tokens

    def __call__(self, models: Models, final: bool) -> Evaluation:
        """Metrics for each split and seed and, if `final`, predictions for each item."""
        selection = _FINAL if final else _QUICK
        everything = self._scorer(models, selection)

        def scores_of(items: np.ndarray) -> Scores[np.ndarray]:
            places = np.searchsorted(self._selections[selection], items)
            return Scores(*(part[:, places] for part in everything))

        # An exact match is its own output, so only what some seed missed needs decoding.
        scored = self._selections[selection]
        missed = scored[everything.errors.any(axis=0) & (scored < len(self._examples))]
        decoded = self._decode(models, missed, scores_of) if final else {}

        evaluation, seeds = Evaluation({}, {}), self._seeds[models.rows].tolist()
        for split, items in self._items[selection].items():
            values = self._measure(models, (selection, split), items, scores_of)
            if split == "train":  # It only shows that the task was learnt, and has its own loss.
                values = {
                    key: values[key] for key in ("exact_match", "first_word") if key in values
                }
            elif final:
                outputs_NS = [
                    decoded.get(item) or [self._examples.pair(item)[1]] * len(seeds)
                    for item in items.tolist()
                ]
                own = items - self._starts[split]
                values |= self._contrasts[split].key.movements(own, outputs_NS)
                records = self._records(split, seeds, own, scores_of(items), outputs_NS)
                evaluation.predictions[split] = list(records)
            evaluation.metrics.update({(split, metric): value for metric, value in values.items()})
        return evaluation

    def join(self, parts: Sequence[Records]) -> Records:
        """Every host has all the items, with the outputs of its own seeds."""
        for first, *others in zip(*parts, strict=True):
            for other, key in itertools.product(others, ("output", "log_prob")):
                first[key].update(other[key])
        return parts[0]

    def _sample(self, size: int) -> dict[str, np.ndarray]:
        return {
            split: self._starts[split] + sample(len(contrast.examples), size)
            for split, contrast in self._contrasts.items()
        }

    def _measure(
        self, models: Models, name: tuple[int, str], items: np.ndarray, scores_of: ScoresOf
    ) -> scoring.Metrics:
        contrast, start = self._contrasts[name[1]], self._starts[name[1]]
        scores = scores_of(items)
        values = {"loss": _loss(scores), "exact_match": np.mean(scores.errors == 0, axis=1)}
        own = contrast.scored(items - start)
        scores = scores_of(start + own)
        values |= contrast.key.shares(own, scores.first_word, scores.first_choice)
        contested, rivals = self._rivals(start + own)
        if len(rivals):
            margins_SN = scores_of(contested).log_prob - scores_of(rivals).log_prob
            values["margin"] = margins_SN.mean(axis=1, dtype=np.float64)
        if contrast.measure == "diagnostic" and len(own := contrast.parts.among(own)):
            values |= self._diagnose(models, name, own, scores_of)
            if not (contrast.rivals or (self._corpus.rivals and name[1] in IN_DISTRIBUTION)):
                del values["diagnostic_linear"]
        return values

    def _diagnose(
        self, models: Models, name: tuple[int, str], own: np.ndarray, scores_of: ScoresOf
    ) -> scoring.Metrics:
        parts, items = self._contrasts[name[1]].parts, self._starts[name[1]] + own
        last = max(parts.places[item] for item in own.tolist())
        if last == diagnostics.WHOLE:
            linear = self._rival_or_own(items)
            return parts.named(*(scores_of(n).errors == 0 for n in (items, linear)))
        if last == 0:
            return parts.shares(own, scores_of(items).first_word[..., None])
        if name not in self._decoders:
            self._decoders[name] = speaking.outputs_of(
                self._task, self._examples.some(items), last + 1
            )
        return parts.shares(own, self._decoders[name](models))

    def _rivals(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of `items` that have a linear question, and the numbers of these questions."""
        contested = items[self._rival[items] >= 0]
        return contested, self._rival[contested]

    def _rival_or_own(self, items: np.ndarray) -> np.ndarray:
        return np.where(self._rival[items] >= 0, self._rival[items], items)

    def _decode(
        self, models: Models, items: np.ndarray, scores_of: ScoresOf
    ) -> dict[int, list[list[int]]]:
        """Each seed's outputs, decoded from where they leave both the target and its rival."""
        if not len(items):
            return {}
        limit = inference.output_limit(int(self._examples.lengths[:, 1].max()))
        by_target, by_rival = (
            inference.known_outputs([self._scored.pair(n)[1] for n in part], scores_of(part), limit)
            for part in (items, self._rival_or_own(items))
        )
        lacks_SN = [(known == UNKNOWN).sum(axis=-1) for known in (by_target, by_rival)]
        known_SNL = np.where((lacks_SN[1] < lacks_SN[0])[..., None], by_rival, by_target)
        outputs_SNL = speaking.outputs_of(self._task, self._examples.some(items), limit)(
            models, known_SNL
        )
        return dict(zip(items.tolist(), outputs_SNL.swapaxes(0, 1).tolist(), strict=True))

    def _records(
        self,
        split: str,
        seeds: Sequence[int],
        items: np.ndarray,
        scores: Scores[np.ndarray],
        outputs_NS: Sequence[list[list[int]]],
    ) -> Iterator[dict[str, Any]]:
        for item, outputs, values in zip(items, outputs_NS, scores.log_prob.T, strict=True):
            rounded = [round(v, 5) if math.isfinite(v) else None for v in values.tolist()]
            yield {
                **describe(self._corpus, split, self._contrasts[split], item),
                "output": dict(zip(seeds, map(self._corpus.vocab.decode, outputs), strict=True)),
                "log_prob": dict(zip(seeds, rounded, strict=True)),
            }


class NothingHeldOut(Evaluator):
    """For a corpus with a training split alone."""

    def __call__(self, models: Models, final: bool) -> Evaluation:
        """No metrics; the loop still records the training loss."""
        return Evaluation({}, {})


def _headline(contrasts: Mapping[str, Contrast]) -> list[tuple[str, str]]:
    """For the progress bar: one split in distribution, and one outside it."""
    inside = [name for name in IN_DISTRIBUTION if name in contrasts]
    outside = [name for name in ("gen", *contrasts) if name in contrasts and name not in inside]
    measures = {name: contrast.measure for name, contrast in contrasts.items()}
    measures |= {name: "exact_match" for name in inside if measures[name] == "diagnostic"}
    return [(name, measures[name]) for name in inside[:1] + outside[:1]]


def _loss(scores: Scores[np.ndarray]) -> np.ndarray:
    return scores.loss_sum.sum(axis=1, dtype=np.float64) / scores.loss_count.sum(axis=1)
