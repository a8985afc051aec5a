import csv
import io
import json

from hypothesis import given, settings
from hypothesis import strategies as st

from hierjax.data.pairs import Pair
from hierjax.data.readers import files
from hierjax.errors import InputError

STARTS = ["", "src,tgt\n", "sep=;\nsrc;tgt;task\n", "\tsrc\ttgt\n", '{"src":"a b","tgt":']
PIECES = [*'ab .:,;"\t\n\r{}[]\\\ufeff', "a b", "src", "tgt", '"x"', "null", "1", "\\ud800"]
CONTENT = st.builds(
    lambda start, pieces: "".join([start, *pieces]).encode(),
    st.sampled_from(STARTS),
    st.lists(st.sampled_from(PIECES), max_size=16),
)
WORDS = ["a", "é", "猫", "l'", ",", ";", '"', '"x', "{", "}", "\\", ".", "src", "1"]
TEXT = st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join)
ROW = st.tuples(TEXT, TEXT, st.sampled_from(["go", "ß"]), TEXT | st.just(""))
NAMES = ("source", "target", "marker", "linear")


@settings(max_examples=200)
@given(CONTENT | CONTENT | st.binary(), st.sampled_from(["", "go"]))
def test_any_content_gives_whole_pairs_or_a_message(content, marker):
    try:
        pairs = files.parse(content, "mine", marker=marker)
    except InputError as error:
        assert str(error).startswith("mine")
    else:
        assert pairs
        assert all(len(pair.source.split()) >= 2 and pair.target.split() for pair in pairs)


def table(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows([NAMES, *rows])
    return out.getvalue()


@settings(max_examples=50)
@given(st.lists(ROW, min_size=1, max_size=3))
def test_each_format_gives_back_what_was_written(rows):
    # A linear output that shares no word with its target is refused, as a label.
    rows = [(s, t, marker, rival and f"{rival} {t}") for s, t, marker, rival in rows]
    pairs = [Pair(f"{s} {marker}", t, "" if rival == t else rival) for s, t, marker, rival in rows]
    objects = [dict(zip(NAMES, row, strict=True)) for row in rows]
    for content in (
        files.serialize(pairs).decode(),
        table(rows),
        table(rows, delimiter=";", quoting=csv.QUOTE_ALL),
        table(rows, delimiter="\t"),
        "\n".join(map(json.dumps, objects)),
        "\n".join(json.dumps({"a": {"b": item}}, ensure_ascii=False) for item in objects),
    ):
        assert files.parse(content.encode(), "mine") == pairs
