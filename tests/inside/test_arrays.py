"""Hidden states and attention, against the NumPy reference."""

import numpy as np
import pytest
from scipy.special import softmax

import hierjax
from hierjax.data.corpus import Examples
from hierjax.data.pairs import Pair
from hierjax.data.vocab import START
from hierjax.errors import InputError
from tests import tiny
from tests.marks import slow
from tests.models import reference

PAIRS = [
    Pair("the newt does sleep . QUEST", "does the newt sleep ?"),
    Pair("my yaks who do sleep don't swim . DECL", "my yaks"),
]
SOURCES, TARGETS = ([pair[side] for pair in PAIRS] for side in (0, 1))


def first_head(kernel, x, causal):
    query, key, _ = (part[:, :8] for part in np.split(x @ kernel, 3, axis=1))
    scores = query @ key.T / np.sqrt(8)
    return softmax(np.where(np.tri(len(x)) + (not causal), scores, -np.inf), axis=1)


def test_a_language_model_matches_the_reference():
    made, params = tiny.model("lm_form")
    examples, inspector = Examples.encode(PAIRS, made.corpus.vocab), tiny.inspector(made, params)
    (hidden,), (weights,) = (
        f(examples, "decoder") for f in (inspector.hidden_states, inspector.attention)
    )
    for item in range(2):
        ids = [START, *np.concatenate(examples.pair(item))]
        states = hidden[item, :, : len(ids)]
        tiny.assert_close(states[0], reference.embed(params["embedding"]["table"], ids), 1e-4)
        logits = reference.dense(params["output"], states[2])
        tiny.assert_close(logits, reference.language_model(params, 2, ids), 1e-4)
        kernel = params["decoder_1"]["attention"]["query_key_value"]["kernel"]
        own = weights[item, 1, 0, : len(ids), : len(ids)]
        tiny.assert_close(own, first_head(kernel, states[1], causal=True), 1e-4)
        assert not hidden[item, :, len(ids) :].any() and not weights[item, :, :, len(ids) :].any()


def test_an_encoder_decoder_matches_the_reference():
    made, params = tiny.model("seq2seq_form")
    examples, inspector = Examples.encode(PAIRS, made.corpus.vocab), tiny.inspector(made, params)
    source, target = examples.pair(0)
    top = inspector.hidden_states(examples, "decoder")[0, 0, 2]
    logits = top @ params["embedding"]["table"].T + params["output_bias"]
    tiny.assert_close(logits, reference.encoder_decoder(params, 2, source, [START, *target]), 1e-4)

    layer, words = params["encoder_1"], slice(len(source))
    x = reference.norm(
        layer["attention_norm"], inspector.hidden_states(examples, "encoder")[0, 0, 1, words]
    )
    expected = first_head(layer["attention"]["query_key_value"]["kernel"], x, causal=False)
    tiny.assert_close(inspector.attention(examples, "encoder")[0, 0, 1, 0, words, words], expected)
    cross = inspector.attention(examples, "cross")[0, 0]
    tiny.assert_close(cross[..., words].sum(axis=-1), np.ones(cross.shape[:-1]))


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        slow("lm_form", {"model.cell": "lstm"}),
        ("seq2seq_form", {"model.cell": "gru", "model.attention": "location"}),
    ],
)
def test_recurrent_models_can_be_looked_into(name, changes, tmp_path):
    settings = tiny.SETTINGS | changes | {"seeds": 0, "train.steps": 2}
    del settings["model.heads"], settings["model.ff_width"]
    run = hierjax.load(hierjax.train(name, tmp_path / "run", settings))
    hidden, short = run.hidden_states(SOURCES), len(run.tokens(SOURCES[0]))
    assert hidden.shape == (1, 2, 2, len(run.tokens(SOURCES[1])), 16)
    tiny.assert_close(hidden[:, :1, :, :short], run.hidden_states(SOURCES[:1]))
    if name == "lm_form":
        with pytest.raises(InputError, match="Use hidden_states"):
            run.attention(SOURCES)
    else:
        weights = run.attention(SOURCES, TARGETS)[0, 0, 0, 0]
        tiny.assert_close(weights[:, :short].sum(axis=-1), np.ones(6))
    metrics = set(hierjax.analyze(run.path, size=4).metric)
    assert "probe" in metrics and "tree_score" not in metrics
    assert ("attention_main" in metrics) == (name != "lm_form")


def test_arrays_are_by_seed_and_tokens_name_their_positions(tiny_run):
    run = hierjax.load(tiny_run)
    tokens = run.tokens(SOURCES[0], TARGETS[0])
    assert tokens[1:] == f"{SOURCES[0]} {TARGETS[0]}".split()
    hidden = run.hidden_states(SOURCES, TARGETS)
    assert hidden.shape == (2, 2, 2, len(tokens), 16)
    assert run.attention(SOURCES, TARGETS).shape == (2, 2, 1, 2, len(tokens), len(tokens))
    tiny.assert_close(hierjax.load(tiny_run, seeds=3).hidden_states(SOURCES, TARGETS), hidden[1:])
    for call, cause in (
        (lambda: run.hidden_states(SOURCES, part="encoder"), "no part 'encoder'"),
        (lambda: run.hidden_states([]), "no sources"),
        (lambda: run.attention(["the gnu QUEST"]), "gnu"),
        (lambda: run.at(seeds=[1]), "no seed 1"),
        (lambda: run.at(step=6), "Choose from 0, 12"),
    ):
        with pytest.raises(InputError, match=cause):
            call()
