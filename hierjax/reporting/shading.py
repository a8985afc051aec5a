"""Sentences as HTML, with each word shaded by its surprisal."""

import html
import math
from collections.abc import Iterable

import pandas as pd

MOST_SENTENCES = 2_000

_DARKEST = 20  # Bits. The scale is fixed, so that pages can be compared.
LEGEND = (
    "<p>Under each word is its surprisal in bits, as a mean over seeds. The shade is darkest at "
    f"{_DARKEST} bits. A word with a dotted line is unknown to the model.</p>"
)


def sentence(words: Iterable[tuple[str, float, int]], note: str = "") -> str:
    """From each word, its bits and its count of unknown pieces."""
    cells = []
    for word, bits, unknown in words:
        depth = 0 if math.isnan(bits) else 0.85 * min(bits / _DARKEST, 1)
        line = "; text-decoration: underline dotted" if unknown else ""
        cells.append(
            f'<span class="word" style="background: rgba(213, 94, 0, {depth:.2f})">'
            f'<span style="display: block{line}">{html.escape(word)}</span>'
            f"<small>{bits:.1f}</small></span>"
        )
    return f"<p>{' '.join(cells)} <small>{html.escape(note)}</small></p>"


def of_table(table: pd.DataFrame) -> list[str]:
    """The first `MOST_SENTENCES` of a table of surprisals, with a heading for any sweep's point."""
    parts = [LEGEND]
    for point, rows in (
        table.groupby("point", sort=False) if table.columns[0] == "point" else [("", table)]
    ):
        parts.append(f"<h2>{html.escape(str(point))}</h2>" if point else "")
        means = rows[rows["item"] < MOST_SENTENCES].groupby(["item", "position"])
        means = means.agg({"word": "first", "surprisal": "mean", "unknown": "first"})
        parts += [sentence(own.itertuples(index=False)) for _, own in means.groupby("item")]
    if table["item"].max() >= MOST_SENTENCES:
        parts.append(f"<p>These are the first {MOST_SENTENCES:,} sentences. The table has all.</p>")
    return parts
