"""The sentences that the analyses read, with their auxiliaries and any constituents."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import Vocab

FITTED = 300
"""Sentences of each of three kinds to which probes are fitted."""

Span = tuple[int, int]
"""A first place, and the place after the last."""


class Bracketing(NamedTuple):
    """A sentence without its full stop."""

    length: int
    constituents: set[Span]
    """Those of two or more words, the whole among them."""


class Sentence(NamedTuple):
    """A declarative that is to be made into a question. A place counts words from 0."""

    words: Sequence[str]
    auxiliaries: Sequence[int]
    """Their places, from left to right."""
    main: int
    """Which of `auxiliaries` the question fronts."""
    bracketing: Bracketing | None = None


@dataclasses.dataclass(frozen=True)
class Sentences:
    """Some sentences, as arrays."""

    items: Sequence[Sentence]
    vocab: Vocab
    marker: str

    @functools.cached_property
    def bracketings(self) -> list[Bracketing]:
        """Of every sentence, or of none if any lacks a tree."""
        found = [item.bracketing for item in self.items if item.bracketing]
        return found if len(found) == len(self.items) else []

    @functools.cached_property
    def examples(self) -> Examples:
        """Sources without targets."""
        pairs = (Pair(" ".join([*item.words, self.marker]), "") for item in self.items)
        return Examples.encode(pairs, self.vocab)

    @functools.cached_property
    def auxiliaries(self) -> np.ndarray:
        """A row for each sentence: the places of its auxiliaries, and then -1."""
        rows = [item.auxiliaries for item in self.items]
        most = max(map(len, rows))
        return np.array([[*row, *[-1] * (most - len(row))] for row in rows])

    @functools.cached_property
    def main(self) -> np.ndarray:
        """Which of each sentence's `auxiliaries` is the main one."""
        return np.array([item.main for item in self.items])

    @property
    def rivals(self) -> np.ndarray:
        """Sentences by two: the places of the main auxiliary, and of the first."""
        choices_N2 = np.stack([self.main, np.zeros_like(self.main)], axis=1)
        return np.take_along_axis(self.auxiliaries, choices_N2, axis=1)

    def ids(self, places_NK: np.ndarray) -> np.ndarray:
        """The words at those places."""
        return self.examples.tokens[self.examples.offsets[:-1, None] + 1 + places_NK]


class Material(NamedTuple):
    """`held_out` is from the run's `split`, and shares no sentence with `fitted`."""

    held_out: Sentences
    fitted: Sentences
    split: str = "gen"
