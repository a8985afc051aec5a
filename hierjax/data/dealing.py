"""Decides which examples share a row, so that rows are nearly full and all hold equally many.

An update takes a fixed number of rows, and so a fixed number of examples. The deal is worked out
once, from lengths alone. Examples of equal length can trade places in it, which is how each seed
gets its own order while every batch keeps the one shape.
"""

import dataclasses
from collections.abc import Sequence

import numpy as np

EMPTY = -1
"""Stands in a slot that holds no example: only where the last row cannot be filled."""

_WANTED_FILL = 0.93
_PATIENCE = 25


@dataclasses.dataclass(frozen=True)
class Deal:
    """Example numbers, rows by slots, and the row length that each token stream needs."""

    rows: np.ndarray
    widths: tuple[int, ...]
    sizes: np.ndarray
    """For each example, its tokens in each stream."""

    @property
    def fill(self) -> float:
        """The share of positions that hold a real token."""
        return float(self.sizes.sum() / (len(self.rows) * sum(self.widths)))


def best_deal(sizes: np.ndarray, choices: Sequence[int]) -> Deal:
    """The deal with the fewest examples a row that is nearly full, or else the fullest.

    Short rows are preferred because the cost of attention grows with a row's length.
    """
    # The longest example and the shortest companions bound the fill without dealing.
    mean, longest, shortest = sizes.mean(axis=0).sum(), sizes.max(axis=0), sizes.min(axis=0)
    deals = []
    for count in choices:
        bound = count * mean / (longest + (count - 1) * shortest).sum()
        if bound >= _WANTED_FILL or count == choices[-1]:
            deals.append(deal(sizes, count))
            if deals[-1].fill >= _WANTED_FILL:
                break
    return max(deals, key=lambda option: option.fill)


def deal(sizes: np.ndarray, per_row: int) -> Deal:
    """Deals examples at random, `per_row` to a row, then swaps until no row is too long."""
    rng = np.random.RandomState(0)  # NumPy keeps this generator's stream fixed across versions.
    slots = np.full(-(-len(sizes) // per_row) * per_row, EMPTY)
    slots[: len(sizes)] = rng.permutation(len(sizes))
    rows = slots.reshape(-1, per_row)
    padded = np.vstack([sizes, np.zeros_like(sizes[:1])]).astype(np.int32)  # EMPTY has no tokens.
    loads = padded[rows].sum(axis=1, dtype=np.int32)

    # One percent of slack saves most of the swaps, and leaves the rows closer to a random deal.
    limits = np.maximum(
        -(-loads.sum(axis=0) * 101 // (100 * len(rows))),
        sizes.max(axis=0) + (per_row - 1) * sizes.min(axis=0),
    ).astype(np.int32)
    while not _relieve(rows, loads, padded, limits, rng):
        overfull = (loads > limits).sum(axis=0).argmax()
        limits[overfull] += 1 + limits[overfull] // 100
    return Deal(rows.astype(np.int32), tuple(loads.max(axis=0).tolist()), sizes)


def _relieve(
    rows: np.ndarray,
    loads: np.ndarray,
    sizes: np.ndarray,
    limits: np.ndarray,
    rng: np.random.RandomState,
) -> bool:
    """Swaps examples, in place, until no load is over the limits (True) or progress stops."""

    def excess(load: np.ndarray) -> np.ndarray:
        return np.maximum(load - limits, 0).sum(axis=-1)

    per_row = rows.shape[1]
    heavy = np.flatnonzero(excess(loads))
    best, stalled = np.inf, 0
    while len(heavy) and stalled < _PATIENCE:
        # Several partners for each row once few are left, so that a rare fit is still found.
        tries = int(np.clip(2_000 // len(heavy), 1, 64))
        own = np.repeat(rng.permutation(heavy)[: max(1, 2_000_000 // per_row**2 // tries)], tries)
        other = rng.randint(len(rows), size=len(own))
        moved = sizes[rows[own]][:, :, None] - sizes[rows[other]][:, None, :]
        moved = moved.reshape(len(own), per_row**2, -1)
        after = excess(loads[own, None] - moved) + excess(loads[other, None] + moved)
        swap = after.argmin(axis=1)
        gain = excess(loads[own]) + excess(loads[other]) - after.min(axis=1)

        # Best gains first; a row takes part in one swap a round.
        order = np.argsort(-gain, kind="stable")
        order = order[gain[order] >= 0]
        first = np.zeros(2 * len(order), bool)
        first[np.unique(np.stack([own[order], other[order]], 1), return_index=True)[1]] = True
        chosen = order[first.reshape(-1, 2).all(axis=1)]
        own, other, shift = own[chosen], other[chosen], moved[chosen, swap[chosen]]
        here, there = np.divmod(swap[chosen], per_row)
        rows[own, here], rows[other, there] = rows[other, there], rows[own, here]
        loads[own] -= shift
        loads[other] += shift

        heavy = np.union1d(heavy, other)
        heavy = heavy[excess(loads[heavy]) > 0]
        total = excess(loads[heavy]).sum()
        best, stalled = (total, 0) if total < 0.9 * best else (best, stalled + 1)
    return not len(heavy)
