"""Joins the hosts of a job, and divides their devices into partitions that train a point each."""

import collections
import importlib.util
import itertools
import math
import os

import jax
import numpy as np

from hierjax.errors import InputError
from hierjax.training import internals
from hierjax.training.hosts import Hosts, Messages

_JOBS = itertools.count()  # A program may train several plans, whose messages must not mix.
_VARIABLES = ("HIERJAX_COORDINATOR", "HIERJAX_PROCESSES", "HIERJAX_PROCESS_ID")
# Points differ in cost and each needs memory, so more partitions must promise a clear gain.
_WORTH_A_SPLIT = 0.85


def join(distributed: bool) -> Hosts:
    """Every process of the job. With `distributed` it waits for them all to start."""
    if not distributed:
        if jax.process_count() > 1 and not jax.distributed.is_initialized():
            raise InputError("this host is one of several. Run on each, with --distributed.")
        return Hosts.alone()
    if not jax.distributed.is_initialized():
        _initialize()
    messages = Messages(internals.coordination_client())
    counts = collections.Counter(device.process_index for device in jax.devices())
    return Hosts(messages, f"job{next(_JOBS)}", dict(sorted(counts.items())), jax.local_devices())


def _initialize() -> None:
    # That service would swallow SIGTERM, and answers only polls with consecutive step numbers.
    jax.config.update("jax_enable_preemption_service", False)
    # With this on, JAX lets the others outlive a host that dies, and they wait for it for ever.
    jax.config.update("jax_enable_recoverability", False)
    # Nothing here uses collectives, and Gloo would listen on the host's public address.
    jax.config.update("jax_cpu_collectives_implementation", None)
    if any(importlib.util.find_spec(f"jax_cuda{version}_plugin") for version in (12, 13)):
        # Sharing the autotuning waits for ever unless all hosts compile the same programs.
        flags = os.environ.get("XLA_FLAGS", "")
        os.environ["XLA_FLAGS"] = f"--xla_gpu_shard_autotuning=false {flags}"

    address, count, index = (os.environ.get(name, "") for name in _VARIABLES)
    remedy = f"Set {_VARIABLES[0]}=HOST:PORT, {_VARIABLES[1]}=N and {_VARIABLES[2]} from 0 to N-1."
    if not (address or count or index):
        try:
            jax.distributed.initialize()
        except ValueError as error:
            raise InputError(f"--distributed found no cluster ({error}) {remedy}") from None
        return
    numbers = address.rpartition(":")[2], count, index
    if ":" not in address or not all(map(str.isdecimal, numbers)) or int(index) >= int(count):
        raise InputError(f"--distributed cannot read its environment variables. {remedy}")
    jax.distributed.initialize(
        address,
        int(count),
        int(index),
        cluster_detection_method="deactivate",
        coordinator_bind_address=address,  # The default is every interface.
    )


def partition_count(points: int, seeds: int, devices: int) -> int:
    """How many points to train at once, if time goes by the seeds on the busiest device."""
    times = {
        partitions: math.ceil(points / partitions) * math.ceil(seeds / (devices // partitions))
        for partitions in range(1, max(1, min(points, devices)) + 1)
    }
    return min(
        partitions
        for partitions, time in times.items()
        if time * _WORTH_A_SPLIT <= min(times.values())
    )


def partitions(world: Hosts, count: int) -> list[Hosts]:
    """Those of `count` partitions of neighbouring devices in which this host has some."""
    slots = [(process, n) for process, devices in world.counts.items() for n in range(devices)]
    found = []
    for number, part in enumerate(np.array_split(np.array(slots), count)):
        members = part.tolist()
        if own := [world.devices[n] for process, n in members if process == jax.process_index()]:
            counts = collections.Counter(process for process, _ in members)
            found.append(Hosts(world.messages, f"{world.name}:partition{number}", counts, own))
    return found
