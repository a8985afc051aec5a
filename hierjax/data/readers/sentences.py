"""Files of sentences, and of choices between sentences."""

import collections
import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hierjax.data.pairs import Labels
from hierjax.data.readers import files, formats, in_out, jsonlines, tabular, text
from hierjax.data.readers.fields import Fields, listing
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError, whole

MAX_GROUP = 1_000

_GOOD = ("sentence_good", "good", "grammatical", "acceptable")
_BAD = ("sentence_bad", "bad", "ungrammatical", "unacceptable")
_SENTENCE = ("sentence", "text", "utterance")


@dataclasses.dataclass(frozen=True)
class Sentences:
    """Sentences with one space between words, and where each was written."""

    name: str
    texts: Sequence[str]
    lines: Sequence[int | str]
    """A line's number or, in a folder, its file and number."""
    labels: Sequence[Labels] = ()

    def place(self, index: int) -> str:
        """For a message."""
        line = self.lines[index]
        return line if isinstance(line, str) else f"{self.name}, line {line}"

    def some(self, indices: Sequence[int]) -> "Sentences":
        """Those sentences alone."""
        texts, lines = [self.texts[n] for n in indices], [self.lines[n] for n in indices]
        return Sentences(self.name, texts, lines, self.labels and [self.labels[n] for n in indices])


@dataclasses.dataclass(frozen=True)
class Choices:
    """Items of `group` sentences each, end to end, of which number `best` is right, from 1."""

    members: Sentences
    group: int
    best: int
    is_named: bool = False
    """Whether the file names the good and the bad sentence, so that their order means nothing."""

    def __len__(self) -> int:
        return len(self.members.texts) // self.group

    @property
    def labels(self) -> list[dict[str, str]]:
        """Each item's are those of its right sentence."""
        own = self.members.labels[self.best - 1 :: self.group]
        return [dict(labels) for labels in own] or [{} for _ in range(len(self))]

    def some(self, items: Sequence[int]) -> "Choices":
        """Those items alone."""
        indices = [item * self.group + member for item in items for member in range(self.group)]
        return dataclasses.replace(self, members=self.members.some(indices))


class _Named(Fields):
    """Two columns by their usual names. They may be the same one."""

    def __init__(self, first: Sequence[str], second: Sequence[str]) -> None:
        super().__init__()
        self.usual = {"source": first, "target": second, "marker": (), "linear": ()}

    def locate(self, names: Sequence[str]) -> list[int | None]:
        found = self.matches(names)
        for role in ("source", "target"):
            if not found[role]:
                raise InputError(f"no {self.usual[role][0]} among {listing(names)}. Add it.")
        # Where there are two, such as `sentence_good` and a label `good`, the first name wins.
        return [min(found[role], key=lambda p: -len(names[p]), default=None) for role in found]


_PAIRS, _SINGLES = _Named(_GOOD, _BAD), _Named(_SENTENCE, _SENTENCE)


def read(path: str, key: str) -> Sentences | Choices:
    """A file, or all the files of a folder. `key` is what gave the path."""
    folder = Path(path).expanduser()
    if not path or not folder.is_dir():
        return parse(files.read_bytes(path, key), path)
    found = {p: read(str(p), key) for p in sorted(folder.glob("[!.]*")) if p.is_file()}
    if len({type(content) for content in found.values()}) != 1:
        raise InputError(f"{key}: {path} has no files, or files of two kinds. Keep to one kind.")
    parts = {p: c.members if isinstance(c, Choices) else c for p, c in found.items()}
    rows = [
        (part.texts[n], part.place(n), (("file", p.stem), *(part.labels[n] if part.labels else ())))
        for p, part in parts.items()
        for n in range(len(part.texts))
    ]
    joined, first = Sentences(path, *zip(*rows, strict=True)), next(iter(found.values()))
    return dataclasses.replace(first, members=joined) if isinstance(first, Choices) else joined


def parse(data: bytes, name: str) -> Sentences | Choices:
    """Minimal pairs if the file names a good and a bad sentence, and else its sentences."""
    try:
        lines = formats.lines(data, name)
        if not lines:
            raise InputError(f"{name} is empty. Give it one sentence a line.")
        if not _is_table(lines, name):
            return _tidied(name, lines)
        if fields := next((f for f in (_PAIRS, _SINGLES) if _has(lines, f)), None):
            return _from_table(formats.read(data, name, fields), name, fields is _PAIRS)
    except LineError as error:
        raise InputError(f"{name}, {error}") from None
    raise InputError(
        f"{name}, line {lines[0][0]}: this is a table, but it has no column called sentence, nor "
        "sentence_good and sentence_bad. Name its columns so, or give plain lines in a .txt file."
    )


def holds_sentences(data: bytes, name: str, pairs: Fields) -> bool:
    """Whether a file is for `parse`, and not one of sources and targets with such `pairs`."""
    try:
        lines = formats.lines(data, name)
        if not lines or _has(lines, pairs):
            return False
        if _is_table(lines, name):
            return _has(lines, _PAIRS) or _has(lines, _SINGLES)
    except LineError:
        return False
    return not any("\t" in line.strip() or in_out.is_example(line) for _, line in lines)


def grouped(found: Sentences | Choices, group: Any, best: Any, how: str) -> Choices:
    """A file as choices. `how` tells the user how to give the group's size and its right line."""
    if isinstance(found, Choices):
        if group is not None or best is not None:
            raise InputError(f"{found.members.name} names its good and bad sentences. Drop {how}.")
        return found
    if group is None or best is None:
        raise InputError(
            f"{found.name} has plain lines, so say how many make an item and which is right. For "
            f"pairs with the bad line first, as in Zorro, give {how}."
        )
    group, best = whole(group, "group"), whole(best, "best")
    if not (2 <= group <= MAX_GROUP and 1 <= best <= group):
        raise InputError(
            f"{found.name} cannot have groups of {group} in which line {best} is right. Give a "
            f"group of 2 to {MAX_GROUP:,}, and count its lines from 1."
        )
    names = [line.rpartition(",")[0] for line in found.lines if isinstance(line, str)]
    is_cut = any(count % group for count in collections.Counter(names).values())
    if len(found.texts) % group or is_cut:
        what = "a file whose lines" if is_cut else f"{len(found.texts):,} lines, which"
        raise InputError(
            f"{found.name} has {what} groups of {group} do not divide. Correct the group's size, "
            "or look for a missing line or a heading."
        )
    return Choices(found, group, best)


def _is_table(lines: Sequence[Line], name: str) -> bool:
    """Commas are part of a sentence, unless the file's name or first line says otherwise."""
    head = [line for _, line in lines[: formats.MAX_TITLE_LINES]]
    return (
        name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".jsonl"))
        or _GOOD[0] in head[0].lower()
        or any(jsonlines.begins(line) and line.rstrip().endswith("}") for line in head)
        or sum("\t" in line.strip() for line in head) > len(head) / 2
    )


def _has(lines: Sequence[Line], fields: Fields) -> bool:
    """Whether the first JSON object, or a header, names both of the `fields`."""
    head = lines[: formats.MAX_TITLE_LINES + 1]
    if first := next((line for line in head if jsonlines.begins(line[1])), None):
        return fields.count_needed(jsonlines.names(first)) == 2
    return tabular.find_header(head, fields) is not None


def _from_table(contents: formats.Contents, name: str, are_pairs: bool) -> Sentences | Choices:
    rows = [
        (number, sentence, record.labels)
        for number, record in contents.records
        for sentence in ((record.source, record.target) if are_pairs else (record.source,))
    ]
    if not rows:
        raise InputError(f"{name} is empty below its header. Give it at least one row.")
    found = _tidied(name, [row[:2] for row in rows], [row[2] for row in rows])
    return Choices(found, 2, 1, is_named=True) if are_pairs else found


def _tidied(name: str, lines: Sequence[Line], labels: Sequence[Labels] = ()) -> Sentences:
    texts = []
    for number, line in lines:
        words = line.split(maxsplit=text.MAX_WORDS)
        if not words:
            raise LineError(number, "a sentence is empty. Fill it in, or delete the line.")
        if len(words) > text.MAX_WORDS:
            limit = f"more than {text.MAX_WORDS:,} words, which is the limit"
            raise LineError(number, f"{limit}. Put one sentence on each line.")
        texts.append(" ".join(words))
    return Sentences(name, texts, [number for number, _ in lines], labels)
