"""An experiment that is small enough for tests."""

import functools
import json

import jax
import numpy as np

from hierjax import config
from hierjax.core.study import load_data
from hierjax.sequences.experiment import SequenceExperiment
from hierjax.sequences.inspection import Inspector
from hierjax.storage.runs import RunFolder
from hierjax.training.checkpoints import Reader
from hierjax.training.layout import Layout
from hierjax.training.seeds import Ensemble, SeedAxis

SETTINGS = {
    "seeds": "0,3",
    "data.train_size": 240,
    "data.dev_size": 10,
    "data.test_size": 20,
    "data.gen_size": 12,
    "data.gen_two_rc_size": 6,
    "model.layers": 1,
    "model.width": 16,
    "model.heads": 2,
    "model.ff_width": 24,
    "train.steps": 12,
    "train.batch_size": 8,
    "train.learning_rate": 0.01,
    "train.warmup_steps": 2,
    "eval.every": 4,
    "eval.size": 8,
    "checkpoint.every": 6,
}


def flags(changes=None):
    return [f"--config.{key}={value}" for key, value in (SETTINGS | (changes or {})).items()]


def command(workdir, changes=None, name="lm_form"):
    return ["train", f"--config={name}", f"--workdir={workdir}", *flags(changes)]


def experiment(name="lm_form", changes=None):
    settings = config.load(name, SETTINGS | (changes or {})).points[""]
    return SequenceExperiment(settings, load_data(settings.data))


@functools.cache
def model(name):
    """An experiment with two layers, and parameters in which even the biases matter."""
    made = experiment(name, {"model.layers": 2})
    rng = np.random.default_rng(0)
    shapes = made.learner.state_shapes.params
    return made, jax.tree.map(lambda x: rng.normal(0, 0.4, x.shape).astype(np.float32), shapes)


def inspector(made, params):
    """Of one seed with these parameters."""
    axis = SeedAxis(1, Layout(jax.devices()[:1], 1))
    groups = axis.split(jax.tree.map(lambda x: x[None], params))
    return Inspector(made.learner.task, Ensemble(axis, [axis.rest(group) for group in groups]))


def metrics(folder):
    return [json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()]


def final_state(folder):
    run = RunFolder(folder)
    saved = Reader(run.saves, run.last_checkpoint(), config.parse_seeds(run.config().seeds))
    return saved.state(_state_shapes())


@functools.cache
def _state_shapes():
    return experiment().learner.state_shapes


def assert_same_run(folder, expected):
    for name in ("metrics.jsonl", "predictions/gen.jsonl"):
        assert (folder / name).read_text() == (expected / name).read_text()
    assert_equal(final_state(folder), final_state(expected))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_close(actual, expected, tolerance=1e-5):
    check = functools.partial(np.testing.assert_allclose, rtol=10 * tolerance, atol=tolerance)
    jax.tree.map(check, actual, expected)


def assert_equal(actual, expected):
    jax.tree.map(np.testing.assert_array_equal, actual, expected)
