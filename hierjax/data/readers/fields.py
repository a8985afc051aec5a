"""Which of a file's columns or JSON fields hold the source, target, marker and linear output.

All others are labels.
"""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from hierjax.data.pairs import Labels
from hierjax.data.readers import text
from hierjax.errors import InputError, did_you_mean, first_few

USUAL = {
    "source": ("source", "src", "input"),
    "target": ("target", "tgt", "output"),
    "marker": ("marker", "prefix", "task"),
    "linear": ("linear", "rival"),
}
NEEDED = ("source", "target")
EXAMPLE = "source=sentence,target=translation.de"


class Record(NamedTuple):
    """The texts of one example, as its file has them. None stands for a field that is absent."""

    source: str
    target: str
    marker: str | None = None
    linear: str | None = None
    labels: Labels = ()


Records: TypeAlias = Iterator[tuple[int, Record]]


class Fields:
    """The names in `data.columns`, and the usual ones for what it leaves out."""

    usual: Mapping[str, Sequence[str]] = USUAL

    def __init__(self, columns: str = "") -> None:
        self.named: dict[str, str] = {}
        for item in filter(str.strip, columns.split(",")):
            role, _, name = map(fold, item.partition("="))
            if role not in USUAL or not name:
                hint = "" if role in USUAL else did_you_mean(role, USUAL)
                raise InputError(
                    f"data.columns: {item.strip()!r} is not ROLE=NAME with a role among "
                    f"{', '.join(USUAL)}.{hint} For example: {EXAMPLE}"
                )
            if role in self.named or name in self.named.values():
                twice = role if role in self.named else name
                raise InputError(f"data.columns has {twice!r} twice. Keep one.")
            self.named[role] = name

    def matches(self, names: Sequence[str]) -> dict[str, list[int]]:
        """For each role, the places in `names` that could hold it. Dots separate nested names."""
        folded = [fold(name) for name in names]
        found = {}
        for role, wanted in self.named.items():
            whole = [place for place, name in enumerate(folded) if name == wanted]
            found[role] = whole or [p for p, n in enumerate(folded) if n.endswith(f".{wanted}")]
        taken = {place for places in found.values() for place in places}
        last = {p: name.rpartition(".")[2] for p, name in enumerate(folded) if p not in taken}
        return {
            role: found.get(role, [place for place, name in last.items() if name in usual])
            for role, usual in self.usual.items()
        }

    def count_needed(self, names: Sequence[str]) -> int:
        """How many of source and target are among `names`: two in a header."""
        found = self.matches(names)
        return sum(bool(found[role]) for role in NEEDED)

    def locate(self, names: Sequence[str]) -> list[int | None]:
        """Where in `names` each field of a `Record` is."""
        found = self.matches(names)
        for role, places in found.items():
            if len(places) > 1:
                raise InputError(
                    f"the {role} could be any of {listing([names[p] for p in places])}. "
                    f"Rename the others, or choose with data.columns={role}=NAME."
                )
            if not places and role in NEEDED:
                wanted = [self.named[role]] if role in self.named else USUAL[role]
                raise InputError(
                    f"no {role} named {' or '.join(map(repr, wanted))} among {listing(names)}. "
                    f"Name it with data.columns={role}=NAME."
                )
        return [places[0] if places else None for places in found.values()]

    def by_number(self, width: int) -> list[int | None]:
        """Where each field of a `Record` is among `width` columns that have no names."""
        numbers = [name for name in self.named.values() if name.isdecimal()]
        given = {
            role: int(name) - 1
            for role, name in self.named.items()
            if name in numbers and "0" not in numbers  # From 0, they are the names pandas gives.
        }
        free = (place for place in range(len(USUAL) + 1) if place not in given.values())
        places = {role: next(free) for role in NEEDED if role not in given} | given
        for role in NEEDED:
            if places[role] >= width:
                raise InputError(
                    f"found {width} columns, and data.columns puts the {role} in column "
                    f"{places[role] + 1}. Correct data.columns."
                )
        return [places[role] if places.get(role, width) < width else None for role in USUAL]


def label_names(names: Iterable[str]) -> list[str]:
    """Names that all differ. Columns without one are `label`, `label_2` and so on."""
    names = list(names)
    given = set(names)
    result: dict[str, str] = {}
    for name in names:
        stem = name or "label"
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        spellings = itertools.chain([stem], numbered)
        unique = next(n for n in spellings if n not in result and (n == name or n not in given))
        result[unique] = name
    return list(result)


def fold(name: str) -> str:
    """A name without the differences of case and spacing that people don't mean."""
    return " ".join(text.normalize(name).casefold().split())


def listing(names: Sequence[str], most: int = 12) -> str:
    """Names for a message."""
    return first_few([text.excerpt(name) for name in names], most) or "no fields"
