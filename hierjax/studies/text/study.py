"""The study of text, as shared code sees it."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ml_collections import ConfigDict

from hierjax.config import checks, settings
from hierjax.config.catalog import Measure
from hierjax.config.settings import Setting
from hierjax.data.pairs import SPLITS
from hierjax.errors import InputError
from hierjax.models import pretrained
from hierjax.models.catalog import MODELS, Model
from hierjax.sequences.model_study import MODEL_KEYS, ModelStudy
from hierjax.sequences.study import KEYS

if TYPE_CHECKING:
    from hierjax.core.experiment import Experiment, Share
    from hierjax.core.run import Run
    from hierjax.reporting.sections import Section
    from hierjax.storage.runs import RunFolder
    from hierjax.studies.text.data import TextData

_TOKENIZER = {
    "data.tokenizer": Setting("words"),
    "data.vocab_size": Setting(10_000, low=2, high=300_000),
    "data.min_count": Setting(2, low=1),
    "data.lowercase": Setting(True),
}
_DYCK = {
    "data.dyck.kinds": Setting(20, low=2, high=1_000),
    "data.dyck.depth": Setting(10, low=2, high=100),
    "data.dyck.length": Setting(48, low=12, high=1_000),
    "data.gen_size": KEYS["data.gen_size"],
}
_CHOICES = {
    "data.choices.NAME": Setting("", free=True),
    "eval.method": Setting("sum", choices=("sum", "mean", "slor")),
}
_FILES = {f"data.files.{split}": Setting("", free=True) for split in SPLITS}


class Text(ModelStudy):
    """A language model of sentences: the user's, or those of a language of brackets."""

    name = "text"
    datasets = {
        "text": "Your own plain text, one sentence a line, named by data.files.train.",
        "dyck": "Nested brackets, tested on unseen structures (Murty et al. 2023).",
    }
    models = ("lm",)
    config = "lm_text"
    keys = {
        **MODEL_KEYS,
        **_FILES,
        **_TOKENIZER,
        **_DYCK,
        "data.dev_size": KEYS["data.dev_size"],
        **_CHOICES,
    }
    reads_files = True

    def reads(self, config: ConfigDict, key: str) -> bool:
        others = _DYCK if config.data.name == "text" else {*_FILES, *_TOKENIZER, *_CHOICES}
        return super().reads(config, key) and settings.declared(key) not in others

    def check(self, config: ConfigDict) -> None:
        super().check(config)
        data, keys = config.data, [key for key, _ in settings.flatten(config)]
        own = [key for key in keys if super(Text, self).reads(config, key)]
        unread = [key for key in own if not self.reads(config, key)]
        checks.refuse(config, [*unread, "model.objective"], "data.name")
        if config.stop.criterion == "exact_match":
            raise InputError("text has no exact match. Give stop.criterion=loss.")
        if data.tokenizer == "bpe" and data.vocab_size < 256:
            raise InputError("data.tokenizer=bpe starts from 256 bytes. Raise data.vocab_size.")
        for name in (name for name, path in data.choices.items() if path):
            if name in SPLITS or data.files.get(name):
                raise InputError(f"data.choices.{name} has the name of a split of text. Rename it.")

    def lacks(self, config: ConfigDict) -> str:
        is_missing = config.data.name == "text" and not config.data.files.train
        return "a text. Give one with --config.data.files.train=FILE." if is_missing else ""

    def packs(self, model: Model) -> bool:
        return model.packs or model.packs_text

    def presets(self) -> Mapping[str, Callable[[ConfigDict], ConfigDict]]:
        return {"small": _small}

    def headline(self, config: ConfigDict, measured: Sequence[Measure]) -> Measure:
        """Accuracy on unseen structures or on the first choices; or failing that, perplexity."""
        wanted = [(split, "accuracy") for split in ("gen", *sorted(config.data.choices))]
        return next((key for key in wanted if key in measured), ("dev", "perplexity"))

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        splits = dict.fromkeys(["dev", *config.data.files, *config.data.choices])
        return [(s, m) for s in splits if s != "train" for m in ("perplexity", "accuracy")]

    def unused_keys(self, config: ConfigDict) -> Iterable[str]:
        data, always = config.data, {"train.examples_per_row", "model.max_length"}
        yield from (key for key in super().unused_keys(config) if key not in always)
        yield from (key for key in self.keys if not self.reads(config, key))
        yield from ("model.objective", "data.test_size")
        if data.name == "text":
            yield "data.train_size"
        if (
            config.train.init_from.startswith(pretrained.PREFIX)
            and config.train.init_words == "all"
        ):
            yield from _TOKENIZER
        elif data.tokenizer not in ("words", "bpe"):
            yield from (key for key in _TOKENIZER if key != "data.tokenizer")

    def plan_data(self, data: ConfigDict, kept: dict[str, Any]) -> Callable[[], TextData]:
        from hierjax.studies.text.data import plan

        return plan(data, kept)

    def data_for(self, data: TextData, stored: Mapping[str, Any]) -> TextData:
        return dataclasses.replace(data, vocabulary=stored)

    def data_after(self, data: TextData, origin: Mapping[str, Any], config: ConfigDict) -> TextData:
        return data.after(origin, keeps_words=config.train.init_words == "all")

    def fingerprint_for(self, data: TextData, folder: RunFolder) -> str:
        had = folder.provenance()["data"]["examples"] if folder.exists() else None
        return data.digest(had)

    def experiment(self, config: ConfigDict, data: TextData, share: Share) -> Experiment:
        from hierjax.studies.text.experiment import TextExperiment

        return TextExperiment(config, data, self.own_code(config), share)

    def open(self, folder: RunFolder) -> Run:
        from hierjax.studies.text.run import TextRun

        return TextRun(folder)

    def sections(self) -> Sequence[Section]:
        from hierjax.studies.text import report

        return [report.section]


def _small(config: ConfigDict) -> ConfigDict:
    """The model of the question configs' `:small`, so that either can begin from the other."""
    overrides = {
        "seeds": "0-3",
        "data.dev_size": 5_000 if config.data.name == "text" else 1_000,
        "model.layers": MODELS[config.model.cell].small_layers[0],
        "model.width": 64,
        "model.heads": 4,
        "model.ff_width": 256,
        "train.steps": 10_000,
        "train.decay_steps": 10_000,
        "train.batch_size": 64,
        "train.learning_rate": 4e-3,
        "train.warmup_steps": 300,
        "eval.every": 1_000,
        "eval.size": 500,
        "checkpoint.every": 2_000,
    }
    if pretrained.is_named(config.train.init_from):  # So high a rate would undo what it knows.
        del overrides["train.learning_rate"]
    return settings.build(config, overrides)
