"""A Transformer language model with a loss on its states that favours the parse.

It follows the idea of TreeReg (Nandi et al. 2025): what a constituent adds should be independent of
its context, so the states at its edges should be orthogonal to those just outside it.
"""

import flax.linen as nn
import jax
import jax.numpy as jnp


class TreeReg(nn.Module):
    """`strength` and `layer` are set by `model.options`. With a strength of 0 it is the control."""

    vocab_size: int
    layers: int
    width: int
    heads: int
    ff_width: int
    dropout: float
    strength: float = 1.0
    layer: int = 1

    @nn.compact
    def __call__(
        self, tokens: jax.Array, train: bool, parse: jax.Array | None
    ) -> tuple[jax.Array, jax.Array]:
        if not 1 <= self.layer <= self.layers:
            raise ValueError(f"model.options.layer must be from 1 to {self.layers}")
        x = nn.Embed(self.vocab_size, self.width)(tokens)
        x += nn.Embed(256, self.width)(jnp.arange(tokens.shape[1]))
        drop, loss = nn.Dropout(self.dropout, deterministic=not train), jnp.zeros(())
        for layer in range(1, self.layers + 1):
            attend = nn.MultiHeadAttention(self.heads)
            x += drop(attend(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens)))
            x += drop(nn.Dense(self.width)(nn.relu(nn.Dense(self.ff_width)(nn.LayerNorm()(x)))))
            if layer == self.layer and parse is not None:
                loss = tree_loss(x[..., : self.width // 4], parse)
        return nn.Dense(self.vocab_size)(nn.LayerNorm()(x)), self.strength * loss


def independence(states: jax.Array) -> jax.Array:
    """Examples by first words by last words: how far each span stands apart from its neighbours."""
    unit = states * jax.lax.rsqrt((states**2).sum(axis=-1, keepdims=True) + 1e-6)
    sines = jnp.sqrt(jnp.clip(1 - (unit @ unit.swapaxes(1, 2)) ** 2, 1e-4))
    from_before = jnp.roll(sines, 1, axis=1)  # The word before the span, against its last word.
    from_after = jnp.diagonal(jnp.roll(sines, -1, axis=2), axis1=1, axis2=2)
    return from_before + from_after[:, None]


def tree_loss(states: jax.Array, parse: jax.Array) -> jax.Array:
    """Among all ways to cut each constituent in two, the parse's should score highest."""
    length = parse.shape[1]
    first, last, cut = jnp.ogrid[:length, :length, :length]

    def halves(spans: jax.Array) -> tuple[jax.Array, jax.Array]:
        """By first word, last word and cut: the span up to the cut, and the span after it."""
        return spans[:, :, None], jnp.roll(spans, -1, axis=1).swapaxes(1, 2)[:, None]

    is_cut = (first <= cut) & (cut < last)
    left, right = halves(parse | jnp.eye(length, dtype=bool))
    is_right = parse[..., None] & is_cut & left & right
    scores = jnp.where(is_cut, sum(halves(independence(states))), -1e9)
    return -jnp.sum(nn.log_softmax(scores), where=is_right) / jnp.maximum(is_right.sum(), 1)
