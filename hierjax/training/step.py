"""Training as one seed sees it. `seeds.py` turns these functions into ones of many seeds."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import optax

from hierjax.training.types import Dataset, Params, PyTree, Task, TrainState

_INIT, _DROPOUT = range(2)


def _key(seed: jax.Array, purpose: int) -> jax.Array:
    # Threefry, whatever JAX's default: the others give a seed another stream under `vmap`.
    return jax.random.fold_in(jax.random.key(seed, impl="threefry2x32"), purpose)


def initial_params(task: Task, seed: jax.Array) -> Params:
    """A seed's weights before training. They follow from its number, and so are never stored."""
    return task.init(_key(seed, _INIT), task.sample_batch())


def with_rounded(params: Params, rounded: Params) -> Params:
    """`params`, with their rounded copies wherever there are any."""
    return jax.tree.map(lambda exact, copy: exact if copy is None else copy, params, rounded)


@dataclasses.dataclass(frozen=True, eq=False)
class Learner:
    task: Task
    dataset: Dataset
    optimizer: optax.GradientTransformation

    def init(self, seed: jax.Array) -> TrainState:
        """A seed's state before its first update."""
        params = initial_params(self.task, seed)
        zero = jnp.zeros((), jnp.int32)
        return TrainState(seed, zero, params, self.optimizer.init(params), jnp.zeros(()), zero)

    def advance(
        self, state: TrainState, indices: jax.Array, arrays: PyTree, count: int | jax.Array
    ) -> TrainState:
        """Makes `count` updates, one for each leading entry of `indices`.

        If `count` is a Python number the loop is a `scan`.
        """
        dropout_key = _key(state.seed, _DROPOUT)

        # Rounded copies go from update to update, so that Adam's pass writes them as it goes.
        def update(index: jax.Array, carried: tuple[TrainState, Params]) -> PyTree:
            state, rounded = carried
            key = jax.random.fold_in(dropout_key, state.step)
            weights = with_rounded(state.params, rounded)
            loss, gradients = self._gradients(weights, arrays, indices[index], key)
            gradients = optax.tree.cast_like(gradients, state.params)
            changes, opt_state = self.optimizer.update(gradients, state.opt_state, state.params)
            # A sum that is not finite stays so, which freezes the seed until the host retires it.
            is_sound = jnp.isfinite(state.loss_sum + loss)
            params = optax.apply_updates(state.params, changes)
            state = state._replace(
                step=state.step + is_sound,
                params=optax.tree.where(is_sound, params, state.params),
                opt_state=opt_state,
                loss_sum=state.loss_sum + loss,
                loss_count=state.loss_count + 1,
            )
            return state, self.task.rounded(state.params)

        return jax.lax.fori_loop(0, count, update, (state, self.task.rounded(state.params)))[0]

    def _gradients(self, params: Params, arrays: PyTree, indices: jax.Array, key: jax.Array) -> Any:
        def on(batch: Callable[..., Any]) -> Any:
            return jax.value_and_grad(self.task.loss)(params, batch(arrays, indices), key)

        data = self.dataset
        if not data.narrowest:
            return on(data.batch)
        options = [functools.partial(on, batch) for batch in (*data.narrower, data.batch)]
        return jax.lax.switch(data.narrowest(arrays, indices), options)

    @functools.cached_property
    def _batch_shapes(self) -> PyTree:
        dataset = self.dataset
        return jax.eval_shape(dataset.batch, dataset.arrays, dataset.order(0, 0, 1)[0])

    @functools.cached_property
    def state_shapes(self) -> TrainState:
        """The shapes and types of one seed's state."""
        return jax.eval_shape(self.init, jax.ShapeDtypeStruct((), jnp.int32))

    @property
    def parameter_count(self) -> int:
        """Of one seed."""
        return sum(leaf.size for leaf in jax.tree.leaves(self.state_shapes.params))

    def memory(self) -> tuple[int, int]:
        """Bytes for one seed: its state, and about what an update needs on top of that."""

        def saved(params: PyTree, batch: PyTree) -> PyTree:
            return jax.vjp(lambda p: self.task.loss(p, batch, jax.random.key(0)), params)[1]

        # What the backward pass keeps includes the weights, which stand in for the gradients.
        kept = jax.eval_shape(saved, self.state_shapes.params, self._batch_shapes)
        return size_in_bytes(self.state_shapes), size_in_bytes(kept)


def size_in_bytes(tree: PyTree) -> int:
    """Of all the arrays, or array shapes, in `tree`."""
    return sum(leaf.size * leaf.dtype.itemsize for leaf in jax.tree.leaves(tree))
