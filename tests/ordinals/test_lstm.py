import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import pytest

from hierjax import config
from hierjax.core.study import build_experiment, load_data
from hierjax.training import optimizer
from hierjax.training.trainer import Trainer
from tests import tiny


def experiment(**changes):
    settings = {"seeds": "4", "data.name": "interpolation", "data.train_size": 30} | changes
    cell = config.load("lstm_ordinals", settings).points[""]
    return build_experiment(cell, load_data(cell.data))


def plain_inputs(drawn):
    """Written out from the paper's description, without `Encoding`."""
    words = "second third fourth fifth sixth seventh blue green red ball".split()
    inputs = np.zeros((len(drawn), 4, 74), np.float32)
    for row, (question, _) in zip(inputs, drawn, strict=True):
        for step, word in enumerate(str(question).split()[:3]):
            row[step, words.index(word)] = 1
        for slot, colour in enumerate(question.picture):
            row[3, [10 + 8 * slot + colour, 17 + 8 * slot]] = 0.25
    return inputs


def test_the_shortcut_gives_the_loss_and_gradients_of_flaxs_lstm():
    made = experiment(**{"model.width": 6})
    rng, drawn = np.random.default_rng(0), made.trials[4]["train"]
    params = jax.tree.map(
        lambda x: rng.normal(0, 0.7, x.shape).astype(np.float32), made.learner.state_shapes.params
    )
    labels = np.array([label - 1 for _, label in drawn])
    weights = len(labels) / len(set(labels)) / (labels[:, None] == labels).sum(axis=1)

    def plain(params):
        cell, parts = {}, (jnp.split(params[n], 4, -1) for n in ("kernel", "recurrent", "bias"))
        for gate, kernel, recurrent, bias in zip("ifgo", *parts, strict=True):
            cell |= {
                f"i{gate}": {"kernel": kernel},
                f"h{gate}": {"kernel": recurrent, "bias": bias},
            }
        outputs = nn.RNN(nn.LSTMCell(6)).apply({"params": {"cell": cell}}, plain_inputs(drawn))
        log_probs = jax.nn.log_softmax(outputs[:, -1] @ params["readout"] + params["readout_bias"])
        return -(log_probs[np.arange(len(labels)), labels] * weights).mean()

    batch = jax.tree.map(lambda x: x[0], made.arrays["train"])
    ours = jax.jit(jax.value_and_grad(made.task.loss))(params, batch, None)
    tiny.assert_close(ours, jax.jit(jax.value_and_grad(plain))(params))


def test_initial_weights_are_kerass():
    made = experiment(**{"data.name": "ambiguous"})
    params = jax.device_get(jax.jit(made.learner.init)(0).params)
    assert made.learner.parameter_count == 4 * 100 * (57 + 100 + 1) + 9 * 101
    assert params["bias"].tolist() == [0] * 100 + [1] * 100 + [0] * 200
    np.testing.assert_allclose(params["recurrent"] @ params["recurrent"].T, np.eye(100), atol=1e-5)
    for name, fans in (("kernel", 457), ("readout", 109)):
        assert abs(params[name]).max() == pytest.approx((6 / fans) ** 0.5, rel=0.02)


def test_adam_follows_kerass_formula():
    adam = optimizer.build(config.load("lstm_ordinals").points[""].train)
    params = np.zeros(3, np.float32)
    state, mean, square = adam.init(params), 0, 0
    for step in range(1, 5):
        gradient = np.array([1e-7, -3e-6 * step, 50], np.float32)  # Epsilon shows; nothing clips.
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        rate = 1e-3 * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step)
        change, state = adam.update(gradient, state, params)
        np.testing.assert_allclose(change, -rate * mean / (square**0.5 + 1e-7), rtol=1e-4)


@pytest.mark.parametrize("batch_size", [0, 8])
def test_a_simulation_does_not_depend_on_the_others(batch_size):
    def scores(**changes):
        made = experiment(**{"model.width": 6, "train.batch_size": batch_size} | changes)
        trainer = Trainer(made.learner, made.seeds, made.layout)
        trainer.advance(9)
        losses = made.evaluator()(trainer.models(), True).metrics["test", "loss"]
        return dict(zip(made.seeds, losses, strict=True))

    together = scores(seeds="1,4,9", **{"layout.devices": 1, "layout.seeds_per_device": 2})
    assert len(set(together.values())) == 3
    assert scores()[4] == pytest.approx(together[4], rel=1e-5)


def test_the_pytorch_baseline_makes_the_same_updates():
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_lstm

    made = experiment(seeds="0")
    trainer = Trainer(made.learner, made.seeds, made.layout)
    start = {name: torch.tensor(x[0].T) for name, x in trainer.state().params.items()}
    theirs = torch_lstm.Training(made.config, made.simulations, {"device": "cpu", "core": 0})
    names = {"weight_ih_l0": "kernel", "weight_hh_l0": "recurrent", "bias_ih_l0": "bias"}
    theirs.lstm.load_state_dict({key: start[name] for key, name in names.items()}, strict=False)
    theirs.readout.load_state_dict({"weight": start["readout"], "bias": start["readout_bias"]})
    trainer.advance(100)
    losses = [theirs.update().item() for _ in range(100)]
    assert losses[-1] < 0.9 * losses[0]
    assert trainer.mean_loss()[0] == pytest.approx(np.mean(losses), rel=1e-4)
