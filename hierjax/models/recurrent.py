"""Recurrent networks, as a language model and as an encoder-decoder.

Cells and initial weights follow PyTorch's definitions, with one bias where two would be redundant.
"""

import functools
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.packing import Rows
from hierjax.models import scanning, watching
from hierjax.models.arithmetic import MASKED
from hierjax.models.cells import CELLS
from hierjax.models.dropout import Dropout, drop, keep_mask
from hierjax.models.layers import Spec, look_up, uniform_within
from hierjax.models.output import Head

LOCATIONS = 256
"""The source positions that location-based attention has weights for."""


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
        again = functools.partial(times, f"reset_{layer}")
        pairs = zip(CELLS[kind].step(new, old, state, again), state, strict=True)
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
        self,
        rows: Rows,
        noise: jax.Array | None,
        states: Any = None,
        memory: Any = None,
        head: Head | None = None,
    ) -> tuple[Any, jax.Array]:
        """The last states and every output. `memory` is the encoder's outputs and its rows.

        With a `head`, a coin decides whether it reads its own words in place of the rows'.
        """
        spec, width = self.spec, self.spec.width
        table = self.param("embedding", nn.initializers.normal(1.0), (spec.vocab_size, width))
        keep_LBD = Dropout(spec.dropout).mask((*rows.tokens.T.shape, width), noise)
        kernels, fixed = self._cells()
        if memory is None:
            for_words = {"input": (kernels.pop("input_0"), fixed.pop("bias_0"))}
        else:
            more_kernels, more_fixed, for_words = self._attention(*memory)
            kernels, fixed = kernels | more_kernels, fixed | more_fixed
        has_relu = spec.decoder_relu and self.name == "decoder" and memory is None

        def embed(tokens: jax.Array, keep: jax.Array | None) -> tuple[jax.Array, dict[str, Any]]:
            """The words' vectors, and what each step takes from them."""
            words = drop(look_up(table, tokens), keep, spec.dropout)
            words = nn.relu(words) if has_relu else words
            return words, {n: _linear(spec, words, w) + b for n, (w, b) in for_words.items()}

        xs = {"real": (rows.segments.T > 0)[..., None].astype(float)}
        if spec.packed:  # Each example starts from zeros.
            xs["goes_on"] = (rows.positions.T > 0)[..., None].astype(float)
        if states is None:
            states = [
                (jnp.zeros((len(rows.tokens), width)),) * CELLS[spec.cell].states
            ] * spec.layers

        def own_words() -> jax.Array:
            def times(name: str, x_BI: jax.Array) -> jax.Array:
                return spec.arithmetic.linear(x_BI, kernels[name], False)

            def say(carried: Any, given: Any) -> tuple[Any, jax.Array]:
                (states, said_B), (x, keep) = carried, given
                x = x | embed(said_B, keep)[1]
                states, ([top_BD], _) = _step(spec.cell, False, times, fixed, states, x)
                assert head
                likeliest_B = head.logits(spec.arithmetic, top_BD).argmax(axis=-1)
                return jax.lax.stop_gradient((states, likeliest_B)), said_B

            start = jax.lax.stop_gradient(states), rows.tokens[:, 0]
            return jax.lax.scan(say, start, (xs, keep_LBD))[1]

        tokens_LB = rows.tokens.T
        # No gradient passes through a choice of words, so they can be chosen first and read after.
        if head and noise is not None:
            is_forced = keep_mask(
                noise, "teacher forcing", (), min(1 - spec.teacher_forcing, 0.999_999)
            )
            tokens_LB = jax.lax.cond(is_forced, lambda: rows.tokens.T, own_words)
        words_LBD, from_words = embed(tokens_LB, keep_LBD)
        xs = xs | from_words
        step = functools.partial(_step, spec.cell, watching.is_watched(self))
        states, (outputs, weights_LBM) = scanning.scan(
            step, spec.arithmetic, kernels, fixed, states, xs
        )
        for x_LBD in (words_LBD, *outputs):
            watching.note_hidden(self, str(self.name), x_LBD.swapaxes(0, 1))
        if weights_LBM is not None:
            watching.note_attention(self, "cross", weights_LBM.swapaxes(0, 1)[:, None])
        return states, outputs[-1].swapaxes(0, 1)

    def _cells(self) -> tuple[dict[str, jax.Array], dict[str, jax.Array]]:
        """Every layer's kernels and biases."""
        spec, width, cell = self.spec, self.spec.width, CELLS[self.spec.cell]
        new, old = cell.gates * width, cell.recurrent_gates * width
        fans = np.where(np.arange(new) < cell.joint_gates * width, 2 * width, width)
        kernels, fixed = {}, {}
        for layer in range(spec.layers):
            for name, size in ((f"input_{layer}", new), (f"recurrent_{layer}", old)):
                kernels[name] = uniform(self, name, fans[:size], width, size)
            if old < new:
                kernels[f"reset_{layer}"] = uniform(self, f"reset_{layer}", width, width, width)
            for kind in ("bias", "recurrent_bias") if spec.cell == "gru" else ("bias",):
                fixed[f"{kind}_{layer}"] = uniform(self, f"{kind}_{layer}", fans, new)
        return kernels, fixed

    def _attention(self, memory_BMD: jax.Array, source: Rows) -> tuple[dict[str, Any], ...]:
        """Its kernels and constants for the scan, and its layers over the words.

        A pair of kernels is one layer.
        """
        width, slots = self.spec.width, self.spec.attention_slots or source.tokens.shape[1]

        def weights(name: str, *shape: int) -> jax.Array:
            return uniform(self, name, 2 * width, *shape)

        # Sources may be padded on the left, and locations count from the first word.
        place_BSM = (source.positions[:, None] == jnp.arange(slots)[:, None]) & (
            source.segments[:, None] > 0
        )
        memory_BMD = jnp.matmul(place_BSM.astype(float), memory_BMD, precision="highest")
        kernels = {"context": weights("context", width, width)}
        is_seen_BS = place_BSM.any(axis=-1) | bool(self.spec.attention_slots)
        fixed = {"memory": memory_BMD, "mask": jnp.where(is_seen_BS, 0.0, MASKED)}
        for_words = {"input": (weights("word", width, width), weights("mix_bias", width))}
        if self.spec.attention == "content":
            kernels["query"] = weights("query", width, width)
            keys_BMD = _linear(self.spec, memory_BMD, weights("key", width, width))
            fixed["keys"] = keys_BMD + weights("key_bias", width)
            fixed["score"] = uniform(self, "score", width, width)
        else:
            kernels["query"] = weights("query", width, LOCATIONS)[:, :slots]
            word_query = weights("word_query", width, LOCATIONS)[:, :slots]
            for_words["query"] = word_query, weights("query_bias", LOCATIONS)[:slots]
        return kernels, fixed, for_words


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
            states, memory_BMD = self.encode(source, noise if spec.dropout_on == "words" else None)
        memory = None if spec.attention == "none" else (memory_BMD, source)
        kernel = uniform(self, "output", spec.width, spec.width, spec.vocab_size)
        bias_V = uniform(self, "output_bias", spec.width, spec.vocab_size)
        head = Head(bias_V, kernel) if spec.teacher_forcing < 1 else None
        states, outputs_BLD = Stack(spec, name="decoder")(inputs, noise, states, memory, head)
        if self.is_mutable_collection("cache") and not self.is_initializing():
            self.put_variable("cache", "states", (states, memory_BMD))
        return outputs_BLD if states_only else _linear(spec, outputs_BLD, kernel) + bias_V

    @nn.nowrap
    def encode(self, source: Rows, noise: jax.Array | None) -> tuple[Any, Any]:
        """The last states, and the outputs."""
        return Stack(self.spec, name="encoder")(source, noise)

    @nn.nowrap
    def head(self, params: Any) -> Head:
        """The output layer."""
        return Head(params["output_bias"], params["output"])


def _linear(spec: Spec, x: jax.Array, kernel: jax.Array) -> jax.Array:
    y = spec.arithmetic.linear(x.reshape(-1, x.shape[-1]), kernel, False)
    return y.reshape(*x.shape[:-1], -1)


def uniform(owner: nn.Module, name: str, fan_in: Any, *shape: int) -> jax.Array:
    """A parameter that starts as in PyTorch. Each column may have its own `fan_in`."""
    return owner.param(name, uniform_within(fan_in**-0.5), shape)
