"""An output layer that takes a few tokens at a time, so that its memory is bounded.

All logits at once would be seeds by tokens by vocabulary, and the backward pass would keep them.
"""

import functools
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp

from hierjax.models.arithmetic import Arithmetic

MOST_LOGITS = 2**23
"""Of one seed, at one time."""
_LEAST_TOKENS = 256  # With fewer, reading the kernel again for each chunk would take most time.


class Head(NamedTuple):
    """An output layer. A tied one has a `table`, words by width, in place of a `kernel`."""

    bias: jax.Array
    kernel: jax.Array | None = None
    table: jax.Array | None = None

    def logits(self, how: Arithmetic, x: jax.Array) -> jax.Array:
        """For states of any shape."""
        weights = self.kernel if self.table is None else self.table
        assert weights is not None
        flat_TV = how.linear(x.reshape(-1, x.shape[-1]), weights, self.table is not None)
        return (flat_TV + self.bias).reshape(*x.shape[:-1], -1)


def cross_entropy(logits: jax.Array, labels: jax.Array, smoothing: float = 0.0) -> jax.Array:
    """Of each label. `smoothing` spreads that share of its probability over the vocabulary."""
    # A comparison in place of a gather, whose gradient would be a scatter.
    is_right = labels[..., None] == jnp.arange(logits.shape[-1])
    chosen = jnp.where(is_right, logits, 0).sum(axis=-1)
    if smoothing:
        chosen = (1 - smoothing) * chosen + smoothing * logits.mean(axis=-1)
    return jax.nn.logsumexp(logits, axis=-1) - chosen


def in_chunks(arrays_T: Any, vocab_size: int) -> Any:
    """Arrays of chunks by tokens, from arrays of tokens. Zeros fill up the last chunk."""
    tokens = len(jax.tree.leaves(arrays_T)[0])
    count = -(-tokens // max(_LEAST_TOKENS, MOST_LOGITS // vocab_size))
    size = -(-tokens // count)

    def cut(x: jax.Array) -> jax.Array:
        padding = [(0, count * size - tokens)] + [(0, 0)] * (x.ndim - 1)
        return jnp.pad(x, padding).reshape(count, size, *x.shape[1:])

    return jax.tree.map(cut, arrays_T)


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def weighted_loss(
    how: Arithmetic,
    smoothing: float,
    head: Head,
    x_TD: jax.Array,
    labels_T: jax.Array,
    weights_T: jax.Array,
) -> jax.Array:
    """The sum of each token's cross-entropy times its weight."""
    return _forward(how, smoothing, head, x_TD, labels_T, weights_T)[0]


def _forward(
    how: Arithmetic, smoothing: float, head: Head, *arrays_T: jax.Array
) -> tuple[jax.Array, tuple[Head, jax.Array]]:
    """Takes each chunk's gradients while its logits are at hand, so none is computed twice."""

    def add_chunk(total: Any, chunk: Any) -> tuple[Any, jax.Array]:
        loss, for_head, for_x = _chunk(how, smoothing, head, *chunk)
        return jax.tree.map(jnp.add, total, (loss, for_head)), for_x

    chunks = in_chunks(arrays_T, len(head.bias))
    if len(chunks[0]) == 1:
        loss, for_head, for_x = _chunk(how, smoothing, head, *arrays_T)
        return loss, (for_head, for_x)
    zeros = jnp.zeros(()), jax.tree.map(jnp.zeros_like, head)
    (loss, for_head), for_x = jax.lax.scan(add_chunk, zeros, chunks)
    return loss, (for_head, for_x.reshape(-1, for_x.shape[-1])[: len(arrays_T[0])])


def _chunk(
    how: Arithmetic,
    smoothing: float,
    head: Head,
    x_TD: jax.Array,
    labels_T: jax.Array,
    weights_T: jax.Array,
) -> tuple[jax.Array, Head, jax.Array]:
    """The loss and its gradients. Written out, they take fewer passes over the logits."""
    logits_TV, pull_back = jax.vjp(lambda head, x: head.logits(how, x), head, x_TD)
    size, top_T = logits_TV.shape[1], logits_TV.max(axis=1)
    odds_TV = jnp.exp(logits_TV - top_T[:, None])
    total_T = odds_TV.sum(axis=1)
    chosen_T = jnp.take_along_axis(logits_TV, labels_T[:, None], axis=1)[:, 0]
    if smoothing:
        chosen_T = (1 - smoothing) * chosen_T + smoothing * logits_TV.mean(axis=1)
    wanted_TV = (labels_T[:, None] == jnp.arange(size)) * (1 - smoothing) + smoothing / size
    errors_TV = odds_TV * (weights_T / total_T)[:, None] - wanted_TV * weights_T[:, None]
    return (weights_T * (top_T + jnp.log(total_T) - chosen_T)).sum(), *pull_back(errors_TV)


def _backward(how: Arithmetic, smoothing: float, saved: Any, factor: jax.Array) -> tuple[Any, ...]:
    scaled = jax.tree.map(lambda gradient: (factor * gradient).astype(gradient.dtype), saved)
    return (*scaled, None, None)


weighted_loss.defvjp(_forward, _backward)
