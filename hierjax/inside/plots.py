"""A figure for each analysis; and each over training, and against `gen` accuracy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from hierjax.inside.summary import GEN, MEASURES, latest
from hierjax.reporting import style

NAMES = ("probe", "attention", "masking", "trees", "subnetworks", "over_training", "against_gen")

_COLUMNS = 4
_MOST_TICKS = 24
_UNBOUNDED = ("attention", "masking", "tree_score", "tree_excess")


def figures(table: pd.DataFrame, seeds: pd.DataFrame) -> Iterator[tuple[str, str, Figure]]:
    """The file name, caption and drawing of each figure that `table` has the rows for."""
    end, metrics = latest(table), set(table.metric)
    if "probe" in metrics:
        yield "probe", "Can a linear probe find the main auxiliary?", _probes(table)
    if "attention_main" in metrics:
        rivals = {"attention_main": "main auxiliary", "attention_first": "first auxiliary"}
        figure = _heads(end, rivals, "Attention", "Blues", (0, 1))
        yield "attention", "Attention from the position that predicts the first word", figure
    if "masked_first_word" in metrics:
        label, titles = "Change in hierarchical first words", {"masked_first_word": "one head off"}
        most = max(0.1, end.value[end.metric.isin(titles)].abs().max())
        figure = _heads(end, titles, label, "RdBu", (-most, most))
        yield "masking", "The effect of masking a head", figure
    if "tree_score" in metrics:
        yield "trees", "Tree projections", _trees(table)
    if "subnetwork_linear_keeps" in metrics:
        masks = {f"subnetwork_{rule}_keeps": f"{rule} mask" for rule in ("hierarchical", "linear")}
        figure = _heads(end, masks, "Head kept", "Blues", (0, 1))
        yield "subnetworks", "The heads of the two subnetworks", figure
    yield "over_training", "Over training", _over_training(seeds)
    yield "against_gen", "Against the first word, at the last step", _against_gen(latest(seeds))


def _runs(table: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame, str]]:
    for (run, rows), colour in zip(table.groupby("run", sort=False), style.COLOURS, strict=False):
        yield str(run), rows, colour


def _lines(axes: Axes, lines: pd.DataFrame, colour: str, label: str, dashes: str = "-") -> None:
    """Each seed's line faintly, and their mean."""
    axes.plot(lines.index, lines, color=colour, lw=0.6, alpha=0.3, ls=dashes)
    mean = lines.mean(axis=1)
    axes.plot(lines.index, mean, color=colour, lw=2, ls=dashes, marker="o", ms=4, label=label)


def _probes(table: pd.DataFrame) -> Figure:
    runs = list(_runs(table))
    figure, grid = style.panels(len(runs), _COLUMNS, sharey=True)
    for axes, (run, rows, _) in zip(grid, runs, strict=True):
        start, end = rows[rows.step == 0], latest(rows)
        for part, metric, colour, label, dashes in (
            (end, "probe", style.BLUE, "probe", "-"),
            (start, "probe", style.BLUE, "probe, untrained", ":"),
            (end, "probe_control", "0.5", "control task", "-"),
            (end, "probe_transfer", style.VERMILION, "transfer probe", "-"),
            (start, "probe_transfer", style.VERMILION, "transfer probe, untrained", ":"),
        ):
            lines = part[part.metric == metric].pivot(index="layer", columns="seed", values="value")
            _lines(axes, lines, colour, label, dashes)
        axes.set_title(run, parse_math=False, fontsize=10)
        axes.set_xlabel("Layer (0 is the embeddings)")
        axes.locator_params("x", integer=True)
        style.frame(axes, shares=True)
    for axes in grid[::_COLUMNS]:
        axes.set_ylabel("AUC at matched positions")
    return style.with_legend(figure, 2 if len(runs) == 1 else 3)


def _heads(
    end: pd.DataFrame, titles: dict[str, str], label: str, colours: str, limits: tuple[float, float]
) -> Figure:
    """Seeds by heads, because the heads of different seeds do not correspond."""
    runs = list(_runs(end[end.metric.isin(titles)]))
    figure = Figure(figsize=(8.2, 0.6 + 2.9 * len(runs)), layout="constrained")
    grid = figure.subplots(len(runs), len(titles), squeeze=False)
    for row, (run, rows, _) in zip(grid, runs, strict=True):
        for axes, (metric, title) in zip(row, titles.items(), strict=True):
            chosen = rows[rows.metric == metric]
            names = chosen.part + " " + chosen.layer.astype(str) + "." + chosen["head"].astype(str)
            cells = chosen.assign(name=names).pivot(index="seed", columns="name", values="value")
            cells = cells[names.unique()]
            image = axes.imshow(cells, colours, aspect="auto", vmin=limits[0], vmax=limits[1])
            axes.set_xticks(*_ticks(cells.columns), rotation=90, fontsize=8)
            axes.set_yticks(*_ticks(cells.index), fontsize=8)
            axes.set_title(f"{run}: {title}", parse_math=False, fontsize=10)
            axes.set(xlabel="Layer.head", ylabel="Seed")
    figure.colorbar(image, ax=grid, label=label, format=PercentFormatter(1), aspect=20 * len(runs))
    return figure


def _ticks(names: pd.Index) -> tuple[range, pd.Index]:
    every = -(-len(names) // _MOST_TICKS)
    return range(0, len(names), every), names[::every]


def _trees(table: pd.DataFrame) -> Figure:
    runs = list(_runs(table[table.metric.str.startswith(("tree", "bracket"))]))
    figure, grid = style.panels(3, 3)
    for axes, metric in zip(grid, ("tree_score", "tree_excess", "bracket_f1"), strict=True):
        for x, (_, rows, _) in enumerate(runs):
            for part, shift, colour, label in (
                (rows[rows.step == 0], -0.2, "0.6", "untrained"),
                (latest(rows), 0.2, style.BLUE, "trained"),
            ):
                values = part.value[part.metric == metric]
                spread = np.linspace(-0.12, 0.12, len(values) + 2)[1:-1]
                axes.scatter(x + shift + spread, values, 16, colour, label=label, zorder=3)
            for kind, dashes in (("left", "--"), ("right", "-."), ("random", ":")):
                if len(level := rows.value[rows.metric == f"{metric}_{kind}"]):
                    label = f"{kind} branching"
                    axes.hlines(
                        level.iloc[0], x - 0.45, x + 0.45, "0.2", label=label, lw=1, ls=dashes
                    )
        names = [run for run, _, _ in runs]
        axes.set_xticks(
            range(len(runs)), names, parse_math=False, rotation=30 if len(runs) > 2 else 0
        )
        axes.set(ylabel=MEASURES[metric], xlim=(-0.5, len(runs) - 0.5))
        axes.axhline(0, color="0.8", lw=1, zorder=0)
        style.frame(axes, shares=metric not in _UNBOUNDED)
    return style.with_legend(figure, 5)


def _over_training(seeds: pd.DataFrame) -> Figure:
    names = [name for name in MEASURES if name in seeds]
    figure, grid = style.panels(len(names), _COLUMNS if len(names) % 3 else 3)
    for axes, name in zip(grid, names, strict=True):
        for run, rows, colour in _runs(seeds):
            _lines(axes, rows.pivot(index="step", columns="seed", values=name), colour, run)
        axes.set_title(MEASURES[name], fontsize=10)
        style.steps_axis(axes)
        style.frame(axes, shares=name not in _UNBOUNDED)
    return style.with_legend(figure)


def _against_gen(end: pd.DataFrame) -> Figure:
    names = [name for name in MEASURES if name in end and name != GEN]
    figure, grid = style.panels(len(names), _COLUMNS)
    for axes, name in zip(grid, names, strict=True):
        for run, rows, colour in _runs(end):
            axes.scatter(rows[name], rows[GEN], 22, colour, alpha=0.8, lw=0, label=run)
        axes.set_xlabel(MEASURES[name])
        if name not in _UNBOUNDED:
            axes.set_xlim(-0.03, 1.03)
            axes.xaxis.set_major_formatter(PercentFormatter(1))
        style.frame(axes, shares=True)
    for axes in grid[::_COLUMNS]:
        axes.set_ylabel(MEASURES[GEN])
    return style.with_legend(figure)
