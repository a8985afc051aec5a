"""The files of a report: CSV tables, figures, and one self-contained web page."""

import base64
import html
import io
import re
from collections.abc import Iterable
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from hierjax.storage.paths import write_atomically

_FORMULA = re.compile(r"^(?=[=+@\t\r-])(?![+-]?[0-9.]*\Z)")  # A signed number stays one.
_PAGE = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{title}</title>
<style>
body {{ font: 15px/1.5 system-ui, sans-serif; max-width: 72em; margin: 2em auto; padding: 0 1em }}
table {{ border-collapse: collapse; display: block; overflow-x: auto; margin: 1em 0 }}
th, td {{ padding: .2em .8em; text-align: left; border-bottom: 1px solid #ddd }}
td {{ font-variant-numeric: tabular-nums; white-space: nowrap }}
img {{ max-width: 100% }}
.word {{ display: inline-block; text-align: center; padding: .1em .4em; margin-bottom: .2em }}
summary {{ cursor: pointer; font-weight: bold; margin: .6em 0 }}
</style>
<h1>{title}</h1>
{body}
</html>
"""


def page(title: str, parts: Iterable[str]) -> str:
    """`title` is text, and `parts` are HTML."""
    return _PAGE.format(title=html.escape(title), body="\n".join(parts))


def write_page(path: Path, title: str, parts: Iterable[str]) -> None:
    """Writes a `page`."""
    write_atomically(path, page(title, parts))


def details(title: str, content: str, is_open: bool = False) -> str:
    """A section that folds. `title` is text, and `content` is HTML."""
    tag = "<details open>" if is_open else "<details>"
    return f"{tag}<summary>{html.escape(title)}</summary>{content}</details>"


def figure(out: Path, name: str, caption: str, drawing: Figure) -> str:
    """Writes `name.pdf` and `name.png` into `out`, and returns a section that holds the image."""
    images = {"png": io.BytesIO(), "pdf": io.BytesIO()}
    for kind, image in images.items():
        drawing.savefig(image, format=kind, dpi=130)
        write_atomically(out / f"{name}.{kind}", image.getvalue())
        drawing.set_layout_engine(None)  # It is laid out now, which is half of the work.
    source = f"data:image/png;base64,{base64.b64encode(images['png'].getvalue()).decode()}"
    return details(caption, f'<img alt="{html.escape(caption)}" src="{source}">', True)


def write_csv(path: Path, table: pd.DataFrame, text_columns: Iterable[str] | None = None) -> None:
    """Writes `as_csv` of a table."""
    write_atomically(path, as_csv(table, text_columns))


def as_csv(table: pd.DataFrame, text_columns: Iterable[str] | None = None) -> str:
    """In `text_columns`, by default all, a spreadsheet will not run "=1+1" as a formula."""
    names = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.copy()
    for name in names if text_columns is None else names.intersection(list(text_columns)):
        safe[name] = table[name].replace(_FORMULA, "'", regex=True)
    return safe.rename(columns=lambda name: _FORMULA.sub("'", str(name))).to_csv(index=False)
