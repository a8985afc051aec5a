"""Settles `precision=auto`, from the model and the hardware."""

from collections.abc import Sequence
from pathlib import Path

import jax
from ml_collections import ConfigDict

from hierjax.config import catalog
from hierjax.storage.runs import RunFolder

_CPU_INFO = Path("/proc/cpuinfo")


def choose(config: ConfigDict) -> str:
    """The precision that `config` names or, for `auto`, the faster one here.

    It goes by rule and not by timing, so that the same command always makes the same choice.
    """
    if config.precision != "auto":
        return config.precision
    on_cpu = jax.default_backend() == "cpu"
    if not (_cpu_has_bfloat16() if on_cpu else _accelerator_has_bfloat16()):
        return "float32"
    is_faster = catalog.study_of(config.data.name).suits_bfloat16(config, on_cpu)
    return "bfloat16" if is_faster else "float32"


def settle(points: Sequence[tuple[ConfigDict, RunFolder]]) -> list[str]:
    """The precision of each point of one comparison.

    A run that has begun keeps its own. New points with `auto` share one, so that precision is never
    confounded with the condition: that of the points begun, or else the faster one for all.
    """
    automatic = [(config, folder) for config, folder in points if config.precision == "auto"]
    stored = {folder.path: folder.config().precision for _, folder in automatic if folder.exists()}
    options = set(stored.values()) or {choose(config) for config, _ in automatic}
    common = options.pop() if len(options) == 1 else "float32"
    return [
        stored.get(folder.path, common) if config.precision == "auto" else config.precision
        for config, folder in points
    ]


def _cpu_has_bfloat16() -> bool:
    """Processors with AMX list this flag too. Without either, bfloat16 is emulated and slower."""
    return _CPU_INFO.is_file() and "avx512_bf16" in _CPU_INFO.read_text().split()


def _accelerator_has_bfloat16() -> bool:
    """NVIDIA's GPUs before the A100, such as the T4 and V100, would only round and gain nothing."""
    generation = getattr(jax.local_devices()[0], "compute_capability", "").partition(".")[0]
    return not generation.isdecimal() or int(generation) >= 8
