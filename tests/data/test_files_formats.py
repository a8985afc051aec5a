"""Files with named fields: tables with a header, and JSON lines."""

import json
import unicodedata
from pathlib import Path

import pytest

from hierjax.data.pairs import Pair
from hierjax.data.readers import files
from hierjax.errors import InputError

PAIRS = [Pair("l'élan , lui , dort . q", 'dort " il " ?', "lui ?"), Pair("猫 寝る d", "猫 寝る")]
CSV = (
    "source,marker,target,linear\n"
    '"l\'élan , lui , dort .",q,"dort "" il "" ?",lui ?\n'
    "猫 寝る,d,猫 寝る,猫 寝る\n"
)
TSV = (
    'src\ttask\ttgt\trival\nl\'élan , lui , dort .\tq\tdort " il " ?\tlui ?\n猫 寝る\td\t猫 寝る\n'
)
ROWS = [
    {"src": "l'élan , lui , dort .", "prefix": "q: ", "tgt": 'dort " il " ?', "linear": "lui ?"},
    {"tgt": ["猫", "寝る"], "src": "猫 寝る", "id": [{"src": 2}], "prefix": "d"},
]


def json_lines(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


FORMATS = {
    "CSV": CSV,
    "semicolons": CSV.replace(" , ", "@").replace(",", ";").replace("@", " , "),
    "sep=": "sep=|\n" + CSV.replace(" , ", "@").replace(",", "|").replace("@", " , "),
    "TSV": TSV,
    "flat JSON": json_lines(ROWS),
    "nested JSON": json_lines({"a": {"b": row}} for row in ROWS),
}
SAVES = {
    "clean": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16 and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "blank lines": lambda text: text.replace("\n", "\n\n \n").encode(),
    "title": lambda text: f'My "data", version 2\n\n{text}'.encode(),
    "stray spaces": lambda text: text.replace(",", " , ").replace("\n", " \n ").encode(),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text).encode(),
    "curly apostrophes": lambda text: text.replace("'", "’").encode(),
}


def parse(content, **options):
    return files.parse(content.encode(), "mine", **options)


@pytest.mark.parametrize("name", FORMATS)
def test_each_format_reads_alike_however_it_is_saved(name):
    read = {how: files.parse(save(FORMATS[name]), "mine") for how, save in SAVES.items()}
    assert read == dict.fromkeys(SAVES, PAIRS)


@pytest.mark.parametrize(
    "content",
    [
        ",source,target\n0,é' b go,c\n,,\n",
        "\tsource\ttarget\n0\té' b go\tc\n",
        "Target;Note;SOURCE;;\nc;1,5;é' b go;;\n",
        'source,target\n"é\'\n\nb go",c,\n',
        '"src"\t"task"\t"tgt"\t"linear"\n"é\' b"\t"go: "\t"c"\t""\n',
        '{"src":\t"e\\u0301\\u2019 b go", "tgt": "c", "linear": null}',
    ],
)
def test_other_programs_habits(content):
    assert [pair[:3] for pair in parse(content)] == [("é' b go", "c", "")]


def test_columns_names_the_fields():
    columns = "source=Sentence, target=translation.de,marker=job,linear=foil"
    row = {"sentence": "a", "translation": {"de": "b"}, "de": "x", "job": "to German: ", "foil": 1}
    table = "sentence,translation.de,job,foil,source\na,b,to German,1,a corpus\n"
    for content in (json_lines([row | {"source": "a corpus"}]), table):
        (pair,) = parse(content, columns=columns)
        assert (*pair[:3], pair.labels[-1]) == ("a to_German", "b", "1", ("source", "a corpus"))


def test_columns_can_reverse_the_task():
    content = "source,target\na,b\n"
    assert parse(content, columns="source=target,target=source", marker="m") == [Pair("b m", "a")]


@pytest.mark.parametrize("content", ["a .\tb", "src,tgt\na .,b", '{"src": "a .", "tgt": "b"}'])
def test_a_marker_is_appended_only_where_there_is_no_marker_field(content):
    assert parse(content, marker="go") == [Pair("a . go", "b")]
    assert parse(CSV, marker="go") == PAIRS


@pytest.mark.parametrize(
    ("content", "options", "warning"),
    [
        ("Study 1\nsrc,tgt\na go,b", {}, "mine, line 1: skipped as a title: 'Study 1'"),
        ("src,tgt\na go,b\nsrc,tgt", {}, "mine, line 3: skipped as a repeat of the header"),
        ("src,tgt\nit sleeps.,b", {}, "read as its task marker, such as 'sleeps.'"),
        ("a go\tb\na GO\tc", {}, "'GO' and 'go' are read as two tasks"),
        ("English\tGerman\na b\tc d", {"marker": "go"}, "mine, line 1: read as an example"),
        ("src,tgt\na go,b", {"columns": "linear=foil"}, "mine has no field 'foil'"),
    ],
)
def test_what_is_skipped_or_doubtful_is_logged(caplog, content, options, warning):
    assert parse(content, **options)
    assert [warning in message for message in caplog.messages] == [True]


GOOD = '{"src": "a go", "tgt": "b"}\n'


def nested(depth, opening, closing):
    return GOOD[:-2] + f', "x": {opening * (depth - 1)}1{closing * (depth - 1)}}}'


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a," * 10_000, "line 1: over 10,000 columns"),
        ("a go,b\n", "line 1: .*CSV needs a header"),
        ("sentence,target\na go,b", "line 1: no source .*'sentence'.*data.columns"),
        ("src,input,tgt\na,b,c", "line 1: the source could be any of 'src', 'input'"),
        ("src,tgt\na , b go,c", "line 2: found 3 columns.*quote"),
        ("src,tgt,linear\na b, c go,d,", "line 2: found 4 columns"),
        ("id,src,tgt,note\n1,a go,b", "line 2: found 3 columns"),
        ('src,tgt\n"a go,b\nc go,d', "line 2: a quotation mark is not closed"),
        ('src,tgt\n"a go,b\n' + "c go,d\n" * 100 + 'e",f', "line 2: .*within 100 lines"),
        ('src,tgt\n"no" he said go,b', "line 2: text follows"),
        ("src,tgt\na go,", "line 2: the target is empty"),
        ("src,tgt,task\na,b,", "line 2: the marker is empty"),
        ("src,tgt\na .,b\na . go,b\nb . go,a", "line 2: .*data.marker"),
        ("a . go\tb .\nsrc\ttgt\nc go\td", "line 1: this looks like an example"),
        (GOOD[2:] + GOOD, "line 1: this looks like an example"),
        (GOOD + GOOD[:-3], "line 2: not JSON: Unterminated string"),
        (GOOD + '{"src": "a go"}', "line 2: no target"),
        (GOOD + '{"src": "a", "tgt": "b", "task": "go"}', "line 2: only some lines"),
        (f"[\n{GOOD}]", "line 1: found an array"),
        ('{\n"src": "a go",\n"tgt": "b"\n}', "line 1: not JSON.*one whole JSON object"),
        ('{"src": "a go", "src": "c go", "tgt": "b"}', "line 1: the source could be any"),
        ('{"src": "a go", "tgt": ["b c", "d e"]}', "line 1: 'tgt' is not text"),
        ('{"src": "a go", "tgt": "\\ud800"}', "line 1: 'tgt' has an escape"),
        (nested(101, '{"x":', "}"), "line 1: JSON is nested more than 100"),
        (nested(101, "[", "]"), "line 1: JSON is nested more than 100"),
        (nested(100_000, "[", "]"), "line 1: JSON is nested more than 100"),
    ],
    ids=lambda value: value[:30],
)
def test_a_fault_is_named_with_its_line(content, cause):
    with pytest.raises(InputError, match=f"^mine, {cause}"):
        parse(content)


def test_nesting_up_to_the_limit_is_read():
    assert parse(nested(100, '{"x":', "}"))[0].labels == ((".".join("x" * 100), "1"),)
    assert parse(nested(100, "[", "]")) == [Pair("a go", "b")]


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("sorce=a", "Did you mean 'source'"),
        ("source", "not ROLE=NAME"),
        ("source=a,source=b", "'source' twice"),
        ("source=a,target=a", "'a' twice"),
        ("source=sentence", "mine, line 1: no source named 'sentence'"),
        ("marker=job", "mine, line 2: no marker named 'job'"),
    ],
)
def test_bad_columns_are_named(columns, cause):
    with pytest.raises(InputError, match=cause):
        parse("src,tgt\na go,b", columns=columns)


def test_a_workbook_is_named():
    with pytest.raises(InputError, match=r"mine is a workbook.*CSV"):
        parse("PK\x03\x04")


@pytest.mark.parametrize(
    ("name", "size", "rivals"), [("train.tsv", 10, 0), ("test.jsonl", 3, 0), ("gen.csv", 3, 3)]
)
def test_the_sample_files_read_without_a_warning(caplog, name, size, rivals):
    pairs = files.parse((Path(__file__).parents[2] / "examples/data" / name).read_bytes(), name)
    assert (len(pairs), sum(bool(pair.rival) for pair in pairs)) == (size, rivals)
    assert not caplog.messages
