import numpy as np
import pytest

from hierjax.data.corpus import Corpus
from hierjax.data.pairs import Pair
from hierjax.sequences import scoring
from hierjax.studies.questions import conditions, examples, syntax
from hierjax.studies.questions.study import RELATIVE_CLAUSES

SIZES = examples.Sizes(train=50, dev=2, test=2, gen=60, gen_two_rc=30)


def generated(name, split):
    corpus = Corpus.encode(examples.generate(name, SIZES))
    made = examples.sentences(SIZES, 0, conditions.DATASETS[name].language)
    trees = [tree for where, _, tree in made if where == split]
    return corpus, trees, scoring.AnswerKey(corpus.splits[split], corpus, RELATIVE_CLAUSES)


@pytest.mark.parametrize("name", ["form", "form_tense", "form_no_agr", "original"])
@pytest.mark.parametrize("split", ["gen", "gen_two_rc"])
def test_the_key_read_off_the_pairs_is_that_of_the_two_tree_rules(name, split):
    corpus, trees, key = generated(name, split)
    for item, tree in enumerate(trees):
        linear = syntax.linear_question(tree).words()
        assert corpus.vocab.decode(key.linear_question(item)).split() == linear
        assert corpus.vocab.tokens[key.first[item]] == linear[0]
        assert corpus.vocab.tokens[key.main[item]] == conditions.question(tree)[0]


@pytest.mark.parametrize("name", ["form", "form_tense", "original"])
def test_shares_by_kind_of_relative_clause(name):
    corpus, trees, key = generated(name, "gen")
    kinds = np.array([syntax.shape(tree)[0] for tree in trees])
    noun = corpus.vocab.encode("newt")[0]
    said = np.select([kinds == "intransitive", kinds == "transitive"], [key.main, key.first], noun)
    shares = key.shares(np.arange(len(trees)), said[None], said[None])
    for rule, right in zip(("", "_linear", "_other"), syntax.RC_KINDS, strict=True):
        assert shares[f"first_word{rule}"] == pytest.approx([1 / 3])
        for kind in syntax.RC_KINDS:
            assert shares[f"first_word{rule}_{kind}"] == [kind == right]


@pytest.mark.parametrize(
    ("output", "fronted", "deleted"),
    [
        ("will cats that can purr nap ?", "main", "main"),
        ("will cats that purr will nap ?", "main", "first"),
        ("can cats that can purr nap ?", "first", "main"),
        ("can cats that purr will nap ?", "first", "first"),
        ("will cats that can purr will nap ?", "main", "other"),
        ("cats that can purr nap ?", "other", "main"),
        ("", "other", "other"),
    ],
)
def test_fronted_against_deleted(output, fronted, deleted):
    pairs = [
        Pair("cats that can purr will nap . QUEST", "will cats that can purr nap ?"),
        Pair("cats can nap . QUEST", "can cats nap ?"),
    ]
    corpus = Corpus.encode({"gen": pairs})
    outputs = [[corpus.vocab.encode(output)]] * 2
    found = scoring.AnswerKey(corpus.splits["gen"], corpus).movements(np.arange(2), outputs)
    assert {name: share[0] for name, share in found.items() if share[0]} == {
        f"front_{fronted}_delete_{deleted}": 1
    }


@pytest.mark.parametrize(("marker", "end"), [("QUEST", "?"), ("quest", "!"), ("vraag", "?")])
def test_shares_count_questions_only(marker, end):
    pairs = [
        Pair(f"cats that can purr will nap . {marker}", f"will cats that can purr nap {end}"),
        Pair(f"cats that will purr can nap . {marker}", f"can cats that will purr nap {end}"),
        Pair("cats will nap . copy", "cats will nap ."),
    ]
    corpus = Corpus.encode({"gen": pairs})
    key = scoring.AnswerKey(corpus.splits["gen"], corpus)
    said = np.array([corpus.vocab.encode(s) for s in ("will will cats", "nap nap cats")])
    chosen = np.array([corpus.vocab.encode(s) for s in ("will will can", "will can can")])
    shares = key.shares(np.arange(3), said, chosen)
    assert {metric: values.tolist() for metric, values in shares.items()} == {
        "first_word": [0.5, 0],
        "first_word_linear": [0.5, 0],
        "first_word_other": [0, 1],
        "aux_choice": [0.5, 1],
    }
    assert key.shares(np.array([2]), said[:, 2:], chosen[:, 2:]) == {}
