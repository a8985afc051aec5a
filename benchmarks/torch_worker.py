"""Trains one seed in PyTorch, as its users would for each seed in turn."""

import json
import os
import sys
import time
from typing import Any

import numpy as np
import torch
import torch._inductor.config

from benchmarks import torch_models, torch_onednn, workers, workloads
from hierjax import datasets

_WARM_UP = 3


def main(job: dict[str, Any]) -> None:
    """Serves one job: a workload, overrides, a device, and how to run."""
    if job["core"] is not None and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[job["core"]]])
    torch.set_num_threads(job["threads"])
    torch.set_flush_denormal(True)  # As XLA does; denormals in Adam's moments would be slow.
    config = workloads.load(job["workload"], job["overrides"])
    train, device = config.train, torch.device(job["device"])
    torch.set_float32_matmul_precision("high" if config.precision == "tf32" else "highest")
    corpus = datasets.recipe(config.data).corpus()
    examples, rng = corpus.splits["train"], np.random.default_rng(job["core"] or 0)

    model = torch_models.Transformer(config.model, len(corpus.vocab)).to(device)
    if job["mode"] == "onednn":
        longest = int(examples.lengths.sum(axis=1).max()) + 2
        torch_onednn.use_in(model, train.batch_size, longest)
    if job["mode"] == "compile":
        # On a CPU the compiler's own random numbers are slower than the eager kernel's.
        torch._inductor.config.fallback_random = device.type == "cpu"
        # Block by block, as PyTorch advises for repeated layers; lengths vary from batch to batch.
        for module in model.modules():
            if isinstance(module, torch_models.Block):
                module.compile(dynamic=True)
    parameters = list(model.parameters())
    betas = train.beta1, train.beta2
    optimizer = torch.optim.AdamW(
        parameters, train.learning_rate, betas, train.epsilon, train.weight_decay, fused=True
    )
    warm_up = torch.optim.lr_scheduler.LinearLR(optimizer, 1e-4, total_iters=train.warmup_steps)
    tokens = np.zeros(2, np.int64)
    busy = {"updates": 0, "seconds": 0.0}

    def advance(count: int) -> None:
        started = time.perf_counter()
        for _ in range(count):
            indices = rng.integers(len(examples), size=train.batch_size)
            batch = torch_models.batch(examples, indices, model.has_encoder)
            tokens[0] += examples.lengths[indices].sum() + len(indices)
            tokens[1] += sum(part.numel() for part in batch) - len(indices)
            with torch.autocast(device.type, torch.bfloat16, config.precision == "bfloat16"):
                loss = model(*(part.to(device, non_blocking=True) for part in batch))
            loss.backward()
            # The fused optimizer divides by `grad_scale` in its own pass, so clipping costs none.
            norm = torch.nn.utils.get_total_norm([p.grad for p in parameters], foreach=True)
            optimizer.grad_scale = (norm / train.clip_norm).clamp(min=1.0)
            optimizer.step()
            warm_up.step()
            optimizer.zero_grad()
        if not loss.isfinite().item():  # Also waits for a GPU.
            raise RuntimeError("the loss is not finite")
        busy.update(updates=count, seconds=time.perf_counter() - started)

    def facts() -> dict[str, Any]:
        on_gpu = device.type == "cuda"
        return {
            "rate": busy["updates"] / busy["seconds"],
            "seeds": 1,
            "compile_seconds": compile_seconds,
            "peak_bytes": torch.cuda.max_memory_allocated()
            if on_gpu
            else workers.peak_host_bytes(),
            "real_share": tokens[0] / tokens[1],
            "version": torch.__version__,
        }

    advance(1)
    compile_seconds = busy["seconds"]
    advance(_WARM_UP)
    workers.serve(advance, facts)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
