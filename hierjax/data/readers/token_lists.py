"""Lists of words as pandas writes them into a cell: `['the', 'yak', 'eats']`."""

import ast
import re
import warnings

from absl import logging

from hierjax.data.readers.fields import Record
from hierjax.data.readers.text import LineError

_LIST = re.compile(r"\[(\S.*)?\]|\((\S.*)\)", re.DOTALL)
# A word ends at a quotation mark before a separator. NumPy's arrays have no commas.
_WORD = re.compile(r"""(['"])((?:\\.|[^\\])*?)\1(?:\s*,\s*|\s+|$)""")


def joined(numbered: list[tuple[int, Record]], name: str) -> list[Record]:
    """The records, with plain text for each column that holds such lists."""
    records, roles = [record for _, record in numbered], []
    for role in ("source", "target", "linear"):
        cells = {number: getattr(record, role) for number, record in numbered}
        lists = {number: _words(cell) for number, cell in cells.items() if cell}
        odd = [number for number, words in lists.items() if words is None]
        if 2 * len(odd) >= len(lists):
            continue
        if odd:
            raise LineError(
                odd[0], f"this {role} is not a list of words, as most are. Write it as ['a', 'b']."
            )
        roles.append(role)
        records = [
            record._replace(**{role: " ".join(lists.get(number) or ())})  # type: ignore[arg-type]
            for (number, _), record in zip(numbered, records, strict=True)
        ]
    if roles and "source" not in roles:  # The task might be to write lists.
        logging.warning("%s: each %s is a list, and is read as its words.", name, roles[0])
    return records


def _words(cell: str) -> list[str] | None:
    if not _LIST.fullmatch(cell):
        return None
    inner, words, place = cell[1:-1], [], 0
    while place < len(inner):
        if not (found := _WORD.match(inner, place)):
            return None
        words.append(_unescaped(found[1], found[2]) if "\\" in found[2] else found[2])
        place = found.end()
    return words


def _unescaped(quote: str, word: str) -> str:
    try:
        with warnings.catch_warnings(action="error"):
            plain = ast.literal_eval(quote + word + quote)
        return plain.encode().decode() if isinstance(plain, str) else word
    except (SyntaxError, ValueError):
        return word
