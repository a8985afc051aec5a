"""The `hierjax` command. Results go to standard output; progress and logs to standard error.

A command is a module with its `HELP`, a `configure` that declares its arguments, and a `run`.
"""

import argparse
import io
import os
import signal
import sys
from collections.abc import Sequence

import hierjax
from hierjax.cli import (
    analyze,
    data,
    ledger,
    listing,
    predict,
    report,
    score,
    status,
    train,
    translate,
)
from hierjax.core.study import studies
from hierjax.errors import InputError, RunError
from hierjax.running import logs
from hierjax.training import interrupts

_ABOUT = "Does a network learn the hierarchical rule or the linear one? All seeds trained at once."
_COMMANDS = {
    "train": train,
    "data": data,
    "translate": translate,
    "report": report,
    "ledger": ledger,
    "analyze": analyze,
    "status": status,
    "predict": predict,
    "score": score,
    "list": listing,
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs one command, and returns its exit status."""
    parser = argparse.ArgumentParser(prog="hierjax", description=_ABOUT)
    parser.add_argument("--version", action="version", version=hierjax.__version__)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    modules = _COMMANDS | {n: m for study in studies() for n, m in study.commands().items()}
    for name, module in modules.items():
        text = module.HELP
        module.configure(commands.add_parser(name, help=text, description=text, allow_abbrev=False))
    options, rest = parser.parse_known_args(arguments)
    if options.command in ("train", "data"):
        options.overrides = rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")

    logs.start()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Meanings have symbols that some locales lack.
    resume = (
        " The same command resumes from the last checkpoint." if options.command == "train" else ""
    )
    try:
        with interrupts.caught():
            modules[options.command].run(options)
        sys.stdout.flush()
    except InputError as error:
        print(f"hierjax: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt as interrupt:
        print(f"hierjax: interrupted.{resume}", file=sys.stderr)
        return 128 + getattr(interrupt, "number", signal.SIGINT)
    except BrokenPipeError:  # The reader has gone, as in `| head`. Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 128 + signal.SIGPIPE
    except (OSError, RunError) as error:  # Such as a full disk.
        advice = f". Put that right.{resume}" if isinstance(error, OSError) else ""
        print(f"hierjax: error: {error}{advice}", file=sys.stderr)
        return 1
    return 0
