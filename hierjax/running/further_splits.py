"""Scores a finished run on splits that it did not have. Its weights and earlier scores stay."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from absl import logging
from ml_collections import ConfigDict

from hierjax.config import parse_seeds, settings
from hierjax.core.study import Data, build_experiment, study_of
from hierjax.storage import locks, runs
from hierjax.storage.runs import Row, RunFolder

if TYPE_CHECKING:
    from hierjax.core.experiment import Share
    from hierjax.training.types import Records

_ALWAYS_MEASURED = ("exact_match", "perplexity", "accuracy")  # One, on any kind of split.


def with_stored(config: ConfigDict, folder: RunFolder) -> ConfigDict:
    """`config`, with any splits of the run in `folder` that it does not name."""
    if not folder.exists() or (stored := folder.config()).data.name != config.data.name:
        return config
    named = settings.split_files(config)
    omitted = {key: path for key, path in settings.split_files(stored).items() if key not in named}
    for key, path in omitted.items():
        logging.info("%s keeps its split %s, from %s.", folder.path, key.rpartition(".")[2], path)
    return settings.build(config, omitted)


def added(config: ConfigDict, folder: RunFolder) -> list[str]:
    """The splits that `config` names, and the run in `folder` has not."""
    had = folder.provenance()["data"].get("examples", {})
    named = [key.rpartition(".")[2] for key in settings.split_files(config)]
    return [split for split in named if split not in had]


def score(config: ConfigDict, data: Data, folder: RunFolder, share: Share) -> None:
    """Evaluates the last weights on the `added` splits, and stores the scores."""
    from hierjax.training import interrupts
    from hierjax.training.restoring import Restorer

    study = study_of(config.data.name)
    with locks.hold(folder.path):
        folder.check(config, study.fingerprint_for(data, folder))
        folder.tidy()
        if not (new := added(config, folder)):  # Another process has just done it.
            return
        logging.info("%s has finished. Scoring it on %s.", folder.path, ", ".join(new))
        config = settings.build(folder.config(), settings.split_files(config))
        experiment = build_experiment(config, study.data_for(data, folder.vocabulary()), share)
        earlier, end = folder.metrics(), folder.ending()["step"]
        seeds, lost = parse_seeds(config.seeds), runs.diverged(earlier)
        sound = [seed for seed in seeds if seed not in lost]

        scored = {row.split for row in earlier if row.metric in _ALWAYS_MEASURED}
        scored -= set(new)  # An attempt that was cut short may have left rows.
        rows: list[Row] = []
        predictions: dict[str, Records] = {}
        if sound:
            models = Restorer(folder, experiment.learner.task).models(sound, None)
            models.rows = np.searchsorted(seeds, sound)
            models.poll, models.title = interrupts.check, "further splits"
            metrics, predictions = experiment.further_evaluator(scored)(models, True)
            rows = [
                Row(end, seed, *key, float(values[place]))
                for place, seed in enumerate(sound)
                for key, values in metrics.items()
            ]
        facts = {"fingerprint": data.fingerprint, **experiment.data_facts()}
        folder.add_splits(config, experiment.vocabulary(), facts, rows, predictions)
