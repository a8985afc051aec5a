"""Weighted context-free grammars: sampling and counting derivations."""

import bisect
import functools
import itertools
import math
import random
from collections.abc import Iterable
from typing import NamedTuple

from hierjax.grammar.trees import Tree


class Rule(NamedTuple):
    """`left` rewrites as `right`, in proportion to `weight` among the rules for `left`."""

    left: str
    right: tuple[str, ...]
    weight: float = 1.0


class Grammar:
    """A set of rules. A symbol that no rule rewrites is a word."""

    def __init__(self, rules: Iterable[Rule], start: str = "ROOT") -> None:
        self.rules = tuple(rules)
        self.start = start
        self.expansions: dict[str, list[Rule]] = {}
        for rule in self.rules:
            self.expansions.setdefault(rule.left, []).append(rule)
        symbols = {symbol for rule in self.rules for symbol in rule.right}
        self.words = frozenset(symbols - self.expansions.keys())
        self._choices = {
            left: (
                list(itertools.accumulate(rule.weight for rule in rules)),
                [self._prebuilt(rule) or rule for rule in rules],
            )
            for left, rules in self.expansions.items()
        }

    def _prebuilt(self, rule: Rule) -> Tree | None:
        """The one tree of a rule that yields only words. Sharing it saves time and memory."""
        if self.words.issuperset(rule.right):
            return Tree(rule.left, tuple(map(Tree, rule.right)))
        return None

    def sample(self, rng: random.Random, symbol: str | None = None) -> Tree:
        """Draws a derivation of `symbol`, by default the start symbol."""
        symbol = symbol or self.start
        if symbol in self.words:
            return Tree(symbol)
        bounds, choices = self._choices[symbol]
        # `random()` is the only method whose stream Python promises to keep across versions.
        choice = choices[bisect.bisect(bounds, rng.random() * bounds[-1])]
        if isinstance(choice, Tree):
            return choice
        return Tree(symbol, tuple([self.sample(rng, child) for child in choice.right]))

    def count(self) -> int:
        """The number of derivations. The grammar must not be recursive."""

        @functools.cache
        def derivations(symbol: str) -> int:
            if symbol in self.words:
                return 1
            return sum(math.prod(map(derivations, rule.right)) for rule in self.expansions[symbol])

        return derivations(self.start)
