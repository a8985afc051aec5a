"""`hierjax score`."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

import hierjax
from hierjax.errors import InputError
from hierjax.storage import output, paths

if TYPE_CHECKING:
    import pandas as pd

HELP = "Writes one long table of every seed's answer for each item of a file. It changes no run."

_OPTIONS = ("group", "best", "method", "correct_boundaries")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="MODEL", help="a run, a sweep, or hf:NAME")
    parser.add_argument(
        "file",
        nargs="?",
        metavar="FILE",
        help="sources and targets, minimal pairs, or sentences (default: the stored predictions)",
    )
    parser.add_argument("--out", metavar="CSV", help="where to write (default: standard output)")
    parser.add_argument("--force", action="store_true", help="replace a file that holds other data")
    parser.add_argument("--group", type=int, metavar="N", help="each N lines are one item")
    parser.add_argument("--best", type=int, metavar="K", help="of which line K is right, from 1")
    parser.add_argument(
        "--method",
        choices=("sum", "mean", "slor"),
        help="how a choice's tokens are scored together (default: sum)",
    )
    parser.add_argument(
        "--correct-boundaries",
        action="store_true",
        default=None,
        help="in surprisals, count the space after a word with it, and not the space before",
    )
    parser.add_argument("--page", metavar="HTML", help="also shade each word by its surprisal")


def run(options: argparse.Namespace) -> None:
    given = {name: vars(options)[name] for name in _OPTIONS if vars(options)[name] is not None}
    if (given or options.page) and not options.file:
        raise InputError("stored predictions take no option but --out. Give a FILE to score.")
    model = hierjax.load(options.folder)
    out, page = (name and paths.parse(name) for name in (options.out, options.page))
    for path in filter(None, (out, page)):
        paths.make_folder(path.parent, "Give another place.")  # Before the slow part.
    table = model.score(options.file, **given) if options.file else model.predictions

    from hierjax.reporting import pages, shading

    files = {out: pages.as_csv(table).encode()} if out else {}
    is_of_words = list(table.columns.drop("point", errors="ignore")[3:5]) == ["word", "surprisal"]
    if page and is_of_words:
        title = f"Surprisal under {options.folder}"
        files[page] = pages.page(title, shading.of_table(table)).encode()
    if files:
        output.write(files, options.force)
    if out:
        print(f"{out}\t{len(table)} rows")
    else:
        sys.stdout.write(pages.as_csv(table))
    if options.file and {"margin", "tie"} <= set(table.columns):
        print(*_accuracies(table), sep="\n", file=sys.stdout if out else sys.stderr)
    if page and not is_of_words:
        raise InputError("the table is written, but only sentences have a page. Drop --page.")


def _accuracies(table: pd.DataFrame) -> Iterator[str]:
    from hierjax.reporting import stats, tables

    points = table.groupby("point", sort=False) if table.columns[0] == "point" else [("", table)]
    for point, rows in points:
        correct_SN = rows.pivot(index="seed", columns="item", values="correct").to_numpy()
        accuracy = tables.interval(stats.over_seeds_and_items(correct_SN), ".3f")
        yield (
            f"{point}{': ' if point else ''}accuracy {accuracy}, ties {rows.tie.mean():.1%}, "
            f"items with unknown words {(rows.unknown > 0).mean():.1%}"
        )
