"""Each analysis finds what was put there, and nothing where nothing was."""

import functools
import random

import jax
import numpy as np
import pytest

from hierjax import load
from hierjax.grammar.parser import parse
from hierjax.inside import english, measuring, probes, projections
from hierjax.inside.gathering import gather
from hierjax.inside.sentences import Material
from hierjax.studies.questions import syntax
from tests import tiny

NEGATIVES = ("doesn't", "don't")


@pytest.fixture(scope="module")
def material(tiny_run):
    """The run's sentences for fitting, and 300 with a relative clause on the subject."""
    fitted = gather(load(tiny_run), 1).fitted
    return Material(english.sentences(sampled(300), fitted.vocab, "QUEST"), fitted)


def sampled(count):
    rng = random.Random(0)
    grammar = syntax.grammar(syntax.SINGULAR, syntax.RC_KINDS, syntax.NO_RC)
    return [grammar.sample(rng) for _ in range(count)]


def planted(sentences, rng):
    """Three layers of noise. The second marks the main auxiliary, and the third the first."""
    states_SNLKD = rng.normal(size=(1, len(sentences.items), 3, sentences.auxiliaries.shape[1], 8))
    states_SNLKD[0, np.arange(len(sentences.items)), 1, sentences.main, 5] += 10
    states_SNLKD[0, :, 2, 0, 5] += 10
    return states_SNLKD


def test_probes_find_a_planted_feature_in_its_layer_alone(material):
    rng = np.random.default_rng(0)
    found = probes.measure(material, *(planted(part, rng) for part in material[:2]))
    chance, sure = pytest.approx(0.5, abs=0.12), pytest.approx(1, abs=0.01)
    assert found["probe"][0, :2].tolist() == [chance, sure]
    assert found["probe_transfer"][0].tolist() == [chance, sure, pytest.approx(0, abs=0.01)]
    assert found["probe_control"].tolist() == [[chance] * 3]


def test_position_alone_gets_a_probe_nowhere(material):
    states = [np.eye(20)[part.auxiliaries][None, :, None] for part in material[:2]]
    assert [score.item() for score in probes.measure(material, *states).values()] == [0.5] * 3


def test_the_control_task_is_solved_by_remembering_words(material):
    def pairs(sentences):
        places_NK = sentences.auxiliaries.clip(0)
        return sentences.ids(places_NK - 1) * 1000 + sentences.ids(places_NK)

    kinds = np.unique(pairs(material.fitted))
    states = [(pairs(part)[..., None] == kinds)[None, :, None] * 1.0 for part in material[:2]]
    assert probes.measure(material, *states)["probe_control"] > 0.9


def test_probes_are_fitted_to_other_sentences_in_which_no_place_is_always_right(tiny_run):
    held_out, fitted, _ = gather(load(tiny_run), 12)
    gen = [record["source"] for record in load(tiny_run).folder.predictions("gen")]
    assert [" ".join([*item.words, "QUEST"]) for item in held_out.items] == gen
    assert not {(*one.words,) for one in held_out.items} & {(*one.words,) for one in fitted.items}
    shapes = zip(fitted.main.tolist(), (fitted.auxiliaries >= 0).sum(axis=1).tolist(), strict=True)
    assert set(shapes) == {(1, 2), (1, 3), (0, 2)}


@functools.cache
def blank(name):
    """A Transformer whose layers pass each word on unchanged, and its experiment."""
    made, params = tiny.model(name)
    return made, jax.tree.map_with_path(
        lambda path, x: np.full_like(x, path[-1].key == "scale"), params
    )


def copier(name):
    """In its second layer, the second head finds a negative auxiliary and says it."""
    made, params = blank(name)
    params = jax.tree.map(np.copy, params)
    one, other = made.corpus.vocab.encode(" ".join(NEGATIVES))
    table = params["embedding"]["table"]
    table[:, 2] = table[one, 0] = table[other, 1] = 100
    if name == "lm_form":
        attention = params["decoder_1"]["attention"]
        query, key, value = np.split(attention["query_key_value"]["kernel"], 3, axis=1)
        params["output"]["kernel"][[0, 1], [one, other]] = 1
    else:
        attention = params["decoder_1"]["cross_attention"]
        query = attention["query"]["kernel"]
        key, value = np.split(attention["key_value"]["kernel"], 2, axis=1)
    query[2, 8] = key[[0, 1], 8] = 10
    value[[0, 1], [8, 9]] = 1
    attention["out"]["kernel"][[8, 9], [0, 1]] = 1000
    return made, params


def measured(made, params, trees, names):
    held_out = english.sentences(trees, made.corpus.vocab, "QUEST")
    columns = measuring.measure(tiny.inspector(made, params), Material(held_out, None), [0], names)
    return {column[1:]: column.values[0] for column in columns}


def trees_of(*sentences):
    return [parse(syntax.grammar(), sentence.split()) for sentence in sentences]


@pytest.mark.parametrize(("name", "part"), [("lm_form", "decoder"), ("seq2seq_form", "cross")])
def test_a_head_that_was_built_to_front_an_auxiliary_is_found(name, part):
    made, params = copier(name)
    main_is_negative = trees_of(
        "the newt who does sleep doesn't swim .",
        "my yaks who the newt does admire don't admire the yak .",
    )
    found = measured(made, params, main_is_negative, ["attention", "masking"])
    assert found["first_word", "", None, None] == 1
    for (metric, *head), value in found.items():
        is_built = head == [part, 2, 2]
        if metric == "masked_first_word":
            assert value == -is_built
        elif metric == "masked_margin":
            assert value < -1 if is_built else value == 0
        elif metric == "attention_main":
            first = found["attention_first", *head]
            assert (value, first) == pytest.approx((1, 0) if is_built else (value, value), abs=1e-3)

    first_is_negative = trees_of(
        "the newt who doesn't sleep does swim .",
        "my yaks who the newt doesn't admire do admire the yak .",
    )
    found = measured(made, params, first_is_negative, ["attention"])
    assert found["first_word", "", None, None] == 0
    assert found["attention_first", part, 2, 2] == pytest.approx(1, abs=1e-3)


def test_constituents_are_those_of_the_sentence():
    (tree,) = trees_of("the newt who does sleep doesn't admire my yak .")
    expected = {(0, 9), (0, 5), (0, 2), (2, 5), (3, 5), (5, 9), (6, 9), (7, 9)}
    assert english.bracketing(tree).constituents == expected


def test_tree_projections_recover_a_planted_tree(material):
    trees, rng = material.held_out.bracketings, np.random.default_rng(0)
    spans = projections.spans(trees)
    is_closed = np.array([b - a == 1 or (a, b) in trees[n].constituents for n, a, b, _ in spans])
    within, elsewhere = rng.normal(size=(2, len(spans), 256))
    alone = np.stack([np.where(is_closed[:, None], within, elsewhere), elsewhere])
    found = projections.measure(trees, np.stack([within] * 2), alone, [0, 1])
    chance = projections.baselines(trees)["random"]
    assert found["bracket_f1"].tolist() == [1, pytest.approx(chance, abs=0.04)]
    assert (
        found["tree_excess"][0] > 1 and abs(found["tree_excess"][1]) < 0.03 < found["tree_score"][1]
    )


@pytest.mark.parametrize("name", ["lm_form", "seq2seq_form"])
def test_a_model_that_reads_no_context_has_no_tree(name, material):
    trees = sampled(60)
    found = measured(*blank(name), trees, ["trees"])
    trees = list(map(english.bracketing, trees))
    assert found["tree_score", "", None, None] == pytest.approx(0, abs=1e-3)
    chance = projections.baselines(trees)["random"]
    assert found["bracket_f1", "", None, None] == pytest.approx(chance, abs=0.07)


@pytest.mark.parametrize("name", ["lm_form", "seq2seq_form"])
def test_a_span_alone_hears_of_its_context_only_below_the_threshold(name):
    made, params = tiny.model(name)
    trees = trees_of("the newt who does sleep does swim .", "my yak who does sleep doesn't eat .")
    examples = english.sentences(trees, made.corpus.vocab, "QUEST").examples
    spans = np.array([(0, 2, 5, 7), (1, 2, 5, 7), (0, 0, 7, 7)])
    inspector = tiny.inspector(made, params)
    (within,), (alone,) = inspector.span_vectors(examples, spans, 0)
    tiny.assert_close((alone[0], alone[2]), (alone[1], within[2]), 1e-4)
    assert abs(within[0] - within[1]).max() > 0.01
    (alone,) = inspector.span_vectors(examples, spans, 1)[1]
    assert abs(alone[0] - alone[1]).max() > 0.01
