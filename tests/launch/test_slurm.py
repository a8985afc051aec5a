"""The batch script really runs, under bash, with mocks of sbatch, srun and scontrol."""

import os
import re
import shlex
import signal
import subprocess

import pytest

from launch import slurm
from tests.launch.sandbox import AWKWARD, ROOT

TRAIN = ["--", "--config=quickstart", f"--workdir={AWKWARD}\nSCRIPT\n{{job}}"]
COMMAND = ["-m", "hierjax.main", *TRAIN[1:]]
# The last task of an array has the array's own number.
TASK = {"SLURM_JOB_ID": "70", "SLURM_ARRAY_JOB_ID": "70", "SLURM_ARRAY_TASK_ID": "1"}


@pytest.fixture(autouse=True)
def cluster(sandbox):
    sandbox.script("sbatch", r"""printf '%s\n' "$@" >sbatch; cat >script; echo '70;cluster'""")
    sandbox.script(
        "srun", 'while [ "${1#--}" != "$1" ]; do echo "$1"; shift; done >srun; exec "$@"'
    )
    show = 'echo "JobId=70 JobName=x"; echo "   JobState=${STATE:-RUNNING} Reason=None"'
    sandbox.script("scontrol", f'if [ "$1" = show ]; then {show}; else echo "$@" >>scontrol; fi')


def submit(sandbox, *arguments):
    return sandbox.call(slurm, f"--python={sandbox.trainer}", *arguments)


def seen(sandbox, program):
    path = sandbox.folder / program
    return path.read_text().splitlines() if path.exists() else []


def test_each_task_of_an_array_trains_one_point(sandbox):
    options = ["--gpus=2", "--time=4:00:00", "--at-once=1", "--logs=50% logs", "--sbatch=--mem=8G"]
    assert submit(sandbox, *options, *TRAIN)[:2] == (0, "70\n")
    assert (sandbox.folder / "50% logs").is_dir()
    assert seen(sandbox, "sbatch") == [
        *"--parsable --requeue --job-name=quickstart --array=0-1%1 --nodes=1".split(),
        *"--ntasks-per-node=1 --gpus-per-node=2 --time=4:00:00 --signal=TERM@180".split(),
        *["--output=50%% logs/%A_%a.log", "--open-mode=append", "--mem=8G"],
    ]
    for index in "01":
        assert sandbox.start("bash", "script", **TASK | {"SLURM_ARRAY_TASK_ID": index}).wait() == 0
    assert [start["argv"] for start in sandbox.starts(2)] == [
        [*COMMAND, "--points=form"],
        [*COMMAND, "--points=meaning"],
    ]
    assert seen(sandbox, "scontrol") == []


def test_an_array_covers_only_the_chosen_points(sandbox):
    submit(sandbox, *TRAIN, "--points=meaning,meaning")
    assert "--array=0-0" in seen(sandbox, "sbatch")
    sandbox.start("bash", "script", **TASK | {"SLURM_ARRAY_TASK_ID": "0"})
    assert sandbox.starts(1)[0]["argv"] == [*COMMAND, "--points=meaning"]


@pytest.mark.parametrize(
    ("options", "train", "flag", "srun"),
    [
        ([], ["--config=lm_form", "--workdir=w"], "--ntasks-per-node=1", ""),
        (
            ["--nodes=2", "--gpus=4", "--cpus=8"],
            [*TRAIN[1:], "--points=form", "--profile", "--distributed"],
            "--ntasks-per-node=4",
            "--cpus-per-task=8 --kill-on-bad-exit=0 --wait=30",
        ),
    ],
)
def test_a_single_job_is_requeued_by_its_own_number(sandbox, options, train, flag, srun):
    sandbox.plan("143")
    submit(sandbox, *options, "--", *(word for word in train if word != "--distributed"))
    assert flag in seen(sandbox, "sbatch")
    assert not any(option.startswith("--array") for option in seen(sandbox, "sbatch"))
    assert sandbox.start("bash", "script", SLURM_JOB_ID="70").wait(60) == 143
    assert sandbox.starts(1)[0]["argv"] == ["-m", "hierjax.main", *train]
    assert (seen(sandbox, "srun"), seen(sandbox, "scontrol")) == (srun.split(), ["requeue 70"])


@pytest.mark.parametrize(
    ("state", "requeued"), [("RUNNING", ["requeue 70_1"]), ("COMPLETING", [])], ids=str
)
def test_the_trainer_gets_one_signal_and_the_time_to_save(sandbox, state, requeued):
    sandbox.plan("train")
    submit(sandbox, *TRAIN)
    task = sandbox.start("bash", "script", STATE=state, **TASK)
    # The warning and preemption's grace signal the step. Ending the job signals the script too.
    os.kill(sandbox.starts(1)[0]["pid"], signal.SIGTERM)
    if state == "COMPLETING":
        task.terminate()
    assert task.wait(60) == 143
    assert (sandbox.records("signals"), sandbox.records("saves")) == ([[0, signal.SIGTERM]], [0])
    assert seen(sandbox, "scontrol") == requeued


@pytest.mark.parametrize(("status", "restarts"), [(1, 0), (2, 0), (137, 0), (143, 3)])
def test_no_requeue_after_a_fault_or_at_the_limit(sandbox, status, restarts):
    sandbox.plan(str(status))
    submit(sandbox, "--requeues=3", *TRAIN)
    task = sandbox.start("bash", "script", SLURM_RESTART_COUNT=str(restarts), **TASK)
    assert (task.wait(60), seen(sandbox, "scontrol")) == (status, [])


def test_a_dry_run_prints_the_commands_of_a_real_one(sandbox):
    arguments = ["--logs=a 'b' $(echo >expanded)", *TRAIN]
    before = set(sandbox.folder.iterdir())
    status, out, _ = submit(sandbox, "--dry-run", *arguments)
    assert (status, set(sandbox.folder.iterdir())) == (0, before)
    subprocess.run(["bash", "-c", out], check=True)
    printed = seen(sandbox, "sbatch"), seen(sandbox, "script")
    submit(sandbox, *arguments)
    assert printed == (seen(sandbox, "sbatch"), seen(sandbox, "script"))


def test_every_example_asks_for_cpus_and_memory(sandbox):
    pages = [ROOT / "launch/slurm.py", *ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
    text = "\n".join(page.read_text("utf-8") for page in pages)
    examples = set(re.findall(r"^python -m launch\.slurm (.*)", text, re.MULTILINE))
    assert examples
    for example in examples:
        assert submit(sandbox, *shlex.split(example)).status == 0
        asked = {option.partition("=")[0] for option in seen(sandbox, "sbatch")}
        assert {"--cpus-per-task", "--mem"} <= asked, example


@pytest.mark.parametrize(
    ("options", "lacking"),
    [
        ([], ["--cpus", "--mem"]),
        (["--cpus=2"], ["--mem"]),
        (["--mem=8G"], ["--cpus"]),
        (["--sbatch=-c2", "--sbatch=--mem-per-gpu=8G"], []),
    ],
)
def test_a_warning_names_what_is_left_to_the_cluster(sandbox, options, lacking):
    status, _, err = submit(sandbox, *options, *TRAIN)
    assert (status, re.findall(r"Without (--\w+)", err)) == (0, lacking)


def test_a_refusing_or_missing_sbatch(sandbox):
    sandbox.script("sbatch", "echo 'invalid partition' >&2; exit 1")
    status, out, err = submit(sandbox, *TRAIN)
    assert (status, out) == (1, "")
    assert "invalid partition" in err
    (sandbox.bin / "sbatch").unlink()
    status, _, err = submit(sandbox, *TRAIN)
    assert status == 2
    assert "login node" in err


@pytest.mark.parametrize("limit", ["0", "5", "4:01", "0:04:01", "0-1", "0-0:05", "1-0:00:00"])
def test_every_form_of_time_limit_is_taken(sandbox, limit):
    assert submit(sandbox, "--dry-run", f"--time={limit}", *TRAIN).status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--time=4h", *TRAIN], "H:MM:SS"),
        (["--time=4:00", *TRAIN], "no time to train"),
        (["--mem=1.5G", *TRAIN], "as in 32G"),
        (["--warning=70000", *TRAIN], "Lower --warning"),
        (["--nodes=2", "--at-once=2", *TRAIN], "single job"),
        (["--sbatch=--signal=USR1", *TRAIN], "Use --warning"),
        (["--sbatch=-N2", *TRAIN], "Use --nodes"),
        (["--sbatch=mem", *TRAIN], "no option of sbatch"),
        (["--logs=plan/logs", *TRAIN], "Change --logs"),
        (["--logs=a\\b", *TRAIN], "backslash"),
        ([*TRAIN, "--config.seeds=a"], "Write seeds like"),
        (["--", "--config=lm_form", "--config.data.name=from"], "unknown dataset"),
        (
            [
                "--",
                "--config=lm_form",
                "--config.data.disambiguating=9",
                "--config.data.gen_size=100000",
            ],
            "Lower one",
        ),
        (
            ["--", "--config=lm_form", "--config.data.name=files", "--config.data.files.train=x"],
            "Correct data.files.train",
        ),
    ],
)
def test_bad_input_submits_nothing(sandbox, arguments, message):
    status, out, err = submit(sandbox, *arguments)
    assert (status, out, seen(sandbox, "sbatch")) == (2, "", [])
    assert message in err
    assert err.count("\n") == 1
