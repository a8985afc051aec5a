import re
import shlex
import signal
import subprocess
from pathlib import Path

import pytest

from tests.launch.cloud import TRAIN, TYPE
from tests.launch.sandbox import AWKWARD, ROOT, is_running

BILLING = "To delete it: python -m launch.tpu delete mine --zone=us-west4-a"


def test_the_steps_by_hand(cloud, sandbox):
    sandbox.plan("train")
    cloud.set(first="WAITING_FOR_RESOURCES")
    status, _, err = cloud.call("create", TYPE, "--spot", "--project=p")
    assert status == 0
    assert "mine is PROVISIONING" in err
    assert f"{BILLING} --project=p" in err
    assert " ".join(sandbox.records("gcloud")[1]) == (
        "compute tpus queued-resources create --zone=us-west4-a --project=p --quiet mine "
        "--node-id=mine --accelerator-type=v5litepod-16 --runtime-version=v2-alpha-tpuv5-lite "
        "--spot"
    )
    assert "Run the action setup first" in cloud.call("run", *TRAIN).err

    pids = cloud.run_a_job()
    assert all(map(is_running, pids))  # The connections have closed.
    assert "Run the action stop first" in cloud.call("run", *TRAIN).err
    out = cloud.call("status").out
    assert out.startswith("mine: ACTIVE\nrunning: 2 of 2 hosts\n")
    assert "trainer 1 says train" in out

    assert cloud.call("stop").status == 0
    assert sorted(sandbox.records("signals")) == [[0, signal.SIGTERM], [1, signal.SIGTERM]]
    assert sorted(sandbox.records("saves")) == [0, 1]
    assert cloud.call("delete") == (0, "", "")
    assert cloud.changes() == ["create", "delete"]


def test_awkward_arguments_and_files_reach_every_host(cloud, sandbox, monkeypatch):
    here = sandbox.folder / AWKWARD
    here.mkdir()
    monkeypatch.chdir(here)
    config = sandbox.folder / f"{AWKWARD}.py"
    config.write_text("def get_config(): return {'data.files.dev': 'dev.tsv'}")
    for name in ("dev.tsv", "train.tsv", "extra"):
        (here / name).write_text(name)
    train = [f"--config={config}:small", f"--workdir=gs://bucket/{AWKWARD}"]
    train += ["--config.data.name=files", f"--config.data.files.train={here}/train.tsv"]

    options = [TYPE, f"--env=HIERJAX_CACHE={AWKWARD}", "--include=extra"]
    assert cloud.call("watch", *options, "--", *train).status == 0
    for rank, start in enumerate(sandbox.starts(2)):
        assert start["argv"] == [
            *["-m", "hierjax.main", f"--config=../{AWKWARD}.py:small", *train[1:3]],
            *["--config.data.files.train=train.tsv", "--distributed"],
        ]
        assert start["HIERJAX_CACHE"] == AWKWARD
        there, files = Path(start["cwd"]), sandbox.folder / f"tpu1/host{rank}/hierjax-job/files"
        assert there.is_relative_to(files)
        assert (there / f"../{AWKWARD}.py").read_text() == config.read_text()
        assert sorted(p.read_text() for p in there.iterdir()) == ["dev.tsv", "extra", "train.tsv"]
        assert Path(f"{files}{ROOT.resolve()}/configs/quickstart.py").exists()


def test_a_dry_run_prints_the_commands_of_a_real_one(cloud, sandbox):
    def distinct(calls):
        texts = (re.sub(r"hierjax-\w{12}\.tar", "", shlex.join(call)) for call in calls)
        return list(dict.fromkeys(texts))

    arguments = [TYPE, "--", "--config=quickstart", f"--workdir=gs://bucket/{AWKWARD}"]
    status, out, err = cloud.call("watch", "--dry-run", *arguments)
    assert (status, err, sandbox.records("gcloud")) == (0, "", [])
    assert cloud.call("watch", *arguments).status == 0

    echo = r"""gcloud() { printf '%s\1' "$@"; printf '\0'; }; tar() { :; }"""
    printed = subprocess.check_output(["bash", "-c", f"{echo}\n{out}"], text=True)
    calls = [call.split("\1")[:-1] for call in printed.split("\0")[:-1]]
    assert distinct(calls) == distinct(sandbox.records("gcloud"))


@pytest.mark.parametrize(
    "step", [["create", TYPE], ["setup"], ["run", *TRAIN], ["status"], ["stop"], ["delete"]]
)
def test_a_dry_run_needs_no_gcloud_and_a_real_one_says_so(cloud, sandbox, step):
    (sandbox.bin / "gcloud").unlink()
    status, out, err = cloud.call(step[0], "--dry-run", *step[1:])
    assert (status, err) == (0, "")
    assert out.count("gcloud compute tpus") > 1
    status, _, err = cloud.call(*step)
    assert status == 2
    assert "Install the Google Cloud CLI" in err


@pytest.mark.parametrize("action", ["setup", "stop", "delete"])
def test_a_tpu_that_is_not_there_may_be_in_another_zone(cloud, action):
    status, _, err = cloud.call(action)
    assert (status, cloud.changes()) == (2, [])
    assert "Check the zone" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["watch", TYPE, "--", "--config=quickstart"], "Give --workdir=gs://"),
        (["run", *TRAIN, "--workdir=/data/run"], "Give --workdir=gs://"),
        (["run", *TRAIN, "--workdir=gs://"], "Give --workdir=gs://"),
        (["watch", TYPE, *TRAIN, "--config.train.steps=0"], "too small"),
        (["watch", TYPE, "--", "--config=absolute.py", TRAIN[2]], "Write a relative path"),
        (["watch", TYPE, "--include=absent", *TRAIN], "Correct --include"),
        (["watch", TYPE, "--env=A", *TRAIN], "NAME=VALUE"),
        (["watch", TYPE], "nothing to train"),
        (["watch", *TRAIN], "--type v5litepod-16"),
        (["create", "--type=v5e-16"], "v5litepod"),
        (["create", TYPE, "--gcloud=reserved"], "Write --gcloud=--NAME"),
        (["create", TYPE, "--zone=us-west4"], "not a zone"),
        (["create", TYPE, "--poll=nan"], "Give some seconds"),
        (["create", TYPE, *TRAIN], "no training arguments"),
    ],
)
def test_bad_input_creates_nothing(cloud, sandbox, arguments, message):
    settings = {"data.name": "files", "data.files.train": str(sandbox.folder / "plan")}
    (sandbox.folder / "absolute.py").write_text(f"def get_config(): return {settings}")
    status, out, err = cloud.call(*arguments)
    assert (status, out, sandbox.records("gcloud")) == (2, "", [])
    assert message in err
    assert err.count("\n") == 1


@pytest.mark.parametrize("step", [["create", TYPE], ["watch", TYPE, *TRAIN]], ids=lambda s: s[0])
@pytest.mark.parametrize(
    ("agent", "key", "remedy"),
    [
        ("another", "open", "Run: ssh-add"),
        ("another", None, "Run: ssh-keygen"),
        (None, "locked", "ssh-agent"),
    ],
)
def test_no_pod_is_made_that_ssh_could_not_reach(cloud, sandbox, step, agent, key, remedy):
    cloud.ssh(agent, key)
    status, _, err = cloud.call(*step)
    assert (status, sandbox.records("gcloud")) == (2, [])
    assert remedy in err


@pytest.mark.parametrize(
    ("kind", "agent", "key"),
    [(TYPE, "gcloud", "locked"), (TYPE, None, "open"), ("--type=v6e-8", "another", "open")],
)
def test_the_agent_is_no_obstacle_where_gcloud_finds_none(cloud, kind, agent, key):
    cloud.ssh(agent, key)
    assert (cloud.call("create", kind).status, cloud.changes()) == (0, ["create"])
