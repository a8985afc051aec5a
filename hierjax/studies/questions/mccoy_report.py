"""The section of a report that holds runs against McCoy, Frank & Linzen (2020)."""

import functools
from collections.abc import Iterator, Sequence

import numpy as np
from matplotlib.figure import Figure

from hierjax.config import settings
from hierjax.reporting import style
from hierjax.reporting.curves import Result
from hierjax.reporting.sections import Content
from hierjax.reporting.tables import Rows, collect, label, number
from hierjax.sequences.study import MIXES
from hierjax.studies.questions import mccoy

MIN_SEEDS = 5
"""The median of five seeds like theirs misses their middle 80% under 2% of the time."""

_CAPTION = (
    "The median hierarchical share on gen, beside the 100 released runs of McCoy, Frank & Linzen. "
    "A run agrees if its median lies between their 10th and 90th percentiles. That is judged only "
    "with their settings, and at least five seeds that all stopped by their rule."
)
_IDENTITY = ("model.name", "model.cell", "model.attention", "model.trees", "model.tree_parts")
_published = functools.cache(mccoy.point)  # Every run is held against every row.


def section(results: Sequence[Result]) -> Content:
    """For the runs that have one of their models and tasks."""
    found = {
        result: name for result in results if len(result.on_gen) and (name := identify(result))
    }
    return Content(collect("mccoy", _CAPTION, _rows(found)), _figures(found))


def dataset_of(result: Result) -> str:
    """The run's dataset or, for files, that one of theirs which has the same markers."""
    if result.config.data.name != "files":
        return result.config.data.name
    markers = {marker.upper() for marker in result.data_facts.get("markers", ())}
    tasks = {"original": {"DECL", "QUEST"}, "tense": {"PAST", "PRESENT"}}
    return next((name for name, own in tasks.items() if own == markers), "")


def identify(result: Result) -> str:
    """The name of the published row with the run's model and task, whatever its recipe."""
    config, data = result.config, dataset_of(result)
    for name in mccoy.RESULTS:
        theirs = _published(name)
        has_view = (theirs.data.view == "brackets") == (config.data.view == "brackets")
        if theirs.data.name == data and has_view and all(theirs[k] == config[k] for k in _IDENTITY):
            return name
    return ""


def _obstacle(result: Result, name: str) -> str:
    keys = [
        difference.split()[0]
        for difference in settings.differences(_published(name), result.config)
    ]
    changed = [key for key in keys if key.startswith(("model.", "train.", "stop.")) or key in MIXES]
    if changed:
        return f"other {', '.join(changed[:2])}{', ...' if changed[2:] else ''}"
    if (
        not result.finished
        or result.outcomes("train", "last_step").max() >= result.config.train.steps
    ):
        return "not trained to the end"
    if result.diverged:
        return "seeds diverged"
    return "too few seeds" if len(result.on_gen) < MIN_SEEDS else ""


def _rows(found: dict[Result, str]) -> Rows:
    for result, name in found.items():
        theirs, values, obstacle = mccoy.RESULTS[name], result.on_gen, _obstacle(result, name)
        median, test = values.median(), result.outcomes("test", "exact_match").median()
        verdict = (
            "agrees" if theirs.low <= round(median, 2) <= theirs.high else "differs"
        )  # As they round.
        verdict = f"undecided: {obstacle}" if obstacle else verdict
        numbers = {"run": result.name, "model": name, "seeds": len(values), "median": median}
        numbers |= {"test": test} | {f"published_{k}": v for k, v in theirs._asdict().items()}
        text = {
            "run": label(result),
            "seeds": str(len(values)),
            "median (range)": f"{median:.3f} ({values.min():.2f} to {values.max():.2f})",
            "theirs (10% to 90%)": f"{theirs.median:.3f} ({theirs.low:.3f} to {theirs.high:.3f})",
            "test, ours and theirs": f"{number(test)}, {theirs.test:.2f}",
        }
        yield numbers | {"verdict": verdict}, text | {"verdict": verdict}


def _figures(found: dict[Result, str]) -> Iterator[tuple[str, str, Figure]]:
    if not found:
        return
    figure = Figure(figsize=(7.5, 1.5 + 0.36 * len(found)), layout="constrained")
    axes = figure.subplots()
    for row, (result, name) in enumerate(found.items()):
        theirs, values = mccoy.RESULTS[name], result.on_gen
        span = theirs.high - theirs.low
        axes.barh(row, span, 0.7, theirs.low, color="0.85", label="their 10th to 90th percentile")
        axes.vlines(theirs.median, row - 0.35, row + 0.35, style.VERMILION, label="their median")
        spread = np.linspace(-0.3, 0.3, len(values) + 2)[1:-1]
        axes.scatter(values, row + spread, 16, style.BLUE, zorder=3, label="each of our seeds")
    axes.set_yticks(range(len(found)), list(map(label, found)), parse_math=False)
    axes.set(xlim=(-0.02, 1.02), ylim=(len(found) - 0.5, -0.5), xlabel="Hierarchical share (gen)")
    style.frame(axes)
    yield (
        "beside_mccoy",
        "These runs beside those of McCoy, Frank & Linzen",
        style.with_legend(figure),
    )
