"""Participants' files, gathered into one set of responses."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hierjax.data.readers import delimited
from hierjax.data.readers.text import LineError
from hierjax.errors import InputError
from hierjax.studies.ordinals.human import responses
from hierjax.studies.ordinals.human.responses import Response

MAX_FILES = 5_000
MAX_BYTES = 50 * 2**20

_SUFFIXES = (".csv", ".tsv")
_TOO_MUCH = f"the files hold over {MAX_BYTES >> 20} MB together. Give fewer."


class Collection(NamedTuple):
    """Responses of one source, each once, with notes on how they were read."""

    responses: list[Response]
    files: list[Path]
    notes: list[str]

    @property
    def source(self) -> str:
        """`human` or `simulated`."""
        return self.responses[0].source


def read(paths: Sequence[Path]) -> Collection:
    """Reads files, and the CSV files in folders."""
    try:
        files, notes = _find(paths)
        contents = _contents(files)
    except OSError as error:
        reason = f"cannot read {error.filename}: {error.strerror}"
        raise InputError(f"{reason}. Check the path.") from None
    seen: dict[tuple[int, str, int], tuple[Response, str]] = {}
    sources: dict[str, str] = {}
    for file, content in zip(files, contents, strict=True):
        found, before = _parse(content, str(file)), len(seen)
        for response, place in found:
            sources.setdefault(response.source, place)
            if len(sources) > 1:
                raise InputError(
                    f"{sources[responses.SIMULATED]} is simulated, but {sources[responses.HUMAN]} "
                    "is human. They are never pooled: report on each kind apart."
                )
            identity = response.trial.experiment, response.participant, response.number
            earlier, earlier_place = seen.setdefault(identity, (response, place))
            if earlier != response:
                raise InputError(
                    f"{place}: participant {response.participant!r} has another response to trial "
                    f"{response.number} in {earlier_place}. If these are two people, change the "
                    "code of one throughout their file; if not, leave one version out."
                )
        if repeats := len(found) - (len(seen) - before):
            notes.append(f"{file}: {repeats} of {len(found)} rows were read before and count once.")
    return Collection([seen[identity][0] for identity in sorted(seen)], files, notes)


def _find(paths: Sequence[Path]) -> tuple[list[Path], list[str]]:
    files, notes = [], []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        inside = [entry for entry in entries if entry.suffix.lower() in _SUFFIXES]
        if not inside:
            raise InputError(f"{path} holds no CSV files. Give the participants' files.")
        if others := sorted({entry.name for entry in entries} - {entry.name for entry in inside}):
            more = f" and {len(others) - 5} more" if len(others) > 5 else ""
            names = ", ".join(others[:5]) + more
            notes.append(f"{path}: not read, as they are not CSV files: {names}.")
        files += inside
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files):,} files are more than {MAX_FILES:,}. Give fewer.")
    return files, notes


def _contents(files: Sequence[Path]) -> list[bytes]:
    if sum(file.stat().st_size for file in files) > MAX_BYTES:
        raise InputError(_TOO_MUCH)
    contents, room = [], MAX_BYTES
    for file in files:
        with file.open("rb") as stream:
            contents.append(stream.read(room + 1))  # A pipe does not know its size.
        if (room := room - len(contents[-1])) < 0:
            raise InputError(_TOO_MUCH)
    return contents


def _parse(content: bytes, name: str) -> list[tuple[Response, str]]:
    try:
        rows = delimited.records(content, name, responses.COLUMNS)
        found = [(_response(number, row), f"{name}, line {number}") for number, row in rows]
    except LineError as error:
        raise InputError(f"{name}, {error}") from None
    if not found:
        raise InputError(f"{name} holds no responses. Leave it out, or download it again.")
    return found


def _response(number: int, row: dict[str, str]) -> Response:
    try:
        return responses.from_row(row)
    except InputError as error:
        raise LineError(number, f"{error} {delimited.MEND_ROW}") from None
