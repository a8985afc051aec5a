"""The syntactic tasks of Yedetore & Kim's section 6.3: a sentence with brackets added."""

import functools

from hierjax.data.pairs import Pair
from hierjax.grammar import skeletons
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


def bracket(pair: Pair, needs_rival: bool) -> Pair | None:
    """A pair of this grammar with its trees. A question is `[ [ does [ the newt sleep ] ] ? ]`."""
    if not (tree := skeletons.recognize(syntax.ANY_DATASET, pair.sentence.split())):
        return None
    source, target, rival = parse(tree), pair.target.split(), pair.rival.split()
    right, linear = (_question(rule(tree)) for rule in syntax.RULES)
    if target == _bare(right) and needs_rival and not rival and linear != right:
        rival = _bare(linear)
    known = {tuple(_bare(words)): words for words in (linear, right, source)}
    target, rival = (known.get(tuple(words), words) for words in (target, rival))
    return Pair(" ".join([*source, pair.marker]), " ".join(target), " ".join(rival), *pair[3:])


def _question(tree: Tree) -> list[str]:
    return functools.reduce(_join, map(parse, tree.children))


def _bare(words: list[str]) -> list[str]:
    return [word for word in words if word not in "[]"]
