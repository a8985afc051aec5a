"""The meanings of "second blue ball" (Coopmans et al., formulas 1 to 8), and what they pick out."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from hierjax.errors import InputError
from hierjax.grammar.logic import (
    ENTITY,
    PROPERTY,
    RELATION,
    And,
    Constant,
    Exactly,
    Lambda,
    Term,
    Variable,
    normalize,
)
from hierjax.grammar.model import Model, interpret
from hierjax.studies.ordinals.trials import COLOURS

READINGS = ("hierarchical", "linear", "left_branching")
ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh")
SHAPES = ("ball", "triangle")

_PRECEDES = Constant("Precedes", RELATION)


class Item(NamedTuple):
    """One thing in a picture. A picture is a sequence of them, from left to right."""

    colour: str
    shape: str = "ball"


class Phrase(NamedTuple):
    """`Phrase(2, "blue")` is "second blue ball"."""

    ordinal: int
    colour: str
    shape: str = "ball"


@functools.cache
def lexicon() -> Mapping[str, Term]:
    """Each word's meaning. Nouns and colours are properties, and ordinals modify a property."""
    x, y, p = Variable("x", ENTITY), Variable("y", ENTITY), Variable("P", PROPERTY)
    entries: dict[str, Term] = {
        word: Lambda(x, Constant(word.capitalize(), PROPERTY)(x)) for word in (*COLOURS, *SHAPES)
    }
    for earlier, word in enumerate(ORDINALS):
        place = Exactly(y, And(p(y), _PRECEDES(y, x)), earlier)
        entries[word] = Lambda(p, Lambda(x, And(p(x), place)))
    return entries


@functools.cache
def meaning(reading: str, phrase: Phrase) -> Term:
    """The property that `phrase` expresses on `reading`, in normal form."""
    _require(reading, READINGS, "reading")
    _require(phrase.ordinal, range(1, len(ORDINALS) + 1), "ordinal")
    _require(phrase.colour, COLOURS, "colour")
    _require(phrase.shape, SHAPES, "shape")
    words = ORDINALS[phrase.ordinal - 1], phrase.colour, phrase.shape
    ordinal, colour, noun = (lexicon()[word] for word in words)
    # The readings differ only in what the ordinal counts.
    compositions = {
        "hierarchical": ordinal(_modifier(colour)(noun)),
        "linear": _modifier(colour)(ordinal(noun)),
        "left_branching": _modifier(ordinal(colour))(noun),
    }
    return normalize(compositions[reading])


def referent(reading: str, phrase: Phrase, picture: Sequence[Item]) -> int | None:
    """The position, counted from 1, of the item that `phrase` describes, if there is one."""
    model = _model(tuple(picture))
    holds = _denotation(reading, phrase)(model)
    return next(filter(holds, model.domains[ENTITY]), None)  # An ordinal admits at most one.


def _modifier(quality: Term) -> Term:
    """A property used as an intersective adjective. For "blue" this gives formula 2."""
    x, p = Variable("x", ENTITY), Variable("P", PROPERTY)
    return Lambda(p, Lambda(x, And(p(x), quality(x))))


@functools.cache
def _denotation(reading: str, phrase: Phrase) -> Callable[[Model], Any]:
    return interpret(meaning(reading, phrase))


@functools.lru_cache(maxsize=64)  # A picture is usually asked about several times in a row.
def _model(picture: tuple[Item, ...]) -> Model:
    extensions: dict[str, set[int]] = {word: set() for word in (*COLOURS, *SHAPES)}
    for position, (colour, shape) in enumerate(picture, 1):
        _require(colour, COLOURS, "colour")
        _require(shape, SHAPES, "shape")
        extensions[colour].add(position)
        extensions[shape].add(position)
    constants = {word.capitalize(): things.__contains__ for word, things in extensions.items()}
    order = {_PRECEDES.name: lambda y: lambda x: y < x}
    return Model({ENTITY: range(1, len(picture) + 1)}, {**constants, **order})


def _require(value: object, choices: Sequence[object], role: str) -> None:
    if value not in choices:
        raise InputError(f"unknown {role} {value!r}. Choose from {', '.join(map(str, choices))}.")
