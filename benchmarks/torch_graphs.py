"""Records updates as CUDA graphs. This is the only code that a CPU cannot rehearse."""

from collections.abc import Callable, Mapping

import torch

from benchmarks.torch_batches import Lengths

Steps = Mapping[Lengths, Callable[[], None]]

_WARM_UP = 3


def record(steps: Steps, device: torch.device) -> Steps:
    """Runs each step a few times, and returns what replays it. On a CPU that is the step itself.

    A step must not wait for the device, and must keep its results in tensors made beforehand.
    """
    if device.type != "cuda":
        _warm_up(steps)
        return steps
    stream = torch.cuda.Stream()  # The default stream cannot be recorded.
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        _warm_up(steps)
    torch.cuda.current_stream().wait_stream(stream)
    # No graph reads what another left in the pool, so they can share it and replay in any order.
    pool = torch.cuda.graph_pool_handle()
    replays = {}
    for lengths in sorted(steps, key=sum, reverse=True):  # The shorter reuse the longest's memory.
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, pool=pool, stream=stream):
            steps[lengths]()
        replays[lengths] = graph.replay
    return replays


def _warm_up(steps: Steps) -> None:
    """Kernels are chosen and the optimizer's state is made on first use, which no graph may see."""
    for step in steps.values():
        for _ in range(_WARM_UP):
            step()
