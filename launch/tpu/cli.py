"""Trains on a Cloud TPU VM or pod slice.

  watch    does it all: creates, sets up, runs, resumes after preemption, and deletes at the end
  create   asks for the TPU, and waits for it
  setup    installs Python and this checkout on every host
  run      copies the checkout and the config, starts training, and returns
  status   shows the TPU's state, the job's state and the end of the logs
  stop     has the job save and exit
  delete   deletes the TPU, which ends its billing

python -m launch.tpu watch mine --zone us-west4-a --type v5litepod-16 --spot \\
    -- --config=figure3 --workdir=gs://BUCKET/figure3
"""

import argparse
import collections
import contextlib
import math
import re
import signal
from collections.abc import Sequence

from hierjax.errors import InputError
from launch import commands
from launch.tpu import agent, job, scripts
from launch.tpu.gcloud import ABSENT, Tpu
from launch.tpu.watching import Watcher

_ACTIONS = ("watch", "create", "setup", "run", "status", "stop", "delete")
# The images that Google names for JAX.
_RUNTIMES = {
    **dict.fromkeys(("v2", "v3", "v4"), "tpu-ubuntu2204-base"),
    "v5litepod": "v2-alpha-tpuv5-lite",
    "v5p": "v2-alpha-tpuv5",
    "v6e": "v2-alpha-tpuv6e",
}
_LARGEST_SINGLE_HOST = 8  # The number in a type such as v4-8 or v6e-8.


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one action. `watch` returns the job's exit status."""
    parser = commands.new_parser("tpu", __doc__)
    add = parser.add_argument
    add("action", choices=_ACTIONS)
    add("name", help="the TPU's name")
    add("--zone", required=True)
    add("--project", help="(default: gcloud's)")
    add("--poll", type=float, default=60, help="seconds between looks (default: 60)")
    add = parser.add_argument_group("for create and watch").add_argument
    add("--type", help="the accelerator type, such as v5litepod-16")
    add("--runtime", help="the TPU software version (default: the type's image for JAX)")
    add("--spot", action="store_true", help="cheaper, and may be preempted")
    add("--gcloud", action="append", default=[], help="another flag, as in --gcloud=--reserved")
    add = parser.add_argument_group("for run and watch").add_argument
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="for the trainer")
    add("--include", action="append", default=[], metavar="PATH", help="another thing to copy")
    add = parser.add_argument_group("for watch").add_argument
    add("--retries", type=commands.at_least(0), default=20, help="at most (default: 20)")
    add("--keep", action="store_true", help="do not delete the TPU at the end")
    return commands.execute(parser, _run, arguments)


def _run(options: argparse.Namespace, arguments: list[str]) -> int:
    _check(options, arguments)
    tpu = Tpu(options.name, options.zone, options.project, options.dry_run)
    with contextlib.ExitStack() as stack:
        # However we end, SIGTERM included, the user hears of what is left.
        stack.callback(tpu.warn_of_billing)
        before = signal.signal(signal.SIGTERM, _exit_on_signal)
        stack.callback(signal.signal, signal.SIGTERM, before)

        if options.action in ("create", "watch"):
            watcher = Watcher(tpu, _request(options), options.poll)
            tpu.assumed_state = ABSENT
        if options.action in ("setup", "run", "watch"):
            given = None if options.action == "setup" else arguments
            work = stack.enter_context(job.packed(given, options.env, options.include, tpu.dry_run))
        if not tpu.dry_run:
            commands.require("gcloud", "Install the Google Cloud CLI, or add --dry-run.")
            if options.action in ("create", "watch") and _is_pod(options.type):
                agent.check()

        match options.action:
            case "watch":
                return watcher.watch(work, options.retries, options.keep)
            case "create":
                watcher.provide(tpu.state())
            case "setup":
                _require_idle(tpu)
                work.set_up(tpu)
            case "run":
                if "bare" in _require_idle(tpu):
                    raise InputError(f"{tpu.name} is not set up. Run the action setup first.")
                work.copy(tpu)
                work.start(tpu)
            case "status":
                _show(tpu)
            case "stop":
                _require_active(tpu)
                tpu.run(scripts.STOP)
            case "delete":
                if tpu.state() == ABSENT:
                    raise _absent(tpu)
                tpu.delete()
    return 0


def _exit_on_signal(number: int, _: object) -> None:
    raise SystemExit(128 + number)


def _check(options: argparse.Namespace, arguments: Sequence[str]) -> None:
    if arguments and options.action not in ("run", "watch"):
        raise InputError(f"{options.action} takes no training arguments. Give them to run.")
    if not re.fullmatch(r"[a-z]([a-z0-9-]{0,61}[a-z0-9])?", options.name):
        raise InputError(
            f"{options.name!r} cannot name a TPU. Use small letters, digits and hyphens, "
            "and begin with a letter."
        )
    if not re.fullmatch(r"[a-z]+-[a-z]+[0-9]+-[a-z0-9]+", options.zone):
        raise InputError(f"{options.zone!r} is not a zone. Give one such as us-west4-a.")
    if not 0 < options.poll < math.inf:
        raise InputError(f"cannot wait for --poll={options.poll}. Give some seconds, such as 60.")
    for variable in options.env:
        if not re.match(r"[A-Za-z_]\w*=", variable):
            raise InputError(f"--env={variable!r} cannot be read. Write --env NAME=VALUE.")


def _request(options: argparse.Namespace) -> list[str]:
    """The flags that describe the TPU to create."""
    if not re.fullmatch(r"[a-z0-9]+-[0-9]+", options.type or ""):
        raise InputError(f"{options.action} needs the kind of TPU, as in --type v5litepod-16.")
    runtime = options.runtime or _RUNTIMES.get(options.type.partition("-")[0])
    if not runtime:
        raise InputError(
            f"no image is known for {options.type}. Give --runtime, or a type that begins with "
            f"one of: {', '.join(_RUNTIMES)}."
        )
    for flag in options.gcloud:
        if not flag.startswith("--"):
            raise InputError(f"{flag!r} is no flag of gcloud. Write --gcloud=--NAME=VALUE.")
    kind = [f"--accelerator-type={options.type}", f"--runtime-version={runtime}"]
    return [*kind, *(["--spot"] if options.spot else []), *options.gcloud]


def _is_pod(kind: str) -> bool:
    return int(kind.partition("-")[2]) > _LARGEST_SINGLE_HOST


def _absent(tpu: Tpu) -> InputError:
    # Not a success even for delete: the TPU that was meant may be billing in another zone.
    return InputError(f"there is no TPU {tpu.name} with {' '.join(tpu.place)}. Check the zone.")


def _require_active(tpu: Tpu) -> None:
    if (state := tpu.state()) == ABSENT:
        raise _absent(tpu)
    if state != "ACTIVE":
        raise InputError(f"{tpu.name} is {state}, not ACTIVE. Run the action create first.")


def _require_idle(tpu: Tpu) -> list[str]:
    _require_active(tpu)
    jobs = tpu.jobs()
    if any(state.startswith("running") for state in jobs):
        raise InputError(f"{tpu.name} is running a job. Run the action stop first.")
    return jobs


def _show(tpu: Tpu) -> None:
    lines = [f"{tpu.name}: {(state := tpu.state())}"]
    if state == "ACTIVE":
        jobs = collections.Counter(re.sub(r"^running.*", "running", job) for job in tpu.jobs())
        lines += [f"{job}: {count} of {jobs.total()} hosts" for job, count in sorted(jobs.items())]
        lines += tpu.logs().splitlines()
    if not tpu.dry_run:
        print(*lines, sep="\n")
