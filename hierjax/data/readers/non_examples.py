"""Lines that have the form of an example and are none: comments, and headers with unknown names."""

import collections
import re
from collections.abc import Sequence

from absl import logging

from hierjax.data.readers import text
from hierjax.data.readers.fields import USUAL, Record
from hierjax.data.readers.text import Line, LineError

_COMMENT = re.compile(r'\s*"?#+(\s|$)')
_HEADINGS = {
    *USUAL["source"],
    *USUAL["target"],
    *"sentence text question answer command commands actions translation form meaning".split(),
}


def log_skip(name: str, kind: str, number: int, line: str) -> None:
    """Tells the user of a line that is left out."""
    logging.warning("%s, line %d: skipped as %s: %s", name, number, kind, text.excerpt(line))


def is_comment(line: str) -> bool:
    """Whether a line's first word is `#`."""
    return bool(_COMMENT.match(line))


def without_comments(lines: list[Line], name: str) -> list[Line]:
    """Drops lines that begin with `#`, unless that is a word of the examples."""
    comments = [line for line in lines if is_comment(line[1])]
    if not comments:
        return lines
    numbers = {number for number, _ in comments}
    others = [line for line in lines if line[0] not in numbers]
    elsewhere = [line for _, line in others] + [line.partition("\t")[2] for _, line in comments]
    if not others or any("#" in re.split(r'[\s,;"]', line) for line in elsewhere if "#" in line):
        return lines
    kind = "a comment" if len(comments) == 1 else f"the first of {len(comments):,} comments"
    log_skip(name, kind, *comments[0])
    return others


def check_first(records: Sequence[tuple[int, Record]], name: str) -> None:
    """Refuses a first example that reads like a header, in a file that has no known one."""
    if len(records) < 2:
        return
    (number, first), rest = records[0], [record for _, record in records[1:]]
    if any(_last(first.source) == _last(record.source) for record in rest):
        return  # It ends in a marker, or as a sentence does.
    if not {".", "?"}.isdisjoint(_words(f"{first.source} {first.target}")):
        return  # Only tokenized text sets its stops apart.
    rows = [_words(f"{record.source} {record.target}") for record in (first, *rest)]
    counts = collections.Counter(word for row in rows for word in row)
    own = [{word for word in row if counts[word] == 1} for row in rows]
    stands_out = [2 * len(words) >= len(row) for words, row in zip(own, rows, strict=True)]
    is_named = all(_words(cell) & own[0] & _HEADINGS for cell in (first.source, first.target))
    is_alone = stands_out[0] and len(rest) > 2 and sum(stands_out[1:]) <= len(rest) // 100
    # Two single words may well be an example, like a verb that is only ever seen in isolation.
    is_short = [len(f"{r.source} {r.target}".split()) == 2 for r in (first, rest[0])]
    if is_named or (is_alone and not is_short[0] and _last(first.target) in own[0]):
        raise LineError(
            number,
            f"{text.excerpt(first.source)} and {text.excerpt(first.target)} look like a header or "
            "a title. Delete the line, or give its names in data.columns, as source=NAME,"
            "target=NAME. If it is an example, move it further down.",
        )
    if is_short == [True, False]:
        logging.warning(
            "%s, line %d: read as an example. If it is a header, put its names in data.columns.",
            name,
            number,
        )


def _words(cell: str) -> set[str]:
    return set(cell.casefold().replace("_", " ").split())


def _last(cell: str) -> str:
    return cell.casefold().replace("_", " ").rstrip().rpartition(" ")[2]
