"""Whether a language can fill the splits, judged from counts and a small sample."""

import itertools
import random
from collections.abc import Iterator, Mapping, Sequence

from hierjax.data.pairs import SPLITS
from hierjax.errors import InputError
from hierjax.grammar.composition import meaning
from hierjax.grammar.reader import GrammarFile
from hierjax.grammar.rule_syntax import located
from hierjax.sequences import splits
from hierjax.studies.own_grammar.design import Design, Language
from hierjax.studies.own_grammar.sentences import Sentence, draws

GROW = "add words or rules, or raise data.grammar.depth"

_SAMPLE = 5_000
_MEANINGS = 100


def check_sizes(design: Design, language: Language, sizes: Mapping[str, int]) -> None:
    """Refuses sizes that are out of range, or more than there are derivations."""
    splits.check_sizes({split: sizes[split] for split in SPLITS})
    if (total := sum(sizes[split] for split in SPLITS)) > language.sampler.count:
        keys = ", ".join(f"data.{split}_size={sizes[split]}" for split in SPLITS)
        raise InputError(
            f"{design.grammar_name} has at most {language.sampler.count:,} sentences within "
            f"data.grammar.depth={design.depth}, and the splits need {total:,} ({keys}). "
            f"Lower the sizes, {GROW}."
        )


def check_rules(design: Design, language: Language) -> None:
    """Refuses rules that front nothing, or withhold nothing or everything."""
    if not language.marker and not language.withhold:
        return
    kept = withheld = 0
    for sentence in _sample(language, _SAMPLE):
        if sentence.is_withheld():
            withheld += 1
        elif sentence.is_kept():
            kept += 1
        if kept and withheld:
            return
    drawn = f"{_SAMPLE:,} sentences drawn from {design.grammar_name}"
    if language.rules and not (language.withhold and kept + withheld):
        how = "differ on all" if withheld else "agree on all" if kept else "apply to none"
        raise InputError(
            f"the rules of {language.rules.name} {how} of {drawn}. They must agree on some "
            "sentences, for training, and differ on others, for gen."
        )
    if not kept and not withheld:
        raise InputError(
            f"data.grammar.front={design.front!r} finds nothing to move in {drawn}. Name a "
            "category under the start symbol, or raise data.grammar.depth."
        )
    rule = f"data.grammar.withhold={design.withhold!r}"
    if language.withhold:
        remedy = "Narrow it." if withheld else "Widen it, or raise weights or data.grammar.depth."
    else:
        rule += " (wherever the highest and the leftmost node give different questions)"
        remedy = "Check data.grammar.front and data.grammar.depth, or give a pattern to withhold."
    amount = "everything" if withheld else "nothing"
    raise InputError(f"{rule} withholds {amount}: {withheld:,} of {drawn}. {remedy}")


def check_meanings(design: Design, language: Language) -> None:
    """Finds the common faults of composition. A rare one shows when its sentence is drawn."""
    for sentence in _sample(language, _MEANINGS if language.lexicon is not None else 0):
        translate(sentence, design, language)


def translate(sentence: Sentence, design: Design, language: Language) -> str:
    """The sentence's meaning. A failure names the lexicon."""
    with located(design.lexicon_name):
        return " ".join(meaning(sentence.tree, language.lexicon or {}))


def doubts(design: Design, language: Language) -> Iterator[str]:
    """What is allowed, but may not be meant."""
    file = language.file
    too_deep = [c for c in file.grammar.expansions if c not in language.sampler.categories]
    for categories, cause in (
        (file.unused, f"{file.grammar.start} does not lead there"),
        (too_deep, f"data.grammar.depth={design.depth} is too low"),
    ):
        if categories:
            yield f"{file.name}: no sentence has {_with_lines(categories, file)}: {cause}."
    if file.doubtful:
        yield (
            f"{file.name}: no rule rewrites {_with_lines(file.doubtful, file)}, so it is taken "
            "for a word. If it is one, put it in double quotes. If not, add a rule for it."
        )
    if not language.marker and not language.withhold:
        yield "Without data.grammar.front or data.grammar.withhold, gen is drawn just as test is."


def _with_lines(symbols: Sequence[str], file: GrammarFile) -> str:
    names = ", ".join(f"{symbol} (line {file.lines[symbol]})" for symbol in symbols[:5])
    return names + (f" or {len(symbols) - 5:,} more" if len(symbols) > 5 else "")


def _sample(language: Language, size: int) -> Iterator[Sentence]:
    return filter(None, itertools.islice(draws(language, random.Random("check")), size))
