"""The two rules for making a question: front the highest node of some kind, or the leftmost."""

from collections.abc import Iterator
from typing import NamedTuple

from hierjax.grammar.trees import Path, Tree


class Question(NamedTuple):
    """What the hierarchical rule gives, and what the linear rule gives if that differs."""

    target: str
    rival: str


def question(tree: Tree, categories: frozenset[str]) -> Question | None:
    """None if the tree has no node to front. Of several that are as high, the leftmost moves."""
    paths = list(_find(tree, (), categories))
    if not paths:
        return None
    highest = min(paths, key=len)
    target = _front(tree, highest)
    linear = target if highest == paths[0] else _front(tree, paths[0])
    return Question(target, "" if linear == target else linear)


def trees(tree: Tree, categories: frozenset[str]) -> list[Tree]:
    """Of the two questions: the moved node joins the rest, and then any question mark does."""
    found, paths = [], list(_find(tree, (), categories))
    for path in (min(paths, key=len), paths[0]) if paths else ():
        start, size, words = tree.place(path), len(tree.at(path).words()), tree.words()
        stop = {len(words) - 1} if words[-1] == "." else set()
        moved = set(range(start, start + size)) - stop
        parts = (_only(tree, own) for own in (moved, set(range(len(words))) - moved - stop))
        clause = Tree("question", tuple(filter(None, parts)))
        found.append(Tree("question", (clause, Tree("?"))) if stop else clause)
    return found


def _only(node: Tree, places: set[int], start: int = 0) -> Tree | None:
    """The tree of the words at `places`."""
    if not node.children:
        return node if start in places else None
    kept = (_only(child, places, start + node.place((n,))) for n, child in enumerate(node.children))
    children = tuple(filter(None, kept))
    return Tree(node.label, children) if children else None


def _find(node: Tree, path: Path, categories: frozenset[str]) -> Iterator[Path]:
    for index, child in enumerate(node.children):
        if child.label in categories:
            yield (*path, index)  # Nothing under it can be higher, or further left.
        elif child.children:
            yield from _find(child, (*path, index), categories)


def _front(tree: Tree, path: Path) -> str:
    # Not `Tree.replace`: a parent left without children would read as a word.
    words, moved, start = tree.words(), tree.at(path).words(), tree.place(path)
    before, after = words[:start], words[start + len(moved) :]
    if not after and moved[-1] == "." and len(moved) > 1:
        after.append(moved.pop())  # The full stop stays at the end.
    words = moved + before + after
    if words[-1] == ".":
        words[-1] = "?"
    return " ".join(words)
