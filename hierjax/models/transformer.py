"""The two Transformers of Yedetore & Kim, and an encoder that fills blanks.

All map packed `inputs` to next-token logits. In cached decoding `inputs` holds only the newest
tokens, and `context` gives the segments and positions of everything that the cache has room for.
With `states_only` they stop short of the output layer, which `head` gives.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from hierjax.data.packing import Rows
from hierjax.data.vocab import BLANK
from hierjax.models.dropout import Dropout
from hierjax.models.layers import Block, Dense, Embedding, LayerNorm, Spec, attention_mask
from hierjax.models.output import Head
from hierjax.models.watching import note_hidden


class _Transformer(nn.Module):
    spec: Spec

    usual_norm = "post"
    usual_embeddings = "untied"

    @nn.nowrap
    def head(self, params: Any) -> Head:
        """The output layer."""
        if self._is_tied():
            return Head(params["output_bias"], table=params["embedding"]["table"])
        return Head(**params["output"])

    @nn.nowrap
    def _is_tied(self) -> bool:
        return self.spec.embeddings.replace("auto", self.usual_embeddings) == "tied"

    @nn.nowrap
    def _stack(
        self,
        part: str,
        x_BLD: jax.Array,
        rows: Rows,
        context: Rows,
        noise: jax.Array | None,
        memory: tuple[jax.Array | None, jax.Array | None] = (None, None),
    ) -> jax.Array:
        """The layers of the encoder or decoder. `memory` is what a decoder reads, and its mask."""
        spec, causal = self.spec, part == "decoder"
        norm_first = spec.norm.replace("auto", self.usual_norm) == "pre"
        mask_BLL = attention_mask(rows, context, causal)
        x_BLD = Dropout(spec.dropout)(x_BLD, noise)
        for layer in range(spec.layers):
            block = Block(spec, causal, norm_first, name=f"{part}_{layer}")
            x_BLD = block(note_hidden(self, part, x_BLD), mask_BLL, noise, *memory, rows.positions)
        return note_hidden(
            self, part, LayerNorm(name=f"{part}_norm")(x_BLD) if norm_first else x_BLD
        )

    @nn.nowrap
    def _logits(self, embedding: Embedding, x_BLD: jax.Array) -> jax.Array:
        size = self.spec.vocab_size
        if not self._is_tied():
            return Dense(self.spec, size, name="output")(x_BLD)
        return embedding.logits(x_BLD) + self.param("output_bias", nn.initializers.zeros, (size,))


class LanguageModel(_Transformer):
    """Decoder only. As in Murty et al. (2023): norms after each block, an untied output layer."""

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: None = None,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        states_only: bool = False,
    ) -> jax.Array:
        context, embedding = context or inputs, Embedding(self.spec, name="embedding")
        x_BLD = embedding(inputs, context.tokens.shape[1])
        x_BLD = self._stack("decoder", x_BLD, inputs, context, noise)
        return x_BLD if states_only else self._logits(embedding, x_BLD)


class EncoderDecoder(_Transformer):
    """As in OpenNMT: norms before each block and at the end, one table for input and output."""

    usual_norm = "pre"
    usual_embeddings = "tied"

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: Rows,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        states_only: bool = False,
    ) -> jax.Array:
        context, embedding = context or inputs, Embedding(self.spec, name="embedding")
        # Once the cache holds the projected memory, this is dead code and the compiler drops it.
        memory_BMD = embedding(source, source.tokens.shape[1])
        memory_BMD = self._stack("encoder", memory_BMD, source, source, noise)

        memory = memory_BMD, attention_mask(inputs, source, causal=False)
        x_BLD = embedding(inputs, context.tokens.shape[1])
        x_BLD = self._stack("decoder", x_BLD, inputs, context, noise, memory)
        return x_BLD if states_only else self._logits(embedding, x_BLD)


class Filler(_Transformer):
    """An encoder alone. Word n of its output is what it reads off blank n of the source."""

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: Rows,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        states_only: bool = False,
    ) -> jax.Array:
        embedding = Embedding(self.spec, name="embedding")
        x_BMD = embedding(source, source.tokens.shape[1])
        x_BMD = self._stack("encoder", x_BMD, source, source, noise)
        is_blank_B1M = (source.tokens == BLANK)[:, None]
        number_BM = (attention_mask(source, source, causal=True) & is_blank_B1M).sum(axis=-1) - 1
        reads_BLM = attention_mask(inputs, source, causal=False) & is_blank_B1M
        reads_BLM &= number_BM[:, None] == inputs.positions[:, :, None]
        x_BLD = jnp.matmul(reads_BLM.astype(float), x_BMD, precision="highest")
        ending_D = self.param("ending", nn.initializers.normal(1.0), (self.spec.width,))
        x_BLD = jnp.where(reads_BLM.any(axis=-1, keepdims=True), x_BLD, ending_D)
        return x_BLD if states_only else self._logits(embedding, x_BLD)
