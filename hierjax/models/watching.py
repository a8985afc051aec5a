"""Records a model's hidden states and attention, and masks its heads or keys.

Both go through Flax collections that training never has, so they cost a training step nothing.
A part is the "encoder" or the "decoder"; attention from one to the other is the part "cross".
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
from flax import traverse_util

from hierjax.errors import InputError

RECORD, _MASKS = "intermediates", "masks"
_AXES = {"hidden": 3, "attention": 4}

Masks = Mapping[tuple[str, int, str], jax.Array] | None
"""By part, layer from 0, and "heads" or "keys": for each row, which of these are kept."""


class Record(NamedTuple):
    """One pass. Arrays are by part, and begin with rows by layers."""

    logits: jax.Array
    hidden: dict[str, jax.Array]
    attention: dict[str, jax.Array]


def watch(model: nn.Module, params: Any, *inputs: Any, masks: Masks = None) -> Record:
    places = {
        (f"decoder_{layer}", "cross_attention", kind)
        if part == "cross"
        else (f"{part}_{layer}", "attention", kind): mask
        for (part, layer, kind), mask in (masks or {}).items()
    }
    variables = {"params": params, _MASKS: traverse_util.unflatten_dict(places)}
    logits, kept = model.apply(variables, *inputs, mutable=RECORD)
    noted = traverse_util.flatten_dict(kept.get(RECORD, {}))
    found: dict[str, dict[str, list[jax.Array]]] = {"hidden": {}, "attention": {}}
    for path in noted:  # In the order in which they were first recorded.
        kind, _, part = path[-1].partition(":")
        if kind in found:
            found[kind].setdefault(part or "decoder", []).extend(noted[path])
    for kind, parts in found.items():
        for arrays in parts.values():
            shapes = sorted({array.shape for array in arrays})
            if len(shapes) > 1 or len(shapes[0]) != _AXES[kind]:
                raise InputError(
                    f"the module records {kind!r} with the shapes {shapes}. Record one shape, "
                    f"with {_AXES[kind]} axes, as docs/own-model.md shows."
                )
    stacked = ({p: jnp.stack(x, axis=1) for p, x in parts.items()} for parts in found.values())
    return Record(logits, *stacked)


def is_watched(module: nn.Module) -> bool:
    """Whether this call comes from `watch`."""
    return module.is_mutable_collection(RECORD)


def note_hidden(module: nn.Module, part: str, x_BLD: jax.Array) -> jax.Array:
    """Records the next layer's states, and returns them."""
    module.sow(RECORD, f"hidden:{part}", x_BLD)
    return x_BLD


def note_attention(module: nn.Module, part: str, weights_BHLM: jax.Array) -> None:
    """Records one layer's weights."""
    module.sow(RECORD, f"attention:{part}", weights_BHLM)


def mask_keys(module: nn.Module, mask_BLM: jax.Array) -> jax.Array:
    """The mask, less any keys that this layer may not see."""
    keep_BM: jax.Array | None = module.get_variable(_MASKS, "keys")
    return mask_BLM if keep_BM is None else mask_BLM & keep_BM[:, None]


def mask_heads(module: nn.Module, mixed_BHLD: jax.Array) -> jax.Array:
    """The heads' outputs, each times its mask, which may lie between 0 and 1."""
    keep_BH: jax.Array | None = module.get_variable(_MASKS, "heads")
    return mixed_BHLD if keep_BH is None else keep_BH[:, :, None, None] * mixed_BHLD
