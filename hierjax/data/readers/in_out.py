"""Examples as SCAN writes them: `IN: jump twice OUT: I_JUMP I_JUMP`."""

import re
from collections.abc import Iterable

from hierjax.data.readers.fields import Record, Records
from hierjax.data.readers.text import Line, LineError

_EXAMPLE = re.compile(r"IN:(?P<source>[^\t]*?)\sOUT:(?P<target>[^\t]*)")


def is_example(line: str) -> bool:
    """Whether a line has that form. With a tab after `OUT:`, it is a source and a target."""
    return bool(_EXAMPLE.fullmatch(_bare(line)))


def _bare(line: str) -> str:
    """A spreadsheet may have put the whole line in quotation marks."""
    line = line.strip()
    return line[1:-1].replace('""', '"') if line[0] == line[-1] == '"' else line


def records(lines: Iterable[Line]) -> Records:
    """The examples in `lines`."""
    for number, line in lines:
        found = _EXAMPLE.fullmatch(_bare(line))
        if not found or "OUT:" in found["target"].split():
            raise LineError(
                number, "this is not one example. Write it as: IN: source words OUT: target words"
            )
        yield number, Record(found["source"].strip(), found["target"].strip())
