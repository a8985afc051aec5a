"""Participants' files, gathered into one set of responses."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hierjax.data.readers import delimited, text
from hierjax.data.readers.text import LineError
from hierjax.errors import InputError, first_few
from hierjax.studies.ordinals.human import responses
from hierjax.studies.ordinals.human.responses import Response

MAX_FILES = 5_000
MAX_BYTES = 50 * 2**20

_SUFFIXES = (".csv", ".tsv")
_TOO_MUCH = f"the files hold over {MAX_BYTES >> 20} MB together. Give fewer."
_START_BYTES = 2**16
# The header, or else a row, of a file of responses. Either is enough, so that a participant's
# damaged file is an error and is never passed over.
_SIGNS = (
    (r"\bpicture\b", r"\b(response|rt.ms|showings)\b", r"\bordinal\b"),
    (r"\b(blue|green)-(ball|triangle)\b", rf"\b({responses.HUMAN}|{responses.SIMULATED})\b"),
)


class Collection(NamedTuple):
    """Responses of one source, each once, with notes on how they were read."""

    responses: list[Response]
    files: list[Path]
    """Every CSV file that was looked at. A report must overwrite none."""
    notes: list[str]

    @property
    def source(self) -> str:
        """`human` or `simulated`."""
        return self.responses[0].source


def read(paths: Sequence[Path]) -> Collection:
    """Reads files, and the files of responses in folders."""
    try:
        files, unrelated, notes = _find(paths)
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
    return Collection([seen[identity][0] for identity in sorted(seen)], files + unrelated, notes)


def _find(paths: Sequence[Path]) -> tuple[list[Path], list[Path], list[str]]:
    """The files to read, the other CSV files in folders, and notes on what is left out."""
    files: list[Path] = []
    unrelated: list[Path] = []
    notes = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        entries = sorted(entry for entry in path.iterdir() if not entry.name.startswith("."))
        sheets = {e for e in entries if e.suffix.lower() in _SUFFIXES and e.is_file()}
        if not sheets:
            raise InputError(f"{path} holds no CSV files. Give the participants' files.")
        if not (ours := set(filter(_is_a_participants, sheets))):
            raise InputError(
                f"no CSV file in {path} holds responses: {_names(sheets)}. Give the folder of the "
                "files that the experiment's page downloaded."
            )
        if others := set(entries) - sheets:
            notes.append(f"{path}: not read, as they are not CSV files: {_names(others)}.")
        if others := sheets - ours:
            notes.append(f"{path}: not read, as they hold no responses: {_names(others)}.")
        files += sorted(ours)
        unrelated += others
    if len(files) > MAX_FILES:
        raise InputError(f"{len(files):,} files are more than {MAX_FILES:,}. Give fewer.")
    return files, unrelated, notes


def _names(files: set[Path]) -> str:
    return first_few(sorted(file.name for file in files), 5)


def _is_a_participants(file: Path) -> bool:
    with file.open("rb") as stream:
        lines = _first_lines(stream.read(_START_BYTES))
    # Of an empty download, or a workbook, only the name can tell.
    return _has_signs(lines) if lines else bool(re.match("experiment[12]-", file.name))


def _first_lines(content: bytes) -> list[str]:
    if content.startswith(tuple(text.ARCHIVES)):
        return []
    start = text.decoded(io.BytesIO(content[:_START_BYTES]), "replace").read()
    return start.lower().strip().splitlines()


def _has_signs(lines: Sequence[str]) -> bool:
    return any(all(re.search(part, line) for part in sign) for line in lines for sign in _SIGNS)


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
    if (lines := _first_lines(content)) and not _has_signs(lines):
        raise InputError(
            f"{name} is not a file of responses, whose columns are {', '.join(responses.COLUMNS)}. "
            "Leave it out, or give its folder, in which such files are passed over."
        )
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
