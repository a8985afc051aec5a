"""A dataset as token ids, in flat arrays."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from hierjax.data.pairs import Pair, Splits
from hierjax.data.vocab import END, START, Vocab


@dataclasses.dataclass(frozen=True)
class Examples:
    """Examples end to end, each as start, source, target, end."""

    tokens: np.ndarray
    lengths: np.ndarray
    """One row for each example: the words in its source, and in its target."""

    @classmethod
    def encode(cls, pairs: Iterable[Pair], vocab: Vocab) -> Examples:
        """Turns text into ids."""
        return cls.from_ids(
            (vocab.encode(pair.source), vocab.encode(pair.target)) for pair in pairs
        )

    @classmethod
    def from_ids(cls, pairs: Iterable[tuple[list[int], list[int]]]) -> Examples:
        """Lays sources and targets end to end."""
        tokens, lengths = [], []
        for source, target in pairs:
            tokens += [START, *source, *target, END]
            lengths.append((len(source), len(target)))
        return cls(np.array(tokens, np.int32), np.array(lengths, np.int32).reshape(-1, 2))

    @classmethod
    def join(cls, parts: Sequence[Examples]) -> Examples:
        """The examples of `parts`, in order."""
        return cls(
            np.concatenate([part.tokens for part in parts]),
            np.concatenate([part.lengths for part in parts]),
        )

    def __len__(self) -> int:
        return len(self.lengths)

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        """Where each example starts, and finally where the last one ends."""
        return np.concatenate([[0], np.cumsum(self.lengths.sum(axis=1) + 2)])

    @property
    def marker_offsets(self) -> np.ndarray:
        """Where each source's last word is. The target begins just after it."""
        return self.offsets[:-1] + self.lengths[:, 0]

    def part(self, start: int, stop: int) -> Examples:
        """The examples from `start` up to `stop`, or to the last."""
        stop = min(stop, len(self))
        tokens = self.tokens[self.offsets[start] : self.offsets[stop]]
        return Examples(tokens, self.lengths[start:stop])

    def pair(self, index: int) -> tuple[list[int], list[int]]:
        """The source and the target of one example."""
        words = self.tokens[self.offsets[index] + 1 : self.offsets[index + 1] - 1].tolist()
        return words[: self.lengths[index, 0]], words[self.lengths[index, 0] :]


@dataclasses.dataclass(frozen=True)
class Corpus:
    """Named splits that share a vocabulary."""

    vocab: Vocab
    splits: dict[str, Examples]
    rivals: dict[str, Examples] = dataclasses.field(default_factory=dict)
    """For held-out splits that have any, the linear rule's outputs as targets; empty for none."""
    own_train: Callable[[int], Examples] | None = None
    """If each seed has fresh data: from a seed to its training split, in place of `train`."""

    @classmethod
    def encode(cls, splits: Splits) -> Corpus:
        """Encodes text, with a vocabulary of the words in all splits."""
        linear = {
            name: [Pair("", pair.rival) for pair in pairs]
            for name, pairs in splits.items()
            if name != "train" and any(pair.rival for pair in pairs)
        }
        words: set[str] = set()
        for pairs in (*splits.values(), *linear.values()):
            for pair in pairs:
                words.update(pair.source.split(), pair.target.split())
        vocab = Vocab(sorted(words))
        parts = {name: Examples.encode(pairs, vocab) for name, pairs in splits.items()}
        rivals = {name: Examples.encode(pairs, vocab) for name, pairs in linear.items()}
        return cls(vocab, parts, rivals)

    def markers(self) -> list[str]:
        """The words that end a source in any split."""
        ends = [part.tokens[part.marker_offsets] for part in self.splits.values()]
        return [self.vocab.tokens[index] for index in np.unique(np.concatenate(ends))]

    @functools.cached_property
    def fingerprint(self) -> str:
        """A digest of the vocabulary and of every example, in order."""
        sizes = {name: len(examples) for name, examples in self.splits.items()}
        digest = hashlib.sha256(json.dumps([self.vocab.words, sizes], sort_keys=True).encode())
        for parts in (self.splits, self.rivals):
            for name in sorted(parts):
                digest.update(parts[name].lengths.astype("<i4").tobytes())
                digest.update(parts[name].tokens.astype("<i4").tobytes())
        return digest.hexdigest()
