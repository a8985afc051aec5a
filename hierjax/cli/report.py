"""Compares runs, finished or not: a table, CSV files, figures and a web page."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from absl import logging


def configure(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN", help="a run or a sweep")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="DIR",
        help="where to write (default: RUN/report for one RUN, else ./report)",
    )


def run(options: argparse.Namespace) -> None:
    """Carries out the command."""
    home = options.runs[0] if len(options.runs) == 1 else Path()
    show(options.runs, (options.out or home / "report").expanduser())


def show(paths: Sequence[Path], out: Path) -> None:
    """Prints the table and writes the files."""
    from hierjax.analysis import curves, report

    results = curves.load(paths)
    text = report.write(results, out)
    print(text)
    logging.info("Figures and tables: %s", out / "report.html")
