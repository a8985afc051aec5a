"""Tree-structured GRUs, as McCoy, Frank & Linzen (2020) use them.

A tree over n words has a node for each of the n - 1 gaps between them. A row keeps a constituent's
vector at its first word, and takes one node at each step of a scan, so trees of any shape batch.
"""

import dataclasses
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp

from hierjax.data.packing import Rows
from hierjax.data.vocab import END
from hierjax.models import scanning
from hierjax.models.cells import gru_cell
from hierjax.models.dropout import Dropout
from hierjax.models.layers import Spec, look_up
from hierjax.models.recurrent import Recurrent, Stack, uniform

_IMPOSSIBLE = -1e4


def starts(gaps_BL: jax.Array) -> jax.Array:
    """For the node at the gap before each word, the place of the node's first word."""
    places_L = jnp.arange(gaps_BL.shape[1])
    is_higher_BLM = (gaps_BL[:, None] > gaps_BL[:, :, None]) | (gaps_BL[:, None] == 0)
    return jnp.where(is_higher_BLM & (places_L < places_L[:, None]), places_L, 0).max(axis=-1)


def constituents(gaps_BL: jax.Array) -> jax.Array:
    """Rows by first words by last words: whether they bound a constituent of two words or more."""
    first_BL, length = starts(gaps_BL), gaps_BL.shape[1]
    first_BLM = jax.nn.one_hot(first_BL, length) * (gaps_BL > 0)[..., None]
    return first_BLM.swapaxes(1, 2) @ jax.nn.one_hot(first_BL + gaps_BL - 1, length) > 0


def _nodes(spec: Spec, real_BL: jax.Array, gaps_BL: jax.Array | None) -> dict[str, jax.Array]:
    """Steps by rows by words, smallest node first: where its two children are, or zeros."""
    length = real_BL.shape[1]
    places_L = jnp.arange(length)
    if spec.trees == "right_branching" or gaps_BL is None:  # Initialization has none.
        gaps_BL = real_BL.sum(axis=1, keepdims=True) - places_L + 1
    gaps_BL = jnp.where(real_BL & (places_L > 0), gaps_BL, 0)
    right_BT = jnp.argsort(jnp.where(gaps_BL > 0, gaps_BL, length + 1), axis=1)[:, : length - 1]
    left_BT = jnp.take_along_axis(starts(gaps_BL), right_BT, axis=1)
    is_node_BT1 = jnp.take_along_axis(gaps_BL, right_BT, axis=1)[..., None] > 0
    return {
        side: (jax.nn.one_hot(place_BT, length) * is_node_BT1).swapaxes(0, 1)[..., None]
        for side, place_BT in (("left", left_BT), ("right", right_BT))
    }


def _merge(times: scanning.Times, fixed: Any, x_BLD: jax.Array, node: Any) -> tuple[Any, None]:
    """Chen et al. (2017): a gated sum of the two children and a candidate."""
    children = jnp.concatenate([(node[side] * x_BLD).sum(axis=1) for side in ("left", "right")], 1)
    gates, width = nn.sigmoid(times("gates", children) + fixed["gates"]), x_BLD.shape[-1]
    resets, keeps, write = jnp.split(gates, [2 * width, 4 * width], axis=1)
    candidate = jnp.tanh(times("candidate", resets * children) + fixed["candidate"])
    parent = sum(jnp.split(keeps * children, 2, axis=1)) + write * candidate
    return jnp.where(node["left"] > 0, parent[:, None], x_BLD), None


def _branch(times: scanning.Times, fixed: Any, x_BLD: jax.Array, node: Any) -> tuple[Any, None]:
    """Chen et al. (2018): each child is one step of its own GRU from the parent, with no input."""
    parent = (node["left"] * x_BLD).sum(axis=1)
    olds = jnp.split(times("children", parent) + fixed["recurrent_bias"], 2, axis=1)
    for side, new, old in zip(("left", "right"), jnp.split(fixed["bias"], 2), olds, strict=True):
        x_BLD = jnp.where(node[side] > 0, gru_cell(new, old, parent)[:, None], x_BLD)
    return x_BLD, None


class TreeEncoder(nn.Module):
    """From the words up to the root's vector."""

    spec: Spec

    @nn.compact
    def __call__(self, rows: Rows, noise: jax.Array | None) -> jax.Array:
        spec, width = self.spec, self.spec.width
        indent_B = (rows.segments > 0).argmax(axis=1)  # Decoding pads on the left.
        rows = jax.tree.map(lambda x_BL: jax.vmap(jnp.roll)(x_BL, -indent_B), rows)
        table = self.param("embedding", nn.initializers.normal(1.0), (spec.vocab_size, width))
        words_LBD = Dropout(spec.dropout)(look_up(table, rows.tokens.T), noise)
        sizes = {"gates": 5 * width, "candidate": width}
        kernels = {name: uniform(self, name, width, 2 * width, n) for name, n in sizes.items()}
        biases = {name: uniform(self, f"{name}_bias", width, n) for name, n in sizes.items()}
        nodes = _nodes(spec, rows.segments > 0, rows.gaps)
        given = kernels, biases, words_LBD.swapaxes(0, 1), nodes
        return scanning.scan(_merge, spec.arithmetic, *given)[0][:, 0]


class TreeDecoder(nn.Module):
    """From the root's vector down to the words'. It reads the rows' shape, and no word."""

    spec: Spec

    @nn.compact
    def __call__(self, rows: Rows, root_BD: jax.Array) -> jax.Array:
        spec, width = self.spec, self.spec.width
        leaves = jax.tree.map(lambda x_BL: x_BL[:, 1:], rows)  # Without the start token.
        kernels = {"children": uniform(self, "children", width, width, 6 * width)}
        biases = {
            name: uniform(self, name, width, 6 * width) for name in ("bias", "recurrent_bias")
        }
        x_BLD = jnp.repeat(root_BD[:, None], leaves.tokens.shape[1], axis=1)
        if not self.is_initializing():
            nodes = jax.tree.map(lambda x: x[::-1], _nodes(spec, leaves.segments > 0, leaves.gaps))
            x_BLD = scanning.scan(_branch, spec.arithmetic, kernels, biases, x_BLD, nodes)[0]
        return jnp.pad(x_BLD, [(0, 0), (0, 1), (0, 0)])


class TreeToGRU(Recurrent):
    """A sequential decoder that starts from the root."""

    @nn.nowrap
    def encode(self, source: Rows, noise: jax.Array | None) -> tuple[Any, Any]:
        return [(TreeEncoder(self.spec, name="encoder")(source, noise),)], None


class ToTree(nn.Module):
    """An encoder of either kind, and a decoder that is given the shape of the target's tree."""

    spec: Spec

    takes_shape = True

    @nn.compact
    def __call__(self, inputs: Rows, source: Rows, noise: jax.Array | None = None) -> jax.Array:
        spec, noise = self.spec, noise if self.spec.dropout_on == "words" else None
        if spec.tree_parts == "both":
            root_BD = TreeEncoder(spec, name="encoder")(source, noise)
        else:
            root_BD = Stack(spec, name="encoder")(source, noise)[0][-1][0]
        x_BLD = TreeDecoder(spec, name="decoder")(inputs, root_BD)
        kernel = uniform(self, "output", spec.width, spec.width, spec.vocab_size)
        logits_TV = spec.arithmetic.linear(x_BLD.reshape(-1, spec.width), kernel, False)
        logits_TV += uniform(self, "output_bias", spec.width, spec.vocab_size)
        # The shape says where the output ends, so that is certain.
        is_leaf_BL = jnp.pad(inputs.segments[:, 1:] > 0, [(0, 0), (0, 1)])
        ending_V = jnp.where(jnp.arange(spec.vocab_size) == END, 0.0, _IMPOSSIBLE)
        return jnp.where(is_leaf_BL[..., None], logits_TV.reshape(*is_leaf_BL.shape, -1), ending_V)


def build(spec: Spec) -> nn.Module:
    """The model with the `tree_parts` of `spec`. Its other part is a GRU."""
    spec = dataclasses.replace(spec, cell="gru")
    return TreeToGRU(spec) if spec.tree_parts == "encoder" else ToTree(spec)
