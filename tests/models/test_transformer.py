import dataclasses
import functools

import flax
import jax
import numpy as np
import pytest

from hierjax import config
from hierjax.data import packing
from hierjax.data.corpus import Corpus
from hierjax.data.vocab import END, PAD, START
from hierjax.models import layers
from hierjax.sequences.experiment import SequenceExperiment
from hierjax.studies.questions import examples
from tests import tiny
from tests.models import reference

both_models = pytest.mark.parametrize("name", ["lm_meaning", "seq2seq_meaning"])


def first_batch(experiment):
    dataset = experiment.learner.dataset
    indices = dataset.order(0, 0, 1)[0]
    assert indices.shape[1] > 1, "the rows must really be packed"
    return indices, jax.jit(dataset.batch)(dataset.arrays, indices)


def variant(task, **changes):
    spec = dataclasses.replace(task.model.spec, **changes)
    return dataclasses.replace(task, model=task.model.clone(spec=spec))


@both_models
def test_packed_scores_are_those_of_an_independent_model_on_single_examples(name):
    experiment, params = tiny.model(name)
    indices, batch = first_batch(experiment)
    scores = jax.jit(experiment.task.predict)(params, batch)
    choices, losses = np.array(experiment.task.choices), []
    for place, index in np.ndenumerate(indices):
        source, target = experiment.corpus.splits["train"].pair(index)
        logp, labels = reference.log_probs(params, 2, source, target)
        right, first = logp[np.arange(len(labels)), labels], logp[-len(target) - 1]
        losses += list(-right)
        assert scores.loss_sum[place] == pytest.approx(-right.sum(), rel=1e-4)
        assert scores.loss_count[place] == len(labels)
        assert scores.log_prob[place] == pytest.approx(right[-len(target) - 1 :].sum(), rel=1e-4)
        assert scores.first_word[place] == first.argmax()
        assert scores.first_choice[place] == choices[first[choices].argmax()]
    loss = jax.jit(variant(experiment.task, dropout=0.0).loss)(params, batch, jax.random.key(0))
    assert loss == pytest.approx(np.mean(losses), rel=1e-4)


@both_models
def test_packed_equals_unpacked_in_loss_and_gradients(name):
    experiment, params = tiny.model(name)
    indices, packed = first_batch(experiment)
    one_a_row = packing.Packer(tuple(experiment.deal.sizes.max(axis=0).tolist()))
    unpacked = jax.jit(one_a_row.pack)(experiment.learner.dataset.arrays, indices.reshape(-1, 1))
    step = jax.jit(jax.value_and_grad(variant(experiment.task, dropout=0.0).loss))
    key = jax.random.key(0)
    tiny.assert_close(step(params, packed, key), step(params, unpacked, key))


@both_models
def test_a_token_affects_only_what_follows_it_in_its_own_example(name):
    experiment, params = tiny.model(name)
    _, batch = first_batch(experiment)
    logits = jax.jit(functools.partial(experiment.task.model.apply, {"params": params}))
    segments, positions = np.array(batch.inputs.segments), np.array(batch.inputs.positions)
    in_example = (segments == 2) & (np.arange(len(segments))[:, None] == 0)
    before = logits(batch.inputs, batch.source)

    def changed(rows, position):
        place = (rows.segments[0] == 2) & (rows.positions[0] == position)
        return rows._replace(tokens=rows.tokens.at[0, place.argmax()].set(END))

    after = logits(changed(batch.inputs, 3), batch.source)
    np.testing.assert_array_equal((before != after).any(axis=-1), in_example & (positions >= 3))
    if batch.source:
        after = logits(batch.inputs, changed(batch.source, 3))
        np.testing.assert_array_equal((before != after).any(axis=-1) & (segments > 0), in_example)


@both_models
def test_cached_decoding_equals_uncached(name):
    experiment, params = tiny.model(name)
    sources = [experiment.corpus.splits["train"].pair(index)[0] for index in range(0, 24, 3)]
    # With its biases, a random model says one word whatever the source.
    params = jax.tree.map_with_path(lambda path, x: x * ("bias" not in path[-1].key), params)
    # The end token takes over from a common output, so that rows stop at different times.
    said = [word for source in sources for word in reference.greedy(params, 2, source, 10)]
    rarest = min(set(said), key=lambda word: abs(said.count(word) - len(sources)))
    for path, leaf in jax.tree.leaves_with_path(params):
        if "output" in jax.tree_util.keystr(path):
            leaf[..., [END, rarest]] = leaf[..., [rarest, END]]
        elif "table" in jax.tree_util.keystr(path):
            leaf[[END, rarest]] = leaf[[rarest, END]]

    prompts = np.array([[PAD] * (20 - len(s)) + [START, *s] for s in sources], np.int32)
    outputs = jax.jit(experiment.task.decode, static_argnums=2)(params, prompts, 10)
    expected = [reference.greedy(params, 2, source, 10) for source in sources]
    assert len(set(map(len, expected))) > 1
    assert outputs.tolist() == [words + [END] * (10 - len(words)) for words in expected]


@both_models
def test_dropout_is_at_each_of_the_papers_sites_with_a_mask_of_its_own(name, monkeypatch):
    experiment, params = tiny.model(name)
    sites = []

    def record(noise, site, shape, rate):
        sites.append((site, rate))
        return np.ones(shape, bool)

    monkeypatch.setattr("hierjax.models.dropout.keep_mask", record)
    loss = functools.partial(experiment.task.loss)  # A new function, so it is traced afresh.
    jax.eval_shape(loss, params, first_batch(experiment)[1], jax.random.key(0))
    # Each stack's embeddings; and inside and after every attention and feed-forward layer.
    expected = 2 + 2 * (2 * 2 + 2 * 3) if experiment.task.encoder else 1 + 2 * 2 * 2
    assert len(set(sites)) == len(sites) == expected
    assert {rate for _, rate in sites} == {0.1}


def test_a_large_vocabulary_is_looked_up_with_the_same_result(monkeypatch):
    experiment, params = tiny.model("lm_meaning")
    batch = first_batch(experiment)[1]

    def logits():
        return jax.jit(lambda p: experiment.task.model.apply({"params": p}, batch.inputs))(params)

    by_product = logits()
    monkeypatch.setattr(layers, "_ONE_HOT_LIMIT", 0)
    tiny.assert_close(logits(), by_product)


def test_fused_projections_start_as_separate_xavier_matrices():
    experiment = tiny.experiment(changes={"model.width": 64})
    block = jax.jit(experiment.learner.init)(0).params["decoder_0"]
    for kernel, fans in (
        (block["attention"]["query_key_value"]["kernel"], 64 + 64),
        (block["feed_forward"]["hidden"]["kernel"], 64 + 24),
    ):
        assert np.abs(kernel).max() == pytest.approx(np.sqrt(6 / fans), rel=0.01)
        assert np.std(kernel) == pytest.approx(np.sqrt(2 / fans), rel=0.05)


def test_murtys_weights_differ_in_the_gain_before_the_relu_and_in_pytorchs_biases():
    def start(init):
        experiment = tiny.experiment(changes={"model.width": 64, "model.init": init})
        return flax.traverse_util.flatten_dict(jax.jit(experiment.learner.init)(0).params)

    ours, his = start("xavier"), start("murty")
    for path, values in his.items():
        if path[-1] == "bias" and not path[-2].endswith("norm"):
            fan_in = ours[*path[:-1], "kernel"].size // values.size
            assert 0.7 < np.abs(values).max() * np.sqrt(fan_in) <= 1
            assert not ours[path].any()
        else:
            gain = np.sqrt(2) if path[-2] == "hidden" else 1
            np.testing.assert_allclose(values, gain * ours[path], atol=1e-6)


@pytest.mark.parametrize(("name", "millions"), [("lm_form", 18.9), ("seq2seq_form", 25.2)])
def test_paper_size_models_have_the_papers_parameters(name, millions):
    corpus = Corpus.encode(examples.generate("form", examples.Sizes(400, 1, 1, 1, 1)))
    count = SequenceExperiment(config.load(name).points[""], corpus).learner.parameter_count
    assert count // 100_000 == round(millions * 10)
