"""The exceptions that a command reports in a line, without a traceback."""

import difflib
import operator
import traceback
from collections.abc import Collection, Iterable, Sequence
from typing import Any


class InputError(ValueError):
    """Bad input or config. The message names the cause and the remedy; commands exit with 2."""


class RunError(RuntimeError):
    """Some of the work failed, and its cause has been shown elsewhere. Commands exit with 1."""


def first_few(names: Sequence[str], most: int) -> str:
    """Up to `most` of the names, and how many others there are."""
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    """A sentence suggesting the nearest choice, with a leading space, or nothing."""
    close = difflib.get_close_matches(word, sorted(choices), n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def unknown(kind: str, name: str, choices: Collection[str]) -> InputError:
    """The error for a name that is not among `choices`."""
    hint = did_you_mean(name, choices)
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}.")


def in_own_code(path: str, error: Exception, remedy: str = "") -> InputError:
    """Whatever the user's own file raises is bad input, at the last of its lines to run."""
    frames = traceback.extract_tb(error.__traceback__)
    lines = [f", line {frame.lineno}" for frame in frames if frame.filename == path]
    cause = str(error)
    if not isinstance(error, InputError):
        cause = f"{type(error).__name__}: {cause}" + ("." if remedy else "")
    return InputError(f"{path}{lines[-1] if lines else ''}: {cause} {remedy}".rstrip())


def whole(value: Any, name: str) -> int:
    """An argument that must be an integer, of Python's or NumPy's."""
    try:
        return operator.index(value)
    except TypeError:
        raise InputError(f"{name} is {value!r}. Give a whole number.") from None
