"""Tells a file's format from its first lines, and hands it to that format's reader."""

import functools
import itertools
from collections.abc import Iterator

from absl import logging

from hierjax.data.readers import jsonlines, tabular, text
from hierjax.data.readers.fields import Fields, Records
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError

MAX_LINE = 1_000_000
MAX_TITLE_LINES = 50


def records(data: bytes, name: str, fields: Fields) -> Records:
    """The examples in a file's content, with their line numbers."""
    for start, kind in text.ARCHIVES.items():
        if data.startswith(start):
            raise InputError(f"{name} is {kind}. Unpack it, or save it as CSV in UTF-8.")
    rest = _lines(data, name)
    head = list(itertools.islice(rest, MAX_TITLE_LINES + 1))
    first_object = next((number for number, line in head if jsonlines.begins(line)), 0)
    above = [line for line in head if line[0] < first_object] if first_object else head
    header = tabular.find_header(above, fields)
    if first_object and not header:
        below = _skip_titles(head, first_object, name)
        return jsonlines.records(itertools.chain(below, rest), fields)
    if header:
        below = _skip_titles(head, header.number, name)[1:]
        skip = functools.partial(_log_skip, name, "a repeat of the header")
        return tabular.with_header(itertools.chain(below, rest), header, fields, skip)
    found = tabular.without_header(itertools.chain(head, rest), fields)
    return _warn_of_header(found, name, fields)


def _lines(data: bytes, name: str) -> Iterator[Line]:
    for number, line in text.lines(data, name):
        if len(line) > MAX_LINE:
            raise LineError(number, f"over {MAX_LINE:,} characters. Put one example on each line.")
        yield number, line


def _skip_titles(head: list[Line], start: int, name: str) -> list[Line]:
    """The lines from number `start` on. Those above must not be examples, whole or damaged."""
    for number, line in head:
        if number < start and tabular.is_title(line):
            if tabular.looks_like_example(line) or line.rstrip().endswith(('"}', '"}}')):
                raise LineError(
                    number,
                    f"this looks like an example, but the header or JSON begins on line {start}. "
                    "Write it like the examples below, or delete it.",
                )
            _log_skip(name, "a title", number, line)
    return [(number, line) for number, line in head if number >= start]


def _log_skip(name: str, kind: str, number: int, line: str) -> None:
    logging.warning("%s, line %d: skipped as %s: %s", name, number, kind, text.excerpt(line))


def _warn_of_header(found: Records, name: str, fields: Fields) -> Records:
    """Passes on the records of a file without a known header, whose first may be an unknown one."""
    start = list(itertools.islice(found, 2))
    yield from start
    lone = [len(f"{record.source} {record.target}".split()) == 2 for _, record in start]
    if start and (lone == [True, False] or {"source", "target"} & set(fields.named)):
        logging.warning(
            "%s, line %d: read as an example. If it is a header, put its names in data.columns.",
            name,
            start[0][0],
        )
    yield from found
