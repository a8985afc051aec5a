"""What a study adds to a report."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from matplotlib.figure import Figure

from hierjax.reporting.curves import Result
from hierjax.reporting.tables import Table


class Content(NamedTuple):
    """One section. A figure comes with its file name and caption."""

    tables: Sequence[Table] = ()
    figures: Iterable[tuple[str, str, Figure]] = ()
    about: str = ""
    """HTML for the top of the page."""
    notes: Sequence[str] = ()
    """Sentences without which the tables could be misread. The terminal shows them too."""
    passages: Sequence[tuple[str, str]] = ()
    """Further parts of the page, after the figures: each a title, and its HTML."""


Section: TypeAlias = Callable[[Sequence[Result]], Content]
