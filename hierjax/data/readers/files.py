"""The user's files, as pairs. `formats` finds the texts; this module checks them."""

import gzip
import io
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from absl import logging

from hierjax.data.pairs import DEFAULT_MARKER, Pair, Splits
from hierjax.data.readers import formats, markers, parallel, text, token_lists
from hierjax.data.readers.fields import USUAL, Fields, Record, label_names, listing
from hierjax.data.readers.tabular import FORM
from hierjax.data.readers.text import LineError
from hierjax.errors import InputError

MAX_BYTES = 500 * 2**20

_GZIP = b"\x1f\x8b"


class Loaded(NamedTuple):
    """One file, or a file of sources and a file of targets."""

    names: list[str]
    contents: list[bytes]


def load(spec: str, key: str) -> Loaded:
    """The file at a path, or the two in `SOURCES,TARGETS`. `key` is what gave `spec`."""
    names = parallel.paths(spec)
    return Loaded(names, [read_bytes(name, key) for name in names])


def read(spec: str, key: str, columns: str = "", marker: str = "") -> list[Pair]:
    """The pairs in what `load` finds. `columns` and `marker` are as in the config.

    If neither the file nor `marker` gives a task marker, the sources end in `DEFAULT_MARKER`.
    """
    return _parse(load(spec, key), Fields(columns), marker)


def parse_splits(loaded: Mapping[str, Loaded], columns: str = "", marker: str = "") -> Splits:
    """The pairs of each split. If `train` has no task markers, then no split has."""
    fields = Fields(columns)
    train = _parse(loaded["train"], fields, marker)
    tasks = sorted({pair.marker for pair in train})
    if tasks == [DEFAULT_MARKER]:
        marker = DEFAULT_MARKER
    splits = {s: train if s == "train" else _parse(loaded[s], fields, marker) for s in loaded}
    for split, pairs in splits.items():
        check_marked(pairs, loaded[split].names[0], tasks)
    return splits


def check_marked(pairs: list[Pair], name: str, tasks: Sequence[str]) -> None:
    """Raises `InputError` if the pairs name no task, although those of training do."""
    if pairs[0].marker == DEFAULT_MARKER and DEFAULT_MARKER not in tasks:
        raise InputError(
            f"{name} has no task markers, but the sources in training end in "
            f"{listing(tasks, 3)}. {markers.REMEDY}"
        )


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
    """The pairs in one file's content, whatever its format."""
    return _parse(Loaded([name], [data]), Fields(columns), marker)


def _parse(loaded: Loaded, fields: Fields, marker: str) -> list[Pair]:
    names, data = loaded
    name = " and ".join(names)
    try:
        if len(data) == 2:
            contents = formats.read_parallel(data, names)
        else:
            contents = formats.read(data[0], name, fields)
        if not contents.records:
            raise InputError(f"{name} holds no examples. {FORM}")
        if not contents.has_names:
            _check_names_can_be_ignored(fields, name)
        return _pairs(contents, name, fields, markers.one_word(text.normalize(marker)))
    except LineError as error:
        raise InputError(f"{name}, {error}") from None


def _check_names_can_be_ignored(fields: Fields, name: str) -> None:
    """`data.columns` may be meant for another split's file. But a swap is meant for all."""
    if fields.named.get("source") in USUAL["target"]:
        raise InputError(
            f"{name} has no header, so data.columns cannot swap its source and target by name. "
            "Add the header source<TAB>target, or swap by number: source=2,target=1."
        )
    if any(not column.isdecimal() for column in fields.named.values()):
        logging.warning(
            "%s has no header, so the names in data.columns do not apply to it: the source "
            "comes first, and then the target.",
            name,
        )


def _pairs(contents: formats.Contents, name: str, fields: Fields, marker: str) -> list[Pair]:
    records = token_lists.joined(contents.records, name)
    has_field = records[0].marker is not None
    needs_field = contents.has_names and "marker" in fields.named and not marker
    if not (has_field or marker) and (contents.is_unmarked or _is_unmarked(records)):
        markers.check_not_swapped([record.target for record in records], name)
        marker = DEFAULT_MARKER
    pairs = []
    for (number, _), record in zip(contents.records, records, strict=True):
        try:
            if has_field != (record.marker is not None):
                raise InputError("only some lines have a marker field. Give it to all, or none.")
            if needs_field and not has_field:
                raise InputError(
                    f"no marker named {fields.named['marker']!r}. Correct data.columns, or give "
                    "this file's marker in data.marker."
                )
            pairs.append(_pair(record, marker))
        except InputError as error:
            raise LineError(number, error) from None
    if any(record.linear is not None for record in records):
        _check_linear(records, name)
    elif contents.has_names and "linear" in fields.named:  # Training files often have none.
        logging.warning("%s has no field %r of linear outputs.", name, fields.named["linear"])
    if not (has_field or marker):
        markers.warn_of_odd(pairs, name)
    elif not has_field and marker == DEFAULT_MARKER:
        markers.warn_of_mixed_tasks(pairs, name)
    markers.warn_of_respelt(pairs, name)
    return pairs


def _is_unmarked(records: list[Record]) -> bool:
    """If most sources do have a marker, one without is a slip, which `_pair` names."""
    sources = [record.source for record in records]
    return any(map(markers.is_missing, sources)) and not markers.end_most(sources)


def _pair(record: Record, marker: str) -> Pair:
    source, target = text.words(record.source), " ".join(text.words(record.target))
    if record.marker is not None:
        marker = markers.one_word(record.marker)
    for role, content in (("source", source), ("target", target)):
        if not content:
            raise InputError(f"the {role} is empty. Fill it in, or delete the line.")
    if marker == DEFAULT_MARKER == source[-1]:
        pass  # As `hierjax data` writes it.
    elif marker:
        source = text.words(" ".join([*source, marker]))  # The limit counts the marker.
    elif record.marker is not None:
        raise InputError("the marker is empty. Fill it in, or delete the line.")
    elif markers.is_missing(record.source):
        raise InputError(
            f"the source {text.excerpt(record.source)} is not a sentence and a marker, as most "
            f"others are. {markers.REMEDY}"
        )
    rival = " ".join(text.words(record.linear)) if record.linear else ""
    return Pair(" ".join(source), target, "" if rival == target else rival, labels=record.labels)


def _check_linear(records: list[Record], name: str) -> None:
    """No model says a label. Taken for the linear output, it would make every one hierarchical."""
    given = [record for record in records if record.linear and record.linear.strip()]
    rows = [(set(r.target.split()), set((r.linear or "").split())) for r in given]
    words = {word for record in records for word in record.target.split()}
    is_foreign = all(words.isdisjoint(linear) for _, linear in rows)
    # Outputs of one word, such as `is` and `are`, have none in common.
    unlike = sum(len(target) > 1 and target.isdisjoint(linear) for target, linear in rows)
    if not rows or not (is_foreign or unlike > len(rows) / 2):
        return
    message = (
        f"{name}: {'the' if is_foreign else 'most'} linear outputs, such as "
        f"{text.excerpt(given[0].linear or '')}, share no word with their targets. If that column "
        "holds labels, give it another name, such as label, and leave it out of data.columns."
    )
    if is_foreign and unlike > len(rows) / 2:
        raise InputError(message)
    logging.warning("%s", message)


def serialize(pairs: Iterable[Pair]) -> bytes:
    """A file that holds `pairs`, without tags: McCoy's format, unless a column needs a name."""
    pairs = list(pairs)
    has_linear = any(pair.rival for pair in pairs)
    names = list(dict.fromkeys(name for pair in pairs for name, _ in pair.labels))
    rows = []
    if has_linear or names != label_names([""] * len(names)):
        # A label called `input` would be read back as a second source.
        plain = [f"{n}_label" if any(Fields().matches([n]).values()) else n for n in names]
        rows.append(["source", "target", *["linear"] * has_linear, *plain])
    for pair in pairs:
        labels, linear = dict(pair.labels), [pair.rival or pair.target] * has_linear
        rows.append([pair.source, pair.target, *linear, *(labels.get(n, "") for n in names)])
    return "".join("\t".join(" ".join(c.split()) for c in row) + "\n" for row in rows).encode()
