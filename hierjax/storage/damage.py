"""Whether a finished run still has all that it ended with, and how it gets that back."""

import collections
import uuid
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import parse_seeds
from hierjax.errors import InputError
from hierjax.storage import paths, runs
from hierjax.storage.runs import Row, RunFolder
from hierjax.storage.saves import DamageError

REMEDY = "Repeat the command that trained the run, which repairs it."


class Damage(NamedTuple):
    """One fault."""

    cause: str
    redo_from: int | None = None
    """If metrics are lost or in doubt, the step from which they must be measured again."""


def find(folder: RunFolder, checksums: bool = False) -> list[Damage]:
    """The faults of a run that has ended. Reading the `checksums` takes as long as a restore."""
    if not (folder.exists() and folder.has_file("done.json")):
        return []
    if (end := folder.finished_at()) is None:
        return [Damage(f"{folder.path / 'done.json'} is damaged")]
    found = list(_in_metrics(folder, end))
    try:
        if folder.last_checkpoint() != end or (checksums and not folder.saves.verify(end)):
            found.append(Damage(f"{folder.path} has lost its last checkpoint, of step {end}"))
    except DamageError as error:
        found.append(Damage(str(error)))
    return found + in_predictions(folder)


def in_predictions(folder: RunFolder) -> list[Damage]:
    """The files of predictions that have fewer lines than the run wrote."""
    found = []
    for split, lines in folder.ending().get("predictions", {}).items():
        path = folder.path / "predictions" / f"{split}.jsonl"
        if not path.is_file() or path.read_bytes().count(b"\n") < lines:
            found.append(Damage(f"{path} is missing or cut short"))
    return found


def check_results(folder: RunFolder) -> None:
    """Raises `InputError` if the metrics cannot be trusted, and warns of any other fault."""
    for fault in find(folder):
        if fault.redo_from is not None:
            raise InputError(f"{fault.cause}. {REMEDY}")
        logging.warning("%s. %s", fault.cause, REMEDY)


def reopen(folder: RunFolder) -> None:
    """Makes a damaged run unfinished, so that resuming repairs it. The caller holds the lock.

    What will be replaced is first copied to `damaged/`, since other hardware gives other numbers.
    """
    if not (faults := find(folder, checksums=True)):
        return
    aside = folder.path / "damaged" / f"before-repair-{uuid.uuid4().hex[:6]}"
    aside.mkdir(parents=True)
    for name in filter(folder.has_file, ("metrics.jsonl", "done.json")):
        paths.write_atomically(aside / name, (folder.path / name).read_bytes())
    for name in ("predictions", "checkpoints"):
        if (folder.path / name).is_dir():
            paths.copy_tree(folder.path / name, aside / name, link=True)
    causes = "; ".join(fault.cause for fault in faults)
    logging.warning("%s. Repairing it. The run as it was is kept in %s.", causes, aside)
    if steps := [fault.redo_from for fault in faults if fault.redo_from is not None]:
        folder.saves.remove_after(min(steps))
    (folder.path / "done.json").unlink()


def _in_metrics(folder: RunFolder, end: int) -> Iterator[Damage]:
    name, written = folder.path / "metrics.jsonl", folder.written_metrics()
    first: dict[tuple, Row] = {}
    # As text, because NaN does not equal itself.
    clashes = [r.step for r in written if repr(first.setdefault(r[:4], r).value) != repr(r.value)]
    if clashes:
        yield Damage(
            f"{name} has two values for one measurement at step {clashes[0]}", min(clashes)
        )
    elif len(first) < len(written):
        yield Damage(f"{name} has rows twice")
    rows, count = list(first.values()), folder.ending().get("rows")
    if not (len(rows) >= count if count else _ends_whole(rows, folder.config(), end)):
        last = max((row.step for row in rows), default=0)
        yield Damage(f"{name} is cut short, or has lost rows: the run ended at step {end}", last)


def _ends_whole(rows: Sequence[Row], config: ConfigDict, end: int) -> bool:
    """For runs that did not count their rows: whether each seed ends with as many as any has."""
    counts = collections.Counter((row.step, row.seed) for row in rows)
    is_fullest = not 0 < config.eval.final_size < config.eval.size  # Fewer items, fewer kinds.
    most = max((n for (step, _), n in counts.items() if is_fullest or step == end), default=1)
    sound = set(parse_seeds(config.seeds)) - set(runs.diverged(rows))
    return all(counts[end, seed] == most for seed in sound)
