import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hierjax import config
from hierjax.data import packing
from hierjax.data.corpus import Examples
from hierjax.data.vocab import END, PAD, START
from hierjax.errors import InputError
from hierjax.sequences.experiment import build_task
from hierjax.sequences.tasks import SequenceTask
from tests import tiny

PAIRS = [([3, 4, 5, 6], [7, 3]), ([5, 8], [4, 4, 6, 3])]
OWN = b"""
import flax.linen as nn
class Sums(nn.Module):
    vocab_size: int
    @nn.compact
    def __call__(self, *rows, train):
        embed = nn.Embed(self.vocab_size, 6)
        x = embed(rows[-1]).cumsum(axis=1) + (len(rows) - 1) * embed(rows[0][:, :1])
        return nn.Dense(self.vocab_size)(nn.tanh(x))
"""


@functools.cache
def made(name, cell="transformer", attention="none", objective="all", module=""):
    keys = {"cell": cell, "attention": attention, "objective": objective, "module": module}
    keys |= {"layers": 2, "width": 6, "heads": 2, "ff_width": 8}
    task = build_task(
        config.load(name, {f"model.{k}": v for k, v in keys.items()}).points[""], 9, code=OWN
    )
    rng, shapes = (
        np.random.default_rng(1),
        jax.eval_shape(task.init, jax.random.key(0), batch(task, PAIRS)),
    )
    return task, jax.tree.map(lambda x: rng.normal(0, 0.8, x.shape).astype(np.float32), shapes)


def batch(task, pairs):
    packer = packing.Packer((9, 5) if task.encoder else (13,))
    return packer.pack(packing.store(Examples.from_ids(pairs)), np.arange(len(pairs))[:, None])


def read(p, cell, attention, words, states, memory=None):
    """One example, word by word, from the equations."""
    outputs, sigmoid = [], jax.nn.sigmoid
    for word in words:
        x = p["embedding"][word]
        if memory is not None:
            query = states[-1][0] @ p["query"]
            if attention == "content":
                scores = jnp.tanh(query + memory @ p["key"] + p["key_bias"]) @ p["score"]
            else:
                scores = (query + x @ p["word_query"] + p["query_bias"])[: len(memory)]
            context = jax.nn.softmax(scores) @ memory
            x = jax.nn.relu(x @ p["word"] + context @ p["context"] + p["mix_bias"])
        states = list(states)
        for n, (h, c) in enumerate(states):
            new, old = x @ p[f"input_{n}"] + p[f"bias_{n}"], h @ p[f"recurrent_{n}"]
            if cell == "srn":
                x = jnp.tanh(new + old)
            elif cell == "gru":
                old += p[f"recurrent_bias_{n}"]
                r, z = sigmoid(new + old)[:12].reshape(2, 6)
                x = (1 - z) * jnp.tanh(new[12:] + r * old[12:]) + z * h
            else:
                i, f, g, o = (new + old).reshape(4, 6)
                c = sigmoid(f) * c + sigmoid(i) * jnp.tanh(g)
                x = sigmoid(o) * jnp.tanh(c)
            states[n] = x, c
        outputs.append(x)
    return jnp.stack(outputs), states


KINDS = [
    ("lm_form", "gru", "none"),
    ("seq2seq_form", "lstm", "none"),
    ("seq2seq_form", "srn", "content"),
    ("seq2seq_form", "gru", "location"),
]


@pytest.mark.parametrize(("name", "cell", "attention"), KINDS)
def test_a_padded_batch_gives_the_loss_and_gradient_of_the_equations(name, cell, attention):
    task, params = made(name, cell, attention)

    def plain(params):
        losses = []
        for source, target in PAIRS:
            states, memory, words = [(np.zeros(6), np.zeros(6))] * 2, None, source + target
            if task.encoder:
                memory, states = read(params["encoder"], cell, "none", source, states)
                memory, words = (None if attention == "none" else memory), target
            outputs, _ = read(params["decoder"], cell, attention, [START, *words], states, memory)
            log_probs = jax.nn.log_softmax(outputs @ params["output"] + params["output_bias"])
            losses.append(-log_probs[np.arange(len(words) + 1), np.array([*words, END])])
        return jnp.concatenate(losses).mean()

    def ours(params):
        scores = task.predict(params, batch(task, PAIRS))
        return scores.loss_sum.sum() / scores.loss_count.sum()

    tiny.assert_close(
        jax.jit(jax.value_and_grad(ours))(params), jax.jit(jax.value_and_grad(plain))(params), 1e-4
    )


@pytest.mark.parametrize(
    "kind",
    [
        KINDS[0],
        KINDS[3],
        ("lm_form", "transformer", "none", "prefix"),
        ("lm_form", "transformer", "none", "all", "own.py:Sums"),
        ("seq2seq_form", "transformer", "none", "all", "own.py:Sums"),
    ],
    ids=str,
)
def test_decoding_gives_the_likeliest_words_of_a_whole_pass(kind):
    task, params = made(*kind)

    # No special token is ever the likeliest, and no bias makes all outputs alike.
    def plain(path, x):
        if x.shape == (9,):
            return -30.0 * (np.arange(9) < 3)
        if x.ndim == 1:
            return np.full_like(x, path[-1].key == "scale")
        return x * (0.5 if path[-1].key == "kernel" else 1)

    params = jax.tree.map_with_path(plain, params)
    rng = np.random.default_rng(0)
    sources = [rng.integers(3, 9, size=2 + n % 3).tolist() for n in range(12)]
    prompts = np.array([[PAD] * (4 - len(source)) + [START, *source] for source in sources])
    outputs = jax.jit(task.decode, static_argnums=2)(params, prompts, 5).tolist()
    assert len(set(map(tuple, outputs))) > 2
    scores = jax.jit(task.predict)(params, batch(task, list(zip(sources, outputs, strict=True))))
    assert scores.errors.ravel().tolist() == [1] * 12  # The end token alone.


def test_a_prefix_model_reads_its_whole_source_and_predicts_only_its_target():
    task, params = made("lm_form", objective="prefix")
    seen, apply = [], task.model.apply

    class Spy:
        def apply(self, *arguments):
            seen.append(apply(*arguments))
            return seen[-1]

    spied = SequenceTask(Spy(), False, prefix=True)
    pairs = [([3, 4, 5], [7, 3]), ([3, 4, 6], [7, 3]), ([3, 4, 5], [8, 3])]
    scores = spied.predict(params, batch(task, pairs))
    same = np.isclose(seen[0][1:, :6], seen[0][0, :6], atol=1e-6).all(axis=-1)
    assert same.tolist() == [[False] * 6, [True] * 4 + [False] * 2]
    assert scores.loss_count.ravel().tolist() == [3, 3, 3]
    np.testing.assert_allclose(scores.loss_sum, -scores.log_prob, rtol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (b"cumsum(axis=1)", b"sum(axis=1, keepdims=True) + embed(rows[0])", "later tokens"),
        (b"Dense(self.vocab_size)", b"Dense(3)", r"not \(2, 4, 9\)"),
        (b"nn.tanh(x)", b"nn.BatchNorm(not train)(x)", "only params"),
        (b"nn.tanh", b"nn.tan_h", "own.py, line 9: AttributeError"),
        (b"class Sums", b"class Other", "no flax.linen.Module called Sums"),
    ],
)
def test_a_faulty_module_is_named(old, new, message):
    settings = config.load("lm_form", {"model.module": "own.py:Sums"}).points[""]
    with pytest.raises(InputError, match=message):
        build_task(settings, 9, code=OWN.replace(old, new))
