import types

import jax
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hierjax.config import defaults
from hierjax.errors import InputError
from hierjax.training import layout

GB = 2**30


def choose(seeds, platform, present, gigabytes=None, memory=(GB, GB), **wishes):
    stats = gigabytes and {"bytes_limit": gigabytes * GB}
    device = types.SimpleNamespace(platform=platform, memory_stats=lambda: stats)
    settings = defaults().layout
    settings.update(wishes)
    made = layout.choose(seeds, settings, lambda: memory, [device] * present)
    return len(made.devices), made.per_device, made.resident


@pytest.mark.parametrize(
    ("machine", "expected"),
    [
        ((10, "cpu", 2), (2, 1, True)),
        ((10, "cpu", 8), (5, 1, True)),
        ((1, "cpu", 8), (1, 1, True)),
        ((10, "gpu", 1, 80), (1, 10, True)),
        ((10, "gpu", 1, 22), (1, 5, True)),
        ((10, "gpu", 1, 8), (1, 3, False)),
        ((20, "tpu", 8, 16), (7, 3, True)),
    ],
)
def test_chosen_layouts(machine, expected):
    assert choose(*machine) == expected


def test_wishes_win():
    assert choose(10, "cpu", 4, devices=1, seeds_per_device=5) == (1, 5, True)
    assert choose(10, "gpu", 1, 80, memory_gb=8) == (1, 3, False)
    with pytest.raises(InputError, match="JAX sees 4"):
        choose(10, "cpu", 4, devices=5)


@given(st.integers(1, 300), st.integers(1, 8), st.integers(8, 80), st.integers(1, 3))
def test_a_layout_fits_in_memory(seeds, present, gigabytes, at_work):
    devices, per_device, resident = choose(seeds, "gpu", present, gigabytes, (GB, at_work * GB))
    groups = -(-seeds // (devices * per_device)) if resident else 1
    assert per_device * (groups + at_work) <= gigabytes


def test_evaluation_has_the_room_that_the_state_leaves():
    device = types.SimpleNamespace(platform="gpu", memory_stats=lambda: {"bytes_limit": 20 * GB})
    made = layout.choose(10, defaults().layout, lambda: (GB, GB // 10), [device])
    assert made.room == pytest.approx((0.8 * 20 - 10) * GB)


@pytest.mark.parametrize(
    ("platform", "wish", "expected"),
    [("gpu", True, True), ("gpu", False, None), ("tpu", True, None)],
)
def test_a_gpu_is_deterministic_unless_told_otherwise(platform, wish, expected):
    device = types.SimpleNamespace(platform=platform, memory_stats=lambda: None)
    wishes = defaults().layout
    wishes.deterministic = wish
    options = layout.choose(2, wishes, lambda: (GB, GB), [device]).compiler_options
    assert options.get("xla_gpu_deterministic_ops") == expected
    jax.jit(abs, compiler_options=options)(1.0)  # Fails if XLA drops one of them.
