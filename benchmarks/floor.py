"""The least time that an update can take on this machine."""

import time
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import numpy as np

from hierjax.models.arithmetic import Arithmetic
from hierjax.sequences.experiment import PackedExperiment

# Weights are read forwards and backwards; the gradient is written, read for its norm and read
# again; Adam reads and writes weights and two moments. That is eleven passes of four bytes, or ten
# if the norm is taken as the gradient is written.
BYTES_PER_PARAMETER = 40


def flops(experiment: PackedExperiment) -> float:
    """Six for each weight and each real token that passes through it. Attention is left out."""
    tokens = experiment.deal.sizes.mean(axis=0) * experiment.config.train.batch_size
    total = 0.0
    for path, leaf in jax.tree.leaves_with_path(experiment.learner.state_shapes.params):
        name = jax.tree_util.keystr(path)
        if "kernel" in name or ("table" in name and experiment.task.encoder):
            on_source = "encoder" in name or "['key_value']" in name
            total += 6 * leaf.size * tokens[int(on_source)]
    return float(total)


def matrix_rate(arithmetic: Arithmetic, devices: Sequence[jax.Device]) -> float:
    """FLOP/s of all devices together on large square products, at the model's precision."""
    size, repeats = (768, 10) if devices[0].platform == "cpu" else (8_192, 20)

    def multiply(x: jax.Array) -> jax.Array:
        def step(_: int, y: jax.Array) -> jax.Array:
            return arithmetic.product("ij,jk->ik", y, x).astype(x.dtype)

        return jax.lax.fori_loop(0, repeats, step, x)

    # Random values that stay in range: constants would draw less power and flatter a GPU.
    noise = np.random.default_rng(0).normal(0, size**-0.5, (size, size))
    start = noise.astype(arithmetic.dtype)
    return _best_rate(multiply, start, 2 * size**3 * repeats, devices, keep=False)


def bandwidth(devices: Sequence[jax.Device]) -> float:
    """Bytes/s, read plus written, of all devices updating in place arrays far beyond any cache."""
    start, repeats = np.ones(2**26 if devices[0].platform == "cpu" else 2**28, np.float32), 4

    def update(x: jax.Array) -> jax.Array:
        return jax.lax.fori_loop(0, repeats, lambda i, y: y + jnp.float32(i), x)

    return _best_rate(update, start, 2 * start.nbytes * repeats, devices, keep=True)


def _best_rate(
    function: Callable[[jax.Array], jax.Array],
    start: np.ndarray,
    work: float,
    devices: Sequence[jax.Device],
    keep: bool,
) -> float:
    program = jax.jit(function, donate_argnums=(0,) if keep else ())
    arrays = [jax.device_put(start.copy(), device) for device in devices]
    times = []
    for _ in range(6):
        started = time.perf_counter()
        results = jax.block_until_ready([program(array) for array in arrays])
        times.append(time.perf_counter() - started)
        arrays = results if keep else arrays
    return work * len(devices) / min(times)
