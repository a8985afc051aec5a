"""Reads the kernels of a compiled program's main loop from XLA's text of it.

XLA gives no cost analysis for a GPU that is not there. This counts as it would: a kernel reads each
operand and writes each result once.
"""

import math
import re
from typing import NamedTuple

_COMPUTATION = re.compile(r"^%(\S+) \([^\n]*\{\n(.*?)^\}", re.MULTILINE | re.DOTALL)
_INSTRUCTION = re.compile(r"^\s*(?:ROOT )?%(\S+) = (.*?) ([\w-]+)\((.*?)\)", re.MULTILINE)
_NO_KERNEL = ("parameter", "constant", "tuple", "get-tuple-element", "bitcast")


class Array(NamedTuple):
    """An operand or a result. `kind` is as XLA writes it, such as `bf16`."""

    kind: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        """In bytes."""
        bits = 8 if self.kind == "pred" else int(re.findall(r"\d+", self.kind)[0])
        return math.prod(self.shape) * bits // 8


class Kernel(NamedTuple):
    """One launch."""

    name: str
    reads: list[Array]
    writes: list[Array]


def of_main_loop(text: str) -> list[Kernel]:
    """The kernels of the longest loop body."""
    computations = dict(_COMPUTATION.findall(text))
    body = max((computations[name] for name in re.findall(r"body=%([\w.-]+)", text)), key=len)
    results: dict[str, list[Array]] = {}
    kernels = []
    for name, result, operation, operands in _INSTRUCTION.findall(body):
        results[name] = _arrays(result)
        if operation not in _NO_KERNEL:
            sources = dict.fromkeys(re.findall(r"%([\w.-]+)", operands))
            reads = [array for source in sources for array in results[source]]
            writes = [array for array in results[name] if array.kind != "s8"]  # cuBLAS's workspace.
            kernels.append(Kernel(name, reads, writes))
    return kernels


def _arrays(text: str) -> list[Array]:
    return [
        Array(kind, tuple(int(size) for size in sizes.split(",") if size))
        for kind, sizes in re.findall(r"(\w+)\[([\d,]*)\]", text)
    ]
