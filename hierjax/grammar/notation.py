"""Writes a lambda term as tokens, one for each symbol."""

import itertools
from collections.abc import Iterator

from hierjax.grammar.logic import And, Apply, Constant, Iota, Lambda, Not, Term, Variable


def tokens(term: Term) -> list[str]:
    """The tokens of `term`.

    Binders are named x, y, z, w, x', y' ... from left to right; a free variable keeps its name.
    Conjunctions are flat, `P(a)(b)` is `P ( a , b )`, and a binder reaches to the end of its
    argument. Other brackets appear only where the term could not be read without them.
    """
    writer = _Writer(reserved=frozenset())
    writer.write(term)
    if not writer.free.isdisjoint(writer.used):
        writer = _Writer(reserved=frozenset(writer.free))
        writer.write(term)
    return writer.tokens


def _binder_names(reserved: frozenset[str]) -> Iterator[str]:
    names = (letter + "'" * primes for primes in itertools.count() for letter in "xyzw")
    return (name for name in names if name not in reserved)


class _Writer:
    def __init__(self, reserved: frozenset[str]) -> None:
        self.tokens: list[str] = []
        self.free: set[str] = set()
        self.used: set[str] = set()
        self._bound: dict[Variable, str] = {}
        self._names = _binder_names(reserved)

    def write(self, term: Term) -> None:
        if isinstance(term, Apply):
            self._application(term)
        elif isinstance(term, Variable) and term in self._bound:
            self.tokens.append(self._bound[term])
        elif isinstance(term, (Variable, Constant)):
            self.free.add(term.name)
            self.tokens.append(term.name)
        elif isinstance(term, And):
            self.write(term.left)
            self.tokens.append("∧")
            self.write(term.right)
        elif isinstance(term, Not):
            self.tokens.append("¬")
            self._operand(term.body, bracket=isinstance(term.body, And))
        else:
            assert isinstance(term, (Lambda, Iota))
            self._binder(term)

    def _application(self, term: Term) -> None:
        arguments = []
        while isinstance(term, Apply):
            arguments.append(term.argument)
            term = term.function
        self._operand(term, bracket=isinstance(term, (Lambda, Iota)))
        for index, argument in enumerate(reversed(arguments)):
            self.tokens.append("," if index else "(")
            self.write(argument)
        self.tokens.append(")")

    def _binder(self, term: Lambda | Iota) -> None:
        name, outer = next(self._names), self._bound
        self.used.add(name)
        self.tokens += ["λ" if isinstance(term, Lambda) else "ι", name, "."]
        self._bound = {**outer, term.variable: name}
        self.write(term.body)
        self._bound = outer

    def _operand(self, term: Term, bracket: bool) -> None:
        if bracket:
            self.tokens.append("(")
        self.write(term)
        if bracket:
            self.tokens.append(")")
