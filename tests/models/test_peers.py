"""The neighbouring papers' models against NumPy versions that take one sentence."""

import functools

import jax
import numpy as np
import pytest
from scipy.special import expit, log_softmax, softmax

from hierjax import config
from hierjax.data import brackets, packing
from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import END, START, Vocab
from hierjax.models import layers, trees
from hierjax.sequences.building import build_task
from tests import tiny

WIDTH = 6
VOCAB = Vocab("a b c d e f [ ]".split())
TREES = [
    (((("a", "b"), ("c", "d")), "e"), ("f", (("a", "b"), "c"))),
    (("c", ("d", "a")), ((("b", "b"), "e"), ("a", "f"))),
    ("e", "a"),
]


def written(tree):
    return tree if isinstance(tree, str) else f"[ {written(tree[0])} {written(tree[1])} ]"


def leaves(tree):
    return VOCAB.encode(tree) if isinstance(tree, str) else leaves(tree[0]) + leaves(tree[1])


def right_branching(tree):
    words = [VOCAB.tokens[index] for index in leaves(tree)]
    return functools.reduce(lambda right, left: (left, right), reversed(words))


def made(name="seq2seq_form", **keys):
    keys = {"layers": 1, "width": WIDTH, "dropout": 0} | keys
    keys = {key if "." in key else f"model.{key}": value for key, value in keys.items()}
    task = build_task(config.load(name, keys).points[""], 9)
    rng, shapes = (
        np.random.default_rng(1),
        jax.eval_shape(task.init, jax.random.key(0), task.sample_batch()),
    )
    return task, jax.tree.map(lambda x: rng.normal(0, 0.8, x.shape).astype(np.float32), shapes)


def batch(task, per_row=1):
    pairs = [Pair(written(source), written(target)) for source, target in TREES]
    store = packing.store(brackets.as_trees(Examples.encode(pairs, VOCAB), VOCAB))
    widths = (7 * per_row, 6 * per_row) if task.encoder else (12 * per_row,)
    return packing.Packer(widths).pack(store, np.arange(3).reshape(-1, per_row))


def log_probs(task, params, per_row=1):
    return jax.jit(task.predict)(params, batch(task, per_row)).log_prob.ravel()


def gru(new, old, h):
    r, z = expit(new + old)[: 2 * WIDTH].reshape(2, -1)
    return (1 - z) * np.tanh(new[-WIDTH:] + r * old[-WIDTH:]) + z * h


def step(cell, p, x, h, c):
    new, old = x @ p["input_0"] + p["bias_0"], h @ p["recurrent_0"]
    if cell == "gru":
        return gru(new, old + p["recurrent_bias_0"], h), c
    if cell == "unsquashed_gru":
        r, z, v = expit(new[:-WIDTH] + old).reshape(3, -1)
        return z * h + v * np.tanh(new[-WIDTH:] + (r * h) @ p["reset_0"]), c
    i, f, g, o, *masters = (new + old).reshape(-1, WIDTH)
    i, f, g = expit(i), expit(f), np.tanh(g)
    if cell == "squashed_lstm":
        c = (f * c + i * g) / (f + i)
    else:
        forget, write = softmax(masters[0]).cumsum(), 1 - softmax(masters[1]).cumsum()
        c = forget * (f * write + 1 - write) * c + write * (i * forget + 1 - forget) * g
    return expit(o) * np.tanh(c), c


def encode(cell, p, words):
    h, c, outputs = np.zeros(WIDTH), np.zeros(WIDTH), []
    for word in words:
        h, c = step(cell, p, p["embedding"][word], h, c)
        outputs.append(h)
    return h, c, np.array(outputs)


def decode(cell, params, target, h, c=None, memory=None, is_forced=True):
    """With McCoy's ReLU. `memory` has a row for each slot of his attention."""
    p, word, total = params["decoder"], START, 0
    for label in [*target, END]:
        x = p["embedding"][word]
        if memory is not None:
            weights = softmax(
                (h @ p["query"] + x @ p["word_query"] + p["query_bias"])[: len(memory)]
            )
            x = x @ p["word"] + weights @ memory @ p["context"] + p["mix_bias"]
        h, c = step(cell, p, np.maximum(x, 0), h, c)
        scores = log_softmax(h @ params["output"] + params["output_bias"])
        total, word = total + scores[label], label if is_forced else scores.argmax()
    return total


@pytest.mark.parametrize("cell", ["onlstm", "squashed_lstm", "unsquashed_gru"])
def test_a_cell_follows_its_equations(cell):
    task, params = made(cell=cell, decoder_relu=True)
    expected = [
        decode(cell, params, leaves(target), *encode(cell, params["encoder"], leaves(source))[:2])
        for source, target in TREES
    ]
    tiny.assert_close(log_probs(task, params), np.array(expected), 1e-4)


def test_a_coin_decides_whether_the_decoder_reads_its_own_words_and_empty_slots_take_weight():
    recipe = {"train.teacher_forcing": 0.7, "train.loss": "sum"}
    task, params = made(cell="gru", attention="location", attention_slots=8, **recipe)
    expected = np.zeros(2)
    for source, target in TREES:
        h, _, outputs = encode("gru", params["encoder"], leaves(source))
        memory = np.pad(outputs, [(0, 8 - len(outputs)), (0, 0)])
        expected -= [
            decode("gru", params, leaves(target), h, None, memory, f) for f in (True, False)
        ]
    keys = jax.random.split(jax.random.key(0), 400)
    losses = jax.jit(jax.vmap(lambda key: task.loss(params, batch(task), key)))(keys)
    forced, free = np.isclose(losses[:, None], expected, rtol=1e-4).mean(axis=0)
    assert forced + free == pytest.approx(1) and 0.6 < forced < 0.8


def merge(p, tree):
    if isinstance(tree, str):
        return p["embedding"][leaves(tree)[0]]
    left, right = (merge(p, child) for child in tree)
    gates = expit(np.hstack([left, right]) @ p["gates"] + p["gates_bias"]).reshape(5, -1)
    candidate = (
        np.hstack([gates[0] * left, gates[1] * right]) @ p["candidate"] + p["candidate_bias"]
    )
    return gates[2] * left + gates[3] * right + gates[4] * np.tanh(candidate)


def branch(params, tree, h):
    if isinstance(tree, str):
        return log_softmax(h @ params["output"] + params["output_bias"])[leaves(tree)[0]]
    p = params["decoder"]
    news, olds = p["bias"].reshape(2, -1), (h @ p["children"] + p["recurrent_bias"]).reshape(2, -1)
    return sum(branch(params, tree[n], gru(news[n], olds[n], h)) for n in (0, 1))


@pytest.mark.parametrize(
    ("parts", "shape"),
    [("both", "true"), ("both", "right_branching"), ("encoder", "true"), ("decoder", "true")],
)
def test_unequal_trees_in_one_batch_are_each_as_alone(parts, shape):
    task, params = made(cell="tree_gru", tree_parts=parts, trees=shape, decoder_relu=True)
    expected = []
    for pair in TREES:
        source, target = map(right_branching, pair) if shape != "true" else pair
        p = params["encoder"]
        root = encode("gru", p, leaves(source))[0] if parts == "decoder" else merge(p, source)
        is_flat = parts == "encoder"
        expected.append(
            decode("gru", params, leaves(target), root) if is_flat else branch(params, target, root)
        )
    tiny.assert_close(log_probs(task, params), np.array(expected), 1e-4)


def test_a_module_is_told_each_constituent():
    gaps = np.array([[0, *brackets.gaps("[ [ a b ] c ] [ d e f ]".split()), 0]])
    found = np.argwhere(trees.constituents(gaps)[0]).tolist()
    assert found == [[1, 2], [1, 3], [1, 6], [4, 6], [5, 6]]


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("lm_form", {"positions": "rotary", "norm": "pre", "embeddings": "tied"}),
        ("seq2seq_form", {"positions": "learned", "norm": "post", "embeddings": "untied"}),
        ("seq2seq_form", {"objective": "cloze", "positions": "none"}),
    ],
)
def test_a_variant_packs_and_decodes_as_one_pass_over_one_example_does(name, keys):
    task, params = made(name, heads=1, ff_width=8, **keys)
    assert ("output" in params) == (keys.get("embeddings") != "tied")
    assert ("decoder_norm" in params) == (keys.get("norm") == "pre")
    tiny.assert_close(log_probs(task, params, 3), log_probs(task, params), 1e-4)
    said = jax.jit(task.decode, static_argnums=2)(params, np.array([[0, START, 3, 5, 3]]), 3)[0]
    examples = packing.store(Examples.from_ids([([3, 5, 3], said.tolist())]))
    whole = packing.Packer((4, 3) if task.encoder else (7,)).pack(examples, np.zeros((1, 1), int))
    length = [*said.tolist(), END].index(END) + 1
    tiny.assert_equal(jax.jit(task.fill)(params, whole)[0, -4:-1][:length], said[:length])


def test_rotary_scores_depend_on_distance_alone():
    query, key = np.random.default_rng(0).normal(size=(2, 1, 1, 1, 8))

    def score(here, there):
        turned = (layers.rotate(x, np.array([[n]])) for x, n in ((query, here), (key, there)))
        return float(np.vdot(*turned))

    assert score(9, 4) == pytest.approx(score(5, 0), abs=1e-5)
    assert score(9, 4) != pytest.approx(score(9, 5), abs=1e-2)
