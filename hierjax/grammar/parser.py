"""A memoized top-down parser, for grammars without left recursion."""

import functools
from collections.abc import Sequence

from hierjax.errors import InputError, did_you_mean
from hierjax.grammar.pcfg import Grammar
from hierjax.grammar.trees import Tree


def parse(grammar: Grammar, words: Sequence[str]) -> Tree:
    """The one derivation of `words`. Raises `InputError` if there is none, or several."""
    for word in words:
        if word not in grammar.words:
            hint = did_you_mean(word.lower(), grammar.words)
            known = " ".join(sorted(grammar.words))
            raise InputError(f"unknown word {word!r}.{hint or f' The grammar knows: {known}'}")

    reached = 0

    @functools.cache
    def derive(symbol: str, start: int) -> list[tuple[Tree, int]]:
        """Each derivation of `symbol` that begins at `start`, with its end."""
        nonlocal reached
        if symbol in grammar.words:
            if start == len(words) or words[start] != symbol:
                return []
            reached = max(reached, start + 1)
            return [(Tree(symbol), start + 1)]
        found = []
        for rule in grammar.expansions[symbol]:
            partial: list[tuple[tuple[Tree, ...], int]] = [((), start)]
            for child in rule.right:
                partial = [
                    ((*done, tree), end)
                    for done, middle in partial
                    for tree, end in derive(child, middle)
                ]
            found += [(Tree(symbol, children), end) for children, end in partial]
        return found

    trees = [tree for tree, end in derive(grammar.start, 0) if end == len(words)]
    if len(trees) == 1:
        return trees[0]
    if trees:
        raise InputError(f"the sentence has {len(trees)} derivations; reword it to have one.")
    if reached == len(words):
        raise InputError("the sentence ends too early; complete it.")
    raise InputError(
        f"not a sentence of the grammar: word {reached + 1}, {words[reached]!r}, cannot stand "
        "there. Check word order and agreement."
    )
