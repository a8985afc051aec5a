"""Tree projections (Murty, Sharma, Andreas & Manning 2023).

A span's similarity is the cosine between its vectors in context and out of it. A model that
computes along a tree gives that tree's constituents high similarity.
"""

import itertools
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from hierjax.inside.sentences import Bracketing, Span

_JITTER = 1e-5  # Above rounding errors, which would otherwise break ties the same way each time.


def spans(trees: Sequence[Bracketing]) -> np.ndarray:
    """Rows of item, first place, end place and the item's words: every proper part of each."""
    return np.array(
        [
            (item, start, stop, words)
            for item, words in enumerate(tree.length for tree in trees)
            for start, stop in itertools.combinations(range(words + 1), 2)
            if stop - start < words
        ]
    )


def measure(
    trees: Sequence[Bracketing], within_SPD: np.ndarray, alone_SPD: np.ndarray, seeds: Sequence[int]
) -> dict[str, np.ndarray]:
    """Each seed's tree-structuredness and bracket F1, from its vectors for `spans(trees)`."""
    lengths_SP = np.linalg.norm(within_SPD, axis=2) * np.linalg.norm(alone_SPD, axis=2)
    cosines_SP = np.einsum("spd,spd->sp", within_SPD, alone_SPD) / np.maximum(lengths_SP, 1e-30)
    item_P, start_P, stop_P, words_P = spans(trees).T
    shape = len(trees), words_P.max(), words_P.max() + 1
    by_size_P = np.lexsort((stop_P - start_P, item_P))

    def project(values_P: np.ndarray) -> list[dict[Span, float]]:
        charts = np.zeros(shape)
        charts[item_P, start_P, stop_P] = values_P
        return [dict(_project(c, 0, t.length)) for c, t in zip(charts, trees, strict=True)]

    rows = []
    for seed, cosines_P in zip(seeds, cosines_SP, strict=True):
        rng = np.random.default_rng(seed)
        values_P = cosines_P + rng.uniform(0, _JITTER, len(cosines_P))
        # Any spread gives the best split a gain, so the null keeps the values and loses the tree.
        shuffled_P = np.empty_like(values_P)
        shuffled_P[by_size_P] = values_P[
            np.lexsort((rng.random(len(values_P)), stop_P - start_P, item_P))
        ]
        found = project(values_P)
        score, null = (np.mean([sum(g.values()) for g in x]) for x in (found, project(shuffled_P)))
        rows.append((score, score - null, _f1(trees, [set(gains) for gains in found])))
    return dict(zip(("tree_score", "tree_excess", "bracket_f1"), np.array(rows).T, strict=True))


def baselines(trees: Sequence[Bracketing]) -> dict[str, float]:
    """The bracket F1 of trees that branch to the left, to the right, or at random."""
    rng = np.random.default_rng(0)

    def f1(brackets: Callable[[int], set[Span]]) -> float:
        return _f1(trees, [brackets(tree.length) for tree in trees])

    def at_random(words: int) -> set[Span]:
        return set(dict(_project(rng.random((words, words + 1)), 0, words)))

    return {
        "left": f1(lambda words: {(0, stop) for stop in range(2, words + 1)}),
        "right": f1(lambda words: {(start, words) for start in range(words - 1)}),
        "random": float(np.mean([f1(at_random) for _ in range(10)])),
    }


def _project(chart: np.ndarray, start: int, stop: int) -> Iterator[tuple[Span, float]]:
    """Splits greedily from the top. Gives each span, and its split's gain over the mean split."""
    if stop - start > 1:
        totals = chart[start, start + 1 : stop] + chart[start + 1 : stop, stop]
        middle = start + 1 + int(totals.argmax())
        yield (start, stop), float(totals.max() - totals.mean())
        yield from _project(chart, start, middle)
        yield from _project(chart, middle, stop)


def _f1(trees: Sequence[Bracketing], found: Sequence[set[Span]]) -> float:
    """Over all brackets but the outermost."""
    pairs = list(zip((tree.constituents for tree in trees), found, strict=True))
    shared = sum(len(one & other) - 1 for one, other in pairs)
    total = sum(len(one) + len(other) - 2 for one, other in pairs)
    return 2 * shared / total if total else np.nan
