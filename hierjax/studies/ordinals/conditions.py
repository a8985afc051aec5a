"""The conditions of Coopmans et al., and what the protocols change in them."""

import dataclasses
from typing import NamedTuple

from hierjax.studies.ordinals.trials import COLOURS, ORDINALS

PROTOCOLS = ("published", "corrected", "inferred")
"""The released code; the paper's text; and our guess at the code behind the released results."""
THIRD_RED = (3, COLOURS.index("red"))
"""The phrase of the generalization tests."""

CONDITIONS = {
    "linear": "Ordinals: trials that fit only the linear reading.",
    "hierarchical": "Ordinals: trials that fit only the hierarchical reading.",
    "ambiguous": "Ordinals: trials that fit both readings; tested where the readings differ.",
    "mixed": "Ordinals: ambiguous and hierarchical trials, by data.ambiguous_percent.",
    "extrapolation": 'Ordinals: trained without red; tested on "third red ball".',
    "interpolation": 'Ordinals: trained on every phrase but "third red ball"; tested on it.',
    "extrapolation_random": "Ordinals: extrapolation with random labels, as a baseline.",
    "interpolation_random": "Ordinals: interpolation with random labels, as a baseline.",
}


class Source(NamedTuple):
    """Where trials come from: the kinds with and without a target, and the phrases and pictures."""

    present: str
    absent: str
    phrase_colours: int = 2
    picture_colours: int = 2
    only: tuple[int, int] | None = None
    without: tuple[int, int] | None = None

    def phrases(self) -> dict[int, list[int]]:
        """The colours that go with each ordinal."""
        if self.only:
            return {self.only[0]: [self.only[1]]}
        colours = range(self.phrase_colours)
        return {n: [c for c in colours if (n, c) != self.without] for n in ORDINALS}


_TRAINING = {
    "linear": Source("divergent", "hierarchical_only"),
    "hierarchical": Source("divergent", "linear_only"),
    "mixed": Source("divergent", "linear_only"),
    "extrapolation": Source("present", "absent"),
    "interpolation": Source("present", "absent", 3, 3, without=THIRD_RED),
}


@dataclasses.dataclass(frozen=True)
class Design:
    """All that decides a simulation's trials, except its seed."""

    name: str
    train_size: int = 100
    test_size: int = 100
    ambiguous_percent: int = 0
    protocol: str = "published"
    seed: int = 0

    @property
    def condition(self) -> str:
        """The name, or for a baseline that of the condition whose inputs it has."""
        return self.name.removesuffix("_random")

    @property
    def is_random(self) -> bool:
        """Whether training labels are random."""
        return self.name != self.condition

    @property
    def is_corrected(self) -> bool:
        """Whether it follows the paper's text rather than the authors' code."""
        return self.protocol == "corrected"

    @property
    def has_red(self) -> bool:
        """Whether it is a generalization test."""
        return self.condition in ("extrapolation", "interpolation")

    @property
    def train(self) -> Source:
        """In `mixed`, the source of the trials that are not ambiguous."""
        if self.name == "mixed" and self.protocol == "inferred":
            return Source("both", "linear_only")
        return self.ambiguous if self.name == "ambiguous" else _TRAINING[self.condition]

    @property
    def ambiguous(self) -> Source:
        """The source of ambiguous training trials."""
        return Source("convergent", "absent" if self.protocol == "inferred" else "neither")

    @property
    def test(self) -> Source:
        """The source of the test trials."""
        if self.has_red:
            return Source("present", "absent", 3, 3, only=THIRD_RED)
        if self.name in ("ambiguous", "mixed") and self.is_corrected:
            return Source("divergent", "neither")
        if self.name == "ambiguous":
            is_weighted = self.protocol == "published"
            return Source("divergent_weighted" if is_weighted else "divergent", "neither")
        return _TRAINING[self.name]

    @property
    def test_may_repeat_training(self) -> bool:
        """The released code draws these tests with no memory of the training set."""
        return self.name in ("ambiguous", "mixed") and not self.is_corrected

    @property
    def weighs_classes(self) -> bool:
        """The released code hands `hierarchical` its weights in a form that Keras ignores."""
        return self.is_corrected or self.name != "hierarchical"

    @property
    def ambiguous_trials(self) -> int:
        """How many training trials of `mixed` are ambiguous."""
        return round(self.train_size * self.ambiguous_percent / 100)
