"""`hierjax score`."""

import argparse
import sys

import hierjax
from hierjax.storage import output, paths

HELP = "Writes one long table of every seed's output for each item of a file. It changes no run."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", help="a run or a sweep")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="sources and targets (default: the run's stored predictions)",
    )
    parser.add_argument("--out", metavar="CSV", help="where to write (default: standard output)")
    parser.add_argument("--force", action="store_true", help="replace a file that holds other data")


def run(options: argparse.Namespace) -> None:
    trained, out = hierjax.load(options.folder), options.out and paths.parse(options.out)
    if out:
        paths.make_folder(out.parent, "Give another --out.")  # Before the slow part.
    table = trained.score(options.file) if options.file else trained.predictions

    from hierjax.reporting import pages

    if out:
        output.write({out: pages.as_csv(table).encode()}, options.force)
        print(f"{out}\t{len(table)} rows")
    else:
        sys.stdout.write(pages.as_csv(table))
