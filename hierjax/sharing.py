"""Lets sweeps in neighbouring folders train a common point once."""

import os
import shutil
import tempfile
from pathlib import Path

from absl import logging
from ml_collections import ConfigDict

from hierjax.errors import InputError
from hierjax.runs import RunFolder


def borrow(folder: RunFolder, config: ConfigDict, fingerprint: str) -> None:
    """Fills a point's unused folder with a copy of the same finished run, if a neighbour has it."""
    if folder.path.exists():
        return
    sweeps = folder.path.absolute().parent.parent.glob("*/sweep.json")
    for other in (RunFolder(sweep.parent / folder.path.name) for sweep in sorted(sweeps)):
        if _is_same(other, config, fingerprint):
            logging.info("%s is the same experiment as %s: copying it.", folder.path, other.path)
            with tempfile.TemporaryDirectory(prefix=".", dir=folder.path.parent) as partial:
                copy = Path(partial) / "run"
                shutil.copytree(other.path, copy, ignore=shutil.ignore_patterns("checkpoints"))
                if other.checkpoints.exists():
                    shutil.copytree(
                        other.checkpoints, RunFolder(copy).checkpoints, copy_function=_link
                    )
                copy.rename(folder.path)
            return


def _is_same(other: RunFolder, config: ConfigDict, fingerprint: str) -> bool:
    try:
        other.check(config, fingerprint)
        return other.has_finished(config) and other.config().eval == config.eval
    except (InputError, OSError):
        return False


def _link(source: str, target: str) -> None:
    """Checkpoints are large and never edited, so they are linked where the disk allows."""
    try:
        os.link(source, target)
    except OSError:
        shutil.copy2(source, target)
