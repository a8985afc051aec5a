"""Orbax checkpoints. Arrays have a row for each seed, so any layout can read them."""

from pathlib import Path
from types import TracebackType
from typing import Self

import jax
import numpy as np
import orbax.checkpoint as ocp

from hierjax.training.stopping import Best
from hierjax.training.types import Params, PyTree, TrainState

_KEPT = 2


class Checkpoints:
    """The latest two states of a run. Saves finish in the background, and on leaving `with`."""

    def __init__(self, folder: Path, read_only: bool = False) -> None:
        options = ocp.CheckpointManagerOptions(
            preservation_policy=None if read_only else ocp.checkpoint_managers.LatestN(_KEPT),
            read_only=read_only,
            create=not read_only,
            cleanup_tmp_directories=not read_only,
        )
        # A relative path would fail late, in the background save.
        self._manager = ocp.CheckpointManager(folder.absolute(), options=options)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._manager.close()

    def save(self, step: int, state_S: TrainState, best_S: Best | None = None) -> None:
        """Starts saving host arrays."""
        content = state_S._asdict() | ({"best": best_S._asdict()} if best_S else {})
        self._manager.save(step, args=ocp.args.PyTreeSave(content), force=True)

    def wait(self) -> None:
        """Returns once every save is whole on disk."""
        self._manager.wait_until_finished()

    def restore(self, step: int, shapes: TrainState) -> TrainState:
        """The state as host arrays. `shapes` gives the structure."""
        return TrainState(**self._restore(step, shapes._asdict()))

    def restore_best(self, step: int, shapes: Params) -> Best:
        """The record of early stopping. `shapes` gives the structure of the parameters."""
        record = dict.fromkeys(Best._fields, jax.ShapeDtypeStruct((), float)) | {"params": shapes}
        return Best(**self._restore(step, {"best": record})["best"])

    def restore_params(self, step: int, shapes: Params) -> Params:
        """The latest parameters alone, as host arrays."""
        return self._restore(step, {"params": shapes})["params"]

    def _restore(self, step: int, shapes: PyTree) -> PyTree:
        on_host = jax.tree.map(lambda _: ocp.RestoreArgs(restore_type=np.ndarray), shapes)
        args = ocp.args.PyTreeRestore(shapes, restore_args=on_host, partial_restore=True)
        return self._manager.restore(step, args=args)
