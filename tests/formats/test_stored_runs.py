"""Run folders as a release wrote them."""

import json

import numpy as np
import pytest

import hierjax
from hierjax.config import settings
from hierjax.storage.runs import FORMAT_VERSION, RunFolder
from tests import tiny
from tests.formats.archives import HERE, unpack


def test_the_present_format_has_an_archive():
    assert (HERE / f"version{FORMAT_VERSION}.tar.xz").is_file()


@pytest.mark.parametrize("study", ["questions", "ordinals"])
def test_a_run_of_version_1_opens_and_resumes(tmp_path, hierjax_command, study):
    unpack("version1", tmp_path)
    folder = tmp_path / study
    before, run = tiny.metrics(folder), hierjax.load(folder)
    assert (run.seeds, len(run.metrics)) == ([0, 1], len(before))

    record = next(RunFolder(folder).predictions("test"))
    if study == "questions":
        target, stored = record["target"], record["log_prob"]["0"]
    else:
        target, stored = record["output"], np.log(record["specificity"])
    assert run.log_prob([record["source"]], [target])[0, 0] == pytest.approx(stored, rel=1e-4)

    keys = dict(settings.flatten(json.loads((folder / "config.json").read_text())))
    flags = [f"--config.{key}={value}" for key, value in (keys | {"train.steps": 6}).items()]
    status, _, err = hierjax_command("train", "--config=lm_form", f"--workdir={folder}", *flags)
    assert (status, "Resuming from step 4" in err) == (0, True), err

    # `longer.jsonl` has the losses of an unbroken run of six steps, by the same release.
    longer = (tmp_path / f"{study}.longer.jsonl").read_text().splitlines()
    expected = [
        row | {"value": pytest.approx(row["value"], 1e-4)} for row in map(json.loads, longer)
    ]
    assert [row for row in tiny.metrics(folder) if row["metric"] == "loss"] == expected


def test_the_kept_steps_of_version_1_open(tmp_path):
    """Step 0 is remade from the seed, so this also guards the initial weights."""
    unpack("version1-snapshots", tmp_path)
    stored, run = (
        json.loads((tmp_path / "log_probs.json").read_text()),
        hierjax.load(tmp_path / "kept"),
    )
    assert run.steps == list(map(int, stored["by_step"])) == [0, 2, 4]
    for step, expected in stored["by_step"].items():
        tiny.assert_close(run.at(int(step)).log_prob(*stored["item"]), np.array(expected))
