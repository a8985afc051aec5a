"""Linear layers through oneDNN, which PyTorch ships but does not use for float32 training.

Its default, MKL, reaches half of oneDNN's rate on AMD processors with AVX-512.
"""

import functools
from typing import Any

import torch
from torch import Tensor, nn

from hierjax.errors import InputError


def _product(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


class _Linear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, weight: Tensor, bias: Tensor | None, x: Tensor) -> Tensor:
        context.save_for_backward(weight, x)
        return _product(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor]:
        weight, x = context.saved_tensors
        rows = gradient.flatten(0, -2)
        for_bias = rows.sum(0) if context.needs_input_grad[1] else None
        return _product(rows.T, x.flatten(0, -2).T), for_bias, _product(gradient, weight.T)


def _forward(layer: nn.Linear, x: Tensor) -> Tensor:
    weight, bias = layer.weight, layer.bias
    if not torch.is_autocast_enabled("cpu"):
        return _Linear.apply(weight, bias, x)
    dtype = torch.get_autocast_dtype("cpu")  # Autocast does not know oneDNN's operator.
    return _Linear.apply(weight.to(dtype), None if bias is None else bias.to(dtype), x.to(dtype))


def has_bfloat16() -> bool:
    """Whether oneDNN has bfloat16 kernels for this processor. With AVX2 alone it has none."""
    return torch.ops.mkldnn._is_mkldnn_bf16_supported()


def use_in(model: nn.Module, batch_size: int, longest: int, bfloat16: bool = False) -> None:
    """Reroutes every linear layer of `model`.

    oneDNN builds a kernel for each shape on first use. A long run would soon have them all, so
    they are built here, where that is not timed.
    """
    if bfloat16 and not has_bfloat16():
        raise InputError("oneDNN has no bfloat16 on this processor. Use float32, or another mode.")
    layers = [layer for layer in model.modules() if isinstance(layer, nn.Linear)]
    for layer in layers:
        vars(layer)["forward"] = functools.partial(_forward, layer)
    for layer in {(layer.weight.shape, layer.bias is None): layer for layer in layers}.values():
        for length in range(1, longest + 1):
            with torch.autocast("cpu", torch.bfloat16, bfloat16):
                y = layer(torch.zeros(batch_size, length, layer.in_features))
            y.backward(torch.zeros_like(y))
    model.zero_grad()
