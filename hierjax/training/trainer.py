"""The state of all seeds, and the compiled chunk of updates that moves it on."""

import functools
import itertools
from collections.abc import Callable, Sequence

import jax
import numpy as np

from hierjax.training.layout import Layout
from hierjax.training.seeds import Ensemble, SeedAxis, change_each
from hierjax.training.step import Learner
from hierjax.training.types import Params, PyTree, TrainState

MAX_CHUNK = 250


class Trainer:
    """Trains `seeds` together, from their initial state or from a saved one."""

    def __init__(
        self,
        learner: Learner,
        seeds: Sequence[int],
        layout: Layout,
        saved_S: TrainState | None = None,
        step: int = 0,
    ) -> None:
        self.seeds = list(seeds)
        self.layout = layout
        self.running = np.ones(len(seeds), bool)
        self.step = step  # Seeds that have stopped are behind their run.
        self._learner = learner
        self._stopped_S: TrainState | None = None  # Its rows for running seeds are out of date.
        self._whole_axis = axis = SeedAxis(len(seeds), layout)
        self._use(axis)
        self._groups = axis.load(saved_S) if saved_S else axis.initialize(learner.init, seeds)
        self.freeze_diverged()

    def _use(self, axis: SeedAxis) -> None:
        self._axis = axis
        self._arrays = axis.share(self._learner.dataset.arrays)
        self._chunk = compile_chunk(self._learner, axis)

    def replace_params(self, change: Callable[[int, Params], Params]) -> None:
        """Before the first update, gives each seed `change(seed, params)`."""
        for number, seeds in enumerate(self._axis.split(np.array(self.seeds))):
            fresh_S = jax.device_get(self._groups[number].params)
            changed_S = change_each(change, seeds.tolist(), fresh_S)
            self._groups[number] = self._groups[number]._replace(params=self._axis.rest(changed_S))

    def advance(self, count: int) -> None:
        """Makes `count` updates of each running seed, at most `MAX_CHUNK`, and waits for them."""
        if self.running.any():
            self._update(count)
        self.step += count

    def _update(self, count: int) -> None:
        axis, order = self._axis, self._learner.dataset.order
        seeds = itertools.compress(self.seeds, self.running)
        indices_S = np.stack([order(seed, self.step, self.step + count) for seed in seeds])
        padding = [(0, 0), (0, MAX_CHUNK - count)] + [(0, 0)] * (indices_S.ndim - 2)
        for number, indices in enumerate(axis.split(np.pad(indices_S, padding))):
            state = axis.place(self._groups[number])
            state = self._chunk(state, axis.place(indices), self._arrays, count)
            self._groups[number] = state if self.layout.resident else axis.rest(state)
        jax.block_until_ready(self._groups)

    def keep(self, wanted_S: np.ndarray) -> None:
        """Stops the other seeds for good. They move to the host, and the rest close ranks."""
        running_S = self.running & wanted_S
        if (running_S == self.running).all():
            return
        self._stopped_S = self.state()
        self.running, self._groups = running_S, []
        if count := int(running_S.sum()):
            layout = self.layout.shrunk(count)
            if layout == self._axis.layout:
                self._axis = self._axis.with_count(count)
            else:
                self._use(SeedAxis(count, layout))
            self._groups = self._axis.load(jax.tree.map(lambda x: x[running_S], self._stopped_S))

    def steps(self) -> np.ndarray:
        """The updates that each seed has made."""
        return self._field(lambda state: state.step)

    def diverged(self) -> np.ndarray:
        """Whether each seed has had a loss that is not finite."""
        return ~np.isfinite(self._field(lambda state: state.loss_sum))

    def freeze_diverged(self) -> list[tuple[int, int]]:
        """Stops the running seeds that have diverged, and returns each with its last step."""
        places = np.flatnonzero(self.diverged() & self.running)
        if len(places):
            self.keep(~self.diverged())
        return [(self.seeds[place], int(self.steps()[place])) for place in places]

    def mean_loss(self) -> np.ndarray:
        """Each seed's mean training loss since `reset_loss` or, once stopped, up to its stop."""
        return self._field(lambda s: s.loss_sum) / self._field(lambda s: s.loss_count)

    def reset_loss(self) -> None:
        """Starts the running seeds' mean anew."""
        for number, group in enumerate(self._groups):
            both = group.loss_sum, group.loss_count
            total, count = jax.tree.map(lambda x: np.zeros(x.shape, x.dtype), both)
            self._groups[number] = group._replace(loss_sum=total, loss_count=count)

    def models(self) -> Ensemble:
        """The running seeds' parameters. The next `advance` donates them."""
        groups = [group.params for group in self._groups]
        return Ensemble(self._axis, groups, np.flatnonzero(self.running))

    def models_of(self, params_S: Params, wanted_S: np.ndarray) -> Ensemble:
        """Other parameters, such as the best, of the seeds wanted."""
        axis = self._whole_axis.with_count(int(wanted_S.sum()))
        groups = axis.split(jax.tree.map(lambda x: x[wanted_S], params_S))
        return Ensemble(axis, groups, np.flatnonzero(wanted_S))

    def state(self) -> TrainState:
        """A copy of the state on the host, with a row for each seed."""
        return self._field(lambda state: state)

    def params(self) -> Params:
        """A copy of the parameters alone."""
        return self._field(lambda state: state.params)

    def _field(self, part: Callable[[TrainState], PyTree]) -> PyTree:
        """A copy of `part` of the state, with rows for running and stopped seeds."""
        groups = [part(group) for group in self._groups]
        if self._stopped_S is None:
            return self._axis.join(groups)
        whole_S = jax.tree.map(np.copy, part(self._stopped_S))
        if groups:
            joined = jax.tree.leaves(self._axis.join(groups))
            for leaf_S, rows in zip(jax.tree.leaves(whole_S), joined, strict=True):
                leaf_S[self.running] = rows
        return whole_S


def compile_chunk(learner: Learner, axis: SeedAxis) -> jax.stages.Wrapped:
    """The program that takes a group's state, its indices, the data and a number of updates.

    On a CPU the number is an input, so one program serves every length. On an accelerator it is
    fixed at compilation, because a loop of unknown length reports to the host after every update.
    """
    jit = functools.partial(
        jax.jit, donate_argnums=0, compiler_options=axis.layout.compiler_options
    )
    if axis.layout.on_cpu:
        return jit(axis.lift(learner.advance, per_seed=2))

    def scan(state: TrainState, indices: jax.Array, arrays: PyTree, count: int) -> TrainState:
        advance = functools.partial(learner.advance, count=count)
        return axis.lift(advance, per_seed=2)(state, indices, arrays)

    return jit(scan, static_argnums=3)
