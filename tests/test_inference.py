"""Decoding in blocks gives the plain greedy outputs, however it is cut up."""

import functools

import jax
import numpy as np
import pytest

from hierjax.data.corpus import Examples
from hierjax.data.vocab import END, PAD, START
from hierjax.models.decoding import UNKNOWN
from hierjax.sequences import inference
from hierjax.training.layout import Layout
from hierjax.training.seeds import Ensemble, SeedAxis
from hierjax.training.trainer import Trainer
from tests import tiny

LIMIT = 14
MODELS = {
    "lm": ("lm_form", {}),
    "seq2seq": ("seq2seq_form", {}),
    "prefix": ("lm_form", {"model.objective": "prefix"}),
    "gru": ("seq2seq_form", {"model.cell": "gru", "model.attention": "location"}),
}


@functools.cache
def half_trained(kind):
    """Three seeds whose outputs vary in length, with sources and their plain outputs."""
    experiment = tiny.experiment(*MODELS[kind])
    trainer = Trainer(experiment.learner, [0, 1, 2], Layout(jax.devices()[:1], 1))
    trainer.advance(150)
    params_S, train = trainer.params(), experiment.corpus.splits["train"]
    sources = [train.pair(index)[0] for index in range(40)]
    prompts = np.array([[PAD] * (20 - len(s)) + [START, *s] for s in sources], np.int32)
    decode = jax.jit(experiment.task.decode, static_argnums=2)
    own = (jax.tree.map(lambda x, seed=seed: x[seed], params_S) for seed in range(3))
    expected = np.stack([decode(params, prompts, LIMIT) for params in own])
    assert len(np.unique((expected != END).sum(axis=-1))) > 2
    return experiment, params_S, sources, expected


def ensemble(params_S, devices=2, per_device=1, **more):
    axis = SeedAxis(3, Layout(jax.devices()[:devices], per_device, **more))
    return Ensemble(axis, axis.split(params_S))


def blocks_run(models):
    calls = []
    models.poll = lambda: calls.append(1)
    return calls


@pytest.mark.parametrize("kind", MODELS)
def test_any_known_beginnings_give_the_same_outputs(kind, monkeypatch):
    experiment, params_S, sources, expected = half_trained(kind)
    monkeypatch.setattr(inference, "block_tokens", lambda: 64)
    decoder = inference.Decoder(experiment.task, sources, LIMIT)
    models = ensemble(params_S, *((1, 2) if kind == "lm" else (2, 1)))
    np.testing.assert_array_equal(decoder(models), expected)

    counts = np.random.default_rng(0).integers(0, LIMIT + 1, (3, len(sources), 1))
    counts[1] = LIMIT  # A seed with nothing to do.
    known = inference._ended(np.where(np.arange(LIMIT) < counts, expected, UNKNOWN))
    np.testing.assert_array_equal(decoder(models, known), expected)

    calls = blocks_run(models)
    np.testing.assert_array_equal(decoder(models, expected), expected)
    assert not calls


def test_a_block_leaves_a_slow_row_and_never_loses_a_word():
    experiment, params_S, sources, expected = half_trained("lm")
    lengths = (expected[0] != END).sum(axis=-1)
    quick, slow = lengths.argmin(), lengths.argmax()
    decoder = inference.Decoder(experiment.task, sources, LIMIT)
    items = np.array([slow, *[quick] * 39])
    drafts = decoder._drafts(items, np.full((40, LIMIT), UNKNOWN), 40, may_leave=True)
    params = jax.tree.map(lambda x: x[0], params_S)
    tokens = jax.jit(experiment.task.complete, static_argnums=2)(params, drafts, 4)
    said = np.asarray(tokens[0, drafts.stops[0] - LIMIT : drafts.stops[0]])
    count = (said != UNKNOWN).sum()
    assert lengths[quick] < count < lengths[slow]
    np.testing.assert_array_equal(said[:count], expected[0, slow, :count])


@pytest.mark.parametrize("kind", ["lm", "seq2seq"])
def test_teacher_forcing_shows_how_greedy_outputs_begin(kind):
    experiment, params_S, sources, expected = half_trained(kind)
    # The first seed's outputs, cut short or lengthened for some, so that errors come anywhere.
    said = [row[row != END].tolist() for row in expected[0]]
    targets = [(words, words[:3], [*words[:9], 5])[n % 3] for n, words in enumerate(said)]
    examples = Examples.from_ids(zip(sources, targets, strict=True))
    scores = inference.Scorer(experiment.task, examples, [np.arange(40)])(ensemble(params_S))
    known = inference.known_outputs(targets, scores, LIMIT)
    np.testing.assert_array_equal(np.where(known == UNKNOWN, expected, known), expected)
    assert (known[0, ::3] != UNKNOWN).all()
    assert ((known[0, 1::3] != UNKNOWN).sum(axis=-1) >= 4).all()
    assert (known == UNKNOWN).any()


def test_blocks_shrink_until_the_compiler_says_that_they_fit():
    experiment, params_S, sources, expected = half_trained("lm")
    examples = Examples.from_ids((source, source) for source in sources)
    scorer = inference.Scorer(experiment.task, examples, [np.arange(40)])
    decoder = inference.Decoder(experiment.task, sources, LIMIT)
    roomy, tight = (ensemble(params_S, 1, 3, room=room) for room in (1e9, 3e5))
    few, many = blocks_run(roomy), blocks_run(tight)
    tiny.assert_close(scorer(tight), scorer(roomy), 1e-4)
    assert len(many) > len(few) == 1

    many.clear()
    np.testing.assert_array_equal(decoder(tight), expected)
    assert len(many) > 1


def test_only_the_last_evaluation_shows_its_progress(hierjax_command, tmp_path, monkeypatch):
    from hierjax.training import progress

    monkeypatch.setattr(progress, "_BRIEF_SECONDS", 0)
    err = hierjax_command(*tiny.command(tmp_path)).err
    assert (err.count("last evaluation: scoring"), "last evaluation: decoding" in err) == (1, True)


@pytest.mark.parametrize("patience", [0, 2])
def test_the_time_left_is_a_bound_if_seeds_may_stop_early(hierjax_command, tmp_path, patience):
    err = hierjax_command(*tiny.command(tmp_path), f"--config.stop.patience={patience}").err
    assert " left, " in err and ("[at most " in err) == bool(patience)
