"""Updates of one simulation of the ordinals study, with PyTorch's own LSTM."""

import math
from typing import Any

import numpy as np
import torch
from ml_collections import ConfigDict

from hierjax.studies.ordinals.simulations import Simulations
from hierjax.studies.ordinals.trials import ABSENT, SLOTS


class Training:
    """The whole training set at every step, with Keras's epsilon."""

    real_share = 1.0
    seeds = 1

    def __init__(self, config: ConfigDict, data: Simulations, job: dict[str, Any]) -> None:
        encoding, device, self._train = data.encoding, job["device"], config.train
        trials = encoding.encode(data.draw(job["core"] or 0)["train"], data.design.weighs_classes)
        balls = len(encoding.words) + np.arange(SLOTS) * len(encoding.colours) + trials.pictures
        words_TND = encoding.symbols[encoding.phrases[trials.phrases].T]
        inputs_TND = np.concatenate([words_TND, [encoding.symbols[balls].sum(axis=1)]])
        self._inputs = torch.tensor(inputs_TND, device=device)
        self._in_bfloat16 = config.precision == "bfloat16"
        if self._in_bfloat16 and device == "cpu":
            # Given float32, PyTorch picks oneDNN's LSTM, and fails if that has no bfloat16 here.
            self._inputs = self._inputs.bfloat16()
        self._labels = torch.tensor(trials.labels, device=device).long()
        self._weights = torch.tensor(trials.weights, device=device)

        self.lstm = torch.nn.LSTM(inputs_TND.shape[-1], config.model.width, device=device)
        self.lstm.get_parameter("bias_hh_l0").requires_grad_(False).zero_()  # Keras has one bias.
        self.readout = torch.nn.Linear(config.model.width, ABSENT, device=device)
        trained = [p for m in (self.lstm, self.readout) for p in m.parameters() if p.requires_grad]
        betas = self._train.beta1, self._train.beta2
        self._optimizer = torch.optim.Adam(trained, self._train.learning_rate, betas, fused=True)
        self._step = 0

    def update(self) -> torch.Tensor:
        """Makes one update, and returns its loss."""
        # On a GPU, autocast gives cuDNN's LSTM float16, whichever type is asked for.
        with torch.autocast(self._inputs.device.type, torch.bfloat16, self._in_bfloat16):
            logits = self.readout(self.lstm(self._inputs)[1][0][0])
            losses = torch.nn.functional.cross_entropy(logits, self._labels, reduction="none")
        loss = (losses * self._weights).mean()
        loss.backward()
        self._step += 1
        correction = math.sqrt(1 - self._train.beta2**self._step)
        self._optimizer.param_groups[0]["eps"] = self._train.epsilon / correction
        self._optimizer.step()
        self._optimizer.zero_grad()
        return loss
