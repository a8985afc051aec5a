import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from nltk.sem import logic

from hierjax.errors import InputError
from hierjax.grammar.parser import parse
from hierjax.studies.questions import semantics, syntax

GRAMMAR, TENSED = syntax.grammar(), syntax.grammar(syntax.WITH_TENSE)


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


@pytest.mark.parametrize(
    ("tense_first", "expected"),
    [
        (
            True,
            "∃ e : Past ( e ) ∧ Admire ( e , ι x . Newt ( x ) ∧ ∃ e' : Pres ( e' )"
            " ∧ Swim ( e' , x ) , ι y . Yak ( y ) )",
        ),
        (
            False,
            "∃ e : Admire ( e , ι x . Newt ( x ) ∧ ∃ e' : Swim ( e' , x ) ∧ Pres ( e' ) ,"
            " ι y . Yak ( y ) ) ∧ Past ( e )",
        ),
    ],
)
def test_the_papers_examples_8_and_10_with_words_of_the_vocabulary(tense_first, expected):
    tree = parse(TENSED, "the newts who do swim did admire the yak .".split())
    assert " ".join(semantics.meaning(tree, semantics.event_lexicon(tense_first))) == expected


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

    def intransitive(self):
        return read(rf"\x.{self.take().capitalize()}(x)")

    transitive = relation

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
                clause = self.auxiliary()(self.transitive()(read("t")))(subject)
                noun = both(noun)(logic.LambdaExpression(logic.Variable("t"), clause))
            else:
                noun = both(noun)(self.verb_phrase())
        return determiner(noun)

    def verb_phrase(self):
        auxiliary = self.auxiliary()
        if self.next_is("V:intrans"):
            return auxiliary(self.intransitive())
        return auxiliary(self.transitive()(self.noun_phrase()))

    def sentence(self):
        subject = self.noun_phrase()
        return self.verb_phrase()(subject).simplify()


class EventOracle(Oracle):
    def __init__(self, words, tense_first):
        super().__init__(words)
        self.order = 1 if tense_first else -1

    def intransitive(self):
        return read(rf"\x e.{self.take().capitalize()}(e,x)")

    def transitive(self):
        return read(rf"\x y e.{self.take().capitalize()}(e,y,x)")

    def auxiliary(self):
        parts = ["Past(e)" if self.take() == "did" else "Pres(e)", "P(x,e)"]
        return read(rf"\P x.exists e.({' & '.join(parts[:: self.order])})")


read = logic.Expression.fromstring


def widened(expression):
    """Lets an ∃ reach over later conjuncts, as flat printing does. They never mention its event."""
    if isinstance(expression, logic.AndExpression):
        first, second = widened(expression.first), widened(expression.second)
        if isinstance(first, logic.ExistsExpression):
            assert first.variable not in second.free()
            return logic.ExistsExpression(first.variable, first.term & second)
        if isinstance(first, logic.AndExpression):
            return first.first & widened(first.second & second)
    return expression


def canonical(expression, bound=()):
    """Nested tuples, with conjunctions flat and bound variables as distances to their binders."""
    expression = widened(expression)
    if isinstance(expression, logic.QuantifiedExpression):
        return expression.getQuantifier(), canonical(expression.term, (expression.variable, *bound))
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
    """Brackets each binder's body: for us, to the end of the argument or of a bracket of ours."""
    spellings = {"ι": "iota", "∃": "exists", "∧": "&", "¬": "-", ".": ".(", ":": ".("}
    written, open_binders = [], [0]
    for token in tokens:
        if token in ",)":
            written.append(")" * open_binders[-1])
            open_binders[-1] = 0
        if token == "(":
            open_binders.append(0)
        elif token == ")":
            open_binders.pop()
        elif token in ".:":
            open_binders[-1] += 1
        written.append(spellings.get(token, token.replace("'", "1")))
    return read(" ".join(written) + ")" * open_binders[0])


@settings(max_examples=400)
@given(st.integers())
def test_meanings_agree_with_nltk(seed):
    tree = GRAMMAR.sample(random.Random(seed))
    ours = in_nltk_notation(semantics.meaning(tree))
    assert canonical(ours) == canonical(Oracle(tree.words()).sentence())


@settings(max_examples=400)
@given(st.integers(), st.booleans())
def test_event_meanings_agree_with_nltk(seed, tense_first):
    tree = TENSED.sample(random.Random(seed))
    ours = in_nltk_notation(semantics.meaning(tree, semantics.event_lexicon(tense_first)))
    assert canonical(ours) == canonical(EventOracle(tree.words(), tense_first).sentence())
