"""Does a network learn the hierarchical rule or the linear one? All seeds trained at once."""

import importlib.metadata

from hierjax import moved
from hierjax.api import analyze, load, report, train
from hierjax.config.catalog import add_study
from hierjax.config.settings import Setting
from hierjax.core.study import Study
from hierjax.errors import InputError, RunError
from hierjax.models.catalog import Model, add_model
from hierjax.studies.ordinals.study import Ordinals
from hierjax.studies.own_files.study import OwnFiles
from hierjax.studies.own_grammar.study import OwnGrammar
from hierjax.studies.questions.study import Questions
from hierjax.studies.text.study import Text
from hierjax.studies.transformations.study import Transformations

__version__ = "0.1.0"
__all__ = [
    "InputError",
    "Model",
    "RunError",
    "Setting",
    "Study",
    "add_model",
    "add_study",
    "analyze",
    "load",
    "report",
    "train",
]

moved.install()
for _study in (Questions, Transformations, OwnGrammar, OwnFiles, Ordinals, Text):
    add_study(_study())
# Last, because an installed plugin's module calls the functions above.
for _plugin in importlib.metadata.entry_points(group="hierjax.plugins"):
    _plugin.load()
