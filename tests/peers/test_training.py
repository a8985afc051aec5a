import dataclasses
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import pytest

import hierjax
from hierjax import config
from hierjax.core.study import build_experiment, load_data
from hierjax.reporting.curves import Result
from hierjax.studies.questions import mccoy, mccoy_report
from hierjax.training import stopping
from hierjax.training.layout import Layout
from hierjax.training.trainer import Trainer
from tests import tiny
from tests.marks import slow

TREEREG = f"{Path(__file__).parents[2]}/examples/model/treereg.py:TreeReg"
SMALL = {key: value for key, value in tiny.SETTINGS.items() if key != "train.learning_rate"}
QUESTION = "the newt who does swim doesn't sleep . QUEST", "doesn't the newt who does swim sleep ?"


def experiment(point, changes=None):
    own = config.load("mccoy", SMALL | (changes or {})).points[point]
    return build_experiment(own, load_data(own.data))


@pytest.mark.parametrize("point", [slow("onlstm"), "tree"])
def test_a_seed_with_others_and_in_narrow_batches_learns_as_it_does_alone(point):
    learner = experiment(point).learner
    assert learner.dataset.narrower
    wide = dataclasses.replace(
        learner, dataset=dataclasses.replace(learner.dataset, narrowest=None)
    )
    together = Trainer(wide, [0, 3], Layout(jax.devices()[:1], 2))
    alone = Trainer(learner, [3], Layout(jax.devices()[:1], 1))
    for trainer in (together, alone):
        trainer.advance(12)
    tiny.assert_close(alone.params(), jax.tree.map(lambda x: x[1:], together.params()))


@pytest.mark.parametrize("point", ["gru_location", "tree"])
def test_the_pytorch_baseline_is_the_same_model(point):
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_recurrent

    made = experiment(point, {"model.dropout": 0, "train.teacher_forcing": 0})
    rng, data = np.random.default_rng(0), made.learner.dataset
    p = jax.tree.map(
        lambda x: rng.normal(0, 0.3, x.shape).astype("f4"), made.learner.state_shapes.params
    )
    e, d = p["encoder"], p["decoder"]
    weights = {"output.weight": p["output"].T, "output.bias": p["output_bias"]}
    if point == "tree":
        model = torch_recurrent.TreeToTree(made.config.model, len(made.corpus.vocab))
        weights |= {"words.weight": e["embedding"], "bias": d["bias"].reshape(2, 3, -1)}
        weights |= {"branches.weight": d["children"].T, "branches.bias": d["recurrent_bias"]}
        for name in ("gates", "candidate"):
            weights |= {f"{name}.weight": e[name].T, f"{name}.bias": e[f"{name}_bias"]}
    else:
        model = torch_recurrent.LocationGRU(made.config.model, len(made.corpus.vocab))
        weights |= {"source_words.weight": e["embedding"], "words.weight": d["embedding"]}
        weights |= {"query.weight": np.vstack([d["word_query"], d["query"]]).T[:20]}
        weights |= {"query.bias": d["query_bias"][:20], "mix.bias": d["mix_bias"]}
        weights |= {"mix.weight": np.vstack([d["word"], d["context"]]).T}
        names = {"weight_ih": "input_0", "weight_hh": "recurrent_0"}
        for theirs, ours in (names | {"bias_ih": "bias_0", "bias_hh": "recurrent_bias_0"}).items():
            weights |= {f"encoder.{theirs}_l0": e[ours].T, f"cell.{theirs}": d[ours].T}
    model.load_state_dict({name: torch.tensor(x) for name, x in weights.items()})
    items = data.order(0, 0, 1)[0]
    loss, gradients = jax.jit(jax.value_and_grad(made.task.loss))(
        p, data.batch(data.arrays, items), jax.random.key(0)
    )
    theirs = model(made.corpus.splits["train"], items[items >= 0], False)
    theirs.backward()
    assert theirs.item() == pytest.approx(float(loss), rel=1e-4)
    words = model.words if point == "tree" else model.source_words
    tiny.assert_close(gradients["encoder"]["embedding"], words.weight.grad.numpy(), 1e-3)


def test_mccoys_rule_counts_failures_early_but_stops_late_and_keeps_the_last_tie():
    class Stub:
        seeds, step, running = (0, 1), 0, np.ones(2, bool)

        def params(self):
            return np.full(2, self.step)

        def models(self):
            return self

        def keep(self, wanted):
            self.running = self.running & wanted

    errors = np.array([[5, 9], [5, 8], [6, 9], [7, 9], [7, 3], [7, 9], [7, 9]], float)
    rule = stopping.Rule(2, False, lambda t: (errors[t.step - 1, t.running],) * 2, 5, True)
    trainer, running = Stub(), []
    stopper = stopping.Stopper(rule, trainer)
    for trainer.step in range(1, 8):
        stopper.check()
        running.append(trainer.running.sum())
    assert running == [2, 2, 2, 2, 1, 1, 0] and stopper.best().params.tolist() == [2, 5]


@pytest.mark.parametrize(
    "changes",
    [
        {"model.cell": "tree_gru"},
        slow({"model.cell": "tree_gru", "model.tree_parts": "encoder"}),
        {"model.objective": "cloze"},
    ],
    ids=str,
)
def test_a_run_scores_plain_pairs_as_it_scored_its_own(changes, tmp_path, hierjax_command):
    changes |= {"seeds": 0, "train.steps": 40, "eval.every": 40, "checkpoint.every": 40}
    assert hierjax_command(*tiny.command(tmp_path, changes, "seq2seq_form")).status == 0
    run = hierjax.load(tmp_path)
    plain = config.load("lm_form", tiny.SETTINGS).points[""].data
    corpus = load_data(plain)
    pairs = [tuple(map(corpus.vocab.decode, corpus.splits["gen"].pair(n))) for n in range(12)]
    stored = run.predictions.query("split == 'gen'")
    assert run.score(pairs).output.tolist() == stored.output.tolist()
    assert set(stored.rule) <= {"hierarchical", "linear", "other"}
    records = [record["log_prob"]["0"] for record in run.folder.predictions("gen")]
    tiny.assert_close(run.log_prob(*zip(*pairs, strict=True))[0], np.array(records), 1e-4)
    if changes.get("model.cell") and "model.tree_parts" not in changes:
        with pytest.raises(hierjax.InputError, match="shape of the target"):
            run.predict(QUESTION[:1])


def test_a_module_gets_its_options_and_the_parse_and_adds_its_loss():
    losses, params = [], None
    for strength in (0, 3):
        made = tiny.experiment(
            changes={"model.module": TREEREG, "model.options.strength": strength}
        )
        params = params or jax.jit(made.task.init)(jax.random.key(0), made.task.sample_batch())
        data = made.learner.dataset
        batch = jax.jit(data.batch)(data.arrays, data.order(0, 0, 1)[0])
        losses.append(float(jax.jit(made.task.loss)(params, batch, jax.random.key(0))))
    # Untrained, it picks among a constituent's few cuts by chance.
    assert 0.5 < (losses[1] - losses[0]) / 3 < 1.5
    with pytest.raises(
        hierjax.InputError, match=r"options.strenght. Its fields are: layer, strength"
    ):
        tiny.experiment(changes={"model.module": TREEREG, "model.options.strenght": 1})


@pytest.mark.parametrize(
    ("values", "changes", "last", "verdict"),
    [
        ([0.0, 0.5, 0.6, 0.7, 1.0], {}, 40_000, "agrees"),
        ([0.0, 0.1, 0.2, 0.8, 0.8], {}, 40_000, "differs"),
        ([0.8] * 4, {}, 40_000, "undecided: too few seeds"),
        ([0.8] * 5, {"train.steps": 9_000}, 9_000, "undecided: not trained to the end"),
        ([0.8] * 5, {"model.width": 64}, 40_000, "undecided: other model.width"),
    ],
)
def test_a_row_is_judged_by_its_median_and_only_on_the_recipe(values, changes, last, verdict):
    own = config.settings.build(mccoy.point("gru_location"), changes, {"seeds": range(len(values))})
    rows = [(last, seed, "gen", "first_word", value) for seed, value in enumerate(values)]
    rows += [(last, seed, "train", "last_step", last) for seed in range(len(values))]
    metrics = pd.DataFrame(rows, columns=["step", "seed", "split", "metric", "value"])
    (table,) = mccoy_report.section([Result("run", own, metrics, True, None)]).tables
    assert table.numbers[["model", "verdict"]].values.tolist() == [["gru_location", verdict]]
