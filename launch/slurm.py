"""Submits a job array with a task for each point of a sweep, or one job on several nodes.

python -m launch.slurm --gpus 1 --cpus 4 --mem 32G --time 4:00:00 -- --config=figure3
python -m launch.slurm --nodes 2 --gpus 4 --cpus 4 --mem 64G -- --config=lm_form --config.seeds=0-63
"""

import argparse
import dataclasses
import math
import re
import shlex
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from hierjax.errors import InputError
from launch import commands, training

# Slurm signals the trainer itself, so the script forwards nothing: a second signal would cost the
# checkpoint. Its trap keeps the allocation alive while the trainer saves. `scontrol requeue` also
# revives a cancelled job, hence the look at the state.
_SCRIPT = """\
#!/bin/bash
trap : TERM
{job}
{command}
status=$?
[ "$status" = 143 ] || exit "$status"

if [ "${{SLURM_RESTART_COUNT:-0}}" -ge {requeues} ]; then
  echo "Not requeued: the limit of {requeues} is reached. Submit again to resume." >&2
elif [[ $(scontrol show job "$job") != *[[:space:]]JobState=RUNNING* ]]; then
  echo "Slurm is ending this job. Unless it requeues it, submit again to resume." >&2
elif ! scontrol requeue "$job"; then
  echo "Could not requeue. Submit again to resume." >&2
fi
exit "$status"
"""
# Options of sbatch that the script depends on, and what to use in their place.
_RESERVED = {
    "--array": "--points and --at-once",
    "-a": "--points and --at-once",
    "--nodes": "--nodes",
    "-N": "--nodes",
    "--ntasks": "--nodes and --gpus",
    "-n": "--nodes and --gpus",
    "--signal": "--warning",
    "--no-requeue": "--requeues=0",
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Prints the job's number once it is submitted."""
    parser = commands.new_parser("slurm", __doc__)
    add, count = parser.add_argument, commands.at_least(1)
    add("--nodes", type=count, help="make one distributed job on this many nodes, not an array")
    add("--gpus", type=commands.at_least(0), default=0, help="on each node (default: 0)")
    add("--cpus", type=count, help="for each process")
    add("--mem", help="memory on each node, as in 32G")
    add("--time", help="the time limit, as sbatch takes it")
    add("--partition")
    add("--at-once", type=count, help="the most array tasks to run at a time")
    add("--warning", type=count, default=180, help="seconds left for saving (default: 180)")
    add("--requeues", type=commands.at_least(0), default=100, help="at most (default: 100)")
    add("--logs", type=Path, default=Path("runs/slurm-logs"), help="(default: %(default)s)")
    add("--python", default=sys.executable, help="(default: this interpreter)")
    add("--sbatch", action="append", default=[], help="another option, as in --sbatch=--qos=long")
    return commands.execute(parser, _run, arguments)


def _run(options: argparse.Namespace, arguments: list[str]) -> int:
    job = training.read(arguments)
    is_array = job.plan.is_sweep and not options.nodes
    _check(options, is_array)
    command = _sbatch(options, job, is_array)
    script = _script(options, job, is_array)
    if options.dry_run:
        _warn_of_defaults(command)
        end = "SCRIPT"
        while end in script:
            end += "_"
        print(shlex.join(["mkdir", "-p", "--", str(options.logs)]))
        print(f"{shlex.join(command)} <<'{end}'\n{script}{end}")
        return 0

    commands.require("sbatch", "Run this on a login node of the cluster, or add --dry-run.")
    try:  # Slurm makes no folder for the log, and without one the job fails in silence.
        options.logs.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {options.logs}: {error.strerror}. Change --logs.") from None
    _warn_of_defaults(command)
    done = subprocess.run(command, input=script, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise commands.LaunchError("sbatch did not take the job. Its reason is above.")
    number = done.stdout.strip().partition(";")[0]
    print(number)
    tasks = f" as an array of {len(job.points)}" if is_array else ""
    commands.say(f"Submitted job {number}{tasks}. Logs go to {options.logs}.")
    commands.say(f"For progress, run: {shlex.join(['hierjax', 'status', job.workdir])}")
    return 0


def _check(options: argparse.Namespace, is_array: bool) -> None:
    if options.at_once and not is_array:
        raise InputError("--at-once limits an array, and this is a single job. Drop it.")
    if options.warning > 65_535:
        raise InputError("Slurm warns at most 65535 seconds ahead. Lower --warning.")
    # The warning may come a minute early, and a job that only ever starts and stops gets nowhere.
    if options.time is not None and _seconds(options.time) <= options.warning + 60:
        raise InputError(
            f"--time={options.time} leaves no time to train before the warning, which comes up to "
            f"{options.warning + 60} s before the end. Raise --time, or lower --warning."
        )
    if options.mem is not None and not re.fullmatch(r"[0-9]+([KMGT]B?)?", options.mem.upper()):
        raise InputError(f"--mem={options.mem} cannot be read. Write a whole number, as in 32G.")
    if "\\" in str(options.logs):
        raise InputError("Slurm cannot write logs to a path with a backslash. Change --logs.")
    for option in options.sbatch:
        if not option.startswith("-"):
            raise InputError(f"{option!r} is no option of sbatch. Write --sbatch=--NAME=VALUE.")
        name = _name(option)
        if name in _RESERVED:
            raise InputError(f"the launcher sets sbatch's {name} itself. Use {_RESERVED[name]}.")


def _warn_of_defaults(command: Sequence[str]) -> None:
    """The launcher has no defaults of its own: clusters differ in which requests they refuse."""
    names = {_name(option) for option in command}
    if names.isdisjoint({"--cpus-per-task", "-c", "--cpus-per-gpu"}):
        commands.say("Without --cpus, Slurm usually gives each process one CPU.")
    if names.isdisjoint({"--mem", "--mem-per-cpu", "--mem-per-gpu"}):
        commands.say("Without --mem, the job gets the cluster's default, which may be too little.")


def _name(option: str) -> str:
    """An option of sbatch, without its value."""
    return option.partition("=")[0] if option.startswith("--") else option[:2]


def _seconds(limit: str) -> float:
    """Reads a time limit of sbatch, where 0 means none."""
    match = re.fullmatch(r"(?:([0-9]+)-)?([0-9]+(?::[0-9]+){0,2})", limit)
    if not match:
        raise InputError(f"--time={limit} cannot be read. Write minutes, H:MM:SS or DAYS-HOURS.")
    parts = [int(part) for part in match[2].split(":")]
    units = (3600, 60, 1) if match[1] or len(parts) == 3 else (60, 1)
    seconds = sum(part * unit for part, unit in zip(parts, units, strict=False))
    return int(match[1] or 0) * 86_400 + seconds or math.inf


def _sbatch(options: argparse.Namespace, job: training.Training, is_array: bool) -> list[str]:
    """The options go on the command line, as `#SBATCH` lines have no dependable quoting."""
    limit = f"%{options.at_once}" if options.at_once else ""
    log = Path(str(options.logs).replace("%", "%%")) / ("%A_%a.log" if is_array else "%j.log")
    values = {
        "job-name": job.plan.name,
        "array": is_array and f"0-{len(job.points) - 1}{limit}",
        "nodes": options.nodes or 1,
        # Under Slurm, JAX gives each process of a distributed job one GPU.
        "ntasks-per-node": (options.nodes and options.gpus) or 1,
        "gpus-per-node": options.gpus,
        "cpus-per-task": options.cpus,
        "mem": options.mem,
        "time": options.time,
        "partition": options.partition,
        "signal": f"TERM@{options.warning}",
        "output": log,
        "open-mode": "append",
    }
    given = [f"--{name}={value}" for name, value in values.items() if value]
    return ["sbatch", "--parsable", "--requeue", *given, *options.sbatch]


def _script(options: argparse.Namespace, job: training.Training, is_array: bool) -> str:
    srun = ["srun"]
    if options.cpus:  # Some versions of srun do not inherit it.
        srun.append(f"--cpus-per-task={options.cpus}")
    if options.nodes:
        # Ends the rest when one dies. Doing so at once would also hit those that are still saving.
        srun += ["--kill-on-bad-exit=0", "--wait=30"]
    shared = dataclasses.replace(job, only=None) if is_array else job
    command = shlex.join(
        [*srun, options.python, *shared.arguments(distributed=bool(options.nodes))]
    )
    lines = "job=$SLURM_JOB_ID"
    if is_array:
        # One task's SLURM_JOB_ID is also the array's, and would requeue every task.
        lines = "job=${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
        lines += f"\npoints=({shlex.join(job.points)})"
        command += ' "--points=${points[$SLURM_ARRAY_TASK_ID]}"'
    return _SCRIPT.format(job=lines, command=command, requeues=options.requeues)


if __name__ == "__main__":
    sys.exit(main())
