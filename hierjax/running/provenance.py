"""What software and hardware a run was made with."""

import datetime
import importlib.metadata
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

import hierjax
from hierjax.training.layout import Layout

_LIBRARIES = ("jax", "jaxlib", "flax", "optax", "orbax-checkpoint", "tensorflow-datasets", "numpy")


def launch(step: int, layout: Layout, hosts: int) -> dict[str, Any]:
    """A record of this process, which starts or resumes a run at `step`."""
    return {
        "step": step,
        "time": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
        "versions": {
            "hierjax": hierjax.__version__,
            "python": platform.python_version(),
            **{name: importlib.metadata.version(name) for name in _LIBRARIES},
        },
        "commit": _commit(),
        "platform": platform.platform(),
        "processor": processor(),
        "hosts": hosts,
        "devices": [device.device_kind for device in layout.devices],
        "seeds_per_device": layout.per_device,
        "compiler_options": layout.compiler_options,
    }


def processor() -> str:
    """The CPU's name."""
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return named[1] if named else platform.processor() or platform.machine()


def _commit() -> str | None:
    """The checkout's commit, marked if it has changes; None for an installed copy."""
    root = Path(hierjax.__file__).parent.parent
    if not (root / ".git").exists():
        return None
    command = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.check_output(command, cwd=root, text=True, stderr=subprocess.PIPE).strip()
    except (OSError, subprocess.CalledProcessError):
        return None
