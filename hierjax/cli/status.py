"""`hierjax status`."""

import argparse

HELP = "Shows how far each run or point of a sweep has come."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("runs", nargs="+", metavar="RUN", help="a run or a sweep")


def run(options: argparse.Namespace) -> None:
    from tabulate import tabulate

    from hierjax.storage import paths, status, sweep_folders

    folders = [
        folder for path in options.runs for folder in sweep_folders.expected(paths.parse(path))
    ]
    rows = [status.describe(folder)._asdict() for folder in folders]
    print(tabulate(rows, "keys", "plain", disable_numparse=True))
