"""`hierjax analyze`."""

import argparse

from hierjax import api
from hierjax.cli import report

HELP = "Looks inside a run's models: probes, attention, masked heads and tree projections."


def configure(parser: argparse.ArgumentParser) -> None:
    report.configure(parser, "analysis")
    parser.add_argument(
        "--size", type=int, default=200, metavar="N", help="sentences of gen (default: 200)"
    )
    parser.add_argument("--steps", type=steps, metavar="A,B", help="kept steps (default: all)")
    parser.add_argument("--seeds", help="such as 0-3,7 (default: all)")
    parser.add_argument(
        "--only", metavar="A,B", help="some of probe, attention, masking, trees and subnetworks"
    )
    parser.add_argument(
        "--threshold",
        type=int,
        default=0,
        metavar="N",
        help="in tree projections, the lowest layers that see a span's context (default: 0)",
    )


def steps(text: str) -> list[int]:
    """Reads `--steps`. argparse names this function in its complaint."""
    return [int(step) for step in text.split(",")]


def run(options: argparse.Namespace) -> None:
    chosen = ("out", "size", "steps", "seeds", "only", "threshold")
    api.analyze(*options.runs, **{name: getattr(options, name) for name in chosen})
