"""The rows of a CSV file, however a spreadsheet has saved it."""

import csv
import itertools
from collections.abc import Iterator, Sequence

from hierjax.data.readers import text
from hierjax.errors import InputError

_DELIMITERS = ",;\t|"
_MOST_TITLE_LINES = 20
_LONGEST_HEADER = 10_000


def rows(data: bytes, name: str, columns: Sequence[str]) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number and its cells in `columns`, which may stand in any order.

    Only titles above the header (such as `sep=;`), empty rows, repeats of the header and other
    columns are passed over.
    """
    if data.startswith(tuple(text.ARCHIVES)):
        raise InputError(f"{name} is a workbook or an archive. Save the sheet as CSV.")
    lines = text.lines(data, name)
    top = list(itertools.islice(lines, _MOST_TITLE_LINES))
    start, delimiter = _find_header(top, name, columns)
    records = _records([*top[start:], *lines], name, delimiter)
    number, cells = next(records)
    header = [_heading(cell) for cell in cells]
    for column in columns:
        if (count := header.count(column)) != 1:
            problem = f"{count} columns are" if count else "no column is"
            remedy = f"The header needs each of these once: {', '.join(columns)}."
            raise InputError(f"{name}, line {number}: {problem} called {column}. {remedy}")
    places = {column: header.index(column) for column in columns}
    for number, cells in records:
        if not any(cells) or list(map(_heading, cells)) == header:
            continue
        if len(cells) <= max(places.values()) or any(cells[len(header) :]):
            raise InputError(
                f"{name}, line {number}: the header has {len(header)} cells, but this row has "
                f"{len(cells)}. Correct or delete the row, or download the file again."
            )
        yield number, {column: cells[place] for column, place in places.items()}


def _find_header(
    lines: Sequence[tuple[int, str]], name: str, columns: Sequence[str]
) -> tuple[int, str]:
    """The header's index in `lines`, and the delimiter, which is whichever one reveals it."""
    for index, delimiter in itertools.product(range(len(lines)), _DELIMITERS):
        if len(set(columns).intersection(map(_heading, _cells(lines[index][1], delimiter)))) > 2:
            for number, line in lines[:index]:
                if sum(map(bool, _cells(line, delimiter))) > len(columns) // 2:
                    raise InputError(
                        f"{name}, line {number}: a row stands above the header. "
                        "Move the header to the top."
                    )
            return index, delimiter
    raise InputError(f"{name} has no header at its top. It needs: {','.join(columns)}")


def _cells(line: str, delimiter: str) -> list[str]:
    return [cell.strip('" ') for cell in line[:_LONGEST_HEADER].split(delimiter)]


def _records(
    lines: Sequence[tuple[int, str]], name: str, delimiter: str
) -> Iterator[tuple[int, list[str]]]:
    # Strict, or one stray quotation mark in a column of notes would swallow the rows below it.
    texts = (f"{line.rstrip(' ')}\n" for _, line in lines)
    reader = csv.reader(texts, delimiter=delimiter, skipinitialspace=True, strict=True)
    while reader.line_num < len(lines):
        number = lines[reader.line_num][0]
        try:
            cells = next(reader)
        except csv.Error as error:
            raise InputError(
                f"{name}, line {number}: not CSV ({error}). Check its quotation marks."
            ) from None
        yield number, [cell.strip() for cell in cells]


def _heading(cell: str) -> str:
    return cell.strip().lower().replace(" ", "_")
