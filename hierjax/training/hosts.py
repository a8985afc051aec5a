"""Hosts that work in step. They exchange small messages through JAX's coordination service.

No device takes part, so any hosts can work together, and one host can be in several such groups.
"""

import contextlib
import json
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

import jax
import numpy as np

from hierjax.errors import InputError, RunError
from hierjax.training import interrupts

T = TypeVar("T")

_FIRST_WAIT_MS = 1_000
_POLL_SECONDS = 0.25
_STOP = "hierjax/stop"


class Messages:
    """Keys and values that every host sees. Without JAX's `client` there is one host."""

    def __init__(self, client: Any = None) -> None:
        self._client = client
        self._claimed: set[str] = set()
        self._lock = threading.Lock()

    def post(self, key: str, value: str) -> None:
        """Sets a key."""
        self._client.key_value_set(key, value, allow_overwrite=True)

    def erase(self, key: str) -> None:
        """Frees a key."""
        self._client.key_value_delete(key)

    def read(self, key: str) -> str:
        """Waits for a key, however long: JAX's heartbeat ends this process if its writer dies."""
        # A blocking request answers soonest, but one that times out holds 35 kB in the coordinator
        # until the key is set. A host may wait for days, so only the first request blocks.
        with _unless("DEADLINE_EXCEEDED"):
            return self._client.blocking_key_value_get(key, _FIRST_WAIT_MS)
        while True:
            self.signal()
            with _unless("NOT_FOUND"):
                return self._client.key_value_try_get(key)
            time.sleep(_POLL_SECONDS)

    def claim(self, key: str) -> bool:
        """True for the first caller on any host."""
        with self._lock:
            if key in self._claimed:
                return False
            self._claimed.add(key)
        if not self._client:
            return True
        with _unless("ALREADY_EXISTS"):
            self._client.key_value_set(f"hierjax/claim/{key}", "")
            return True
        return False

    def signal(self) -> int:
        """The signal that any host has had, or 0. It passes on this host's."""
        if self._client and interrupts.pending():
            self.post(_STOP, str(interrupts.pending()))
        elif self._client:
            with _unless("NOT_FOUND"):
                interrupts.request(int(self._client.key_value_try_get(_STOP)))
        return interrupts.pending()


@contextlib.contextmanager
def _unless(status: str) -> Iterator[None]:
    try:
        yield
    except jax.errors.JaxRuntimeError as error:
        if not str(error).startswith(status):
            raise


class Hosts:
    """Hosts that work on one thing.

    `counts` gives each member's process index and number of devices; `devices` are this one's.

    All members must make the same calls in the same order. The first member leads.
    """

    def __init__(
        self,
        messages: Messages,
        name: str,
        counts: Mapping[int, int],
        devices: Sequence[jax.Device],
    ) -> None:
        self.messages = messages
        self.name = name
        self.counts = dict(counts)
        self.devices = devices
        self.rank = list(counts).index(jax.process_index())
        self._round = 0

    @classmethod
    def alone(cls) -> "Hosts":
        """This process, with all its devices."""
        return cls(
            Messages(),
            "alone",
            {jax.process_index(): jax.local_device_count()},
            jax.local_devices(),
        )

    @property
    def leads(self) -> bool:
        """Whether this host writes what the hosts have in common."""
        return self.rank == 0

    def shares(self, seeds: Sequence[int]) -> list[list[int]]:
        """Each member's seeds, dealt evenly over the devices. Members with none are left out."""
        sizes = [len(part) for part in np.array_split(seeds, sum(self.counts.values()))]
        ends = np.cumsum(sizes)[np.cumsum(list(self.counts.values())) - 1]
        return [part.tolist() for part in np.split(np.array(seeds), ends) if len(part)]

    def subset(self, name: str, size: int | None = None) -> "Hosts":
        """A new group of the first `size` members, or of all. A failure there spares this one."""
        counts = dict(list(self.counts.items())[:size])
        return Hosts(self.messages, f"{self.name}:{name}", counts, self.devices)

    def gather(self, value: T) -> list[T]:
        """Every member's value, which must survive JSON. It raises the error of one that failed."""
        if len(self.counts) == 1:
            return [value]
        self._post({"value": value})
        received = [json.loads(self.messages.read(self._key(self._round, p))) for p in self.counts]
        # Whoever has posted in this round has read the one before.
        self.messages.erase(self._key(self._round - 1, jax.process_index()))
        for process, message in zip(self.counts, received, strict=True):
            if "signal" in message:
                interrupts.request(message["signal"])
                interrupts.check()
            if "error" in message:
                kind = InputError if message["is_input"] else RunError
                raise kind(f"on process {process}: {message['error']}")
        return [message["value"] for message in received]

    def lead(self, decide: Callable[[], T]) -> T:
        """What `decide` returns on the leader."""
        answers: list[Any] = self.gather(decide() if self.leads else None)
        return answers[0]

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If the block fails on one member it fails on all, and none is left waiting."""
        try:
            yield
            self.gather(None)
        except BaseException as error:
            if len(self.counts) > 1 and isinstance(error, interrupts.Interrupted):
                self._post({"signal": error.number})
            elif len(self.counts) > 1:
                self._post({"error": str(error), "is_input": isinstance(error, InputError)})
            raise

    def _post(self, message: Mapping[str, Any]) -> None:
        self._round += 1
        self.messages.post(self._key(self._round, jax.process_index()), json.dumps(message))

    def _key(self, number: int, process: int) -> str:
        return f"hierjax/{self.name}/{number}/{process}"
