"""Text as people save it, turned into clean lines."""

import io
import json
import re
import unicodedata
from collections.abc import Iterator
from typing import IO, TypeAlias

from hierjax.errors import InputError

MAX_WORDS = 1_000

_LINE_END = re.compile(r"\r*\n|\r")
# Byte-order marks (also inside joined files), zero-width spaces and the DOS end-of-file mark.
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
ARCHIVES = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "still gzipped",
}
"""How files that are not text begin."""

Line: TypeAlias = tuple[int, str]
"""A line's number, and its text."""


class LineError(InputError):
    """A fault in one line. The caller knows the file's name, and adds it."""

    def __init__(self, number: int, cause: object) -> None:
        super().__init__(f"line {number}: {cause}")


def decoded(file: IO[bytes], errors: str = "strict") -> IO[str]:
    """The text of a binary file, as a stream. Line endings stay as they are."""
    start = file.read(4)
    file.seek(0)
    # Despite its module, this is the standard library's way to tell UTF-8, -16 and -32 apart.
    return io.TextIOWrapper(file, json.detect_encoding(start), errors, newline="")


def lines(data: bytes, name: str) -> Iterator[Line]:
    """The lines that are not blank, with their numbers. `name` is the source, for messages."""
    try:
        text = decoded(io.BytesIO(data)).read()
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {number}: not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        number = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(
            f"{name}, line {number}: not UTF-8 text: it has zero bytes. Save it as UTF-8."
        )
    for number, line in enumerate(_LINE_END.split(normalize(text)), 1):
        if line.strip():
            yield number, line


def normalize(text: str) -> str:
    """Gives one spelling to text that looks the same: composed accents, straight apostrophes."""
    return unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).replace("\u2019", "'")


def words(text: str) -> list[str]:
    """The words of one source or target."""
    found = text.split(maxsplit=MAX_WORDS)
    if len(found) > MAX_WORDS:
        raise InputError(f"more than {MAX_WORDS:,} words in one source or target. Shorten it.")
    return found


def excerpt(text: str, most: int = 80) -> str:
    """`text` in quotation marks, cut to a length that suits a message."""
    return repr(text if len(text) <= most else f"{text[: most - 3]}...")
