"""Figures 3 and 6 of Coopmans et al.: how often each answer was given."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from hierjax.reporting import style
from hierjax.studies.ordinals.human import coding

NUMBERS = {1: 3, 2: 6}

_BAR_COLOUR, _ERROR_COLOUR = style.BLUE, "0.6"


def responses(counts: pd.DataFrame, title: str) -> Figure:
    """A panel of bars for each condition in one experiment's counts, but for "first"."""
    panels = list(counts[counts.condition != "first"].groupby("condition", sort=False))
    widths = [len(panel) for _, panel in panels]
    figure = Figure(figsize=(1.6 + 1.4 * sum(widths), 3.9), layout="constrained")
    (row,) = figure.subplots(1, len(panels), sharey=True, squeeze=False, width_ratios=widths)
    for axes, (condition, panel) in zip(row, panels, strict=True):
        colours = [_ERROR_COLOUR if name == coding.ERROR else _BAR_COLOUR for name in panel.answer]
        bars = axes.bar(panel.answer.str.capitalize(), panel.responses, 0.65, color=colours)
        axes.bar_label(bars, [f"{count:,}" for count in panel.responses], padding=2)
        scope = ", without “first”" if condition == "divergent" else ""
        axes.set_title(f"{str(condition).capitalize()} trials{scope}", fontsize=10)
        axes.set_xlabel("Answer")
        style.frame(axes)
    row[0].set_ylim(0, 1.1 * max(1, *(panel.responses.max() for _, panel in panels)))
    row[0].yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    row[0].set_ylabel("Number of responses")
    figure.suptitle(title)
    return figure
