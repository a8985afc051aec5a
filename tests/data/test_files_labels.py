"""Further columns are labels, which no model sees."""

import pytest

from hierjax.data.corpus import Corpus
from hierjax.data.pairs import Pair
from hierjax.data.readers import files


def parse(content, **options):
    return files.parse(content.encode(), "mine", **options)


@pytest.mark.parametrize(
    ("content", "labels"),
    [
        ("a go\tb\tx", {"label": "x"}),
        ("a go\tb\tx\t\tz z", {"label": "x", "label_2": "", "label_3": "z z"}),
        ("Depth,src,kind,tgt\n2,a go,x,b", {"Depth": "2", "kind": "x"}),
        (",src,tgt,,label\n0,a go,b,x,y", {"label_2": "x", "label": "y"}),
        ("src\ttgt\tn\tn\tn_2\na go\tb\t1\t2\t3", {"n": "1", "n_3": "2", "n_2": "3"}),
        ("src,task,tgt,linear\na,go,b,b", {}),
        (
            '{"n": 1.50, "src": "a go", "tgt": "b", "x": {"ok": true, "no": null}, "l": ["p", 2]}',
            {"n": "1.50", "x.ok": "true", "x.no": "", "l": "p 2"},
        ),
    ],
)
def test_further_columns_are_labels_in_their_order(content, labels):
    assert parse(content) == [Pair("a go", "b", labels=tuple(labels.items()))]


def test_a_label_may_be_empty():
    assert [pair.labels for pair in parse("a go\tb\t\na go\tb\tx")] == [
        (("label", ""),),
        (("label", "x"),),
    ]


def test_columns_without_names_are_chosen_by_number():
    assert parse("a go\tb c\tc b", columns="linear=3") == [Pair("a go", "b c", "c b")]
    assert parse("7\tb\ta\tgo", columns="source=3,target=2,marker=4") == [
        Pair("a go", "b", labels=(("label", "7"),))
    ]
    assert parse("0,1\nb,a go", columns="source=1,target=0") == [Pair("a go", "b")]


def test_labels_leave_the_fingerprint_alone(tmp_path):
    prints = set()
    for content in ("a go\tb", "a go\tb\tx", "src,tgt,kind\na go,b,y"):
        (tmp_path / "f").write_text(content)
        pairs = files.read(str(tmp_path / "f"), "key")
        prints.add(Corpus.encode({"train": pairs, "gen": pairs}).fingerprint)
    assert len(prints) == 1
