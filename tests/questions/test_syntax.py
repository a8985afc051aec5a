import collections
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax.grammar.parser import parse
from hierjax.grammar.pcfg import Grammar, Rule
from hierjax.studies.questions import annotations, syntax

GRAMMAR = syntax.grammar(syntax.EVERY_WORD)


def test_the_two_rules_on_the_papers_example_2():
    tree = parse(GRAMMAR, "the newt who does sleep doesn't swim .".split())
    assert syntax.hierarchical_question(tree).words() == (
        "doesn't the newt who does sleep swim ?".split()
    )
    assert syntax.linear_question(tree).words() == "does the newt who sleep doesn't swim ?".split()


@given(st.integers())
def test_parsing_undoes_sampling(seed):
    tree = GRAMMAR.sample(random.Random(seed))
    assert parse(GRAMMAR, tree.words()) == tree


@given(st.integers())
def test_the_rules_agree_unless_the_subject_has_a_relative_clause(seed):
    tree = GRAMMAR.sample(random.Random(seed))
    agree = syntax.hierarchical_question(tree) == syntax.linear_question(tree)
    assert agree == (syntax.shape(tree)[0] not in syntax.RC_KINDS)


@pytest.mark.parametrize("name", ["question.dev", "question.test", "question.gen"])
def test_our_rule_gives_every_target_of_mccoys(mccoy, name):
    lines = (mccoy / name).read_text().splitlines()
    assert len(lines) >= 1000
    for line in lines:
        source, target = line.split("\t")
        *words, marker = source.split()
        tree = parse(GRAMMAR, words)
        made = syntax.hierarchical_question(tree) if marker == "quest" else tree
        assert made.words() == target.split()


def test_our_grammar_has_mccoys_weights(mccoy):
    """Compares the chance of every sequence of word classes, worked out from each set of rules."""
    fields = [line.split() for line in (mccoy / "question.gr").read_text().splitlines()]
    theirs = Grammar(Rule(f[1], tuple(f[2:]), float(f[0])) for f in fields if f)
    classes = {w: c for c, words in syntax.MCCOY.items() for w in words}

    def chances(grammar, symbol):
        if symbol in grammar.words:
            return {(classes.get(symbol, symbol),): 1.0}
        rules, found = grammar.expansions[symbol], collections.Counter()
        for rule in rules:
            partial = {(): rule.weight / sum(other.weight for other in rules)}
            for child in rule.right:
                after = chances(grammar, child)
                partial = {a + b: p * q for a, p in partial.items() for b, q in after.items()}
            found.update(partial)
        return dict(found)

    ours = syntax.grammar(syntax.MCCOY)
    assert chances(ours, "ROOT") == pytest.approx(chances(theirs, "ROOT"))
    assert ours.words == theirs.words
    assert syntax.grammar().words - theirs.words == {"beside", "highfive"}


def test_our_parse_gives_every_bracketed_source_of_mccoys(mccoy):
    lines = (mccoy / "question_bracket.dev").read_text().splitlines()
    assert len(lines) >= 1000
    for line in lines:
        *bracketed, _ = line.split("\t")[0].split()
        words = [word for word in bracketed if word not in "[]"]
        assert annotations.parse(parse(GRAMMAR, words)) == bracketed
