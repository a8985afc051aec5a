"""Every use of a private part of JAX or Orbax. None of them has a public counterpart.

If an upgrade breaks one, `tests/training/test_internals.py` says which. The imports are inside the
functions, so that a break reaches only what needs that function.
"""

import contextlib
import sys
from collections.abc import Callable, Iterator
from typing import Any


def coordination_client() -> Any:
    """This process's connection to the service that `jax.distributed.initialize` starts."""
    from jax._src.distributed import global_state

    return global_state.client


def cache_decompressor() -> Callable[[bytes], bytes]:
    """What JAX unpacks an entry of its compilation cache with. It varies by installation."""
    from jax._src.compilation_cache import decompress_executable

    return decompress_executable


@contextlib.contextmanager
def orbax_as_first_process() -> Iterator[None]:
    """Has Orbax take this for process 0, in every thread.

    Whatever its options, it silently skips NumPy arrays on other processes. JAX arrays are no way
    round that, as it refuses those that belong to one host of several.
    """
    from orbax.checkpoint import multihost

    original = multihost.process_index
    module = vars(sys.modules[original.__module__])
    module["process_index"] = lambda: 0
    try:
        yield
    finally:
        module["process_index"] = original
