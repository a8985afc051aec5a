"""Figures 9 to 12 of Coopmans et al., from whichever of their cells have been run."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hierjax.reporting import learning, style
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Content
from hierjax.studies.ordinals import claims, extracts, published, replication, scoring, tables
from hierjax.studies.ordinals.paper import TESTS, Cell

Cells = Mapping[Cell, Result]

_ANSWERS = {
    "hierarchical": ("hierarchical", style.BLUE),
    "linear": ("linear", style.ORANGE),
    "present_other": ("other answer", "0.55"),
    "absence_correct": ("rightly absent", style.GREEN),
}
_INPUTS = {"onehot": "one-hot", "reduced": "vectors,\nreduced", "full": "vectors,\nfull"}
_CURVES = (
    learning.Plot("test", "accuracy", "Right answers (test)"),
    learning.Plot("train", "loss", "Training loss"),
)
_MOST_CURVES = 12
_SHARE = "Share of test trials with a target\n(rightly absent: of those without)"
_ABOUT = (
    "<p>A <em>simulation</em> is one seed, with its own trials and weights. Of the trials that "
    "have a target, <code>hierarchical</code> and <code>linear</code> are the shares answered with "
    "the ball that this reading picks, and <code>present_other</code> is the rest. Of the trials "
    "without one, <code>absence_correct</code> is the share answered “absent”. "
    "<code>accuracy</code> covers all trials, and counts the hierarchical reading as right, except "
    "after linear training. <code>specificity</code> is the paper's word for the probability that "
    "the model gives to its own answer, right or wrong.</p>"
)


def section(results: Sequence[Result]) -> Content:
    """The study's part of a report."""
    return Content([*tables.build(results), *claims.build(results)], figures(results), _ABOUT)


def figures(results: Sequence[Result]) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and drawing of each figure that `results` has the runs for."""
    drawings = {9: _similarity, 10: _learning, 11: _mixed, 12: _generalization}
    families = tables.families(results)
    for number, draw in drawings.items():
        copies = 0
        for family in families:
            if figure := draw(dict(sorted(family.items()))):
                protocol = next(iter(family.values())).config.data.protocol
                caption = f"Laid out as Figure {number} of Coopmans et al. ({protocol} protocol)"
                changed = {key for run in family.values() for key in replication.departures(run)}
                if changed:
                    caption += f", but differing from the paper in {', '.join(sorted(changed))}"
                copies += 1
                suffix = f"_{copies}" if copies > 1 else ""
                yield f"ordinals_figure{number}{suffix}", caption, figure
    if len(results) <= _MOST_CURVES:
        yield from learning.figures(results, _CURVES, prefix="ordinals_")


def _similarity(cells: Cells) -> Figure | None:
    runs = {cell.inputs: run for cell, run in cells.items() if cell.inputs != "onehot"}
    if not runs:
        return None
    figure = Figure(figsize=(1 + 4.4 * len(runs), 4.2), layout="constrained")
    grid = figure.subplots(1, len(runs), squeeze=False)[0]
    for axes, (inputs, run) in zip(grid, sorted(runs.items()), strict=True):
        vectors = extracts.of(run)["vectors"]
        image, words = axes.imshow(vectors["cosines"], "RdBu_r", vmin=-1, vmax=1), vectors["words"]
        axes.set_xticks(range(len(words)), words, rotation=45, ha="right")
        axes.set_yticks(range(len(words)), words)
        axes.set_title(
            f"{inputs.capitalize()} vectors ({vectors['dimensions']} dimensions)", size=10
        )
    figure.colorbar(image, ax=list(grid), label="Cosine similarity", shrink=0.8)
    return figure


def _learning(cells: Cells) -> Figure | None:
    groups = {
        name: {c: run for c, run in cells.items() if (c.condition, c.inputs) == (name, "onehot")}
        for name in ("linear", "hierarchical", "ambiguous")
    }
    if not (groups := {name: group for name, group in groups.items() if group}):
        return None
    figure = Figure(figsize=(1.6 + 3.7 * len(groups), 6.6), layout="constrained")
    grid = figure.subplots(2, len(groups), squeeze=False, sharey="row")
    for (top, bottom), (name, group) in zip(grid.T, groups.items(), strict=True):
        if name == "ambiguous" or len(group) == 1:
            group = dict([next(iter(group.items()))])
            for x, metric in enumerate(_ANSWERS):
                _series(top, [x], group, metric, bar=True)
            top.set_xticks(range(4), [text.replace(" ", "\n") for text, _ in _ANSWERS.values()])
        else:
            for metric in (name, "absence_correct"):
                _series(top, [cell.train_size for cell in group], group, metric)
            top.set_xlabel("Training trials")
        _frame(top, f"{name.capitalize()} training", group)
        _specificity(bottom, *next(iter(group.items())))
    grid[0, 0].set_ylabel(_SHARE)
    grid[1, 0].set_ylabel("Specificity: the probability that\nthe model gives to its answer")
    return style.with_legend(figure, columns=2 * min(2, len(groups)))


def _specificity(axes: Axes, cell: Cell, run: Result) -> None:
    """As in the paper, the test trials of one simulation: the first."""
    reading = "linear" if cell.condition == "linear" else "hierarchical"
    if first := extracts.of(run).get("first"):
        values = np.array(first["specificity"].split(), float)
        for right, text, marker in ((True, "right answer", "."), (False, "wrong answer", "x")):
            trials = np.flatnonzero(np.array(list(first["right"])) == "01"[right])
            colour = "0.3" if right else style.PINK
            axes.scatter(trials + 1, values[trials], 20, colour, marker=marker, label=text)
        title = f"Simulation {first['seed']}, {cell.train_size} training trials"
        axes.set_title(f"{title}\n(the {reading} reading counts as right)", size=10)
    axes.set(xlabel="Test trial", ylim=(0, 1.03))
    style.frame(axes)


def _mixed(cells: Cells) -> Figure | None:
    mixed = {c: run for c, run in cells.items() if (c.condition, c.inputs) == ("mixed", "onehot")}
    if not (sizes := sorted({cell.train_size for cell in mixed})):
        return None
    figure = Figure(figsize=(2.6 + 4 * len(sizes), 4.2), layout="constrained")
    grid = figure.subplots(1, len(sizes), squeeze=False, sharey=True)[0]
    for axes, size in zip(grid, sizes, strict=True):
        group = {cell: run for cell, run in mixed.items() if cell.train_size == size}
        for metric in _ANSWERS:
            _series(axes, [100 - cell.ambiguous_percent for cell in group], group, metric)
        axes.set_xlabel("Training trials that fit only the hierarchical reading")
        axes.xaxis.set_major_formatter(PercentFormatter())
        _frame(axes, f"{size} mixed training trials", group)
    grid[0].set_ylabel(_SHARE)
    return style.with_legend(figure, columns=3)


def _generalization(cells: Cells) -> Figure | None:
    groups = {test: [c for c in cells if c.condition.startswith(test)] for test in TESTS}
    if not (groups := {test: group for test, group in groups.items() if group}):
        return None
    figure = Figure(figsize=(1.4 + 4.4 * len(groups), 4.2), layout="constrained")
    grid = figure.subplots(1, len(groups), squeeze=False, sharey=True)[0]
    position, share = scoring.best_constant()
    for axes, (test, group) in zip(grid, groups.items(), strict=True):
        group.sort(key=lambda c: (c.condition, c.train_size, list(_INPUTS).index(c.inputs)))
        names = []
        for x, cell in enumerate(group):
            values = cells[cell].outcomes("test", "hierarchical")
            spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
            colour = _ANSWERS["hierarchical"][1]
            axes.scatter(x + spread, values, 12, colour, alpha=0.6, label="each simulation")
            axes.hlines(values.mean(), x - 0.35, x + 0.35, "black", label="mean")
            _published(axes, x, cell, "hierarchical")
            name = _INPUTS[cell.inputs] if cell.condition == test else "random\nlabels"
            names.append(name if cell.train_size == 500 else f"{name}\n({cell.train_size} trials)")
        axes.axhline(1 / 6, color="0.5", ls="dashed", lw=1, label="chance, 1 in 6")
        axes.axhline(share, color="0.5", ls="dotted", lw=1, label=f"always answering {position}")
        axes.set_xticks(range(len(group)), names)
        _frame(axes, test.capitalize(), {cell: cells[cell] for cell in group})
    grid[0].set_ylabel('Right answers to "third red ball",\nof test trials with a target')
    return style.with_legend(figure, columns=1 + 2 * len(groups))


def _series(axes: Axes, xs: Sequence[int], cells: Cells, metric: str, bar: bool = False) -> None:
    """Means and SDs over simulations, with the published means."""
    values = [run.outcomes("test", metric) for run in cells.values()]
    means, sds = [v.mean(skipna=False) for v in values], [np.nan_to_num(v.std()) for v in values]
    text, colour = _ANSWERS[metric]
    if bar:
        axes.bar(xs, means, 0.7, yerr=sds, color=colour, ecolor="0.3", capsize=3)
    else:
        axes.errorbar(xs, means, sds, marker="o", color=colour, ms=4, lw=1.2, capsize=2, label=text)
    if any(len(v) > 1 for v in values):
        axes.errorbar([], [], [], ls="none", color="0.3", capsize=3, label="±1 SD over simulations")
    for x, cell in zip(xs, cells, strict=True):
        _published(axes, x, cell, metric, "black" if bar else colour)


def _published(axes: Axes, x: float, cell: Cell, metric: str, colour: str = "black") -> None:
    if known := published.RESULTS.get(cell, {}).get(metric):
        axes.plot(x, known.mean, "D", ms=7, mfc="none", mec=colour, zorder=4)
        axes.plot([], [], "D", ms=7, mfc="none", mec="black", label="the paper's mean")


def _frame(axes: Axes, title: str, cells: Cells) -> None:
    counts = sorted({len(run.outcomes("test", "accuracy")) for run in cells.values()})
    number = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else str(counts[0])
    noun = "simulation" if counts == [1] else "simulations"
    unfinished = "" if all(run.finished for run in cells.values()) else ", unfinished"
    protocol = next(iter(cells.values())).config.data.protocol
    other = "" if protocol == "published" else f", {protocol} protocol"
    axes.set_title(f"{title}\n({number} {noun}{other}{unfinished})", size=10)
    axes.set_ylim(-0.03, 1.05)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    style.frame(axes)
