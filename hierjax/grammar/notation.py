"""Writes a lambda term as tokens, one for each symbol."""

import itertools
from collections.abc import Iterator

from hierjax.grammar import logic
from hierjax.grammar.logic import Binder, Term, Variable

_BINDERS = {logic.Lambda: ("λ", "."), logic.Iota: ("ι", "."), logic.Exists: ("∃", ":")}


def tokens(term: Term) -> list[str]:
    """The tokens of `term`.

    Binders are named x, y, z, w, x', y' ... from left to right, and those of events e, e', e'' ...
    A free variable keeps its name. Conjunctions are flat, `P(a)(b)` is `P ( a , b )`, and a binder
    reaches to the end of its argument, but for a counting quantifier, whose scope is in square
    brackets. Other brackets appear only where the term could not be read without them.
    """
    writer = _Writer(reserved=frozenset())
    writer.write(term)
    if not writer.free.isdisjoint(writer.used):
        writer = _Writer(reserved=frozenset(writer.free))
        writer.write(term)
    return writer.tokens


def _binder_names(letters: str, reserved: frozenset[str]) -> Iterator[str]:
    names = (letter + "'" * primes for primes in itertools.count() for letter in letters)
    return (name for name in names if name not in reserved)


class _Writer:
    def __init__(self, reserved: frozenset[str]) -> None:
        self.tokens: list[str] = []
        self.free: set[str] = set()
        self.used: set[str] = set()
        self._bound: dict[Variable, str] = {}
        self._names = _binder_names("xyzw", reserved)
        self._event_names = _binder_names("e", reserved)

    def write(self, term: Term) -> None:
        if isinstance(term, logic.Apply):
            self._application(term)
        elif isinstance(term, Variable) and term in self._bound:
            self.tokens.append(self._bound[term])
        elif isinstance(term, (Variable, logic.Constant)):
            self.free.add(term.name)
            self.tokens.append(term.name)
        elif isinstance(term, logic.And):
            self.write(term.left)
            self.tokens.append("∧")
            self.write(term.right)
        elif isinstance(term, logic.Not):
            self.tokens.append("¬")
            self._operand(term.body, bracket=isinstance(term.body, (logic.And, logic.Exists)))
        else:
            assert isinstance(term, Binder)
            self._binder(term)

    def _application(self, term: Term) -> None:
        arguments = []
        while isinstance(term, logic.Apply):
            arguments.append(term.argument)
            term = term.function
        self._operand(term, bracket=isinstance(term, Binder))
        for index, argument in enumerate(reversed(arguments)):
            self.tokens.append("," if index else "(")
            self.write(argument)
        self.tokens.append(")")

    def _binder(self, term: Binder) -> None:
        names = self._event_names if term.variable.type == logic.EVENT else self._names
        name, outer = next(names), self._bound
        if isinstance(term, logic.Exactly):
            symbol, separator = "∃!" if term.count == 1 else f"∃={term.count}", "["
        else:
            symbol, separator = _BINDERS[type(term)]
        self.used.add(name)
        self.tokens += [symbol, name, separator]
        self._bound = {**outer, term.variable: name}
        self.write(term.body)
        self._bound = outer
        if isinstance(term, logic.Exactly):
            self.tokens.append("]")

    def _operand(self, term: Term, bracket: bool) -> None:
        if bracket:
            self.tokens.append("(")
        self.write(term)
        if bracket:
            self.tokens.append(")")
