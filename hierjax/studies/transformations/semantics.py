"""Meanings: the question study's event semantics, with tense on the verb and number on the noun."""

import functools

from hierjax.grammar.logic import (
    ENTITY,
    EVENT,
    PROPERTY,
    RELATION,
    And,
    Constant,
    Function,
    Lambda,
    Variable,
    normalize,
)
from hierjax.grammar.trees import Tree
from hierjax.studies.questions import semantics
from hierjax.studies.questions.syntax import MCCOY
from hierjax.studies.transformations.syntax import INTRANSITIVE, TRANSITIVE


@functools.cache
def lexicon() -> semantics.Lexicon:
    """Each word's meaning. A past verb means what "did" and its stem do in the question study."""
    entries = dict(semantics.event_lexicon(tense_first=True))
    x, y, e = Variable("x", ENTITY), Variable("y", ENTITY), Variable("e", EVENT)
    did = entries["did"]

    for past, stem in INTRANSITIVE.items():
        entries[past] = did(entries[stem])
    for past, stem in TRANSITIVE.items():
        action = Constant(stem.replace("_", "").capitalize(), Function(EVENT, RELATION))
        entries[past] = Lambda(x, did(Lambda(y, Lambda(e, action(e, y, x)))))
    # Both transformations turn on number, so a meaning must not lose it.
    for singular, plural in zip(MCCOY["N:sg"], MCCOY["N:pl"], strict=True):
        entries[plural] = Lambda(x, And(entries[singular](x), Constant("Plural", PROPERTY)(x)))
    entries["with"] = Lambda(x, Lambda(y, Constant("With", RELATION)(y, x)))
    # A choice function, not a quantifier, so that every noun phrase stays where it is spoken.
    entries["some"] = Constant("Some", Function(PROPERTY, ENTITY))
    return {word: normalize(term) for word, term in entries.items()}


def meaning(tree: Tree) -> list[str]:
    """The tokens of a sentence's meaning, fully reduced."""
    return semantics.meaning(tree, lexicon())
