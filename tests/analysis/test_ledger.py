import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest

from hierjax.reporting import curves
from hierjax.storage import ledger
from tests import tiny


def part(run, folder, seeds, changes=None, shift=0.0):
    """A copy of a run, as if it had been trained with other seeds or settings."""
    shutil.copytree(run, folder)
    config = json.loads((folder / "config.json").read_text())
    config["seeds"] = ",".join(map(str, seeds))
    for key, value in (changes or {}).items():
        group, _, name = key.rpartition(".")
        (config[group] if group else config)[name] = value
    (folder / "config.json").write_text(json.dumps(config))
    rows = [
        row | {"value": row["value"] + shift} for row in tiny.metrics(run) if row["seed"] in seeds
    ]
    (folder / "metrics.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    ending = json.loads((folder / "done.json").read_text())
    (folder / "done.json").write_text(json.dumps(ending | {"rows": len(rows)}))
    return folder


@pytest.fixture
def begun(tiny_run, tmp_path, monkeypatch, hierjax_command):
    monkeypatch.chdir(tmp_path)
    outcome = hierjax_command("ledger", "add", part(tiny_run, tmp_path / "first", [3]))
    assert outcome.out == "results/first\tseeds 3, as a new condition\n"
    return Path("results/first")


def test_seeds_added_apart_are_reported_as_their_joint_run(begun, tiny_run, hierjax_command):
    for _ in range(2):
        assert hierjax_command("ledger", "add", tiny_run).out == "results/first\tseeds 0,3\n"
    assert [origin["seeds"] for origin in ledger.read(begun).origins] == ["3", "0"]
    assert hierjax_command("report", "results").status == 0
    for name in ("summary.csv", "conditions.csv", "rules.csv"):
        ours, theirs = (
            pd.read_csv(f / "report" / name).drop(columns="run") for f in (begun.parent, tiny_run)
        )
        pd.testing.assert_frame_equal(ours, theirs, atol=1e-5)


@pytest.mark.parametrize(
    ("seeds", "changes", "words"),
    [
        ([0], {"model.dropout": 0.2}, "model.dropout is 0.1 there"),
        ([0], {"precision": "tf32"}, "precision"),
        ([0], {"train.steps": 99}, "train.steps"),
        ([0], {"eval.final_size": 99}, "eval.final_size"),
        ([0, 3], {}, "seed 3 with other values"),
    ],
)
def test_another_experiment_is_refused(seeds, changes, words, begun, tiny_run, hierjax_command):
    before, other = tiny.snapshot(begun), part(tiny_run, Path("other"), seeds, changes, shift=0.01)
    outcome = hierjax_command("ledger", "add", other, "--to", begun)
    assert outcome.status == 2 and words in outcome.err and tiny.snapshot(begun) == before


def test_an_unfinished_run_is_refused(begun, hierjax_command):
    Path("first/done.json").unlink()
    assert "has not finished" in hierjax_command("ledger", "add", "first").err


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("curves.csv", lambda t: t[: t.rindex("\n", 0, -1)]),
        ("curves.csv", lambda t: t + "<<<<<<<\n"),
        ("curves.csv", lambda t: t + t.splitlines()[-1]),
        ("curves.csv", lambda t: re.sub(r"(\.\d\d)\d+", r"\1", t)),
        ("condition.json", lambda t: json.dumps(json.loads(t) | {"config": None})),
        ("condition.json", lambda t: t.replace("train.steps", "train.new_key")),
        ("condition.json", lambda t: t.replace('"seeds": "3"', '"seeds": "three"')),
        ("condition.json", lambda t: t.replace('"seeds": "3"', '"seeds": "3-4"')),
    ],
)
def test_a_damaged_condition_is_not_reported(name, damage, begun, hierjax_command):
    (begun / name).write_text(damage((begun / name).read_text()))
    outcome = hierjax_command("report", begun)
    assert outcome.status == 2 and name in outcome.err and "version control" in outcome.err


def test_a_table_that_a_spreadsheet_sorted_and_saved_is_the_same(begun):
    before, table = ledger.read(begun), pd.read_csv(begun / "curves.csv")
    text = table.iloc[::-1, ::-1].to_csv(index=False, lineterminator="\r\n")
    (begun / "curves.csv").write_bytes((text + "," * (table.shape[1] - 1)).encode("utf-8-sig"))
    assert ledger.read(begun).values_of(3) == before.values_of(3)


@pytest.mark.parametrize("lost", ["condition.json", "curves.csv"])
def test_half_a_condition_is_neither_skipped_nor_overwritten(lost, begun, hierjax_command):
    half = shutil.copytree(begun, Path("results/group/half"))
    (half / lost).unlink()
    before = tiny.snapshot(half)
    for command in (["report", "results"], ["ledger", "add", "first", "--to", half]):
        outcome = hierjax_command(*command)
        assert outcome.status == 2 and str(half / lost) in outcome.err
    assert tiny.snapshot(half) == before


@pytest.mark.parametrize("place", ["results", "first", "first/config.json"])
def test_a_condition_does_not_begin_among_other_files(place, begun, hierjax_command):
    before = tiny.snapshot(Path())
    outcome = hierjax_command("ledger", "add", "first", "--to", place)
    assert outcome.status == 2 and "--to" in outcome.err and tiny.snapshot(Path()) == before


def test_a_condition_is_found_however_deep_it_was_put(begun, hierjax_command):
    assert hierjax_command("ledger", "add", "first", "--to", "results/a/b/c/deep").status == 0
    assert [result.name for result in curves.load([Path("results")])] == ["deep", "first"]


def test_two_ledgers_merge_with_each_seeds_origin(begun, tiny_run, hierjax_command):
    for run, hardware in (("first", "one"), (tiny_run, "another")):
        hierjax_command("ledger", "add", run, "--to", "theirs/first", "--hardware", hardware)
    ours = ledger.read(begun).origins
    outcome = hierjax_command("ledger", "add", "theirs", "--to", "results")
    assert outcome.out == "results/first\tseeds 0,3\n"
    merged, theirs = ledger.read(begun), ledger.read(Path("theirs/first"))
    assert merged.origins == [*ours, theirs.origins[1]] and merged.checksum() == theirs.checksum()


def test_seeds_that_stopped_at_different_steps_end_together(begun, tiny_run, hierjax_command):
    other = part(tiny_run, Path("other"), [0])
    for name in ("metrics.jsonl", "done.json"):
        (other / name).write_text((other / name).read_text().replace('"step": 12', '"step": 16'))
    assert hierjax_command("ledger", "add", other).status == 0
    (result,), (joint,) = curves.load([begun]), curves.load([tiny_run])
    assert result.step == 16
    assert result.on_gen.to_dict() == pytest.approx(joint.on_gen.to_dict(), abs=1e-6)
