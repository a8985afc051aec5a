"""Updates of one Transformer seed in PyTorch."""

from typing import Any

import numpy as np
import torch
import torch._inductor.config
from ml_collections import ConfigDict

from benchmarks import torch_models, torch_onednn
from hierjax.data.corpus import Corpus


class Training:
    """A model, its optimizer and its data, in one of the benchmark's modes."""

    seeds = 1

    def __init__(self, config: ConfigDict, corpus: Corpus, job: dict[str, Any]) -> None:
        train = config.train
        self._config, self._device = config, torch.device(job["device"])
        self._examples, self._rng = corpus.splits["train"], np.random.default_rng(job["core"] or 0)
        self._model = torch_models.Transformer(config.model, len(corpus.vocab)).to(self._device)
        self._model.skips_padding = len(corpus.vocab) > 1_000 and job["mode"] != "onednn"
        if job["mode"] == "onednn":
            longest = int(self._examples.lengths.sum(axis=1).max()) + 2
            in_bfloat16 = config.precision == "bfloat16"
            torch_onednn.use_in(self._model, train.batch_size, longest, in_bfloat16)
        if job["mode"] == "compile":
            # On a CPU the compiler's own random numbers are slower than the eager kernel's.
            torch._inductor.config.fallback_random = self._device.type == "cpu"
            # Block by block, as PyTorch advises for repeated layers; lengths vary between batches.
            for module in self._model.modules():
                if isinstance(module, torch_models.Block):
                    module.compile(dynamic=True)
        self._parameters: list[Any] = list(self._model.parameters())
        betas = train.beta1, train.beta2
        self._optimizer: Any = torch.optim.AdamW(
            self._parameters,
            train.learning_rate,
            betas,
            train.epsilon,
            train.weight_decay,
            fused=True,
        )
        self._warm_up = torch.optim.lr_scheduler.LinearLR(
            self._optimizer, 1e-4, total_iters=train.warmup_steps
        )
        self._tokens = np.zeros(2, np.int64)

    @property
    def real_share(self) -> float:
        """Of the positions so far, those that were not padding."""
        return self._tokens[0] / self._tokens[1]

    def update(self) -> torch.Tensor:
        """Makes one update, and returns its loss."""
        config, examples, device = self._config, self._examples, self._device
        indices = self._rng.integers(len(examples), size=config.train.batch_size)
        batch = torch_models.batch(examples, indices, self._model.has_encoder)
        self._tokens[0] += examples.lengths[indices].sum() + len(indices)
        self._tokens[1] += sum(part.numel() for part in batch) - len(indices)
        with torch.autocast(device.type, torch.bfloat16, config.precision == "bfloat16"):
            loss = self._model(*(part.to(device, non_blocking=True) for part in batch))
        loss.backward()
        # The fused optimizer divides by `grad_scale` in its own pass, so clipping costs none.
        norm = torch.nn.utils.get_total_norm([p.grad for p in self._parameters], foreach=True)
        self._optimizer.grad_scale = (norm / config.train.clip_norm).clamp(min=1.0)
        self._optimizer.step()
        self._warm_up.step()
        self._optimizer.zero_grad()
        return loss
