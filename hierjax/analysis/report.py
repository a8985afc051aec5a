"""The report: a table for the terminal, CSV files, figures and one self-contained page."""

import base64
import html
import io
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from hierjax.analysis import curves, plots
from hierjax.analysis.curves import Result
from hierjax.config import settings
from hierjax.paths import make_folder, write_atomically

_HEADLINE = (
    ("train", "loss"),
    ("dev", "first_word"),
    ("test", "exact_match"),
    ("test", "first_word"),
    ("gen", "exact_match"),
    ("gen", "first_word_linear"),
    ("gen", "first_word"),
)

_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>hierjax report</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em }}
table {{ border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }}
th, td {{ padding: .2em .8em; text-align: left; border-bottom: 1px solid #ddd }}
td {{ font-variant-numeric: tabular-nums }}
img {{ max-width: 100%; max-height: 60em }}
summary {{ cursor: pointer; font-weight: bold; margin: .6em 0 }}
</style>
<h1>hierjax report</h1>
<p>Each run at its latest evaluation: the mean over seeds, then the lowest and highest seed.
On <code>gen</code>, <code>first_word</code> is the share of questions that begin with the main
auxiliary (the hierarchical rule), and <code>first_word_linear</code> the share that begin with the
first auxiliary (the linear rule).</p>
{overview}
{figures}
<details><summary>Every metric</summary>{summary}</details>
<details><summary>Settings</summary>{settings}</details>
</html>
"""


def overview(results: Sequence[Result]) -> pd.DataFrame:
    """The headline metrics as text, with a column for each run."""
    columns = {}
    for result in results:
        progress = f"{result.step:,}"
        if not result.finished:
            progress += f" of {result.config.train.steps:,}"
        column = {"seeds": result.config.seeds, "step": progress}
        for split, metric in _HEADLINE:
            if len(values := result.curves(split, metric)):
                last = values.iloc[-1]
                column[f"{split} {metric}"] = (
                    f"{last.mean(skipna=False):.3f} ({last.min():.3f} to {last.max():.3f})"
                )
        if len(values := result.curves("gen", "first_word")):
            column |= {f"  seed {seed}": f"{value:.3f}" for seed, value in values.iloc[-1].items()}
        columns[result.name] = column
    names = dict.fromkeys(name for column in columns.values() for name in column)
    order = sorted(names, key=lambda name: name.startswith(" "))  # Seeds stay last.
    return pd.DataFrame(columns).reindex(order).fillna("")


def write(results: Sequence[Result], out: Path) -> None:
    """Writes the report's files into `out`."""
    make_folder(out, "Give another --out.")
    summary = curves.summary(results)
    _write_csv(out / "summary.csv", summary)
    _write_csv(out / "seeds.csv", curves.latest(results))

    images = []
    for plot in plots.PLOTS:
        if figure := plots.learning_curves(results, plot):
            for kind in ("pdf", "png"):
                figure.savefig(image := io.BytesIO(), format=kind, dpi=130)
                write_atomically(out / f"{plot.split}_{plot.metric}.{kind}", image.getvalue())
            source = f"data:image/png;base64,{base64.b64encode(image.getvalue()).decode()}"
            images.append(f'<p><img alt="{html.escape(plot.label)}" src="{source}"></p>')

    configs = {result.name: dict(settings.flatten(result.config)) for result in results}
    page = _PAGE.format(
        overview=overview(results).to_html(border=0),
        figures="\n".join(images),
        summary=summary.to_html(border=0, index=False, float_format="{:.4f}".format),
        settings=pd.DataFrame(configs).map(str).to_html(border=0),
    )
    write_atomically(out / "report.html", page)


def _write_csv(path: Path, table: pd.DataFrame) -> None:
    # A spreadsheet would run a name such as "=1+1" as a formula.
    names = [f"'{name}" if name[0] in "=+-@\t\r" else name for name in table.run]
    write_atomically(path, table.assign(run=names).to_csv(index=False))
