"""The parts of a Transformer."""

import dataclasses
import math
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np

from hierjax.data.packing import Rows
from hierjax.models import pointwise, watching
from hierjax.models.arithmetic import Arithmetic
from hierjax.models.dropout import Dropout

_ONE_HOT_LIMIT = 512


@dataclasses.dataclass(frozen=True)
class Spec:
    """A sequence model's dimensions and kind."""

    vocab_size: int
    layers: int
    width: int
    heads: int
    ff_width: int
    dropout: float
    arithmetic: Arithmetic
    cell: str = "transformer"
    attention: str = "none"
    objective: str = "all"
    norm: str = "auto"
    positions: str = "sinusoidal"
    embeddings: str = "auto"
    max_length: int = 1_024
    trees: str = "true"
    tree_parts: str = "both"
    attention_slots: int = 0
    dropout_on: str = "words"
    decoder_relu: bool = False
    teacher_forcing: float = 1.0
    options: tuple[tuple[str, Any], ...] = ()
    """Those of the user's own module, by name."""
    packed: bool = False
    """Whether a recurrent model must expect several examples in a row."""
    init: str = "xavier"

    @property
    def is_gpt2(self) -> bool:
        """Its attention has biases, and its hidden units are GELUs without dropout."""
        return self.cell == "gpt2"


def attention_mask(queries: Rows, keys: Rows, causal: bool) -> jax.Array:
    """Rows by queries by keys: true within one example and, if causal, not looking ahead."""
    mask_BLM = queries.segments[:, :, None] == keys.segments[:, None, :]
    if causal:
        mine, theirs = (r.positions if r.turns is None else r.turns for r in (queries, keys))
        mask_BLM &= mine[:, :, None] >= theirs[:, None, :]
    return mask_BLM


def sinusoids(length: int, width: int) -> np.ndarray:
    """The position codes of Vaswani et al. (2017): sines in even features, cosines in odd."""
    feature = np.arange(width)
    angle = np.arange(length)[:, None] / 10_000 ** ((feature - feature % 2) / width)
    return np.where(feature % 2, np.cos(angle), np.sin(angle)).astype(np.float32)


def rotate(x_BHLD: jax.Array, positions_BL: jax.Array) -> jax.Array:
    """Turns each pair of features by an angle that grows with position (Su et al. 2021)."""
    half = x_BHLD.shape[-1] // 2
    angle = positions_BL[:, None, :, None] * 10_000 ** (-np.arange(half, dtype=np.float32) / half)
    cos, sin, (first, second) = jnp.cos(angle), jnp.sin(angle), jnp.split(x_BHLD, 2, axis=-1)
    return jnp.concatenate([first * cos - second * sin, first * sin + second * cos], axis=-1)


def uniform_within(limit: Any) -> nn.initializers.Initializer:
    """Draws from -limit to limit. Each column may have a limit of its own."""
    return lambda key, shape, dtype=jnp.float32: jax.random.uniform(
        key, shape, dtype, -limit, limit
    )


def _xavier(fan_in: int, fan_out: int, gain: float = 1.0) -> nn.initializers.Initializer:
    """Xavier-uniform with the fans given, because a fused kernel holds several matrices."""
    return uniform_within(gain * math.sqrt(6 / (fan_in + fan_out)))


class LayerNorm(nn.Module):
    """Flax's `LayerNorm` with PyTorch's epsilon, and a cheaper gradient."""

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        scale = self.param("scale", nn.initializers.ones, x.shape[-1:])
        bias = self.param("bias", nn.initializers.zeros, x.shape[-1:])
        return pointwise.normalize(x, scale, bias)


def layer_norm(name: str) -> LayerNorm:
    """One of that name. Users' stored models may import this."""
    return LayerNorm(name=name)


def look_up(table_VD: jax.Array, tokens: jax.Array) -> jax.Array:
    """Each token's row."""
    if len(table_VD) > _ONE_HOT_LIMIT:
        return jnp.asarray(table_VD)[tokens]
    # The gradient of a lookup is a scatter: slower, and on a GPU not repeatable.
    return jnp.matmul(jax.nn.one_hot(tokens, len(table_VD)), table_VD, precision="highest")


class Dense(nn.Module):
    """`parts` linear maps to `features` each, side by side in one matrix product."""

    spec: Spec
    features: int
    parts: int = 1
    use_bias: bool = True
    transposed: bool = False
    """Stores outputs by inputs, so that a narrowing layer's gradient transposes its narrow side."""
    gain: float = 1.0

    @nn.compact
    def __call__(self, x: jax.Array) -> jax.Array:
        fan_in, total = x.shape[-1], self.features * self.parts
        shape = (total, fan_in) if self.transposed else (fan_in, total)
        kernel = self.param("kernel", _xavier(fan_in, self.features, self.gain), shape)
        y = self.spec.arithmetic.linear(x.reshape(-1, fan_in), kernel, self.transposed)
        if self.use_bias:
            # Murty et al. leave their biases as PyTorch draws them.
            is_drawn = self.spec.init == "murty"
            start = uniform_within(fan_in**-0.5) if is_drawn else nn.initializers.zeros
            y += self.param("bias", start, (total,))
        return y.reshape(*x.shape[:-1], total)


class Embedding(nn.Module):
    """Token vectors scaled by the root of the width, plus any position codes."""

    spec: Spec

    def setup(self) -> None:
        spec = self.spec
        shape = spec.vocab_size, spec.width
        self.table = self.param("table", _xavier(*shape), shape)
        if spec.positions == "learned":  # They start as large as the sinusoids are.
            start = nn.initializers.normal(math.sqrt(0.5))
            self.places = self.param("positions", start, (spec.max_length, spec.width))

    def __call__(self, rows: Rows, longest: int) -> jax.Array:
        spec = self.spec
        x_BLD = look_up(self.table, rows.tokens) * math.sqrt(spec.width)
        if spec.positions == "sinusoidal":
            return x_BLD + jnp.asarray(sinusoids(longest, spec.width))[rows.positions]
        if spec.positions == "learned":
            return x_BLD + look_up(self.places[:longest], rows.positions)
        return x_BLD

    def logits(self, x_BLD: jax.Array) -> jax.Array:
        """The output layer that is tied to the table."""
        return self.spec.arithmetic.product("bld,vd->blv", x_BLD, self.table)


class Attention(nn.Module):
    """Multi-head attention, to `x` itself or to a memory.

    While the "cache" collection is mutable, causal self-attention appends its keys and values to
    those of earlier calls, and attention to a memory projects it on the first call only.
    """

    spec: Spec
    causal: bool = False

    @nn.compact
    def __call__(
        self,
        x_BLD: jax.Array,
        mask_BLM: jax.Array,
        noise: jax.Array | None,
        memory_BMD: jax.Array | None = None,
        positions_BL: jax.Array | None = None,
    ) -> jax.Array:
        spec = self.spec
        caching = self.is_mutable_collection("cache") and not self.is_initializing()

        def project(name: str, x: jax.Array, parts: int) -> list[jax.Array]:
            y = Dense(spec, spec.width, parts, use_bias=spec.is_gpt2, name=name)(x)
            heads = [part.reshape(*x.shape[:2], spec.heads, -1) for part in jnp.split(y, parts, -1)]
            return [part.swapaxes(1, 2) for part in heads]

        if memory_BMD is None:
            query, key, value = project("query_key_value", x_BLD, 3)
            if spec.positions == "rotary":
                assert positions_BL is not None
                query, key = rotate(query, positions_BL), rotate(key, positions_BL)
            if caching and self.causal:
                key, value = self._extend_cache(key, value, mask_BLM.shape[-1])
        else:
            (query,) = project("query", x_BLD, 1)
            if caching:
                cached = self.variable("cache", "memory", project, "key_value", memory_BMD, 2)
                key, value = cached.value
            else:
                key, value = project("key_value", memory_BMD, 2)

        keep_BHLM = Dropout(spec.dropout).mask((*query.shape[:3], key.shape[2]), noise)
        triangular = self.causal and not caching and spec.objective != "prefix"
        mask_BLM = watching.mask_keys(self, mask_BLM)

        def attend(value: jax.Array) -> jax.Array:
            return spec.arithmetic.attend(query, key, value, mask_BLM, keep_BHLM, triangular)

        if watching.is_watched(self):  # The weights are what mixing one-hot values gives.
            part = "cross" if memory_BMD is not None else "decoder" if self.causal else "encoder"
            one_hot_BHMM = jnp.tile(jnp.eye(key.shape[2]), (*key.shape[:2], 1, 1))
            watching.note_attention(self, part, attend(one_hot_BHMM))
        mixed_BLD = watching.mask_heads(self, attend(value))
        mixed_BLD = mixed_BLD.swapaxes(1, 2) * (1 if keep_BHLM is None else 1 / (1 - spec.dropout))
        out = Dense(spec, spec.width, use_bias=spec.is_gpt2, name="out")
        return out(mixed_BLD.reshape(x_BLD.shape))

    def _extend_cache(self, key: jax.Array, value: jax.Array, length: int) -> list[jax.Array]:
        shape = (*key.shape[:2], length, key.shape[3])
        filled = self.variable("cache", "filled", lambda: jnp.zeros((), jnp.int32))
        cache = self.variable("cache", "key_value", lambda: [jnp.zeros(shape)] * 2)
        cache.value = [
            jax.lax.dynamic_update_slice_in_dim(old, new, filled.value, axis=2)
            for old, new in zip(cache.value, (key, value), strict=True)
        ]
        filled.value += key.shape[2]
        return cache.value


class FeedForward(nn.Module):
    """One hidden layer."""

    spec: Spec

    @nn.compact
    def __call__(self, x_BLD: jax.Array, noise: jax.Array | None) -> jax.Array:
        spec = self.spec
        gain = math.sqrt(2) if spec.init == "murty" else 1.0
        hidden = Dense(spec, spec.ff_width, gain=gain, name="hidden")(x_BLD.reshape(-1, spec.width))
        keep = Dropout(spec.dropout).mask(hidden.shape, noise)
        if spec.is_gpt2:
            hidden = nn.gelu(hidden, approximate=True)
        elif keep is None:
            hidden = nn.relu(hidden)
        else:
            hidden = pointwise.relu_dropout(hidden, keep, spec.dropout)
        return Dense(spec, spec.width, transposed=True, name="out")(hidden).reshape(x_BLD.shape)


class Block(nn.Module):
    """Self-attention, attention to a memory if there is one, then the feed-forward layer."""

    spec: Spec
    causal: bool
    norm_first: bool

    @nn.compact
    def __call__(
        self,
        x_BLD: jax.Array,
        mask_BLL: jax.Array,
        noise: jax.Array | None,
        memory_BMD: jax.Array | None = None,
        memory_mask_BLM: jax.Array | None = None,
        positions_BL: jax.Array | None = None,
    ) -> jax.Array:
        def residual(x: jax.Array, layer: nn.Module, *arguments: jax.Array | None) -> jax.Array:
            norm, dropout = LayerNorm(name=f"{layer.name}_norm"), Dropout(self.spec.dropout)
            if self.norm_first:
                return x + dropout(layer(norm(x), *arguments), noise)
            return norm(x + dropout(layer(x, *arguments), noise))

        attention = Attention(self.spec, self.causal, name="attention")
        x_BLD = residual(x_BLD, attention, mask_BLL, noise, None, positions_BL)
        if memory_BMD is not None:
            attention = Attention(self.spec, name="cross_attention")
            x_BLD = residual(x_BLD, attention, memory_mask_BLM, noise, memory_BMD)
        return residual(x_BLD, FeedForward(self.spec, name="feed_forward"), noise)
