"""The products that take most of a model's time: their precision, and their order on a CPU.

`jit` on a method has it traced once for all the layers, which shortens the start of a run.
"""

import dataclasses
import functools
import itertools
import re

import jax
import jax.numpy as jnp

MASKED = -1e30  # Finite, so that a padding query with no key at all gives no NaN.
_QUERY_BLOCK = 64
_LINEAR, _TRANSPOSED_LINEAR = "ti,io->to", "ti,oi->to"


@dataclasses.dataclass(frozen=True)
class Arithmetic:
    """How to multiply. `for_cpu` changes the order of operations, and so only the rounding."""

    precision: str = "float32"
    for_cpu: bool = False

    @property
    def dtype(self) -> jax.typing.DTypeLike:
        """The type of the operands of matrix products. All else is float32."""
        return jnp.bfloat16 if self.precision == "bfloat16" else jnp.float32

    @functools.partial(jax.jit, static_argnames=("self", "equation"))
    def product(self, equation: str, left: jax.Array, right: jax.Array) -> jax.Array:
        """An `einsum` at the chosen precision. It sums, and gives its result, in float32."""
        return _product(self, equation, left, right)

    def linear(self, x_TI: jax.Array, kernel: jax.Array, transposed: bool) -> jax.Array:
        """`x` times a kernel that is inputs by outputs or, if `transposed`, outputs by inputs."""
        return self.product(_TRANSPOSED_LINEAR if transposed else _LINEAR, x_TI, kernel)

    def transpose(self, x: jax.Array) -> jax.Array:
        """`x.T`, for the left of a product.

        A CPU writes it out, since XLA's kernel for a transposed left side is up to twice as slow.
        """
        if not self.for_cpu:
            return x.T
        if self.precision != "bfloat16":
            return jax.lax.optimization_barrier(x.T)
        # XLA multiplies in float32 what it has marked as transposed. A reshape clears the mark.
        return jax.lax.optimization_barrier(x.astype(self.dtype).T[None])[0]

    @functools.partial(jax.jit, static_argnames=("self", "triangular"))
    def attend(
        self,
        query_BHLD: jax.Array,
        key_BHMD: jax.Array,
        value_BHMD: jax.Array,
        mask_BLM: jax.Array,
        keep_BHLM: jax.Array | None,
        triangular: bool,
    ) -> jax.Array:
        """Softmax attention, with weights zeroed outside `keep` and not rescaled.

        `triangular` promises that no query sees a key further along the row. A CPU then takes the
        queries in blocks and skips those keys; on an accelerator more kernels would cost more.
        """
        length = query_BHLD.shape[2]
        count = -(-length // _QUERY_BLOCK) if triangular and self.for_cpu else 1
        query_BHLD *= query_BHLD.shape[-1] ** -0.5
        blocks = []
        for start, stop in itertools.pairwise(length * n // count for n in range(count + 1)):
            own, seen = slice(start, stop), slice(stop if triangular else None)
            scores = self.product("bhld,bhmd->bhlm", query_BHLD[:, :, own], key_BHMD[:, :, seen])
            scores += jnp.where(mask_BLM[:, None, own, seen], 0.0, MASKED)
            weights = jnp.exp(scores - jax.lax.stop_gradient(scores).max(axis=-1, keepdims=True))
            total = weights.sum(axis=-1, keepdims=True)
            if keep_BHLM is not None:
                weights = jnp.where(keep_BHLM[:, :, own, seen], weights, 0)
            # Dividing after the product touches fewer numbers than dividing the weights.
            mixed = self.product("bhlm,bhmd->bhld", weights, value_BHMD[:, :, seen])
            blocks.append(mixed * (1 / total))
        return jnp.concatenate(blocks, axis=2)


# JAX's own gradient of a product of bfloat16 operands has a float32 operand, or else a bfloat16
# result. For either, XLA's CPU compiler falls back to its float32 kernels.
@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def _product(how: Arithmetic, equation: str, left: jax.Array, right: jax.Array) -> jax.Array:
    return _multiply(how, equation, left, right, jnp.float32)


def _forward(
    how: Arithmetic, equation: str, left: jax.Array, right: jax.Array
) -> tuple[jax.Array, tuple[jax.Array, jax.Array]]:
    return _multiply(how, equation, left, right, jnp.float32), (left, right)


def _backward(
    how: Arithmetic, equation: str, saved: tuple[jax.Array, jax.Array], gradient: jax.Array
) -> tuple[jax.Array, jax.Array]:
    left, right = saved
    left_axes, right_axes, axes = re.split(",|->", equation)
    for_left = _multiply(how, f"{axes},{right_axes}->{left_axes}", gradient, right, left.dtype)
    if equation in (_LINEAR, _TRANSPOSED_LINEAR):
        rows, columns = (left, gradient) if equation == _LINEAR else (gradient, left)
        for_right = _multiply(how, "rt,tc->rc", how.transpose(rows), columns, right.dtype)
    else:
        for_right = _multiply(how, f"{left_axes},{axes}->{right_axes}", left, gradient, right.dtype)
    return for_left, for_right


_product.defvjp(_forward, _backward)


def _multiply(
    how: Arithmetic, equation: str, left: jax.Array, right: jax.Array, dtype: jax.typing.DTypeLike
) -> jax.Array:
    # On accelerators JAX's default would round float32 operands without saying so.
    precision = {"float32": "highest", "tf32": "high"}.get(how.precision)
    left, right = left.astype(how.dtype), right.astype(how.dtype)
    return jnp.einsum(equation, left, right, precision=precision, preferred_element_type=dtype)
