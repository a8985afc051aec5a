"""A run's progress, read from its folder without disturbing it."""

from typing import NamedTuple

from hierjax.config import parse_seeds
from hierjax.storage import damage, locks, paths, runs
from hierjax.storage.runs import RunFolder


class Status(NamedTuple):
    """One line of `hierjax status`. The state is waiting, running, stopped, failed or finished."""

    run: str
    state: str
    step: str = ""
    saved: str = ""
    seeds: str = ""
    notes: str = ""


def describe(folder: RunFolder) -> Status:
    """The step is that of the latest evaluation or checkpoint."""
    failure, finished = folder.failure(), folder.finished_at()
    state = "finished" if finished is not None else "stopped" if folder.exists() else "waiting"
    state = "running" if locks.is_held(folder.path) else "failed" if failure else state
    notes = [failure.partition("\n")[0]] if state == "failed" else []
    if not folder.exists():
        return Status(str(folder.path), state, notes="".join(notes))

    config, rows, saved = folder.config(), folder.metrics(), folder.last_checkpoint()
    step = max(saved, finished or 0, *(row.step for row in rows))
    if diverged := runs.diverged(rows):
        noun = "seeds" if len(diverged) > 1 else "seed"
        notes.append(f"diverged: {noun} {', '.join(map(str, diverged))}")
    notes += [f"damaged: {fault.cause}" for fault in damage.find(folder)]
    for side in map(RunFolder, paths.children(folder.adding)):
        if side.exists():
            notes.append(
                f"adding {len(parse_seeds(side.config().seeds))} seeds: {describe(side).step}"
            )
    progress = f"{step:,} of {config.train.steps:,}"
    return Status(str(folder.path), state, progress, f"{saved:,}", config.seeds, "; ".join(notes))
