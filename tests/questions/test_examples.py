import collections
import dataclasses
import re

import pytest

from hierjax.data.corpus import Corpus
from hierjax.errors import InputError
from hierjax.studies.questions import examples
from hierjax.studies.questions.examples import Sizes

SMALL = Sizes(train=600, dev=40, test=100, gen=90, gen_two_rc=30)
AUX = r"(?:does|doesn't|do|don't)"
OPPOSITE = {"does": "doesn't", "doesn't": "does", "do": "don't", "don't": "do"}
# The checks use patterns over words, so that they do not lean on the trees that made the data.
SUBJECT_RC = re.compile(
    rf"\w+ \w+ (?:who|that) (?:(?P<object_gap>\w+ \w+ {AUX} \w+)|(?P<intransitive>{AUX} \w+)"
    rf"|(?P<transitive>{AUX} \w+ \w+ \w+)) (?P<main>{AUX}) (?P<rest>.*)"
)


@pytest.fixture(scope="module")
def full():
    return examples.generate("form", Sizes())


def markers(pairs):
    return collections.Counter(pair.source.split()[-1] for pair in pairs)


def sentence(pair):
    return pair.source.rpartition(" ")[0]


def test_sizes_are_the_papers(full):
    assert markers(full["train"]) == {"DECL": 50_000, "QUEST": 50_000}
    assert markers(full["dev"]) == {"DECL": 500, "QUEST": 500}
    assert markers(full["test"]) == {"DECL": 5_000, "QUEST": 5_000}
    assert markers(full["gen"]) == {"QUEST": 10_000}
    assert markers(full["gen_two_rc"]) == {"QUEST": 2_000}


def test_no_sentence_comes_twice_in_any_split_or_task(full):
    sentences = [sentence(pair) for pairs in full.values() for pair in pairs]
    assert len(set(sentences)) == len(sentences)


@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_only_declaratives_have_a_relative_clause_on_the_subject(full, split):
    with_rc = [pair for pair in full[split] if pair.source.split()[2] in ("who", "that")]
    assert markers(with_rc).keys() == {"DECL"}


@pytest.mark.parametrize(("split", "rivals"), [("gen", 1), ("gen_two_rc", 2)])
def test_every_rival_auxiliary_differs_from_the_main_one_in_polarity_alone(full, split, rivals):
    kinds = collections.Counter()
    for source, target in full[split]:
        match = SUBJECT_RC.fullmatch(source)
        kinds.update(kind for kind in ("object_gap", "intransitive", "transitive") if match[kind])
        main, rival = match["main"], OPPOSITE[match["main"]]
        assert [w for w in source.split() if w in OPPOSITE] == [rival, main, rival][: rivals + 1]
        rest = match["rest"].replace(". QUEST", "?")
        assert target == f"{main} {source[: match.start('main')]}{rest}"
    assert len(kinds) == 3
    assert max(kinds.values()) - min(kinds.values()) <= 1


def test_meaning_is_form_plus_one_translation_for_each_training_pair():
    form, meaning = (examples.generate(name, SMALL) for name in ("form", "meaning"))
    added = [pair for pair in meaning["train"] if pair.source.endswith("TRANS")]
    assert list(map(sentence, added)) == list(map(sentence, form["train"]))
    meaning["train"] = [pair for pair in meaning["train"] if pair not in added]
    assert meaning == form


def test_held_out_splits_do_not_depend_on_the_training_size():
    small = examples.generate("form", SMALL)
    large = examples.generate("form", dataclasses.replace(SMALL, train=3001))
    assert len(large["train"]) == 3001
    assert {**large, "train": large["train"][:600]} == small


def test_another_seed_gives_other_data():
    assert examples.generate("form", SMALL, seed=1) != examples.generate("form", SMALL)


def test_data_is_the_same_on_every_machine_and_in_every_release(full):
    """Stored runs know their data by these fingerprints: changing one stops them from resuming."""
    assert Corpus.encode(full).fingerprint[:16] == "b3f347d1f7da2a95"
    assert Corpus.encode(examples.generate("meaning", SMALL)).fingerprint[:16] == "b112aa1e558f2974"


@pytest.mark.parametrize(
    ("sizes", "cause"),
    [
        (Sizes(train=10**15), "more examples than the grammar can give"),
        (Sizes(train=10**8), "1 to 5,000,000"),
        (Sizes(train=0), "train_size=0"),
        (Sizes(gen=10**6), "gen_size"),
    ],
)
def test_impossible_sizes_are_refused(sizes, cause):
    with pytest.raises(InputError, match=cause):
        examples.generate("form", sizes)
