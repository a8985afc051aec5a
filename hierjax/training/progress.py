"""The progress bar, where the time goes, and the warning that a run will be long."""

import collections
import contextlib
import sys
import time
from collections.abc import Iterator, Sequence

import numpy as np
import tqdm
from absl import logging

from hierjax.storage.runs import Row

_LONG_SECONDS = 20 * 60
_BRIEF_SECONDS = 3


class Clock:
    """Adds up the seconds spent on each activity."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = collections.defaultdict(float)

    @contextlib.contextmanager
    def __call__(self, activity: str) -> Iterator[None]:
        started = time.perf_counter()
        yield
        self.seconds[activity] += time.perf_counter() - started


def bar(name: str, step: int, steps: int, shown: bool = True, may_stop: bool = False) -> tqdm.tqdm:
    """A bar on standard error. In a log file it is redrawn twice a minute."""
    left = "at most {remaining}" if may_stop else "{remaining}"
    return tqdm.tqdm(
        desc=f"{name} ",
        disable=not shown,
        initial=step,
        total=steps,
        unit=" steps",
        bar_format="{desc}|{bar}| {n_fmt}/{total_fmt} ["
        + left
        + " left, {rate_noinv_fmt}{postfix}]",
        dynamic_ncols=True,
        miniters=1,
        mininterval=_redraw_seconds(),
    )


def stage(title: str, activity: str, blocks: int) -> tqdm.tqdm:
    """A bar for one stage of an evaluation. It shows if there is a title, and the stage is long."""
    return tqdm.tqdm(
        desc=f"{title}: {activity} ",
        disable=not title,
        total=blocks,
        bar_format="{desc}|{bar}| {percentage:.0f}% [{remaining} left]",
        dynamic_ncols=True,
        delay=_BRIEF_SECONDS,
        leave=False,
        position=None if sys.stderr.isatty() else 0,  # A log file cannot move its cursor.
        mininterval=_redraw_seconds(),
    )


def _redraw_seconds() -> float:
    return 0.5 if sys.stderr.isatty() else 30


def show_scores(
    progress: tqdm.tqdm,
    rows: Sequence[Row],
    headline: Sequence[tuple[str, str]],
) -> None:
    """Puts the means of the headline metrics beside the bar."""
    values = {key: [r.value for r in rows if (r.split, r.metric) == key] for key in headline}
    shown = (
        f"{split} {np.mean(found):{'.1f' if metric == 'perplexity' else '.0%'}}"
        for (split, metric), found in values.items()
        if found
    )
    progress.set_postfix_str(", ".join(shown), refresh=False)


def warn_if_long(
    progress: tqdm.tqdm, training: float, last_evaluation: float, may_stop: bool
) -> None:
    """Says how long a CPU run will take, given its parts in seconds, if that is long."""
    if training + last_evaluation < _LONG_SECONDS:
        return
    remedy = "For minutes on a laptop add a preset, as in lm_form:small or lstm_ordinals:quick."
    if last_evaluation > training:
        remedy = f"Most of that is the last evaluation, which eval.final_size shortens. {remedy}"
    with progress.external_write_mode(sys.stderr):
        duration = _duration(training + last_evaluation)
        duration += ", less what early stopping saves" if may_stop else ""
        logging.warning("On this CPU the run will take about %s. %s", duration, remedy)


def _duration(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3_600)):
        if seconds >= 2 * length:
            return f"{seconds / length:.1f} {unit}"
    return f"{seconds / 60:.0f} minutes"
