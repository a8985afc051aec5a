"""What the studies of sentence pairs have in common. Each adds where its pairs come from."""

from __future__ import annotations

import dataclasses
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ml_collections import ConfigDict

from hierjax.config import settings
from hierjax.config.catalog import Measure
from hierjax.config.settings import Setting
from hierjax.data.pairs import IN_DISTRIBUTION, SPLITS, Splits
from hierjax.data.vocab import Vocab
from hierjax.errors import InputError
from hierjax.models import pretrained
from hierjax.models.catalog import MODELS
from hierjax.sequences import peers, views
from hierjax.sequences.model_study import MODEL_KEYS
from hierjax.sequences.splits import MAX_HELD_OUT_SIZE
from hierjax.sequences.traits import Traits

if TYPE_CHECKING:
    from hierjax.core.experiment import Experiment, Share
    from hierjax.core.run import Run
    from hierjax.data.corpus import Corpus
    from hierjax.reporting.sections import Section
    from hierjax.storage.runs import RunFolder

MIXES = {
    "data.meaning_percent": Setting(100.0, high=100),
    "data.noise_percent": Setting(0.0, high=100),
    "data.noise": Setting("swap", choices=("swap", "tokens")),
    "data.disambiguating": Setting(0, high=50_000),
    "data.weights": Setting(""),
    "data.fresh": Setting(False),
}
RECIPE = {
    "data.view": Setting("plain", choices=("plain", *views.OF_TREES, *views.OF_BLANKS)),
    "model.trees": Setting("true", choices=("true", "right_branching")),
    "model.tree_parts": Setting("both", choices=("both", "encoder", "decoder")),
    "model.attention_slots": Setting(0, high=256),
    "model.dropout_on": Setting("words", choices=("words", "decoder")),
    "model.decoder_relu": Setting(False),
    "train.teacher_forcing": Setting(1.0, high=1),
    "train.loss": Setting("mean", choices=("mean", "sum")),
    "train.batches": Setting("shuffled", choices=("shuffled", "equal_length")),
}
"""What the neighbouring papers do otherwise."""

KEYS = {
    **RECIPE,
    "data.dev_size": Setting(1_000, low=1),
    "data.gen_size": Setting(10_000, low=1),
    "data.gen_two_rc_size": Setting(2_000, low=1),
    **MIXES,
    **MODEL_KEYS,
    "eval.diagnostic": Setting("auto"),
}

_OVERVIEW = [
    ("train", "exact_match"),
    ("dev", "exact_match"),
    ("dev", "first_word"),
    ("test", "exact_match"),
    ("test", "first_word"),
    ("gen", "exact_match"),
    ("gen", "first_word_linear"),
    ("gen", "first_word"),
    ("gen", "diagnostic_linear"),
    ("gen", "diagnostic"),
]


class SequenceStudy(Traits):
    """A study in which a language model or an encoder-decoder turns sentences into others."""

    models = ("lm", "seq2seq")
    keys = KEYS

    def complete(self, config: ConfigDict, overridden: Iterable[str]) -> ConfigDict:
        config = super().complete(config, overridden)
        changes = {"model.name": "seq2seq"} if config.model.objective in views.OF_BLANKS else {}
        if config.data.view == "plain":
            changes["data.view"] = peers.needed_view(config) or "plain"
        return settings.build(config, changes)

    def check(self, config: ConfigDict) -> None:
        super().check(config)
        peers.check(config)
        if not re.fullmatch(
            r"auto|first_word|parting|output|[1-9][0-9]{0,2}", config.eval.diagnostic
        ):
            raise InputError(
                f"eval.diagnostic={config.eval.diagnostic} is not known. Use auto, first_word, "
                "parting, output, or a word's number, such as 2."
            )

    def presets(self) -> Mapping[str, Callable[[ConfigDict], ConfigDict]]:
        return {"small": self.small}

    def small(self, config: ConfigDict) -> ConfigDict:
        """`config`, scaled down to minutes on a laptop."""
        is_encoder = config.model.objective in views.OF_BLANKS
        is_lm = config.model.name == "lm" or is_encoder
        layers = MODELS[config.model.cell].small_layers
        sizes = {"train": 30_000, "test": 2_000, "gen": 2_000, "gen_two_rc": 600}
        overrides = {
            "seeds": "0-3",
            **{f"data.{split}_size": size for split, size in sizes.items()},
            "model.layers": layers[0] if is_lm else layers[1],
            "model.width": 64,
            "model.heads": 4,
            "model.ff_width": 256 if is_lm else 128,
            "train.steps": 3_000,
            "train.batch_size": 16,
            # A rate of 1e-3 leaves the papers' models half trained. At 4e-3 an encoder unlearns.
            "train.learning_rate": 1e-3 if is_encoder else 4e-3,
            "train.warmup_steps": 300,
            "train.weight_decay": 0.1,
            "stop.every": 100 if config.stop.patience else config.stop.every,
            "eval.every": 250,
            "eval.size": 100,
            "checkpoint.every": 1_000,
            "checkpoint.snapshot_every": 500,
            "stop.min_steps": min(config.stop.min_steps, 2_000),
        }
        if pretrained.is_named(config.train.init_from):  # So high a rate would undo what it knows.
            del overrides["train.learning_rate"]
        if config.train.loss == "sum":  # McCoy's plain SGD learns little in so few steps.
            overrides |= {"train.optimizer": "adam", "train.loss": "mean", "train.clip_norm": 10}
        return settings.build(config, overrides)

    def headline(self, config: ConfigDict, measured: Sequence[Measure]) -> Measure:
        """How hierarchical the run is; or failing that, how right."""
        others = [split for split, _ in measured if split not in IN_DISTRIBUTION]
        # Only a split with linear outputs has a margin.
        others.sort(key=lambda split: (split != "gen", (split, "margin") not in measured))
        wanted = [(s, m) for s in others for m in ("diagnostic", "first_word", "exact_match")]
        wanted += [(split, "exact_match") for split in IN_DISTRIBUTION]
        return next((key for key in wanted if key in measured), ("test", "exact_match"))

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        return _OVERVIEW

    def plan_data(self, data: ConfigDict, kept: dict[str, Any]) -> Callable[[], Corpus]:
        from hierjax.sequences import datasets

        return datasets.plan(data, kept, self.audits)

    def data_for(self, data: Corpus, stored: Mapping[str, Any]) -> Corpus:
        return dataclasses.replace(data, model_words=stored["words"])

    def data_after(self, data: Corpus, origin: Mapping[str, Any], config: ConfigDict) -> Corpus:
        """Pairs are scored word by word, so a vocabulary of pieces is never kept."""
        kind = origin.get("tokenizer", {}).get("model", {}).get("type", "WordLevel")
        kept = origin["words"] if kind == "WordLevel" and config.train.init_words == "all" else ()
        own = data.vocab.words if data.model_words is None else data.model_words
        return dataclasses.replace(data, model_words=list(dict.fromkeys([*own, *kept])))

    def fingerprint_for(self, data: Corpus, folder: RunFolder) -> str:
        had = folder.provenance()["data"].get("examples") if folder.exists() else None
        if not had or set(had) >= set(data.splits):
            return data.fingerprint
        part = data.with_splits(had)
        return part.renumbered(Vocab(part.words())).fingerprint

    def plan_export(self, data: ConfigDict, seed: int) -> Callable[[], Splits]:
        from hierjax.sequences import datasets

        seeded = settings.build({"data": data}, {"data.seed": data.seed or seed}).data
        return datasets.plan_export(seeded, self.audits)

    def unused_keys(self, config: ConfigDict) -> Iterable[str]:
        yield from super().unused_keys(config)
        yield from peers.unused_keys(config)
        if not config.data.noise_percent:
            yield "data.noise"

    def experiment(self, config: ConfigDict, data: Corpus, share: Share) -> Experiment:
        from hierjax.sequences.experiment import SequenceExperiment

        return SequenceExperiment(config, data, share)

    def open(self, folder: RunFolder) -> Run:
        from hierjax.sequences.run import SequenceRun

        return SequenceRun(folder)

    def sections(self) -> Sequence[Section]:
        from hierjax.sequences import report

        return [report.generalization, report.learning_curves]


def split_sizes(data: ConfigDict) -> dict[str, int]:
    """The examples that a generator must make for each split."""
    sizes = {split: data[f"{split}_size"] for split in SPLITS}
    sizes["gen"] += data.disambiguating  # They move to `train`.
    if data.gen_size <= MAX_HELD_OUT_SIZE < sizes["gen"]:
        raise InputError(
            f"data.gen_size and data.disambiguating come to {sizes['gen']:,}, and the limit is "
            f"{MAX_HELD_OUT_SIZE:,}. Lower one."
        )
    return sizes
