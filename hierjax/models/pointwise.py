"""What lies between the products, with gradients written out to need fewer passes over memory."""

import functools

import jax
import jax.numpy as jnp

_EPSILON = 1e-5  # PyTorch's.


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def relu_dropout(x: jax.Array, keep: jax.Array, rate: float) -> jax.Array:
    """A ReLU, then inverted dropout of the units outside `keep`."""
    return jnp.where(keep, jnp.maximum(x, 0) * (1 / (1 - rate)), 0)


def _relu_dropout_forward(
    x: jax.Array, keep: jax.Array, rate: float
) -> tuple[jax.Array, jax.Array]:
    y = relu_dropout(x, keep, rate)
    return y, y


def _relu_dropout_backward(
    rate: float, y: jax.Array, gradient: jax.Array
) -> tuple[jax.Array, None]:
    """The output shows which units were both active and kept, so no mask is needed again."""
    return jnp.where(y > 0, gradient * (1 / (1 - rate)), 0), None


relu_dropout.defvjp(_relu_dropout_forward, _relu_dropout_backward)


@jax.jit  # Traced once for all the layers.
def normalize(x: jax.Array, scale: jax.Array, bias: jax.Array) -> jax.Array:
    """Layer normalization along the last axis."""
    return _standardize(x) * scale + bias


@jax.custom_vjp
def _standardize(x: jax.Array) -> jax.Array:
    """`x` with a mean of 0 and a variance of 1 along its last axis."""
    return _standardize_forward(x)[0]


def _standardize_forward(x: jax.Array) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    mean = x.mean(axis=-1, keepdims=True)
    variance = jnp.maximum((x * x).mean(axis=-1, keepdims=True) - mean * mean, 0)
    scale = jax.lax.rsqrt(variance + _EPSILON)
    y = (x - mean) * scale
    return y, (y, scale)


def _standardize_backward(
    saved: tuple[jax.Array, jax.Array], gradient: jax.Array
) -> tuple[jax.Array]:
    y, scale = saved
    mean = gradient.mean(axis=-1, keepdims=True)
    along_y = (gradient * y).mean(axis=-1, keepdims=True)
    return ((gradient - mean - y * along_y) * scale,)


_standardize.defvjp(_standardize_forward, _standardize_backward)
