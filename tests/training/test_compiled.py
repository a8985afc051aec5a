"""When the cache of compiled programs is used. The CPU's devices stand in for a TPU's chips."""

import jax
import numpy as np
import pytest
from jax.experimental.compilation_cache import compilation_cache

import hierjax
from hierjax.running import dispatch
from hierjax.training import compiled


@pytest.fixture
def cache(tmp_path):
    """An empty cache that takes every program."""
    changes = {
        "jax_compilation_cache_dir": str(tmp_path / "cache"),
        "jax_persistent_cache_min_compile_time_secs": 0,
        "jax_enable_compilation_cache": True,
    }
    before = {name: jax.config.values[name] for name in changes}
    configure(changes)
    yield tmp_path / "cache"
    configure(before)


def configure(settings):
    for name, value in settings.items():
        jax.config.update(name, value)
    compilation_cache.reset_cache()


@pytest.mark.parametrize(
    ("fragile", "seeds", "is_cached"),
    [("cpu", "0", False), ("cpu", "0-2", True), ("tpu", "0", True)],
    ids=["a TPU in partitions", "a whole TPU", "another platform in partitions"],
)
def test_no_cache_on_chips_without_the_first(
    cache, tmp_path, monkeypatch, fragile, seeds, is_cached
):
    def train(queue, job, hosts):
        def partition_program(x):
            return x + 1

        jax.jit(partition_program)(jax.device_put(np.ones(3), hosts.devices[0]))

    monkeypatch.setattr(compiled, "_FRAGILE_PLATFORM", fragile)
    monkeypatch.setattr(dispatch._Queue, "_train", train)
    jax.jit(lambda x: x - 1)(1.0)  # The process has used the cache before.
    hierjax.train("quickstart", tmp_path / "run", {"seeds": seeds})
    assert any(cache.glob("*partition_program*")) == is_cached


@pytest.mark.parametrize("variable", ["TPU_VISIBLE_CHIPS", "TPU_VISIBLE_DEVICES", "OTHER"])
def test_a_process_with_some_of_a_hosts_chips_gets_no_cache(cache, monkeypatch, variable):
    configure({"jax_compilation_cache_dir": None})
    monkeypatch.setenv(variable, "2,3")
    compiled.use_cache()
    assert bool(jax.config.values["jax_compilation_cache_dir"]) == (variable == "OTHER")
