"""What can be known of the GPU and TPU program without either."""

import collections
import functools
import re

import jax
import numpy as np
import pytest

from benchmarks import compiled, kernels
from hierjax.training.layout import Layout
from hierjax.training.schedule import Schedule
from hierjax.training.trainer import Trainer
from tests import tiny

CHANGES = {"train.epsilon": 1e-3}


@functools.cache
def trained(precision):
    learner = tiny.experiment(changes=CHANGES | {"precision": precision}).learner
    trainer = Trainer(learner, [0, 1], Layout(jax.devices()[:1], 1))
    trainer.advance(6)
    return trainer.state()


@pytest.mark.parametrize("platform", ["cuda", "tpu"])
@pytest.mark.parametrize(
    ("name", "precision", "operands"),
    [
        ("lm_form", "float32", ("f32", "HIGHEST")),
        ("lm_form", "tf32", ("f32", "HIGH")),
        ("seq2seq_meaning", "bfloat16", ("bf16", "")),
    ],
)
def test_the_chunk_exports_as_one_closed_program(platform, name, precision, operands):
    experiment = tiny.experiment(name, {"precision": precision})
    chunk, arguments = compiled.chunk(experiment, jax.devices()[:2], per_device=2, updates=5)
    text = jax.export.export(chunk, platforms=[platform])(*arguments).mlir_module()
    assert not re.search("callback|infeed|outfeed|all_reduce|all_gather|collective", text)
    assert "stablehlo.scatter" not in text, "on a GPU a scatter is not repeatable"

    products = re.findall(r"dot_general .*?(HIGH\w*|)\] : \(tensor<[\dx]*(\w+)>", text)
    kinds = collections.Counter((dtype, level) for level, dtype in products)
    assert kinds.pop(operands) > 20
    assert sum(kinds.values()) <= 4, "only the embedding lookups stay exact"


def test_the_compiler_counts_the_floors_operations_and_updates_the_state_in_place():
    changes = {"model.width": 256, "model.ff_width": 1024, "seeds": "0-1"}
    found = compiled.analyze(tiny.experiment(changes=changes))
    assert 1 < found["flops"] / found["floor_flops"] < 1.25
    assert found["in_place_bytes"] == pytest.approx(found["state_bytes"], rel=0.001)


def test_the_accelerators_loop_gives_the_cpus_results_and_compiles_once():
    learner = compiled.plain_learner(tiny.experiment(changes=CHANGES))
    trainer = Trainer(learner, [0, 1], compiled.AcceleratorLayout(jax.devices()[:1], 2))
    trainer.advance(2)
    with jax.no_tracing():
        trainer.advance(2)
        trainer.advance(2)
    tiny.assert_close(trainer.state(), trained("float32"))

    trainer.reset_loss()
    with jax.no_tracing():
        trainer.advance(2)


def test_bfloat16_keeps_float32_weights_and_moments_and_changes_the_loss_a_little():
    exact, rounded = trained("float32"), trained("bfloat16")
    assert {leaf.dtype.name for leaf in jax.tree.leaves(rounded)} == {"float32", "int32"}
    change = np.abs(rounded.loss_sum / exact.loss_sum - 1)
    assert 0 < change.min() <= change.max() < 0.01


@pytest.mark.parametrize("intervals", [(3_000, 30_000, 0), (600, 1_000, 70), (1_001, 30_000, 0)])
@pytest.mark.parametrize(("on_cpu", "pace"), [(False, 0.004), (True, 0.07)])
def test_chunks_meet_every_event_and_on_an_accelerator_are_long_and_of_few_lengths(
    intervals, on_cpu, pace
):
    schedule, ends = Schedule(60_000, *intervals), [0]
    while ends[-1] < schedule.steps:
        ends.append(ends[-1] + schedule.chunk(ends[-1], on_cpu, pace))
    assert ends[-1] == schedule.steps
    assert set(ends) >= {step for n in intervals if n for step in range(0, schedule.steps, n)}
    lengths = np.diff(ends)
    assert on_cpu or len(set(lengths)) <= (3 if intervals[0] % 10 else 1)
    assert lengths.mean() >= 10


def test_profile_writes_a_trace_and_changes_no_result(hierjax_command, tiny_run, tmp_path):
    assert hierjax_command(*tiny.command(tmp_path), "--profile").status == 0
    assert len(list(tmp_path.glob("profile/**/*.xplane.pb"))) == 1
    assert tiny.metrics(tmp_path) == tiny.metrics(tiny_run)


def test_carrying_rounded_kernels_changes_only_the_rounding():
    experiment = tiny.experiment(changes=CHANGES | {"precision": "bfloat16"})
    learner = compiled.plain_learner(experiment)
    copies = jax.tree.leaves(jax.eval_shape(learner.task.rounded, learner.state_shapes.params))
    assert [copy.dtype.name for copy in copies] == ["bfloat16"] * 5
    trainer = Trainer(learner, [0, 1], compiled.AcceleratorLayout(jax.devices()[:1], 2))
    trainer.advance(6)
    tiny.assert_close(trainer.state().loss_sum, trained("bfloat16").loss_sum, 1e-4)
    tiny.assert_close(trainer.params(), trained("bfloat16").params, 2e-3)


def test_the_bytes_of_a_loops_kernels_are_their_operands_and_results():
    def loop(x, y):
        return jax.lax.fori_loop(0, 3, lambda _, x: jax.numpy.sin(x @ y) * x, x)

    built = jax.jit(loop).lower(np.ones((300, 200), "f4"), np.ones((200, 200), "f4")).compile()
    found = kernels.of_main_loop(built.as_text())
    total = sum(array.size for kernel in found for array in (*kernel.reads, *kernel.writes))
    assert total == pytest.approx(4 * (5 * 300 * 200 + 200 * 200), rel=0.001)
