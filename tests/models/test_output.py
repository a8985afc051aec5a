import jax
import jax.numpy as jnp
import numpy as np
import optax
import pytest

from hierjax import config
from hierjax.data.packing import Batch, Rows
from hierjax.models import output
from hierjax.models.arithmetic import Arithmetic
from hierjax.sequences.building import build_task
from tests import tiny


@pytest.mark.parametrize(("tokens", "tied", "smoothing"), [(7, False, 0.0), (700, True, 0.1)])
def test_loss_and_gradients_are_those_of_optax(tokens, tied, smoothing, monkeypatch):
    monkeypatch.setattr(output, "MOST_LOGITS", 1)
    rng = np.random.default_rng(0)
    x, table, bias = (rng.normal(size=shape).astype("f4") for shape in ((tokens, 8), (30, 8), 30))
    labels, weights = rng.integers(30, size=tokens), rng.random(tokens, "f4") / tokens

    def ours(x, table, bias):
        head = output.Head(bias, table=table) if tied else output.Head(bias, table.T)
        return 3 * output.weighted_loss(Arithmetic(), smoothing, head, x, labels, weights)

    def plain(x, table, bias):
        return 3 * output.cross_entropy(x @ table.T + bias, labels, smoothing) @ weights

    def theirs(x, table, bias):
        wanted = optax.smooth_labels(jax.nn.one_hot(labels, 30), smoothing)
        return 3 * optax.softmax_cross_entropy(x @ table.T + bias, wanted) @ weights

    first, *others = (
        jax.jit(jax.value_and_grad(f, (0, 1, 2)))(x, table, bias) for f in (theirs, ours, plain)
    )
    tiny.assert_close(others, [first, first])


def test_memory_does_not_grow_with_tokens_times_vocabulary():
    task = build_task(config.load("lm_form", tiny.SETTINGS).points[""], 50_000)
    params = jax.eval_shape(task.init, jax.random.key(0), task.sample_batch())

    def scratch(rows):
        ids = jax.ShapeDtypeStruct((rows, 32), jnp.int32)
        batch = Batch(Rows(ids, ids, ids), None, ids, ids, None)
        lowered = jax.jit(jax.grad(task.loss)).lower(params, batch, jax.random.key(0))
        return lowered.compile().memory_analysis().temp_size_in_bytes

    all_logits = 512 * 32 * 50_000 * 4
    assert scratch(512) < min(1.5 * scratch(16), all_logits / 10)
