"""Did the model front the main auxiliary or the first one?

Everything is read off the pairs, so the same scores serve generated data and the user's files.
"""

import itertools
from collections.abc import Sequence

import numpy as np

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.vocab import END
from hierjax.sequences.traits import NO_KINDS, Kinds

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
        self.first = np.array([(*self.among(source), _NONE)[0] for source in sources])
        self.is_question = self.main != _NONE
        self.contested = self.is_question & (self.first != _NONE) & (self.main != self.first)
        self._kinds = np.full(len(examples), "", object)
        for item in np.flatnonzero(self.is_question):
            words = [corpus.vocab.tokens[word] for word in sources[item][:-1]]
            self._kinds[item] = kinds.of(words)

    def shares(self, items: np.ndarray, word_SN: np.ndarray, choice_SN: np.ndarray) -> Metrics:
        """First words by rule, over the questions and over those of each kind."""
        asked_N = self.is_question[items]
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
        # The source may go on with a full stop and a marker, and the target with a question mark.
        for length in (len(target) - 1, len(target)):
            words, (main, *rest) = source[:length], target[: length or 1]
            if len(source) <= length + 2 and self.first[item] in words:
                place = words.index(self.first[item])
                later = range(place + 1, len(words))
                if any(words[n] == main and words[:n] + words[n + 1 :] == rest for n in later):
                    return [words[place], *words[:place], *words[place + 1 :], *target[length:]]
        return None

    def movements(self, items: np.ndarray, outputs_NS: Sequence[Sequence[list[int]]]) -> Metrics:
        """Which auxiliary was fronted against which was deleted, where the rules differ.

        The deleted one is told from the auxiliaries that follow the output's first word.
        """
        cases = []
        for item, outputs in zip(items, outputs_NS, strict=True):
            if self.contested[item]:
                source, target = self._examples.pair(item)
                fronts = [self.main[item], self.first[item]]
                rests = [self.among(target[1:]), self.among(source)[1:]]
                said = ([*output, END][: [*output, END].index(END) + 1] for output in outputs)
                cases.append(
                    [(_which(s[0], fronts), _which(self.among(s[1:]), rests)) for s in said]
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

    def rules_agree(self) -> bool:
        """Whether there are questions, and each begins with its sentence's first auxiliary."""
        return bool(self.is_question.any() and (self.main == self.first)[self.is_question].all())

    def among(self, words: Sequence[int]) -> list[int]:
        """The auxiliaries in `words`."""
        return [word for word in words if word in self._auxiliaries]


def auxiliaries(corpus: Corpus) -> tuple[int, ...]:
    """The ids of the words that begin a question in any split."""
    firsts = np.concatenate([_first_words(part, corpus) for part in corpus.splits.values()])
    return tuple(np.unique(firsts[firsts != _NONE]).tolist())


def _which(found: object, options: Sequence[object]) -> int:
    return [*options, found].index(found)


def _first_words(examples: Examples, corpus: Corpus) -> np.ndarray:
    """A question has the marker QUEST, in either case, or a target that ends in a question mark.

    One that begins as its sentence does, such as with a bracket, has fronted nothing.
    """
    tokens = np.array([token.upper() for token in corpus.vocab.tokens], object)
    marker_at = examples.marker_offsets
    is_question = (tokens == "QUEST")[examples.tokens[marker_at]]
    is_question |= (tokens == "?")[examples.tokens[examples.offsets[1:] - 2]]
    firsts = examples.tokens[marker_at + 1]
    is_fronted = firsts != examples.tokens[examples.offsets[:-1] + 1]
    return np.where(is_question & is_fronted, firsts, _NONE)
