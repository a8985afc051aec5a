"""A scan over time whose kernels get their gradients in one product each, after the scan.

JAX's own rule adds a thin product to each kernel's gradient at every step, which reads and writes
the whole kernel as many times as there are words.
"""

import functools
from collections.abc import Callable, Mapping
from typing import Any

import jax
import jax.numpy as jnp

from hierjax.models.arithmetic import Arithmetic

Times = Callable[[str, jax.Array], jax.Array]
"""Multiplies by the kernel of that name. A step uses each kernel once."""
Step = Callable[[Times, Any, Any, Any], tuple[Any, Any]]
"""From `times`, the constants, the state and one step's inputs, to the next state and an output."""


@functools.partial(jax.custom_vjp, nondiff_argnums=(0, 1))
def scan(
    step: Step,
    how: Arithmetic,
    kernels: Mapping[str, jax.Array],
    constants: Any,
    state: Any,
    xs: Any,
) -> tuple[Any, Any]:
    """The last state and all outputs. `xs` and the outputs have time first, and then rows."""
    return _run(step, how, kernels, dict.fromkeys(kernels), constants, state, xs)[0]


def _run(
    step: Step, how: Arithmetic, kernels: Any, probes: Any, constants: Any, state: Any, xs: Any
) -> tuple[Any, Any]:
    """Also returns what each kernel multiplied. `probes` are zeros, added to each product."""

    def body(state: Any, given: Any) -> tuple[Any, Any]:
        x, probe = given
        operands = {}

        def times(name: str, x_BI: jax.Array) -> jax.Array:
            operands[name] = x_BI
            y_BO = how.product("bi,io->bo", x_BI, kernels[name])
            return y_BO if probe[name] is None else y_BO + probe[name]

        state, output = step(times, constants, state, x)
        return state, (output, operands)

    state, (outputs, operands) = jax.lax.scan(body, state, (xs, probes))
    return (state, outputs), operands


def _forward(step: Step, how: Arithmetic, kernels: Any, *rest: Any) -> tuple[Any, Any]:
    shape = jax.tree.leaves(rest[-1])[0].shape[:2]
    probes = {name: jnp.zeros((*shape, kernel.shape[1])) for name, kernel in kernels.items()}
    run = functools.partial(_run, step, how, kernels)
    result, pull_back, operands = jax.vjp(run, probes, *rest, has_aux=True)
    return result, (pull_back, operands)


def _backward(step: Step, how: Arithmetic, saved: Any, cotangent: Any) -> tuple[Any, ...]:
    pull_back, operands = saved
    probes, *rest = pull_back(cotangent)

    def gradient(x_TBI: jax.Array, y_TBO: jax.Array) -> jax.Array:
        x_IN = how.transpose(x_TBI.reshape(-1, x_TBI.shape[-1]))
        return how.product("in,no->io", x_IN, y_TBO.reshape(-1, y_TBO.shape[-1]))

    return (jax.tree.map(gradient, operands, probes), *rest)


scan.defvjp(_forward, _backward)
