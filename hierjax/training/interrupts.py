"""SIGTERM and Ctrl-C. They end the program at once, unless there is work to save first."""

import concurrent.futures
import contextlib
import dataclasses
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")

# `timeout` and some schedulers signal a process and then its group, which is one request.
_ECHO_SECONDS = 1.0
_POLL_SECONDS = 0.1


class Interrupted(KeyboardInterrupt):
    """The run was asked to stop, by the signal `number`."""

    def __init__(self, number: int) -> None:
        super().__init__(number)
        self.number = number


@dataclasses.dataclass
class _State:
    number: int = 0
    first_at: float | None = None
    deferrals: int = 0


_state = _State()


@contextlib.contextmanager
def caught() -> Iterator[None]:
    """Turns both signals into `Interrupted`. A second one ends the process without saving."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    before = [signal.signal(number, _handle) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, before, strict=True):
            signal.signal(number, handler)
        _state.number, _state.first_at = 0, None


@contextlib.contextmanager
def deferred() -> Iterator[None]:
    """Within this, a signal is only noted: the code must poll `pending`, or call `check`."""
    _state.deferrals += 1
    try:
        yield
    finally:
        _state.deferrals -= 1


def request(number: int) -> None:
    """Notes a signal, such as one that another host has had."""
    _state.number = _state.number or number


def pending() -> int:
    """The signal that has come, or 0."""
    return _state.number


def check() -> None:
    """Raises `Interrupted` if a signal has come."""
    if _state.number:
        raise Interrupted(_state.number)


def unless_interrupted(work: Callable[[], T]) -> T:
    """The result of long work that is safe to abandon, unless a signal comes first."""
    outcome: concurrent.futures.Future[T] = concurrent.futures.Future()

    def attempt() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=attempt, daemon=True).start()  # A daemon does not delay the exit.
    while not concurrent.futures.wait([outcome], _POLL_SECONDS).done:
        check()
    check()
    return outcome.result()


def _handle(number: int, _: object) -> None:
    if _state.first_at is None:
        _state.first_at = time.monotonic()
        request(number)
        if not _state.deferrals:
            check()
    elif time.monotonic() - _state.first_at > _ECHO_SECONDS:
        os._exit(128 + number)
