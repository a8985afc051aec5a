"""`hierjax report`."""

import argparse

from hierjax import api

HELP = "Compares runs, finished or not: a table, CSV files, figures and a web page."


def configure(parser: argparse.ArgumentParser, name: str = "report") -> None:
    """`name` is that of the default folder."""
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run or a sweep")
    parser.add_argument(
        "--out",
        metavar="DIR",
        help=f"where to write (default: RUN/{name} for one RUN, else ./{name})",
    )


def run(options: argparse.Namespace) -> None:
    api.report(*options.runs, out=options.out)
