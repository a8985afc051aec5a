"""Files, tokenizers, Dyck and the trigram baseline. Nothing here trains."""

import collections
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import trigrams
from hierjax import InputError, config
from hierjax.core.study import load_data
from hierjax.data import tokenizing
from hierjax.data.readers import sentences
from hierjax.data.tokenizing import Tokens
from hierjax.sequences.sentences import likelihood
from hierjax.studies.text import dyck
from tests.text import setting

PAIRS = ["A dog, then, sleeps.", "A dogs, then, sleeps.", "Dogs bark.", "Dog bark."]
ROWS = [(*PAIRS[:2], "one"), (*PAIRS[2:], "two")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.txt",
            "".join(
                json.dumps({"sentence_good": g, "sentence_bad": b, "kind": k}) + "\n"
                for g, b, k in ROWS
            ),
        ),
        ("a.csv", "kind,bad,good\r\n" + "".join(f'{k},"{b}","{g}"\r\n' for g, b, k in ROWS)),
        ("a", "\ufeffgrammatical\tungrammatical\tkind\n" + "\n\n".join(map("\t".join, ROWS))),
    ],
)
def test_named_pairs_read_alike_in_any_format(name, content):
    found = sentences.parse(content.encode(), name)
    assert (found.members.texts, found.group, found.best) == (PAIRS, 2, 1)
    assert found.labels == [{"kind": "one"}, {"kind": "two"}]


def test_plain_lines_are_never_taken_for_a_header_or_a_comment():
    lines = ["good, bad", "text", "# one", "sentence", '{ "so"']
    assert sentences.parse("\n".join(lines).encode(), "a.txt").texts == lines


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.txt", b" \n\n", "empty"),
        ("a.txt", b"fine\n" + b"word " * 1_001, "line 2: more than 1,000 words"),
        ("a.txt", b"fine\ncaf\xe9", "line 2: not UTF-8"),
        ("a.txt", b"a b . QUEST\tb a ?\n", "no column called sentence"),
        ("a.csv", b"sentence_good,sentence_bad\n", "empty"),
        ("a.csv", b"sentence_good,sentence_bad\nyes,no\nyes,\n", "line 3: a sentence is empty"),
        ("a.jsonl", b'{"good": "a", "bad": "b"}\n{"good": "a"}', "line 2: no sentence_bad"),
    ],
)
def test_a_bad_file_is_named_with_its_line(name, content, words):
    with pytest.raises(InputError, match=f"{name}.*{words}"):
        sentences.parse(content, name)


def test_a_folder_is_one_suite_whose_files_must_each_divide(tmp_path):
    (tmp_path / "one.txt").write_text("a\nb\n")
    (tmp_path / "two.txt").write_text("c\nd\ne\nf\n")
    found = sentences.read(str(tmp_path), "key")
    assert [own["file"] for own in sentences.grouped(found, 2, 2, "").labels] == [
        "one",
        "two",
        "two",
    ]
    with pytest.raises(InputError, match="do not divide"):
        sentences.grouped(found, 3, 2, "")


@pytest.fixture(scope="module", params=["words", "bpe"])
def tokens(request):
    return tokenizing.train([*setting.LINES, "isn't <unk> 3.5"] * 2, request.param, 400, 2, True)


def test_capitals_attached_punctuation_and_odd_spaces_make_no_word_unknown(tokens):
    typed = sentences.parse("The\u00a0Dog isn\u2019t 3.5.\nthe dog isn't 3.5 .".encode(), "a.txt")
    examples = tokens.encode(typed.texts)
    assert examples.pair(0) == examples.pair(1)
    assert tokens.decode(examples.pair(0)[1]) == "the dog isn't 3.5 ."
    assert tokens.unknown not in examples.tokens


@settings(max_examples=40)
@given(st.lists(st.text("dog.é😀(", min_size=1, max_size=6), min_size=1, max_size=5))
def test_a_words_pieces_are_those_that_it_has_alone(tokens, words):
    stored = Tokens.stored(json.loads(json.dumps(tokens.to_store())))
    alone = tokens.encode(words)
    ids, (owners,) = stored.encode([" ".join(words)]).pair(0)[1], stored.words_of([" ".join(words)])
    assert [np.array(ids)[owners == n].tolist() for n in range(len(words))] == [
        alone.pair(n)[1] for n in range(len(words))
    ]


def test_the_vocabulary_comes_from_the_lines_that_are_trained_on(tmp_path):
    (tmp_path / "t.txt").write_text("".join(f"only{n} only{n} all\n" for n in range(50)))
    data = load_data(
        config.load("lm_text", {"data.files.train": tmp_path / "t.txt"}).points[""].data
    )
    train, dev = ({line.split()[0] for line in data.texts[s].texts} for s in ("train", "dev"))
    assert (len(train), len(dev)) == (45, 5)
    assert set(data.tokens.vocab.words) == train | {"all", "<unk>"}


@given(st.lists(st.integers(1, 64), min_size=1, max_size=60))
def test_sentences_for_scoring_neither_overlap_nor_cross_a_row(sizes):
    firsts = likelihood._lay_out(np.array(sizes), 64)
    places = [
        place
        for first, size in zip(firsts, sizes, strict=True)
        for place in range(first, first + size)
    ]
    assert len(set(places)) == len(places)
    assert all(firsts // 64 == (firsts + sizes - 1) // 64)


def test_dyck_is_well_nested_and_gen_has_unseen_structures():
    sizes = {"data.train_size": 300, "data.gen_size": 50, "data.dev_size": 50}
    data = (
        config.load("lm_text", {"data.name": "dyck", "data.dyck.depth": 3, **sizes}).points[""].data
    )
    shapes = collections.defaultdict(set)
    for split, part in dyck.splits(data).items():
        for words in map(str.split, part.texts):
            depths = np.cumsum([1 if word.startswith("open") else -1 for word in words])
            assert (depths[-1], depths.min()) == (0, 0) and depths.max() <= 3
            for place, distance in enumerate(dyck.distances(words)):
                assert words[place - distance] == words[place].replace("close", "open")
                assert all(depths[place - distance : place] > depths[place])
            shapes[split].add(tuple(depths))
    assert shapes["dev"] <= shapes["train"] and shapes["gen"].isdisjoint(shapes["train"])


def test_kneser_ney_gives_a_distribution_and_counts_contexts_not_occurrences():
    lines = [*setting.LINES[:200], *["san francisco"] * 30, *(f"{w} glasses" for w in "abcdef")]
    own = tokenizing.train(lines, "words", 400, 1, True)
    outcomes = range(2, len(own.vocab))
    model = trigrams.KneserNey(trigrams.trigrams(own.encode(lines)), len(outcomes))
    the, dog, francisco, glasses = own.vocab.encode("the dog francisco glasses")
    for context in [(1,), (1, the), (the, dog), (dog, dog)]:
        assert sum(model.probability((*context, word)) for word in outcomes) == pytest.approx(1)
    assert model.probability((the, dog, glasses)) > model.probability((the, dog, francisco))
