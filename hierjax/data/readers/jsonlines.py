"""Examples as JSON objects, one a line, flat or nested."""

import functools
import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from hierjax.data.pairs import Labels
from hierjax.data.readers import text
from hierjax.data.readers.fields import Fields, Record, Records, label_names
from hierjax.data.readers.text import Line, LineError
from hierjax.errors import InputError

MAX_DEPTH = 100

_FORM = "Write one whole JSON object on each line."
_TOO_DEEP = f"JSON is nested more than {MAX_DEPTH} deep. Keep only the fields that are needed."
_START = re.compile(r"""\s*(\[\s*)?(\{\s*["'\u201c]|[\[{]\s*$)""")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")  # Escapes can spell these.
# Objects become tuples, so that a repeated key is not lost. Numbers keep their spelling.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, parse_float=str, strict=False)


def begins(line: str) -> bool:
    """Whether a line is meant as JSON, and not as a tab-separated example about brackets."""
    if not _START.match(line):
        return False
    try:
        return "\t" not in line.strip() or bool(_decode(line))
    except InputError:
        return False


def names(line: Line) -> list[str]:
    """The fields of one object."""
    try:
        return [name for name, _ in _leaves(_decode(line[1]), "", 1)]
    except InputError as error:
        raise LineError(line[0], error) from None


def records(lines: Iterable[Line], fields: Fields) -> Records:
    """The examples in `lines`. They may differ in their other fields, and in the fields' order."""
    locate = functools.lru_cache(maxsize=256)(fields.locate)
    for number, line in lines:
        try:
            leaves = list(_leaves(_decode(line), "", 1))
            places = locate(tuple(name for name, _ in leaves))
            source, target, marker, linear = (
                None if place is None else _text(*leaves[place]) for place in places
            )
        except InputError as error:
            raise LineError(number, error) from None
        others = [leaf for place, leaf in enumerate(leaves) if place not in places]
        yield number, Record(source or "", target or "", marker, linear, _labels(others))


def _labels(leaves: list[tuple[str, Any]]) -> Labels:
    """Single values and flat lists, as text. Anything deeper is no label."""
    names, values = [], []
    for name, value in leaves:
        items = value if isinstance(value, list) else [value]
        if not any(isinstance(item, list | tuple) for item in items):
            words = (w if isinstance(w, str) else json.dumps(w) for w in items if w is not None)
            names.append(_NOT_TEXT.sub("\ufffd", name))
            values.append(text.normalize(_NOT_TEXT.sub("\ufffd", " ".join(words))).strip())
    return tuple(zip(label_names(names), values, strict=True))


def _decode(line: str) -> tuple[tuple[str, Any], ...]:
    if line.lstrip().startswith("["):
        raise InputError(f"found an array, not an object. {_FORM}")
    try:
        value = _DECODER.decode(line.strip())
    except RecursionError:
        raise InputError(_TOO_DEEP) from None
    except json.JSONDecodeError as error:
        column = error.pos + len(line) - len(line.lstrip()) + 1
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not JSON: {cause} at column {column}. {_FORM}") from None
    if not isinstance(value, tuple):
        raise InputError(f"found a single value, not an object. {_FORM}")
    return value


def _leaves(node: tuple[tuple[str, Any], ...], path: str, depth: int) -> Iterator[tuple[str, Any]]:
    """Every value that is not an object, under its dotted name."""
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    for key, value in node:
        if isinstance(value, tuple):
            yield from _leaves(value, f"{path}{key}.", depth + 1)
        else:
            if isinstance(value, list):
                _check_depth(value, depth + 1)
            yield path + key, value


def _check_depth(node: list[Any] | tuple[tuple[str, Any], ...], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(_TOO_DEEP)
    for value in node if isinstance(node, list) else (value for _, value in node):
        if isinstance(value, list | tuple):
            _check_depth(value, depth + 1)


def _text(name: str, value: Any) -> str:
    # A list of phrases could be several references, so only a list of single words is joined.
    if isinstance(value, list) and all(isinstance(w, str) and len(w.split()) == 1 for w in value):
        value = " ".join(value)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise InputError(f"{text.excerpt(name)} is not text. Give a string, or a list of words.")
    if _NOT_TEXT.search(value):
        raise InputError(f"{text.excerpt(name)} has an escape that is no character. Remove it.")
    return text.normalize(value)  # Again, for what was escaped.
