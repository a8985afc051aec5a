"""What every study gives the trainer: a learner for some seeds, and an evaluator."""

import abc
import functools
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple

import jax
from ml_collections import ConfigDict

from hierjax.config import parse_seeds, settings
from hierjax.core.origin import Origin
from hierjax.training import layout, optimizer
from hierjax.training.step import Learner
from hierjax.training.types import Dataset, Evaluator, Params, Task


class Share(NamedTuple):
    """The seeds that this host trains, and its devices for them. By default, all of both."""

    seeds: Sequence[int] = ()
    devices: Sequence[jax.Device] = ()

    def seeds_of(self, config: ConfigDict) -> list[int]:
        """The seeds."""
        return list(self.seeds) or parse_seeds(config.seeds)


EVERYTHING = Share()


class Experiment(abc.ABC):
    """One config, with its task and training data."""

    def __init__(self, config: ConfigDict, task: Task, dataset: Dataset, share: Share) -> None:
        self.config = config
        self.seeds = share.seeds_of(config)
        train = settings.read_as(optimizer.Settings, config.train)
        self.learner = Learner(task, dataset, optimizer.build(train))
        self._devices = share.devices

    @functools.cached_property
    def layout(self) -> layout.Layout:
        """How the seeds are spread over the devices."""
        wishes = settings.read_as(layout.Wishes, self.config.layout)
        return layout.choose(len(self.seeds), wishes, self.learner.memory, self._devices)

    @abc.abstractmethod
    def evaluator(self) -> Evaluator:
        """What scores the seeds."""

    def further_evaluator(self, scored: Collection[str]) -> Evaluator:
        """For splits that are added to a finished run: what scores all but those in `scored`."""
        raise NotImplementedError

    def inheritance(self, origin: Origin) -> Callable[[int, Params], Params]:
        """For `train.init_from`: from a seed and its fresh weights to those that it begins with."""
        raise NotImplementedError

    def vocabulary(self) -> dict[str, Any]:
        """The content of `vocab.json`."""
        return {}

    def data_facts(self) -> dict[str, Any]:
        """What `provenance.json` says of the data, beside its fingerprint."""
        return {}
