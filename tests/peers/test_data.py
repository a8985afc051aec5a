"""Trees, blanks, batches and datasets of the neighbouring papers. Nothing here trains."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax import InputError, config
from hierjax.data import brackets
from hierjax.data.batching import EqualLengths
from hierjax.data.dealing import EMPTY
from hierjax.data.pairs import Pair
from hierjax.sequences import datasets, views
from hierjax.studies.transformations import multitask, trees

GRAMMAR = Path(__file__).parents[2] / "examples/grammar"
SIZES = {"train": 60, "dev": 4, "test": 4, "gen": 10}
QUESTION = Pair(
    "the newt who does swim doesn't sleep . QUEST", "doesn't the newt who does swim sleep ?"
)


def splits(changes):
    sizes = {f"data.{split}_size": size for split, size in SIZES.items()}
    return datasets.recipe(config.load("seq2seq_form", sizes | changes).points[""].data).make()


def test_our_trees_are_mccoys(mccoy):
    lines = (mccoy / "question_bracket.train_20k").read_text().splitlines()[:2_000]
    for source, target in (line.split("\t") for line in lines):
        plain = Pair(*(" ".join(brackets.bare(part.split())) for part in (source, target)))
        ours = trees.bracket(plain, False)
        assert (f"[ {ours.source} ]", ours.target) == (source, target)


@pytest.mark.parametrize("text", ["[ a b", "a ] b", "] a [", "[ a ] ] ["])
def test_brackets_must_match(text):
    with pytest.raises(InputError, match="do not match"):
        brackets.gaps(text.split())


def test_blanks_stand_wherever_an_auxiliary_may():
    pairs = [QUESTION, Pair("the newt does swim . DECL", "the newt does swim .")]
    asked, copied = views.of_pairs(pairs, "cloze", None, {"does", "doesn't"})
    assert asked.source.endswith(". <blank> the newt who <blank> swim <blank> sleep QUEST")
    assert asked[1:3] == ("doesn't does <empty>", "does <empty> doesn't")
    assert copied[1:3] == ("<empty> does", "")
    (only,) = views.of_pairs(pairs, "classify", None, {"does", "doesn't"})
    assert only[:3] == (f"<blank> {QUESTION.source}", "doesn't", "does")


@given(st.lists(st.integers(1, 4), min_size=1, max_size=30), st.integers(1, 5))
def test_batches_of_equal_length_hold_each_example_once_and_repeat(lengths, size):
    lengths, order = np.array(lengths), EqualLengths(np.array(lengths), size)
    count = sum(-(-n // size) for n in np.bincount(lengths))
    epoch = order(3, 0, count)[..., 0]
    assert sorted(epoch[epoch != EMPTY]) == list(range(len(lengths)))
    assert all(len(set(lengths[row[row != EMPTY]])) == 1 for row in epoch)
    assert (order(3, count, 2 * count)[..., 0] == epoch).all()


@pytest.mark.parametrize("name", multitask.DATASETS)
def test_only_the_other_task_tells_the_rules_apart_in_training(name):
    made = multitask.generate(name, SIZES | {"train": 400}, 0)
    own, other = ("QUEST", "PRESENT") if name.startswith("question") else ("PRESENT", "QUEST")
    assert {pair.marker for pair in made["gen"]} == {own}
    words = {"do", "does", "don't", "doesn't"}
    questions = [pair for pair in made["train"] if pair.marker == "QUEST"]
    firsts = [
        next(w for w in p.source.split() if w in words) == p.target.split()[0] for p in questions
    ]
    assert all(firsts) == (own == "QUEST")
    tensed = [pair for split in made.values() for pair in split if pair.marker == "PRESENT"]
    assert all(("did" in p.source.split()) == name.endswith("_aux") for p in tensed)
    assert other in {pair.marker for pair in made["train"]}


OWN = {"data.name": "grammar", "data.grammar.file": GRAMMAR / "german.pcfg"}


@pytest.mark.parametrize(
    "changes",
    [
        {"data.name": "tense"},
        OWN | {"data.grammar.front": "Modal"},
        OWN | {"data.grammar.rules": GRAMMAR / "negation.py"},
    ],
)
def test_brackets_change_no_word(changes):
    plain, marked = splits(changes), splits(changes | {"data.view": "brackets"})
    for split in plain:
        for one, other in zip(plain[split], marked[split], strict=True):
            assert [text.split() for text in one[:3]] == [
                brackets.bare(t.split()) for t in other[:3]
            ]
            assert all(text.startswith("[") and brackets.gaps(text.split()) for text in other[:2])


def test_own_rules_decide_what_is_withheld():
    made = splits(OWN | {"data.grammar.rules": GRAMMAR / "negation.py"})
    assert {pair.marker for pair in made["train"]} == {"DECL", "NEG"}
    assert not any(pair.rival for pair in made["train"])
    for pair in made["gen"]:
        assert pair.rival.split().index("nicht") < pair.target.split().index("nicht")
        assert pair.target.replace(" nicht", "") == pair.sentence


@pytest.mark.parametrize(
    ("code", "words"),
    [
        ("def hierarchical(t): return t", "no function linear"),
        (
            "def hierarchical(t):\n return t.kids\nlinear = len",
            "line 2: AttributeError.*hierarchical",
        ),
        ("hierarchical = linear = lambda t: t.words()", "agree on all"),
        ("hierarchical = linear = lambda t: None", "apply to none"),
        ("hierarchical = linear = len\nMARKER = 'DECL'", "another task"),
    ],
)
def test_faulty_rules_are_named(code, words, tmp_path):
    (tmp_path / "rules.py").write_text(code)
    with pytest.raises(InputError, match=f"rules.py.*{words}"):
        splits(OWN | {"data.grammar.rules": tmp_path / "rules.py"})


def test_mccoys_files_replace_only_the_questions():
    points = config.load(
        "mccoy", {"data.name": "files", "data.files.train": "a", "data.files.dev": "b"}
    ).points
    assert (points["tree"].data.name, points["tree"].data.view) == ("files", "trees")
    assert (points["tense_gru"].data.name, points["tense_gru"].data.files.train) == ("tense", "")
