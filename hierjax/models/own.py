"""The user's own Flax module, made to look like one of ours. It sees one example to a row."""

import dataclasses
import inspect
import sys
import types
import zlib
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.packing import Rows
from hierjax.data.vocab import PAD
from hierjax.errors import InputError, in_own_code
from hierjax.models import trees, watching
from hierjax.models.layers import Spec

_SIZES = ("vocab_size", "layers", "width", "heads", "ff_width", "dropout")
_FORM = "docs/own-model.md gives the form that a module must have."


@dataclasses.dataclass(frozen=True)
class OwnModel:
    """Has the `init` and `apply` of our models. Decoding runs the module on the whole row again."""

    module: nn.Module

    def init(self, key: jax.Array, inputs: Rows, source: Rows | None) -> Any:
        """The module's variables. With the parse, it may have some for training alone."""
        keywords = self._keywords(inputs, source, train=self.takes_parse)
        keys = {"params": key, "dropout": key} if self.takes_parse else key
        return self.module.init(keys, *_arguments(inputs.tokens, source), **keywords)

    @property
    def takes_parse(self) -> bool:
        """Whether the module has an argument `parse`."""
        return "parse" in inspect.signature(type(self.module).__call__).parameters

    def with_loss(
        self, params: Any, inputs: Rows, source: Rows | None, noise: jax.Array | None
    ) -> tuple[jax.Array, jax.Array | float]:
        """Logits, and any further loss."""
        keys = {}
        if noise is not None:
            keys["dropout"] = jax.random.wrap_key_data(noise, impl="threefry2x32")
        keywords = self._keywords(inputs, source, train=noise is not None)
        arguments = _arguments(inputs.tokens, source)
        return _both(self.module.apply({"params": params}, *arguments, **keywords, rngs=keys))

    def _keywords(self, inputs: Rows, source: Rows | None, train: bool) -> dict[str, Any]:
        """A language model has the parse in training alone, since it tells of later words."""
        if not self.takes_parse:
            return {"train": train}
        if source is None and not train:
            return {"train": train, "parse": None}
        rows = source or inputs
        gaps_BL = jnp.zeros_like(rows.tokens) if rows.gaps is None else rows.gaps
        gaps_BL = jax.vmap(jnp.roll)(gaps_BL, -_indent(rows.segments))
        return {"train": train, "parse": trees.constituents(gaps_BL)}

    def apply(
        self,
        variables: Any,
        inputs: Rows,
        source: Rows | None,
        noise: jax.Array | None = None,
        context: Rows | None = None,
        mutable: str = "",
    ) -> Any:
        """Logits; or in decoding, the last position's logits and the tokens so far.

        When it is watched, the logits and what it has recorded.
        """

        def run(tokens_BL: jax.Array) -> Any:
            rows = inputs._replace(tokens=tokens_BL)
            return self.with_loss(variables["params"], rows, source, noise)[0]

        if mutable == watching.RECORD:
            given = _arguments(inputs.tokens, source), self._keywords(inputs, source, train=False)
            result, record = self.module.apply(variables, *given[0], **given[1], mutable=mutable)
            return _both(result)[0], record
        if context is None:
            return run(inputs.tokens)
        tokens_BL, filled = variables.get("cache", (jnp.zeros_like(context.tokens), jnp.int32(0)))
        tokens_BL = jax.lax.dynamic_update_slice_in_dim(tokens_BL, inputs.tokens, filled, axis=1)
        filled += inputs.tokens.shape[1]
        last_B11 = (filled - 1 - _indent(tokens_BL))[:, None, None]
        logits_B1V = jnp.take_along_axis(run(_flush_left(tokens_BL)), last_B11, axis=1)
        return logits_B1V, {"cache": (tokens_BL, filled)}


def _both(result: Any) -> tuple[jax.Array, jax.Array | float]:
    logits, loss = result if isinstance(result, tuple) else (result, 0.0)
    if jnp.shape(loss):
        raise InputError(f"its further loss has the shape {jnp.shape(loss)}. Return one number.")
    return logits, loss


def _indent(tokens_BL: jax.Array) -> jax.Array:
    return (tokens_BL != PAD).argmax(axis=1)


def _flush_left(tokens_BL: jax.Array) -> jax.Array:
    return jax.vmap(jnp.roll)(tokens_BL, -_indent(tokens_BL))


def _arguments(tokens_BL: jax.Array, source: Rows | None) -> tuple[jax.Array, ...]:
    return (tokens_BL,) if source is None else (_flush_left(source.tokens), tokens_BL)


def build(named: str, code: bytes, spec: Spec, encoder: bool) -> OwnModel:
    """Runs `code`, the content of the file in `FILE:Class`, and tries out that class."""
    path, _, name = named.rpartition(":")
    # Dataclasses look their module up by name.
    home = types.ModuleType(f"hierjax_own_{zlib.crc32(code):08x}")
    sys.modules[home.__name__] = home
    try:
        exec(compile(code, path, "exec"), vars(home))
        kind = getattr(home, name, None)
        if not (isinstance(kind, type) and issubclass(kind, nn.Module)):
            raise InputError(f"it defines no flax.linen.Module called {name}.")
        return from_class(kind, spec, encoder)
    except Exception as error:
        raise in_own_code(path, error, _FORM) from None


def from_class(kind: type[nn.Module], spec: Spec, encoder: bool) -> OwnModel:
    """The module with whichever sizes it declares, tried out."""
    fields = {field.name for field in dataclasses.fields(kind)}
    sizes = {size: getattr(spec, size) for size in _SIZES if size in fields}
    own = fields - {*_SIZES, "name", "parent"}
    for name in dict(spec.options).keys() - own:
        known = ", ".join(sorted(own)) or "none but the sizes"
        raise InputError(f"it has no field for model.options.{name}. Its fields are: {known}.")
    model = OwnModel(kind(**sizes, **dict(spec.options)))
    _try_out(model, spec.vocab_size, encoder)
    return model


def _try_out(model: OwnModel, vocab_size: int, encoder: bool) -> None:
    """A model that could see the next word would score perfectly, and mean nothing."""
    tokens_BL = np.array([[1, 3, 3, 3], [1, 3, 3, 2]], np.int32)
    rows, same = (Rows(x, x, x) for x in map(jnp.asarray, (tokens_BL, tokens_BL[[0, 0]])))
    source = same if encoder else None

    @jax.jit
    def outputs() -> tuple[jax.Array, jax.Array]:
        variables = model.init(jax.random.key(0), rows, source)
        if set(variables) != {"params"}:
            raise InputError(f"it must keep only params, and it keeps {sorted(variables)}.")
        model.apply(variables, rows, source, jnp.zeros(2, jnp.uint32))
        return model.apply(variables, rows, source), model.apply(variables, same, source)

    logits_BLV, plain_BLV = map(np.asarray, outputs())
    if logits_BLV.shape != (2, 4, vocab_size):
        raise InputError(
            f"for 2 rows of 4 tokens it gives {logits_BLV.shape}, not (2, 4, {vocab_size})."
        )
    if not np.allclose(logits_BLV[:, :3], plain_BLV[:, :3], rtol=1e-4, atol=1e-5):
        raise InputError("its logits depend on later tokens, or on other rows. Mask those.")
