import json
import shutil
from unittest import mock

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from hierjax.storage.runs import RunFolder
from hierjax.storage.saves import Saves
from hierjax.training.trainer import Trainer
from tests import tiny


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
    tiny.assert_same_run(tmp_path, tiny_run)
    events = EventAccumulator(str(tmp_path / "tensorboard/seed_3")).Reload().Scalars("gen/loss")
    wanted = {"seed": 3, "split": "gen", "metric": "loss"}.items()
    rows = [row for row in tiny.metrics(tmp_path) if wanted <= row.items()]
    assert [event.step for event in events] == [4, 8, 12]
    assert [event.value for event in events] == pytest.approx([row["value"] for row in rows])


def test_a_finished_run_given_more_steps_equals_a_longer_run(tiny_run, tmp_path, hierjax_command):
    assert hierjax_command(*tiny.command(tmp_path, {"train.steps": 7})).status == 0
    assert "Resuming from step 7" in hierjax_command(*tiny.command(tmp_path)).err
    tiny.assert_same_run(tmp_path, tiny_run)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["12", "7"]


def test_a_run_broken_in_its_last_evaluation_finishes(tiny_run, tmp_path, hierjax_command):
    folder = shutil.copytree(tiny_run, tmp_path / "copy")
    (folder / "done.json").unlink()
    shutil.rmtree(folder / "predictions")
    assert hierjax_command(*tiny.command(folder)).status == 0
    tiny.assert_same_run(folder, tiny_run)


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


@pytest.mark.parametrize(
    "changes", [{}, {"train.steps": 7}, {"stop.patience": 1, "stop.every": 2}], ids=str
)
def test_more_seeds_equal_a_run_that_had_them_and_retrain_none(
    tiny_run, tmp_path, hierjax_command, monkeypatch, changes
):
    expected, wanted = tiny_run, {key: v for key, v in changes.items() if key != "train.steps"}
    if wanted:
        wanted["train.learning_rate"] = 0.3  # Unsteady, so that seeds stop at different steps.
        expected = tmp_path / "whole"
        assert hierjax_command(*tiny.command(expected, wanted)).status == 0
    folder = tmp_path / "grown"
    assert hierjax_command(*tiny.command(folder, changes | wanted | {"seeds": "3"})).status == 0
    reached, advance, starts = RunFolder(folder).finished_at(), Trainer.advance, []

    def watched(self, count):
        starts.extend([self.step] * (3 in self.seeds))
        advance(self, count)

    monkeypatch.setattr(Trainer, "advance", watched)
    if not changes:  # A crash while the newcomers are being taken in.
        with monkeypatch.context() as patch:
            patch.setattr(Saves, "adopt", mock.Mock(side_effect=KeyboardInterrupt))
            assert hierjax_command(*tiny.command(folder)).status == 130
    assert hierjax_command(*tiny.command(folder, wanted)).status == 0
    assert min(starts, default=reached) >= reached
    assert tiny.metrics(folder) == tiny.metrics(expected)
    assert not list(folder.glob("adding/*"))
    if not wanted:
        tiny.assert_same_run(folder, expected)
