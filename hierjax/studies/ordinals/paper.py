"""The cells of Coopmans et al., and the figures that they make up."""

from typing import NamedTuple

from ml_collections import ConfigDict

from hierjax.config.settings import build

_KERAS = {
    "seeds": "0-99",
    "data.name": "ambiguous",
    "data.train_size": 100,
    "data.test_size": 100,
    "model.name": "classifier",
    "model.layers": 1,
    "model.width": 100,
    "model.dropout": 0.0,
    # Given arrays and steps_per_epoch, Keras 2.3.1 feeds the whole set at each of 50 x 100 steps.
    "train.steps": 5_000,
    "train.batch_size": 0,
    "train.learning_rate": 1e-3,
    "train.warmup_steps": 0,
    "train.decay_steps": 0,
    "train.clip_norm": 0.0,
    "train.adam": "keras",
    "eval.every": 1_000,
    "checkpoint.every": 5_000,
}


class Cell(NamedTuple):
    """One bar or point in a figure."""

    condition: str
    train_size: int = 100
    ambiguous_percent: int = 0
    inputs: str = "onehot"

    def __str__(self) -> str:
        if self.condition.endswith("_random"):
            return self.condition
        if self.condition in TESTS:
            return f"{self.condition}_{self.inputs}"
        share = f"_{self.ambiguous_percent}" if self.condition == "mixed" else ""
        return f"{self.condition}_{self.train_size}{share}"

    def overrides(self) -> dict[str, int | str]:
        """The settings that tell it from the other cells."""
        keys = "data.name", "data.train_size", "data.ambiguous_percent", "data.inputs"
        return dict(zip(keys, self, strict=True))


TESTS = ("extrapolation", "interpolation")
_SIZES = range(100, 1_001, 100)


def _mixed(size: int) -> list[Cell]:
    return [Cell("mixed", size, percent) for percent in range(100, -1, -10)]


def _generalization(test: str) -> list[Cell]:
    cells = [Cell(test, 500, inputs=inputs) for inputs in ("onehot", "reduced", "full")]
    return [*cells, Cell(f"{test}_random", 500)]


FIGURES = {
    10: [
        *(Cell(name, n) for name in ("linear", "hierarchical") for n in _SIZES),
        Cell("ambiguous"),
    ],
    11: _mixed(100),
    12: [cell for test in TESTS for cell in _generalization(test)],
}
UNPRINTED = [*_mixed(200), *_mixed(300)]
"""Cells that the authors ran and released, but that the paper leaves out."""


def defaults() -> ConfigDict:
    """The paper's model and training, on the ambiguous condition."""
    return build(_KERAS)


def sweep(*groups: list[Cell]) -> dict[str, dict[str, int | str]]:
    """The cells as a sweep's points."""
    return {str(cell): cell.overrides() for cells in groups for cell in cells}


def identify(config: ConfigDict) -> Cell:
    """The cell that a config is a version of."""
    data = config.data
    return Cell(data.name, data.train_size, data.ambiguous_percent, data.inputs)
