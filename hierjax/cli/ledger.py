"""`hierjax ledger`."""

import argparse
from pathlib import Path

from hierjax.storage import paths

HELP = "Keeps finished runs' results as small text tables, which hierjax report reads as runs."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=["add"])
    parser.add_argument(
        "runs", nargs="+", metavar="RUN", help="a finished run or sweep, or part of another ledger"
    )
    parser.add_argument(
        "--to",
        type=Path,
        metavar="DIR",
        help="the condition's folder, or for a sweep that of its conditions (default: wherever "
        "results/ has the same experiment, or else results/NAME)",
    )
    parser.add_argument(
        "--hardware", default="", help="what trained it, in place of what the run recorded"
    )


def run(options: argparse.Namespace) -> None:
    from hierjax.running import recording

    given = [paths.parse(run) for run in options.runs]
    for home, outcome in recording.add(given, options.to, options.hardware).items():
        print(f"{home}\t{outcome}")
