"""The cache of compiled programs."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path

import jax
from jax.experimental.compilation_cache import compilation_cache

from hierjax.storage import paths
from hierjax.training import internals

# A program that is read from the cache can halt a TPU if it runs on chips other than the first:
# https://github.com/jax-ml/jax/issues/38004
_FRAGILE_PLATFORM = "tpu"
# These give a process some of a host's chips, and JAX then cannot tell us which.
_CHIP_VARIABLES = ("TPU_VISIBLE_CHIPS", "TPU_VISIBLE_DEVICES")


def use_cache() -> None:
    """Keeps compiled programs between runs, unless the user has chosen a folder for them."""
    if any(os.environ.get(name) for name in _CHIP_VARIABLES):
        return
    if not jax.config.values["jax_compilation_cache_dir"]:
        folder = paths.local_cache_dir("compiled")
        drop_broken(folder)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


def stop_cache_if_unsafe(devices: Sequence[jax.Device]) -> None:
    """Turns off any cache, for the whole process, if programs on `devices` may not come from it."""
    first = jax.devices()[0]
    if first.platform == _FRAGILE_PLATFORM and first not in devices:
        jax.config.update("jax_enable_compilation_cache", False)
        compilation_cache.reset_cache()  # JAX reads that setting only once.


def drop_broken(folder: Path) -> None:
    """Deletes entries that a kill cut short. JAX would warn of them in every run, and keep them."""
    stamp = folder / ".checked"
    # Nothing here is worth failing for: not another process's deletion, nor a change within JAX.
    with contextlib.suppress(OSError, ImportError):
        decompress = internals.cache_decompressor()
        since = stamp.stat().st_mtime if stamp.exists() else 0
        stamp.touch()
        for entry in folder.glob("*-cache"):
            if entry.stat().st_mtime >= since:
                try:
                    decompress(entry.read_bytes())
                except Exception:  # Each compression library has its own.
                    entry.unlink()
