"""Greedy decoding with a cache of what the model has read."""

from typing import Any, NamedTuple, TypeAlias

import jax
import jax.numpy as jnp

from hierjax.data.packing import Rows
from hierjax.data.vocab import END, PAD

UNKNOWN = -1
"""Stands where a token has yet to be decoded."""

Array: TypeAlias = Any  # NumPy's on the host, and JAX's on the device.


class Drafts(NamedTuple):
    """Outputs in the making. The known tokens of all rows end at the same column."""

    tokens: Array
    """Rows by columns: padding, the prompt, any known output, and then `UNKNOWN`."""
    sources: Array | None
    """For a model with an encoder."""
    stops: Array
    """The column at which each row is cut. It is 0 for a row that only fills up the block."""
    may_leave: Array
    """Whether rows that go on long after the others may be left unfinished, for another block."""
    source_gaps: Array | None = None
    """The sources' trees, as in `Rows`."""


class _State(NamedTuple):
    column: jax.Array
    """The first that the model has not read."""
    tokens: jax.Array
    cache: Any
    going: jax.Array
    idle: jax.Array
    """The tokens spent so far on rows that had ended."""


def complete(
    model: Any, params: Any, drafts: Drafts, chunk: int, prefix: bool, vocab_size: int | None = None
) -> jax.Array:
    """The tokens of `drafts`, with each row carried on to its end token or its stop.

    Known tokens are read `chunk` at a time, so their count must be a multiple of that. A model that
    reads its `prefix` in both directions needs all of it in the first chunk.
    """
    columns = drafts.tokens.shape[1]
    known = (drafts.tokens[0] != UNKNOWN).sum()
    context = _rows(drafts.tokens)
    if prefix:
        last_B1 = context.positions[:, chunk - 1, None]
        context = context._replace(turns=jnp.maximum(context.positions, last_B1))
    source = None if drafts.sources is None else _rows(drafts.sources).within(vocab_size)
    source = source and source._replace(gaps=drafts.source_gaps)

    def read(state: _State, count: int) -> _State:
        """Reads `count` columns and, if the next is unknown, fills it in."""
        inputs = jax.tree.map(
            lambda x: jax.lax.dynamic_slice_in_dim(x, state.column, count, axis=1),
            context._replace(tokens=state.tokens),
        ).within(vocab_size)
        variables = {"params": params, **state.cache}
        logits_BLV, cache = model.apply(variables, inputs, source, context=context, mutable="cache")
        column = state.column + count
        is_new = column >= known
        likeliest_B = jnp.where(state.going, logits_BLV[:, -1].argmax(axis=-1), END)
        next_B = jnp.where(is_new, likeliest_B, state.tokens[:, column])
        going_B = state.going & (next_B != END) & (column + 1 < drafts.stops)
        idle = state.idle + (~state.going & (drafts.stops > 0)).sum()
        return _State(column, state.tokens.at[:, column].set(next_B), cache, going_B, idle)

    def is_worth_going_on(state: _State) -> jax.Array:
        # Waiting for the last rows stops once it has cost as much as reading them again would.
        is_wasteful = drafts.may_leave & (state.idle > state.going.sum() * state.column)
        return state.going.any() & (state.column + 1 < columns) & ~is_wasteful

    zero = jnp.int32(0)
    state = read(_State(zero, drafts.tokens, {}, drafts.stops > 0, zero), chunk)
    if not prefix:
        state = jax.lax.while_loop(lambda s: s.column < known, lambda s: read(s, chunk), state)
    return jax.lax.while_loop(is_worth_going_on, lambda s: read(s, 1), state).tokens


def greedy(
    model: Any,
    params: Any,
    prompts_BP: jax.Array,
    sources_BM: jax.Array | None,
    limit: int,
    prefix: bool = False,
) -> jax.Array:
    """Up to `limit` tokens after each prompt, filled up with END. Prompts have padding first."""
    rows, width = prompts_BP.shape
    tokens_BL = jnp.pad(prompts_BP, [(0, 0), (0, limit)], constant_values=UNKNOWN)
    drafts = Drafts(tokens_BL, sources_BM, jnp.full(rows, width + limit), jnp.bool(False))
    outputs_BN = complete(model, params, drafts, width, prefix)[:, width:]
    return jnp.where(outputs_BN == UNKNOWN, END, outputs_BN)


def _rows(tokens_BL: jax.Array) -> Rows:
    """One example a row, after its padding. A model may say PAD, and that is then a word."""
    segments_BL = jax.lax.cummax((tokens_BL != PAD).astype(jnp.int32), axis=1)
    positions_BL = jnp.where(segments_BL, jnp.cumsum(segments_BL, axis=1) - 1, 0)
    return Rows(tokens_BL, segments_BL, positions_BL)
