"""Delimited text, however a spreadsheet has saved it: lines cut into cells."""

import csv
import itertools
import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from hierjax.data.readers import text
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError

QUOTING = 'Quote the whole cell, and write each " inside it as "".'
MEND_ROW = "Correct or delete the row, or download the file again."

_SEPARATORS = ",;\t|"
_MAX_TITLE_LINES = 20


def rows(
    lines: Iterable[Line], separator: str, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    """The cells of each CSV row, with the number of its first line."""
    csv.field_size_limit(2**31 - 1)  # An unused column may be long, and callers limit the file.
    lines = list(lines)
    # Before an opening quotation mark, csv skips only plain spaces.
    escaped = re.escape(separator)
    opening = re.compile(rf'(^|{escaped})[^\S\t{escaped}]+"')
    texts = [opening.sub(r'\1 "', line) + "\n" for _, line in lines]
    reader = csv.reader(texts, delimiter=separator, skipinitialspace=True)
    start = 0
    for cells in reader:
        number = lines[start][0]
        if strict and '"' in texts[start]:
            _check_quoting(number, texts[start : reader.line_num], separator)
        start = reader.line_num
        yield number, [cell.strip() for cell in cells]


def _check_quoting(number: int, row: list[str], separator: str) -> None:
    """Or `"no" she said` would lose its marks, and an unclosed mark would swallow the file."""
    # Strict csv refuses even spaces after a closing mark, so it reads a copy without them.
    escaped = re.escape(separator)
    copy = [re.sub(rf'"[^\S{escaped}]+(?={escaped}|$)', '"', line) for line in row]
    try:
        next(csv.reader(copy, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        if "end of data" in str(error):
            raise LineError(number, f"a quotation mark is not closed. {QUOTING}") from None
        raise LineError(number, f"text follows a closing quotation mark. {QUOTING}") from None


def tabbed(line: str) -> list[str]:
    """The cells of a line in McCoy's format. It is not CSV: a quotation mark can be a word."""
    return [_unquote(cell.strip()) for cell in line.split("\t")]


def _unquote(cell: str) -> str:
    inner = cell[1:-1]
    if len(cell) > 2 and cell[0] == cell[-1] == '"' and inner == inner.strip():
        return cell if '"' in inner.replace('""', "") else inner.replace('""', '"')
    return cell


def headings(cells: Iterable[str]) -> list[str]:
    """A header's cells as column names: `RT ms` is `rt_ms`."""
    return [cell.lower().replace(" ", "_") for cell in cells]


def find_header(
    lines: Sequence[Line], columns: Collection[str], at_least: int
) -> tuple[int, str] | None:
    """The index of the first line that names `at_least` so many `columns`, and its separator."""
    for (index, line), separator in itertools.product(enumerate(lines), _SEPARATORS):
        if len(set(columns).intersection(headings(_cells(line, separator)))) >= at_least:
            return index, separator
    return None


def _cells(line: Line, separator: str) -> list[str]:
    _, cells = next(rows([line], separator, strict=False))
    return cells


def records(data: bytes, name: str, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells in `columns`, which may stand in any order.

    Skips titles above the header (such as `sep=;`), empty rows and repeats of the header.
    """
    if data.startswith(tuple(text.ARCHIVES)):
        raise InputError(f"{name} is a workbook or an archive. Save the sheet as CSV.")
    lines = list(text.lines(data, name))
    # Three names are enough, so that a message can say which others are missing.
    found = find_header(lines[:_MAX_TITLE_LINES], columns, at_least=3)
    if not found:
        raise InputError(f"{name} has no header at its top. It needs: {','.join(columns)}")
    start, separator = found
    for line in lines[:start]:
        if sum(map(bool, _cells(line, separator))) > len(columns) // 2:
            raise LineError(line[0], "a row stands above the header. Move the header to the top.")
    table = rows(lines[start:], separator)
    number, cells = next(table)
    header = headings(cells)
    for column in columns:
        if (count := header.count(column)) != 1:
            problem = f"{count} columns are" if count else "no column is"
            remedy = f"The header needs each of these once: {', '.join(columns)}."
            raise LineError(number, f"{problem} called {column}. {remedy}")
    places = {column: header.index(column) for column in columns}
    for number, cells in table:
        if not any(cells) or headings(cells) == header:
            continue
        if len(cells) <= max(places.values()) or any(cells[len(header) :]):
            cause = f"the header has {len(header)} cells, but this row has {len(cells)}"
            raise LineError(number, f"{cause}. {MEND_ROW}")
        yield number, {column: cells[place] for column, place in places.items()}
