"""Trains all seeds with hierjax's own trainer, in the layout that a user would get."""

import json
import sys
import time
from typing import Any

import jax

from benchmarks import floor, workers, workloads
from hierjax.core.study import build_experiment, load_data
from hierjax.sequences.experiment import PackedExperiment
from hierjax.training import layout, precision
from hierjax.training.trainer import MAX_CHUNK, Trainer

_ACCELERATOR_CHUNK = 50


def main(job: dict[str, Any]) -> None:
    """Serves one job: a workload and overrides."""
    layout.start_jax()
    jax.config.update("jax_enable_compilation_cache", False)  # Compile time is reported.
    config = workloads.load(job["workload"], job["overrides"])
    experiment = build_experiment(config, load_data(config.data))
    devices, seeds = experiment.layout.devices, len(experiment.seeds)
    trainer = Trainer(experiment.learner, experiment.seeds, experiment.layout)
    chunk = MAX_CHUNK if experiment.layout.on_cpu else _ACCELERATOR_CHUNK
    busy = {"updates": 0, "seconds": 0.0}

    def advance(count: int) -> None:
        if not experiment.layout.on_cpu:  # Another length would be compiled anew.
            count = -(-count // chunk) * chunk
        started = time.perf_counter()
        for done in range(0, count, chunk):
            trainer.advance(min(chunk, count - done))
        busy.update(updates=count * seeds, seconds=time.perf_counter() - started)

    advance(1)
    first = busy["seconds"]
    advance(1)
    memory = devices[0].memory_stats() or {}
    fixed = {
        "seeds": seeds,
        "precision": precision.choose(config),
        "compile_seconds": first - busy["seconds"],
        "peak_bytes": memory.get("peak_bytes_in_use") or workers.peak_host_bytes(),
        "version": jax.__version__,
        "platform": devices[0].platform,
        "device": devices[0].device_kind,
        "layout": experiment.layout.describe(seeds),
    }
    if isinstance(experiment, PackedExperiment) and config.model.cell == "transformer":
        fixed |= {
            "real_share": experiment.deal.fill,
            "flops": floor.flops(experiment),
            "bytes": floor.BYTES_PER_PARAMETER * experiment.learner.parameter_count,
            # After the peak is noted, because these allocate.
            "matrix_rate": floor.matrix_rate(experiment.task.model.spec.arithmetic, jax.devices()),
            "bandwidth": floor.bandwidth(jax.devices()),
        }
    workers.serve(advance, lambda: {"rate": busy["updates"] / busy["seconds"], **fixed})


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
