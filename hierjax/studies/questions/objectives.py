"""One figure of runs that differ in their training objective, after Ahuja et al. (2024)."""

from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from hierjax.reporting import learning, stats, style
from hierjax.reporting.curves import Result

_NAMES = {
    ("lm", "all"): "language\nmodel",
    ("lm", "prefix"): "prefix\nLM",
    ("seq2seq", "all"): "seq2seq",
    ("seq2seq", "classify"): "classify",
    ("seq2seq", "cloze"): "cloze",
}
_PANELS = {"test": "Right first word (test)", "gen": "Hierarchical first word (gen)"}


def figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    """If there is one run of each of three or more objectives."""
    runs = {(r.config.model.name, r.config.model.objective): r for r in results}
    if len(results) == len(runs) > 2:
        named = {name: runs[key] for key, name in _NAMES.items() if key in runs}
        yield "objectives", "By training objective", _draw(named)


def _draw(runs: dict[str, Result]) -> Figure:
    figure = Figure(figsize=(10, 3.8), layout="constrained")
    for axes, (split, title) in zip(figure.subplots(1, 2), _PANELS.items(), strict=True):
        for x, result in enumerate(runs.values()):
            values = result.outcomes(split, "first_word")
            mean, low, high, _ = stats.mean(values)
            spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
            axes.scatter(x + spread, values, 18, style.BLUE, alpha=0.6, lw=0, label="each seed")
            errors = np.nan_to_num([[mean - low], [high - mean]]).clip(0)
            name = "mean, with its 95% interval"
            axes.errorbar(x, mean, errors, color="black", marker="o", capsize=4, label=name)
        names = [f"{name}\n{learning.notes(result, size=False)}" for name, result in runs.items()]
        axes.set_xticks(range(len(runs)), names)
        axes.set_ylabel(title)
        style.frame(axes, shares=True)
    return style.with_legend(figure)
