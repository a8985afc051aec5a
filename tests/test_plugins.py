"""A study and a model from outside the package, in processes that find them as installed."""

import json
import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import hierjax
from hierjax.studies.questions.study import Questions
from tests import tiny

PLUGIN = Path(__file__).parent.parent / "examples/plugin"
MAJORITY = {"data.name": "majority", "model.name": "classifier", "data.voters": 3, "seeds": "0-1"}
MAJORITY |= {"train.learning_rate": 0.2, "train.warmup_steps": 0, "eval.every": 20}
SCRIPT = """
import json, sys
from hierjax import cli
for command in json.loads(sys.argv[1]):
    assert cli.main(command) == 0, command
"""


def test_they_train_resume_and_appear_in_the_list_and_the_report(tmp_path, hierjax_command):
    points = tomllib.loads((PLUGIN / "pyproject.toml").read_text())["project"]["entry-points"]
    lines = [f"[{group}]\n{k} = {v}" for group, own in points.items() for k, v in own.items()]
    (installed := tmp_path / "toys-1.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: toys\nVersion: 1\n")
    (installed / "entry_points.txt").write_text("\n".join(lines))

    def majority(folder, steps):
        flags = [f"--config.{k}={v}" for k, v in (MAJORITY | {"train.steps": steps}).items()]
        return ["train", "--config=lm_form", f"--workdir={tmp_path / folder}", *flags]

    def bag(steps):
        return tiny.command(tmp_path / "bag", {"model.cell": "bag", "train.steps": steps})

    commands = [majority("whole", 60), majority("parts", 20), majority("parts", 60), bag(4), bag(8)]
    commands += [["list"], ["report", "parts", "bag"], tiny.command("plain", {"train.steps": 1})]
    path = os.pathsep.join(map(str, (tmp_path, PLUGIN, PLUGIN.parents[1])))
    done = subprocess.run(
        [sys.executable, "-c", SCRIPT, json.dumps(commands)],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Resuming from step 20" in done.stderr and "Resuming from step 4" in done.stderr
    assert tiny.metrics(tmp_path / "parts") == tiny.metrics(tmp_path / "whole")
    assert tiny.metrics(tmp_path / "parts")[-1]["value"] == 1

    out = " ".join(done.stdout.split())
    assert "dataset majority Whether most" in out and "model bag A bag of words" in out
    assert "test accuracy 1.000" in out
    page = (tmp_path / "report/report.html").read_text("utf-8")
    assert all(text in page for text in ("test accuracy", "data.voters", "<td>bag</td>"))

    # Here the plugin is not installed, which matters only to the runs that used it.
    assert hierjax.load(tmp_path / "plain").seeds == [0, 3]
    status, _, err = hierjax_command("report", tmp_path / "parts")
    assert (status, "plugin" in err) == (2, True)


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({}, "has a dataset 'form'"),
        ({"datasets": {}, "keys": {"seeds": hierjax.Setting(1)}}, "seeds"),
    ],
)
def test_a_study_cannot_take_what_is_anothers(own, cause):
    with pytest.raises(hierjax.InputError, match=cause):
        hierjax.add_study(type("Mine", (Questions,), {"name": "mine", **own})())
