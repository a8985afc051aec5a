"""What `precision=auto` chooses, and that a run keeps it."""

import json
import re
import types

import jax
import pytest

import hierjax
from hierjax import config
from hierjax.training import precision
from tests import tiny
from tests.marks import slow

WIDE = {"model.width": 256, "model.ff_width": 8, "train.steps": 2}


@pytest.fixture
def machine(monkeypatch, tmp_path):
    def become(flags):
        (tmp_path / "cpuinfo").write_text(f"processor\t: 0\nflags\t\t: fpu avx2 {flags}\n")
        monkeypatch.setattr(precision, "_CPU_INFO", tmp_path / "cpuinfo")

    return become


@pytest.mark.parametrize(
    ("backend", "flags", "name", "changes", "expected"),
    [
        ("gpu", "", "lm_form", {}, "bfloat16"),
        ("tpu", "", "seq2seq_form:small", {}, "bfloat16"),
        ("gpu", "", "lm_form", {"precision": "tf32"}, "tf32"),
        ("gpu", "", "lstm_ordinals", {}, "float32"),
        ("cpu", "avx512f avx512_bf16", "lm_form", {}, "bfloat16"),
        ("cpu", "avx512f avx512_bf16", "lm_form:small", {}, "float32"),
        ("cpu", "avx512f avx512_bf16", "lm_form", {"model.cell": "gru"}, "float32"),
        ("cpu", "avx512f", "lm_form", {}, "float32"),
    ],
)
def test_the_choice(machine, monkeypatch, backend, flags, name, changes, expected):
    machine(flags)
    monkeypatch.setattr(jax, "default_backend", lambda: backend)
    assert precision.choose(config.load(name, changes).points[""]) == expected


@pytest.mark.parametrize(
    ("first", "then", "kept"), [("", "avx512_bf16", "float32"), slow("avx512_bf16", "", "bfloat16")]
)
def test_a_run_keeps_its_precision_on_other_hardware(
    machine, hierjax_command, tmp_path, first, then, kept
):
    folder = tmp_path / "run"
    machine(first)
    assert hierjax_command(*tiny.command(folder, WIDE)).status == 0
    assert json.loads((folder / "config.json").read_text())["precision"] == kept
    machine(then)
    status, _, err = hierjax_command(*tiny.command(folder, WIDE | {"train.steps": 4}))
    assert (status, "Resuming from step 2" in err, kept in err) == (0, True, True)
    assert hierjax.load(folder).config.precision == kept

    status, _, err = hierjax_command(*tiny.command(folder, WIDE | {"precision": "tf32"}))
    assert (status, f"precision is {kept} there and tf32 here" in err) == (2, True)


def test_the_points_of_a_sweep_share_one_precision(machine, tmp_path):
    from hierjax.storage.runs import RunFolder

    def settle(*widths):
        configs = [config.load("lm_form", {"model.width": w}).points[""] for w in widths]
        return precision.settle([(c, RunFolder(tmp_path / str(c.model.width))) for c in configs])

    machine("avx512_bf16")
    assert settle(256, 512) == ["bfloat16", "bfloat16"]
    assert settle(64, 512) == ["float32", "float32"]
    begun = config.load("lm_form", {"model.width": 256, "precision": "float32"}).points[""]
    (tmp_path / "256").mkdir()
    RunFolder(tmp_path / "256").begin(begun, {}, {}, {})
    assert settle(256, 512) == ["float32", "float32"]


@pytest.mark.parametrize("name", ["lm_form", "seq2seq_form"])
def test_the_cpus_compiler_keeps_every_dense_product_in_bfloat16(name):
    """It falls back to float32 without a word, and bfloat16 then gains nothing."""
    changes = {"precision": "bfloat16", "model.width": 128, "model.ff_width": 256}
    learner = tiny.experiment(name, changes).learner
    dataset = learner.dataset
    batch = dataset.batch(dataset.arrays, dataset.order(0, 0, 1)[0])
    arguments = learner.state_shapes.params, batch, jax.random.key(0)
    text = jax.jit(jax.grad(learner.task.loss)).lower(*arguments).compile().as_text()

    kinds = dict(re.findall(r"%(\S+) = (\w+)\[", text))
    products = re.findall(r"= \w+\[(\d+),(\d+)\]\S* dot\(%(\S+), %(\S+)\)", text)
    exact = [shape for *shape, a, b in products if "f32" in (kinds[a], kinds[b])]
    if len(exact) == len(products) and "ynn" not in text:
        pytest.skip("XLA has no bfloat16 kernels for this processor")
    assert len(products) > 15
    assert len(exact) <= 6, "only the embeddings' products"


@pytest.mark.parametrize(
    ("capability", "expected"), [("7.5", "float32"), ("10.0", "bfloat16"), ("gfx90a", "bfloat16")]
)
def test_a_gpu_without_bfloat16_units_keeps_float32(monkeypatch, capability, expected):
    device = types.SimpleNamespace(compute_capability=capability)
    monkeypatch.setattr(jax, "default_backend", lambda: "gpu")
    monkeypatch.setattr(jax, "local_devices", lambda: [device])
    assert precision.choose(config.load("lm_form").points[""]) == expected
