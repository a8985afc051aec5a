"""Examples as text: the form in which generators and files hand them over."""

from typing import NamedTuple


class Pair(NamedTuple):
    """A source, which ends in its task marker, and its target. Single spaces part the tokens."""

    source: str
    target: str


Splits = dict[str, list[Pair]]
