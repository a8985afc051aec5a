"""A study as shared code sees it. Its methods import what they need, so bad input fails early."""

from __future__ import annotations

import abc
import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, cast

from ml_collections import ConfigDict

from hierjax.config import catalog
from hierjax.errors import InputError
from hierjax.storage import paths, sweep_folders

if TYPE_CHECKING:
    from hierjax.core.experiment import Experiment, Share
    from hierjax.core.origin import Origin
    from hierjax.core.run import Run
    from hierjax.data.pairs import Splits
    from hierjax.reporting.sections import Section
    from hierjax.storage.runs import RunFolder


class Data(Protocol):
    """Whatever a study trains on."""

    @property
    def fingerprint(self) -> str:
        """A digest of the content. A run resumes only on the same."""


class Study(catalog.Entry, abc.ABC):
    """One study. A subclass sets the attributes of `Entry`, and gives at least two methods."""

    reads_files = False
    """Whether its data is the user's, and so is read for faults before any point trains."""
    translations: Mapping[str, Callable[[list[str]], list[str]]] = {}
    """The targets of `hierjax translate`, each from a sentence's words to the output's."""

    @abc.abstractmethod
    def plan_data(self, data: ConfigDict, kept: dict[str, Any]) -> Callable[[], Data]:
        """Checks the `data` settings now, and returns what makes the data.

        `kept` is shared by the points of a sweep, for what they have in common.
        """

    @abc.abstractmethod
    def experiment(self, config: ConfigDict, data: Any, share: Share) -> Experiment:
        """The task, training data and evaluator."""

    def data_for(self, data: Any, stored: Mapping[str, Any]) -> Data:
        """The data, for a run that has begun. `stored` is the content of its `vocab.json`."""
        return data

    def origin(self, config: ConfigDict, folder: RunFolder) -> Origin | None:
        """The weights that the run in `folder` begins from, if they are not fresh ones."""
        return None

    def data_after(self, data: Any, origin: Mapping[str, Any], config: ConfigDict) -> Data:
        """The data, for a new run whose `origin` has this vocabulary."""
        return data

    def fingerprint_for(self, data: Any, folder: RunFolder) -> str:
        """What must equal the fingerprint of a run in `folder`. It leaves out any added splits."""
        return data.fingerprint

    def open(self, folder: RunFolder) -> Run:
        """What `hierjax.load` returns."""
        from hierjax.core.run import Run

        return Run(folder)

    def sections(self) -> Sequence[Section]:
        """The study's parts of a report. One that studies share is given the runs of them all."""
        return []

    def extract(self, folder: RunFolder) -> dict[str, Any]:
        """What the ledger keeps of a run for the `sections`, beyond its metrics."""
        return {}

    def plan_export(self, data: ConfigDict, seed: int) -> Callable[[], Splits]:
        """Checks the settings now, and returns what makes the pairs for `hierjax data`."""
        raise InputError(f"the {self.name} study has no data to write. Choose another dataset.")

    def commands(self) -> Mapping[str, Any]:
        """Further commands by name, each a module like those of `hierjax.cli`."""
        return {}

    def own_code(self, config: ConfigDict) -> bytes:
        """The user's code that the config names, of which a run keeps a copy."""
        return b""

    def lacks(self, config: ConfigDict) -> str:
        """What the user has yet to supply, a full stop, and the remedy. A sweep skips the point."""
        return ""

    def check_together(self, configs: Sequence[ConfigDict]) -> None:
        """Raises `InputError` for a fault that shows only in all of a plan's points."""


def studies() -> list[Study]:
    """Every study."""
    return cast(list[Study], list(catalog.STUDIES.values()))


def study_of(dataset: str) -> Study:
    """The study that has a dataset."""
    return cast(Study, catalog.study_of(dataset))


def load_data(data: ConfigDict) -> Any:
    """The data of one config."""
    return study_of(data.name).plan_data(data, {})()


def build_experiment(config: ConfigDict, data: Data, share: Share | None = None) -> Experiment:
    """The experiment of one config: by default, with all its seeds and devices."""
    from hierjax.core.experiment import EVERYTHING

    return study_of(config.data.name).experiment(config, data, share or EVERYTHING)


def open_run(path: str | os.PathLike[str]) -> Run:
    """The run at `path`."""
    path = paths.parse(path)
    found = sweep_folders.find(path)
    if found[0].path != path:
        points = " or ".join(str(folder.path) for folder in found)
        raise InputError(f"{path} is a sweep. Give one of its points: {points}.")
    return study_of(found[0].config().data.name).open(found[0])
