"""Recurrent cells: the next state, from the products with the input and with the last output."""

from collections.abc import Callable
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp

State = tuple[jax.Array, ...]
"""The output, and then any cell state."""
Again = Callable[[jax.Array], jax.Array]
"""A further product, for the one cell that resets its state before multiplying it."""


class Cell(NamedTuple):
    """`gates` and `recurrent_gates` count the widths of the two products."""

    step: Callable[[jax.Array, jax.Array, State, Again], State]
    gates: int
    recurrent_gates: int
    states: int
    joint_gates: int = 0
    """How many of the gates start as small as one layer over both input and state would."""


def lstm_cell(gates_B4H: jax.Array, cell_BH: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The output and the cell's new state."""
    write, keep, candidate, show = jnp.split(gates_B4H, 4, axis=-1)
    cell_BH = nn.sigmoid(keep) * cell_BH + nn.sigmoid(write) * jnp.tanh(candidate)
    return nn.sigmoid(show) * jnp.tanh(cell_BH), cell_BH


def gru_cell(new: jax.Array, old: jax.Array, state_BH: jax.Array) -> jax.Array:
    """As in PyTorch, which resets after multiplying."""
    (reset, keep, candidate), olds = jnp.split(new, 3, axis=-1), jnp.split(old, 3, axis=-1)
    candidate = jnp.tanh(candidate + nn.sigmoid(reset + olds[0]) * olds[2])
    return candidate + nn.sigmoid(keep + olds[1]) * (state_BH - candidate)


def _squashed_lstm(new: jax.Array, old: jax.Array, state: State, again: Again) -> State:
    """Its cell is a weighted mean, and so stays between -1 and 1."""
    write, keep, candidate, show = jnp.split(new + old, 4, axis=-1)
    write, keep = nn.sigmoid(write), nn.sigmoid(keep)
    cell = (keep * state[1] + write * jnp.tanh(candidate)) / (keep + write)
    return nn.sigmoid(show) * jnp.tanh(cell), cell


def _unsquashed_gru(new: jax.Array, old: jax.Array, state: State, again: Again) -> State:
    """The candidate has a gate of its own, so the state can grow without bound."""
    width = state[0].shape[-1]
    reset, keep, write = jnp.split(nn.sigmoid(new[:, :-width] + old), 3, axis=-1)
    return (keep * state[0] + write * jnp.tanh(new[:, -width:] + again(reset * state[0])),)


def _ordered_lstm(new: jax.Array, old: jax.Array, state: State, again: Again) -> State:
    """Shen et al. (2019), with chunks of one unit. Later units keep more, and write less."""
    write, keep, candidate, show, *masters = jnp.split(new + old, 6, axis=-1)
    keeps, resting = jnp.cumsum(nn.softmax(jnp.stack(masters)), axis=-1)
    writes = 1 - resting
    both = keeps * writes
    keep = nn.sigmoid(keep) * both + keeps - both
    write = nn.sigmoid(write) * both + writes - both
    cell = keep * state[1] + write * jnp.tanh(candidate)
    return nn.sigmoid(show) * jnp.tanh(cell), cell


CELLS = {
    "srn": Cell(lambda new, old, state, _: (jnp.tanh(new + old),), 1, 1, 1),
    "gru": Cell(lambda new, old, state, _: (gru_cell(new, old, state[0]),), 3, 3, 1),
    "lstm": Cell(lambda new, old, state, _: lstm_cell(new + old, state[1]), 4, 4, 2),
    "squashed_lstm": Cell(_squashed_lstm, 4, 4, 2, joint_gates=4),
    "unsquashed_gru": Cell(_unsquashed_gru, 4, 3, 1, joint_gates=3),
    "onlstm": Cell(_ordered_lstm, 6, 6, 2, joint_gates=6),
}
