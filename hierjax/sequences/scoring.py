"""Did the model front the main auxiliary or the first one?

Everything is read off the pairs, so the same scores serve generated data and the user's files.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.vocab import END
from hierjax.sequences.traits import NO_KINDS, Kinds

HEADLINE = (("test", "first_word"), ("gen", "first_word"))
CHOICES = ("main", "first", "other")
"""Which auxiliary an output fronted, or deleted."""

_NONE = -1

Metrics = dict[str, np.ndarray]


class AnswerKey:
    """What each rule makes of `examples`, which are encoded with the corpus's vocabulary.

    A score has a value for each seed. Suffix N is the `items` asked about.
    """

    def __init__(self, examples: Examples, corpus: Corpus, kinds: Kinds = NO_KINDS) -> None:
        self._examples, self._kind_names = examples, kinds.names
        self._auxiliaries = set(auxiliaries(corpus))
        sources = [examples.pair(index)[0] for index in range(len(examples))]
        self.main = _first_words(examples, corpus)
        self.first = np.array([(*self._among(source), _NONE)[0] for source in sources])
        self.contested = (self.main != _NONE) & (self.first != _NONE) & (self.main != self.first)
        self._kinds = np.full(len(examples), "", object)
        for item in np.flatnonzero(self.main != _NONE):
            words = [corpus.vocab.tokens[word] for word in sources[item][:-1]]
            self._kinds[item] = kinds.of(words)

    def shares(self, items: np.ndarray, word_SN: np.ndarray, choice_SN: np.ndarray) -> Metrics:
        """First words by rule, over the questions and over those of each kind."""
        asked_N = self.main[items] != _NONE
        if not asked_N.any():
            return {}
        main_SN, first_SN = word_SN == self.main[items], word_SN == self.first[items]
        hits = {
            "first_word": main_SN,
            "first_word_linear": first_SN,
            "first_word_other": ~(main_SN | first_SN),
        }
        shares = {metric: hit_SN[:, asked_N].mean(axis=1) for metric, hit_SN in hits.items()}
        shares["aux_choice"] = (choice_SN == self.main[items])[:, asked_N].mean(axis=1)
        for kind in self._kind_names:
            if (kind_N := self._kinds[items] == kind).any():
                shares |= {f"{m}_{kind}": hit_SN[:, kind_N].mean(1) for m, hit_SN in hits.items()}
        return shares

    def linear_question(self, item: int) -> list[int] | None:
        """The linear rule's output, if it differs and the target is a plain fronting."""
        if not self.contested[item]:
            return None
        source, target = self._examples.pair(item)
        words = source[:-2]  # Without the full stop and the marker.
        if sorted(words) != sorted(target[:-1]) or self.first[item] not in words:
            return None
        first = words.pop(words.index(self.first[item]))
        return [first, *words, target[-1]]

    def movements(self, items: np.ndarray, outputs_NS: Sequence[Sequence[list[int]]]) -> Metrics:
        """Which auxiliary was fronted against which was deleted, where the rules differ.

        The deleted one is told from the auxiliaries that follow the output's first word.
        """
        cases = []
        for item, outputs in zip(items, outputs_NS, strict=True):
            if self.contested[item]:
                source, target = self._examples.pair(item)
                fronts = [self.main[item], self.first[item]]
                rests = [self._among(target[1:]), self._among(source)[1:]]
                said = ([*output, END][: [*output, END].index(END) + 1] for output in outputs)
                cases.append(
                    [(_which(s[0], fronts), _which(self._among(s[1:]), rests)) for s in said]
                )
        if not cases:
            return {}
        cases_NS2 = np.array(cases)
        return {
            f"front_{CHOICES[front]}_delete_{CHOICES[delete]}": (
                (cases_NS2 == (front, delete)).all(axis=2).mean(axis=0)
            )
            for front, delete in itertools.product(range(len(CHOICES)), repeat=2)
        }

    def _among(self, words: Sequence[int]) -> list[int]:
        return [word for word in words if word in self._auxiliaries]


def auxiliaries(corpus: Corpus) -> tuple[int, ...]:
    """The ids of the words that begin a question in any split."""
    firsts = np.concatenate([_first_words(part, corpus) for part in corpus.splits.values()])
    return tuple(np.unique(firsts[firsts != _NONE]).tolist())


def _which(found: object, options: Sequence[object]) -> int:
    return [*options, found].index(found)


def _first_words(examples: Examples, corpus: Corpus) -> np.ndarray:
    """A question has the marker QUEST, in either case, or a target that ends in a question mark."""
    tokens = np.array([token.upper() for token in corpus.vocab.tokens], object)
    marker_at = examples.marker_offsets
    is_question = (tokens == "QUEST")[examples.tokens[marker_at]]
    is_question |= (tokens == "?")[examples.tokens[examples.offsets[1:] - 2]]
    return np.where(is_question, examples.tokens[marker_at + 1], _NONE)
