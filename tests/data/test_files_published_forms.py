"""Files in the forms that the field publishes, clean and as people save them."""

import pandas as pd
import pytest

from hierjax import config
from hierjax.data.pairs import Pair
from hierjax.data.readers import files, frames
from hierjax.errors import InputError

ROWS = [("skip", "SKIP"), ("skip thrice", "SKIP SKIP SKIP"), ("wave and skip", "WAVE SKIP")]
PAIRS = [Pair(f"{source} <sep>", target) for source, target in ROWS]
QUESTIONS = [
    (f"the {noun} may {verb} . ask", f"may the {noun} {verb} ?")
    for noun in ("kea", "vole")
    for verb in ("sing", "hide")
]
TABBED = "".join(f"{source}\t{target}\n" for source, target in QUESTIONS)
SAVED = {
    "clean": str.encode,
    "BOM and CRLF": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "blank rows": lambda text: ("\n" + text.replace("\n", " \n\n")).encode(),
    "a comment": lambda text: ("# Made in May\n" + text).encode(),
}


def parse(content, **options):
    return files.parse(content.encode(), "mine", **options)


@pytest.mark.parametrize("title", ["", "My commands\n"])
@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_in_and_out_lines(save, title):
    lines = "".join(f"IN: {source} OUT: {target}\n" for source, target in ROWS)
    assert files.parse(save(title + lines), "mine") == PAIRS


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_parallel_files(save, tmp_path):
    paths = tmp_path / "a, b.src", tmp_path / "a.tgt"
    for path, column in zip(paths, zip(*ROWS, strict=True), strict=True):
        path.write_bytes(save("\n".join(column) + "\n"))
    assert files.read(f"{paths[0]},{paths[1]}", "key") == PAIRS


@pytest.mark.parametrize(
    ("sources", "targets", "cause"),
    [
        ("Sources\na\nb\n", "A\nB\n", "has 3 lines of text.*has 2.*title"),
        ("a\n\nb\nc\n", "A\nB\n\nC\n", "line 3: .*blank lines in different places"),
    ],
)
def test_parallel_files_that_do_not_line_up(tmp_path, sources, targets, cause):
    (tmp_path / "s").write_text(sources)
    (tmp_path / "t").write_text(targets)
    with pytest.raises(InputError, match=cause):
        files.read(f"{tmp_path / 's'},{tmp_path / 't'}", "key")


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_sentences_with_logical_forms_and_a_label(save):
    rows = [(f"A {noun} sang .", f"{noun} ( x _ 1 )", "seen") for noun in ("kea", "vole")]
    assert files.parse(save("".join("\t".join(row) + "\n" for row in rows)), "mine") == [
        Pair(f"{source} <sep>", target, labels=(("label", label),))
        for source, target, label in rows
    ]


def test_labels_are_refused_as_linear_outputs():
    with pytest.raises(InputError, match="'seen', share no word with their targets"):
        parse("source\ttarget\tlinear\n" + TABBED.replace("\n", "\tseen\n"))


@pytest.mark.parametrize("separator", ",;\t")
def test_lists_of_words_are_sentences(separator):
    rows = [*QUESTIONS, ('the kea won\'t say "no" , then . ask', "won't it ?")]
    table = pd.DataFrame(rows, columns=["source", "target"]).map(str.split)
    expected = [Pair(*row) for row in rows]
    assert parse(table.to_csv(sep=separator)) == expected
    assert files.read(frames.as_path(table, "data"), "data") == expected


def test_one_damaged_list_is_named():
    text = pd.DataFrame(QUESTIONS, columns=["source", "target"]).map(str.split).to_csv()
    with pytest.raises(InputError, match="line 3: this source is not a list"):
        parse(text.replace("'hide', '.', 'ask']", "'hide', '.', 'ask'", 1))


@pytest.mark.parametrize(
    "header", ["input sentence\texpected output", "Satz auf Deutsch\tdie Frage dazu"]
)
def test_an_unknown_header_is_no_example(header):
    with pytest.raises(InputError, match=r"line 1: .*header"):
        parse(f"{header}\n{TABBED}")
    names = "source={},target={}".format(*header.split("\t"))
    assert parse(f"{header}\n{TABBED}", columns=names) == parse(TABBED)


def test_a_first_example_unlike_the_others_is_no_header():
    assert len(parse("an ibis could swim . now\tswims it !\n" + TABBED)) == 5


def test_a_comment_with_a_tab_is_no_example():
    assert parse("# sentence and task\tits question\n" + TABBED) == parse(TABBED)


def test_column_names_are_not_forced_on_a_file_without_a_header():
    assert parse(TABBED, columns="source=text,target=answer,marker=task") == parse(TABBED)


@pytest.mark.parametrize("nothing", [None, "None"])
def test_none_is_no_marker(nothing):
    keys = {"data.name": "files", "data.files.train": "mine", "data.marker": nothing}
    assert config.load("lm_form", keys).points[""].data.marker == ""


def test_the_data_command_warns_as_training_does(tmp_path, hierjax_command, caplog):
    (tmp_path / "train").write_text(TABBED)
    (tmp_path / "gen").write_text(TABBED.replace("vole", "ibis"))
    flags = [f"--config.data.files.{split}={tmp_path / split}" for split in ("train", "gen")]
    said = hierjax_command("data", "files", "--out", tmp_path / "out", *flags).err + caplog.text
    assert "2 of its 4 pairs have a source that is also in train" in said
    assert "1 word that train lacks, in 2 of its 4 pairs, such as 'ibis'" in said
