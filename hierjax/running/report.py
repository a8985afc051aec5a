"""The report: tables for the terminal, CSV and LaTeX, figures, and one self-contained page."""

import html
import itertools
from collections.abc import Sequence
from pathlib import Path

from hierjax.core.study import study_of
from hierjax.reporting import curves, factors, outcomes, pages, setups, tables
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Content, Section
from hierjax.storage import report_folders
from hierjax.storage.paths import make_folder, scratch_folder, write_atomically

_MOST_COLUMNS = 4

_ABOUT = """<p>Each run is shown at its latest evaluation. The overview gives each metric's mean
over seeds, with the lowest and the highest seed in brackets. Its last rows give each seed's own
score on the metric that they name.</p>"""


def write(results: Sequence[Result], out: Path) -> str:
    """Replaces any report in `out`, and returns the new one's main tables for a terminal."""
    make_folder(out, "Give another --out.")
    with scratch_folder() as draft:
        text = _draft(results, draft)
        report_folders.replace(out, draft)
    return text


def contents_of(results: Sequence[Result]) -> list[Content]:
    """The sections of the runs' studies."""
    runs_of: dict[Section, list[Result]] = {}
    for result in results:
        for section in study_of(result.config.data.name).sections():
            runs_of.setdefault(section, []).append(result)
    return [section(runs) for section, runs in runs_of.items()]


def _draft(results: Sequence[Result], out: Path) -> str:
    contents = contents_of(results)
    overview, summary = tables.overview(results), curves.summary(results)
    pages.write_csv(out / "summary.csv", summary)
    pages.write_csv(out / "seeds.csv", curves.latest(results))
    found = [table for content in contents for table in content.tables] + factors.tables(results)
    found.sort(key=lambda table: not table.is_main)
    for table in found:
        pages.write_csv(out / f"{table.name}.csv", table.numbers)
        latex = table.formatted("latex_booktabs")
        write_atomically(out / f"{table.name}.tex", f"% {table.caption}\n{latex}\n")
    main = [table for table in found if table.is_main]

    is_narrow = len(results) <= _MOST_COLUMNS
    figures = itertools.chain(outcomes.figures(results), *(c.figures for c in contents))
    lost = tables.losses(results)
    notes = [note for content in contents for note in content.notes]
    parts = [
        *(f"<p><strong>{html.escape(line)}</strong></p>" for line in lost),
        setups.models(results),
        *(f"<p>{html.escape(note)}</p>" for note in notes),
        _ABOUT + "".join(content.about for content in contents),
        pages.details("Overview", overview.to_html(border=0), is_narrow),
        *(pages.details(t.name.capitalize().replace("_", " "), t.html(), t.is_main) for t in found),
        *(pages.figure(out, *figure) for figure in figures),
        *(pages.details(*passage, is_narrow) for c in contents for passage in c.passages),
        pages.details("Every metric", summary.round(4).to_html(border=0, index=False, na_rep="")),
        *setups.origins(results),
        pages.details("Settings", setups.table(results).to_html(border=0)),
    ]
    pages.write_page(out / "report.html", "hierjax report", parts)

    shown = [table.markdown() for table in main]
    opening = [overview.to_string()] if is_narrow or not shown else []
    return "\n\n".join([*opening, *shown, *filter(None, ["\n".join([*notes, *lost])])])
