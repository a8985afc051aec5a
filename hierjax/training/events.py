"""TensorBoard event files: a view of the metrics, with one folder for each seed."""

import collections
import concurrent.futures
import queue
import struct
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

from hierjax.storage import paths
from hierjax.storage.runs import Row

# In a bucket, each write costs three requests for each seed.
_SECONDS_BETWEEN_WRITES = 30


class Writer:
    """Keeps `folder` up to date from a thread of its own, starting again from `rows`.

    All is written when the block ends. `guard` raises if the folder is no longer ours.
    """

    def __init__(self, folder: Path, rows: Sequence[Row], guard: Callable[[], None]) -> None:
        self._folder, self._guard = folder, guard
        self._waiting: queue.SimpleQueue[Sequence[Row]] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = concurrent.futures.ThreadPoolExecutor(1)
        self._writing = self._thread.submit(self._keep_writing, rows)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._closing.set()
        self._thread.shutdown()
        if error is None:
            self._writing.result()

    def add(self, rows: Sequence[Row]) -> None:
        """Returns at once. It raises the error of an earlier write that failed."""
        if self._writing.done():
            self._writing.result()
        self._waiting.put(rows)

    def _keep_writing(self, earlier: Sequence[Row]) -> None:
        paths.remove_tree(self._folder)  # So that a resumed run shows no step twice.
        append(self._folder, earlier)
        while not self._closing.wait(_SECONDS_BETWEEN_WRITES):
            self._write_waiting()
        self._write_waiting()

    def _write_waiting(self) -> None:
        rows: list[Row] = []
        while not self._waiting.empty():
            rows += self._waiting.get()
        if rows:
            self._guard()
            append(self._folder, rows)


def append(folder: Path, rows: Sequence[Row]) -> None:
    """Adds `rows`. A `SummaryWriter` for each seed would hold a thread and several open files."""
    if not rows:
        return
    from tensorboardX.proto import event_pb2  # It takes seconds, so a new run starts without it.

    events: dict[int, dict[int, event_pb2.Event]] = collections.defaultdict(dict)
    for row in rows:
        blank = event_pb2.Event(wall_time=time.time(), step=row.step)
        event = events[row.seed].setdefault(row.step, blank)
        event.summary.value.add(tag=f"{row.split}/{row.metric}", simple_value=row.value)
    for seed, by_step in events.items():
        path = folder / f"seed_{seed}" / "events.out.tfevents.0"
        path.parent.mkdir(parents=True, exist_ok=True)
        opening = [] if path.is_file() else [event_pb2.Event(file_version="brain.Event:2")]
        paths.append(path, b"".join(map(_record, [*opening, *by_step.values()])))


def _record(event: Any) -> bytes:
    """TFRecord framing: the length, then the data, each followed by its checksum."""
    from tensorboardX.record_writer import masked_crc32c

    data = event.SerializeToString()
    parts = (struct.pack("<Q", len(data)), data)
    return b"".join(part + struct.pack("<I", masked_crc32c(part)) for part in parts)
