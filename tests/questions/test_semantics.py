import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.sem import logic

from hierjax.errors import InputError
from hierjax.grammar.parser import parse
from hierjax.studies.questions import semantics, syntax

GRAMMAR = syntax.grammar()


def meaning(sentence, grammar=GRAMMAR):
    return " ".join(semantics.meaning(parse(grammar, sentence.split())))


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("the newt does sleep .", "Sleep ( ι x . Newt ( x ) )"),
        ("the newts do sleep .", "Sleep ( ι x . Newt ( x ) )"),
        (
            "the newts who do swim don't admire the yak .",
            "¬ Admire ( ι x . Newt ( x ) ∧ Swim ( x ) , ι y . Yak ( y ) )",
        ),
        (
            "my yak by her raven does wait .",
            "Wait ( ι x . Yak ( x ) ∧ By ( x , ι y . Raven ( y ) ∧ Poss ( v , y ) ∧ Female ( v ) )"
            " ∧ Poss ( Speaker , x ) )",
        ),
        (
            "the yak that our ravens don't amuse does eat .",
            "Eat ( ι x . Yak ( x ) ∧ ¬ Amuse ( ι y . Raven ( y ) ∧ Poss ( Speaker , y )"
            " ∧ Poss ( Addressee , y ) , x ) )",
        ),
        # The paper's Table 1, with words that are in the vocabulary.
        (
            "the newts do admire the yak by the zebra .",
            "Admire ( ι x . Newt ( x ) , ι y . Yak ( y ) ∧ By ( y , ι z . Zebra ( z ) ) )",
        ),
        (
            "the newts do admire the yak who doesn't swim .",
            "Admire ( ι x . Newt ( x ) , ι y . Yak ( y ) ∧ ¬ Swim ( y ) )",
        ),
    ],
)
def test_known_meanings(sentence, expected):
    assert meaning(sentence) == expected


def test_some_has_no_meaning():
    with pytest.raises(InputError, match="'some' has no meaning"):
        meaning("some newt does sleep .", syntax.grammar(syntax.EVERY_WORD))


class Oracle:
    """Reads words left to right, with neither our parser nor our terms. NLTK does the reducing."""

    POSSESSORS = {  # noqa: RUF012
        "the": "",
        "my": "& Poss(Speaker,x)",
        "your": "& Poss(Addressee,x)",
        "our": "& Poss(Speaker,x) & Poss(Addressee,x)",
        "her": "& Poss(v,x) & Female(v)",
    }

    def __init__(self, words):
        self.words = list(words)

    def take(self):
        return self.words.pop(0)

    def next_is(self, *classes):
        return any(self.words[0] in syntax.VOCABULARY[name] for name in classes)

    def relation(self):
        return read(rf"\x y.{self.take().capitalize()}(y,x)")

    def auxiliary(self):
        return read(r"\P x.-P(x)" if self.take().endswith("n't") else r"\P x.P(x)")

    def noun_phrase(self):
        determiner = read(rf"\F.iota x.(F(x) {self.POSSESSORS[self.take()]})")
        word = self.take()
        (singular,) = (noun for noun in syntax.VOCABULARY["N:sg"] if word.startswith(noun))
        noun, both = read(rf"\x.{singular.capitalize()}(x)"), read(r"\F G x.(F(x) & G(x))")
        if self.next_is("Prep"):
            noun = both(noun)(self.relation()(self.noun_phrase()))
        elif self.next_is("Rel"):
            self.take()
            if self.next_is("Det"):
                subject = self.noun_phrase()
                clause = self.auxiliary()(self.relation()(read("t")))(subject)
                noun = both(noun)(logic.LambdaExpression(logic.Variable("t"), clause))
            else:
                noun = both(noun)(self.verb_phrase())
        return determiner(noun)

    def verb_phrase(self):
        auxiliary = self.auxiliary()
        if self.next_is("V:intrans"):
            return auxiliary(read(rf"\x.{self.take().capitalize()}(x)"))
        return auxiliary(self.relation()(self.noun_phrase()))

    def sentence(self):
        subject = self.noun_phrase()
        return self.verb_phrase()(subject).simplify()


read = logic.Expression.fromstring


def canonical(expression, bound=()):
    """Nested tuples, with conjunctions flat and bound variables as distances to their binders."""
    if isinstance(expression, logic.IotaExpression):
        return "iota", canonical(expression.term, (expression.variable, *bound))
    if isinstance(expression, logic.AndExpression):
        parts = [canonical(side, bound) for side in (expression.first, expression.second)]
        return "and", *(item for p in parts for item in (p[1:] if p[0] == "and" else [p]))
    if isinstance(expression, logic.NegatedExpression):
        return "not", canonical(expression.term, bound)
    if isinstance(expression, logic.ApplicationExpression):
        return str(expression.pred), *(canonical(arg, bound) for arg in expression.args)
    variable = expression.variable
    return bound.index(variable) if variable in bound else variable.name


def in_nltk_notation(tokens):
    """Brackets each description's body, which for us runs to the end of its argument."""
    written, open_binder = [], [False]
    for token in tokens:
        if token in ",)" and open_binder[-1]:
            written.append(")")
            open_binder[-1] = False
        if token == "(":
            open_binder.append(False)
        elif token == ")":
            open_binder.pop()
        elif token == ".":
            open_binder[-1] = True
        written.append({"ι": "iota", "∧": "&", "¬": "-", ".": ".("}.get(token, token))
    return read(" ".join(written))


@settings(max_examples=400)
@given(st.integers())
def test_meanings_agree_with_nltk(seed):
    tree = GRAMMAR.sample(random.Random(seed))
    ours = in_nltk_notation(semantics.meaning(tree))
    assert canonical(ours) == canonical(Oracle(tree.words()).sentence())
