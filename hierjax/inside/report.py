"""Analyses some runs, and writes their tables, figures and page."""

import html
import itertools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hierjax.core.study import open_run
from hierjax.errors import InputError
from hierjax.inside import plots, summary
from hierjax.inside.measuring import COLUMNS, Analysis, Options
from hierjax.reporting import curves, pages, style, tables
from hierjax.reporting.stats import Estimate
from hierjax.storage import paths

_CAPTION = (
    "Means over seeds, with 95% intervals. Rho is the rank correlation with first_word "
    "across seeds; its permutation tests are not corrected for their number."
)


def write(folders: Sequence[Path], out: Path, options: Options) -> tuple[pd.DataFrame, str]:
    """Returns every measurement, and a summary for the terminal."""
    results = curves.load(folders)
    places = {result.name: result.folder.path for result in results if result.folder}
    if len(places) < len(results):
        raise InputError("the ledger keeps no weights. Give the folder of a run.")
    if len(results) > len(style.COLOURS):
        raise InputError(
            f"the figures hold {len(style.COLOURS)} runs, and there are {len(results)}. "
            f"Name some points, such as {places[results[0].name]}."
        )
    analyses = {name: Analysis(open_run(path), options) for name, path in places.items()}
    paths.make_folder(out, "Give another --out.")

    from hierjax.training.layout import start_jax  # Only now, so that bad input never waits for it.

    start_jax()
    parts = [analysis.table().assign(run=name) for name, analysis in analyses.items()]
    table = pd.concat(parts, ignore_index=True)[["run", *COLUMNS]]
    seeds = summary.by_seed(table)
    overall = summary.across_seeds(seeds)
    for name, numbers in (("analysis", table), ("seeds", seeds), ("summary", overall)):
        pages.write_csv(out / f"{name}.csv", numbers)

    shown = tables.Table("summary", _CAPTION, overall, _as_text(overall))
    notes = [*(f"{name}: {a.method()}." for name, a in analyses.items()), *tables.losses(results)]
    for name, kind in itertools.product(plots.NAMES, ("png", "pdf")):
        (out / f"{name}.{kind}").unlink(missing_ok=True)  # Or an old figure would pass as new.
    sections = [
        shown.html(),
        *(f"<p>{html.escape(line)}</p>" for line in notes),
        *(pages.figure(out, *figure) for figure in plots.figures(table, seeds)),
    ]
    pages.write_page(out / "analysis.html", "hierjax analysis", sections)
    return table, "\n\n".join([shown.markdown(), "\n".join(notes)])


def _as_text(overall: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "run": row["run"],
            "step": f"{row['step']:,}",
            "measure": row["measure"],
            "untrained": tables.number(row["untrained"]),
            "trained [95%]": tables.interval(Estimate(row["mean"], row["low"], row["high"])),
            "rho": tables.number(row["rho"], "+.2f"),
            "p": tables.number(row["p"], ".2g"),
        }
        for row in overall.to_dict("records")
    )
