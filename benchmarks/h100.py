"""Compiles an update for an H100 without one, and counts the bytes that its kernels move.

python -m benchmarks.h100 [WORKLOAD ...] [--config.KEY=VALUE ...]

It runs nothing. The status is 1 if a fusion that our speed relies on is missing.
"""

import argparse
import os
import sys
from pathlib import Path

import jax
from jax.experimental import topologies
from tabulate import tabulate

from benchmarks import compiled, floor, kernels, workloads
from hierjax.config.flags import read_overrides
from hierjax.core.study import load_data
from hierjax.errors import InputError
from hierjax.sequences.experiment import SequenceExperiment

_DESCRIPTION = Path(__file__).with_name("h100.txtpb")
_BANDWIDTH = 3e12
_PLUGIN = "See docs/performance.md for the packages that it needs."


def device() -> jax.Device:
    """An H100 that programs can be compiled for."""
    os.environ["JAX_SKIP_CUDA_CONSTRAINTS_CHECK"] = "1"
    description = _DESCRIPTION.read_text("utf-8")
    try:
        made = topologies.get_topology_desc(
            "h100", "cuda", target_config=description, topology="1x1x1"
        )
    except (RuntimeError, NotImplementedError) as error:
        raise InputError(f"JAX has no CUDA compiler ({error}). {_PLUGIN}") from None
    return made.devices[0]


def analyze(experiment: SequenceExperiment, h100: jax.Device) -> tuple[dict[str, str], list[str]]:
    """The figures for one update of all seeds, and the fusions that are missing."""
    seeds, learner = len(experiment.seeds), experiment.learner
    program, (*arrays, updates) = compiled.chunk(experiment, [h100], seeds, updates=2)
    sharding = jax.NamedSharding(jax.sharding.Mesh([h100], "seed"), jax.P())
    arrays = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=sharding), arrays
    )
    built = program.lower(*arrays, updates).compile({"xla_gpu_autotune_level": "0"})
    text, memory = built.as_text(), built.memory_analysis()
    assert text and memory
    launches = kernels.of_main_loop(text)

    leaves = jax.tree.leaves_with_path(learner.state_shapes.params)
    matrices = [leaf for path, leaf in leaves if "kernel" in jax.tree_util.keystr(path)]
    shapes = {(seeds, *leaf.shape) for leaf in matrices}
    moved = [array for launch in launches for array in (*launch.reads, *launch.writes)]
    total = sum(array.size for array in moved)
    per_weight = sum(array.size for array in moved if array.shape in shapes) / (
        seeds * sum(leaf.size for leaf in matrices)
    )
    least = seeds * floor.BYTES_PER_PARAMETER * learner.parameter_count
    figures = {
        "kernels": str(len(launches)),
        "bytes moved": f"{total / 1e9:.1f} GB",
        "floor": f"{least / 1e9:.1f} GB",
        "ratio": f"{total / least:.2f}",
        "bytes a weight": f"{per_weight:.1f}",
        "scratch": f"{memory.temp_size_in_bytes / 1e9:.1f} GB",
        "at 3 TB/s": f"{total / _BANDWIDTH * 1e3:.1f} ms",
    }
    # Adam reads and writes three float32 arrays. A weight is read twice more, and its gradient is
    # written and read twice; in bfloat16 those are half the size, and a copy is written.
    expected = 24 + (6 * 2 if experiment.config.precision == "bfloat16" else 5 * 4)
    holds = {
        "clipping, Adam and rounding share one pass": per_weight < expected + 0.5,
        "the state is updated in place": (
            memory.alias_size_in_bytes > 0.99 * memory.output_size_in_bytes
        ),
        "the loop does not report to the host": f'"known_trip_count":{{"n":"{updates}"' in text,
    }
    return figures, [claim for claim, is_true in holds.items() if not is_true]


def main() -> int:
    """Prints a Markdown table."""
    parser = argparse.ArgumentParser(description="Compiles for an H100.", allow_abbrev=False)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", default=["lm_form"])
    options, rest = parser.parse_known_args()
    rows, faults = [], []
    try:
        h100 = device()
        for name in options.workloads:
            config = workloads.load(name, {"precision": "bfloat16", **read_overrides(rest)})
            experiment = SequenceExperiment(config, load_data(config.data))
            figures, missing = analyze(experiment, h100)
            rows.append({"workload": f"`{name}`", **figures})
            faults += [f"In {name} it is not so that {claim}." for claim in missing]
    except InputError as error:
        parser.error(str(error))
    print(tabulate(rows, "keys", "github", disable_numparse=True), *faults, sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
