"""What a split can show, worked out from its items alone. A run stores it, for its reports."""

import collections
import dataclasses
import functools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.special
from ml_collections import ConfigDict

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import IN_DISTRIBUTION
from hierjax.errors import InputError
from hierjax.sequences.contrasts import Contrast, sample
from hierjax.sequences.traits import NO_KINDS, Kinds, sequence_study

TRAIN_SAMPLE = 400
_MOST_MARKERS = 20  # With more, a source's last word names no task.

# How much of the way from the best trivial answer to a perfect score a seed must have come.
_WAY_FOR_WHOLE_OUTPUTS = 0.5
_WAY_FOR_FIRST_WORDS = 0.8
_ALPHA_FOR_FIRST_WORDS = 0.01


class Evidence(NamedTuple):
    """Of one split, in one evaluation."""

    items: int
    counted: int
    measure: str
    origin: str
    """How the linear outputs were obtained or, if no item counts, why none does."""
    chance: float = 0.0
    """The best hierarchical score to be had without regard to structure."""
    chance_linear: float = 0.0
    in_train: int = 0
    """The counted items whose source is also in `train`."""
    learnt: Sequence[tuple[str, str, float]] = ()
    """Splits, metrics and scores. A seed that reaches any of them has learnt the task."""


class Design:
    """A corpus's contrasts. `origin` says where a split's given linear outputs came from."""

    def __init__(
        self, corpus: Corpus, kind: str, origin: Callable[[str], str], kinds: Kinds = NO_KINDS
    ) -> None:
        self._kind, self._origin = kind, origin
        self._trained_on = set(corpus.splits["train"].sources)
        self._has_markers = len(set(corpus.splits["train"].markers.tolist())) <= _MOST_MARKERS
        held_out = [name for name in corpus.splits if name != "train"]
        self.contrasts = {name: Contrast(corpus, name, kind, kinds) for name in held_out}

        # Training pairs stand in where no held-out ones can show that the task was learnt.
        contested = [name for name in held_out if self.contrasts[name].counts.any()]
        if not all(self._bars(name, 0) for name in contested):
            train = corpus.splits["train"]
            some = train.some(sample(len(train), TRAIN_SAMPLE))
            alone = dataclasses.replace(corpus, splits={"train": some})
            self.contrasts["train"] = Contrast(alone, "train", "auto")

    def facts(self, size: int, final_size: int) -> dict[str, Any]:
        """For `provenance.json`: the evidence in the evaluations before the last, and in that."""
        return {
            when: {name: found._asdict() for name, found in self.evidence(items).items()}
            for when, items in (("interim", size), ("last", final_size))
        }

    def evidence(self, size: int) -> dict[str, Evidence]:
        """For each split that is not in distribution, when `size` of its items are scored."""
        names = [name for name in self.contrasts if name not in IN_DISTRIBUTION]
        return {name: self._evidence(name, size) for name in names}

    def _evidence(self, split: str, size: int) -> Evidence:
        contrast = self.contrasts[split]
        items = sample(len(contrast.examples), size)
        counted = items[contrast.counts[items]]
        if not len(counted):
            return Evidence(len(items), 0, contrast.measure, self._why_none_counts(split))
        given = contrast.is_given[counted]
        origins = [self._origin(split)] if given.any() else []
        origins += [] if given.all() else ["fronting the first auxiliary"]
        answers = [contrast.parts.answers(item) for item in counted]
        guess = np.mean([1 / _options(contrast, item) for item in counted])
        return Evidence(
            len(items),
            len(counted),
            contrast.measure,
            " and ".join(origins),
            chance=max(float(guess), _by_habit(answers)),
            chance_linear=max(float(guess), _by_habit([pair[::-1] for pair in answers])),
            in_train=sum(contrast.examples.sources[item] in self._trained_on for item in counted),
            learnt=self._bars(split, size),
        )

    def _why_none_counts(self, split: str) -> str:
        contrast = self.contrasts[split]
        if contrast.counts.any():
            return "none of the items that count is in the sample. Raise eval.size or final_size"
        if contrast.parts.contested:
            return "the words that tell the rules apart are not in train"
        if contrast.rivals:
            return f"the rules agree at eval.diagnostic={self._kind}. Set it to parting"
        if contrast.key.rules_agree():
            return "both rules front the same word in every question"
        tried = f" (tried: {origin})" if (origin := self._origin(split)) else ""
        return (
            f"no item has a known linear output that is not its target{tried}. Add a linear column"
        )

    def _bars(self, split: str, size: int) -> list[tuple[str, str, float]]:
        """From the first split in distribution that holds the task of `split`."""
        contrast = self.contrasts[split]
        tasks = contrast.examples.markers[contrast.counts]
        for name in (name for name in IN_DISTRIBUTION if name in self.contrasts):
            known = self.contrasts[name]
            items = sample(len(known.examples), size)
            is_task = np.isin(known.examples.markers[items], tasks) | (not self._has_markers)
            bars = {"exact_match": _whole_output_bar(known.examples, items[is_task], len(items))}
            asked = items[known.key.is_question[items]]
            if contrast.measure == "first_word" and np.isin(asked, items[is_task]).all():
                bars["first_word"] = _first_word_bar(known.key.main[asked].tolist())
            if found := [(name, metric, bar) for metric, bar in bars.items() if bar <= 1]:
                return found
        return []


def design(config: ConfigDict, corpus: Corpus, kinds: Kinds = NO_KINDS) -> Design:
    """The design of a config's corpus."""
    study, kind = sequence_study(config.data.name), config.eval.diagnostic
    origin = functools.cache(functools.partial(study.linear_origin, config.data, corpus))
    found = Design(corpus, study.diagnostic(config.data) if kind == "auto" else kind, origin, kinds)
    rivals = [contrast.rivals for contrast in found.contrasts.values()]
    if kind == "parting" and rivals and not any(rivals):
        raise InputError(
            "eval.diagnostic=parting needs the linear rule's outputs, and no held-out pair has "
            "one. Add a column called linear, set data.linear_rule, or give a word's number."
        )
    return found


def least_right(count: int, chance: float, alpha: float) -> int:
    """The fewest of `count` items that beat `chance` in a one-sided binomial test."""
    # Not scipy.stats, whose import would delay the first update.
    more_than_N = scipy.special.bdtrc(np.arange(count + 1), count, chance)
    return int(np.argmax(more_than_N <= alpha)) + 1


def _options(contrast: Contrast, item: int) -> int:
    """How many answers a guesser chooses among: the sentence's auxiliaries, or the two rules'."""
    if contrast.measure != "first_word":
        return 2
    return max(2, len(set(contrast.key.among(contrast.examples.pair(item)[0]))))


def _by_habit(answers: Sequence[tuple[object, object]]) -> float:
    """How often a fixed habit gives the first of each two answers.

    It always says the same, or prefers whichever of the two is the first in more other items.
    """
    counts = collections.Counter(answers)
    leads = np.array([counts[pair] - 1 - counts[pair[::-1]] for pair in answers])
    preference = float(np.mean(np.sign(leads) + 1) / 2)
    return max(preference, _commonest(first for first, _ in answers) / len(answers))


def _whole_output_bar(examples: Examples, of_task: np.ndarray, count: int) -> float:
    """Copies, other tasks and the commonest target are granted, so the rest must be earned."""
    pairs = map(examples.pair, of_task)
    targets = [tuple(target) for source, target in pairs if target not in (source, source[:-1])]
    trivial = 1 - (len(targets) - _commonest(targets)) / count
    return trivial + _WAY_FOR_WHOLE_OUTPUTS * (1 - trivial) if trivial < 1 else np.inf


def _first_word_bar(words: Sequence[int]) -> float:
    if len(set(words)) < 2:
        return np.inf
    constant = _commonest(words) / len(words)
    significant = least_right(len(words), constant, _ALPHA_FOR_FIRST_WORDS) / len(words)
    return max(constant + _WAY_FOR_FIRST_WORDS * (1 - constant), significant)


def _commonest(values: Iterable[object]) -> int:
    return max(collections.Counter(values).values(), default=0)


def read(facts: Mapping[str, Any], finished: bool) -> dict[str, Evidence]:
    """The reverse of `Design.facts`, for a run's latest evaluation."""
    return {name: Evidence(**one) for name, one in facts["last" if finished else "interim"].items()}
