"""The CSV format of responses.

Every cell that we write is a small whole number, or ASCII text that a spreadsheet cannot take for
a number, a date or a formula.
"""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hierjax.errors import InputError
from hierjax.studies.ordinals.human import coding, trials, wording
from hierjax.studies.ordinals.human.trials import Picture, Trial
from hierjax.studies.ordinals.semantics import ORDINALS, SHAPES, Item, Phrase

COLUMNS = (
    *("participant", "source", "experiment", "language", "seed", "trial", "item"),
    *("ordinal", "colour", "shape", "picture", "response", "rt_ms", "showings"),
)
HUMAN, SIMULATED = "human", "simulated"
CODE = "[A-Za-z0-9_-]{1,32}"
"""The codes that the page takes. It turns them into capitals."""
PREFIX = "id:"
"""Before each code, or a spreadsheet would turn 007 into 7, and 1-2 into a date."""

_LONGEST_CODE = 100
_NUMBER = re.compile(r"[0-9]{1,15}([.,][0-9]*)?([eE]\+?[0-9]{1,2})?")
_GROUPED = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")

Row = dict[str, str | int | float]


class Response(NamedTuple):
    """One click. `number` is its place in the participant's order, and `position` its slot."""

    participant: str
    source: str
    language: str
    seed: int
    number: int
    item: int
    trial: Trial
    position: int
    rt_ms: float
    showings: int


def stimulus(trial: Trial) -> Row:
    """The cells that say what was on the screen."""
    return {
        "ordinal": ORDINALS[trial.phrase.ordinal - 1],
        "colour": trial.phrase.colour,
        "shape": trial.phrase.shape,
        "picture": " ".join(f"{colour}-{shape}" for colour, shape in trial.picture),
    }


def to_row(response: Response) -> Row:
    """The cells of one response, in the order of `COLUMNS`."""
    return {
        "participant": PREFIX + response.participant,
        "source": response.source,
        "experiment": response.trial.experiment,
        "language": response.language,
        "seed": response.seed,
        "trial": response.number,
        "item": response.item,
        **stimulus(response.trial),
        "response": response.position,
        "rt_ms": round(response.rt_ms),
        "showings": response.showings,
    }


def serialize(rows: Sequence[Row]) -> bytes:
    """The content of a file that holds `rows`."""
    writer = csv.DictWriter(content := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return content.getvalue().encode()


def from_row(row: Mapping[str, str]) -> Response:
    """Reads and checks one row. The caller adds the file, the line and the remedy to an error."""
    code = row["participant"]
    code = code[len(PREFIX) :].strip() if code.lower().startswith(PREFIX) else code
    if not 0 < len(code) <= _LONGEST_CODE:
        raise _unexpected(row, "participant", f"a code of 1 to {_LONGEST_CODE} characters")
    experiment = _whole(row, "experiment", 1, 2)
    shapes = SHAPES[:experiment]
    ordinal = ORDINALS.index(_word(row, "ordinal", ORDINALS[: trials.LAST_ORDINAL])) + 1
    phrase = Phrase(ordinal, _word(row, "colour", trials.COLOURS), _word(row, "shape", shapes))
    trial = Trial(experiment, phrase, _picture(row, shapes))
    coding.key(trial)  # Refuses a trial that is not of the design, while its line is known.
    return Response(
        participant=code.upper(),
        source=_word(row, "source", (HUMAN, SIMULATED)),
        language=_word(row, "language", wording.LANGUAGES),
        seed=_whole(row, "seed", 0, trials.MAX_SEED),
        number=_whole(row, "trial", 1, trials.TRIALS),
        item=_whole(row, "item", 1, trials.TRIALS),
        trial=trial,
        position=_whole(row, "response", 1, trials.SLOTS),
        rt_ms=_milliseconds(row),
        showings=_whole(row, "showings", 1, 10**6),
    )


def _word(row: Mapping[str, str], column: str, choices: Sequence[str]) -> str:
    if (word := row[column].lower()) not in choices:
        raise _unexpected(row, column, f"one of {', '.join(choices)}")
    return word


def _picture(row: Mapping[str, str], shapes: Sequence[str]) -> Picture:
    items = {f"{c}-{s}": Item(c, s) for c in trials.COLOURS for s in shapes}
    words = row["picture"].lower().split()
    if len(words) != trials.SLOTS or not items.keys() >= set(words):
        raise _unexpected(row, "picture", f"{trials.SLOTS} of {', '.join(items)}")
    return tuple(items[word] for word in words)


def _number(cell: str) -> float | None:
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _whole(row: Mapping[str, str], column: str, low: int, high: int) -> int:
    value = _number(row[column])
    is_unclear = high >= 1000 and _GROUPED.fullmatch(row[column])
    if value is None or is_unclear or not value.is_integer() or not low <= value <= high:
        raise _unexpected(row, column, f"a whole number from {low} to {high}")
    return int(value)


def _milliseconds(row: Mapping[str, str]) -> float:
    value = _number(row["rt_ms"])
    # "1,250" is a thousand times more in one country than in another.
    if value is None or value >= 1e12 or _GROUPED.fullmatch(row["rt_ms"]):
        raise _unexpected(row, "rt_ms", "milliseconds without a thousands separator, such as 1250")
    return value


def _unexpected(row: Mapping[str, str], column: str, expected: str) -> InputError:
    cell = row[column]
    shown = repr(f"{cell[:120]}..." if len(cell) > 120 else cell) if cell else "empty"
    return InputError(f"{column} is {shown}, but must be {expected}.")
