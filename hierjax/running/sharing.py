"""Lets sweeps in neighbouring folders train a common point once."""

from absl import logging
from ml_collections import ConfigDict

from hierjax.errors import InputError
from hierjax.storage import damage, locks
from hierjax.storage.runs import RunFolder


def borrow(folder: RunFolder, config: ConfigDict, fingerprint: str) -> bool:
    """Fills a point's unused folder with a copy of the same finished run, if a neighbour has it."""
    sweeps = folder.path.absolute().parent.parent.glob("*/sweep.json")
    for other in (RunFolder(sweep.parent / folder.path.name) for sweep in sorted(sweeps)):
        if not folder.exists() and _is_same(other, config, fingerprint):
            logging.info("%s is the same experiment as %s: copying it.", folder.path, other.path)
            with locks.hold(folder.path):
                folder.copy_from(other)
            return True
    return False


def _is_same(other: RunFolder, config: ConfigDict, fingerprint: str) -> bool:
    try:
        other.check(config, fingerprint)
        return (
            other.has_finished(config)
            and other.config().eval == config.eval
            and other.config().checkpoint.snapshot_every == config.checkpoint.snapshot_every
            and not (other.code() or config.train.init_from)
            and not damage.find(other)
        )
    except (InputError, OSError):
        return False
