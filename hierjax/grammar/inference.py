"""From the text of a lambda term to a typed term, by unification.

Where nothing settles a type, it is the one a semanticist would assume: v for a variable named e,
t for what a function returns, and e for the rest, which includes `Mother(x)` in `P(Mother(x))`.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from hierjax.errors import InputError
from hierjax.grammar import logic
from hierjax.grammar.budget import Budget
from hierjax.grammar.logic import ENTITY, EVENT, TRUTH, Function, Term, TermTypeError, Type
from hierjax.grammar.term_syntax import Node, parse_term

_MAX_STEPS = 100_000
_VARIABLE = re.compile(r"[a-z]\d*'*")
_EVENT = re.compile(r"e\d*'*")
_BINDERS: dict[str, Callable[[logic.Variable, Term], Term]] = {
    "λ": logic.Lambda,
    "ι": logic.Iota,
    "∃": logic.Exists,
}


class _Unknown:
    """A type that is yet to be found."""

    value: _Type | None = None


_Type: TypeAlias = "str | _Unknown | tuple[_Type, _Type]"


class _Draft(NamedTuple):
    """A term's type so far, and how to build the term once all types are settled."""

    type: _Type
    build: Callable[[], Term]


def read_term(text: str) -> Term:
    """The term that `text` spells. Raises `InputError` if it is malformed or has no type."""
    try:
        return _Inference().run(parse_term(text))
    except RecursionError:
        raise InputError("the term is nested too deeply. Simplify it.") from None


def _follow(kind: _Type) -> _Type:
    while isinstance(kind, _Unknown) and kind.value is not None:
        kind = kind.value
    return kind


def _head(node: Node) -> Node:
    while node.kind == "apply":
        node = node.children[0]
    return node


class _Inference:
    def __init__(self) -> None:
        self._budget = Budget(_MAX_STEPS, "the term's types are too large. Simplify it.")
        self._constants: dict[str, _Type] = {}
        self._defaults: list[tuple[int, _Type, str]] = []  # The lowest rank wins.

    def run(self, node: Node) -> Term:
        draft = self._infer(node, {})
        for _, kind, default in sorted(self._defaults, key=lambda entry: entry[0]):
            if isinstance(unknown := _follow(kind), _Unknown):
                unknown.value = default
        return draft.build()

    def _infer(self, node: Node, scope: dict[str, _Draft]) -> _Draft:
        if node.kind == "name":
            draft = scope.get(node.name) or self._constant(node)
            if node.type:
                self._unify(draft.type, node.type, node.name)
            return draft
        if node.kind == "apply":
            return self._application(node, scope)
        if node.kind in ("∧", "¬"):
            parts = [self._infer(child, scope) for child in node.children]
            for part in parts:
                self._unify(part.type, TRUTH, f"what {node.kind} applies to")
            connective: Callable[..., Term] = logic.And if node.kind == "∧" else logic.Not
            return _Draft(TRUTH, lambda: connective(*[part.build() for part in parts]))
        return self._binder(node, scope)

    def _constant(self, node: Node) -> _Draft:
        name = node.name
        if name not in self._constants and not node.type and _VARIABLE.fullmatch(name):
            raise InputError(
                f"the variable {name} is not bound. Bind it or, to keep it free, give it a type, "
                f"as in {name}:e."
            )
        kind = self._constants.setdefault(name, _Unknown())
        return _Draft(kind, lambda: logic.Constant(name, self._settled(kind)))

    def _application(self, node: Node, scope: dict[str, _Draft]) -> _Draft:
        function, argument = (self._infer(child, scope) for child in node.children)
        result, head = _Unknown(), _head(node)
        self._unify(function.type, (argument.type, result), head.name or "a function")
        self._defaults.append((1 if head.name in scope else 3, result, TRUTH))
        self._defaults.append((2, argument.type, ENTITY))
        return _Draft(result, lambda: logic.Apply(function.build(), argument.build()))

    def _binder(self, node: Node, scope: dict[str, _Draft]) -> _Draft:
        kind: _Type = node.type or _Unknown()
        if _EVENT.fullmatch(node.name):
            self._defaults.append((0, kind, EVENT))
        variable = logic.Variable(node.name, ENTITY)
        body = self._infer(node.children[0], {**scope, node.name: _Draft(kind, lambda: variable)})
        if node.kind != "λ":
            self._unify(body.type, TRUTH, f"the body of {node.kind}{node.name}")

        def build() -> Term:
            variable.type = self._settled(kind)
            if binder := _BINDERS.get(node.kind):
                return binder(variable, body.build())
            count = 1 if node.kind == "∃!" else int(node.kind.removeprefix("∃="))
            return logic.Exactly(variable, body.build(), count)

        types: dict[str, _Type] = {"λ": (kind, body.type), "ι": kind}
        return _Draft(types.get(node.kind, TRUTH), build)

    def _unify(self, actual: _Type, expected: _Type, role: str) -> None:
        pending = [(actual, expected)]
        while pending:
            self._budget.spend()
            one, other = map(_follow, pending.pop())
            if isinstance(other, _Unknown):
                one, other = other, one
            if one is other:
                continue
            if isinstance(one, _Unknown):
                if self._occurs(one, other):
                    raise TermTypeError(
                        f"{role} is applied to itself, or to what is made from it. Such a term has "
                        "no type, and may never reduce. Rewrite it without self-application."
                    )
                one.value = other
            elif isinstance(one, tuple) and isinstance(other, tuple):
                pending += zip(one, other, strict=True)
            elif one != other:
                raise TermTypeError(
                    f"ill-typed: {role} has type {self._settled(actual, '?')}, and is used as "
                    f"{self._settled(expected, '?')}. Check its arguments and brackets."
                )

    def _occurs(self, unknown: _Unknown, kind: _Type) -> bool:
        self._budget.spend()
        kind = _follow(kind)
        if isinstance(kind, tuple):
            return self._occurs(unknown, kind[0]) or self._occurs(unknown, kind[1])
        return kind is unknown

    def _settled(self, kind: _Type, default: str = ENTITY) -> Type:
        self._budget.spend()
        kind = _follow(kind)
        if isinstance(kind, tuple):
            return Function(self._settled(kind[0], default), self._settled(kind[1], default))
        return default if isinstance(kind, _Unknown) else kind
