"""Exports the accelerator's program for CUDA and TPU, and holds its cost against the floor.

python -m benchmarks.compiled [WORKLOAD ...] [--config.KEY=VALUE ...]

It needs no accelerator, and runs nothing. The cost and memory are those of the compiler at hand;
`benchmarks.h100` gives a GPU's.
"""

import argparse
import dataclasses
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from tabulate import tabulate

from benchmarks import floor, workloads
from hierjax.config.flags import read_overrides
from hierjax.core.study import load_data
from hierjax.errors import InputError
from hierjax.sequences.experiment import SequenceExperiment
from hierjax.training.layout import Layout
from hierjax.training.seeds import SeedAxis
from hierjax.training.step import Learner, size_in_bytes
from hierjax.training.trainer import MAX_CHUNK, compile_chunk


class AcceleratorLayout(Layout):
    """Takes the accelerator's path through the trainer, on any device."""

    @property
    def on_cpu(self) -> bool:
        """Never."""
        return False


def plain_learner(experiment: SequenceExperiment) -> Learner:
    """The experiment's learner, without the reorderings that only a CPU gets."""
    model = experiment.task.model
    arithmetic = dataclasses.replace(model.spec.arithmetic, for_cpu=False)
    model = model.clone(spec=dataclasses.replace(model.spec, arithmetic=arithmetic))
    task = dataclasses.replace(experiment.task, model=model)
    return dataclasses.replace(experiment.learner, task=task)


def chunk(
    experiment: SequenceExperiment, devices: Sequence[jax.Device], per_device: int, updates: int
) -> tuple[jax.stages.Wrapped, tuple[Any, ...]]:
    """The accelerator's chunk of updates, and the shapes of its arguments."""
    learner, wishes = plain_learner(experiment), experiment.config.layout
    layout = AcceleratorLayout(devices, per_device, deterministic=wishes.deterministic)
    indices = learner.dataset.order(0, 0, 1).repeat(MAX_CHUNK, axis=0)
    state, indices = jax.tree.map(
        lambda x: jax.ShapeDtypeStruct((layout.group_size, *x.shape), x.dtype),
        (learner.state_shapes, indices),
    )
    program = compile_chunk(learner, SeedAxis(layout.group_size, layout))
    return program, (state, indices, learner.dataset.arrays, updates)


def analyze(experiment: SequenceExperiment) -> dict[str, float]:
    """For one update of all seeds on one device: the compiler's figures, and the floor's."""
    seeds, learner = len(experiment.seeds), experiment.learner
    program, arguments = chunk(experiment, jax.devices()[:1], seeds, updates=2)
    for platform in ("cuda", "tpu"):
        jax.export.export(program, platforms=[platform])(*arguments)
    built = program.lower(*arguments).compile()
    cost, memory = built.cost_analysis(), built.memory_analysis()
    assert cost and memory
    return {
        "flops": cost["flops"],  # A loop's body counts once.
        "floor_flops": seeds * floor.flops(experiment),
        "bytes": cost["bytes accessed"],
        "floor_bytes": seeds * floor.BYTES_PER_PARAMETER * learner.parameter_count,
        "state_bytes": seeds * size_in_bytes(learner.state_shapes),
        "in_place_bytes": memory.alias_size_in_bytes,
        "scratch_bytes": memory.temp_size_in_bytes,
        "planned_scratch_bytes": seeds * learner.memory()[1],
    }


def main() -> None:
    """Prints a Markdown table, in thousands of millions."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", default=["lm_form"])
    options, rest = parser.parse_known_args()
    columns: dict[str, Any] = {}
    try:
        for name in options.workloads:
            config = workloads.load(name, read_overrides(rest))
            found = analyze(SequenceExperiment(config, load_data(config.data)))
            columns |= {"in 1e9": list(found), name: np.array(list(found.values())) / 1e9}
    except InputError as error:
        parser.error(str(error))
    print(f"Exported for CUDA and TPU. Figures from the {jax.default_backend()} compiler:\n")
    print(tabulate(columns, "keys", "github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
