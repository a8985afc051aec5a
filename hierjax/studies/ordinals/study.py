"""The study of "second blue ball", as shared code sees it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ml_collections import ConfigDict

from hierjax.config import settings
from hierjax.config.catalog import Measure
from hierjax.config.settings import Setting
from hierjax.core.study import Study
from hierjax.data.pairs import Pair, Splits
from hierjax.errors import InputError
from hierjax.studies.ordinals import sampling, trials
from hierjax.studies.ordinals.conditions import CONDITIONS, PROTOCOLS, Design

if TYPE_CHECKING:
    from hierjax.core.experiment import Experiment, Share
    from hierjax.core.run import Run
    from hierjax.reporting.sections import Section
    from hierjax.storage.runs import RunFolder
    from hierjax.studies.ordinals.simulations import Simulations

_VECTORS_REMEDY = (
    "Add --config.data.vectors=FILE, with GoogleNews-vectors-negative300.bin.gz from "
    "https://code.google.com/archive/p/word2vec/ or embeddings.csv from "
    "https://github.com/CasCoopmans/second_blue_ball."
)


class Ordinals(Study):
    """Coopmans et al. (2022)."""

    name = "ordinals"
    datasets = CONDITIONS
    models = ("classifier",)
    config = "lstm_ordinals"
    keys = {
        "data.protocol": Setting("published", choices=PROTOCOLS),
        "data.ambiguous_percent": Setting(0, high=100),
        "data.class_weights": Setting("protocol", choices=("protocol", "on", "off")),
        "data.inputs": Setting("onehot", choices=("onehot", "full", "reduced")),
        "data.vectors": Setting("", free=True),
    }

    def check(self, config: ConfigDict) -> None:
        data = config.data
        if data.ambiguous_percent and data.name != "mixed":
            raise InputError(
                f"data.ambiguous_percent has no effect on {data.name}. Set data.name=mixed."
            )
        if (config.model.layers, config.model.dropout) != (1, 0):
            raise InputError(
                "the classifier has one layer and no dropout. Set model.layers=1 and "
                "model.dropout=0, as --config=lstm_ordinals does."
            )

    def check_together(self, configs: Sequence[ConfigDict]) -> None:
        if all(c.data.vectors and c.data.inputs == "onehot" for c in configs):
            raise InputError("one-hot inputs use no data.vectors. Set data.inputs=full or reduced.")

    def lacks(self, config: ConfigDict) -> str:
        is_lacking = config.data.inputs != "onehot" and not config.data.vectors
        return f"word vectors. {_VECTORS_REMEDY}" if is_lacking else ""

    def presets(self) -> Mapping[str, Callable[[ConfigDict], ConfigDict]]:
        """`:quick` is four simulations of each cell, each exactly as in the paper."""
        return {"quick": lambda config: settings.build(config, {"seeds": "0-3"})}

    def headline(self, config: ConfigDict, measured: Sequence[Measure]) -> Measure:
        return "test", "linear" if config.data.name == "linear" else "hierarchical"

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        return [("train", "accuracy"), ("test", "accuracy")]

    def describe_model(self, config: ConfigDict) -> str:
        return f"LSTM with one layer of {config.model.width} units, and a softmax over nine answers"

    def unused_keys(self, config: ConfigDict) -> Iterator[str]:
        yield from ("model.layers", "model.dropout")
        if config.data.name != "mixed":
            yield "data.ambiguous_percent"
        if config.data.inputs == "onehot":
            yield "data.vectors"

    def plan_data(self, data: ConfigDict, kept: dict[str, Any]) -> Callable[[], Simulations]:
        from hierjax.data.readers import vectors
        from hierjax.studies.ordinals.encoding import Encoding, principal_components
        from hierjax.studies.ordinals.simulations import Simulations

        cell = _design(data)
        if data.inputs == "onehot":
            encoding = Encoding.one_hot(cell.has_red)
        elif not data.vectors:
            raise InputError(f"data.inputs={data.inputs} needs word vectors. {_VECTORS_REMEDY}")
        else:
            if (key := f"vectors:{data.vectors}") not in kept:
                kept[key] = vectors.read(data.vectors, trials.WORDS)
            inputs = kept[key] if data.inputs == "full" else principal_components(kept[key])
            encoding = Encoding(trials.WORDS, inputs)
        simulations = Simulations(cell, encoding)
        return lambda: simulations

    def plan_export(self, data: ConfigDict, seed: int) -> Callable[[], Splits]:
        drawn = sampling.draw(_design(data), seed)
        return lambda: {
            split: [Pair(str(question), trials.write_answer(label)) for question, label in part]
            for split, part in drawn.items()
        }

    def experiment(self, config: ConfigDict, data: Simulations, share: Share) -> Experiment:
        from hierjax.studies.ordinals.experiment import OrdinalExperiment

        return OrdinalExperiment(config, data, share)

    def open(self, folder: RunFolder) -> Run:
        from hierjax.studies.ordinals.run import OrdinalRun

        return OrdinalRun(folder)

    def sections(self) -> Sequence[Section]:
        from hierjax.studies.ordinals import plots

        return [plots.section]

    def extract(self, folder: RunFolder) -> dict[str, Any]:
        from hierjax.studies.ordinals import extracts

        return extracts.from_folder(folder)

    def commands(self) -> Mapping[str, Any]:
        from hierjax.studies.ordinals.human import command

        return {"human": command}


def _design(data: ConfigDict) -> Design:
    cell = settings.read_as(Design, data)
    sampling.check(cell)
    return cell
