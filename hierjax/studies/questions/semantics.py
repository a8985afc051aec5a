"""Meanings: Yedetore & Kim's lexicons (Appendix C.3, section 6.1), composed over trees."""

import functools
from collections.abc import Mapping

from hierjax.errors import InputError
from hierjax.grammar import notation
from hierjax.grammar.composition import combine
from hierjax.grammar.logic import (
    ENTITY,
    EVENT,
    PROPERTY,
    RELATION,
    TRUTH,
    And,
    Constant,
    Exists,
    Function,
    Iota,
    Lambda,
    Not,
    Term,
    Variable,
    normalize,
)
from hierjax.grammar.trees import Tree
from hierjax.studies.questions.syntax import VOCABULARY, category

Lexicon = Mapping[str, Term]


@functools.cache
def lexicon() -> Lexicon:
    """Each word's meaning. As in the paper, a plural means what its singular does."""
    x, y, f = Variable("x", ENTITY), Variable("y", ENTITY), Variable("f", PROPERTY)
    her = Variable("v", ENTITY)
    poss, female = Constant("Poss", RELATION), Constant("Female", PROPERTY)
    mine, yours = poss(Constant("Speaker", ENTITY), x), poss(Constant("Addressee", ENTITY), x)

    def determiner(*conditions: Term) -> Term:
        return Lambda(f, Iota(x, functools.reduce(And, conditions, f(x))))

    entries = {
        "the": determiner(),
        "my": determiner(mine),
        "your": determiner(yours),
        "our": determiner(mine, yours),
        "her": determiner(poss(her, x), female(her)),
    }
    for word in ("does", "do"):
        entries[word] = Lambda(f, Lambda(x, f(x)))
        entries[word + "n't"] = Lambda(f, Lambda(x, Not(f(x))))
    for word in (*VOCABULARY["N:sg"], *VOCABULARY["V:intrans"]):
        entries[word] = Lambda(x, Constant(word.capitalize(), PROPERTY)(x))
    for singular, plural in zip(VOCABULARY["N:sg"], VOCABULARY["N:pl"], strict=True):
        entries[plural] = entries[singular]
    for word in (*VOCABULARY["V:trans"], *VOCABULARY["Prep"]):
        entries[word] = Lambda(x, Lambda(y, Constant(word.capitalize(), RELATION)(y, x)))
    return entries


@functools.cache
def event_lexicon(tense_first: bool) -> Lexicon:
    """Verbs take an event, which the auxiliary binds and places in time. There is no negation."""
    of_event = Function(EVENT, TRUTH)
    x, y, e = Variable("x", ENTITY), Variable("y", ENTITY), Variable("e", EVENT)
    verb = Variable("P", Function(ENTITY, of_event))

    entries = {word: term for word, term in lexicon().items() if not word.endswith("n't")}
    for word, tense in (("does", "Pres"), ("do", "Pres"), ("did", "Past")):
        time, action = Constant(tense, of_event)(e), verb(x, e)
        body = And(time, action) if tense_first else And(action, time)
        entries[word] = Lambda(verb, Lambda(x, Exists(e, body)))
    for word in VOCABULARY["V:intrans"]:
        predicate = Constant(word.capitalize(), Function(EVENT, PROPERTY))
        entries[word] = Lambda(x, Lambda(e, predicate(e, x)))
    for word in VOCABULARY["V:trans"]:
        predicate = Constant(word.capitalize(), Function(EVENT, RELATION))
        entries[word] = Lambda(x, Lambda(y, Lambda(e, predicate(e, y, x))))
    return entries


def meaning(tree: Tree, words: Lexicon | None = None) -> list[str]:
    """The tokens of a sentence's meaning, fully reduced. The lexicon defaults to Appendix C.3's."""
    return notation.tokens(normalize(compose(tree, words or lexicon())))


def compose(node: Tree, words: Lexicon) -> Term:
    """The unreduced meaning of a node, from the meanings of its children."""
    kind = category(node)
    if kind == "ROOT":
        return compose(node.children[0], words)
    if kind == "RC":
        return _relative_clause(node, words)
    if len(node.children) == 1:
        word = node.children[0].label
        if word not in words:
            raise InputError(f"{word!r} has no meaning in this lexicon of the paper's; replace it.")
        return words[word]
    return _combine_all([compose(child, words) for child in node.children])


def _relative_clause(node: Tree, words: Lexicon) -> Term:
    """Puts a trace in the gap and abstracts over it. The relative pronoun adds nothing."""
    trace = Variable("t", ENTITY)
    parts = [compose(child, words) for child in node.children[1:]]
    clause = [*parts, trace] if node.label == "RC:object_gap" else [trace, *parts]
    return Lambda(trace, _combine_all(clause))


def _combine_all(parts: list[Term]) -> Term:
    """Every phrase branches to the right: [Det [N RC]], [Aux [V NP]]."""
    return functools.reduce(lambda right, left: combine(left, right), reversed(parts))
