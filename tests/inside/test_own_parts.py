"""Looking inside a user's module, and a model of a user's grammar."""

from pathlib import Path

import flax.linen as nn
import jax.numpy as jnp
import pytest

import hierjax
from hierjax.errors import InputError
from hierjax.models import watching
from tests import tiny

EXAMPLES = Path(__file__).parents[2] / "examples"


class Step(nn.Module):
    def __call__(self, x):
        self.sow("intermediates", "hidden", x + 1)
        return x + 1


class Counter(nn.Module):
    @nn.compact
    def __call__(self, x):
        for _ in range(12):  # The name Step_10 sorts before Step_2.
            x = Step()(x)
        return x


def test_layers_stay_in_the_order_in_which_they_were_recorded():
    record = watching.watch(Counter(), {}, jnp.zeros((1, 1, 1)))
    assert record.hidden["decoder"].ravel().tolist() == list(range(1, 13))


def test_a_module_on_a_grammar_gets_the_analyses_that_its_records_allow(tmp_path):
    keys = {key: value for key, value in tiny.SETTINGS.items() if "two_rc" not in key}
    keys |= {"data.name": "grammar", "data.grammar.front": "Modal", "data.gen_size": 40}
    keys |= {"data.grammar.file": EXAMPLES / "grammar/german.pcfg", "seeds": "0"}
    keys |= {"model.module": f"{EXAMPLES}/model/convolution.py:Convolutions"}
    run = hierjax.load(hierjax.train("lm_form", tmp_path, keys))

    source = run.predictions.source[0]
    assert run.hidden_states([source]).shape == (1, 1, 2, len(run.tokens(source)), 16)
    assert {"probe", "first_word"} <= set(hierjax.analyze(run.path).metric)
    with pytest.raises(InputError, match="attention does not apply: the module records no"):
        hierjax.analyze(run.path, only=["attention"])
