"""The trial lists of both experiments, and each participant's order."""

import itertools
import random
from collections.abc import Sequence
from typing import NamedTuple

from hierjax.errors import InputError
from hierjax.studies.ordinals.semantics import SHAPES, Item, Phrase, referent

EXPERIMENTS = (1, 2)
TRIALS = 192
SLOTS = 8
COLOURS = ("blue", "green")
LAST_ORDINAL = 6
MAX_SEED = 999_999_999  # A spreadsheet would round a much longer number.

_REPEATS = 8
_DRAWS = 100  # Enough to find eight different pictures, or all where there are fewer.
_RIVALS = {1: "linear", 2: "left_branching"}

Picture = tuple[Item, ...]


class Trial(NamedTuple):
    """What a participant sees. The targets follow from the meanings of the phrase."""

    experiment: int
    phrase: Phrase
    picture: Picture

    def targets(self) -> tuple[int | None, int | None]:
        """The hierarchical target, and that of the reading which the experiment sets against it."""
        rival = referent(_RIVALS[self.experiment], self.phrase, self.picture)
        return referent("hierarchical", self.phrase, self.picture), rival


def generate(experiment: int, seed: int) -> list[Trial]:
    """The 192 trials, cell by cell. A trial's place in this list, from 1, is its item number."""
    if experiment not in EXPERIMENTS:
        raise InputError(f"there is no experiment {experiment}. Give 1 or 2.")
    if not 0 <= seed <= MAX_SEED:
        raise InputError(f"the seed is {seed}. Give one from 0 to {MAX_SEED:,}.")
    rng = random.Random(f"trials/{experiment}/{seed}")
    kinds = [_convergent, _divergent] if experiment == 1 else [_two_shapes]
    words = itertools.product(range(1, LAST_ORDINAL + 1), COLOURS, SHAPES[:experiment])
    trials = []
    for draw, phrase in itertools.product(kinds, itertools.starmap(Phrase, words)):
        different = dict.fromkeys(draw(phrase, rng) for _ in range(_DRAWS))
        pictures = itertools.islice(itertools.cycle(different), _REPEATS)
        trials += [Trial(experiment, phrase, picture) for picture in pictures]
    return trials


def order(experiment: int, seed: int, participant: str) -> list[int]:
    """The item numbers in the order that this participant meets them. The page does the same."""
    items = range(1, TRIALS + 1)
    return sorted(items, key=lambda item: text_hash(f"{experiment}/{seed}/{participant}/{item}"))


def text_hash(text: str) -> int:
    """FNV-1a with extra mixing. A browser has no seeded generator, and few offline hashes."""
    value = 0x811C9DC5
    for byte in text.encode():
        value = (value ^ byte) * 0x01000193 % 2**32
    for factor in (0x85EBCA6B, 0xC2B2AE35):
        value = (value ^ value >> 16) * factor % 2**32
    return value


def _convergent(phrase: Phrase, rng: random.Random) -> Picture:
    return _complete([Item(phrase.colour)] * phrase.ordinal, ["ball"], rng)


def _divergent(phrase: Phrase, rng: random.Random) -> Picture:
    k = phrase.ordinal
    target = rng.randint(k + 1, SLOTS)
    matches = {target}
    if k > 1:  # "First" can have no linear target apart from the hierarchical one.
        matches |= {k, *rng.sample([slot for slot in range(1, target) if slot != k], k - 2)}
    colours = [phrase.colour if i in matches else _other(phrase) for i in range(1, target + 1)]
    return _complete([Item(colour) for colour in colours], ["ball"], rng)


def _two_shapes(phrase: Phrase, rng: random.Random) -> Picture:
    k = phrase.ordinal
    in_colour = [Item(phrase.colour, phrase.shape)] * k
    if k > 1:  # One item of the other shape makes the left-branching count run one ahead.
        (shape,) = set(SHAPES) - {phrase.shape}
        in_colour.insert(rng.randrange(k - 1), Item(phrase.colour, shape))
    placed = dict(zip(sorted(rng.sample(range(SLOTS), len(in_colour))), in_colour, strict=True))
    fillers = [Item(_other(phrase), rng.choice(SHAPES)) for _ in range(max(placed) + 1)]
    return _complete([placed.get(slot, item) for slot, item in enumerate(fillers)], SHAPES, rng)


def _complete(start: list[Item], shapes: Sequence[str], rng: random.Random) -> Picture:
    """Random items follow the target, or the last of its colour would always be the answer."""
    rest = (Item(rng.choice(COLOURS), rng.choice(shapes)) for _ in range(SLOTS - len(start)))
    return (*start, *rest)


def _other(phrase: Phrase) -> str:
    return COLOURS[1 - COLOURS.index(phrase.colour)]
