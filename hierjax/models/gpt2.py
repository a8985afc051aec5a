"""GPT-2 (Radford et al. 2019), from the parts of our own Transformer."""

from collections.abc import Mapping
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.packing import Rows
from hierjax.data.vocab import END
from hierjax.models.dropout import Dropout
from hierjax.models.layers import Block, LayerNorm, Spec, attention_mask, look_up
from hierjax.models.output import Head
from hierjax.models.watching import note_hidden

# GPT-2 has one token where we have padding, start and end. All three begin with its vector, and
# this bias leaves the first two a share of the end token's probability too small for float32.
_NEVER_SAID = -30.0


class GPT2(nn.Module):
    """Norms before each block, learned positions, and one table for input and output."""

    spec: Spec

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: None = None,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        states_only: bool = False,
    ) -> jax.Array:
        spec, start = self.spec, nn.initializers.normal(0.02)
        table = self.param("table", start, (spec.vocab_size, spec.width))
        places = self.param("positions", start, (spec.max_length, spec.width))
        context = context or inputs
        places = places[: context.tokens.shape[1]]
        x_BLD = look_up(table, inputs.tokens) + look_up(places, inputs.positions)
        x_BLD = Dropout(spec.dropout)(x_BLD, noise)
        mask_BLL = attention_mask(inputs, context, causal=True)
        for layer in range(spec.layers):
            block = Block(spec, causal=True, norm_first=True, name=f"decoder_{layer}")
            x_BLD = block(note_hidden(self, "decoder", x_BLD), mask_BLL, noise)
        x_BLD = note_hidden(self, "decoder", LayerNorm(name="decoder_norm")(x_BLD))
        return x_BLD if states_only else self.head({"table": table}).logits(spec.arithmetic, x_BLD)

    @nn.nowrap
    def head(self, params: Any) -> Head:
        """The output layer."""
        bias_V = jnp.where(jnp.arange(self.spec.vocab_size) < END, _NEVER_SAID, 0.0)
        return Head(bias_V, table=params["table"])


def from_released(tensors: Mapping[str, np.ndarray], layers: int, rows: np.ndarray) -> Any:
    """Our parameters, from Hugging Face's. `rows` gives their id for each of ours."""

    def dense(name: str, transposed: bool = False) -> dict[str, np.ndarray]:
        kernel = tensors[f"{name}.weight"]
        return {"kernel": kernel.T if transposed else kernel, "bias": tensors[f"{name}.bias"]}

    def norm(name: str) -> dict[str, np.ndarray]:
        return {"scale": tensors[f"{name}.weight"], "bias": tensors[f"{name}.bias"]}

    params = {
        f"decoder_{n}": {
            "attention_norm": norm(f"h.{n}.ln_1"),
            "attention": {
                "query_key_value": dense(f"h.{n}.attn.c_attn"),
                "out": dense(f"h.{n}.attn.c_proj"),
            },
            "feed_forward_norm": norm(f"h.{n}.ln_2"),
            "feed_forward": {
                "hidden": dense(f"h.{n}.mlp.c_fc"),
                "out": dense(f"h.{n}.mlp.c_proj", transposed=True),
            },
        }
        for n in range(layers)
    }
    tables = {"table": tensors["wte.weight"][rows], "positions": tensors["wpe.weight"]}
    whole = {**params, **tables, "decoder_norm": norm("ln_f")}
    return jax.tree.map(lambda x: np.ascontiguousarray(x, np.float32), whole)
