"""Trees, written with brackets. A model gets them as the size of the node at each gap."""

import dataclasses
import functools
import itertools
from collections.abc import Sequence

import numpy as np

from hierjax.data.corpus import Corpus, Examples
from hierjax.data.pairs import MEANING_MARKER
from hierjax.data.vocab import Vocab
from hierjax.errors import InputError

OPEN, CLOSE = "[", "]"

_WORD = "w"


def gaps(words: Sequence[str]) -> tuple[int, ...]:
    """For each word, the words in the smallest constituent that it shares with the one before.

    The first has 0. The whole is a constituent. One of over two parts branches to the right.
    """
    try:
        return _gaps("".join(word if word in (OPEN, CLOSE) else _WORD for word in words))
    except ValueError:
        raise InputError(
            f"the brackets of {' '.join(words)[:200]!r} do not match. Mend them."
        ) from None


@functools.lru_cache(maxsize=100_000)
def _gaps(shape: str) -> tuple[int, ...]:
    sizes = [0] * shape.count(_WORD)
    unclosed: list[list[int]] = [[]]  # For each open constituent, where its parts begin.
    place = 0
    for symbol in shape + CLOSE:
        if not unclosed:
            raise ValueError
        if symbol == OPEN:
            unclosed.append([])
        elif symbol == _WORD:
            unclosed[-1].append(place)
            place += 1
        else:
            parts = unclosed.pop()
            for left, right in itertools.pairwise(parts):
                sizes[right] = place - left
            if unclosed:
                unclosed[-1] += parts[:1]
    if unclosed:
        raise ValueError
    return tuple(sizes)


def bare(words: Sequence[str]) -> list[str]:
    """Without the brackets."""
    return [word for word in words if word not in (OPEN, CLOSE)]


def as_trees(examples: Examples, vocab: Vocab) -> Examples:
    """With their brackets turned into `gaps`. A meaning keeps any, as they are part of it."""
    names, kept, sizes = np.array(vocab.tokens, object), [], []
    for item in range(len(examples)):
        source, target = (names[ids].tolist() for ids in examples.pair(item))
        is_meaning = source[-1:] == [MEANING_MARKER]
        shape = [_WORD] * len(target) if is_meaning else target
        parts = bare(source), target if is_meaning else bare(target)
        kept.append((vocab.encode(" ".join(parts[0])), vocab.encode(" ".join(parts[1]))))
        sizes += [0, *gaps(source), *gaps(shape), 0]
    return dataclasses.replace(Examples.from_ids(kept), gaps=np.array(sizes, np.int32))


def with_trees(corpus: Corpus) -> Corpus:
    """The same for a whole corpus, whose vocabulary loses the brackets too."""
    splits, rivals = (
        {name: as_trees(part, corpus.vocab) for name, part in parts.items()}
        for parts in (corpus.splits, corpus.rivals)
    )
    corpus = dataclasses.replace(corpus, splits=splits, rivals=rivals)
    return corpus.renumbered(Vocab(corpus.words()))
