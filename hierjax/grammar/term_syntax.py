"""Reads the text of a lambda term as a tree that has no types yet."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple, NoReturn

from hierjax.errors import InputError
from hierjax.grammar.logic import Function, Type

MAX_TOKENS = 500
MAX_NESTING = 50

_SPELLINGS = {
    **{"\\": "λ", "lambda": "λ", "iota": "ι", "℩": "ι", "exists": "∃"},
    **{"-": "¬", "~": "¬", "&": "∧", "⟨": "<", "⟩": ">"},
}
_COUNTER = re.compile(r"∃(!|=\d{1,6})")
_LACKING = ("∀", "all", "forall", "∨", "|", "→", "=", ">")
_BASIC = tuple("etvsdi")


class Node(NamedTuple):
    """`kind` is "name", "apply", "∧", "¬" or a binder, whose variable `name` and `type` are."""

    kind: str
    children: tuple[Node, ...] = ()
    name: str = ""
    type: Type | None = None


def parse_term(text: str) -> Node:
    """The structure of `text`. A binder reaches as far to the right as it can."""
    parser = _Parser(_tokens(text))
    term = parser.term()
    if parser.peek():
        parser.fail("the end of the term")
    return term


def _in_name(character: str) -> bool:
    """Unlike `\\w`, this takes the vowel signs of Indic scripts."""
    return character in "_'" or unicodedata.category(character)[0] in "LMN"


def _tokens(text: str) -> list[str]:
    found: list[str] = []
    for chunk in text.split():
        start = 0
        while start < len(chunk):
            end = start + 1
            if counter := _COUNTER.match(chunk, start):
                end = counter.end()
            elif _in_name(chunk[start]) and chunk[start] not in "λι":
                while end < len(chunk) and _in_name(chunk[end]):
                    end += 1
            found.append(_SPELLINGS.get(chunk[start:end], chunk[start:end]))
            start = end
            if len(found) > MAX_TOKENS:
                raise InputError(f"the term has over {MAX_TOKENS} symbols. Shorten it.")
    return found


def _is_name(token: str) -> bool:
    return bool(token) and _in_name(token[0]) and token not in ("λ", "ι")


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = tokens
        self._at = 0
        self._nesting = 0

    def peek(self, ahead: int = 0) -> str:
        return "".join(self._tokens[self._at + ahead : self._at + ahead + 1])

    def fail(self, expected: str) -> NoReturn:
        before = " ".join(self._tokens[max(0, self._at - 6) : self._at])
        found = repr(self.peek()) if self.peek() else "nothing"
        lacking = self.peek() in _LACKING or self.peek(-1) in _LACKING[:3]
        raise InputError(
            f"expected {expected}{f' after {before!r}' if before else ''}, and found {found}. "
            + ("Terms have only λ, ι, ∃, ¬ and ∧." if lacking else "An example: λx. Cat(x) ∧ ¬P(x)")
        )

    def term(self) -> Node:
        term = self._operand()
        while self._accept("∧"):
            term = Node("∧", (term, self._operand()))
        return term

    def _accept(self, *tokens: str) -> bool:
        found = self.peek() in tokens
        if found:
            self._at += 1
        return found

    def _expect(self, *tokens: str) -> None:
        if not self._accept(*tokens):
            self.fail(repr(tokens[0]))

    def _name(self, role: str) -> str:
        if not _is_name(name := self.peek()):
            self.fail(role)
        self._at += 1
        return name

    def _descend(self) -> None:
        self._nesting += 1
        if self._nesting > MAX_NESTING:
            raise InputError(f"the term is nested over {MAX_NESTING} deep. Simplify it.")

    def _operand(self) -> Node:
        self._descend()
        token = self.peek()
        if self._accept("¬"):
            term = Node("¬", (self._operand(),))
        elif token in ("λ", "ι") or token.startswith("∃"):
            self._at += 1
            term = self._binder(token)
        else:
            term = self._application()
        self._nesting -= 1
        return term

    def _binder(self, kind: str) -> Node:
        variables = [self._variable()]
        if _COUNTER.fullmatch(kind):
            self._expect("[")
            body = self.term()
            self._expect("]")
        else:
            while _is_name(self.peek()):
                variables.append(self._variable())
            self._expect(".", ":")
            body = self.term()
        for name, annotation in reversed(variables):
            body = Node(kind, (body,), name, annotation)
        return body

    def _variable(self) -> tuple[str, Type | None]:
        name = self._name("a variable")
        # A colon brings a type in `∃x:e. P(x)`, and the body in `∃x: P(x)`.
        typed = self.peek(1) == "<" or (self.peek(1) in _BASIC and self.peek(2) != "(")
        return name, self._type() if typed and self._accept(":") else None

    def _application(self) -> Node:
        if (opening := self.peek()) in ("(", "["):
            self._at += 1
            term = self.term()
            self._expect(")" if opening == "(" else "]")
        else:
            name = self._name("a term")
            term = Node("name", (), name, self._type() if self._accept(":") else None)
        while self._accept("("):
            term = Node("apply", (term, self.term()))
            while self._accept(","):
                term = Node("apply", (term, self.term()))
            self._expect(")")
        return term

    def _type(self) -> Type:
        if self._accept(*_BASIC):
            return self.peek(-1)
        if not self._accept("<"):
            self.fail("a type (e, t, v, s, d, i, or a pair such as <e,t>)")
        self._descend()
        argument = self._type()
        self._expect(",")
        result = self._type()
        self._expect(">")
        self._nesting -= 1
        return Function(argument, result)
