"""Real processes on loopback."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import hypothesis
import pytest
from hypothesis import strategies as st

import hierjax
from hierjax.storage.runs import RunFolder
from hierjax.training import cluster
from hierjax.training.hosts import Hosts, Messages
from launch import check_kills
from tests import tiny

FIVE = {"seeds": "0-4", "train.steps": 400, "eval.every": 20, "checkpoint.every": 30}
FIVE["checkpoint.snapshot_every"] = 140


class Job:
    """`hierjax train` on two processes of two devices each."""

    def __init__(self, arguments, log):
        command = [sys.executable, "-m", "launch.local", "--processes=2", "--devices=2", "--"]
        with log.open("w") as file:
            self.process = subprocess.Popen([*command, *arguments[1:]], stdout=file, stderr=file)
        self.log = log

    def pids(self):
        return [int(pid) for pid in re.findall(r"process \d: pid (\d+)", self.log.read_text())]

    def until(self, condition):
        while not condition():
            assert self.process.poll() is None, self.log.read_text()
            time.sleep(0.02)


@pytest.fixture
def start(tmp_path):
    jobs = []
    yield lambda command: jobs.append(Job(command, tmp_path / f"{len(jobs)}.log")) or jobs[-1]
    for job in jobs:
        job.process.terminate()
        job.process.wait()


def listening_addresses(pid):
    sockets = {
        str(fd.resolve()).rpartition("socket:")[2][1:-1] for fd in Path(f"/proc/{pid}/fd").iterdir()
    }
    tables = [path.read_text() for path in Path("/proc/net").glob("tcp*")]
    rows = [line.split() for table in tables for line in table.splitlines()[1:]]
    return {row[1][:-5] for row in rows if row[3] == "0A" and row[9] in sockets}


def test_two_processes_survive_a_kill_and_give_the_results_of_one(tmp_path, start, hierjax_command):
    folder, whole = RunFolder(tmp_path / "two"), tmp_path / "one"
    assert hierjax_command(*tiny.command(whole, FIVE)).status == 0
    command = tiny.command(folder.path, FIVE)

    job = start(command)
    job.until(folder.last_checkpoint)
    if sys.platform == "linux":
        addresses = set().union(*map(listening_addresses, job.pids()))
        assert addresses and all(address.endswith("0100007F") for address in addresses)
    os.kill(job.pids()[1], signal.SIGKILL)
    assert job.process.wait() != 0
    reached = folder.last_checkpoint()
    assert reached < 400

    # A signal to one host stops both at one step, which need not be a checkpoint's.
    job = start(command)
    job.until(lambda: folder.last_checkpoint() > reached)
    os.kill(job.pids()[1], signal.SIGTERM)
    assert job.process.wait() == 143, job.log.read_text()
    assert f"is saved at step {folder.last_checkpoint()}." in job.log.read_text()
    assert len(folder.saves.parts(folder.last_checkpoint())) == 2

    # One host takes over for a while, and two finish.
    middle = FIVE | {"train.steps": min(399, folder.last_checkpoint() + 25)}
    assert hierjax_command(*tiny.command(folder.path, middle)).status == 0
    job = start(command)
    assert job.process.wait() == 0, job.log.read_text()
    assert job.log.read_text().count("gen first_word_linear") == 1
    assert [launch["hosts"] for launch in folder.provenance()["launches"]] == [2, 2, 1, 2]
    tiny.assert_same_run(folder.path, whole)

    # One process opens what two have saved.
    sources = ["the newt does sleep . QUEST"]
    two, one = hierjax.load(folder.path), hierjax.load(whole)
    assert two.steps == [0, 140, 280, 400]
    for step in two.steps[1:]:
        tiny.assert_equal(*(run.at(step, [1, 4]).hidden_states(sources) for run in (two, one)))


SWEEP = """
def get_sweep():
    rates = {"a": 0.01, "bad": 0.02, "c": 0.03}
    return {name: {"train.learning_rate": rate} for name, rate in rates.items()}
"""


def test_a_sweep_is_spread_over_hosts_and_passes_a_failing_point(
    tiny_run, tmp_path, start, hierjax_command
):
    (tmp_path / "sweep.py").write_text(SWEEP)
    flags = [flag for flag in tiny.flags() if "learning_rate" not in flag]
    command = ["train", f"--config={tmp_path}/sweep.py", f"--workdir={tmp_path}/run", *flags]
    obstacle = tmp_path / "run/bad/.lock"
    obstacle.mkdir(parents=True)

    job = start(command)
    assert job.process.wait() == 1
    assert re.search(r"which failed:\n  bad: .*\.lock", job.log.read_text()), job.log.read_text()
    states = [
        line.split()[1] for line in hierjax_command("status", tmp_path / "run").out.splitlines()
    ]
    assert states == ["state", "finished", "failed", "finished"]
    tiny.assert_same_run(tmp_path / "run/a", tiny_run)

    obstacle.rmdir()
    status, _, err = hierjax_command(*command)
    assert (status, err.count("finished already")) == (0, 2)


@pytest.mark.slow
def test_a_short_campaign_of_kills(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("JAX_DISABLE_MOST_OPTIMIZATIONS", "0")
    assert check_kills.campaign(2, 0, tmp_path)
    assert capsys.readouterr().out.count("killed in") == 2


def test_240_runs_fill_64_chips():
    for points, seeds in ((24, 10), (1, 240), (240, 1), (48, 5), (12, 20)):
        partitions = cluster.partition_count(points, seeds, 64)
        assert (
            -(-points // partitions) * -(-seeds // (64 // partitions)) == 4
        )  # 240 / 64, rounded up.


@hypothesis.given(
    st.lists(st.integers(1, 8), min_size=1, max_size=9), st.integers(1, 99), st.data()
)
def test_any_seeds_go_evenly_on_any_devices(counts, seeds, data):
    world = Hosts(Messages(), "all", dict(enumerate(counts)), range(counts[0]))
    shares = world.shares(range(seeds))
    assert [seed for share in shares for seed in share] == list(range(seeds))
    most = -(-seeds // sum(counts))
    assert all(0 < len(share) <= most * n for share, n in zip(shares, counts, strict=False))
    assert world.subset("", len(shares)).shares(range(seeds)) == shares

    partitions = cluster.partitions(world, data.draw(st.integers(1, sum(counts))))
    assert [device for partition in partitions for device in partition.devices] == list(
        range(counts[0])
    )
