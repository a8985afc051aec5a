"""Whether a file's sources end in task markers, and what is doubtful about those."""

import unicodedata
from collections.abc import Sequence

from absl import logging

from hierjax.data.pairs import Pair
from hierjax.data.readers import text
from hierjax.data.readers.fields import listing
from hierjax.errors import InputError

REMEDY = "End each source with its task marker, add a marker field, or set data.marker."

_MANY = 20
_STOPS = (" .", " ?")


def one_word(prefix: str) -> str:
    """One word for a task's name, which may be written as a prompt: `to German: `."""
    return "_".join((prefix.strip().removesuffix(":") or prefix).split())


def is_missing(source: str) -> bool:
    """Whether a source plainly has no marker: it is one word, or it ends as a sentence does."""
    words = source.rsplit(maxsplit=1)
    return len(words) < 2 or words[-1] in (".", "?")


def end_most(sources: Sequence[str]) -> bool:
    """Whether most sources end in one of a few words, which follow a stop or stand nowhere else."""
    parts = [source.rsplit(maxsplit=1) for source in sources]
    inner = {word for part in parts if len(part) == 2 for word in part[0].split()}
    inner.update(part[0] for part in parts if len(part) == 1)
    ends = [p[1] for p in parts if len(p) == 2 and (p[1] not in inner or p[0].endswith(_STOPS))]
    ends = [end for end in ends if not _is_punctuated(end)]
    return len(ends) > len(sources) / 2 and len(set(ends)) <= _MANY


def check_not_swapped(targets: Sequence[str], name: str) -> None:
    """For a file whose sources have no markers. Raises `InputError` if its targets have."""
    ends = [target.rpartition(" ") for target in targets]
    if all(body.endswith(_STOPS) and end.isalpha() for body, _, end in ends) and end_most(targets):
        raise InputError(
            f"{name}: the targets end in a task marker, such as {ends[0][2]!r}, and the sources do "
            "not. If the columns are swapped, set data.columns=source=2,target=1. If not, set "
            "data.marker."
        )


def _is_punctuated(word: str) -> bool:
    return unicodedata.category(word[-1]) == "Po" and word[-1] != ":"


def warn_of_odd(pairs: Sequence[Pair], name: str) -> None:
    """Sentences without markers would otherwise lose their last word to that role unnoticed."""
    if not end_most([pair.source for pair in pairs]) or any(
        _is_punctuated(pair.marker) for pair in pairs
    ):
        ends = sorted({pair.marker for pair in pairs})
        logging.warning(
            "%s: the last word of each source is read as its task marker, such as %s. "
            "If these are not markers, set data.marker.",
            name,
            listing(list(filter(_is_punctuated, ends)) or ends, 3),
        )


def warn_of_respelt(pairs: Sequence[Pair], name: str) -> None:
    """Only a warning, as `quest` and `QUEST` can be meant as two tasks."""
    seen: dict[str, str] = {}
    for marker in sorted({pair.marker for pair in pairs}):
        plain = unicodedata.normalize("NFKC", marker).casefold().rstrip(".:")
        if (other := seen.setdefault(plain, marker)) != marker:
            logging.warning("%s: the markers %r and %r are read as two tasks.", name, other, marker)
            return


def warn_of_mixed_tasks(pairs: Sequence[Pair], name: str) -> None:
    """Without markers, a model cannot tell which of a sentence's targets is wanted."""
    targets: dict[str, str] = {}
    for pair in pairs:
        if targets.setdefault(pair.source, pair.target) != pair.target:
            logging.warning(
                "%s has no task markers, and gives %s different targets. If it holds several "
                "tasks, add a marker field.",
                name,
                text.excerpt(pair.sentence),
            )
            return
