"""`hierjax list`."""

import argparse

from hierjax import config
from hierjax.core.study import studies
from hierjax.models.catalog import MODELS

HELP = "Lists the bundled configs, the datasets and the models."


def configure(parser: argparse.ArgumentParser) -> None:
    """The command has no arguments."""


def run(options: argparse.Namespace) -> None:
    rows = [("config", name, text) for name, text in config.bundled().items()]
    rows += [("dataset", *dataset) for study in studies() for dataset in study.datasets.items()]
    rows += [("model", model.name, model.description) for model in MODELS.values()]
    width = max(len(name) for _, name, _ in rows)
    for kind, name, text in rows:
        print(f"{kind:7}  {name:{width}}  {text}")
