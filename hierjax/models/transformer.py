"""The two Transformers of Yedetore & Kim.

Both map packed `inputs` to next-token logits. In cached decoding `inputs` holds only the newest
tokens, and `context` gives the segments and positions of everything that the cache has room for.
"""

import flax.linen as nn
import jax

from hierjax.data.packing import Rows
from hierjax.models.dropout import Dropout
from hierjax.models.layers import Block, Dense, Embedding, LayerNorm, Spec, attention_mask
from hierjax.models.watching import note_hidden


class LanguageModel(nn.Module):
    """Decoder only, as in Murty et al. (2023): norms after each block, an untied output layer."""

    spec: Spec

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: None = None,
        noise: jax.Array | None = None,
        context: Rows | None = None,
    ) -> jax.Array:
        spec, context = self.spec, context or inputs
        mask_BLL = attention_mask(inputs, context, causal=True)
        x_BLD = Embedding(spec, name="embedding")(inputs, context.tokens.shape[1])
        x_BLD = Dropout(spec.dropout)(x_BLD, noise)
        for layer in range(spec.layers):
            block = Block(spec, causal=True, norm_first=False, name=f"decoder_{layer}")
            x_BLD = block(note_hidden(self, "decoder", x_BLD), mask_BLL, noise)
        return Dense(spec, spec.vocab_size, name="output")(note_hidden(self, "decoder", x_BLD))


class EncoderDecoder(nn.Module):
    """As in OpenNMT: norms before each block and at the end, one table for input and output."""

    spec: Spec

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: Rows,
        noise: jax.Array | None = None,
        context: Rows | None = None,
    ) -> jax.Array:
        spec, context = self.spec, context or inputs
        embedding = Embedding(spec, name="embedding")

        # Once the cache holds the projected memory, this is dead code and the compiler drops it.
        mask_BMM = attention_mask(source, source, causal=False)
        memory_BMD = Dropout(spec.dropout)(embedding(source, source.tokens.shape[1]), noise)
        for layer in range(spec.layers):
            block = Block(spec, causal=False, norm_first=True, name=f"encoder_{layer}")
            memory_BMD = block(note_hidden(self, "encoder", memory_BMD), mask_BMM, noise)
        memory_BMD = note_hidden(self, "encoder", LayerNorm(name="encoder_norm")(memory_BMD))

        mask_BLL = attention_mask(inputs, context, causal=True)
        mask_BLM = attention_mask(inputs, source, causal=False)
        x_BLD = Dropout(spec.dropout)(embedding(inputs, context.tokens.shape[1]), noise)
        for layer in range(spec.layers):
            block = Block(spec, causal=True, norm_first=True, name=f"decoder_{layer}")
            x_BLD = block(
                note_hidden(self, "decoder", x_BLD), mask_BLL, noise, memory_BMD, mask_BLM
            )
        bias_V = self.param("output_bias", nn.initializers.zeros, (spec.vocab_size,))
        x_BLD = note_hidden(self, "decoder", LayerNorm(name="decoder_norm")(x_BLD))
        return embedding.logits(x_BLD) + bias_V
