"""What a lambda term denotes in a finite model.

A term is turned into Python closures once, so that asking about many models is quick.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from hierjax.errors import InputError
from hierjax.grammar import logic
from hierjax.grammar.logic import Term, Type, Variable


class Model(NamedTuple):
    """The things of each type that is quantified over, and each constant's value, by name.

    A truth value is a bool, and a function takes one argument at a time.
    """

    domains: Mapping[Type, Sequence[Any]]
    constants: Mapping[str, Any]


class UndefinedError(InputError):
    """The term denotes nothing in this model."""


# Takes the model, and the values of the bound variables from the outermost inwards.
_Code: TypeAlias = Callable[[Model, tuple[Any, ...]], Any]


def interpret(term: Term) -> Callable[[Model], Any]:
    """The function from a model to what `term` denotes there. No variable may be free."""
    code = _compile(term, ())
    return lambda model: code(model, ())


def _compile(term: Term, bound: tuple[Variable, ...]) -> _Code:
    if isinstance(term, Variable):
        if term not in bound:
            raise UndefinedError(f"the variable {term.name} is free. Bind it.")
        index = -1 - bound[::-1].index(term)  # The innermost binder wins.
        return lambda model, values: values[index]
    if isinstance(term, logic.Constant):
        return _constant(term.name)
    if isinstance(term, logic.Apply):
        function, argument = _compile(term.function, bound), _compile(term.argument, bound)
        return lambda model, values: function(model, values)(argument(model, values))
    if isinstance(term, logic.And):
        left, right = _compile(term.left, bound), _compile(term.right, bound)
        return lambda model, values: left(model, values) and right(model, values)
    if isinstance(term, logic.Not):
        body = _compile(term.body, bound)
        return lambda model, values: not body(model, values)
    assert isinstance(term, logic.Binder)
    return _binder(term, _compile(term.body, (*bound, term.variable)))


def _constant(name: str) -> _Code:
    def look_up(model: Model, values: tuple[Any, ...]) -> Any:
        try:
            return model.constants[name]
        except KeyError:
            raise UndefinedError(f"the model has no constant {name}. Give it a value.") from None

    return look_up


def _binder(term: logic.Binder, body: _Code) -> _Code:
    kind = term.variable.type

    def witnesses(model: Model, values: tuple[Any, ...]) -> list[Any]:
        if kind not in model.domains:
            raise UndefinedError(f"the model has no things of type {kind}. Give it a domain.")
        return [thing for thing in model.domains[kind] if body(model, (*values, thing))]

    def the_one(model: Model, values: tuple[Any, ...]) -> Any:
        if len(found := witnesses(model, values)) != 1:
            raise UndefinedError(f"ι needs one thing that fits, and the model has {len(found)}.")
        return found[0]

    if isinstance(term, logic.Lambda):
        return lambda model, values: lambda thing: body(model, (*values, thing))
    if isinstance(term, logic.Exists):
        return lambda model, values: bool(witnesses(model, values))
    if isinstance(term, logic.Exactly):
        return lambda model, values: len(witnesses(model, values)) == term.count
    assert isinstance(term, logic.Iota)
    return the_one
