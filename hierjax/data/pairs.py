"""Examples as text: the form in which generators and files hand them over."""

from typing import NamedTuple, TypeAlias

SPLITS = ("train", "dev", "test", "gen")
"""The splits that have a meaning of their own. Any others are simply scored."""

IN_DISTRIBUTION = ("test", "dev", "train")
"""The splits that show whether a task was learnt, best first. They get no verdict on a rule."""

MEANING_MARKER = "TRANS"
"""Marks the pairs of an auxiliary task. Each follows the pair of its own sentence in `train`."""

DEFAULT_MARKER = "<sep>"
"""Ends each source of data that names no task: a language model must see where a source ends."""

Labels: TypeAlias = tuple[tuple[str, str], ...]


class Pair(NamedTuple):
    """A source, which ends in its task marker, and its target. Tokens have one space between."""

    source: str
    target: str
    rival: str = ""
    """What the linear rule gives, if that is known and is not the target."""
    tags: frozenset[str] = frozenset()
    """The constructions in the sentence, by which training pairs can be dropped or reweighted."""
    labels: Labels = ()
    """The name and value of each further column of its file, in order. No model sees them."""

    @property
    def sentence(self) -> str:
        """The source without its marker."""
        return self.source.rpartition(" ")[0]

    @property
    def marker(self) -> str:
        """The source's last token."""
        return self.source.rpartition(" ")[2]


Splits = dict[str, list[Pair]]
