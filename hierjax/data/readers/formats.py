"""Tells a file's format from its first lines, and hands it to that format's reader."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

from hierjax.data.readers import in_out, jsonlines, markers, non_examples, parallel, tabular, text
from hierjax.data.readers.fields import Fields, Record
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError

MAX_LINE = 1_000_000
MAX_TITLE_LINES = 50


class Contents(NamedTuple):
    """The examples of a file, with their line numbers."""

    records: list[tuple[int, Record]]
    has_names: bool
    """Whether a header or JSON names the fields."""
    is_unmarked: bool = False
    """Whether the sources are known not to end in task markers."""


def read(data: bytes, name: str, fields: Fields) -> Contents:
    """The examples in a file's content."""
    found = lines(data, name)
    head = found[: MAX_TITLE_LINES + 1]
    first_object = next((number for number, line in head if jsonlines.begins(line)), 0)
    above = [line for line in head if line[0] < first_object] if first_object else head
    if header := tabular.find_header(above, fields):
        body = _skip_titles(found, header.number, name)[1:]
        if fields.count_needed(header.names[:1]):  # In another column, `#` may begin a value.
            body = non_examples.without_comments(body, name)
        skip = functools.partial(non_examples.log_skip, name, "a repeat of the header")
        return Contents(list(tabular.with_header(body, header, fields, skip)), has_names=True)
    if first_object:
        body = non_examples.without_comments(_skip_titles(found, first_object, name), name)
        return Contents(list(jsonlines.records(body, fields)), has_names=True)
    if first := next((number for number, line in head if in_out.is_example(line)), 0):
        body = non_examples.without_comments(_skip_titles(found, first, name), name)
        return Contents(list(in_out.records(body)), has_names=False, is_unmarked=True)
    records = list(tabular.without_header(non_examples.without_comments(found, name), fields))
    non_examples.check_first(records, name)
    return Contents(records, has_names=False)


def read_parallel(contents: Sequence[bytes], names: Sequence[str]) -> Contents:
    """The examples in a file of sources and a file of targets."""
    sides = [
        non_examples.without_comments(lines(data, name), name)
        for data, name in zip(contents, names, strict=True)
    ]
    records = list(parallel.records(sides, names))
    non_examples.check_first(records, names[0])
    is_marked = markers.end_most([record.source for _, record in records])
    return Contents(records, has_names=False, is_unmarked=not is_marked)


def lines(data: bytes, name: str) -> list[Line]:
    """The lines of a file that is text, without the blank ones."""
    for start, kind in text.ARCHIVES.items():
        if data.startswith(start):
            raise InputError(f"{name} is {kind}. Unpack it, or save it as CSV in UTF-8.")
    found = list(text.lines(data, name))
    for number, line in found:
        if len(line) > MAX_LINE:
            raise LineError(number, f"over {MAX_LINE:,} characters. Put one example on each line.")
    return found


def _skip_titles(lines: list[Line], start: int, name: str) -> list[Line]:
    """The lines from number `start` on. Those above must not be examples, whole or damaged."""
    for number, line in lines[:MAX_TITLE_LINES]:
        if number < start and tabular.is_title(line):
            if _is_example(line) and not non_examples.is_comment(line):
                raise LineError(
                    number,
                    f"this looks like an example, but the header or the examples begin on line "
                    f"{start}. Write it like the examples below, or delete it.",
                )
            non_examples.log_skip(name, "a title", number, line)
    return [line for line in lines if line[0] >= start]


def _is_example(line: str) -> bool:
    return (
        tabular.looks_like_example(line)
        or line.rstrip().endswith(('"}', '"}}'))
        or not {"IN:", "OUT:"}.isdisjoint(line.split())
    )
