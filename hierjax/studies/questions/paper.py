"""The runs of Yedetore & Kim (2024), and the figures that they make up."""

from typing import NamedTuple

from ml_collections import ConfigDict

from hierjax.config.checks import changed
from hierjax.config.settings import build
from hierjax.sequences.model_study import MODEL_KINDS
from hierjax.sequences.study import MIXES, RECIPE

SETUPS: dict[str, dict[str, int | str]] = {
    "lm": {"model.name": "lm"},
    "seq2seq": {"model.name": "seq2seq", "model.ff_width": 512},
    "exp1": {
        "model.name": "seq2seq",
        "model.layers": 3,
        "model.width": 128,
        "model.heads": 4,
        "model.ff_width": 512,
        "train.batch_size": 128,
        "stop.patience": 5,
        "eval.every": 500,
        "checkpoint.every": 2_500,
    },
}
"""The two models of Experiments 2 and 3, and the early-stopped encoder-decoder of Experiment 1."""

HIGH_RATE = {"stop.criterion": "loss", "train.learning_rate": 1.8e-3}
"""Another reading of what Experiment 1 leaves open, after Kim's OpenNMT script for COGS."""

CONTROLS = {
    **dict.fromkeys(("meaning", "form_tense", "meaning_to_meaning", "original"), "form"),
    **dict.fromkeys(("main_aux", "main_verb", "parse", "form_no_agr"), "form"),
    **dict.fromkeys(("meaning_tense_first", "meaning_tense_last"), "form_tense"),
    "meaning_no_agr": "form_no_agr",
}
"""The dataset that each one is compared with in the paper."""


class Point(NamedTuple):
    """One run: a setup on a dataset."""

    setup: str
    dataset: str

    def __str__(self) -> str:
        return f"{self.setup}_{self.dataset}"

    def config(self) -> ConfigDict:
        """Its settings at the paper's size."""
        return build(SETUPS[self.setup], {"data.name": self.dataset})

    def recipes(self) -> list[ConfigDict]:
        """Each of our configs that has all the settings that the paper states."""
        config = self.config()
        return [config, build(config, HIGH_RATE)] if self.setup == "exp1" else [config]


class Figure(NamedTuple):
    """A grid of runs, with a row for each setup and a column for each dataset."""

    setups: tuple[str, ...]
    datasets: tuple[str, ...]

    def points(self) -> list[Point]:
        """Row by row."""
        return [Point(setup, dataset) for setup in self.setups for dataset in self.datasets]


_BOTH = ("lm", "seq2seq")
FIGURES = {
    2: Figure(("exp1",), ("form", "meaning")),
    3: Figure(_BOTH, ("form", "meaning")),
    5: Figure(_BOTH, ("form_tense", "meaning_tense_first", "meaning_tense_last")),
    6: Figure(_BOTH, ("meaning_to_meaning",)),
    7: Figure(_BOTH, ("main_aux", "main_verb", "parse")),
    8: Figure(("lm",), ("form_no_agr", "meaning_no_agr")),
    9: Figure(("exp1",), ("original", "form", "meaning")),
    10: Figure(_BOTH, ("original", "form", "meaning")),
}


def sweep(*figures: Figure) -> dict[str, ConfigDict]:
    """The points of these figures and the controls that they are read against, each once."""
    return {
        str(Point(setup, name)): Point(setup, name).config()
        for figure in figures
        for setup, dataset in figure.points()
        for name in (CONTROLS.get(dataset, dataset), dataset)
    }


def identify(config: ConfigDict) -> Point:
    """The paper's run that a config is a version of, at whatever size."""
    model = config.model.name
    if changed(config, [*MIXES, *MODEL_KINDS, *RECIPE]):
        return Point(f"other_{model}", config.data.name)
    if config.stop.patience:
        return Point("exp1" if model == "seq2seq" else f"stopped_{model}", config.data.name)
    return Point(model, config.data.name)
