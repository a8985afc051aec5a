import json
import shutil

import pytest

from tests import tiny


def assert_refused(outcome, *causes):
    assert (outcome.status, outcome.out) == (2, "")
    assert "Traceback" not in outcome.err
    for cause in causes:
        assert cause in outcome.err


@pytest.mark.parametrize(
    ("flag", "cause"),
    [
        ("--config.model.widht=8", "Did you mean 'model.width'"),
        ("--config.model=8", "unknown config key 'model'"),
        ("--config.seeds=a,b", "seeds=a,b"),
        ("--config.seeds=5-2", "seeds=5-2"),
        ("--config.seeds=", "seeds="),
        ("--config.seeds=1,0-2", "twice"),
        ("--config.seeds=0-999999999", "10,000 seeds"),
        ("--config.model.width=100", "model.heads=8 does not divide model.width=100"),
        ("--config.model.dropout=1", "model.dropout=1 is too large"),
        ("--config.train.steps=2.5", "whole number"),
        ("--config.train.steps=3000000", "train.decay_steps"),
        ("--config.train.learning_rate=nan", "train.learning_rate=nan"),
        ("--config.train.examples_per_row=3", "does not divide"),
        ("--config.train.steps", "has no value"),
        ("--config.data.name=meanings", "Did you mean 'meaning'"),
        ("--config.data.name=files", "data.files.train"),
        ("--config.data.files.train=mine.tsv", "data.name=files"),
        ("--config.data.train_size=1e14", "more examples than the grammar can give"),
        ("--config=lm_from", "Did you mean 'lm_form'"),
        ("--config=elsewhere/lm_form.py", "there is no config"),
        ("--config=lm_form:tiny", "unknown preset 'tiny'"),
        ("--seeds=3", "--config.KEY=VALUE"),
    ],
)
def test_a_bad_config_writes_nothing(hierjax_command, tmp_path, monkeypatch, flag, cause):
    monkeypatch.chdir(tmp_path)
    assert_refused(hierjax_command("train", "--config=lm_form", flag), cause)
    assert not list(tmp_path.iterdir())


def test_an_override_may_not_flatten_a_sweep(hierjax_command):
    outcome = hierjax_command("train", "--config=quickstart", "--config.data.name=form")
    assert_refused(outcome, "set data.name themselves")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot read"),
        ("", "holds no examples"),
        ("a . q\tb\noops\n", "mine.tsv, line 2"),
        ("can it fly ?\tit can fly . quest\n", "If the columns are swapped"),
    ],
)
def test_a_bad_file_writes_nothing(hierjax_command, tmp_path, content, cause):
    if content is not None:
        (tmp_path / "mine.tsv").write_text(content)
    changes = {"data.name": "files", "data.files.train": tmp_path / "mine.tsv"}
    assert_refused(hierjax_command(*tiny.command(tmp_path / "run", changes)), cause)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("lm_meaning", {}, "data.name is form there and meaning here"),
        ("lm_form", {"train.learning_rate": 0.02}, "train.learning_rate is 0.01 there"),
        ("lm_form", {"seeds": "0-2"}, "seeds is 0,3 there"),
        ("lm_form", {"train.steps": 5}, "trained for 12 steps"),
        ("quickstart", {}, "not a sweep"),
    ],
)
def test_another_experiment_is_left_alone(hierjax_command, tiny_run, name, changes, cause):
    before = tiny.snapshot(tiny_run)
    assert_refused(hierjax_command(*tiny.command(tiny_run, changes, name)), cause)
    assert tiny.snapshot(tiny_run) == before


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"format_version": 2}, "Upgrade hierjax"), ({"data": {"fingerprint": "0"}}, "its data")],
)
def test_other_data_or_a_newer_format_is_refused(
    hierjax_command, tiny_run, tmp_path, change, cause
):
    path = shutil.copytree(tiny_run, tmp_path / "copy") / "provenance.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    assert_refused(hierjax_command(*tiny.command(path.parent)), cause)


@pytest.mark.parametrize(
    "changes", [{"train.steps": 4}, {"train.steps": 20}, {"eval.final_size": 2}]
)
def test_results_whose_checkpoints_were_deleted_are_kept(
    hierjax_command, tiny_run, tmp_path, changes
):
    copy = shutil.copytree(
        tiny_run, tmp_path / "copy", ignore=shutil.ignore_patterns("checkpoints")
    )
    before = tiny.snapshot(copy)
    assert_refused(hierjax_command(*tiny.command(copy, changes)), "checkpoint is gone")
    assert tiny.snapshot(copy) == before
    assert hierjax_command(*tiny.command(copy)).status == 0


@pytest.mark.parametrize("name", ["config.json", "metrics.jsonl", "provenance.json", "sweep.json"])
def test_another_programs_files_are_left_alone(hierjax_command, tmp_path, name):
    (tmp_path / name).write_text("{}")
    assert_refused(hierjax_command(*tiny.command(tmp_path)), str(tmp_path))
    assert_refused(hierjax_command(*tiny.command(tmp_path / name)), "is a file")
    assert tiny.snapshot(tmp_path) == {tmp_path / name: b"{}"}


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        ("the nwet does sleep .", "unknown word 'nwet'. Did you mean 'newt'"),
        ("the newt do sleep .", "word 3, 'do'"),
        ("some newt does sleep .", "'some' has no meaning"),
        ("newt " * 2000, "1,000 words"),
    ],
)
def test_a_bad_sentence_is_named_with_its_line(hierjax_command, sentence, cause):
    lines = f"the yak does eat .\n{sentence}\n".encode()
    assert_refused(hierjax_command("translate", "--to=meaning", stdin=lines), "line 2", cause)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("the gnu does sleep . QUEST", "unknown word 'gnu'"),
        ("the newt does sleep . quest", "Did you mean 'QUEST'"),
        ("the newt does sleep .", "End it with DECL or QUEST"),
        (" ", "empty"),
    ],
)
def test_a_bad_source_is_named(hierjax_command, tiny_run, source, cause):
    assert_refused(hierjax_command("predict", tiny_run, source), cause)


@pytest.mark.parametrize("command", ["report", "predict"])
def test_a_folder_without_a_run_is_named(hierjax_command, tmp_path, command):
    assert_refused(hierjax_command(command, tmp_path), "holds no run")
    assert_refused(hierjax_command(command, tmp_path / "nowhere"), "does not exist")
