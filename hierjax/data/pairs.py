"""Examples as text: the form in which generators and files hand them over."""

from typing import NamedTuple

SPLITS = ("train", "dev", "test", "gen")
"""The splits that have a meaning of their own. Any others are simply scored."""

MEANING_MARKER = "TRANS"
"""Marks the pairs of an auxiliary task. Each follows the pair of its own sentence in `train`."""


class Pair(NamedTuple):
    """A source, which ends in its task marker, and its target. Tokens have one space between."""

    source: str
    target: str
    rival: str = ""
    """What the linear rule gives, if that is known and is not the target."""
    tags: frozenset[str] = frozenset()
    """The constructions in the sentence, by which training pairs can be dropped or reweighted."""

    @property
    def sentence(self) -> str:
        """The source without its marker."""
        return self.source.rpartition(" ")[0]

    @property
    def marker(self) -> str:
        """The source's last token."""
        return self.source.rpartition(" ")[2]


Splits = dict[str, list[Pair]]
