"""A place in a bucket, with the methods of `pathlib.Path` that mean the same there."""

import dataclasses
import errno
import fnmatch
import functools
import os
import stat
from collections.abc import Iterator
from pathlib import Path, PurePath, PurePosixPath
from typing import IO, Any

from hierjax.storage.paths import gcs
from hierjax.storage.paths.scratch import scratch_folder


@functools.total_ordering
@dataclasses.dataclass(frozen=True)
class BucketPath:
    """`gs://bucket/key`. A folder exists for as long as there is a file below it.

    It has no `__fspath__`, so that a library fails at once rather than make a local "gs:".
    """

    bucket: str
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        return "/".join(self.parts)

    def __truediv__(self, other: str | PurePath) -> "BucketPath":
        relative = PurePosixPath(other)
        if relative.is_absolute() or ".." in relative.parts:
            raise ValueError(f"{other} is not below {self}")
        return BucketPath(self.bucket, self.steps + relative.parts)

    def __lt__(self, other: "BucketPath | PurePath") -> bool:
        return self.parts < other.parts

    @property
    def key(self) -> str:
        """The name of the object, if this is a file."""
        return "/".join(self.steps)

    @property
    def prefix(self) -> str:
        """How the names of the objects below start, if this is a folder."""
        return "".join(f"{step}/" for step in self.steps)

    @property
    def parts(self) -> tuple[str, ...]:
        return (f"gs://{self.bucket}", *self.steps)

    @property
    def name(self) -> str:
        return self.steps[-1] if self.steps else self.bucket

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> "BucketPath":
        return BucketPath(self.bucket, self.steps[:-1])

    def with_name(self, name: str) -> "BucketPath":
        return self.parent / name

    def relative_to(self, other: "BucketPath") -> Path:
        if self.parts[: len(other.parts)] != other.parts:
            raise ValueError(f"{self} is not below {other}")
        return Path(*self.parts[len(other.parts) :])

    def absolute(self) -> "BucketPath":
        return self

    def resolve(self) -> "BucketPath":
        return self

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def is_file(self) -> bool:
        try:
            self.stat()
        except FileNotFoundError:
            return False
        return True

    def is_dir(self) -> bool:
        if not self.steps:
            return gcs.has_bucket(self.bucket)
        return next(gcs.names(self.bucket, self.prefix, "/"), None) is not None

    def stat(self) -> os.stat_result:
        """Of a file. Only its size is filled in."""
        size = gcs.facts(*self._object()).size
        return os.stat_result((stat.S_IFREG, 0, 0, 1, 0, 0, size, 0, 0, 0))

    def iterdir(self) -> Iterator["BucketPath"]:
        """Yields nothing if the folder is absent, which is the same here as empty."""
        names = {name.rstrip("/") for name in gcs.names(self.bucket, self.prefix, "/")}
        # The web console marks a folder with an object that has no further name.
        return (self / name for name in sorted(names - {"", ".", ".."}))

    def glob(self, pattern: str) -> Iterator["BucketPath"]:
        first, _, rest = pattern.partition("/")
        if first == "**":
            raise ValueError("use paths.files to search a bucket to any depth")
        for child in self.iterdir():
            if fnmatch.fnmatchcase(child.name, first):
                yield from child.glob(rest) if rest else [child]

    def mkdir(self, parents: bool = False, exist_ok: bool = False) -> None:
        """Does nothing: writing a file makes its folders."""

    def open(self, mode: str = "r", **options: Any) -> IO[Any]:
        """Opens a download, which no writer can change while it is read."""
        if mode not in ("r", "rt", "rb"):
            raise ValueError("use paths.write_atomically or paths.append to write to a bucket")
        with scratch_folder() as scratch:
            gcs.download(*self._object(), scratch / "download")
            return (scratch / "download").open(mode, **options)

    def read_bytes(self) -> bytes:
        return gcs.read(*self._object())

    def read_text(self, encoding: str = "utf-8") -> str:
        return self.read_bytes().decode(encoding)

    def write_bytes(self, content: bytes) -> None:
        gcs.write(*self._object(), content)

    def write_text(self, content: str, encoding: str = "utf-8") -> None:
        self.write_bytes(content.encode(encoding))

    def unlink(self, missing_ok: bool = False) -> None:
        try:
            gcs.delete(*self._object())
        except FileNotFoundError:
            if not missing_ok:
                raise

    def _object(self) -> tuple[str, str]:
        if not self.steps:
            raise FileNotFoundError(errno.ENOENT, "a bucket is not a file", str(self))
        return self.bucket, self.key
