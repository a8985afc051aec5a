"""SRN, GRU and LSTM, as a language model and as an encoder-decoder.

Cells and initial weights follow PyTorch's definitions, with one bias where two would be redundant.
"""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from hierjax.data.packing import Rows
from hierjax.models import scanning, watching
from hierjax.models.arithmetic import MASKED
from hierjax.models.dropout import Dropout
from hierjax.models.layers import Spec, look_up
from hierjax.models.output import Head

LOCATIONS = 256
"""The source positions that location-based attention has weights for."""

_GATES = {"srn": 1, "gru": 3, "lstm": 4}


def lstm_cell(gates_B4H: jax.Array, cell_BH: jax.Array) -> tuple[jax.Array, jax.Array]:
    """The output and the cell's new state."""
    write, keep, candidate, show = jnp.split(gates_B4H, 4, axis=-1)
    cell_BH = nn.sigmoid(keep) * cell_BH + nn.sigmoid(write) * jnp.tanh(candidate)
    return nn.sigmoid(show) * jnp.tanh(cell_BH), cell_BH


def _cell(
    kind: str, new: jax.Array, old: jax.Array, state: tuple[jax.Array, ...]
) -> tuple[jax.Array, ...]:
    """The next state, output first, from the products with the input and with the last output."""
    if kind == "srn":
        return (jnp.tanh(new + old),)
    if kind == "lstm":
        return lstm_cell(new + old, state[1])
    (reset, keep, candidate), olds = jnp.split(new, 3, axis=-1), jnp.split(old, 3, axis=-1)
    candidate = jnp.tanh(candidate + nn.sigmoid(reset + olds[0]) * olds[2])
    return (candidate + nn.sigmoid(keep + olds[1]) * (state[0] - candidate),)


def _step(
    kind: str,
    watched: bool,
    times: scanning.Times,
    fixed: dict[str, Any],
    states: Any,
    x: dict[str, jax.Array],
) -> tuple[Any, Any]:
    """The next states; and the top layer's output or, if `watched`, all of them and attention."""
    new, weights_BM = x["input"], None
    if "goes_on" in x:
        states = jax.tree.map(lambda state: state * x["goes_on"], states)
    if "memory" in fixed:
        query = times("query", states[-1][0])
        if "keys" in fixed:
            scores_BM = (jnp.tanh(query[:, None] + fixed["keys"]) * fixed["score"]).sum(axis=-1)
        else:
            scores_BM = query + x["query"]
        weights_BM = nn.softmax(scores_BM + fixed["mask"])
        context_BD = (weights_BM[:, :, None] * fixed["memory"]).sum(axis=1)
        new = times("input_0", nn.relu(new + times("context", context_BD))) + fixed["bias_0"]
    updated: list[Any] = []
    for layer, state in enumerate(states):
        if layer:
            new = times(f"input_{layer}", updated[-1][0]) + fixed[f"bias_{layer}"]
        old = times(f"recurrent_{layer}", state[0]) + fixed.get(f"recurrent_bias_{layer}", 0)
        pairs = zip(_cell(kind, new, old, state), state, strict=True)
        updated.append(tuple(jnp.where(x["real"] > 0, after, before) for after, before in pairs))
    outputs = [state[0] for state in updated]
    return updated, (outputs, weights_BM) if watched else (outputs[-1:], None)


class Stack(nn.Module):
    """Embeds a row and reads it. Padding, on either side, leaves the state as it is.

    With a memory, the last output and the word choose a context, which is mixed with the word
    before the cell reads it.
    """

    spec: Spec

    @nn.compact
    def __call__(
        self, rows: Rows, noise: jax.Array | None, states: Any = None, memory: Any = None
    ) -> tuple[Any, jax.Array]:
        """The last states and every output. `memory` is the encoder's outputs and its rows."""
        spec, width = self.spec, self.spec.width
        gates = _GATES[spec.cell] * width
        table = self.param("embedding", nn.initializers.normal(1.0), (spec.vocab_size, width))
        words_LBD = Dropout(spec.dropout)(look_up(table, rows.tokens.T), noise)
        kernels, fixed = {}, {}
        for layer in range(spec.layers):
            for name in (f"input_{layer}", f"recurrent_{layer}"):
                kernels[name] = _uniform(self, name, width, width, gates)
            for kind in ("bias", "recurrent_bias") if spec.cell == "gru" else ("bias",):
                fixed[f"{kind}_{layer}"] = _uniform(self, f"{kind}_{layer}", width, gates)

        xs = {"real": (rows.segments.T > 0)[..., None].astype(float)}
        if spec.packed:  # Each example starts from zeros.
            xs["goes_on"] = (rows.positions.T > 0)[..., None].astype(float)
        if memory is None:
            xs["input"] = _linear(spec, words_LBD, kernels.pop("input_0")) + fixed.pop("bias_0")
        else:
            more_kernels, more_fixed, more_xs = self._attention(words_LBD, *memory)
            kernels, fixed, xs = kernels | more_kernels, fixed | more_fixed, xs | more_xs
        if states is None:
            zeros = jnp.zeros((len(rows.tokens), width))
            states = [(zeros, zeros) if spec.cell == "lstm" else (zeros,)] * spec.layers
        step = functools.partial(_step, spec.cell, watching.is_watched(self))
        states, (outputs, weights_LBM) = scanning.scan(
            step, spec.arithmetic, kernels, fixed, states, xs
        )
        for x_LBD in (words_LBD, *outputs):
            watching.note_hidden(self, str(self.name), x_LBD.swapaxes(0, 1))
        if weights_LBM is not None:
            watching.note_attention(self, "cross", weights_LBM.swapaxes(0, 1)[:, None])
        return states, outputs[-1].swapaxes(0, 1)

    def _attention(
        self, words_LBD: jax.Array, memory_BMD: jax.Array, source: Rows
    ) -> tuple[dict[str, jax.Array], ...]:
        """Its kernels, constants and inputs for the scan. A pair of kernels is one layer."""
        width, slots = self.spec.width, source.tokens.shape[1]

        def weights(name: str, *shape: int) -> jax.Array:
            return _uniform(self, name, 2 * width, *shape)

        # Sources may be padded on the left, and locations count from the first word.
        place_BSM = (source.positions[:, None] == jnp.arange(slots)[:, None]) & (
            source.segments[:, None] > 0
        )
        memory_BMD = jnp.matmul(place_BSM.astype(float), memory_BMD, precision="highest")
        kernels = {"context": weights("context", width, width)}
        fixed = {"memory": memory_BMD, "mask": jnp.where(place_BSM.any(axis=-1), 0.0, MASKED)}
        mixed_LBD = _linear(self.spec, words_LBD, weights("word", width, width))
        xs = {"input": mixed_LBD + weights("mix_bias", width)}
        if self.spec.attention == "content":
            kernels["query"] = weights("query", width, width)
            keys_BMD = _linear(self.spec, memory_BMD, weights("key", width, width))
            fixed["keys"] = keys_BMD + weights("key_bias", width)
            fixed["score"] = _uniform(self, "score", width, width)
        else:
            kernels["query"] = weights("query", width, LOCATIONS)[:, :slots]
            word_query = weights("word_query", width, LOCATIONS)[:, :slots]
            by_word_LBM = _linear(self.spec, words_LBD, word_query)
            xs["query"] = by_word_LBM + weights("query_bias", LOCATIONS)[:slots]
        return kernels, fixed, xs


class Recurrent(nn.Module):
    """With a source it is an encoder-decoder, whose decoder starts from the encoder's last state.

    While the "cache" collection is mutable, each call goes on from the one before.
    """

    spec: Spec

    @nn.compact
    def __call__(
        self,
        inputs: Rows,
        source: Rows | None = None,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        states_only: bool = False,
    ) -> jax.Array:
        spec = self.spec
        states: Any = None
        memory_BMD: Any = None
        if self.has_variable("cache", "states"):
            states, memory_BMD = self.get_variable("cache", "states")
        elif source is not None:
            states, memory_BMD = Stack(spec, name="encoder")(source, noise)
        memory = None if spec.attention == "none" else (memory_BMD, source)
        states, outputs_BLD = Stack(spec, name="decoder")(inputs, noise, states, memory)
        if self.is_mutable_collection("cache") and not self.is_initializing():
            self.put_variable("cache", "states", (states, memory_BMD))

        kernel = _uniform(self, "output", spec.width, spec.width, spec.vocab_size)
        bias_V = _uniform(self, "output_bias", spec.width, spec.vocab_size)
        return outputs_BLD if states_only else _linear(spec, outputs_BLD, kernel) + bias_V

    @nn.nowrap
    def head(self, params: Any) -> Head:
        """The output layer."""
        return Head(params["output_bias"], params["output"])


def _linear(spec: Spec, x: jax.Array, kernel: jax.Array) -> jax.Array:
    y = spec.arithmetic.linear(x.reshape(-1, x.shape[-1]), kernel, False)
    return y.reshape(*x.shape[:-1], -1)


def _uniform(owner: nn.Module, name: str, fan_in: int, *shape: int) -> jax.Array:
    limit = fan_in**-0.5
    return owner.param(name, lambda key: jax.random.uniform(key, shape, float, -limit, limit))
