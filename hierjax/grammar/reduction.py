"""Reduces a term that a user wrote, within limits."""

from hierjax.errors import InputError
from hierjax.grammar import notation
from hierjax.grammar.budget import Budget
from hierjax.grammar.logic import And, Apply, Binder, Not, Term, normalize

MAX_STEPS = 20_000
MAX_NODES = 10_000

_TOO_SLOW = f"the meaning does not reduce within {MAX_STEPS:,} steps. Simplify the terms."
_TOO_LARGE = f"the meaning has over {MAX_NODES:,} parts, or is nested too deeply. Simplify it."


def reduced_tokens(term: Term) -> list[str]:
    """The tokens of the normal form of `term`."""
    try:
        normal = normalize(term, Budget(MAX_STEPS, _TOO_SLOW))
        _check_size(normal)
        return notation.tokens(normal)
    except RecursionError:
        raise InputError(_TOO_LARGE) from None


def _check_size(term: Term) -> None:
    """Reduction shares subterms, so few steps can give more than could ever be written out."""
    pending = [term]
    for count, part in enumerate(pending):
        if isinstance(part, Apply):
            pending += part.function, part.argument
        elif isinstance(part, And):
            pending += part.left, part.right
        elif isinstance(part, (Binder, Not)):
            pending.append(part.body)
        if count > MAX_NODES:
            raise InputError(_TOO_LARGE)
