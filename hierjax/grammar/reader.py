"""From the lines of a grammar file to a grammar that is known to be sound."""

import collections
import math
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from hierjax.errors import InputError, did_you_mean
from hierjax.grammar import symbols
from hierjax.grammar.pcfg import Grammar, Rule
from hierjax.grammar.rule_syntax import Line, RuleFile, Written, read_rules

MAX_RULES = 100_000
_TOLERANCE = 0.01  # NLTK's.


class GrammarFile(NamedTuple):
    """A grammar, with what messages about it need."""

    grammar: Grammar
    name: str
    lines: dict[str, int]
    """The line of each category's first rule, and of each word's."""
    heights: dict[str, int]
    """The depth of each category's shallowest tree."""
    unused: list[str]
    """Categories that the start symbol does not lead to. `grammar` lacks their rules."""
    doubtful: Sequence[str] = ()
    """Symbols that were taken for words, but may be categories whose rules are missing."""


def read_grammar(lines: Iterable[Line], name: str) -> GrammarFile:
    """The grammar in numbered lines of either notation. `name` is the file, for messages."""
    file = read_rules(list(lines), name)
    if not file.rules:
        raise InputError(f"{name} holds no rules. Write one a line, such as: S -> NP VP [1.0]")
    if len(file.rules) > MAX_RULES:
        raise InputError(f"{name} has over {MAX_RULES:,} rules. Leave out the rare ones.")
    file = file._replace(rules=symbols.without_tags(file, name))
    by_left: dict[str, list[Written]] = {}
    for rule in file.rules:
        by_left.setdefault(rule.left, []).append(rule)
    doubtful = symbols.check(by_left, name)
    for alternatives in by_left.values():
        _check_weights(alternatives, file.probabilities, name)

    rules = [
        Rule(rule.left, tuple(symbol.name for symbol in rule.right), rule.weight or 1.0)
        for rule in file.rules
        if rule.weight != 0
    ]
    where = {symbol.name: rule.line for rule in reversed(file.rules) for symbol in rule.right}
    where |= {left: alternatives[0].line for left, alternatives in by_left.items()}
    start = _start(file, by_left, name)
    used = _reachable(rules, start)
    grammar = Grammar((rule for rule in rules if rule.left in used), start)
    heights = _heights(grammar)
    if len(heights) < len(grammar.expansions):
        culprit = _endless(grammar, heights)
        raise InputError(
            f"{name}, line {where[culprit]}: {culprit} has no way to end: each of its rules leads "
            "to a category that never ends. Add a rule for it without recursion."
        )
    unused = [category for category in by_left if category not in used]
    return GrammarFile(grammar, name, where, heights, unused, doubtful)


def _check_weights(rules: Sequence[Written], probabilities: bool, name: str) -> None:
    left, weights = rules[0].left, [rule.weight for rule in rules if rule.weight is not None]
    bare = next((rule for rule in rules if rule.weight is None), None)
    if not weights:
        return
    if bare:
        raise InputError(
            f"{name}, line {bare.line}: bad weight: a rule for {left} has none, and others have. "
            "Give one to all of them, or to none."
        )
    total = math.fsum(weights)
    if total == 0 or (probabilities and abs(total - 1) > _TOLERANCE + 1e-9):
        raise InputError(
            f"{name}, line {rules[0].line}: bad weights: those of {left} add up to {total:g}. "
            f"Make them add up to {'1' if probabilities else 'more'}."
        )


def _start(file: RuleFile, categories: Collection[str], name: str) -> str:
    if file.start:
        number, start = file.start
        if start not in categories:
            raise InputError(
                f"{name}, line {number}: undefined symbol {start}: no rule rewrites it."
                f"{did_you_mean(start, categories)} Start from a category that has rules."
            )
        return start
    return "ROOT" if "ROOT" in categories and not file.probabilities else file.rules[0].left


def _reachable(rules: Sequence[Rule], start: str) -> set[str]:
    below: dict[str, set[str]] = collections.defaultdict(set)
    for rule in rules:
        below[rule.left].update(rule.right)
    reached, pending = {start}, [start]
    while pending:
        new = below[pending.pop()] - reached
        reached |= new
        pending += new
    return reached


def _heights(grammar: Grammar) -> dict[str, int]:
    """Breadth first from the words: a rule is ready when its last category is."""
    waiting = [set(rule.right) - grammar.words for rule in grammar.rules]
    users = collections.defaultdict(list)
    for index, categories in enumerate(waiting):
        for category in categories:
            users[category].append(index)
    ready = collections.deque((index, 1) for index, needs in enumerate(waiting) if not needs)
    heights: dict[str, int] = {}
    while ready:
        index, height = ready.popleft()
        left = grammar.rules[index].left
        if left not in heights:
            heights[left] = height
            for user in users[left]:
                waiting[user].remove(left)
                if not waiting[user]:
                    ready.append((user, height + 1))
    return heights


def _endless(grammar: Grammar, heights: Collection[str]) -> str:
    """A category on an endless cycle, where the fault is, and not one that only leads there."""
    category = next(left for left in grammar.expansions if left not in heights)
    visited = set()
    while category not in visited:
        visited.add(category)
        right = grammar.expansions[category][0].right
        category = next(s for s in right if s not in heights and s not in grammar.words)
    return category
