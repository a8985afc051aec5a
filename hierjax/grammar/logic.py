"""The simply typed lambda calculus, with negation, conjunction, description and quantifiers.

Terms are checked as they are built, so an ill-typed term cannot exist, and every term has a
normal form. `normalize` finds it by evaluation: it runs a term as a Python closure and reads the
result back with fresh variables, so that substitution can never capture.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from hierjax.errors import InputError
from hierjax.grammar.budget import Budget


class Function(NamedTuple):
    """The type of functions from `argument` to `result`."""

    argument: Type
    result: Type

    def __str__(self) -> str:
        return f"<{self.argument},{self.result}>"


Type: TypeAlias = "str | Function"
ENTITY = "e"
EVENT = "v"
TRUTH = "t"
PROPERTY = Function(ENTITY, TRUTH)
RELATION = Function(ENTITY, PROPERTY)


class TermTypeError(InputError):
    """Terms were combined whose types do not fit."""


def _require(actual: Type, expected: Type, role: str) -> None:
    if actual != expected:
        raise TermTypeError(f"{role} must have type {expected}, not {actual}.")


class Term:
    """Any term. Calling one applies it to each argument in turn."""

    __slots__ = ()
    type: Type

    def __call__(self, *arguments: Term) -> Term:
        term = self
        for argument in arguments:
            term = Apply(term, argument)
        return term


@dataclass(slots=True, eq=False)
class Variable(Term):
    """A variable. Its identity, not its name, says which binder it belongs to."""

    name: str
    type: Type


@dataclass(slots=True)
class Constant(Term):
    """A predicate or an individual."""

    name: str
    type: Type


@dataclass(slots=True)
class Apply(Term):
    """`function(argument)`."""

    function: Term
    argument: Term
    type: Type = field(init=False)

    def __post_init__(self) -> None:
        signature = self.function.type
        if not isinstance(signature, Function):
            raise TermTypeError(f"a term of type {signature} takes no argument.")
        _require(self.argument.type, signature.argument, "the argument")
        self.type = signature.result


@dataclass(slots=True)
class Binder(Term):
    """A term that binds `variable` in `body`."""

    variable: Variable
    body: Term
    type: Type = field(init=False)


@dataclass(slots=True)
class Lambda(Binder):
    """`λ variable . body`."""

    def __post_init__(self) -> None:
        self.type = Function(self.variable.type, self.body.type)


@dataclass(slots=True)
class Iota(Binder):
    """`ι variable . body`: the one thing of which `body` holds."""

    def __post_init__(self) -> None:
        _require(self.body.type, TRUTH, "the body of ι")
        self.type = self.variable.type


@dataclass(slots=True)
class Exists(Binder):
    """`∃ variable : body`."""

    def __post_init__(self) -> None:
        _require(self.body.type, TRUTH, "the body of ∃")
        self.type = TRUTH


@dataclass(slots=True)
class Exactly(Binder):
    """`∃=count variable [ body ]`: `body` holds of just so many things. `∃!` is `∃=1`."""

    count: int

    def __post_init__(self) -> None:
        _require(self.body.type, TRUTH, "the body of ∃=")
        self.type = TRUTH


@dataclass(slots=True)
class Not(Term):
    """`¬ body`."""

    body: Term
    type: Type = field(init=False, default=TRUTH)

    def __post_init__(self) -> None:
        _require(self.body.type, TRUTH, "a negated term")


@dataclass(slots=True)
class And(Term):
    """`left ∧ right`."""

    left: Term
    right: Term
    type: Type = field(init=False, default=TRUTH)

    def __post_init__(self) -> None:
        _require(self.left.type, TRUTH, "a conjunct")
        _require(self.right.type, TRUTH, "a conjunct")


class _Closure(NamedTuple):
    """A function value: a lambda, and the values of the variables that are free in it."""

    term: Lambda
    scope: _Scope


_Value: TypeAlias = "Term | _Closure"
_Scope: TypeAlias = "dict[Variable, _Value]"


def normalize(term: Term, budget: Budget | None = None) -> Term:
    """The beta-normal form of `term`. A short term can have a vast one: give users' a `budget`."""
    budget = budget or Budget(math.inf, "")
    return _read_back(_evaluate(term, {}, budget), budget)


def _evaluate(term: Term, scope: _Scope, budget: Budget) -> _Value:
    if isinstance(term, Variable):
        return scope.get(term, term)
    if isinstance(term, Apply):
        function = _evaluate(term.function, scope, budget)
        argument = _evaluate(term.argument, scope, budget)
        if isinstance(function, _Closure):
            budget.spend()
            inner = function.term
            return _evaluate(inner.body, {**function.scope, inner.variable: argument}, budget)
        return Apply(function, _read_back(argument, budget))
    if isinstance(term, Constant):
        return term
    if isinstance(term, Lambda):
        return _Closure(term, scope)
    if isinstance(term, And):
        left, right = _evaluate(term.left, scope, budget), _evaluate(term.right, scope, budget)
        return And(_read_back(left, budget), _read_back(right, budget))
    if isinstance(term, Binder):
        return _rebind(term, scope, budget)
    assert isinstance(term, Not)
    return Not(_read_back(_evaluate(term.body, scope, budget), budget))


def _read_back(value: _Value, budget: Budget) -> Term:
    return _rebind(value.term, value.scope, budget) if isinstance(value, _Closure) else value


def _rebind(term: Binder, scope: _Scope, budget: Budget) -> Term:
    budget.spend()
    fresh = Variable(term.variable.name, term.variable.type)
    body = _read_back(_evaluate(term.body, {**scope, term.variable: fresh}, budget), budget)
    if isinstance(term, Exactly):
        return Exactly(fresh, body, term.count)
    return type(term)(fresh, body)
