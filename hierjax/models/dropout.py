"""Dropout whose masks come from an integer hash.

Threefry masks cost more than a small model's matrix products, and JAX's faster generators give a
seed a different stream under `vmap`. Here one Threefry draw a step supplies the `noise`, and each
mask element is a hash of that noise, the layer's name and the element's index.
"""

import functools
import math
import zlib

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np


def draw_noise(key: jax.Array) -> jax.Array:
    """The 64 random bits from which all of a step's masks follow."""
    return jax.random.bits(key, (2,), jnp.uint32)


def _scramble(x: jax.Array) -> jax.Array:
    """Mixes all bits into the high ones. The multipliers are from Wellons's `lowbias32`."""
    x = (x ^ (x >> 16)) * np.uint32(0x7FEB352D)
    return (x ^ (x >> 15)) * np.uint32(0x846CA68B)


def keep_mask(noise: jax.Array, site: str, shape: tuple[int, ...], rate: float) -> jax.Array:
    """Booleans that are false with probability `rate`, independently for each noise and site."""
    return _keep_mask(noise, np.uint32(zlib.crc32(site.encode())), shape, rate)


@functools.partial(jax.jit, static_argnums=(2, 3))  # Traced once for all sites of one shape.
def _keep_mask(noise: jax.Array, site: jax.Array, shape: tuple[int, ...], rate: float) -> jax.Array:
    stride, offset = _scramble(noise + site)
    index = jax.lax.iota(jnp.uint32, math.prod(shape)).reshape(shape)
    return _scramble(index * (stride | 1) + offset) >= np.uint32(rate * 2**32)


def drop(x: jax.Array, keep: jax.Array | None, rate: float) -> jax.Array:
    """Zeros outside `keep`, and the rest scaled up. None keeps all."""
    return x if keep is None else jnp.where(keep, x * (1 / (1 - rate)), 0)


class Dropout(nn.Module):
    """Inverted dropout. Without noise it does nothing."""

    rate: float

    def __call__(self, x: jax.Array, noise: jax.Array | None) -> jax.Array:
        return drop(x, self.mask(x.shape, noise), self.rate)

    def mask(self, shape: tuple[int, ...], noise: jax.Array | None) -> jax.Array | None:
        """Which units to keep; None for all."""
        if noise is None or not self.rate:
            return None
        return keep_mask(noise, "/".join(self.path), shape, self.rate)
