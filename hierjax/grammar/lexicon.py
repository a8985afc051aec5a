"""A lexicon file: lines of `words = term`, or `words @ categories = term`."""

import unicodedata
from collections.abc import Iterable

from hierjax.errors import InputError, did_you_mean
from hierjax.grammar.inference import read_term
from hierjax.grammar.logic import Term
from hierjax.grammar.patterns import matching
from hierjax.grammar.reader import GrammarFile
from hierjax.grammar.reduction import reduced_tokens
from hierjax.grammar.rule_syntax import Line, located

Lexicon = dict[tuple[str, str], Term | None]
"""The meaning of each word under each category that has it. None adds nothing to a meaning."""

MAX_ENTRIES = 100_000
_NOTHING = ("_", "∅")
_ANYWHERE = ""
_FORM = "Write an entry as: sleeps = λx. Sleep(x). Begin a comment with #."


def read_lexicon(lines: Iterable[Line], name: str, file: GrammarFile) -> Lexicon:
    """A meaning for every word of the grammar in `file`. `name` is the lexicon's file."""
    categories = {*file.grammar.expansions, *file.unused}
    entries: dict[tuple[str, str], tuple[int, Term | None]] = {}
    for number, line in lines:
        if line := line.partition("#")[0].strip():
            with located(f"{name}, line {number}"):
                words, places, term = _entry(line, categories)
                for key in ((word, place) for word in words for place in places):
                    if (first := entries.setdefault(key, (number, term))[0]) != number:
                        raise InputError(
                            f"{key[0]!r} has a meaning already, on line {first}. Remove one, or "
                            f"give each its categories, as in: {key[0]} @ Det = ..."
                        )
                    if len(entries) > MAX_ENTRIES:
                        raise InputError(f"over {MAX_ENTRIES:,} entries. Leave out the rare words.")

    lexicon: Lexicon = {}
    missing: dict[str, str] = {}
    for rule in file.grammar.rules:
        for word in filter(file.grammar.words.__contains__, rule.right):
            entry = entries.get((word, rule.left)) or entries.get((word, _ANYWHERE))
            lexicon[word, rule.left] = entry[1] if entry else None
            if not entry and not _is_punctuation(word):
                missing.setdefault(word, rule.left)
    if missing:
        word, *others = missing
        spare = {known for known, _ in entries} - file.grammar.words
        more = f", nor for {len(others):,} more ({' '.join(others[:8])})" if others else ""
        raise InputError(
            f"{name} has no meaning for {word!r} under {missing[word]} ({file.name}, line "
            f"{file.lines[word]}){more}.{did_you_mean(word, spare)} Add '{word} = TERM', or "
            f"'{word} = _' if it means nothing."
        )
    return lexicon


def _entry(line: str, categories: set[str]) -> tuple[list[str], list[str], Term | None]:
    left, equals, text = line.partition("=")
    listed, at, patterns = left.partition("@")
    words = [word.removesuffix(",") or word for word in listed.split()]
    names = patterns.replace(",", " ").split()
    if not equals or not words or (at and not names):
        raise InputError(f"cannot read {line[:40]!r}. {_FORM}")
    with located(f"the entry for {words[0]!r}"):
        places = sorted(place for pattern in names for place in matching(pattern, categories))
        return words, places or [_ANYWHERE], _meaning(text.strip())


def _meaning(text: str) -> Term | None:
    if not text:
        raise InputError("it has no term. Write _ for a word that means nothing.")
    if text in _NOTHING:
        return None
    term = read_term(text)
    reduced_tokens(term)  # Fails here, where the word can be named.
    return term


def _is_punctuation(word: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in word)
