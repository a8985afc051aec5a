"""The syntactic tasks of Yedetore & Kim's section 6.3: a sentence with brackets added."""

import functools

from hierjax.grammar.trees import Path, Tree
from hierjax.studies.questions import syntax


def main_aux(tree: Tree) -> list[str]:
    """`the newt ( does ) sleep .`"""
    return _marked(tree, syntax.main_auxiliary(tree))


def main_verb(tree: Tree) -> list[str]:
    """`the newt does ( sleep ) .`"""
    *phrase, auxiliary = syntax.main_auxiliary(tree)
    return _marked(tree, (*phrase, auxiliary + 1))


def _marked(tree: Tree, path: Path) -> list[str]:
    return tree.replace(path, Tree("("), tree.at(path), Tree(")")).words()


def parse(node: Tree) -> list[str]:
    """`[ [ [ the newt ] [ does sleep ] ] . ]`, bracketed as in McCoy et al. (2020).

    Phrases branch to the right, except that a determiner joins its noun before any modifier does.
    """
    if len(node.children) < 2:
        return node.words()
    parts = [parse(child) for child in node.children]
    if syntax.category(node) == "NP":
        return functools.reduce(_join, parts)
    return functools.reduce(lambda right, left: _join(left, right), reversed(parts))


def _join(left: list[str], right: list[str]) -> list[str]:
    return ["[", *left, *right, "]"]
