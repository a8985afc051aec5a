"""Lines cut into cells, with a spreadsheet's quoting undone."""

import re
from collections.abc import Iterable, Iterator

from hierjax.data.readers.fields import Line, LineError

MAX_CELL_LINES = 100

# Not the csv module: if strict, it refuses a space after a closing quotation mark, and if not, it
# silently drops the marks of `"no" she said` and lets an unclosed one swallow the file.
_OPENING = re.compile(r'[^\S\t]*+"')
_INSIDE = re.compile(r'(?:[^"]++|"")*+')


def tabbed(line: str) -> list[str]:
    """The cells of a line in McCoy's format, where a quotation mark can be a word."""
    return [_unquote(cell.strip()) for cell in line.split("\t")]


def _unquote(cell: str) -> str:
    inner = cell[1:-1]
    if len(cell) > 2 and cell[0] == cell[-1] == '"' and inner == inner.strip():
        return cell if '"' in inner.replace('""', "") else inner.replace('""', '"')
    return cell


def quoted(lines: Iterable[Line], separator: str) -> Iterator[tuple[int, list[str]]]:
    """The rows of a CSV file, each with the number of its first line."""
    lines = iter(lines)
    for number, line in lines:
        cells = _row(number, line, lines, separator) if '"' in line else line.split(separator)
        yield number, [cell.strip() for cell in cells]


def _row(number: int, line: str, more: Iterator[Line], separator: str) -> list[str]:
    cells, at = [], 0
    while at <= len(line):
        inside = None
        if opening := _OPENING.match(line, at):
            inside, line, at = _inside(number, line, opening.end(), more)
        end = line.find(separator, at)
        end = len(line) if end < 0 else end
        if inside is not None and line[at:end].strip():
            raise _bad_quoting(number, "text follows a cell's closing quotation mark")
        cells.append(line[at:end] if inside is None else inside)
        at = end + 1
    return cells


def _inside(number: int, line: str, at: int, more: Iterator[Line]) -> tuple[str, str, int]:
    """A quoted cell's text, the line on which it ends, and the place after its closing mark."""
    parts = []
    for _ in range(MAX_CELL_LINES):
        match = _INSIDE.match(line, at)
        assert match  # It can be empty.
        parts.append(match[0].replace('""', '"'))
        if match.end() < len(line):
            return " ".join(parts), line, match.end() + 1
        (_, line), at = next(more, (0, "")), 0
    raise _bad_quoting(number, f"a quotation mark is not closed within {MAX_CELL_LINES} lines")


def _bad_quoting(number: int, cause: str) -> LineError:
    return LineError(number, f'{cause}. Quote the whole cell, and write each " inside it as "".')
