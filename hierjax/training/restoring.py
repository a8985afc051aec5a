"""A run's saved models, laid out for this machine, whatever trained them."""

import functools
from collections.abc import Callable, Sequence

import jax
import numpy as np
from absl import logging

from hierjax.errors import InputError
from hierjax.storage.damage import REMEDY
from hierjax.storage.runs import RunFolder
from hierjax.storage.saves import DamageError
from hierjax.training import layout
from hierjax.training.checkpoints import Reader
from hierjax.training.seeds import Ensemble, SeedAxis, change_each
from hierjax.training.step import initial_params, size_in_bytes
from hierjax.training.types import Models, Params, Task


class Restorer:
    """Reads the models of any kept step. All steps share their compiled programs."""

    def __init__(
        self, folder: RunFolder, task: Task, begin: Callable[[int, Params], Params] | None = None
    ) -> None:
        """`begin` turns a seed's fresh weights into its first ones, if it began from others."""
        self._begin = begin
        self._folder = folder
        self._stops_early = bool(folder.config().stop.patience)
        self._init = functools.partial(initial_params, task)
        self._shapes = jax.eval_shape(self._init, np.int32(0))
        self._axes: dict[int, SeedAxis] = {}

    def models(self, seeds: Sequence[int], step: int | None) -> Models:
        """Step 0 is before training, and `None` is the latest sound checkpoint."""
        axis = self._axis(len(seeds))
        if step == 0 and not self._begin:
            return Ensemble(axis, axis.initialize(self._init, seeds))
        return Ensemble(axis, axis.load(self.params(seeds, step)))

    def params(self, seeds: Sequence[int], step: int | None) -> Params:
        """The same weights as arrays on the host, with a row for each seed."""
        if step == 0:
            axis = self._axis(len(seeds))
            fresh_S = axis.join(axis.initialize(self._init, seeds))
            return change_each(self._begin, seeds, fresh_S) if self._begin else fresh_S
        return self._latest(seeds) if step is None else self._kept(seeds, step)

    def _axis(self, count: int) -> SeedAxis:
        if count not in self._axes:
            size = size_in_bytes(self._shapes)
            chosen = layout.choose(count, layout.Wishes(), lambda: (size, size))
            self._axes[count] = SeedAxis(count, chosen)
        return self._axes[count]

    def _latest(self, seeds: Sequence[int]) -> Params:
        folder = self._folder
        step, damaged = folder.saves.sound()
        if (end := folder.finished_at()) not in (None, step):
            raise InputError(f"{folder.path} has lost its last checkpoint, of step {end}. {REMEDY}")
        if not step or not folder.saves.seeds(step).issuperset(seeds):
            lack = "no sound checkpoint" if damaged or step else "no checkpoint yet"
            raise InputError(f"{folder.path} has {lack}. Let it train for longer.")
        if damaged:
            logging.warning("Using the checkpoint of step %d.", step)
        return self._checkpoint(seeds, step)

    def _kept(self, seeds: Sequence[int], step: int) -> Params:
        folder = self._folder
        is_snapshot = step != folder.last_checkpoint() and step in folder.snapshots.having(seeds)
        saves = folder.snapshots if is_snapshot else folder.saves
        try:
            if not saves.verify(step):
                raise DamageError(f"{saves.folder / str(step)} is gone")
        except DamageError as error:
            raise InputError(f"{error}. Choose another step, or restore it from a copy.") from None
        if is_snapshot:
            return Reader(saves, step, seeds).params(self._shapes)
        return self._checkpoint(seeds, step)

    def _checkpoint(self, seeds: Sequence[int], step: int) -> Params:
        saved = Reader(self._folder.saves, step, seeds)
        return saved.best(self._shapes).params if self._stops_early else saved.params(self._shapes)
