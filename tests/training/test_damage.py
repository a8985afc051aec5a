"""A finished run that has lost something says so, and its command repairs it."""

import errno
import shutil

import pytest

import hierjax
from hierjax.data import builder
from tests import tiny


def cut_metrics(folder):
    lines = (folder / "metrics.jsonl").read_text().splitlines(keepends=True)
    (folder / "metrics.jsonl").write_text("".join(lines[: len(lines) // 2]))


def cut_last_row(folder):
    (folder / "metrics.jsonl").write_bytes((folder / "metrics.jsonl").read_bytes()[:-20])


def double_metrics(folder):
    (folder / "metrics.jsonl").write_text((folder / "metrics.jsonl").read_text() * 2)


def lose_last_checkpoint(folder):
    shutil.rmtree(folder / "checkpoints" / "12")


def empty_ending(folder):
    (folder / "done.json").write_text("{}")


def lose_predictions(folder):
    (folder / "predictions" / "gen.jsonl").write_text("")


@pytest.mark.parametrize(
    ("harm", "command", "message"),
    [
        (cut_metrics, ["report"], "metrics.jsonl is cut short"),
        (cut_last_row, ["report"], "metrics.jsonl is cut short"),
        (double_metrics, ["report"], "metrics.jsonl has rows twice"),
        (lose_last_checkpoint, ["predict", "the yak does swim . QUEST"], "last checkpoint"),
        (empty_ending, ["report"], "done.json is damaged"),
        (lose_predictions, ["score"], "gen.jsonl is missing or cut short"),
    ],
)
def test_damage_is_named_and_repaired(
    tiny_run, tmp_path, hierjax_command, caplog, harm, command, message
):
    harm(folder := shutil.copytree(tiny_run, tmp_path / "run"))
    outcome = hierjax_command(command[0], folder, *command[1:])
    assert message in outcome.err + caplog.text
    # Only faults that cannot change a figure may pass with a warning.
    assert outcome.status == (0 if harm in (double_metrics, empty_ending) else 2)

    assert hierjax_command(*tiny.command(folder)).status == 0
    tiny.assert_same_run(folder, tiny_run)
    assert len(hierjax.load(folder).predictions)


def test_a_full_disk_costs_only_the_dataset_cache(tmp_path, monkeypatch, hierjax_command, caplog):
    def write(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setenv("HIERJAX_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(builder.HierjaxPairs, "download_and_prepare", write)
    outcome = hierjax_command(*tiny.command(tmp_path / "run"))
    assert outcome.status == 0
    assert "No space left on device" in outcome.err + caplog.text
