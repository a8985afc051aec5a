"""The report: tables for the terminal, CSV and LaTeX, figures, and one self-contained page."""

import base64
import html
import io
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd
from tabulate import tabulate

from hierjax.analysis import curves, plots, tables
from hierjax.analysis.curves import Result
from hierjax.config import settings
from hierjax.paths import make_folder, write_atomically

_MAIN_TABLES = ("conditions", "comparisons", "verdicts")
_MOST_COLUMNS = 4

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hierjax report</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }}
table {{ border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }}
th, td {{ padding: .2em .8em; text-align: left; border-bottom: 1px solid #ddd }}
td {{ font-variant-numeric: tabular-nums; white-space: nowrap }}
img {{ max-width: 100% }}
summary {{ cursor: pointer; font-weight: bold; margin: .6em 0 }}
</style>
<h1>hierjax report</h1>
<p>Each run at its latest evaluation. On <code>gen</code>, <code>first_word</code> is the share of
questions that begin with the main auxiliary (the hierarchical rule), and
<code>first_word_linear</code> the share that begin with the first auxiliary (the linear rule).
Round brackets hold the lowest and highest seed. Square ones hold 95% bootstrap intervals over
seeds, which run narrow with fewer than about ten.</p>
{}
</html>
"""


def write(results: Sequence[Result], out: Path) -> str:
    """Writes the report's files into `out`, and returns its main tables for a terminal."""
    make_folder(out, "Give another --out.")
    overview, summary = tables.overview(results), curves.summary(results)
    _write_csv(out / "summary.csv", summary)
    _write_csv(out / "seeds.csv", curves.latest(results))
    found = tables.about_gen(results)
    for table in found:
        _write_csv(out / f"{table.name}.csv", table.numbers)
        latex = _plain(table.text, "latex_booktabs")
        write_atomically(out / f"{table.name}.tex", f"% {table.caption}\n{latex}\n")
    main = [table for table in found if table.name in _MAIN_TABLES]

    is_narrow = len(results) <= _MOST_COLUMNS
    configs = pd.DataFrame({r.name: dict(settings.flatten(r.config)) for r in results}).map(str)
    parts = [
        _details("Overview", overview.to_html(border=0), is_narrow),
        *(_details(t.name.capitalize(), _html(t), t.name in _MAIN_TABLES) for t in found),
        *_write_figures(results, out),
        _details("Every metric", summary.round(4).to_html(border=0, index=False, na_rep="")),
        _details("Settings", configs.to_html(border=0)),
    ]
    write_atomically(out / "report.html", _PAGE.format("\n".join(parts)))

    shown = [f"{textwrap.fill(t.caption, 100)}\n\n{_plain(t.text, 'github')}" for t in main]
    return "\n\n".join([overview.to_string(), *shown] if is_narrow or not shown else shown)


def _write_figures(results: Sequence[Result], out: Path) -> Iterator[str]:
    for name, caption, figure in plots.figures(results):
        for kind in ("pdf", "png"):
            figure.savefig(image := io.BytesIO(), format=kind, dpi=130)
            write_atomically(out / f"{name}.{kind}", image.getvalue())
        source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
        yield _details(caption, f'<img alt="{html.escape(caption)}" src="{source}">', True)


def _details(title: str, content: str, is_open: bool = False) -> str:
    return f"<details{' open' * is_open}><summary>{html.escape(title)}</summary>{content}</details>"


def _html(table: tables.Table) -> str:
    return f"<p>{html.escape(table.caption)}</p>{table.text.to_html(border=0, index=False)}"


def _plain(text: pd.DataFrame, style: str) -> str:
    return tabulate(text, "keys", style, showindex=False, disable_numparse=True)


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    # A spreadsheet would run a name such as "=1+1" as a formula.
    names = table.columns.intersection(["run", "against"])
    safe = {name: table[name].replace(r"^(?=[=+@\t\r-])", "'", regex=True) for name in names}
    write_atomically(path, table.assign(**safe).to_csv(index=False))
