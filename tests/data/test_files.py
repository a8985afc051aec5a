import gzip
import json
import unicodedata

import pytest

from hierjax.data.pairs import Pair
from hierjax.data.readers import files
from hierjax.errors import InputError

PAIRS = [
    Pair("the yak doesn't eat . quest", "doesn't the yak eat ?"),
    Pair("le zèbre dort . decl", "le zèbre dort ."),
]
CLEAN = files.serialize(PAIRS).decode()

SAVED = {
    "clean": CLEAN.encode(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16, big-endian": f"\ufeff{CLEAN}".encode("utf-16-be"),
    "UTF-32": CLEAN.encode("utf-32"),
    "UTF-32, big-endian": f"\ufeff{CLEAN}".encode("utf-32-be"),
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\t\n \n")).encode(),
    "stray spaces": CLEAN.replace(" ", " \u00a0").replace("\t", " \t ").encode(),
    "empty last column": CLEAN.replace("\n", "\t\n").encode(),
    "header": ("Source\tTarget\n" + CLEAN).encode(),
    "header and stray tabs": ("\tsrc\ttgt\t\n" + CLEAN.replace("\n", "\t\n\t\t")).encode(),
    "two headers": ("src\ttgt\ninput\toutput\n" + CLEAN).encode(),
    "quoted": "".join(f'"{source}"\t"{target}"\n' for source, target, *_ in PAIRS).encode(),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN).encode(),
    "curly apostrophes": CLEAN.replace("'", "’").encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_reads_like_a_clean_one(how):
    assert files.parse(SAVED[how], "data.tsv") == PAIRS


def test_quotation_marks_that_are_words_stay():
    assert files.parse(b'" hi " decl\t" hi "\n', "f") == [Pair('" hi " decl', '" hi "')]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b"a . decl a .", "no tab"),
        (b"a . decl\t", "no tab"),
        (b"\ta .", "no tab"),
        (b"a . decl\ta .\textra", "3 columns.*add a header"),
        (b"decl\ta .", "not a sentence and a marker"),
        (b"z\xe8bre . decl\ta", "UTF-8"),
        (b"a\0 . decl\ta", "zero bytes"),
        (b"a " * 1001 + b"\ta", "1,000 words"),
        (b"a" * 1_000_000 + b" decl\ta", "1,000,000 characters"),
    ],
    ids=lambda value: str(value[:20]),
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=rf"data\.tsv, line 4: .*{cause}"):
        files.parse(CLEAN.encode() + b"\n" + line + b"\n", "data.tsv")


@pytest.mark.parametrize(
    ("source", "target"),
    [('{ " a " } copy', '{ " a " }'), ("source , target go", "output"), ("a x.src", "tgt")],
)
def test_examples_that_resemble_other_formats_stay_examples(source, target):
    content = f"{source}\t{target}\t\n".encode() * 2
    assert files.parse(content, "f") == [Pair(source, target)] * 2


def test_linear_outputs_are_written_and_tags_are_not():
    pairs = [Pair("a b go", "b", "a", frozenset({"rc"})), Pair("c go", "c")]
    assert files.parse(files.serialize(pairs), "f") == [Pair("a b go", "b", "a"), pairs[1]]
    assert files.serialize([Pair("c go", "c", tags=frozenset({"rc"}))]) == b"c go\tc\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_holds_after_unzipping(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    path = tmp_path / "no_extension"
    path.write_bytes(pack(b"a" * 2**20))
    assert files.read_bytes(str(path), "key") == b"a" * 2**20
    path.write_bytes(pack(b"a" * (2**20 + 1)))
    with pytest.raises(InputError, match=r"key: .*no_extension is over 1 MB"):
        files.read_bytes(str(path), "key")


def test_unzipping_stops_at_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    (tmp_path / "f").write_bytes(gzip.compress(bytes(2**20)) * 4 + b"damage that is never reached")
    with pytest.raises(InputError, match="over 1 MB once unzipped"):
        files.read_bytes(str(tmp_path / "f"), "key")


@pytest.mark.parametrize(
    ("name", "cause"), [("cut.gz", "cannot unzip"), ("absent", "cannot read"), (".", "cannot read")]
)
def test_an_unreadable_file_is_named(tmp_path, name, cause):
    (tmp_path / "cut.gz").write_bytes(gzip.compress(CLEAN.encode())[:-9])
    with pytest.raises(InputError, match=f"key: {cause} {tmp_path}"):
        files.read_bytes(str(tmp_path / name), "key")


@pytest.mark.parametrize(("split", "size"), [("dev", 1000), ("test", 10_000), ("gen", 10_000)])
def test_mccoys_tense_files_are_read_whole(mccoy, split, size):
    content = files.read_bytes(str(mccoy / f"tense.{split}"), "key")
    pairs = files.parse(content, split)
    assert len(pairs) == size
    assert files.serialize(pairs) == content


@pytest.mark.parametrize(("split", "size"), [("dev", 1000), ("test", 10_000), ("gen", 10_000)])
def test_the_passive_files_are_read_whole(mccoy, split, size):
    path = mccoy.parent / "passive" / f"passiv_en_nps.{split}.json"
    if not path.is_file():
        pytest.skip("the passive files are absent")
    rows = [json.loads(line)["translation"] for line in path.read_bytes().splitlines()]
    markers = {"passiv: ": "passiv", "decl: ": "decl"}
    assert len(rows) == size
    assert files.parse(files.read_bytes(str(path), "key"), split) == [
        Pair(f"{row['src']} {markers[row['prefix']]}", row["tgt"]) for row in rows
    ]
