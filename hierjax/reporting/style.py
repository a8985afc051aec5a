"""What all figures have in common."""

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, PercentFormatter

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, PINK, ORANGE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00"
COLOURS = (BLUE, VERMILION, GREEN, PINK, ORANGE, "#56B4E9", "#000000", "#999999")

# The parts of `fixed_panels`, in inches.
_WIDTH, _HEIGHT = 3.4, 1.9
_LEFT, _RIGHT, _BELOW = 1.0, 0.3, 0.55
_LINE, _LEGEND = 0.18, 0.4


def is_share(metric: str) -> bool:
    """Whether a metric that is drawn runs from 0 to 1."""
    return metric not in ("loss", "perplexity")


def frame(axes: Axes, shares: bool = False) -> None:
    """Leaves two spines and, for `shares`, runs the y axis from 0 to 100%."""
    axes.spines[["top", "right"]].set_visible(False)
    if shares:
        axes.set_ylim(-0.03, 1.03)
        axes.yaxis.set_major_formatter(PercentFormatter(1))


def steps_axis(axes: Axes) -> None:
    axes.set_xlabel("Training steps")
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep=""))


def panels(count: int, columns: int, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """A figure with that many panels, row by row."""
    columns = min(count, columns)
    rows = -(-count // columns)
    figure = Figure(figsize=(1 + 3.6 * columns, 0.5 + 2.9 * rows), layout="constrained")
    grid = list(figure.subplots(rows, columns, sharey=sharey, squeeze=False).flat)
    for axes in grid[count:]:
        axes.remove()
    return figure, grid[:count]


def fixed_panels(count: int, columns: int, title_lines: int) -> tuple[Figure, list[Axes]]:
    """Like `panels`, with y labels only on the left and fixed margins. It is drawn much sooner."""
    columns = min(count, columns)
    rows = -(-count // columns)
    above = 0.15 + _LINE * title_lines
    cell_width, cell_height = _WIDTH + _RIGHT, above + _HEIGHT + _BELOW
    width, height = _LEFT + columns * cell_width, _LEGEND + rows * cell_height
    figure = Figure(figsize=(width, height))
    for index in range(count):
        row, column = divmod(index, columns)
        left, bottom = _LEFT + column * cell_width, height - (row + 1) * cell_height + _BELOW
        axes = figure.add_axes((left / width, bottom / height, _WIDTH / width, _HEIGHT / height))
        axes.tick_params(labelleft=column == 0)
        axes.xaxis.set_label_coords(0.5, -0.3 / _HEIGHT)
        axes.yaxis.set_label_coords(-0.7 / _WIDTH, 0.5)
    return figure, figure.axes


def with_legend(figure: Figure, columns: int = 4) -> Figure:
    """The figure, with one legend below it for all its panels."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    names = [name.replace("$", r"\$") for name in entries]  # A run's name is not a formula.
    figure.legend(
        [*entries.values()], names, loc="outside lower center", ncols=columns, frameon=False
    )
    return figure
