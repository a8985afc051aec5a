import errno
import json
import os
import resource
import shutil
import signal
import threading

import jax
import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax.storage import locks, paths
from hierjax.storage.runs import RunFolder
from hierjax.storage.saves import Saves
from hierjax.training import compiled, seeds
from hierjax.training.step import Learner
from hierjax.training.trainer import Trainer
from tests import tiny


@pytest.fixture
def unfinished(tiny_run, tmp_path):
    """A run that was killed after saving its last step."""
    folder = shutil.copytree(tiny_run, tmp_path / "copy")
    (folder / "done.json").unlink()
    return folder


def largest(step):
    return max((path for path in step.rglob("*") if path.is_file()), key=lambda p: p.stat().st_size)


def flip(path, place=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if place is None else place] ^= 1
    path.write_bytes(content)


def truncate(path):
    os.truncate(path, path.stat().st_size // 2)


@pytest.mark.parametrize("damage", [flip, truncate])
def test_a_damaged_checkpoint_is_set_aside(tiny_run, unfinished, hierjax_command, damage):
    damage(largest(unfinished / "checkpoints/12"))
    (unfinished / "checkpoints/99").mkdir()  # Orbax's own manager would take it for the latest.
    status, _, err = hierjax_command(*tiny.command(unfinished))
    assert (status, "step 12 is damaged" in err, "Resuming from step 6" in err) == (0, True, True)
    assert len(list(unfinished.glob("damaged/12-*"))) == 1
    tiny.assert_same_run(unfinished, tiny_run)


def test_damage_to_any_file_of_a_checkpoint_is_found(unfinished):
    saves = Saves(unfinished / "checkpoints")
    files = paths.files(unfinished / "checkpoints/12")
    assert (saves.sound(), len(files) > 3) == ((12, []), True)
    for path in files:
        content = path.read_bytes()
        for damage in (flip, truncate, lambda path: flip(path, 17), type(path).unlink):
            damage(path)
            assert saves.sound()[0] == 6, (path, damage)
            path.write_bytes(content)


def test_loading_falls_back_too_and_changes_nothing(unfinished):
    pair = ["the newt does sleep . QUEST"], ["does the newt sleep ?"]
    flip(largest(unfinished / "checkpoints/12"))
    before = tiny.snapshot(unfinished)
    found = hierjax.load(unfinished).log_prob(*pair)
    assert tiny.snapshot(unfinished) == before
    shutil.rmtree(unfinished / "checkpoints/12")
    np.testing.assert_array_equal(found, hierjax.load(unfinished).log_prob(*pair))
    truncate(largest(unfinished / "checkpoints/6"))
    with pytest.raises(ValueError, match="no sound checkpoint"):
        hierjax.load(unfinished).log_prob(*pair)


def test_a_checkpoint_counts_only_with_every_hosts_part(tmp_path):
    saves, shares = Saves(tmp_path), [[0, 1], [2]]

    def write(step, seeds):
        (place := saves.place(step, seeds)).mkdir(parents=True)
        (place / "data").write_text("x")
        saves.commit(saves.describe(step, seeds, shares, place))

    for step, hosts in ((1, 2), (2, 2), (3, 2), (4, 1)):
        for share in shares[:hosts]:
            write(step, share)
    saves.prune()
    assert (saves.steps(), saves.latest(), saves.seeds(3)) == ([4, 3, 2], 3, {0, 1, 2})
    assert (saves.recover(), saves.steps()) == (3, [3, 2])


@pytest.mark.parametrize("victim", ["checkpoint", "metrics"])
def test_a_full_disk_leaves_the_last_checkpoint_whole(
    tiny_run, unfinished, hierjax_command, monkeypatch, victim
):
    shutil.rmtree(unfinished / "checkpoints/12")
    before, limits = (
        tiny.snapshot(unfinished / "checkpoints"),
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )

    def cut_short(path, content):
        with path.open("a") as file:
            file.write(content[:50])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path))

    with monkeypatch.context() as patch:
        if victim == "metrics":
            patch.setattr(paths, "append", cut_short)
            patch.setattr("hierjax.training.events.append", lambda *_: None)
        else:  # The kernel refuses the write, in TensorStore's own code.
            # As little as the metrics need, since TensorStore may split the weights among files.
            room = (tiny_run / "metrics.jsonl").stat().st_size
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
        try:
            status, _, err = hierjax_command(*tiny.command(unfinished))
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    cause = "cannot save step 12" if victim == "checkpoint" else "No space left"
    assert (status, cause in err, "Traceback" in err) == (1, True, False), err
    assert tiny.snapshot(unfinished / "checkpoints") == before
    assert "failed" in hierjax_command("status", unfinished).out
    assert hierjax_command(*tiny.command(unfinished)).status == 0
    tiny.assert_same_run(unfinished, tiny_run)
    assert "finished" in hierjax_command("status", unfinished).out


@pytest.mark.parametrize(
    ("number", "owner", "method", "step"),
    [(signal.SIGTERM, Trainer, "advance", 4), (signal.SIGINT, seeds.Ensemble, "map", 4)],
    ids=["SIGTERM in training", "Ctrl-C in evaluation"],
)
def test_a_signal_saves_and_exits(
    tiny_run, tmp_path, hierjax_command, monkeypatch, number, owner, method, step
):
    original = getattr(owner, method)
    with monkeypatch.context() as patch:
        patch.setattr(owner, method, lambda *a: signal.raise_signal(number) or original(*a))
        assert hierjax_command(*tiny.command(tmp_path)).status == 128 + number
    assert (RunFolder(tmp_path).last_checkpoint(), tiny.metrics(tmp_path)) == (step, [])
    assert hierjax_command("status", tmp_path).out.split()[7:11] == ["stopped", "4", "of", "12"]
    assert hierjax_command(*tiny.command(tmp_path)).status == 0
    tiny.assert_same_run(tmp_path, tiny_run)


def test_a_second_process_is_refused(unfinished, hierjax_command):
    with locks.hold(unfinished):
        before = tiny.snapshot(unfinished)
        status, _, err = hierjax_command(*tiny.command(unfinished))
        assert (status, "another process" in err) == (2, True)
        assert "running" in hierjax_command("status", unfinished).out
        assert tiny.snapshot(unfinished) == before


def test_a_run_without_its_config_is_kept(unfinished, hierjax_command):
    (unfinished / "config.json").unlink()
    before = tiny.snapshot(unfinished)
    status, _, err = hierjax_command(*tiny.command(unfinished))
    assert (status, "no config.json" in err, tiny.snapshot(unfinished)) == (2, True, before)


@pytest.mark.parametrize("name", ["provenance.json", "metrics.jsonl", "config.json"])
def test_a_copy_that_broke_off_is_made_again(tiny_run, tmp_path, monkeypatch, name):
    source, copy = RunFolder(tiny_run), RunFolder(tmp_path)

    def write(path, content):
        if path.name == name:
            raise OSError(errno.ENOSPC, "full")
        paths.write_atomically(path, content)

    with monkeypatch.context() as patch, pytest.raises(OSError):
        patch.setattr("hierjax.storage.runs.write_atomically", write)
        copy.copy_from(source)
    copy.check(source.config())
    assert not copy.has_finished(source.config())
    copy.copy_from(source)
    assert (copy.has_finished(source.config()), copy.metrics()) == (True, source.metrics())


def test_a_signal_does_not_wait_for_data(tmp_path, hierjax_command, monkeypatch):
    released = threading.Event()

    def endless(_):
        os.kill(os.getpid(), signal.SIGTERM)
        released.wait()

    monkeypatch.setattr("hierjax.sequences.datasets.Recipe.corpus", endless)
    try:
        assert hierjax_command(*tiny.command(tmp_path, name="quickstart")).status == 143
    finally:
        released.set()


def poison(monkeypatch, seeds, step):
    """Makes the weights of `seeds` NaN once they have made `step` updates."""
    advance = Learner.advance

    def poisoned(self, state, *rest):
        hit = jax.numpy.isin(state.seed, np.array(seeds)) & (state.step == step)
        params = jax.tree.map(lambda x: jax.numpy.where(hit, np.nan, x), state.params)
        return advance(self, state._replace(params=params), *rest)

    monkeypatch.setattr(Learner, "advance", poisoned)


def test_a_diverged_seed_is_frozen_and_left_out(tiny_run, tmp_path, hierjax_command, monkeypatch):
    poison(monkeypatch, [1], 4)
    status, _, err = hierjax_command(*tiny.command(tmp_path, {"seeds": "0,1,3", "train.steps": 7}))
    assert (status, "seed 1 diverged after step 4" in err) == (0, True)
    status, out, _ = hierjax_command(*tiny.command(tmp_path, {"seeds": "0,1,3"}))
    assert (status, "left out of every figure: seeds [1]" in out) == (0, True)

    rows = tiny.metrics(tmp_path)
    assert [row for row in rows if row["seed"] != 1] == tiny.metrics(tiny_run)
    late = [(r["step"], r["metric"], r["value"]) for r in rows if r["seed"] == 1 and r["step"] > 4]
    assert late == [(8, "diverged_after", 4), (12, "diverged_after", 4)]
    ours, clean = (pd.read_csv(folder / "report/summary.csv") for folder in (tmp_path, tiny_run))
    assert (ours["mean"].tolist(), set(ours.diverged)) == (clean["mean"].tolist(), {1})
    assert tiny.final_state(tmp_path).step.tolist() == [12, 4, 12]
    assert list(next(RunFolder(tmp_path).predictions("gen"))["output"]) == ["0", "3"]
    assert hierjax.load(tmp_path).diverged == [1]
    assert "diverged: seed 1" in hierjax_command("status", tmp_path).out


def test_a_run_ends_when_every_seed_has_diverged(tmp_path, hierjax_command):
    changes = {"train.learning_rate": 1e30, "train.warmup_steps": 0, "train.steps": 1}
    assert "seeds [0, 3]" in hierjax_command(*tiny.command(tmp_path, changes)).out
    assert not list(RunFolder(tmp_path).predictions("gen"))
    changes["train.steps"] = 10**6
    status, out, _ = hierjax_command(*tiny.command(tmp_path, changes))
    assert (status, "seeds [0, 3]" in out) == (0, True)
    assert json.loads((tmp_path / "done.json").read_text())["step"] == 4


def test_a_cut_entry_is_dropped_from_the_cache_of_programs(tiny_run, tmp_path):
    entries = sorted(paths.cache_dir("compiled").glob("*-cache"))[:2]
    good, bad = (shutil.copyfile(entry, tmp_path / entry.name) for entry in entries)
    compiled.drop_broken(tmp_path)
    truncate(bad)
    compiled.drop_broken(tmp_path)
    assert (good.exists(), bad.exists()) == (True, False)


def test_a_run_moves_to_a_bucket_and_goes_on_there(tiny_run, unfinished, hierjax_command, bucket):
    shutil.rmtree(unfinished / "checkpoints/12")
    (unfinished / ".lock").unlink()
    paths.copy_tree(unfinished, remote := paths.parse(f"{bucket}/runs/a"))
    status, out, err = hierjax_command(*tiny.command(remote))
    assert (status, "gen first_word" in out, "from step 6" in err) == (0, True, True), err
    tiny.assert_same_run(remote, tiny_run)
    assert (remote / "report/report.html").is_file()
    assert "finished" in hierjax_command("status", remote).out
    assert hierjax.load(str(remote)).metrics.equals(hierjax.load(tiny_run).metrics)
