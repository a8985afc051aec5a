"""Picks a few words out of a file of word vectors, which may be gigabytes, as a stream."""

import gzip
import io
import itertools
import os
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from hierjax.data.readers import delimited, text
from hierjax.errors import InputError

MAX_WIDTH = 10_000
MAX_CSV_BYTES = 50 * 2**20

_MAX_WORD_BYTES = 1_000
_MAX_LINE = 40 * MAX_WIDTH
_BLOCK = 2**22
_FORMATS = "Give word2vec vectors, binary or text, or a CSV file with the header word,embedding."
_COLUMNS = ("word", "embedding")
_COUNTS = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\d+)[ \t]+(\d+)[ \t\r]*\n")

# A word, its numbers, and where in the file they are.
_Entries = Iterator[tuple[str, np.ndarray, str]]


def read(path: str, words: Sequence[str]) -> np.ndarray:
    """A row for each of `words`. Reading ends at the last one. A word's first entry counts."""
    found: dict[str, np.ndarray] = {}
    try:
        with Path(os.path.expanduser(path)).open("rb") as raw:  # noqa: PTH111 (pathlib's can raise)
            if not raw.seekable():
                raise InputError(f"{path} is a pipe. Give a file; it may be gzipped.")
            file: Any = gzip.open(raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw  # noqa: SIM115
            for word, vector, place in _entries(file, path, frozenset(words)):
                width = len(next(iter(found.values()), vector))
                if not 0 < len(vector) <= MAX_WIDTH or len(vector) != width:
                    expected = f"{width:,}, like the others" if found else f"1 to {MAX_WIDTH:,}"
                    raise InputError(
                        f"{place}: {word!r} has {len(vector):,} numbers. Give {expected}."
                    )
                if not np.isfinite(vector).all():
                    raise InputError(f"{place}: {word!r} has a number that is not finite. Mend it.")
                found.setdefault(word, vector)
                if len(found) == len(words):
                    return np.stack([found[word] for word in words])
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise InputError(f"{path} is a damaged gzip file. Fetch it again.") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from None
    missing = ", ".join(repr(word) for word in words if word not in found)
    remedy = "Give a file that has every word, in lower case." if found else _FORMATS
    raise InputError(f"{path} has no vector for {missing}. {remedy}")


def _entries(file: IO[bytes], name: str, wanted: Collection[str]) -> _Entries:
    head = file.read(_BLOCK)
    file.seek(0)
    opening = text.decoded(io.BytesIO(head[:1000]), "replace").read()
    if delimited.find_header(list(enumerate(text.normalize(opening).splitlines())), _COLUMNS, 2):
        return _csv(file.read(MAX_CSV_BYTES + 1), name, wanted)
    counts = _COUNTS.match(head)
    if counts and int(counts[2]) > MAX_WIDTH:
        raise InputError(f"{name} has vectors of over {MAX_WIDTH:,} numbers. Give shorter ones.")
    if counts and not _is_text(head[counts.end() :]):
        file.seek(counts.end())
        return _binary(file, name, wanted, int(counts[1]), int(counts[2]))
    if "\0" in opening:
        raise InputError(f"{name} is in a format that hierjax cannot read. {_FORMATS}")
    return _text(text.decoded(file, "replace"), name, wanted)


def _is_text(body: bytes) -> bool:
    """Whether what follows the first word is written in digits. Raw floats all but never are."""
    return bool(re.match(rb"\s*\S+[ \t]+[-+.,\deE \t]{8}|[^\0-\x08\x0e-\x1f]*\Z", body[:4096]))


def _binary(
    file: IO[bytes], name: str, wanted: Collection[str], count: int, width: int
) -> _Entries:
    size, words = 4 * width, {word.encode(): word for word in wanted}
    block, start = b"", 0
    for number in range(1, count + 1):
        if len(block) - start < _MAX_WORD_BYTES + size:
            block, start = block[start:] + file.read(_BLOCK), 0
        space = block.find(b" ", start, start + _MAX_WORD_BYTES)
        if space < 0 or space + size >= len(block):
            raise InputError(
                f"{name} breaks off at entry {number:,} of {count:,}. Fetch the file again."
            )
        if word := words.get(block[start:space].strip()):
            vector = np.frombuffer(block, "<f4", width, space + 1).copy()  # Frees the block.
            yield word, vector, f"{name}, entry {number}"
        start = space + 1 + size


def _text(file: IO[str], name: str, wanted: Collection[str]) -> _Entries:
    for number in itertools.count(1):
        line, place = file.readline(_MAX_LINE), f"{name}, line {number}"
        if not line:
            return
        if len(line) == _MAX_LINE:
            raise InputError(f"{place}: over {_MAX_LINE:,} characters. {_FORMATS}")
        # Not `str.split`: fastText's keys may hold a no-break space, or one of another script.
        word, numbers = [*re.split(r"[ \t]+", line.strip(" \t\r\n"), maxsplit=1), ""][:2]
        if word in wanted:
            yield word, _numbers(numbers, place), place


def _csv(content: bytes, name: str, wanted: Collection[str]) -> _Entries:
    if len(content) > MAX_CSV_BYTES:
        raise InputError(f"{name} is over {MAX_CSV_BYTES >> 20} MB. Keep only the words needed.")
    lines = [(number, line.strip()) for number, line in text.lines(content, name)]
    found = delimited.find_header(lines, _COLUMNS, 2)
    if not found:
        raise InputError(f"{name} lacks the columns word and embedding. {_FORMATS}")
    start, separator = found
    # Not strict: most rows are not wanted, and those that are must hold numbers.
    rows = delimited.rows(lines[start:], separator, strict=False)
    names = delimited.headings(next(rows)[1])
    for number, cells in rows:
        row, place = dict(zip(names, cells, strict=False)), f"{name}, line {number}"
        if (word := row.get("word", "")) in wanted:
            if any(cells[len(names) :]):
                raise InputError(f"{place}: too many columns. Put the vector in quotes.")
            numbers = re.sub(r"[\[\]]|,(?!\S)", " ", row.get("embedding", ""))
            yield word, _numbers(numbers, place), place


def _numbers(written: str, place: str) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):  # `read` refuses what is not finite.
            return np.array(written.split(), np.float32)
    except ValueError as error:
        raise InputError(f"{place}: {error}. Write numbers like -0.25, between spaces.") from None
