"""Trains in PyTorch: one seed, as its users would for each in turn, or all of them with vmap."""

import json
import os
import sys
import time
from typing import Any

import torch
from ml_collections import ConfigDict

from benchmarks import (
    torch_lstm,
    torch_on_device,
    torch_recurrent,
    torch_transformer,
    workers,
    workloads,
)
from hierjax.core.study import load_data
from hierjax.data.corpus import Corpus
from hierjax.errors import InputError
from hierjax.studies.ordinals.simulations import Simulations
from hierjax.studies.text.data import TextData

_WARM_UP = 3


def build(config: ConfigDict, job: dict[str, Any]) -> Any:
    """The training that the config and the job's mode call for."""
    data = load_data(config.data)
    if isinstance(data, Simulations):
        return torch_lstm.Training(config, data, job)
    if config.model.cell != "transformer":
        return torch_recurrent.Training(config, data, job)
    if isinstance(data, TextData):
        data = Corpus(data.tokens.vocab, {"train": data.tokens.encode(data.texts["train"].texts)})
    if job["mode"] in torch_on_device.MODES:
        return torch_on_device.Training(config, data, job)
    return torch_transformer.Training(config, data, job)


def main(job: dict[str, Any]) -> None:
    """Serves one job: a workload, overrides, a device, and how to run."""
    if job["core"] is not None and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[job["core"]]])
    torch.set_num_threads(job["threads"])
    torch.set_flush_denormal(True)  # As XLA does; denormals in Adam's moments would be slow.
    config = workloads.load(job["workload"], job["overrides"])
    device = torch.device(job["device"])
    torch.set_float32_matmul_precision("high" if config.precision == "tf32" else "highest")
    training = build(config, job)
    busy = {"updates": 0, "seconds": 0.0}

    def advance(count: int) -> None:
        started = time.perf_counter()
        for _ in range(count):
            loss = training.update()
        if not loss.isfinite().all().item():  # Also waits for a GPU.
            raise RuntimeError("the loss is not finite")
        busy.update(updates=count, seconds=time.perf_counter() - started)

    def facts() -> dict[str, Any]:
        on_gpu = device.type == "cuda"
        return {
            "rate": busy["updates"] * training.seeds / busy["seconds"],
            "seeds": training.seeds,
            "compile_seconds": compile_seconds,
            "peak_bytes": torch.cuda.max_memory_allocated()
            if on_gpu
            else workers.peak_host_bytes(),
            "real_share": training.real_share,
            "precision": config.precision,
            "version": torch.__version__,
        }

    advance(1)
    compile_seconds = busy["seconds"]
    advance(_WARM_UP)
    workers.serve(advance, facts)


if __name__ == "__main__":
    try:
        main(json.loads(sys.argv[1]))
    except InputError as error:
        sys.exit(str(error))
