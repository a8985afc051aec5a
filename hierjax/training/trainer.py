"""The state of all seeds, and the compiled chunk of updates that moves it on."""

import functools
from collections.abc import Sequence

import jax
import numpy as np

from hierjax.training.layout import Layout
from hierjax.training.seeds import Ensemble, SeedAxis
from hierjax.training.step import Learner
from hierjax.training.types import PyTree, TrainState

MAX_CHUNK = 250


class Trainer:
    """Trains `seeds` together, from their initial state or from a saved one."""

    def __init__(
        self,
        learner: Learner,
        seeds: Sequence[int],
        layout: Layout,
        saved_S: TrainState | None = None,
    ) -> None:
        self.seeds = list(seeds)
        self.layout = layout
        self._order = learner.dataset.order
        self._axis = axis = SeedAxis(len(seeds), layout)
        self._arrays = axis.share(learner.dataset.arrays)
        self._chunk = compile_chunk(learner, axis)
        if saved_S is None:
            numbers = axis.split(np.array(seeds, np.int32))
            groups = (axis.program(learner.init)(axis.place(group)) for group in numbers)
        else:
            groups = (group for group in axis.split(saved_S))
        self._groups: list[TrainState] = [axis.rest(group) for group in groups]
        self.step = 0 if saved_S is None else int(saved_S.step[0])

    def advance(self, count: int) -> None:
        """Makes `count` updates of every seed, at most `MAX_CHUNK`, and waits for them."""
        axis = self._axis
        indices_S = np.stack([self._order(s, self.step, self.step + count) for s in self.seeds])
        padding = [(0, 0), (0, MAX_CHUNK - count)] + [(0, 0)] * (indices_S.ndim - 2)
        for number, indices in enumerate(axis.split(np.pad(indices_S, padding))):
            state = axis.place(self._groups[number])
            state = self._chunk(state, axis.place(indices), self._arrays, count)
            self._groups[number] = state if self.layout.resident else axis.rest(state)
        jax.block_until_ready(self._groups)
        self.step += count

    def take_mean_loss(self) -> np.ndarray:
        """Each seed's mean training loss since the last call."""
        total_S, count_S = self._axis.join([(g.loss_sum, g.loss_count) for g in self._groups])
        zeros = self._axis.split((np.zeros_like(total_S), np.zeros_like(count_S)))
        self._groups = [
            group._replace(loss_sum=total, loss_count=count)
            for group, (total, count) in zip(self._groups, zeros, strict=True)
        ]
        return total_S / count_S

    def models(self) -> Ensemble:
        """The present parameters. They are valid until the next `advance`, which donates them."""
        return Ensemble(self._axis, [group.params for group in self._groups])

    def state(self) -> TrainState:
        """A copy of the state on the host, with a row for each seed."""
        return self._axis.join(self._groups)


def compile_chunk(learner: Learner, axis: SeedAxis) -> jax.stages.Wrapped:
    """The program that takes a group's state, its indices, the data and a number of updates.

    On a CPU the number is an input, so one program serves every length. On an accelerator it is
    fixed at compilation, because a loop of unknown length reports to the host after every update.
    """
    if axis.layout.on_cpu:
        return jax.jit(axis.lift(learner.advance, per_seed=2), donate_argnums=0)

    def scan(state: TrainState, indices: jax.Array, arrays: PyTree, count: int) -> TrainState:
        advance = functools.partial(learner.advance, count=count)
        return axis.lift(advance, per_seed=2)(state, indices, arrays)

    return jax.jit(scan, donate_argnums=0, static_argnums=3)
