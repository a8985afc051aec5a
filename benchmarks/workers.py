"""Contestants run in processes of their own, and take turns when told, so noise hits all alike.

A worker prints a line of JSON when it is ready. For each number that it then reads, it makes that
many updates and prints another.
"""

import json
import os
import resource
import subprocess
import sys
from collections.abc import Callable, Sequence
from typing import Any

_MIN_UPDATES = 4


def serve(advance: Callable[[int], None], facts: Callable[[], dict[str, Any]]) -> None:
    """The worker's side. `advance(n)` must return only when n updates are complete."""
    print(json.dumps(facts()), flush=True)
    for line in sys.stdin:
        advance(int(line))
        print(json.dumps(facts()), flush=True)


def peak_host_bytes() -> int:
    """This process's peak resident memory."""
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else peak * 1024


class WorkerError(RuntimeError):
    """A worker ended without answering."""


class Contestant:
    """Workers that run at the same time, and whose work counts together."""

    def __init__(self, module: str, jobs: Sequence[dict[str, Any]]) -> None:
        self._workers: list[subprocess.Popen[str]] = []
        self.facts: list[dict[str, Any]] = []
        self.rates: list[float] = []
        # JAX would otherwise take most of a GPU's memory and leave PyTorch none.
        environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
        environment["ONEDNN_PRIMITIVE_CACHE_CAPACITY"] = "8192"  # A kernel for each batch length.
        try:
            for job in jobs:  # One by one, so that the later ones find PyTorch's compiled code.
                command = [sys.executable, "-m", module, json.dumps(job)]
                pipe = subprocess.PIPE
                worker = subprocess.Popen(
                    command, stdin=pipe, stdout=pipe, text=True, env=environment
                )
                self._workers.append(worker)
                self.facts.append(self._answer(worker))
        except BaseException:
            self.close()
            raise

    def take_turn(self, seconds: float) -> None:
        """Trains for about this long, and notes the seed-updates a second of all its workers."""
        pace = sum(facts["rate"] / facts["seeds"] for facts in self.facts) / len(self.facts)
        for worker in self._workers:
            print(max(_MIN_UPDATES, round(seconds * pace)), file=worker.stdin, flush=True)
        self.facts = [self._answer(worker) for worker in self._workers]
        # Each worker times itself, so one that drew short batches is not charged for waiting.
        self.rates.append(sum(facts["rate"] for facts in self.facts))

    def close(self) -> None:
        """Ends the workers."""
        for worker in self._workers:
            worker.kill()
            worker.communicate()

    def _answer(self, worker: subprocess.Popen[str]) -> dict[str, Any]:
        assert worker.stdout
        for line in worker.stdout:
            if line.startswith("{"):
                return json.loads(line)
        raise WorkerError(f"a worker ended with status {worker.wait()}")
