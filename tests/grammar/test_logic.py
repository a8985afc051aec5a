import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax.grammar.logic import (
    ENTITY,
    TRUTH,
    And,
    Apply,
    Constant,
    Function,
    Iota,
    Lambda,
    Not,
    TermTypeError,
    Variable,
    normalize,
)
from hierjax.grammar.notation import tokens

PROPERTY = Function(ENTITY, TRUTH)
x, y = Variable("x", ENTITY), Variable("y", ENTITY)
f = Variable("f", PROPERTY)
a = Constant("A", ENTITY)
P, R = Constant("P", PROPERTY), Constant("R", Function(ENTITY, PROPERTY))


def show(term):
    return " ".join(tokens(normalize(term)))


def test_reduction_reaches_under_binders():
    assert show(Lambda(f, Iota(x, f(x)))(Lambda(y, R(y, a)))) == "ι x . R ( x , A )"


def test_a_free_variable_is_not_captured():
    assert show(Lambda(y, Lambda(x, R(y, x)))(x)) == "λ y . R ( x , y )"


def test_an_inner_binder_shadows_an_outer_one():
    assert show(Lambda(x, R(x, Iota(x, P(x))))(a)) == "R ( A , ι x . P ( x ) )"


def test_negation_keeps_its_scope():
    assert show(Not(And(P(a), P(a)))) == "¬ ( P ( A ) ∧ P ( A ) )"
    assert show(And(Not(P(a)), P(a))) == "¬ P ( A ) ∧ P ( A )"


@pytest.mark.parametrize(
    "build",
    [lambda: a(a), lambda: P(P), lambda: Not(a), lambda: And(P(a), P), lambda: Iota(x, x)],
)
def test_ill_typed_terms_cannot_be_built(build):
    with pytest.raises(TermTypeError):
        build()


def terms(kind, depth):
    """Well-typed terms that reuse three variables, so that capture is always close."""
    leaves = {ENTITY: st.sampled_from([x, y, a]), PROPERTY: st.sampled_from([f, P])}
    variable = st.sampled_from([x, y])
    if depth == 0:
        return leaves.get(kind, st.builds(Apply, leaves[PROPERTY], leaves[ENTITY]))
    entity, truth, prop, same = (
        st.deferred(lambda k=k: terms(k, depth - 1)) for k in (ENTITY, TRUTH, PROPERTY, kind)
    )
    own = {
        ENTITY: st.builds(Iota, variable, truth),
        PROPERTY: st.builds(Lambda, variable, truth) | st.builds(R, entity),
        TRUTH: st.builds(Not, truth)
        | st.builds(And, truth, truth)
        | st.builds(Apply, prop, entity),
    }
    return st.one_of(
        own[kind],
        st.builds(Apply, st.builds(Lambda, variable, same), entity),
        st.builds(Apply, st.builds(Lambda, st.just(f), same), prop),
        terms(kind, 0),
    )


def denotation(term, values):
    """The term's value in a world of three things."""
    match term:
        case Variable():
            return values[term]
        case Constant(name):
            return {"A": 1, "P": lambda i: i > 0, "R": lambda i: lambda j: i < j}[name]
        case Apply(function, argument):
            return denotation(function, values)(denotation(argument, values))
        case Lambda(variable, body):
            return lambda value: denotation(body, {**values, variable: value})
        case Iota(variable, body):
            return next((i for i in range(3) if denotation(body, {**values, variable: i})), 2)
        case Not(body):
            return not denotation(body, values)
        case And(left, right):
            return denotation(left, values) and denotation(right, values)


@given(terms(TRUTH, 4))
def test_reduction_keeps_truth_and_leaves_no_lambda(term):
    reduced = normalize(term)
    assert "λ" not in tokens(reduced)
    for i, j in itertools.product(range(3), repeat=2):
        values = {x: i, y: j, f: lambda k: k == 1}
        assert denotation(reduced, values) == denotation(term, values)
