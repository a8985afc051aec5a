import json
import shutil
import signal
import subprocess
import sys
import time

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hierjax.runs import RunFolder
from hierjax.training.checkpoints import Checkpoints
from hierjax.training.trainer import Trainer
from tests import tiny


def final_state(folder, step=12):
    with Checkpoints(folder / "checkpoints", read_only=True) as checkpoints:
        return checkpoints.restore(step, tiny.experiment().learner.state_shapes)


def assert_same_run(folder, expected):
    assert tiny.metrics(folder) == tiny.metrics(expected)
    tiny.assert_equal(final_state(folder), final_state(expected))
    assert (folder / "predictions/gen.jsonl").read_bytes() == (
        expected / "predictions/gen.jsonl"
    ).read_bytes()


@pytest.mark.parametrize("broken_at", [4, 8], ids=["before a checkpoint", "after one"])
def test_resumed_equals_uninterrupted(tiny_run, tmp_path, hierjax_command, monkeypatch, broken_at):
    advance = Trainer.advance

    def interrupted(self, count):
        if self.step == broken_at:
            raise KeyboardInterrupt
        advance(self, count)

    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "advance", interrupted)
        assert hierjax_command(*tiny.command(tmp_path)).status == 130
    assert tiny.metrics(tmp_path)[-1]["step"] == broken_at
    assert not (tmp_path / "done.json").exists()
    with (tmp_path / "metrics.jsonl").open("a") as file:
        file.write('{"step": 12, "se')
    assert f"{broken_at} of 12" in hierjax_command("report", tmp_path).out

    assert hierjax_command(*tiny.command(tmp_path, {"layout.devices": 1})).status == 0
    assert_same_run(tmp_path, tiny_run)
    events = EventAccumulator(str(tmp_path / "tensorboard/seed_3")).Reload().Scalars("gen/loss")
    wanted = {"seed": 3, "split": "gen", "metric": "loss"}.items()
    rows = [row for row in tiny.metrics(tmp_path) if wanted <= row.items()]
    assert [event.step for event in events] == [4, 8, 12]
    assert [event.value for event in events] == pytest.approx([row["value"] for row in rows])


def test_a_finished_run_given_more_steps_equals_a_longer_run(tiny_run, tmp_path, hierjax_command):
    assert hierjax_command(*tiny.command(tmp_path, {"train.steps": 7})).status == 0
    assert "Resuming from step 7" in hierjax_command(*tiny.command(tmp_path)).err
    assert_same_run(tmp_path, tiny_run)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["12", "7"]


def test_a_run_broken_in_its_last_evaluation_finishes(tiny_run, tmp_path, hierjax_command):
    folder = shutil.copytree(tiny_run, tmp_path / "copy")
    (folder / "done.json").unlink()
    shutil.rmtree(folder / "predictions")
    assert hierjax_command(*tiny.command(folder)).status == 0
    assert_same_run(folder, tiny_run)


def test_a_finished_run_can_have_its_last_evaluation_resized(tiny_run, tmp_path, hierjax_command):
    copy = shutil.copytree(tiny_run, tmp_path / "copy")
    assert hierjax_command(*tiny.command(copy, {"eval.final_size": 3})).status == 0
    assert len((copy / "predictions/gen.jsonl").read_text().splitlines()) == 3
    assert hierjax_command(*tiny.command(copy)).status == 0
    assert tiny.metrics(copy) == tiny.metrics(tiny_run)


def test_a_finished_run_is_only_reported(tiny_run, tmp_path, hierjax_command):
    folder = shutil.copytree(tiny_run, tmp_path / "copy")
    outcome = hierjax_command(*tiny.command(folder, {"seeds": "3,0"}))
    assert (outcome.status, "gen first_word" in outcome.out) == (0, True)
    assert len(json.loads((folder / "provenance.json").read_text())["launches"]) == 1


def test_a_killed_process_resumes_and_a_second_one_is_kept_out(tmp_path, hierjax_command):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    endless = {"train.steps": 10**6, "checkpoint.every": 50, "eval.every": 20}
    command = [sys.executable, "-m", "hierjax.main", *tiny.command(broken, endless)[1:]]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None and not RunFolder(broken).last_checkpoint():
                time.sleep(0.05)
            second = hierjax_command(*tiny.command(broken, endless))
        finally:
            process.kill()
    assert process.returncode == -signal.SIGKILL
    assert (second.status, "another process" in second.err) == (2, True)

    changes = endless | {"train.steps": RunFolder(broken).last_checkpoint() + 30}
    for folder in (broken, whole):
        assert hierjax_command(*tiny.command(folder, changes)).status == 0
    assert tiny.metrics(broken) == tiny.metrics(whole)
