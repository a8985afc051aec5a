import functools

import flax.linen as nn
import jax
import numpy as np
import pytest

from hierjax.models import pointwise
from hierjax.models.arithmetic import Arithmetic
from tests import tiny

PLAIN, FOR_CPU = Arithmetic(), Arithmetic(for_cpu=True)


def value_and_gradients(function, *shapes):
    rng = np.random.default_rng(0)
    arguments = [rng.normal(size=shape).astype(np.float32) for shape in shapes]

    @jax.jit
    def both(*arguments):
        value, pull_back = jax.vjp(function, *arguments)
        return value, pull_back(jax.numpy.cos(value))

    return both(*arguments)


@pytest.mark.parametrize("transposed", [False, True])
def test_the_cpus_linear_layer_is_the_plain_one(transposed):
    kernel = (5, 7) if transposed else (7, 5)
    tiny.assert_close(
        value_and_gradients(lambda x, w: FOR_CPU.linear(x, w, transposed), (9, 7), kernel),
        value_and_gradients(lambda x, w: x @ (w.T if transposed else w), (9, 7), kernel),
    )


@pytest.mark.parametrize("how", [PLAIN, FOR_CPU], ids=["whole", "in blocks"])
def test_attention_is_the_plain_softmax(how):
    length = 150  # Three blocks, with the second example across all of them.
    segments = np.searchsorted([40, 140], np.arange(length), side="right")
    mask = np.tril(segments[:, None] == segments)[None]
    keep = np.random.default_rng(1).random((1, 2, length, length)) > 0.1

    def plain(query, key, value):
        weights = jax.nn.softmax(query @ key.swapaxes(2, 3) / 2, where=mask[:, None])
        return (weights * keep) @ value

    shapes = [(1, 2, length, 4)] * 3
    tiny.assert_close(
        value_and_gradients(lambda *qkv: how.attend(*qkv, mask, keep, triangular=True), *shapes),
        value_and_gradients(plain, *shapes),
    )


@pytest.mark.parametrize("for_cpu", [False, True])
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [("ti,io->to", [(9, 7), (7, 5)]), ("bhld,bhmd->bhlm", [(2, 3, 4, 5), (2, 3, 6, 5)])],
)
def test_bfloat16_rounds_the_operands_of_both_passes_and_nothing_else(for_cpu, equation, shapes):
    def rounded(x):
        return np.asarray(x).astype(jax.numpy.bfloat16).astype(np.float32)

    rng = np.random.default_rng(0)
    left, right = (rng.normal(size=shape).astype(np.float32) for shape in shapes)
    product = functools.partial(Arithmetic("bfloat16", for_cpu).product, equation)
    value, pull_back = jax.vjp(product, left, right)
    plain = functools.partial(jax.numpy.einsum, equation)
    expected, pull_back_exactly = jax.vjp(plain, rounded(left), rounded(right))
    tiny.assert_close((value, pull_back(value)), (expected, pull_back_exactly(rounded(value))))


def test_the_norm_is_flaxs():
    def flaxs(x, scale, bias):
        return nn.LayerNorm(1e-5).apply({"params": {"scale": scale, "bias": bias}}, x)

    shapes = (2, 3, 8), (8,), (8,)
    tiny.assert_close(
        value_and_gradients(pointwise.normalize, *shapes), value_and_gradients(flaxs, *shapes)
    )


def test_relu_and_dropout_in_one_are_the_two_in_turn():
    keep = np.random.default_rng(1).random((6, 8)) > 0.25
    tiny.assert_close(
        value_and_gradients(lambda x: pointwise.relu_dropout(x, keep, 0.25), (6, 8)),
        value_and_gradients(lambda x: jax.nn.relu(x) * keep / 0.75, (6, 8)),
    )
