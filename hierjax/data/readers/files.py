"""The user's files, as pairs. `formats` finds the texts; this module checks them."""

import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterable
from pathlib import Path

from absl import logging

from hierjax.data.pairs import Pair
from hierjax.data.readers import formats, text
from hierjax.data.readers.fields import Fields, Record, Records, listing
from hierjax.data.readers.tabular import FORM
from hierjax.data.readers.text import LineError
from hierjax.errors import InputError

MAX_BYTES = 500 * 2**20

_GZIP = b"\x1f\x8b"
_MANY_MARKERS = 20
_MARKER_REMEDY = "End each source with its task marker, add a marker field, or set data.marker."


def read_bytes(path: str, key: str) -> bytes:
    """The content of the file that the config's `key` names, unzipped if it is gzipped."""
    try:
        file = Path(path).expanduser()
        data = None
        if file.stat().st_size <= MAX_BYTES:
            with file.open("rb") as stream:
                data = _read_within_limit(stream)  # A pipe has no size to go by.
    except (OSError, RuntimeError, ValueError) as error:  # The last two: `~nobody`, a zero byte.
        cause = getattr(error, "strerror", None) or str(error).rstrip(".")
        raise InputError(f"{key}: cannot read {path}: {cause}. Check the path.") from None
    zipped = data is not None and data.startswith(_GZIP)
    if data and zipped:
        try:
            data = _read_within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)))
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"{key}: cannot unzip {path}: {error}. Copy it again.") from None
    if data is None:
        size = f"{MAX_BYTES >> 20} MB{' once unzipped' if zipped else ''}"
        raise InputError(f"{key}: {path} is over {size}. Give a part of it.")
    return data


def _read_within_limit(stream: io.BufferedIOBase) -> bytes | None:
    content = io.BytesIO()
    while chunk := stream.read(2**20):
        content.write(chunk)
        if content.tell() > MAX_BYTES:
            return None
    return content.getvalue()


def parse(data: bytes, name: str, columns: str = "", marker: str = "") -> list[Pair]:
    """The pairs in a file's content, whatever its format.

    `columns` and `marker` are the config's `data.columns` and `data.marker`.
    """
    fields = Fields(columns)
    try:
        return _pairs(formats.records(data, name, fields), name, fields, text.normalize(marker))
    except LineError as error:
        raise InputError(f"{name}, {error}") from None


def _pairs(records: Records, name: str, fields: Fields, marker: str) -> list[Pair]:
    pairs: list[Pair] = []
    marker = _marker(marker)
    has_marker = has_linear = False
    for number, record in records:
        if not pairs:
            has_marker = record.marker is not None
        has_linear |= record.linear is not None
        try:
            if has_marker != (record.marker is not None):
                raise InputError("only some lines have a marker field. Give it to all, or none.")
            if "marker" in fields.named and not (has_marker or marker):
                raise InputError(
                    f"no marker named {fields.named['marker']!r}. Correct data.columns, or give "
                    "this file's marker in data.marker."
                )
            pairs.append(_pair(record, marker))
        except InputError as error:
            raise LineError(number, error) from None
    if not pairs:
        raise InputError(f"{name} holds no examples. {FORM}")
    if "linear" in fields.named and not has_linear:  # No error: training files often have none.
        logging.warning("%s has no field %r of linear outputs.", name, fields.named["linear"])
    markers = sorted({pair.marker for pair in pairs})
    if not (has_marker or marker):
        _warn_of_odd_markers(markers, name)
    _warn_of_respelt_markers(markers, name)
    return pairs


def _pair(record: Record, marker: str) -> Pair:
    source, target = text.words(record.source), " ".join(text.words(record.target))
    if record.marker is not None:
        marker = _marker(record.marker)
    for role, content in (("source", source), ("target", target)):
        if not content:
            raise InputError(f"the {role} is empty. Fill it in, or delete the line.")
    if marker:
        source = text.words(" ".join([*source, marker]))  # The limit counts the marker.
    elif record.marker is not None:
        raise InputError("the marker is empty. Fill it in, or delete the line.")
    elif len(source) < 2:
        shown = text.excerpt(record.source)
        raise InputError(f"the source {shown} is not a sentence and a marker. {_MARKER_REMEDY}")
    elif source[-1] in (".", "?"):
        raise InputError(
            f"the source ends in {source[-1]!r}, not in a task marker. {_MARKER_REMEDY}"
        )
    rival = " ".join(text.words(record.linear)) if record.linear else ""
    return Pair(" ".join(source), target, "" if rival == target else rival)


def _marker(prefix: str) -> str:
    """One word for a task's name, which may be written as a prompt: `to German: `."""
    return "_".join((prefix.strip().removesuffix(":") or prefix).split())


def _warn_of_odd_markers(ends: list[str], name: str) -> None:
    """Sentences without markers would otherwise lose their last word to that role unnoticed."""
    stops = [end for end in ends if unicodedata.category(end[-1]) == "Po" and end[-1] != ":"]
    if odd := stops or (ends if len(ends) > _MANY_MARKERS else []):
        logging.warning(
            "%s: the last word of each source is read as its task marker, such as %s. "
            "If these are not markers, set data.marker.",
            name,
            listing(odd, 3),
        )


def _warn_of_respelt_markers(markers: list[str], name: str) -> None:
    """Only a warning, as `quest` and `QUEST` can be meant as two tasks."""
    seen: dict[str, str] = {}
    for marker in markers:
        plain = unicodedata.normalize("NFKC", marker).casefold().rstrip(".:")
        if (other := seen.setdefault(plain, marker)) != marker:
            logging.warning("%s: the markers %r and %r are read as two tasks.", name, other, marker)
            return


def serialize(pairs: Iterable[Pair]) -> bytes:
    """A file that holds `pairs`, without tags: McCoy's format, unless some have a linear output."""
    pairs = list(pairs)
    if not any(pair.rival for pair in pairs):
        return "".join(f"{pair.source}\t{pair.target}\n" for pair in pairs).encode()
    rows = (f"{pair.source}\t{pair.target}\t{pair.rival or pair.target}\n" for pair in pairs)
    return ("source\ttarget\tlinear\n" + "".join(rows)).encode()
