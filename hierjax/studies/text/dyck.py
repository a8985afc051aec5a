"""Strings of nested brackets, split by structure as in Murty et al. (2023).

A structure is a string with the kinds of its brackets left out. `gen` has none of `train`'s.
"""

import random
from collections.abc import Iterator

from ml_collections import ConfigDict

from hierjax.data.readers.sentences import Sentences
from hierjax.errors import InputError

OPEN, CLOSE = "open_", "close_"
LONG_DISTANCE = 10
"""A closing bracket is scored if it is at least so many places after its partner."""

_MOST_SENTENCES = 2_000_000
_TRIES_EACH = 200

Structure = tuple[bool, ...]
"""Whether each bracket opens."""


def splits(data: ConfigDict) -> dict[str, Sentences]:
    """`dev` has structures of `train`, with other brackets."""
    if max(data.train_size, data.dev_size, data.gen_size) > _MOST_SENTENCES:
        raise InputError(f"a split of dyck has at most {_MOST_SENTENCES:,} strings. Ask for fewer.")
    rng = random.Random(f"dyck {data.seed}")
    drawn = _structures(rng, data.dyck.depth, data.dyck.length)
    train = [next(drawn) for _ in range(data.train_size)]
    seen, gen = set(train), []
    for _, structure in zip(range(_TRIES_EACH * data.gen_size), drawn, strict=False):
        if structure not in seen:
            gen.append(structure)
        if len(gen) == data.gen_size:
            break
    else:
        raise InputError("train leaves too few structures of dyck unseen. Raise data.dyck.length.")
    structures = {"train": train, "dev": rng.choices(train, k=data.dev_size), "gen": gen}
    return {
        name: Sentences(
            name, [_spell(rng, s, data.dyck.kinds) for s in own], range(1, len(own) + 1)
        )
        for name, own in structures.items()
    }


def distances(words: list[str]) -> list[int]:
    """For each word, how far back its partner is. An opening bracket has 0."""
    found, unclosed = [], []
    for place, word in enumerate(words):
        if word.startswith(OPEN):
            unclosed.append(place)
        found.append(0 if word.startswith(OPEN) else place - unclosed.pop())
    return found


def _structures(rng: random.Random, depth: int, longest: int) -> Iterator[Structure]:
    """A coin decides whether to open a bracket, or else to close one or, with none open, end."""
    while True:
        steps, unclosed = [True], 1
        while len(steps) <= longest:
            opens = unclosed < depth and rng.random() < 0.5
            if not (opens or unclosed):
                yield tuple(steps)
                break
            steps.append(opens)
            unclosed += 1 if opens else -1


def _spell(rng: random.Random, structure: Structure, kinds: int) -> str:
    words, unclosed = [], []
    for opens in structure:
        if opens:
            unclosed.append(rng.randrange(kinds))
        words.append(f"{OPEN}{unclosed[-1]}" if opens else f"{CLOSE}{unclosed.pop()}")
    return " ".join(words)
