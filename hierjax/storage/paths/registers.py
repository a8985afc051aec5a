"""A few shared bytes that change only if unchanged since they were read, with no help from locks.

`replace(version, content)` returns the new version. Of all who give it the same version, at most
one succeeds, and the others get `FileExistsError`. Version 0 is that of a register never written.
"""

import contextlib
import errno
import time
from pathlib import Path
from typing import NamedTuple

from hierjax.storage.paths import gcs
from hierjax.storage.paths.buckets import BucketPath
from hierjax.storage.paths.trees import children


class Reading(NamedTuple):
    """A register's state. The content is never older than the version."""

    version: int
    content: bytes
    age: float
    """Seconds since it was written."""


class BucketRegister:
    """One object, replaced on condition of its generation."""

    has_one_clock = True

    def __init__(self, path: BucketPath) -> None:
        self._path = path

    def read(self) -> Reading | None:
        try:
            facts = gcs.facts(self._path.bucket, self._path.key)
            return Reading(facts.generation, self._path.read_bytes(), facts.age)
        except FileNotFoundError:
            return None

    def replace(self, version: int, content: bytes) -> int:
        return gcs.write(self._path.bucket, self._path.key, content, if_generation=version)


class FolderRegister:
    """A folder of numbered files, each created exclusively. The highest number counts."""

    has_one_clock = False  # An age compares this host's clock with the file server's.

    def __init__(self, path: Path) -> None:
        self._path = path

    def read(self) -> Reading | None:
        while version := max(self._versions(), default=0):
            # Opening it makes NFS ask the server. It is gone if it has just been replaced.
            with contextlib.suppress(FileNotFoundError):
                file = self._path / str(version)
                return Reading(version, file.read_bytes(), time.time() - file.stat().st_mtime)
            time.sleep(0.01)
        return None

    def replace(self, version: int, content: bytes) -> int:
        self._path.mkdir(exist_ok=True)
        new = self._path / str(version + 1)
        file = new.open("xb")
        try:
            with file:
                file.write(content)
            # The number is also free if the register has moved on, or was deleted and begun anew.
            older = set(self._versions()) - {version + 1}
            if max(older, default=0) != version:
                raise FileExistsError(errno.EEXIST, "someone else has written it", str(self._path))
        except OSError:
            new.unlink(missing_ok=True)
            raise
        for number in older:
            (self._path / str(number)).unlink(missing_ok=True)
        return version + 1

    def _versions(self) -> list[int]:
        return [int(path.name) for path in children(self._path) if path.name.isdecimal()]


def register_at(path: Path) -> BucketRegister | FolderRegister:
    """The register at `path`, which need not have been written yet."""
    return BucketRegister(path) if isinstance(path, BucketPath) else FolderRegister(path)
