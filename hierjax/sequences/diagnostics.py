"""The part of an output that tells the two rules apart, for any transformation."""

from collections.abc import Mapping

import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.vocab import END

WHOLE = -1
"""In place of a position: the whole output counts."""


class Diagnostic:
    """`kind` is a word's number from 1, `parting` or `output`. `rivals` are the linear outputs.

    It scores items whose target is not a copy of the sentence; for `parting`, those with a rival.
    """

    def __init__(self, kind: str, examples: Examples, rivals: Mapping[int, list[int]]) -> None:
        self.places: dict[int, int] = {}
        self.words: dict[int, tuple[int, int]] = {}
        """What the hierarchical and the linear rule have at an item's place."""
        self._examples, self._rivals = examples, rivals
        for item in range(len(examples)):
            source, target = examples.pair(item)
            right, linear = [*target, END], [*rivals.get(item, target), END]
            if kind == "parting" and item in rivals:
                pairs = enumerate(zip(right, linear, strict=False))
                place = next(n for n, (one, other) in pairs if one != other)
            elif kind == "parting" or (target == source[:-1] and item not in rivals):
                continue
            else:
                place = WHOLE if kind == "output" else int(kind) - 1
            if place < len(right):
                self.places[item] = place
                self.words[item] = right[place], linear[min(place, len(linear) - 1)]
        differ = (item for item in rivals if item in self.places)
        self.contested = [item for item in differ if len(set(self.answers(item))) > 1]
        """The items on which the two rules differ in the part that is scored."""

    def answers(self, item: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """That part of the hierarchical output, and of the linear one."""
        if self.places[item] == WHOLE:
            return tuple(self._examples.pair(item)[1]), tuple(self._rivals[item])
        right, linear = self.words[item]
        return (right,), (linear,)

    def among(self, items: np.ndarray) -> np.ndarray:
        """Those of `items` that it scores."""
        return items[np.array([item in self.places for item in items.tolist()], bool)]

    def shares(self, items: np.ndarray, outputs_SNL: np.ndarray) -> dict[str, np.ndarray]:
        """From the beginnings of greedy outputs, for items that it scores."""
        said_SN = outputs_SNL[:, np.arange(len(items)), [self.places[item] for item in items]]
        right_N, linear_N = np.array([self.words[item] for item in items]).T
        return self.named(said_SN == right_N, said_SN == linear_N)

    def named(self, right_SN: np.ndarray, linear_SN: np.ndarray) -> dict[str, np.ndarray]:
        """The metrics. Where the two rules agree, an output follows both."""
        return {"diagnostic": right_SN.mean(axis=1), "diagnostic_linear": linear_SN.mean(axis=1)}
