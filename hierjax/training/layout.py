"""Chooses how seeds are spread over devices. No choice here changes the experiment."""

import contextlib
import dataclasses
import math
import os
from collections.abc import Callable, Sequence

import jax

from hierjax.errors import InputError
from hierjax.training import compiled

_USABLE_MEMORY = 0.8


@dataclasses.dataclass(frozen=True)
class Wishes:
    """The config's keys under `layout`. Zero leaves the choice to `choose`."""

    devices: int = 0
    seeds_per_device: int = 0
    memory_gb: float = 0.0
    deterministic: bool = True


@dataclasses.dataclass(frozen=True)
class Layout:
    """Seeds run in groups of `per_device`, vmapped, on each of `devices`."""

    devices: Sequence[jax.Device]
    per_device: int
    resident: bool = True
    """False if groups must wait their turn in host memory."""
    room: float = math.inf
    """The bytes that a device has left for a program's scratch memory."""
    deterministic: bool = True

    @property
    def compiler_options(self) -> dict[str, bool]:
        """What makes a GPU repeat its results, so that a resumed run equals an unbroken one."""
        if not self.deterministic or self.devices[0].platform != "gpu":
            return {}
        # This also ends the timing of rival kernels. Triton's products would be left with an
        # arbitrary tiling, whereas cuBLAS chooses by the shapes.
        return {"xla_gpu_deterministic_ops": True, "xla_gpu_enable_triton_gemm": False}

    @property
    def group_size(self) -> int:
        """Seeds that run at the same time."""
        return len(self.devices) * self.per_device

    @property
    def on_cpu(self) -> bool:
        return self.devices[0].platform == "cpu"

    def shrunk(self, seeds: int) -> "Layout":
        """The layout for the last few seeds. It goes by halves, as each new one is compiled."""
        devices, per_device = len(self.devices), self.per_device
        while per_device > 1 and seeds <= devices * _parts(per_device, 2):
            per_device = _parts(per_device, 2)
        while devices > 1 and seeds <= _parts(devices, 2) * per_device:
            devices = _parts(devices, 2)
        return dataclasses.replace(self, devices=self.devices[:devices], per_device=per_device)

    def describe(self, seeds: int) -> str:
        """For the log."""
        kind = "CPU core" if self.on_cpu else self.devices[0].device_kind
        groups = _parts(seeds, self.group_size)
        return f"{len(self.devices)} x {kind}, {self.per_device} at a time on each" + (
            f", in {groups} groups" if groups > 1 else ""
        )


def start_jax() -> None:
    """Makes each CPU core a device and caches compiled programs, unless the user has chosen."""
    forced = "xla_force_host_platform_device_count" in os.environ.get("XLA_FLAGS", "")
    if not forced and jax.config.values["jax_num_cpu_devices"] < 0:
        with contextlib.suppress(RuntimeError):  # JAX has started already; use what it has.
            jax.config.update("jax_num_cpu_devices", cores())
    compiled.use_cache()


def cores() -> int:
    """The CPU cores that this process may use."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def choose(
    seeds: int,
    wishes: Wishes,
    memory: Callable[[], tuple[int, int]],
    devices: Sequence[jax.Device] | None = None,
) -> Layout:
    """The layout for this many seeds. `memory` gives a seed's bytes at rest, and more at work."""
    devices = devices or jax.local_devices()
    if wishes.devices > len(devices):
        raise InputError(
            f"layout.devices={wishes.devices}, but JAX sees {len(devices)}. "
            "Give no more than that, or 0 for all."
        )
    share = _parts(seeds, wishes.devices or len(devices))
    devices = devices[: _parts(seeds, share)]

    # A core gains nothing from vmap, and loses its cache: one seed at a time is fastest there.
    per_device = min(
        share, wishes.seeds_per_device or (1 if devices[0].platform == "cpu" else share)
    )
    limit = wishes.memory_gb * 2**30 or (devices[0].memory_stats() or {}).get("bytes_limit")
    if not limit:
        return Layout(devices, per_device, deterministic=wishes.deterministic)

    at_rest, at_work = memory()
    usable = limit * _USABLE_MEMORY
    resident = share * at_rest + at_work <= usable
    fit = (usable - share * at_rest) // at_work if resident else usable // (at_rest + at_work)
    if not wishes.seeds_per_device and fit < per_device:
        per_device = _parts(share, _parts(share, max(1, int(fit))))  # Groups of equal size.
    held = _parts(share, per_device) * per_device if resident else per_device
    return Layout(devices, per_device, resident, usable - held * at_rest, wishes.deterministic)


def _parts(total: int, size: int) -> int:
    return -(-total // size)
