"""What the generators of sentences share: limits on the splits, and how sentences are dealt."""

import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

from hierjax.data.pairs import Splits
from hierjax.errors import InputError

MAX_TRAIN_SIZE = 5_000_000
MAX_HELD_OUT_SIZE = 100_000

# Dropping repeats makes short sentences rarer the longer sampling goes on. Dealing one stream in
# the papers' proportions gives these splits one distribution, and none depends on another's size.
DEAL = (["train"] * 10 + ["test"]) * 10 + ["dev"]


class Source(NamedTuple):
    """`make` takes the generator's seed. `inputs` is all else that its result depends on."""

    make: Callable[[int], Splits]
    inputs: object


def check_sizes(sizes: Mapping[str, int], available: float = math.inf) -> None:
    """Raises `InputError` for a size out of range. The grammar has `available` examples."""
    for split, size in sizes.items():
        limit = MAX_TRAIN_SIZE if split == "train" else MAX_HELD_OUT_SIZE
        if not 1 <= size <= limit:
            cause = "out of range"
            if size > available:
                cause = f"more examples than the grammar can give ({available:,})"
            raise InputError(f"data.{split}_size={size} is {cause}. Choose from 1 to {limit:,}.")
