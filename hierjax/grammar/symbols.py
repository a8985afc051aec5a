"""Tells words from categories whose rules are missing, which `.gr` writes alike."""

import difflib
from collections.abc import Collection, Mapping, Sequence

from hierjax.errors import InputError, did_you_mean
from hierjax.grammar.rule_syntax import RuleFile, Written, located

MAX_RULE_LENGTH = 50
_MISSPELT = 0.75  # How alike `Nuon` and `Noun` are.
_MOST_COMPARED = 20  # Each is compared with every category.


def without_tags(file: RuleFile, name: str) -> list[Written]:
    """The rules, less the symbols that yield no word."""
    for rule in file.rules:
        if rule.left in file.tags:
            raise InputError(
                f"{name}, line {file.tags[rule.left]}: {rule.left} is no tag, as line {rule.line} "
                "rewrites it. Take it out of %tags."
            )
    return [
        rule._replace(right=tuple(s for s in rule.right if s.is_word or s.name not in file.tags))
        for rule in file.rules
    ]


def check(by_left: Mapping[str, Sequence[Written]], name: str) -> list[str]:
    """Refuses a symbol that is surely an undefined category. Returns those that may be one."""
    lower_case = any(category[0].islower() for category in by_left)
    doubtful = []
    for rules in by_left.values():
        for rule in rules:
            with located(f"{name}, line {rule.line}"):
                _check_rule(rule, by_left, lower_case)
        doubtful += _doubtful(rules, by_left, lower_case)
    for rule in doubtful[:_MOST_COMPARED]:
        symbol, others = rule.right[0].name, by_left.keys() - {rule.left}
        if symbol[0].isupper() and difflib.get_close_matches(symbol, others, 1, _MISSPELT):
            raise InputError(f"{name}, line {rule.line}: {_undefined(symbol, others)}")
    return list(dict.fromkeys(rule.right[0].name for rule in doubtful))


def _check_rule(rule: Written, categories: Collection[str], lower_case: bool) -> None:
    if len(rule.right) > MAX_RULE_LENGTH:
        raise InputError(f"the rule has over {MAX_RULE_LENGTH} symbols. Split it.")
    phrasal = any(symbol.name in categories for symbol in rule.right)
    for name, is_word in rule.right:
        if name in categories:
            if is_word:
                raise InputError(f"{name!r} is both a word and a category. Rename the category.")
        elif is_word is False or (not is_word and _looks_like_category(name, phrasal, lower_case)):
            raise InputError(_undefined(name, categories))


def _undefined(name: str, categories: Collection[str]) -> str:
    return (
        f"undefined symbol {name}: no rule rewrites it.{did_you_mean(name, categories)} Add a rule "
        f'for it. If it is a word, write "{name}" in quotes. If it is a tag that yields no word, '
        f"add a line that lists all such symbols: %tags {name}"
    )


def _looks_like_category(name: str, phrasal: bool, lower_case: bool) -> bool:
    """A capital alone proves nothing: `Hund` and `I` are words."""
    if phrasal:
        return name[0].isupper() or (lower_case and name[0].islower())
    return name[0].isupper() and ("_" in name or (len(name) > 1 and name.isupper()))


def _doubtful(
    rules: Sequence[Written], categories: Collection[str], lower_case: bool
) -> list[Written]:
    """Those of one category's rules whose only symbol is unquoted, and spelt like a category."""
    alone = [rule for rule in rules if len(rule.right) == 1 and rule.right[0].is_word is None]
    alone = [rule for rule in alone if rule.right[0].name not in categories]
    capitalized = [rule for rule in alone if rule.right[0].name[0].isupper()]
    if any(symbol.name in categories for rule in rules for symbol in rule.right):
        return alone if lower_case else capitalized
    # Several in a category of words are names, or German nouns.
    return capitalized if len(capitalized) == 1 else []
