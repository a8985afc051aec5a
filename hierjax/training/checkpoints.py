"""Writes and reads the parts of a checkpoint with Orbax. Arrays have a row for each seed.

Orbax is imported at its first use, so that a new run need not wait for it.
"""

import concurrent.futures
import contextlib
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np

from hierjax.storage import paths
from hierjax.storage.runs import RunFolder
from hierjax.storage.saves import Saves
from hierjax.training import internals
from hierjax.training.stopping import Best
from hierjax.training.types import Params, PyTree, TrainState

_ONE_AT_A_TIME = threading.Lock()  # Orbax numbers its operations in global state.


class Writer:
    """Saves one host's seeds in the background. `shares` are the seeds of every host."""

    def __init__(self, folder: RunFolder, shares: Sequence[Sequence[int]], rank: int) -> None:
        self._folder, self._shares, self._rank = folder, shares, rank
        self._thread = concurrent.futures.ThreadPoolExecutor(1)
        self._pending: concurrent.futures.Future[None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._thread.shutdown()

    def save(self, step: int, state_S: TrainState, best_S: Best | None = None) -> None:
        """Starts saving host arrays."""
        self.wait()
        content = state_S._asdict() | ({"best": best_S._asdict()} if best_S else {})
        self._pending = self._thread.submit(self._write, self._folder.saves, step, content)

    def snapshot(self, step: int, params_S: Params) -> None:
        """Starts saving the parameters alone, to be kept."""
        self.wait()
        content = {"seed": np.array(self._shares[self._rank], np.int32), "params": params_S}
        self._pending = self._thread.submit(self._write, self._folder.snapshots, step, content)

    def check(self) -> None:
        """Raises the error of a save that has failed."""
        if self._pending and self._pending.done():
            self.wait()

    def wait(self) -> None:
        """Returns once this host's last save is whole."""
        if self._pending:
            self._pending.result()

    def _write(self, saves: Saves, step: int, content: PyTree) -> None:
        import orbax.checkpoint as ocp

        seeds = self._shares[self._rank]
        place = saves.place(step, seeds)
        try:
            with paths.staged(place) as local:
                with _orbax() as checkpointer:  # It refuses a relative path.
                    checkpointer.save(local.absolute(), args=ocp.args.PyTreeSave(content))
                _read(local, {"seed": content["seed"]})  # Fails if Orbax has skipped the arrays.
                part = saves.describe(step, seeds, self._shares, local)
            saves.commit(part)
        except Exception as error:  # TensorStore reports a full disk as a ValueError.
            with contextlib.suppress(OSError):
                for path in list(place.parent.glob(f"{place.name}.*")):
                    paths.remove_tree(path)
                paths.remove_tree(place)
            cause = str(error).partition(" [")[0]
            raise OSError(f"cannot save step {step} in {saves.folder}: {cause}") from error
        if self._rank == 0:
            self._folder.saves.prune()


class Reader:
    """Some seeds of a checkpoint, as host arrays, however many hosts wrote it."""

    def __init__(self, saves: Saves, step: int, seeds: Sequence[int]) -> None:
        self._seeds = seeds
        self._parts = [part for part in saves.parts(step) if not set(seeds).isdisjoint(part.seeds)]

    def state(self, shapes: TrainState) -> TrainState:
        """The whole state. `shapes` gives the structure."""
        return TrainState(**self._restore(shapes._asdict()))

    def best(self, shapes: Params) -> Best:
        """The record of early stopping. `shapes` gives the structure of the parameters."""
        record = dict.fromkeys(Best._fields, jax.ShapeDtypeStruct((), float)) | {"params": shapes}
        return Best(**self._restore({"best": record})["best"])

    def params(self, shapes: Params) -> Params:
        """The latest parameters alone."""
        return self._restore({"params": shapes})["params"]

    def _restore(self, shapes: PyTree) -> PyTree:
        trees = []
        for part in self._parts:
            with paths.local_copy(part.folder) as local:
                trees.append(_read(local, shapes))
        stored = [seed for part in self._parts for seed in part.seeds]
        if len(trees) == 1 and stored == list(self._seeds):
            return trees[0]  # Without a copy of what may be gigabytes.
        place = {seed: row for row, seed in enumerate(stored)}
        rows = [place[seed] for seed in self._seeds]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[rows], *trees)


def _read(local: Path, shapes: PyTree) -> PyTree:
    import orbax.checkpoint as ocp

    on_host = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), shapes)
    args = ocp.args.PyTreeRestore(shapes, restore_args=on_host, partial_restore=True)
    with _orbax() as checkpointer:
        return checkpointer.restore(local.absolute(), args=args)


@contextlib.contextmanager
def _orbax() -> Iterator[Any]:
    """A checkpointer that takes this process for the only one."""
    import orbax.checkpoint as ocp

    alone = ocp.options.MultiprocessingOptions(primary_host=0, active_processes={0})
    with _ONE_AT_A_TIME, contextlib.ExitStack() as stack:
        if jax.process_index():
            stack.enter_context(internals.orbax_as_first_process())
        handler = ocp.PyTreeCheckpointHandler(multiprocessing_options=alone)
        yield stack.enter_context(ocp.Checkpointer(handler, multiprocessing_options=alone))
