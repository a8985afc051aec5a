import collections
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hierjax
from hierjax.data.pairs import Pair
from hierjax.data.readers import files
from hierjax.studies.questions import examples
from hierjax.training import progress
from tests import tiny

QUESTION_METRICS = {"loss", "exact_match", "first_word", "first_word_linear", "aux_choice"}


def test_list(hierjax_command):
    names = [line.split()[1] for line in hierjax_command("list").out.splitlines()]
    assert {"lm_form", "seq2seq_meaning", "quickstart", "form", "meaning", "files"} <= set(names)


@pytest.mark.parametrize(
    "typed",
    [
        "the newt does sleep .",
        "The newt does sleep.",
        "the newt does sleep",
        "the newt does sleep . QUEST",
    ],
)
def test_translate_takes_a_sentence_as_people_type_it(hierjax_command, typed):
    assert hierjax_command("translate", "--to", "question", typed).out == "does the newt sleep ?\n"


@pytest.mark.parametrize(
    ("target", "sentence", "expected"),
    [
        ("meaning", "does sleep", "Sleep ( ι x . Newt ( x ) )"),
        ("meaning_tense_first", "did swim", "∃ e : Past ( e ) ∧ Swim ( e , ι x . Newt ( x ) )"),
        ("meaning_tense_last", "did swim", "∃ e : Swim ( e , ι x . Newt ( x ) ) ∧ Past ( e )"),
        ("meaning_to_meaning", "does sleep", "Sleep ( ι x . Newt ( x ) )"),
        ("main_aux", "does sleep", "the newt ( does ) sleep ."),
        ("main_verb", "does sleep", "the newt does ( sleep ) ."),
        ("parse", "does sleep", "[ [ [ the newt ] [ does sleep ] ] . ]"),
    ],
    ids=["4", "7", "9", "11", "12a", "12b", "12c"],
)
def test_the_papers_examples(hierjax_command, target, sentence, expected):
    """Examples 7 and 9 have `fly`, which is not in the vocabulary."""
    assert hierjax_command("translate", "--to", target, "the newt", sentence).out == f"{expected}\n"


def test_the_main_auxiliary_and_verb_are_marked_past_a_relative_clause(hierjax_command):
    sentence = "the yak who does eat {} {} my newt that does eat ."
    for target, marked in (
        ("main_aux", ("( does )", "amuse")),
        ("main_verb", ("does", "( amuse )")),
    ):
        outcome = hierjax_command("translate", "--to", target, sentence.format("does", "amuse"))
        assert outcome.out == sentence.format(*marked) + "\n"


def test_output_is_utf_8_in_any_locale():
    command = [sys.executable, "-m", "hierjax", "translate", "--to=meaning", "the yak does eat"]
    output = subprocess.check_output(command, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert output.decode() == "Eat ( ι x . Yak ( x ) )\n"


def test_translate_reads_standard_input(hierjax_command):
    lines = "my yak doesn’t eat .\r\n\r\nthe newt does sleep . DECL\tignored\r\n".encode(
        "utf-8-sig"
    )
    assert hierjax_command("translate", "--to=meaning", stdin=lines).out.splitlines() == [
        "¬ Eat ( ι x . Yak ( x ) ∧ Poss ( Speaker , x ) )",
        "Sleep ( ι x . Newt ( x ) )",
    ]


def test_data_writes_every_split_and_keeps_other_files(hierjax_command, tmp_path, monkeypatch):
    splits = examples.generate("meaning", examples.Sizes(20, 2, 4, 3, 3), seed=5)
    asked = []
    monkeypatch.setattr(examples, "generate", lambda *call: asked.append(call) or splits)
    command = ("data", "meaning", "--out", tmp_path, "--train-size", 20, "--seed", 5)
    assert hierjax_command(*command).status == hierjax_command(*command).status == 0
    assert asked[0] == ("meaning", examples.Sizes(train=20), 5)
    untagged = {name: [Pair(*pair[:3]) for pair in pairs] for name, pairs in splits.items()}
    assert {p.stem: files.parse(p.read_bytes(), p.name) for p in tmp_path.iterdir()} == untagged

    (tmp_path / "gen.tsv").write_text("mine")
    assert hierjax_command(*command).status == 2
    assert (tmp_path / "gen.tsv").read_text() == "mine"
    assert hierjax_command(*command, "--force").status == 0
    assert (tmp_path / "gen.tsv").read_bytes() == files.serialize(splits["gen"])


def test_each_step_seed_split_and_metric_appears_once(tiny_run):
    rows = tiny.metrics(tiny_run)
    assert all(list(row) == ["step", "seed", "split", "metric", "value"] for row in rows)
    kinds = {(s, m) for s in ("dev", "test", "gen", "gen_two_rc") for m in QUESTION_METRICS}
    kinds.add(("train", "loss"))
    expected = [(step, seed, *kind) for step in (4, 8, 12) for seed in (0, 3) for kind in kinds]
    keys = [tuple(row.values())[:4] for row in rows]
    assert len(set(keys)) == len(keys)
    assert set(keys) >= set(expected)


def test_the_margin_is_that_between_the_two_rules_questions(tiny_run, hierjax_command):
    run = hierjax.load(tiny_run)
    sources = [json.loads(line)["source"] for line in (tiny_run / "predictions/gen.jsonl").open()]
    scores = []
    for rule in ("question", "linear_question"):
        outcome = hierjax_command("translate", "--to", rule, stdin="\n".join(sources).encode())
        scores.append(run.log_prob(sources, outcome.out.splitlines()).mean(axis=1))
    stored = run.metrics.query("step == 12 and split == 'gen' and metric == 'margin'").value
    np.testing.assert_allclose(stored, scores[0] - scores[1], atol=1e-4)
    assert stored.abs().min() > 1e-3


def test_a_sweep_trains_each_point_and_compares_them(hierjax_command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(progress, "_LONG_SECONDS", 0)
    outcome = hierjax_command("train", "--config=quickstart", *tiny.flags())
    assert outcome.status == 0
    assert outcome.out.splitlines()[0].split() == ["form", "meaning"]
    assert "will take about" in outcome.err
    assert ":small" in outcome.err
    assert (tmp_path / "runs/quickstart/report/gen_first_word.pdf").is_file()
    assert hierjax.load("runs/quickstart/meaning").markers == ["DECL", "QUEST", "TRANS"]
    assert "runs/quickstart/form" in hierjax_command("predict", "runs/quickstart", "a").err


@pytest.mark.parametrize("model", ["lm", "seq2seq"])
def test_a_model_learns_the_users_files_and_every_view_of_it_agrees(
    hierjax_command, tmp_path, model
):
    """Training has only questions whose auxiliaries agree; in `gen` the targets are at odds."""
    nouns, auxiliaries = ("cats", "dogs", "owls"), ("can", "will")
    lines = {"train": [], "gen": []}
    for noun in nouns:
        lines["train"].append(f"{noun} can nap . decl\t{noun} can nap .")
        for aux, other in (auxiliaries, auxiliaries[::-1]):
            lines["train"].append(f"{noun} {aux} nap . quest\t{aux} {noun} nap ?")
            lines["gen"].append(f"{noun} {aux} nap . quest\t{other} {noun} nap ?")
    lines["gen"] += lines["train"][1:3]
    lines["test"] = lines["train"]
    changes = {"data.name": "files", "train.steps": 250, "eval.every": 250, "model.dropout": 0}
    for split, content in lines.items():
        (tmp_path / split).write_text("\n".join(content))
        changes[f"data.files.{split}"] = tmp_path / split
    folder = tmp_path / "run"
    command = tiny.command(folder, changes | {"checkpoint.every": 250}, f"{model}_form")
    assert hierjax_command(*command).status == 0

    run = hierjax.load(folder)
    values = collections.defaultdict(list)
    for row in run.metrics.itertuples():
        values[row.split, row.metric].append(row.value)
    for metric in QUESTION_METRICS - {"loss"}:
        assert values["test", metric] == [1, 1]
        assert values["gen", metric] == ([1, 1] if metric == "first_word_linear" else [0.25, 0.25])

    stored = [json.loads(line) for line in (folder / "predictions/gen.jsonl").open()]
    sources, targets = zip(*(line.split("\t") for line in lines["gen"]), strict=True)
    assert [(item["source"], item["target"]) for item in stored] == [
        *zip(sources, targets, strict=True)
    ]
    assert run.predict(sources) == [[item["output"][seed] for item in stored] for seed in "03"]
    np.testing.assert_allclose(
        run.log_prob(sources, targets),
        [[item["log_prob"][seed] for item in stored] for seed in "03"],
        atol=1e-3,
    )
    assert hierjax_command("predict", folder, "owls will nap . quest").out.splitlines() == [
        f"{seed}\towls will nap . quest\twill owls nap ?" for seed in (0, 3)
    ]


def test_a_training_file_alone_is_enough(hierjax_command, tmp_path):
    (tmp_path / "one.tsv").write_text("a . go\tb\n")
    changes = {"data.name": "files", "data.files.train": tmp_path / "one.tsv"}
    assert hierjax_command(*tiny.command(tmp_path / "run", changes)).status == 0
    losses = [row["value"] for row in tiny.metrics(tmp_path / "run") if row["seed"] == 0]
    assert len(losses) == 3
    assert losses[-1] < losses[0]


def test_commands_write_to_a_bucket_and_keep_what_is_there(hierjax_command, bucket, tmp_path):
    assert (
        hierjax_command("human", "simulate", 1, "--participants=2", "--out", tmp_path).status == 0
    )
    for first, other in (
        (["data", "ambiguous", f"--out={bucket}/data"], "--seed=1"),
        (["human", "trials", 1, f"--out={bucket}/trials.csv"], "--seed=1"),
        (["human", "report", tmp_path, f"--out={bucket}/report"], f"--out={bucket}/report"),
    ):
        calls = first, [*first, other], [*first, other, "--force"]
        assert [hierjax_command(*call).status for call in calls] == [0, 2, 0]


def test_help_and_captions_need_no_docstrings(tmp_path):
    def run(*arguments):
        command = [sys.executable, "-OO", "-X", f"pycache_prefix={tmp_path}", "-m", "hierjax"]
        return subprocess.check_output([*command, *arguments], text=True)

    assert "Trains, evaluates and reports" in run("--help")
    assert "Writes the 192 trials" in run("human", "--help")
    sources = Path(hierjax.__file__).parent.rglob("*.py")
    assert [path for path in sources if "__doc__" in path.read_text("utf-8")] == []
