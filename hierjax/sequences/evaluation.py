"""Evaluation on a corpus's held-out splits."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hierjax.data.corpus import Corpus, Examples
from hierjax.errors import InputError
from hierjax.models.decoding import UNKNOWN
from hierjax.sequences import diagnostics, inference, scoring
from hierjax.sequences.tasks import Scores, SequenceTask
from hierjax.sequences.traits import Kinds
from hierjax.training.types import Evaluation, Evaluator, Models, Records

_QUICK, _FINAL, _DEV = range(3)


class Options(NamedTuple):
    """What to evaluate. The sizes are items of each split, with 0 for all."""

    size: int
    final_size: int
    diagnostic: str
    kinds: Kinds
    validates: bool
    """Whether early stopping will call `validate`."""
    batch_size: int
    """Of training, to tell how long an evaluation takes beside it."""


class HeldOut(Evaluator):
    """Metrics come from one teacher-forced pass. Decoding is for later words and the end."""

    headline: Sequence[tuple[str, str]] = scoring.HEADLINE

    def __init__(
        self, task: SequenceTask, corpus: Corpus, options: Options, seeds: Sequence[int]
    ) -> None:
        splits = {name: part for name, part in corpus.splits.items() if name != "train"}
        self._task = task
        self._vocab = corpus.vocab
        self._seeds = np.array(seeds)
        self._examples = examples = Examples.join(list(splits.values()))
        self._key = scoring.AnswerKey(examples, corpus, options.kinds)
        self._items = [_sample(splits, options.size), _sample(splits, options.final_size)]

        # The linear rule's outputs are scored as further examples, numbered after the real ones.
        given = (
            corpus.rivals[name].pair(index)[1] if name in corpus.rivals else []
            for name, part in splits.items()
            for index in range(len(part))
        )
        found = (ids or self._key.linear_question(item) for item, ids in enumerate(given))
        rivals = {item: ids for item, ids in enumerate(found) if ids}
        pairs = {item: (examples.pair(item)[0], ids) for item, ids in rivals.items()}
        self._diagnostic = _diagnostic(options.diagnostic, corpus, examples, rivals)
        self._decoders: dict[tuple[int, str], inference.Decoder] = {}
        if self._diagnostic:
            self.headline = (("test", "exact_match"), ("gen", "diagnostic"))
        self._rival = np.full(len(examples), -1)
        self._rival[list(pairs)] = len(examples) + np.arange(len(pairs))
        self._scored = scored = Examples.join([examples, Examples.from_ids(pairs.values())])

        selections = [np.concatenate(list(items.values())) for items in self._items]
        selections = [np.union1d(items, self._rivals(items)[1]) for items in selections]
        if options.validates:
            selections.append(_sample(splits, 0)["dev"])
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
            scores = scores_of(items)
            values = {
                "loss": _loss(scores),
                "exact_match": np.mean(scores.errors == 0, axis=1),
                **self._key.shares(items, scores.first_word, scores.first_choice),
            }
            contested, rivals = self._rivals(items)
            if len(rivals):
                margins_SN = scores_of(contested).log_prob - scores_of(rivals).log_prob
                values["margin"] = margins_SN.mean(axis=1, dtype=np.float64)
            if self._diagnostic and len(counted := self._diagnostic.among(items)):
                values |= self._diagnose(models, (selection, split), counted, scores_of)
            if final:
                outputs_NS = [
                    decoded.get(item) or [self._examples.pair(item)[1]] * len(seeds)
                    for item in items.tolist()
                ]
                values |= self._key.movements(items, outputs_NS)
                evaluation.predictions[split] = list(
                    self._records(seeds, items, scores, outputs_NS)
                )
            evaluation.metrics.update({(split, metric): value for metric, value in values.items()})
        return evaluation

    def join(self, parts: Sequence[Records]) -> Records:
        """Every host has all the items, with the outputs of its own seeds."""
        for first, *others in zip(*parts, strict=True):
            for other, key in itertools.product(others, ("output", "log_prob")):
                first[key].update(other[key])
        return parts[0]

    def _diagnose(
        self,
        models: Models,
        name: tuple[int, str],
        items: np.ndarray,
        scores_of: Callable[[np.ndarray], Scores[np.ndarray]],
    ) -> dict[str, np.ndarray]:
        assert self._diagnostic
        last = max(self._diagnostic.places[item] for item in items.tolist())
        if last == diagnostics.WHOLE:
            linear = self._rival_or_own(items)
            return self._diagnostic.named(*(scores_of(n).errors == 0 for n in (items, linear)))
        if last == 0:
            return self._diagnostic.shares(items, scores_of(items).first_word[..., None])
        if name not in self._decoders:
            prompts = [self._examples.pair(item)[0] for item in items]
            self._decoders[name] = inference.Decoder(self._task, prompts, last + 1)
        return self._diagnostic.shares(items, self._decoders[name](models))

    def _rivals(self, items: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of `items` that have a linear question, and the numbers of these questions."""
        contested = items[self._rival[items] >= 0]
        return contested, self._rival[contested]

    def _rival_or_own(self, items: np.ndarray) -> np.ndarray:
        return np.where(self._rival[items] >= 0, self._rival[items], items)

    def _decode(
        self,
        models: Models,
        items: np.ndarray,
        scores_of: Callable[[np.ndarray], Scores[np.ndarray]],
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
        prompts = [self._examples.pair(item)[0] for item in items]
        outputs_SNL = inference.Decoder(self._task, prompts, limit)(models, known_SNL)
        return dict(zip(items.tolist(), outputs_SNL.swapaxes(0, 1).tolist(), strict=True))

    def _records(
        self,
        seeds: Sequence[int],
        items: np.ndarray,
        scores: Scores[np.ndarray],
        outputs_NS: Sequence[list[list[int]]],
    ) -> Iterator[dict[str, Any]]:
        for item, outputs, values in zip(items, outputs_NS, scores.log_prob.T, strict=True):
            source, target = map(self._vocab.decode, self._examples.pair(item))
            rounded = [round(v, 5) if math.isfinite(v) else None for v in values.tolist()]
            yield {
                "source": source,
                "target": target,
                "output": dict(zip(seeds, map(self._vocab.decode, outputs), strict=True)),
                "log_prob": dict(zip(seeds, rounded, strict=True)),
            }


class NothingHeldOut(Evaluator):
    """For a corpus with a training split alone."""

    def __call__(self, models: Models, final: bool) -> Evaluation:
        """No metrics; the loop still records the training loss."""
        return Evaluation({}, {})


def _diagnostic(
    kind: str, corpus: Corpus, examples: Examples, rivals: dict[int, list[int]]
) -> diagnostics.Diagnostic | None:
    """None where the metrics of questions are what is asked for."""
    if kind in ("auto", "first_word") and scoring.auxiliaries(corpus):
        return None
    if kind == "parting" and not rivals:
        raise InputError(
            "eval.diagnostic=parting needs the linear rule's outputs, and no held-out pair has "
            "one. Add a column called linear, set data.linear_rule, or give a word's number."
        )
    kind = {"auto": "parting" if rivals else "output", "first_word": "1"}.get(kind, kind)
    return diagnostics.Diagnostic(kind, examples, rivals)


def _loss(scores: Scores[np.ndarray]) -> np.ndarray:
    return scores.loss_sum.sum(axis=1, dtype=np.float64) / scores.loss_count.sum(axis=1)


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
