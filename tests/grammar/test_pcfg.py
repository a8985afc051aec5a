import collections
import random

import pytest
from scipy import stats

from hierjax.errors import InputError
from hierjax.grammar.parser import parse
from hierjax.grammar.pcfg import Grammar, Rule
from hierjax.grammar.trees import Tree

TOY = Grammar(
    [
        Rule("ROOT", ("A", "A"), 3),
        Rule("ROOT", ("c",), 1),
        Rule("A", ("a",), 0.5),
        Rule("A", ("b",), 1.5),
    ]
)


def test_samples_follow_the_weights():
    rng = random.Random(0)
    counts = collections.Counter("".join(TOY.sample(rng).words()) for _ in range(6400))
    expected = {"aa": 300, "ab": 900, "ba": 900, "bb": 2700, "c": 1600}
    assert counts.keys() == expected.keys()
    assert stats.chisquare([counts[key] for key in expected], list(expected.values())).pvalue > 0.01


def test_count_is_the_number_of_derivations():
    assert TOY.count() == 5


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [("a d", "unknown word 'd'"), ("a", "ends too early"), ("a c", "word 2, 'c'"), ("", "early")],
)
def test_parser_says_what_is_wrong(sentence, cause):
    with pytest.raises(InputError, match=cause):
        parse(TOY, sentence.split())


def test_parser_refuses_to_choose_between_derivations():
    with pytest.raises(InputError, match="2 derivations"):
        parse(Grammar([*TOY.rules, Rule("ROOT", ("a", "b"))]), ["a", "b"])


def test_replace_edits_a_copy():
    tree = parse(TOY, ["a", "b"])
    assert tree.replace((1, 0), Tree("x"), Tree("y")).words() == ["a", "x", "y"]
    assert tree.replace((0,)).words() == ["b"]
    assert tree.words() == ["a", "b"]
