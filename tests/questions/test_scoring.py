import numpy as np
import pytest

from hierjax.data.corpus import Corpus
from hierjax.data.pairs import Pair
from hierjax.studies.questions import examples, scoring, syntax


def test_the_key_read_off_the_pairs_is_that_of_the_two_tree_rules():
    sizes = examples.Sizes(train=50, dev=2, test=2, gen=60, gen_two_rc=2)
    corpus = Corpus.encode(examples.generate("form", sizes))
    trees = [tree for split, _, tree in examples.sentences(sizes, 0) if split == "gen"]
    key = scoring.answer_key(corpus.splits["gen"], corpus)
    for ids, rule in (
        (key.main, syntax.hierarchical_question),
        (key.first, syntax.linear_question),
    ):
        assert corpus.vocab.decode(ids).split() == [rule(tree).words()[0] for tree in trees]


@pytest.mark.parametrize(("marker", "end"), [("QUEST", "?"), ("quest", "!"), ("vraag", "?")])
def test_shares_count_questions_only(marker, end):
    pairs = [
        Pair(f"cats that can purr will nap . {marker}", f"will cats that can purr nap {end}"),
        Pair(f"cats that will purr can nap . {marker}", f"can cats that will purr nap {end}"),
        Pair("cats will nap . copy", "cats will nap ."),
    ]
    corpus = Corpus.encode({"gen": pairs})
    key = scoring.answer_key(corpus.splits["gen"], corpus)
    said = np.array([corpus.vocab.encode(s) for s in ("will will cats", "nap nap cats")])
    chosen = np.array([corpus.vocab.encode(s) for s in ("will will can", "will can can")])
    shares = key.shares(np.arange(3), said, chosen)
    assert {metric: values.tolist() for metric, values in shares.items()} == {
        "first_word": [0.5, 0],
        "first_word_linear": [0.5, 0],
        "aux_choice": [0.5, 1],
    }
    assert key.shares(np.array([2]), said[:, 2:], chosen[:, 2:]) == {}
