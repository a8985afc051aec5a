"""The run folder: reading it, writing it, and never mixing two experiments in one."""

import contextlib
import json
import math
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ml_collections import ConfigDict

from hierjax.config import catalog, parse_seeds, settings
from hierjax.errors import InputError
from hierjax.storage import paths
from hierjax.storage.paths import write_atomically
from hierjax.storage.saves import Saves

FORMAT_VERSION = 1
DIVERGED = ("train", "diverged_after")
"""The split and metric of the only row that a diverged seed has: its last step."""

_TOKENIZER = "tokenizer.json"
ELSEWHERE = "Nothing was changed. Give another --workdir."
_RUN_FILES = (
    "config.json vocab.json metrics.jsonl done.json checkpoints predictions tensorboard report "
    "adding model.py snapshots tokenizer.json"
).split()


class Row(NamedTuple):
    """One line of `metrics.jsonl`."""

    step: int
    seed: int
    split: str
    metric: str
    value: float


def diverged(rows: Iterable[Row]) -> list[int]:
    """The seeds that these rows give as diverged."""
    return sorted({row.seed for row in rows if (row.split, row.metric) == DIVERGED})


class RunFolder:
    """One experiment's folder. `provenance.json` marks it as ours, and is written first."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.saves = Saves(path / "checkpoints")
        self.snapshots = Saves(path / "snapshots")
        self.adding = path / "adding"
        self.tensorboard = path / "tensorboard"
        self.profile = path / "profile"
        self._copying = path / ".copying"
        self._metrics = path / "metrics.jsonl"

    def exists(self) -> bool:
        """Whether a run has been started here."""
        return (self.path / "provenance.json").is_file() and (self.path / "config.json").is_file()

    def provenance(self) -> dict[str, Any]:
        """The format version, the data's fingerprint, and the software and devices used."""
        return read_versioned(self.path / "provenance.json")

    def config(self) -> ConfigDict:
        """The settings. Keys newer than the run take their defaults."""
        self.provenance()
        stored = _read_json(self.path / "config.json")
        try:
            config = settings.build(stored)
            catalog.study_of(config.data.name)
        except InputError as error:
            remedy = "Install the plugin, or the release of hierjax, that made this run"
            raise InputError(f"{self.path / 'config.json'}: {error} {remedy}.") from None
        return config

    def vocabulary(self) -> dict[str, Any]:
        """The `words`, without special tokens; and in the ordinals study their `vectors`.

        A run on text also has its `tokenizer`, which is a file of its own for other programs' sake.
        """
        found = _read_json(self.path / "vocab.json")
        if "tokenizer" in found:
            found["tokenizer"] = _read_json(self.path / _TOKENIZER)
        return found

    def code(self) -> bytes:
        """The copy of the file with the user's own model, if there is one."""
        path = self.path / "model.py"
        return path.read_bytes() if self.config().model.module else b""

    def predictions(self, split: str) -> Iterator[dict[str, Any]]:
        """The records of the last evaluation, if there has been one."""
        path = self.path / "predictions" / f"{split}.jsonl"
        if self.finished_at() is not None and path.is_file():
            with path.open(encoding="utf-8") as file:
                yield from map(json.loads, file)

    def last_checkpoint(self) -> int:
        """The latest saved step, or 0."""
        return self.saves.latest()

    def has_file(self, name: str) -> bool:
        return (self.path / name).is_file()

    def ending(self) -> dict[str, Any]:
        """The content of `done.json`, or nothing if that is absent or damaged."""
        content = None
        if self.has_file("done.json") and self.exists():
            with contextlib.suppress(ValueError):
                content = json.loads((self.path / "done.json").read_bytes())
        return content if isinstance(content, dict) and type(content.get("step")) is int else {}

    def finished_at(self) -> int | None:
        """The step at which the run ended, if it has."""
        return self.ending().get("step")

    def has_finished(self, config: ConfigDict) -> bool:
        """Whether the run has ended with the seeds, steps and last evaluation of `config`."""
        if self.finished_at() is None:
            return False
        stored = self.config()
        same = all(stored[key] == config[key] for key in ("train.steps", "eval.final_size"))
        return same and parse_seeds(stored.seeds) == parse_seeds(config.seeds)

    def failure(self) -> str:
        """Why the last launch failed, if it did."""
        path = self.path / "failed.txt"
        return path.read_bytes().decode(errors="replace").strip() if path.is_file() else ""

    def forget_failure(self) -> None:
        """Clears what `note_failure` wrote."""
        if self.failure():
            (self.path / "failed.txt").unlink(missing_ok=True)

    def note_failure(self, cause: str) -> None:
        """Records it for `hierjax status`, if the disk allows."""
        with contextlib.suppress(OSError):
            self.path.mkdir(parents=True, exist_ok=True)
            write_atomically(self.path / "failed.txt", f"{cause}\n")

    def metrics(self) -> list[Row]:
        """Each measurement once."""
        return list({row[:4]: row for row in self.written_metrics()}.values())

    def written_metrics(self) -> list[Row]:
        """Every row. A last line that is still being written is left out."""
        content = self._metrics.read_bytes() if self._metrics.is_file() else b""
        lines = content.split(b"\n")
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    row = Row(**json.loads(line))
                    rows.append(row._replace(value=math.nan) if row.value is None else row)
            except (ValueError, TypeError):
                if number < len(lines):
                    raise InputError(
                        f"{self._metrics}, line {number}: not a row of metrics. Mend or delete it."
                    ) from None
        return rows

    def check(self, config: ConfigDict, fingerprint: str | None = None) -> None:
        """Raises `InputError` unless the folder is free, or holds this experiment or part of it."""
        if (self.path / "sweep.json").exists():
            raise InputError(f"{self.path} holds another experiment, a sweep. {ELSEWHERE}")
        if (self.path / "provenance.json").exists():
            self.provenance()
        else:
            check_unused(self.path, _RUN_FILES)
        if not self.exists():
            if not self._copying.is_file() and (self._metrics.is_file() or self.saves.steps()):
                raise InputError(f"{self.path} has results, but no config.json. {ELSEWHERE}")
            return
        stored = self.config()
        if set(parse_seeds(stored.seeds)) <= set(parse_seeds(config.seeds)):  # Seeds can be added.
            stored.seeds = config.seeds
        changes = settings.differences(stored, config)
        if fingerprint and fingerprint != self.provenance()["data"]["fingerprint"]:
            changes.append("its data is not the same")
        if changes:
            raise InputError(
                f"{self.path} holds another experiment: {'; '.join(changes)}. {ELSEWHERE}"
            )
        trained = self.last_checkpoint()
        if self.finished_at() and not self.saves.steps() and not self.has_finished(config):
            raise InputError(
                f"{self.path} cannot go on: its last checkpoint is gone. Nothing was changed. "
                "Repeat the command that trained it, which repairs it, or give another --workdir."
            )
        if config.train.steps < trained:
            raise InputError(
                f"{self.path} has been trained for {trained} steps, more than "
                f"train.steps={config.train.steps}. Ask for at least that, or another --workdir."
            )

    def tidy(self) -> None:
        """Clears what a killed or failed process left. The caller holds the lock."""
        self.forget_failure()
        for folder in (self.path, self.path / "predictions"):
            paths.remove_partial_files(folder)
        if self._copying.is_file() and not self.exists():
            for name in _RUN_FILES:
                paths.remove_tree(self.path / name)
        self._copying.unlink(missing_ok=True)

    def begin(
        self,
        config: ConfigDict,
        vocabulary: Mapping[str, Any],
        facts: Mapping[str, Any],
        launch: Mapping[str, Any],
        code: bytes = b"",
    ) -> None:
        """Records the experiment, and this `launch` after any earlier ones."""
        earlier = self.provenance() if self.exists() else {"launches": []}
        launches = [*earlier.pop("launches"), launch]
        provenance = {**earlier, "format_version": FORMAT_VERSION, **facts, "launches": launches}
        write_json(self.path / "provenance.json", provenance)
        self._write_vocabulary(vocabulary)
        if code:
            write_atomically(self.path / "model.py", code)
        (self.path / "done.json").unlink(missing_ok=True)
        self._write_config(config)

    def _write_vocabulary(self, vocabulary: Mapping[str, Any]) -> None:
        if "tokenizer" in vocabulary:
            write_json(self.path / _TOKENIZER, vocabulary["tokenizer"])
            vocabulary = {**vocabulary, "tokenizer": _TOKENIZER}
        write_json(self.path / "vocab.json", vocabulary)

    def _write_config(self, config: ConfigDict) -> None:
        own = settings.nest(catalog.own_settings(config))  # So it opens without other plugins.
        write_json(self.path / "config.json", own.to_dict())

    def drop_metrics_from(self, step: int) -> list[Row]:
        """Forgets what a resumed run will measure again, and returns the rest."""
        rows = [row for row in self.metrics() if row.step < step]
        write_atomically(self._metrics, _metric_lines(rows))
        return rows

    def append_metrics(self, rows: Iterable[Row]) -> None:
        paths.append(self._metrics, _metric_lines(rows))

    def adopt(self, other: "RunFolder", step: int) -> None:
        """Takes in the seeds of a run that has come as far as `step`. It is safe to repeat."""
        seeds, end = set(parse_seeds(other.config().seeds)), other.last_checkpoint()
        rows = [row for row in self.metrics() if row.seed not in seeds]
        rows += [row for row in other.metrics() if row.step < end]
        write_atomically(self._metrics, _metric_lines(sorted(rows, key=lambda row: row[:2])))
        last = other.saves.parts(end)
        for kept in self.snapshots.steps():  # Seeds that stopped early keep their last weights.
            self.snapshots.adopt(last if kept > end else other.snapshots.parts(kept), kept)
        self.saves.adopt(last, step)

    def copy_from(self, other: "RunFolder") -> None:
        """Makes this unused folder a copy. It counts as unused until `config.json` is there."""
        self.tidy()
        write_atomically(self._copying, "")
        for name in ("provenance.json", *(n for n in reversed(_RUN_FILES) if n != "adding")):
            if (source := other.path / name).is_file():
                write_atomically(self.path / name, source.read_bytes())
            elif source.is_dir():  # Checkpoints are large and never edited, so they are linked.
                paths.copy_tree(source, self.path / name, link=name in ("checkpoints", "snapshots"))
        self._copying.unlink()

    def finish(
        self,
        step: int,
        predictions: Mapping[str, Iterable[Mapping[str, Any]]],
        seconds: Mapping[str, float],
    ) -> None:
        """Stores each split's per-item predictions, and marks the run as done."""
        rounded = {activity: round(value, 2) for activity, value in seconds.items()}
        self._write_ending({"step": step, "seconds": rounded}, predictions)

    def add_splits(
        self,
        config: ConfigDict,
        vocabulary: Mapping[str, Any],
        data: Mapping[str, Any],
        rows: Iterable[Row],
        predictions: Mapping[str, Iterable[Mapping[str, Any]]],
    ) -> None:
        """Adds scores to a finished run. Until the last write, it can be repeated."""
        merged = {row[:4]: row for row in [*self.metrics(), *rows]}
        write_atomically(self._metrics, _metric_lines(merged.values()))
        self._write_ending(self.ending(), predictions)
        self._write_vocabulary(vocabulary)
        self._write_config(config)
        write_json(self.path / "provenance.json", self.provenance() | {"data": data})

    def _write_ending(
        self, ending: Mapping[str, Any], predictions: Mapping[str, Iterable[Mapping[str, Any]]]
    ) -> None:
        """It counts what the run ends with, so that a later loss shows."""
        (self.path / "predictions").mkdir(exist_ok=True)
        lines = dict(ending.get("predictions", {}))
        for split, records in predictions.items():
            content = _json_lines(records)
            write_atomically(self.path / "predictions" / f"{split}.jsonl", content)
            lines[split] = content.count("\n")
        counts = {"rows": len(self.metrics()), "predictions": lines}
        write_json(self.path / "done.json", {**ending, **counts})


def check_unused(path: Path, names: Iterable[str]) -> None:
    """Raises `InputError` if `path` is a file, or has one of `names`."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, not a folder. {ELSEWHERE}")
    for name in names:
        if (path / name).exists():
            raise InputError(f"{path} is not a hierjax run, yet it has {name}. {ELSEWHERE}")


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"cannot read {path}: {error}. Restore it from a copy.") from None


def read_versioned(path: Path) -> dict[str, Any]:
    """A JSON file of ours, in a format that this release knows."""
    content = _read_json(path)
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise InputError(f"{path} was not written by hierjax. Give another folder.")
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {content['format_version']}, and this hierjax reads up "
            f"to {FORMAT_VERSION}. Upgrade hierjax."
        )
    return content


def write_json(path: Path, content: object) -> None:
    """Writes it whole, or not at all."""
    write_atomically(path, json.dumps(content, indent=2, ensure_ascii=False) + "\n")


def _json_lines(records: Iterable[Mapping[str, Any]]) -> str:
    return "".join(json.dumps(r, ensure_ascii=False, allow_nan=False) + "\n" for r in records)


def _metric_lines(rows: Iterable[Row]) -> str:
    # JSON has no NaN, so a diverged seed's loss is null.
    return _json_lines(
        {**row._asdict(), "value": row.value if math.isfinite(row.value) else None} for row in rows
    )
