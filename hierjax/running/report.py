"""The report: tables for the terminal, CSV and LaTeX, figures, and one self-contained page."""

import html
import itertools
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hierjax.config import catalog
from hierjax.core.study import study_of
from hierjax.reporting import curves, outcomes, pages, tables
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Section
from hierjax.storage.paths import make_folder, write_atomically

_MOST_COLUMNS = 4

_ABOUT = "<p>Each run at its latest evaluation. The overview gives the lowest and highest seed.</p>"


def write(results: Sequence[Result], out: Path) -> str:
    """Writes the report's files into `out`, and returns its main tables for a terminal."""
    make_folder(out, "Give another --out.")
    runs_of: dict[Section, list[Result]] = {}
    for result in results:
        for section in study_of(result.config.data.name).sections():
            runs_of.setdefault(section, []).append(result)
    contents = [section(runs) for section, runs in runs_of.items()]
    overview, summary = tables.overview(results), curves.summary(results)
    pages.write_csv(out / "summary.csv", summary)
    pages.write_csv(out / "seeds.csv", curves.latest(results))
    found = [table for content in contents for table in content.tables]
    found.sort(key=lambda table: not table.is_main)
    for table in found:
        pages.write_csv(out / f"{table.name}.csv", table.numbers)
        latex = table.formatted("latex_booktabs")
        write_atomically(out / f"{table.name}.tex", f"% {table.caption}\n{latex}\n")
    main = [table for table in found if table.is_main]

    is_narrow = len(results) <= _MOST_COLUMNS
    configs = pd.DataFrame({r.name: catalog.own_settings(r.config) for r in results}, dtype=object)
    figures = itertools.chain(outcomes.figures(results), *(c.figures for c in contents))
    lost = tables.losses(results)
    parts = [
        *(f"<p><strong>{html.escape(line)}</strong></p>" for line in lost),
        _ABOUT + "".join(content.about for content in contents),
        pages.details("Overview", overview.to_html(border=0), is_narrow),
        *(pages.details(t.name.capitalize(), t.html(), t.is_main) for t in found),
        *(pages.figure(out, *figure) for figure in figures),
        pages.details("Every metric", summary.round(4).to_html(border=0, index=False, na_rep="")),
        pages.details("Settings", configs.fillna("").map(str).to_html(border=0)),
    ]
    pages.write_page(out / "report.html", "hierjax report", parts)

    shown = [table.markdown() for table in main]
    opening = [overview.to_string()] if is_narrow or not shown else []
    return "\n\n".join([*opening, *shown, *lost])
