"""Sentences from the command line or from standard input."""

import sys
from collections.abc import Callable, Sequence
from typing import TypeVar

from hierjax.data.readers import text
from hierjax.errors import InputError

T = TypeVar("T")


def read(arguments: Sequence[str], convert: Callable[[list[str]], T]) -> list[T]:
    """Converts the words of the one sentence in `arguments`, or else of each input line.

    Whatever follows a tab is ignored, so that a dataset's file can be piped in.
    """
    if arguments:
        lines = [("", text.normalize(" ".join(arguments)))]
    else:
        numbered = text.lines(sys.stdin.buffer.read(), "standard input")
        lines = [(f"standard input, line {number}: ", line) for number, line in numbered]
    results = []
    for place, line in lines:
        try:
            words = text.words(line.strip().partition("\t")[0])
            if not words:
                raise InputError("the sentence is empty. Give its words, in quotes.")
            results.append(convert(words))
        except InputError as error:
            raise InputError(f"{place}{error}") from None
    return results
