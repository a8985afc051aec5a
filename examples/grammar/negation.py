"""Negation for german.pcfg: `nicht` follows the main clause's modal, or else the first modal."""

from collections.abc import Iterator

from hierjax.grammar.trees import Path, Tree

MARKER = "NEG"


def hierarchical(tree: Tree) -> Tree:
    return negate(tree, min(modals(tree), key=len))


def linear(tree: Tree) -> Tree:
    return negate(tree, next(modals(tree)))


def negate(tree: Tree, path: Path) -> Tree:
    return tree.replace(path, tree.at(path), Tree("nicht"))


def modals(node: Tree) -> Iterator[Path]:
    """Where they are, from left to right."""
    for index, child in enumerate(node.children):
        if child.label == "Modal":
            yield (index,)
        yield from ((index, *path) for path in modals(child))
