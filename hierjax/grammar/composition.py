"""The meaning of any tree, from those of its words, led by their types."""

import functools
from typing import TypeAlias

from hierjax.errors import InputError
from hierjax.grammar.lexicon import Lexicon
from hierjax.grammar.logic import TRUTH, And, Function, Lambda, Term, Type, Variable
from hierjax.grammar.reduction import reduced_tokens
from hierjax.grammar.trees import Tree

# A child's index, or two plans to combine.
_Plan: TypeAlias = "int | tuple[_Plan, _Plan]"


def meaning(tree: Tree, lexicon: Lexicon) -> list[str]:
    """The tokens of a sentence's meaning, fully reduced."""
    try:
        if (term := compose(tree, lexicon)) is None:
            raise InputError("no word means anything. Give one a term.")
        return reduced_tokens(term)
    except InputError as error:
        raise InputError(f"in {_excerpt(tree)!r}, {error}") from None


def compose(node: Tree, lexicon: Lexicon) -> Term | None:
    """The unreduced meaning of a node, or None if none of its words means anything."""
    terms, children = [], []
    for child in node.children:
        term = compose(child, lexicon) if child.children else lexicon[child.label, node.label]
        if term is not None:
            terms.append(term)
            children.append(child)
    if len(terms) < 2:
        return terms[0] if terms else None
    plan = _plan(tuple([term.type for term in terms]))
    if plan is None:
        parts = (f"{_excerpt(c)!r} of type {t.type}" for c, t in zip(children, terms, strict=True))
        raise InputError(
            f"the node {node.label} cannot combine {' and '.join(parts)}. Change a term so that "
            "one part takes its neighbour as argument, or both are predicates of one type."
        )
    return _follow(plan, terms)


@functools.lru_cache(maxsize=10_000)
def _plan(types: tuple[Type, ...]) -> "_Plan | None":
    """How to bracket a node's children: as far to the right as the types allow, [Det [N RC]]."""

    @functools.cache
    def spans(start: int, end: int) -> dict[Type, _Plan]:
        if end - start == 1:
            return {types[start]: start}
        found: dict[Type, _Plan] = {}
        for middle in range(start + 1, end):
            for left, left_plan in spans(start, middle).items():
                for right, right_plan in spans(middle, end).items():
                    if result := _result(left, right):
                        found.setdefault(result, (left_plan, right_plan))
        return found

    return next(iter(spans(0, len(types)).values()), None)


def _result(left: Type, right: Type) -> "Type | None":
    for function, argument in ((left, right), (right, left)):
        if isinstance(function, Function) and function.argument == argument:
            return function.result
    return left if left == right and isinstance(left, Function) and left.result == TRUTH else None


def _follow(plan: _Plan, terms: list[Term]) -> Term:
    if isinstance(plan, int):
        return terms[plan]
    return combine(_follow(plan[0], terms), _follow(plan[1], terms))


def combine(left: Term, right: Term) -> Term:
    """Predicate modification for two properties; else function application, led by the types."""
    if isinstance(left.type, Function):
        if left.type == right.type:
            x = Variable("x", left.type.argument)
            return Lambda(x, And(left(x), right(x)))
        if left.type.argument == right.type:
            return left(right)
    return right(left)


def _excerpt(node: Tree) -> str:
    words = node.words()
    return " ".join(words[:30]) + (" ..." if len(words) > 30 else "")
