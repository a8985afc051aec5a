"""Settles `precision=auto`, from the model and the hardware."""

from collections.abc import Sequence
from pathlib import Path

import jax
from ml_collections import ConfigDict

from hierjax.config import is_ordinals, settings
from hierjax.runs import RunFolder

# In a narrower model, rounding the operands takes a CPU about as long as the products save.
_LEAST_CPU_WIDTH = 256
_CPU_INFO = Path("/proc/cpuinfo")


def choose(config: ConfigDict) -> str:
    """The precision that `config` names or, for `auto`, the faster one here.

    It goes by rule and not by timing, so that the same command always makes the same choice.
    """
    if config.precision != "auto":
        return config.precision
    return "bfloat16" if _gains_from_bfloat16(config) else "float32"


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


def settled(config: ConfigDict, precision: str) -> ConfigDict:
    """A copy of `config` with that precision."""
    return settings.build(config, {"precision": precision})


def _gains_from_bfloat16(config: ConfigDict) -> bool:
    # The ordinals' LSTM is too small to gain, and precision does not reach the user's own module.
    if is_ordinals(config) or config.model.module:
        return False
    if jax.default_backend() != "cpu":
        return True
    is_wide = config.model.cell == "transformer" and config.model.width >= _LEAST_CPU_WIDTH
    return is_wide and _cpu_has_bfloat16()


def _cpu_has_bfloat16() -> bool:
    """Processors with AMX list this flag too. Without either, bfloat16 is emulated and slower."""
    return _CPU_INFO.is_file() and "avx512_bf16" in _CPU_INFO.read_text().split()
