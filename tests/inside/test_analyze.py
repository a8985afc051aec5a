"""Snapshots, and the command that follows them."""

import shutil

import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax.errors import InputError
from hierjax.inside import summary
from tests import tiny

KEEPING = tiny.SETTINGS | {"checkpoint.snapshot_every": 4}
ITEM = ["the newt does sleep . QUEST"], ["does the newt sleep ?"]


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return hierjax.train("lm_form", tmp_path_factory.mktemp("runs") / "kept", KEEPING)


def test_snapshots_change_nothing(kept, tiny_run):
    tiny.assert_same_run(kept, tiny_run)


def test_a_snapshot_is_the_model_of_its_step_however_the_run_grew(kept, tmp_path):
    run = hierjax.load(kept)
    assert run.steps == [0, 4, 8, 12]
    hierjax.train("lm_form", tmp_path, KEEPING | {"seeds": 3, "train.steps": 8})
    np.testing.assert_array_equal(
        hierjax.load(tmp_path).log_prob(*ITEM), run.at(8, 3).log_prob(*ITEM)
    )
    grown = hierjax.load(hierjax.train("lm_form", tmp_path, KEEPING))
    scores = [[one.at(step).log_prob(*ITEM) for step in one.steps] for one in (run, grown)]
    np.testing.assert_array_equal(*scores)
    assert len(np.unique(scores[0])) == 8


def test_step_0_is_where_training_began(kept, tmp_path):
    hierjax.train("lm_form", tmp_path, KEEPING | {"train.steps": 1, "train.learning_rate": 1e-12})
    tiny.assert_close(hierjax.load(tmp_path).log_prob(*ITEM), hierjax.load(kept, 0).log_prob(*ITEM))


def test_a_damaged_snapshot_is_named(kept, tmp_path):
    copy = shutil.copytree(kept, tmp_path / "copy")
    files = (path for path in (copy / "snapshots/4").rglob("*") if path.is_file())
    max(files, key=lambda path: path.stat().st_size).write_bytes(b"")
    with pytest.raises(InputError, match=r"snapshots/4.*Choose another step"):
        hierjax.load(copy, 4).log_prob(*ITEM)


def test_analyze_writes_every_figure_and_agrees_with_the_run(kept, tmp_path, hierjax_command):
    status, out, err = hierjax_command("analyze", kept, "--out", tmp_path, "--steps", "4,12")
    assert status == 0, err
    assert all((name in out) != ("subnetwork" in name) for name in summary.MEASURES)
    assert "12 sentences of gen" in out
    figures = {"probe", "attention", "masking", "trees", "over_training", "against_gen"}
    assert {path.stem for path in tmp_path.glob("*.png")} == figures
    assert (tmp_path / "analysis.html").read_text().count("<img") == len(figures)

    seeds = pd.read_csv(tmp_path / "seeds.csv").set_index(["step", "seed"])
    assert seeds.index.tolist() == [(step, seed) for step in (0, 4, 12) for seed in (0, 3)]
    known = hierjax.load(kept).metrics.query(
        "step == 12 and split == 'gen' and metric == 'first_word'"
    )
    assert seeds.first_word[12].tolist() == pytest.approx(known.value.tolist())

    hierjax.analyze(
        kept, out=tmp_path, steps=np.int64(12), seeds=np.array([0, 3]), only="attention"
    )
    assert {path.stem for path in tmp_path.glob("*.png")} == figures - {"probe", "masking", "trees"}


def test_a_measure_is_set_against_accuracy():
    accuracy = np.linspace(0.1, 0.9, 6)
    end = pd.DataFrame({"run": "a", "step": 9, "seed": range(6), "first_word": accuracy})
    end = end.assign(probe=accuracy**2, tree_score=[3, 1, 2, 2, 1, 3], masking=0.0)
    found = summary.across_seeds(end).set_index("measure")
    assert found.loc["probe", ["rho", "p"]].tolist() == pytest.approx([1, 2 / 720])
    assert found.rho.tree_score == pytest.approx(0) and np.isnan(found.rho.masking)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--only", "prob"], "Did you mean 'probe'"),
        (["--size", 2001], "Give 1 to 2,000"),
        (["--steps", 5], "Choose from 0, 4, 8, 12"),
        (["--steps", "four"], "invalid steps"),
        (["--steps", 0], "Name a later one"),
        (["--seeds", 1], "no seed 1"),
        (["--threshold", 1], "Give 0 to 0"),
    ],
)
def test_bad_options_are_refused_and_nothing_is_written(kept, hierjax_command, arguments, cause):
    status, _, err = hierjax_command("analyze", kept, *arguments)
    assert (status, cause in err, (kept / "analysis").exists()) == (2, True, False), err


@pytest.mark.parametrize(
    "call",
    [
        lambda run: hierjax.analyze(run, steps="4,8"),
        lambda run: hierjax.analyze(run, size=3.0),
        lambda run: hierjax.analyze(run, threshold="0"),
        lambda run: hierjax.analyze(),
        lambda run: hierjax.report([run]),
        lambda run: hierjax.load(run, step=12.0),
        lambda run: hierjax.load(run).predict([["the", "newt", "QUEST"]]),
        lambda run: hierjax.train({"seeds": 0}),
        lambda run: hierjax.train("lm_form", {"seeds": 0}),
        lambda run: hierjax.train("lm_form", run, ["seeds=0"]),
        lambda run: hierjax.train("lm_form", run, sweep="seeds=1,2"),
        lambda run: hierjax.train("lm_form", run, sweep={"data.name": "form"}),
        lambda run: hierjax.train("quickstart", run, points=1),
    ],
)
def test_python_arguments_of_the_wrong_kind_are_bad_input(kept, call):
    with pytest.raises(InputError, match=r"Give|Choose"):
        call(kept)


def test_a_subnetwork_is_scored_with_the_heads_that_it_keeps(kept, tmp_path):
    table = hierjax.analyze(kept, out=tmp_path, steps=12, seeds=0, only="subnetworks")
    values = table.query("step == 12").groupby("metric").value.mean()
    for goal in ("ambiguous", "hierarchical", "linear"):
        name = f"subnetwork_{goal}"
        assert values[f"{name}_heads"] == values[f"{name}_keeps"] < 1  # No head earns its penalty.
        assert values[name] + values[f"{name}_linear"] <= 1
    assert (tmp_path / "subnetworks.png").is_file()
