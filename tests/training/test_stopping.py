import json

import jax
import numpy as np
import pytest

import hierjax
from hierjax.training import stopping
from hierjax.training.layout import Layout
from hierjax.training.trainer import Trainer
from tests import tiny

# So high a rate makes the dev scores jump about, and seeds stop at different steps.
EARLY = {"seeds": "0-4", "stop.patience": 2, "stop.every": 2, "train.steps": 60}
EARLY |= {"train.learning_rate": 0.1}


def seed_row(tree, index):
    return jax.tree.map(lambda x: x[index], tree)


@pytest.fixture(scope="module")
def learner():
    return tiny.experiment(changes={"train.epsilon": 1e-3}).learner


@pytest.mark.parametrize(
    ("needs_accuracy", "best", "last"),
    [(False, [6, 1, 0, 3], [6, 3, 2, 5]), (True, [2, 1, 0, 3], [4, 3, 2, 5])],
)
def test_each_seed_stops_by_its_own_scores_and_keeps_its_best(learner, needs_accuracy, best, last):
    losses = np.array([[6, 5, 4, 3, 2, 1], [1, 1, 2, 0, 0, 0], [np.nan] * 6, [3, 4, 2, 5, 5, 0]])
    accuracies = np.array([[0.5, 1, 1, 1, 1, 1], *[np.arange(6) / 6] * 3])
    trainer = Trainer(learner, range(4), Layout(jax.devices()[:1], 1))

    def validate(_):
        return tuple(table[trainer.running, trainer.step - 1] for table in (losses, accuracies))

    stopper, history = stopping.Stopper(stopping.Rule(2, needs_accuracy, validate), trainer), {}
    while trainer.step < 6 and trainer.running.any():
        trainer.advance(1)
        history[trainer.step] = trainer.state().params
        stopper.check()
    assert (stopper.best().step.tolist(), trainer.state().step.tolist()) == (best, last)
    for seed in range(4):
        kept = history[best[seed] or last[seed]]
        tiny.assert_equal(seed_row(stopper.best().params, seed), seed_row(kept, seed))


def test_stopped_seeds_are_not_computed_and_the_rest_are_not_disturbed(learner, monkeypatch):
    alone = Trainer(learner, [3], Layout(jax.devices()[:1], 1))
    alone.advance(6)
    trainer = Trainer(learner, range(8), Layout(jax.devices()[:1], 4))
    computed = []
    for running in ([0, 1, 2, 3, 4, 5, 6, 7], [1, 3, 7], [3]):
        trainer.keep(np.isin(np.arange(8), running))
        trainer.advance(2)
        computed.append(sum(len(group.seed) for group in trainer._groups))
    assert computed == [8, 4, 1]
    assert trainer.state().step.tolist() == [2, 4, 2, 6, 2, 2, 2, 4]
    tiny.assert_close(seed_row(trainer.state(), 3), seed_row(alone.state(), 0))


@pytest.fixture(scope="module")
def stopped_run(tmp_path_factory):
    from hierjax import cli

    folder = tmp_path_factory.mktemp("runs") / "stopped"
    assert cli.main(tiny.command(folder, EARLY)) == 0
    return folder


def test_the_last_evaluation_and_the_loaded_models_have_the_best_weights(
    stopped_run, tmp_path, hierjax_command
):
    run = hierjax.load(stopped_run)
    rows = run.metrics
    final = rows[rows.step == rows.step.max()].pivot(
        index="seed", columns=["split", "metric"], values="value"
    )
    best, last = final["train", "best_step"], final["train", "last_step"]
    assert last.nunique() > 1
    assert last.max() == rows.step.max() < 60
    assert (last - best == 4).all()
    assert not rows.duplicated(["step", "seed", "split", "metric"]).any()

    seed = int(last.idxmin())
    plain = EARLY | {"stop.patience": 0, "seeds": seed, "train.steps": int(best[seed])}
    assert hierjax_command(*tiny.command(tmp_path, plain)).status == 0
    for row in tiny.metrics(tmp_path):
        if row["step"] == best[seed] and row["split"] != "train":
            assert final[row["split"], row["metric"]][seed] == pytest.approx(row["value"], rel=1e-5)
    item = json.loads((tmp_path / "predictions/gen.jsonl").read_text().splitlines()[0])
    log_prob = run.log_prob([item["source"]], [item["target"]])[seed, 0]
    assert log_prob == pytest.approx(item["log_prob"][str(seed)], abs=1e-3)


def test_resumed_between_two_stops_equals_uninterrupted(stopped_run, tmp_path, hierjax_command):
    stops = [row["value"] for row in tiny.metrics(stopped_run) if row["metric"] == "last_step"]
    shorter = EARLY | {"train.steps": min(stops) + 1}
    for changes in (shorter, EARLY):
        assert hierjax_command(*tiny.command(tmp_path, changes)).status == 0
    assert tiny.metrics(tmp_path) == tiny.metrics(stopped_run)
    assert "finished already" in hierjax_command(*tiny.command(tmp_path, EARLY)).err
