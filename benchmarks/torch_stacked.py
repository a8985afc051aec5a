"""Several seeds of a Transformer as one model, with `torch.func.vmap`."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from benchmarks import torch_models


class _Attention(torch.autograd.Function):
    """Attention in which the seeds join the rows, so that one fused kernel serves them all.

    PyTorch's own vmap rules cover only the forward pass of its CUDA kernels, and mishandle masks.
    Here autograd sees an ordinary call, and so this needs no `backward`.
    """

    @staticmethod
    def forward(*arguments: Any) -> Tensor:
        raise NotImplementedError("This is only for use under vmap.")

    @staticmethod
    def setup_context(context: Any, inputs: Any, output: Any) -> None:
        """vmap demands this method."""

    @staticmethod
    def vmap(info: Any, seed_axes: Sequence[int | None], *arguments: Any) -> tuple[Tensor, int]:
        joined = [
            argument if axis is None else argument.movedim(axis, 0).flatten(0, 1)
            for argument, axis in zip(arguments, seed_axes, strict=True)
        ]
        return F.scaled_dot_product_attention(*joined).unflatten(0, (info.batch_size, -1)), 0


class Stacked:
    """Each weight has the seeds as its first axis. The first of `models` is taken over."""

    def __init__(self, models: Sequence[torch_models.Transformer]) -> None:
        self._model = models[0]
        self.weights: dict[str, Tensor] = {}
        self._linear_biases = []
        for name, _ in self._model.named_parameters():
            weight = torch.stack([model.get_parameter(name).detach() for model in models])
            layer, _, kind = name.rpartition(".")
            if isinstance(self._model.get_submodule(layer), nn.Linear):
                if kind == "bias":
                    self._linear_biases.append(name)
                else:  # Stored in the order that its gradient comes in, which saves a copy.
                    weight = weight.mT.contiguous().mT
            self.weights[name] = weight.requires_grad_()
        for module in self._model.modules():
            if isinstance(module, torch_models.Attention):
                module.attend = _Attention.apply

    def parameters(self) -> list[Tensor]:
        """The stacked weights."""
        return list(self.weights.values())

    def __call__(self, *batch_SBL: Tensor) -> Tensor:
        """Each seed's loss on its own batch, with its own dropout."""
        weights, device_type = dict(self.weights), batch_SBL[0].device.type
        if torch.is_autocast_enabled(device_type):
            # Under vmap, autocast misses the bias, which would turn a layer's output to float32.
            for name in self._linear_biases:
                weights[name] = weights[name].to(torch.get_autocast_dtype(device_type))
        return torch.func.vmap(self._loss, randomness="different")(weights, batch_SBL)

    def clip(self, limit: float) -> None:
        """Scales down each seed's gradient by its own norm."""
        gradients = [weight.grad for weight in self.parameters() if weight.grad is not None]
        norms = [torch.linalg.vector_norm(g, dim=tuple(range(1, g.ndim))) for g in gradients]
        norm_S = torch.linalg.vector_norm(torch.stack(norms), dim=0)
        excess_S = (norm_S / limit).clamp(min=1.0)
        for gradient in gradients:
            gradient.movedim(0, -1).div_(excess_S)

    def _loss(self, weights: dict[str, Tensor], batch_BL: tuple[Tensor, ...]) -> Tensor:
        return torch.func.functional_call(self._model, weights, batch_BL)
