"""Examples in two files: each line of one is a source, and that line of the other its target."""

import os
from collections.abc import Sequence

from hierjax.data.readers.fields import Record, Records
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError


def paths(spec: str) -> list[str]:
    """The two paths in `SOURCES,TARGETS`, or the one path. A name may itself have a comma."""

    def exists(path: str) -> bool:
        return os.path.exists(os.path.expanduser(path))  # noqa: PTH110, PTH111 (pathlib's can raise)

    commas = [place for place, character in enumerate(spec) if character == ","]
    splits = [[spec[:place].strip(), spec[place + 1 :].strip()] for place in commas]
    # With one of two found, the message about the other can name it.
    return max([[spec], *splits], key=lambda parts: sum(map(exists, parts)) / len(parts))


def records(sides: Sequence[list[Line]], names: Sequence[str]) -> Records:
    """The examples in the lines of the sources and of the targets, numbered as the sources are."""
    sources, targets = sides
    if len(sources) != len(targets):
        raise InputError(
            f"{names[0]} has {len(sources):,} lines of text, and {names[1]} has {len(targets):,}. "
            "Give each source one target on the same line, and delete any title or header."
        )
    # A blank line could stand for an empty text, and would shift all pairs up to the other's.
    both_have_gaps = all(side and side[-1][0] - side[0][0] >= len(side) for side in sides)
    for (number, source), (other, target) in zip(sources, targets, strict=True):
        if both_have_gaps and number - sources[0][0] != other - targets[0][0]:
            raise LineError(
                number,
                f"this source would get the target on line {other}, as the two files have blank "
                "lines in different places. Fill them in, or delete them.",
            )
        if "\t" in source.strip() or "\t" in target.strip():
            raise LineError(number, "found a tab. Of two files, each holds one text on a line.")
        yield number, Record(source.strip(), target.strip())
