"""Examples in rows: tab-separated with or without a header, and CSV with one."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from hierjax.data.readers import delimited
from hierjax.data.readers.fields import EXAMPLE, Fields, Record, Records, fold, label_names, listing
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError

MAX_COLUMNS = 10_000
MAX_CELL_LINES = 100
FORM = "Write each line as: source words, any task marker, one tab, target words."

_SEPARATOR_LINE = re.compile(r'\s*"?sep=([^\w "])"?[\s,;]*', re.IGNORECASE)  # Excel's convention.


class Header(NamedTuple):
    """The line that names the columns."""

    number: int
    names: list[str]
    separator: str
    is_csv: bool
    """Whether a cell that begins with a quotation mark is always a quoted one."""


def is_title(line: str) -> bool:
    """Whether a line above the header says anything: empty rows and `sep=` lines don't."""
    return bool(line.strip(' \t,;"')) and not _SEPARATOR_LINE.fullmatch(line)


def find_header(head: Sequence[Line], fields: Fields) -> Header | None:
    """The first line that names a source and a target."""
    separators = ",;"
    for number, line in head:
        if declared := _SEPARATOR_LINE.fullmatch(line):
            separators = declared[1]
        # NumPy, among others, writes its header as a comment.
        for written in dict.fromkeys([line, re.sub(r"^#+ *(?=\w)", "", line)]):
            for header in _readings(number, written, separators, fields):
                if fields.count_needed(header.names) == 2:
                    return header
    return None


def _readings(number: int, line: str, separators: str, fields: Fields) -> Iterator[Header]:
    """The ways to read a line as a header."""
    has_tabs = "\t" in line.strip()
    if has_tabs and not fields.named and _has_mccoys_form(line):
        return  # A lone `output` or `src` can be the target of a real example.
    for separator in "\t" if has_tabs else separators:
        if line.count(separator) >= MAX_COLUMNS:
            raise LineError(number, f"over {MAX_COLUMNS:,} columns. Keep only those needed.")
        if has_tabs:
            names = delimited.tabbed(line)
            # Quoted names show that every cell is quoted, even an empty one or `"passiv: "`.
            yield Header(number, names, "\t", sum(map(bool, names)) > 2 and '"' in line)
            continue
        try:
            _, names = next(delimited.rows([(number, line)], separator))
        except LineError:
            continue  # Another separator may fit.
        yield Header(number, names, separator, True)


def _has_mccoys_form(line: str) -> bool:
    row = delimited.tabbed(line.strip())
    return len(row) == 2 and len(row[0].split(maxsplit=1)) > 1


def with_header(
    lines: Iterable[Line], header: Header, fields: Fields, skip: Callable[[int, str], None]
) -> Records:
    """The examples in the `lines` below a header. `skip` is told of each repeat of the header."""
    try:
        places = fields.locate(header.names)
    except InputError as error:
        raise LineError(header.number, error) from None
    width = max(place for place, name in enumerate(header.names) if name) + 1
    has_tabs = header.separator == "\t"
    if header.is_csv:
        rows = delimited.rows(lines, header.separator)
    elif not any(header.names[: width - 2]):
        rows = ((number, _two_columns(line, width)) for number, line in lines)
    else:
        rows = ((number, delimited.tabbed(line)) for number, line in lines)
    # An unquoted comma pushes the later cells along, which an empty last cell would hide.
    allows_empty_end = has_tabs or width - 1 in places[:3]
    source_name = fold(header.names[places[0] or 0])
    # Columns before the first name hold the row numbers that pandas and R write.
    start = next(place for place, name in enumerate(header.names) if name)
    others = [place for place in range(start, width) if place not in places]
    labels = dict(zip(others, label_names(header.names[place] for place in others), strict=True))
    for number, row in rows:
        if not any(row):
            continue
        if any(cell.count("\n") >= MAX_CELL_LINES for cell in row):
            cause = f"a quotation mark is not closed within {MAX_CELL_LINES} lines"
            raise LineError(number, f"{cause}. {delimited.QUOTING}")
        too_long = any(row[width:]) or (len(row) > len(header.names) and not allows_empty_end)
        if too_long or (len(row) < width and not has_tabs):
            remedy = "" if has_tabs else f", and quote a cell that holds {header.separator!r}"
            raise LineError(
                number,
                f"found {len(row)} column{'s' if len(row) > 1 else ''}, and the header on line "
                f"{header.number} has {width}. Give every row those columns{remedy}.",
            )
        row += [""] * (width - len(row))  # Editors strip the tabs at a line's end.
        source = row[places[0] or 0]
        could_repeat = source and (len(source.split()) == 1 or source.casefold() == source_name)
        if could_repeat and _repeats(row, places, fields):
            skip(number, header.separator.join(row))
        else:
            yield number, _record(row, places, labels)


def _record(row: list[str], places: list[int | None], labels: dict[int, str]) -> Record:
    source, target, marker, linear = (None if place is None else row[place] for place in places)
    values = tuple((name, row[place]) for place, name in labels.items())
    return Record(source or "", target or "", marker, linear, values)


def _two_columns(line: str, width: int) -> list[str]:
    """With two named columns, a tab at either end is a stray one. Row numbers may precede them."""
    row = delimited.tabbed(line.strip())
    if len(row) == 2 and not row[0].isdigit():
        return [""] * (width - 2) + row
    return delimited.tabbed(line)


def _repeats(row: list[str], places: list[int | None], fields: Fields) -> bool:
    """Whether a row is the header again, as in joined files."""
    if fields.count_needed(row) < 2:
        return False
    return list(fields.matches(row).values()) == [[] if p is None else [p] for p in places]


def without_header(lines: Iterable[Line], fields: Fields) -> Records:
    """The examples of a tab-separated file: source, target, and any labels."""
    lines = list(lines)
    rows = [delimited.tabbed(line.strip()) for _, line in lines]
    width = max(map(len, rows), default=2)
    for (number, line), row in zip(lines, rows, strict=True):
        first = number == lines[0][0]
        if first:
            _refuse_unknown_header(number, line, fields)
        elif " " not in row[0] and not _has_mccoys_form(line) and fields.count_needed(row) == 2:
            raise LineError(number, "a header stands below examples. Make it the first line.")
        if len(row) == 1:
            title = " If this is a title, put the header source<TAB>target below it."
            remedy = FORM + title if first else FORM
            raise LineError(number, f"found no tab between two texts. {remedy}")
    _refuse_uneven(lines, rows, width)
    try:
        places = fields.by_number(width)
    except InputError as error:
        raise LineError(lines[0][0] if lines else 1, error) from None
    others = [place for place in range(width) if place not in places]
    labels = dict(zip(others, label_names([""] * len(others)), strict=True))
    for (number, _), row in zip(lines, rows, strict=True):
        yield number, _record(row + [""] * (width - len(row)), places, labels)


def _refuse_uneven(lines: list[Line], rows: list[list[str]], width: int) -> None:
    """Without a header, a stray tab inside a text would pass for the start of a label."""
    short = [number for number, line in lines if line.lstrip().count("\t") + 1 < width]
    if short:
        wide = next(n for (n, _), row in zip(lines, rows, strict=True) if len(row) == width)
        odd, other = (wide, short[0]) if len(short) > len(lines) / 2 else (short[0], wide)
        raise LineError(
            odd,
            f"line {wide} has {width} columns, and line {short[0]} has fewer. Make this line like "
            f"line {other}, or add a header such as source<TAB>target<TAB>label.",
        )


def _refuse_unknown_header(number: int, line: str, fields: Fields) -> None:
    """Says what a would-be header lacks, which helps more than a message about tabs."""
    if _has_mccoys_form(line):
        return
    for header in _readings(number, line, ",;", fields):
        names = header.names
        if len(names) < 2:
            continue
        if fields.count_needed(names):
            try:
                fields.locate(names)
            except InputError as error:
                raise LineError(number, error) from None
        if header.separator != "\t":
            raise LineError(
                number,
                f"found no tab between two texts, and no header among {listing(names, 4)}. CSV "
                f"needs a header such as source,target, or its names in data.columns ({EXAMPLE}).",
            )


def looks_like_example(line: str) -> bool:
    """Whether a line has two cells of several words, as an example has and a title rarely."""
    row = delimited.tabbed(line.strip())
    return len(row) == 2 and all(len(cell.split(maxsplit=1)) > 1 for cell in row)
