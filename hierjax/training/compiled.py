"""The cache of compiled programs."""

import contextlib
from pathlib import Path

import jax

from hierjax import paths
from hierjax.training import internals


def use_cache() -> None:
    """Keeps compiled programs between runs, unless the user has chosen a folder for them."""
    if not jax.config.values["jax_compilation_cache_dir"]:
        folder = paths.local_cache_dir("compiled")
        drop_broken(folder)
        jax.config.update("jax_compilation_cache_dir", str(folder))
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.2)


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
