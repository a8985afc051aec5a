"""The weights that a run begins from."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any


@dataclasses.dataclass(frozen=True)
class Origin:
    """What `train.init_from` names."""

    name: str
    vocabulary: Mapping[str, Any]
    params: Callable[[int], Any]
    """For a seed."""
    identity: Mapping[str, Any]
    """What a run records of it, to notice if it changes."""
