"""Transformer updates that spare a GPU the host's delays: vmapped seeds, CUDA graphs, or both."""

import functools
from typing import Any

import numpy as np
import torch
from ml_collections import ConfigDict

from benchmarks import torch_graphs, torch_models
from benchmarks.torch_batches import Batches, Lengths
from benchmarks.torch_stacked import Stacked
from hierjax.data.corpus import Corpus

MODES = ("graphs", "vmap", "vmap-graphs")


class Training:
    """Whatever changes between updates is a tensor that stays in place, as a graph demands."""

    def __init__(self, config: ConfigDict, corpus: Corpus, job: dict[str, Any]) -> None:
        train, device = config.train, torch.device(job["device"])
        vmapped, graphs = job["mode"] != "graphs", job["mode"] != "vmap"
        self._config, self._device, self._rng = config, device, np.random.default_rng(0)
        self.seeds = job["seeds"] if vmapped else 1
        models = [
            torch_models.Transformer(config.model, len(corpus.vocab)).to(device)
            for _ in range(self.seeds)
        ]
        self.model = Stacked(models) if vmapped else models[0]
        shape = (self.seeds, train.batch_size) if vmapped else (train.batch_size,)
        self._batches = Batches(corpus.splits["train"], models[0].has_encoder, shape, device)
        self._loss_S = torch.zeros(self.seeds, device=device)
        self._learning_rate = torch.zeros((), device=device)
        self._parameters: list[Any] = list(self.model.parameters())
        self._optimizer: Any = torch.optim.AdamW(
            self._parameters,
            self._learning_rate,
            (train.beta1, train.beta2),
            train.epsilon,
            train.weight_decay,
            capturable=graphs,
            fused=True,
        )
        self._updates = 0
        self._replays = self._record() if graphs else None

    @property
    def real_share(self) -> float:
        """Of the positions so far, those that were not padding."""
        return self._batches.real_share

    def update(self) -> torch.Tensor:
        """Makes one update of each seed, and returns their losses, which the next overwrites."""
        train = self._config.train
        risen = self._updates / train.warmup_steps if self._updates < train.warmup_steps else 1.0
        self._learning_rate.fill_(train.learning_rate * risen)
        self._updates += 1
        lengths = self._batches.draw(self._rng)
        if self._replays:
            self._replays[lengths]()
        else:
            self._step(lengths)
        return self._loss_S

    def _record(self) -> torch_graphs.Steps:
        buckets = self._batches.use_buckets()
        steps = {lengths: functools.partial(self._step, lengths) for lengths in buckets}
        replays = torch_graphs.record(steps, self._device)
        # The learning rate was zero, so the trial steps changed only the optimizer's state.
        for state in self._optimizer.state.values():
            for tensor in state.values():
                tensor.zero_()
        return replays

    def _step(self, lengths: Lengths) -> None:
        """The device's share of an update."""
        in_bfloat16, limit = self._config.precision == "bfloat16", self._config.train.clip_norm
        # Graphs do not support autocast's cache, and no weight is cast twice anyway.
        with torch.autocast(self._device.type, torch.bfloat16, in_bfloat16, cache_enabled=False):
            loss_S = self.model(*self._batches.gather(lengths))
        loss_S.sum().backward()  # The seeds share no weights, so each gets its own gradient.
        self._loss_S.copy_(loss_S.detach())
        if isinstance(self.model, Stacked):
            self.model.clip(limit)
        else:  # The fused optimizer divides by `grad_scale` in its own pass.
            norm = torch.nn.utils.get_total_norm([p.grad for p in self._parameters], foreach=True)
            self._optimizer.grad_scale = (norm / limit).clamp(min=1.0)
        self._optimizer.step()
        self._optimizer.zero_grad()
