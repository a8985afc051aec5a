import json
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
    assert outcome.out == "results/first\tseeds 3\n"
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
    "damage", [lambda t: t[: t.rindex("\n", 0, -1)], lambda t: t + "<<<<<<<\n"]
)
def test_a_damaged_table_is_not_reported(damage, begun, hierjax_command):
    (begun / "curves.csv").write_text(damage((begun / "curves.csv").read_text()))
    outcome = hierjax_command("report", begun)
    assert outcome.status == 2 and "curves.csv" in outcome.err


def test_seeds_that_stopped_at_different_steps_end_together(begun, tiny_run, hierjax_command):
    other = part(tiny_run, Path("other"), [0])
    for name in ("metrics.jsonl", "done.json"):
        (other / name).write_text((other / name).read_text().replace('"step": 12', '"step": 16'))
    assert hierjax_command("ledger", "add", other).status == 0
    (result,), (joint,) = curves.load([begun]), curves.load([tiny_run])
    assert result.step == 16
    assert result.on_gen.to_dict() == pytest.approx(joint.on_gen.to_dict(), abs=1e-6)
