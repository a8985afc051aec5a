"""A dataset as token ids, in flat arrays."""

from __future__ import annotations

import dataclasses
import functools
import hashlib
import json
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence

import numpy as np

from hierjax.data.pairs import Pair, Splits
from hierjax.data.vocab import END, START, Vocab


@dataclasses.dataclass(frozen=True)
class Examples:
    """Examples end to end, each as start, source, target, end."""

    tokens: np.ndarray
    lengths: np.ndarray
    """One row for each example: the words in its source, and in its target."""
    gaps: np.ndarray | None = None
    """For each token, as `brackets.gaps` has them, if the trees are known."""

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
            np.concatenate([part.gaps for part in parts]) if parts[0].gaps is not None else None,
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

    @property
    def markers(self) -> np.ndarray:
        """Each source's last word."""
        return self.tokens[self.marker_offsets]

    @functools.cached_property
    def sources(self) -> list[bytes]:
        """Each source's ids as bytes, which are much quicker to cut and to hash than arrays."""
        content, size = self.tokens.tobytes(), self.tokens.itemsize
        starts, stops = (self.offsets[:-1] + 1) * size, (self.marker_offsets + 1) * size
        return [content[a:b] for a, b in zip(starts.tolist(), stops.tolist(), strict=True)]

    def part(self, start: int, stop: int) -> Examples:
        """The examples from `start` up to `stop`, or to the last."""
        stop = min(stop, len(self))
        own = slice(self.offsets[start], self.offsets[stop])
        gaps = None if self.gaps is None else self.gaps[own]
        return Examples(self.tokens[own], self.lengths[start:stop], gaps)

    def some(self, items: Iterable[int]) -> Examples:
        """Those examples, in that order."""
        return Examples.join([self.part(0, 0), *(self.part(item, item + 1) for item in items)])

    def with_targets(self, targets: Mapping[int, list[int]]) -> Examples:
        """Some examples with other targets. One as long as the old has its tree, as if given."""
        found = Examples.from_ids((self.pair(item)[0], ids) for item, ids in targets.items())
        if self.gaps is None:
            return found
        trees, gaps = Examples(self.gaps, self.lengths), []
        for item, ids in targets.items():
            source, target = trees.pair(item)
            right_branching = [0, *range(len(ids), 1, -1)][: len(ids)]
            gaps += [0, *source, *(target if len(target) == len(ids) else right_branching), 0]
        return dataclasses.replace(found, gaps=np.array(gaps, np.int32))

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
    labels: dict[str, list[dict[str, str]]] = dataclasses.field(default_factory=dict)
    """For held-out splits that have any, each item's labels by name."""
    model_words: Sequence[str] | None = None
    """The words that the model has, if they are not those of `vocab`."""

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
        labels = {
            name: [dict(pair.labels) for pair in pairs]
            for name, pairs in splits.items()
            if name != "train" and any(pair.labels for pair in pairs)
        }
        return cls(vocab, parts, rivals, labels=labels)

    def with_splits(self, names: Collection[str]) -> Corpus:
        """Only those splits, with the same ids."""
        splits = {name: part for name, part in self.splits.items() if name in names}
        rivals = {name: part for name, part in self.rivals.items() if name in names}
        return dataclasses.replace(self, splits=splits, rivals=rivals)

    def words(self) -> list[str]:
        """The words that occur, in order."""
        parts = [*self.splits.values(), *self.rivals.values()]
        ids = np.unique(np.concatenate([np.unique(part.tokens) for part in parts]))
        return sorted(self.vocab.tokens[index] for index in ids[ids > END])

    def renumbered(self, vocab: Vocab) -> Corpus:
        """With the ids of `vocab`, which has every word that occurs."""
        ids, words = np.arange(len(self.vocab), dtype=np.int32), " ".join(self.words())
        ids[self.vocab.encode(words)] = vocab.encode(words)
        splits, rivals = (
            {
                name: dataclasses.replace(part, tokens=ids[part.tokens])
                for name, part in parts.items()
            }
            for parts in (self.splits, self.rivals)
        )
        return dataclasses.replace(self, vocab=vocab, splits=splits, rivals=rivals)

    def for_model(self) -> Corpus:
        """Numbered so that `model_words` come first, and the others are unseen."""
        if self.model_words is None or tuple(self.model_words) == self.vocab.words:
            return self
        return self.renumbered(Vocab(self.model_words, unseen=self.words()))

    def unknown_words(self) -> dict[str, dict[str, int]]:
        """For each split with words that the model lacks: how many, and in how many items."""
        found = {}
        for name, part in self.splits.items():
            if (places := np.flatnonzero(part.tokens >= self.vocab.known)).size:
                items = np.searchsorted(part.offsets, places, side="right")
                found[name] = {"words": len(set(part.tokens[places])), "items": len(set(items))}
        return found

    def markers(self) -> list[str]:
        """The words that end a source in any split."""
        ends = [part.markers for part in self.splits.values()]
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
                if (gaps := parts[name].gaps) is not None:
                    digest.update(gaps.astype("<i4").tobytes())
        return digest.hexdigest()
