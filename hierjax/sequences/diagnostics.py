"""The part of an output that tells the two rules apart, for any transformation."""

from collections.abc import Mapping

import numpy as np

from hierjax.data.corpus import Examples
from hierjax.data.vocab import END

WHOLE = -1
"""In place of a position: the whole output counts."""


class Diagnostic:
    """`kind` is a word's number from 1, `parting` or `output`. `rivals` are the linear outputs.

    It counts items whose target is not a copy of the sentence; for `parting`, those with a rival.
    """

    def __init__(self, kind: str, examples: Examples, rivals: Mapping[int, list[int]]) -> None:
        self.places: dict[int, int] = {}
        self._words: dict[int, tuple[int, int]] = {}
        self._has_rivals = bool(rivals)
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
                self._words[item] = right[place], linear[min(place, len(linear) - 1)]

    def among(self, items: np.ndarray) -> np.ndarray:
        """Those of `items` that count."""
        return items[[item in self.places for item in items.tolist()]]

    def shares(self, items: np.ndarray, outputs_SNL: np.ndarray) -> dict[str, np.ndarray]:
        """From the beginnings of greedy outputs, for items that count."""
        said_SN = outputs_SNL[:, np.arange(len(items)), [self.places[item] for item in items]]
        right_N, linear_N = np.array([self._words[item] for item in items]).T
        return self.named(said_SN == right_N, said_SN == linear_N)

    def named(self, right_SN: np.ndarray, linear_SN: np.ndarray) -> dict[str, np.ndarray]:
        """The metrics. Where the two rules agree, an output follows both."""
        linear = {"diagnostic_linear": linear_SN.mean(axis=1)} if self._has_rivals else {}
        return {"diagnostic": right_SN.mean(axis=1), **linear}
