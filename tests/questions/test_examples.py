import collections
import dataclasses
import functools
import re

import pytest

from hierjax.data.corpus import Corpus
from hierjax.errors import InputError
from hierjax.studies.questions import conditions, examples, syntax
from hierjax.studies.questions.examples import Sizes

SMALL = Sizes(train=600, dev=40, test=100, gen=90, gen_two_rc=30)
AUX = r"(?:does|doesn't|do|don't|did)"
# The checks use patterns over words, so that they do not lean on the trees that made the data.
SUBJECT_RC = re.compile(
    rf"\w+ (?P<noun>\w+) (?:who|that) (?:(?P<object_gap>\w+ \w+ {AUX} \w+)"
    rf"|(?P<intransitive>{AUX} \w+)|(?P<transitive>{AUX} \w+ \w+ \w+)) (?P<main>{AUX}) (?P<rest>.*)"
)
BUILT_ON = {
    **dict.fromkeys(["meaning", "meaning_to_meaning", "main_aux", "main_verb", "parse"], "form"),
    **dict.fromkeys(["meaning_tense_first", "meaning_tense_last"], "form_tense"),
    "meaning_no_agr": "form_no_agr",
}
FORMS = [name for name in conditions.DATASETS if name not in BUILT_ON]
# Each language, and what the paper's sizes are divided by. A whole one takes 25 seconds to make.
each_language = pytest.mark.parametrize(
    ("name", "divisor"),
    [(name, 10) for name in FORMS if name != "form"]
    + [pytest.param(name, 1, marks=[pytest.mark.slow] * (name != "form")) for name in FORMS],
)


@functools.cache
def splits_of(name, divisor):
    sizes = Sizes(*(size // divisor for size in dataclasses.astuple(Sizes())))
    return examples.generate(name, sizes)


def markers(pairs):
    return collections.Counter(pair.source.split()[-1] for pair in pairs)


@each_language
def test_sizes_are_the_papers(name, divisor):
    percent, splits = 54 if name == "original" else 50, splits_of(name, divisor)
    for split, size in (("train", 100_000), ("dev", 1_000), ("test", 10_000)):
        hundreds = size // divisor // 100
        expected = {"DECL": hundreds * percent, "QUEST": hundreds * (100 - percent)}
        assert markers(splits[split]) == expected
    assert markers(splits["gen"]) == {"QUEST": 10_000 // divisor}
    assert markers(splits["gen_two_rc"]) == {"QUEST": 2_000 // divisor}


@each_language
def test_no_sentence_comes_twice_in_any_split_or_task(name, divisor):
    sentences = [pair.sentence for pairs in splits_of(name, divisor).values() for pair in pairs]
    assert len(set(sentences)) == len(sentences)


@each_language
@pytest.mark.parametrize("split", ["train", "dev", "test"])
def test_only_declaratives_have_a_relative_clause_on_the_subject(name, divisor, split):
    pairs = splits_of(name, divisor)[split]
    with_rc = [pair for pair in pairs if pair.source.split()[2] in ("who", "that")]
    assert markers(with_rc).keys() == {"DECL"}


@each_language
@pytest.mark.parametrize(("split", "rivals"), [("gen", 1), ("gen_two_rc", 2)])
def test_every_rival_auxiliary_differs_from_the_main_one_but_has_its_number(
    name, divisor, split, rivals
):
    kinds = collections.Counter()
    for source, target, *_ in splits_of(name, divisor)[split]:
        match = SUBJECT_RC.fullmatch(source)
        kinds.update(kind for kind in ("object_gap", "intransitive", "transitive") if match[kind])
        plain = "do" if re.search("[^u]s$", match["noun"]) else "does"
        main = match["main"]
        (rival,) = {plain, "did" if name == "form_tense" else f"{plain}n't"} - {main}
        assert re.findall(rf"(?<= ){AUX}(?= )", source) == [rival, main, rival][: rivals + 1]
        rest = match["rest"].replace(". QUEST", "?")
        assert target == f"{main} {source[: match.start('main')]}{rest}"
    assert len(kinds) == 3
    assert max(kinds.values()) - min(kinds.values()) <= 1


@pytest.mark.parametrize(
    ("name", "gained", "lost"),
    [
        ("form_tense", "did", "doesn't don't"),
        ("original", "some with high_five", "beside highfive"),
        ("form_no_agr", "", " ".join(["do don't", *syntax.VOCABULARY["N:pl"]])),
    ],
)
def test_the_words_of_each_language(name, gained, lost):
    samples = splits_of(name, 10)["train"], splits_of("form", 1)["test"]
    ours, usual = ({word for pair in pairs for word in pair.source.split()} for pairs in samples)
    assert (ours - usual, usual - ours) == (set(gained.split()), set(lost.split()))


@pytest.mark.parametrize("name", BUILT_ON)
def test_an_auxiliary_task_adds_one_pair_for_each_training_pair_and_nothing_else(name):
    sizes = dataclasses.replace(SMALL, train=3_000)
    form, made = (examples.generate(one, sizes) for one in (BUILT_ON[name], name))
    added = [pair for pair in made["train"] if pair.source.endswith("TRANS")]
    if name == "meaning_to_meaning":
        assert all(source == f"{target} . TRANS" for source, target, *_ in added)
        assert len(added) == len(form["train"])
    else:
        assert [p.sentence for p in added] == [p.sentence for p in form["train"]]
    made["train"] = [pair for pair in made["train"] if not pair.source.endswith("TRANS")]
    assert made == form


def test_meaning_to_meaning_copies_the_meanings_of_meaning():
    meaning, copied = (examples.generate(n, SMALL) for n in ("meaning", "meaning_to_meaning"))
    assert [pair.target for pair in copied["train"]] == [pair.target for pair in meaning["train"]]


def test_held_out_splits_do_not_depend_on_the_training_size():
    small = examples.generate("form", SMALL)
    large = examples.generate("form", dataclasses.replace(SMALL, train=3001))
    assert len(large["train"]) == 3001
    assert {**large, "train": large["train"][:600]} == small


def test_another_seed_gives_other_data():
    assert examples.generate("form", SMALL, seed=1) != examples.generate("form", SMALL)


def test_data_is_the_same_on_every_machine_and_in_every_release():
    """Stored runs know their data by these fingerprints: changing one stops them from resuming."""
    assert Corpus.encode(splits_of("form", 1)).fingerprint[:16] == "b3f347d1f7da2a95"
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
