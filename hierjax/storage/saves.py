"""Which checkpoints a run has, and whether they are whole. This needs no JAX.

A checkpoint is a folder named for its step. Each host adds a part for its own seeds and then a
manifest, which has the checksum of every file and names the parts saved with it. So no host waits
for another, and a part without all its fellows is known for the remains of a broken save.
"""

import json
import uuid
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from absl import logging

from hierjax.storage import paths

_KEPT = 2
_BLOCK = 2**24


class DamageError(OSError):
    """A checkpoint's bytes are not those that were written."""


class Part(NamedTuple):
    """Some seeds' state, as an Orbax checkpoint in `folder`."""

    folder: Path
    seeds: list[int]
    fellows: list[str]
    checksums: dict[str, int]

    def verify(self, local: Path) -> None:
        """Raises `DamageError` unless `local`, this part or a download of it, is as written."""
        found = _checksums(local)
        for name, checksum in self.checksums.items():
            if found.get(name) != checksum:
                fault = "does not match its checksum" if name in found else "is missing"
                raise DamageError(f"{self.folder / name} {fault}")


class Saves:
    """The folder `checkpoints` of a run, or `snapshots`, which has the same form."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def steps(self) -> list[int]:
        """Every step that has a folder, whole or not, latest first."""
        names = (path.name for path in paths.children(self.folder))
        return sorted((int(name) for name in names if name.isdecimal()), reverse=True)

    def latest(self) -> int:
        """The last step whose save was completed, or 0. Checksums are not read."""
        return next((step for step in self.steps() if self._looks_whole(step)), 0)

    def parts(self, step: int) -> list[Part]:
        """Those parts at `step` whose fellows are all there."""
        found = [
            _read_manifest(path) for path in sorted((self.folder / str(step)).glob("[!.]*.json"))
        ]
        names = {part.folder.name for part in found}
        return [part for part in found if names.issuperset(part.fellows)]

    def seeds(self, step: int) -> set[int]:
        return {seed for part in self.parts(step) for seed in part.seeds}

    def place(self, step: int, seeds: Sequence[int]) -> Path:
        """Where the part with these seeds goes."""
        return self.folder / str(step) / _name(seeds)

    def describe(
        self, step: int, seeds: Sequence[int], shares: Sequence[Sequence[int]], local: Path
    ) -> Part:
        """The part just written to `local`. `shares` are the seeds of every host."""
        fellows = [_name(share) for share in shares]
        return Part(self.place(step, seeds), list(seeds), fellows, _checksums(local))

    def commit(self, part: Part) -> None:
        """Writes the manifest of a part whose files are in place."""
        content = {"seeds": part.seeds, "fellows": part.fellows, "checksums": part.checksums}
        text = json.dumps(content | {"checksum": _digest(content)}, indent=1)
        paths.write_atomically(part.folder.with_name(f"{part.folder.name}.json"), text + "\n")

    def having(self, seeds: Sequence[int]) -> list[int]:
        """The steps, earliest first, that have all these seeds. Checksums are not read."""
        steps = reversed(self.steps())
        return [n for n in steps if self._looks_whole(n) and self.seeds(n).issuperset(seeds)]

    def verify(self, step: int) -> bool:
        """Whether `step` has any part. Raises `DamageError` unless each is as written."""
        parts = self.parts(step)
        for part in parts:
            with paths.local_copy(part.folder) as local:
                part.verify(local)
        return bool(parts)

    def sound(self) -> tuple[int, list[int]]:
        """The last step that is whole, or 0; and later, damaged ones, with a warning each."""
        damaged: list[int] = []
        for step in self.steps():
            try:
                if self.verify(step):
                    return step, damaged
            except DamageError as error:
                logging.warning("The checkpoint of step %d is damaged: %s.", step, error)
                damaged.append(step)
        return 0, damaged

    def recover(self) -> int:
        """The step to resume from. Later checkpoints are set aside or, if unfinished, deleted."""
        sound, damaged = self.sound()
        for step in damaged:
            aside = self.folder.with_name("damaged") / f"{step}-{uuid.uuid4().hex[:6]}"
            paths.copy_tree(self.folder / str(step), aside, link=True)
            logging.warning("It is set aside in %s. Going on from step %d.", aside, sound)
        self.remove_after(sound)
        return sound

    def remove_after(self, last: int) -> None:
        """Deletes the later steps, which a run that resumes at `last` saves again."""
        for step in self.steps():
            if step > last:
                self._remove(step)

    def prune(self) -> None:
        """Deletes what is older than the latest two whole checkpoints."""
        whole = 0
        for step in self.steps():
            if whole == _KEPT:
                self._remove(step)
            elif self._looks_whole(step):
                whole += 1

    def adopt(self, parts: Sequence[Part], step: int) -> None:
        """Adds the parts of another run to ours at `step`."""
        for part in parts:
            target = self.place(step, part.seeds)
            target.with_name(f"{target.name}.json").unlink(missing_ok=True)
            paths.remove_tree(target)
            paths.copy_tree(part.folder, target, link=True)
            self.commit(part._replace(folder=target))

    def _looks_whole(self, step: int) -> bool:
        try:
            return bool(self.parts(step))
        except (DamageError, FileNotFoundError):  # The second, if it is being pruned just now.
            return False

    def _remove(self, step: int) -> None:
        # Manifests first, so that a crash leaves an unfinished checkpoint and not a damaged one.
        for manifest in list((self.folder / str(step)).glob("*.json")):
            manifest.unlink(missing_ok=True)
        paths.remove_tree(self.folder / str(step))


def _name(seeds: Sequence[int]) -> str:
    return f"seeds_{seeds[0]}-{seeds[-1]}"


def _digest(content: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(content).encode())


def _read_manifest(path: Path) -> Part:
    try:
        content = json.loads(path.read_bytes())
        if content.pop("checksum") == _digest(content):
            return Part(path.with_name(path.stem), **content)
    except (ValueError, KeyError, TypeError, AttributeError):
        pass
    raise DamageError(f"{path} does not match its checksum")


def _checksums(folder: Path) -> dict[str, int]:
    """The CRC-32 of every file below a local folder."""
    found = {}
    for path in paths.files(folder):
        checksum = 0
        with path.open("rb") as file:
            while block := file.read(_BLOCK):
                checksum = zlib.crc32(block, checksum)
        found[path.relative_to(folder).as_posix()] = checksum
    return found
