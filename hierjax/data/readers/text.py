"""Text as people save it, turned into clean lines."""

import codecs
import re
import unicodedata
from collections.abc import Iterator

from hierjax.errors import InputError

MAX_WORDS = 1_000

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # Before UTF-16, whose mark is a prefix of this one.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_LINE_END = re.compile(r"\r*\n|\r")
# Byte-order marks (also inside joined files), zero-width spaces and the DOS end-of-file mark.
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
ARCHIVES = {
    b"PK\x03\x04": "a workbook or a zip archive",
    b"\xd0\xcf\x11\xe0": "a workbook",
    b"\x1f\x8b": "still gzipped",
}
"""How files that are not text begin."""


def lines(data: bytes, name: str) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers. `name` is the source, for messages."""
    encoding = next((codec for mark, codec in _MARKS if data.startswith(mark)), "utf-8")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        number = data.count(b"\n", 0, error.start) + 1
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
