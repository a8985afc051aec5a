"""A language model of causal convolutions, as an example of `model.module`."""

import flax.linen as nn
import jax


class Convolutions(nn.Module):
    """Each layer looks twice as far back as the one below it."""

    vocab_size: int
    layers: int
    width: int
    dropout: float

    @nn.compact
    def __call__(self, tokens: jax.Array, train: bool) -> jax.Array:
        x = nn.Embed(self.vocab_size, self.width)(tokens)
        self.sow("intermediates", "hidden", x)  # For hidden_states and hierjax analyze.
        for layer in range(self.layers):
            convolve = nn.Conv(self.width, 5, padding="CAUSAL", kernel_dilation=2**layer)
            change = nn.gelu(convolve(nn.LayerNorm()(x)))
            x += nn.Dropout(self.dropout, deterministic=not train)(change)
            self.sow("intermediates", "hidden", x)
        return nn.Dense(self.vocab_size)(x)
