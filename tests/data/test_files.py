import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax.data import files
from hierjax.data.pairs import Pair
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
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "CR": CLEAN.replace("\n", "\r").encode(),
    "no last newline": CLEAN.rstrip().encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\t\n \n")).encode(),
    "stray spaces": CLEAN.replace(" ", " \u00a0").replace("\t", " \t ").encode(),
    "empty last column": CLEAN.replace("\n", "\t\n").encode(),
    "header": ("Source\tTarget\n" + CLEAN).encode(),
    "quoted": "".join(f'"{source}"\t"{target}"\n' for source, target in PAIRS).encode(),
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
        (b"a . decl\ta .\textra", "3 columns"),
        (b"decl\ta .", "not a sentence and a marker"),
        (b"z\xe8bre . decl\ta", "UTF-8"),
        (b"a " * 1001 + b"\ta", "1,000 words"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(InputError, match=rf"data\.tsv, line 4: .*{cause}"):
        files.parse(CLEAN.encode() + b"\n" + line + b"\n", "data.tsv")


@given(st.binary() | st.text('ab .\t\n\r"\ufeff').map(str.encode))
def test_any_content_gives_whole_pairs_or_a_message(content):
    try:
        pairs = files.parse(content, "data.tsv")
    except InputError as error:
        assert "data.tsv" in str(error)
    else:
        assert all(len(source.split()) >= 2 and target.split() for source, target in pairs)
