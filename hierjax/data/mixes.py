"""Changes what a training set is made of. Held-out pairs stay as they are, or move whole."""

import dataclasses
import math
import random

from hierjax.data.pairs import MEANING_MARKER, Pair, Splits
from hierjax.errors import InputError, did_you_mean

MAX_WEIGHT = 100
MAX_PAIRS = 10_000_000


@dataclasses.dataclass(frozen=True)
class Mix:
    """The config keys of these names. The defaults change nothing."""

    meaning_percent: float = 100.0
    noise_percent: float = 0.0
    noise: str = "swap"
    disambiguating: int = 0
    weights: str = ""

    def weight_of(self) -> dict[str, float]:
        """The weights, by construction or marker."""
        found = {}
        for part in filter(str.strip, self.weights.split(",")):
            name, _, written = (piece.strip() for piece in part.rpartition("="))
            try:
                found[name] = float(written)
            except ValueError:
                found[name] = math.nan
            if not name or not 0 <= found[name] <= MAX_WEIGHT:
                raise InputError(
                    f"data.weights cannot be read at {part!r}. Give weights from 0 to "
                    f"{MAX_WEIGHT}, as in subject_rc=0,object_pp=2."
                )
        return found


def apply(splits: Splits, mix: Mix, seed: int) -> Splits:
    """The mixed splits. For one seed, a smaller share is always part of a larger one."""
    train, result = splits["train"], dict(splits)
    if mix.meaning_percent < 100 or mix.noise_percent:
        train = _thin_and_corrupt(train, mix, seed)
    if weights := mix.weight_of():
        train = _reweight(train, weights, random.Random(f"{seed}/weights"))
    if count := mix.disambiguating:
        gen = splits.get("gen", [])
        if len(gen) <= count:
            raise InputError(
                f"data.disambiguating={count} takes its pairs from gen, which has {len(gen)}. "
                "Ask for fewer."
            )
        result["gen"], train = gen[:-count], train + gen[-count:]
    if not train:
        raise InputError("the mix leaves no training pairs. Raise a weight in data.weights.")
    return result | {"train": train}


def _shuffled(items: list[int], rng: random.Random) -> list[int]:
    # `random()` is the only method whose stream Python promises to keep across versions.
    return sorted(items, key=lambda _: rng.random())


def _thin_and_corrupt(train: list[Pair], mix: Mix, seed: int) -> list[Pair]:
    places = [place for place, pair in enumerate(train) if pair.marker == MEANING_MARKER]
    if not places:
        raise InputError(
            f"data.meaning_percent and data.noise_percent act on {MEANING_MARKER} pairs, and this "
            "data has none. Use a dataset with meanings, such as data.name=meaning."
        )
    rng = random.Random(f"{seed}/meanings")
    order = _shuffled(places, rng)
    count = round(len(order) * mix.meaning_percent / 100)
    kept, dropped, noisy = order[:count], set(order[count:]), {}
    if mix.noise == "swap":
        for rank in range(round(count * mix.noise_percent / 100)):
            noisy[kept[rank]] = train[order[rank - 1]].target
    elif mix.noise_percent:
        tokens = sorted({token for place in places for token in train[place].target.split()})
        for place in kept:
            draws = [(token, rng.random(), rng.random()) for token in train[place].target.split()]
            noisy[place] = " ".join(
                tokens[int(pick * len(tokens))] if 100 * hit < mix.noise_percent else token
                for token, hit, pick in draws
            )
    return [
        pair._replace(target=noisy[place]) if place in noisy else pair
        for place, pair in enumerate(train)
        if place not in dropped
    ]


def _reweight(train: list[Pair], weights: dict[str, float], rng: random.Random) -> list[Pair]:
    """A pair appears as often as the product of its weights, rounded at random."""
    kinds = {(pair.tags, pair.marker) for pair in train}
    known = {name for tags, marker in kinds for name in (*tags, marker)}
    for name in sorted(weights.keys() - known):
        raise InputError(
            f"data.weights names {name!r}, which no training pair has.{did_you_mean(name, known)} "
            f"Choose from: {', '.join(sorted(known)[:60])}."
        )
    product = {(t, m): math.prod(weights.get(name, 1) for name in {*t, m}) for t, m in kinds}
    mixed: list[Pair] = []
    draw = 0.0
    for pair in train:
        if pair.marker != MEANING_MARKER:  # A meaning is drawn as its sentence was.
            draw = rng.random()
        count = int(product[pair.tags, pair.marker] + draw)
        if len(mixed) + count > MAX_PAIRS:
            raise InputError(f"data.weights makes over {MAX_PAIRS:,} pairs. Lower the weights.")
        mixed += [pair] * count
    return mixed
