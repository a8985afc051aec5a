"""The LSTM of Coopmans et al., with a set of trials for each seed."""

import functools
from collections.abc import Iterable, Iterator
from typing import Any

import jax
import numpy as np
from ml_collections import ConfigDict

from hierjax.core.experiment import EVERYTHING, Experiment, Share
from hierjax.data import dealing
from hierjax.data.batching import Shuffler
from hierjax.studies.ordinals import pointing, scoring
from hierjax.studies.ordinals.encoding import Trials
from hierjax.studies.ordinals.simulations import Simulations
from hierjax.studies.ordinals.trials import write_answer
from hierjax.training import precision
from hierjax.training.types import Dataset, Evaluation, Evaluator, Models


class OrdinalExperiment(Experiment):
    """One cell of the study. A step's indices are the seed's row, then any trials picked in it."""

    def __init__(
        self, config: ConfigDict, simulations: Simulations, share: Share = EVERYTHING
    ) -> None:
        self.simulations = simulations
        self.task = pointing.build(
            config.model.width, precision.choose(config), simulations.encoding
        )
        design, choice = simulations.design, config.data.class_weights
        weigh = design.weighs_classes if choice == "protocol" else choice == "on"
        self.trials = {seed: simulations.draw(seed) for seed in share.seeds_of(config)}

        def stack(split: str, weigh: bool) -> Trials:
            parts = [simulations.encoding.encode(own[split], weigh) for own in self.trials.values()]
            return jax.tree.map(lambda *rows: np.stack(rows), *parts)

        self.arrays = {"train": stack("train", weigh), "test": stack("test", False)}
        self._shuffler = None
        if size := config.train.batch_size:
            self._shuffler = Shuffler(dealing.deal(np.ones((design.train_size, 1), int), 1), size)
        super().__init__(
            config, self.task, Dataset(self.arrays["train"], self._order, _batch), share
        )

    def _order(self, seed: int, start: int, stop: int) -> np.ndarray:
        row = np.full((stop - start, 1), np.searchsorted(self.seeds, seed), np.int32)
        return (
            np.hstack([row, self._shuffler(seed, start, stop)[..., 0]]) if self._shuffler else row
        )

    def evaluator(self) -> Evaluator:
        """Scores each seed on its own trials."""
        return _OwnTrials(self)

    def vocabulary(self) -> dict[str, Any]:
        """The words and their vectors."""
        return self.simulations.encoding.to_json()

    def data_facts(self) -> dict[str, Any]:
        """The size of each simulation's splits."""
        examples = {split: part.labels.shape[1] for split, part in self.arrays.items()}
        return {"examples": examples}


def _batch(arrays: Trials, indices: jax.Array) -> Trials:
    own = jax.tree.map(lambda x: x[indices[0]], arrays)
    return jax.tree.map(lambda x: x[indices[1:]], own) if len(indices) > 1 else own


class _OwnTrials(Evaluator):
    headline = (("test", "accuracy"),)

    def __init__(self, experiment: OrdinalExperiment) -> None:
        self._experiment = experiment

    @functools.cached_property
    def _keys(self) -> dict[str, np.ndarray]:
        drawn = self._experiment.trials.values()
        return {s: np.stack([scoring.keys(own[s]) for own in drawn]) for s in ("train", "test")}

    def __call__(self, models: Models, final: bool) -> Evaluation:
        experiment, sizes = self._experiment, self._experiment.config.eval
        design, rows = experiment.simulations.design, models.rows
        part = slice((sizes.final_size or None) if final else sizes.size)
        result = Evaluation({}, {})
        for split, arrays in experiment.arrays.items():
            own = jax.tree.map(lambda x: x[rows, part], arrays)
            log_probs_SNC = models.map_own(experiment.task.predict, own)
            answers_SN, sure_SN = log_probs_SNC.argmax(-1) + 1, np.exp(log_probs_SNC.max(-1))
            is_random = design.is_random and (split == "train" or not design.is_corrected)
            metrics = scoring.shares(self._keys[split][rows, :, part], answers_SN, is_random)
            metrics["specificity"] = sure_SN.mean(axis=1)
            if split == "test":  # The trainer reports the training loss.
                right = np.take_along_axis(log_probs_SNC, own.labels[..., None], axis=-1)
                metrics["loss"] = -right.mean(axis=(1, 2))
                if final:
                    result.predictions[split] = list(self._records(rows, answers_SN, sure_SN))
            result.metrics.update({(split, name): values for name, values in metrics.items()})
        return result

    def _records(
        self, rows: Iterable[int], answers_SN: np.ndarray, sure_SN: np.ndarray
    ) -> Iterator[dict[str, Any]]:
        for row, answers, sure in zip(rows, answers_SN, sure_SN.tolist(), strict=True):
            seed = self._experiment.seeds[row]
            trials = self._experiment.trials[seed]["test"]
            for (question, label), answer, p in zip(trials, answers, sure, strict=False):
                yield {
                    "seed": seed,
                    "source": str(question),
                    "target": write_answer(label),
                    "output": write_answer(answer),
                    "specificity": round(p, 6) if np.isfinite(p) else None,
                }
