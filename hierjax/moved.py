"""Keeps the import paths of the first release working. Nothing in the package uses them."""

import importlib
import importlib.abc
import importlib.machinery
import sys
import types

from hierjax import config

# By new package, the modules that moved there whole and kept their names.
_WHOLE = {
    "running": "logs sweep dispatch runner sharing provenance analysis.report",
    "storage": "locks saves runs sweep_folders status cli.output",
    "training": "interrupts restoring",
    "data.readers": "data.files data.formats data.fields data.jsonlines data.text data.vectors",
    "reporting": "analysis.curves analysis.learning analysis.outcomes analysis.pages "
    "analysis.stats analysis.style analysis.tables",
    "sequences": "inference inspection experiments.evaluation experiments.diagnostics "
    "studies.splits studies.questions.scoring analysis.questions.tables",
    "studies.questions": "config.paper analysis.questions.claims analysis.questions.plots "
    "analysis.questions.published",
    "studies.ordinals": "tasks.pointing analysis.ordinals.plots analysis.ordinals.published "
    "analysis.ordinals.tables",
}
_MODULES = {
    **{
        old: f"{package}.{old.rpartition('.')[2]}"
        for package, modules in _WHOLE.items()
        for old in modules.split()
    },
    **dict.fromkeys(("analysis", "analysis.questions", "analysis.ordinals", "tasks"), ""),
    "config.ordinals": "studies.ordinals.paper",
    "datasets": "sequences.datasets core.study",
    "experiments": "core.experiment core.study",
    "experiments.base": "core.experiment",
    "experiments.ordinals": "studies.ordinals.experiment",
    "experiments.questions": "sequences.experiment",
    "tasks.sequences": "sequences.tasks sequences.experiment",
    "cli.human": "studies.ordinals.human.command",
    "data.tables": "data.readers.tabular",
    "trained": "core.run sequences.run studies.ordinals.run core.study",
    "training.team": "training.hosts",
}
_PACKAGES = {"paths": "storage.paths", "human": "studies.ordinals.human"}
_NAMES = {
    "datasets": {"load": "load_data"},
    "experiments": {"build": "build_experiment"},
    "experiments.questions": {"QuestionExperiment": "SequenceExperiment"},
    "tasks.sequences": {"build": "build_task"},
    "trained": {"load": "open_run", "QuestionRun": "SequenceRun"},
    "training.team": {"Team": "Hosts", "Board": "Messages"},
}


def install() -> None:
    """Has Python look here for modules that it cannot find."""
    sys.meta_path.append(_OldPaths())
    vars(config)["is_ordinals"] = lambda settings: settings.model.name == "classifier"


def _homes(old: str) -> str | None:
    package, dot, rest = old.partition(".")
    return _PACKAGES[package] + dot + rest if package in _PACKAGES else _MODULES.get(old)


class _OldPaths(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(
        self, name: str, *_: object, **__: object
    ) -> importlib.machinery.ModuleSpec | None:
        top, _dot, old = name.partition(".")
        if top != "hierjax" or _homes(old) is None:
            return None
        return importlib.machinery.ModuleSpec(name, self, is_package=True)

    def exec_module(self, module: types.ModuleType) -> None:
        old, names = module.__name__.partition(".")[2], vars(module)
        for home in str(_homes(old)).split():
            found = vars(importlib.import_module(f"hierjax.{home}"))
            names.update({name: found[name] for name in found if not name.startswith("_")})
        names.update({name: names[new] for name, new in _NAMES.get(old, {}).items()})
