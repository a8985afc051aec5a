"""Where caches live, and how files are written so that a crash leaves none half done."""

import os
import tempfile
from pathlib import Path

from hierjax.errors import InputError


def cache_dir(name: str) -> Path:
    """A folder, made if need be, for things that can be made again."""
    home = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "hierjax"
    folder = Path(os.environ.get("HIERJAX_CACHE") or home).expanduser().absolute() / name
    make_folder(folder, "Set HIERJAX_CACHE to another folder.")
    return folder


def make_folder(folder: Path, remedy: str) -> None:
    """Makes sure that `folder` exists and can be written to."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror}. {remedy}") from None


def write_atomically(path: Path, content: str | bytes) -> None:
    """Replaces the file's content all at once."""
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    with partial.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
