"""Hosts that wait for one another."""

import signal

import jax
import pytest

from hierjax import interrupts
from hierjax.training import team


class SlowClient:
    """A coordination service on which the key `late` is set once it has been asked for enough."""

    def __init__(self, misses):
        self.misses = misses
        self.timeouts = 0
        self.values = {}

    def key_value_set(self, key, value, allow_overwrite):
        self.values[key] = value

    def key_value_try_get(self, key):
        return self._get(key, "NOT_FOUND")

    def blocking_key_value_get(self, key, milliseconds):
        try:
            return self._get(key, "DEADLINE_EXCEEDED")
        except jax.errors.JaxRuntimeError:
            self.timeouts += 1
            raise

    def _get(self, key, status):
        if key == "late":
            if not self.misses:
                return "here"
            self.misses -= 1
        if key not in self.values:
            raise jax.errors.JaxRuntimeError(f"{status}: {key}")
        return self.values[key]


@pytest.fixture(autouse=True)
def no_pauses(monkeypatch):
    monkeypatch.setattr(team, "_POLL_SECONDS", 0)


def test_a_long_wait_leaves_one_timed_out_request_in_the_coordinator():
    client = SlowClient(misses=100)
    assert team.Board(client).read("late") == "here"
    assert client.timeouts == 1


def test_a_waiting_host_passes_on_its_signal():
    client = SlowClient(misses=3)
    with interrupts.caught():
        interrupts.request(signal.SIGTERM)
        team.Board(client).read("late")
    with interrupts.caught():
        assert team.Board(client).signal() == signal.SIGTERM
