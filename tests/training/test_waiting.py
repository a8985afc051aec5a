"""Hosts that wait for one another."""

import os
import shutil
import signal
import socket
import subprocess
import sys

import jax
import pytest

from hierjax.training import hosts, interrupts
from tests import tiny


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
    monkeypatch.setattr(hosts, "_POLL_SECONDS", 0)


def test_a_long_wait_leaves_one_timed_out_request_in_the_coordinator():
    client = SlowClient(misses=100)
    assert hosts.Messages(client).read("late") == "here"
    assert client.timeouts == 1


def test_a_waiting_host_passes_on_its_signal():
    client = SlowClient(misses=3)
    with interrupts.caught():
        interrupts.request(signal.SIGTERM)
        hosts.Messages(client).read("late")
    with interrupts.caught():
        assert hosts.Messages(client).signal() == signal.SIGTERM


HOST = """
import functools, os, resource, signal, sys
import jax
from hierjax import api, cli
from hierjax.training import cluster

resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
initialize = jax.distributed.initialize
jax.distributed.initialize = functools.partial(initialize, heartbeat_timeout_seconds=5)

def failing_report(folder):
    raise OSError("no room for the report")

api.report = failing_report
print("status", cli.main(sys.argv[1:]), flush=True)

world = cluster.join(distributed=True)
world.gather(None)
if not world.leads:
    os.kill(os.getpid(), signal.SIGKILL)
world.gather(None)
"""


def test_hosts_stay_for_the_report_and_do_not_outwait_a_dead_one(tiny_run, tmp_path):
    """Real processes, with no launcher to end them. Only one that stays hears of the failure."""
    folder = shutil.copytree(tiny_run, tmp_path / "finished")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    variables = {
        "HIERJAX_COORDINATOR": address,
        "HIERJAX_PROCESSES": "2",
        "JAX_ENABLE_RECOVERABILITY": "true",
    }
    hosts = [
        subprocess.Popen(
            [sys.executable, "-c", HOST, *tiny.command(folder), "--distributed"],
            env=os.environ | variables | {"HIERJAX_PROCESS_ID": index},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        for index in "01"
    ]
    try:
        first, second = (host.communicate(timeout=120)[0] for host in hosts)
    finally:
        for host in hosts:
            host.kill()
    assert "status 1" in first, first
    assert "on process 0: no room for the report" in second, second
    assert [host.returncode for host in hosts] == [-signal.SIGABRT, -signal.SIGKILL], first
