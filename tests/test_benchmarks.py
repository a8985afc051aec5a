import itertools
import json
import re
import types

import jax
import numpy as np
import pytest

from benchmarks import floor, run, workloads
from hierjax.core.study import load_data
from hierjax.data.vocab import PAD
from hierjax.errors import InputError
from tests import tiny
from tests.marks import slow

# Some of the first updates exceed these norms, and some do not.
CLIP_NORMS = {"lm_meaning": 0.74, "seq2seq_meaning": 1.0}


@pytest.mark.parametrize("name", ["lm_meaning", "seq2seq_meaning"])
def test_the_pytorch_baseline_is_the_same_model(name):
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_models

    experiment, params = tiny.model(name)
    theirs = torch_models.Transformer(experiment.config.model, len(experiment.corpus.vocab)).eval()
    weights = {}
    for path, leaf in jax.tree.leaves_with_path(params):
        key = jax.tree_util.keystr(path, simple=True, separator=".")
        key = re.sub(r"_(\d+|bias)", r".\1", re.sub("kernel|scale|table", "weight", key))
        flipped = path[-1].key == "kernel" and "feed_forward.out" not in key
        weights[key] = torch.tensor(leaf.T if flipped else leaf)
    weights.setdefault("output.weight", weights["embedding.weight"])
    theirs.load_state_dict(weights)
    assert sum(p.numel() for p in theirs.parameters()) == experiment.learner.parameter_count

    dataset, task = experiment.learner.dataset, experiment.task
    indices = dataset.order(0, 0, 1)[0]
    scores = jax.jit(task.predict)(params, dataset.batch(dataset.arrays, indices))
    batch = torch_models.batch(experiment.corpus.splits["train"], indices.ravel(), task.encoder)
    ours = float(scores.loss_sum.sum() / scores.loss_count.sum())
    assert theirs(*batch).item() == pytest.approx(ours, rel=1e-4)


def test_onednn_gives_pytorchs_own_gradients():
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_onednn

    model = torch.nn.Sequential(torch.nn.Linear(5, 7), torch.nn.Linear(7, 3, bias=False))
    x = torch.randn(2, 4, 5, generator=torch.Generator().manual_seed(0))
    expected = torch.autograd.grad(model(x).square().sum(), list(model.parameters()))
    torch_onednn.use_in(model, 2, 3)
    found = torch.autograd.grad(model(x).square().sum(), list(model.parameters()))
    torch.testing.assert_close(found, expected)


def pytorch_training(workload, mode, changes):
    from benchmarks import torch_worker

    settings = {} if workload == "lstm_100" else tiny.SETTINGS
    config = workloads.load(workload, settings | changes)
    job = {"mode": mode, "device": "cpu", "core": None, "seeds": 3}
    return config, torch_worker.build(config, job)


@pytest.mark.parametrize("mode", ["vmap", "vmap-graphs", "graphs"])
@pytest.mark.parametrize("name", ["lm_meaning", slow("seq2seq_meaning")])
def test_a_seed_in_a_gpu_mode_learns_as_it_would_alone(name, mode):
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_models

    # With a large epsilon Adam no longer hides the gradient's scale, so wrong clipping shows.
    changes = {"model.dropout": 0.0, "train.epsilon": 0.01, "train.weight_decay": 0.1}
    changes["train.clip_norm"] = CLIP_NORMS[name]
    torch.manual_seed(0)
    config, training = pytorch_training(name, mode, changes)
    train, corpus = config.train, load_data(config.data)
    losses = torch.stack([training.update().clone() for _ in range(5)])
    examples, rng = corpus.splits["train"], np.random.default_rng(0)
    indices = rng.integers(len(examples), size=(5, training.seeds, train.batch_size))

    torch.manual_seed(0)
    norms = []
    for seed in range(training.seeds):
        alone = torch_models.Transformer(config.model, len(corpus.vocab))
        betas = train.beta1, train.beta2
        optimizer = torch.optim.AdamW(alone.parameters(), 0.0, betas, 0.01, 0.1)
        for step, risen in enumerate([0, 0.5, 1, 1, 1]):
            optimizer.param_groups[0]["lr"] = risen * train.learning_rate
            loss = alone(*torch_models.batch(examples, indices[step, seed], alone.has_encoder))
            torch.testing.assert_close(losses[step, seed], loss)
            loss.backward()
            norms.append(torch.nn.utils.clip_grad_norm_(alone.parameters(), train.clip_norm))
            optimizer.step()
            optimizer.zero_grad()
        found = [p if mode == "graphs" else p[seed] for p in training.model.parameters()]
        torch.testing.assert_close(found, list(alone.parameters()))
    assert min(norms) < train.clip_norm < max(norms)


def test_vmapped_seeds_have_their_own_dropout():
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_models, torch_stacked

    config = workloads.load("lm_form", tiny.SETTINGS | {"model.dropout": 0.5})
    torch.manual_seed(0)
    model = torch_models.Transformer(config.model, 20)
    twins = torch_stacked.Stacked([model, model])
    tokens_SBL = torch.randint(3, 20, (4, 6)).expand(2, -1, -1)

    def twins_differ():
        return not torch.allclose(*twins(tokens_SBL))

    model.eval()
    assert not twins_differ()
    for with_dropout in (model.dropout, model.decoder[0].attention):
        model.eval()
        with_dropout.train()
        assert twins_differ()


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
@pytest.mark.parametrize(
    ("name", "mode"),
    [("lstm_100", "eager"), ("seq2seq_meaning", "eager"), ("seq2seq_meaning", "vmap")]
    + [slow("seq2seq_meaning", mode) for mode in ("onednn", "graphs")],
)
def test_pytorchs_layers_compute_in_our_precision(name, mode, precision, monkeypatch):
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_onednn

    if mode == "onednn" and precision == "bfloat16" and not torch_onednn.has_bfloat16():
        with pytest.raises(InputError, match="oneDNN has no bfloat16"):
            pytorch_training(name, mode, {"precision": precision})
        # Like oneDNN's product, this one is out of autocast's reach.
        product = torch.autocast("cpu", enabled=False)(torch.nn.functional.linear)
        monkeypatch.setattr(torch_onednn, "_product", product)
        monkeypatch.setattr(torch_onednn, "has_bfloat16", lambda: True)
    training, found = pytorch_training(name, mode, {"precision": precision})[1], set()

    def note(module, inputs, output):
        if isinstance(module, torch.nn.Linear):
            found.add(output.dtype)
        elif isinstance(module, torch.nn.LSTM):
            found.add(output[0].dtype)

    with torch.nn.modules.module.register_module_forward_hook(note):
        loss = training.update()
    assert found == {getattr(torch, precision)}
    assert loss.isfinite().all()


def test_buckets_change_only_the_padding():
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_batches, torch_models

    examples = tiny.model("seq2seq_meaning")[0].corpus.splits["train"]
    batches = torch_batches.Batches(examples, True, (4,), torch.device("cpu"))
    buckets, real, positions = batches.use_buckets(), 0, 0
    rng, same_rng = np.random.default_rng(1), np.random.default_rng(1)
    for _ in range(100):
        lengths = batches.draw(rng)
        assert lengths in buckets
        indices = same_rng.integers(len(examples), size=4)
        expected = torch_models.batch(examples, indices, True)
        for found, part in zip(batches.gather(lengths), expected, strict=True):
            assert found[found != PAD].tolist() == part[part != PAD].tolist()
        real += examples.lengths[indices].sum() + 4
        positions += 4 * (sum(lengths) - 1)
    assert batches.real_share == pytest.approx(real / positions)


def test_a_vmapped_worker_counts_every_seeds_updates(monkeypatch):
    torch = pytest.importorskip("torch", reason="only the benchmark needs PyTorch")
    from benchmarks import torch_worker

    ours = {"platform": "cpu", "seeds": 3, "precision": "float32"}
    [(_, [job])] = run.rivals_of(ours, ["vmap"], tiny.SETTINGS)
    told = {}

    def serve(advance, facts):
        advance(5)
        told.update(facts())

    monkeypatch.setattr(torch_worker.workers, "serve", serve)
    one_second_a_turn = types.SimpleNamespace(perf_counter=itertools.count().__next__)
    monkeypatch.setattr(torch_worker, "time", one_second_a_turn)
    monkeypatch.setattr(torch, "set_flush_denormal", lambda on: None)  # It would outlast the test.
    torch_worker.main(job | {"workload": "lm_form", "threads": torch.get_num_threads()})
    assert (told["seeds"], told["rate"]) == (3, 15)


def pretend_workers(monkeypatch, platform, precision):
    """Ours settle on `precision` unless told otherwise. Returns the jobs, in the order of turns."""
    turns = []

    class Contestant:
        def __init__(self, module, jobs):
            self.job, self.rates = jobs[0], []
            facts = {"platform": platform, "device": "a GPU", "seeds": 2, "version": "1"}
            facts["precision"] = self.job["overrides"].get("precision", precision)
            figures = "matrix_rate flops bandwidth bytes real_share compile_seconds peak_bytes"
            self.facts = [facts | dict.fromkeys(figures.split(), 1)]

        def take_turn(self, seconds):
            turns.append(self.job)
            self.rates.append(30 if self.facts[0]["precision"] == "bfloat16" else 20)

        def close(self):
            pass

    monkeypatch.setattr(run, "Contestant", Contestant)
    return turns


@pytest.mark.parametrize(
    ("platform", "precision", "modes", "precisions"),
    [
        ("cpu", "float32", "eager compile onednn", "float32"),
        ("cpu", "bfloat16", "eager compile onednn", "bfloat16 float32"),
        ("gpu", "tf32", "eager compile graphs vmap vmap-graphs", "tf32"),
        ("gpu", "bfloat16", "eager compile graphs vmap vmap-graphs", "bfloat16"),
    ],
)
def test_rivals_suit_our_device_and_precision(platform, precision, modes, precisions, monkeypatch):
    turns = pretend_workers(monkeypatch, platform, precision)
    result = run.measure("lm_form", tiny.SETTINGS, None, 1, 0.1)
    assert result["precision"] == precision
    assert len(result["pytorch"]) == len(turns[1:])
    found = {(job["mode"], job["overrides"]["precision"]) for job in turns[1:]}
    assert found == set(itertools.product(modes.split(), precisions.split()))


def test_our_variants_take_turns_with_us(monkeypatch, capsys):
    turns = pretend_workers(monkeypatch, "cpu", "bfloat16")
    also = ["--also", "precision=float32", "--also", "seeds=5"]
    assert run.main(["lm_form", "--pytorch=none", "--rounds=2", *also, *tiny.flags()]) == 0
    ours = turns[0]["overrides"]
    expected = [ours, ours | {"precision": "float32"}, ours | {"seeds": "5"}]
    assert [job["overrides"] for job in turns] == 2 * expected
    printed = " ".join(capsys.readouterr().out.split())
    assert "| `lm_form` | bfloat16 | 30 | `precision=float32` | 20 | **1.50**" in printed
    assert "PyTorch" not in printed


@pytest.mark.parametrize(("text", "cause"), [("precision", "no value"), ("precison=x", "precison")])
def test_a_bad_variant_is_refused_before_any_timing(text, cause, capsys):
    with pytest.raises(SystemExit):
        run.main(["lm128_form", "--pytorch=none", "--also", text, *tiny.flags()])
    message = capsys.readouterr().err
    assert cause in message
    assert "starting" not in message


def test_the_floor_counts_six_operations_a_weight_and_token():
    experiment = tiny.model("lm_meaning")[0]
    weights = 2 * (4 * 16 * 16 + 2 * 16 * 24) + 16 * len(experiment.corpus.vocab)
    tokens = 8 * (experiment.corpus.splits["train"].lengths.sum(axis=1).mean() + 1)
    assert floor.flops(experiment) == pytest.approx(6 * weights * tokens)


@pytest.mark.slow
def test_the_benchmark_prints_what_it_measured(tmp_path, capsys):
    options = ["--pytorch=none", "--rounds=3", "--seconds=0.01", f"--json={tmp_path}/raw.jsonl"]
    assert run.main(["lm128_form", *options, *tiny.flags({"precision": "float32"})]) == 0
    ours = json.loads((tmp_path / "raw.jsonl").read_text())["hierjax"]
    assert len(ours["rates"]) == 3
    row = f"| `lm128_form` | float32 | {np.median(ours['rates']):.4g} |"
    assert row in " ".join(capsys.readouterr().out.split())
