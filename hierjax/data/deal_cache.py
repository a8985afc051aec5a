"""Keeps deals between runs, since dealing a large corpus takes seconds."""

import contextlib
import hashlib
import io
import zipfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from hierjax.data import dealing
from hierjax.storage import paths


def best_deal(sizes: np.ndarray, choices: Sequence[int]) -> dealing.Deal:
    """`dealing.best_deal`, from the cache if it is there and whole."""
    digest = hashlib.sha256(Path(dealing.__file__).read_bytes())
    digest.update(repr((sizes.shape, sizes.dtype, list(choices))).encode() + sizes.tobytes())
    path = paths.local_cache_dir("deals") / f"{digest.hexdigest()[:32]}.npz"
    unreadable = contextlib.suppress(OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile)
    with unreadable, np.load(io.BytesIO(path.read_bytes())) as stored:
        return dealing.Deal(stored["rows"], tuple(stored["widths"].tolist()), sizes)

    deal, content = dealing.best_deal(sizes, choices), io.BytesIO()
    np.savez(content, rows=deal.rows, widths=deal.widths)
    with contextlib.suppress(OSError):  # Without the cache, the next start is merely slower.
        paths.write_atomically(path, content.getvalue())
    return deal
