"""The user's own files, as shared code sees them."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import checks, settings
from hierjax.config.catalog import Measure
from hierjax.config.settings import Setting
from hierjax.data.pairs import SPLITS, Pair, Splits
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.sequences.splits import Source
from hierjax.sequences.study import KEYS, SequenceStudy
from hierjax.studies import transformations
from hierjax.studies.questions.study import RELATIVE_CLAUSES
from hierjax.studies.transformations import trees

if TYPE_CHECKING:
    from hierjax.data.corpus import Corpus
    from hierjax.reporting.sections import Section

_SIZES = [f"{split}_size" for split in (*SPLITS, "gen_two_rc")]


class OwnFiles(SequenceStudy):
    """A file of pairs for each split."""

    name = "files"
    datasets = {"files": "Your own files, named by data.files.*."}
    keys = KEYS | {
        # Files may move, because a run knows its data by fingerprint.
        **{f"data.files.{split}": Setting("", free=True) for split in SPLITS},
        "data.columns": Setting(""),
        "data.marker": Setting(""),
        "data.linear_rule": Setting("", choices=("", "tense", "passive")),
    }
    reads_files = True
    audits = True
    has_lexicon = False
    kinds = RELATIVE_CLAUSES

    def check(self, config: ConfigDict) -> None:
        super().check(config)
        checks.refuse(config, ["data.fresh"], "data.name")
        if not config.data.files.train:
            raise InputError("data.name=files needs a training file. Set data.files.train.")
        if config.stop.patience and not config.data.files.dev:
            raise InputError(
                "stop.patience needs a dev split. Set data.files.dev, or a patience of 0."
            )

    def small(self, config: ConfigDict) -> ConfigDict:
        sizes = {f"data.{key}": config.data[key] for key in _SIZES}  # All lines are used.
        return settings.build(super().small(config), sizes)

    def unused_keys(self, config: ConfigDict) -> Iterable[str]:
        return [*super().unused_keys(config), "data.fresh", *(f"data.{key}" for key in _SIZES)]

    def source(self, data: ConfigDict) -> Source:
        for key in _SIZES:
            if data[key] != settings.SETTINGS[f"data.{key}"].default:
                logging.warning("data.%s has no effect on files: all their lines are used.", key)
        names = [*SPLITS, *sorted(set(data.files.keys()) - set(SPLITS))]
        given = {split: data.files[split] for split in names if data.files[split]}
        loaded = {split: files.load(spec, f"data.files.{split}") for split, spec in given.items()}
        columns, marker, rule = data.columns, data.marker, data.linear_rule

        def make(_: int) -> Splits:
            splits = files.parse_splits(loaded, columns, marker)
            for split in splits.keys() - {"train"} if rule else ():
                splits[split] = transformations.with_rivals(rule, splits[split])
            return splits

        digests = {
            split: [hashlib.sha256(content).hexdigest() for content in found.contents]
            for split, found in loaded.items()
        }
        return Source(make, (digests, columns, marker, rule))

    def bracket(self, pair: Pair, needs_rival: bool) -> Pair | None:
        return trees.bracket(pair, needs_rival)

    def sections(self) -> Sequence[Section]:
        from hierjax.studies.questions import mccoy_report, murty

        return [*super().sections(), murty.section, mccoy_report.section]

    def linear_origin(self, data: ConfigDict, corpus: Corpus, split: str) -> str:
        column = "the linear column" if split in corpus.rivals else ""
        if column and data.view not in ("plain", "trees"):
            return f"{column}, data.linear_rule, or else fronting the first auxiliary"
        if not data.linear_rule:
            return column
        outputs = _by_rule(data.linear_rule, corpus, split)
        rivals = corpus.rivals.get(split)
        given = (
            (corpus.vocab.decode(rivals.pair(n)[1]) for n in range(len(rivals))) if rivals else ()
        )
        if any(rival not in ("", output) for rival, output in zip(given, outputs, strict=False)):
            return f"{column}, or else {_coverage(data.linear_rule, outputs)}"
        return _coverage(data.linear_rule, outputs)

    def doubts(self, data: ConfigDict, corpus: Corpus) -> list[str]:
        found, has_rule = [], data.linear_rule and data.view in ("plain", "trees")
        for split in [name for name in corpus.splits if name != "train" and has_rule]:
            outputs = _by_rule(data.linear_rule, corpus, split)
            if not all(outputs):
                found.append(
                    f"{split} has its linear outputs from {_coverage(data.linear_rule, outputs)}. "
                    "It knows only the words and structures of the published files. For other "
                    "sentences, add a linear column."
                )
        return found

    def diagnostic(self, data: ConfigDict) -> str:
        if data.view == "brackets":
            return "auto"
        return transformations.DIAGNOSTICS.get(data.linear_rule, "auto")

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        own = [split for split in config.data.files if split not in SPLITS]
        metrics = "exact_match", "first_word", "diagnostic"
        return [*super().overview(config), *((s, metric) for s in own for metric in metrics)]


def _by_rule(rule: str, corpus: Corpus, split: str) -> list[str]:
    examples = corpus.splits[split]
    sentences = (corpus.vocab.decode(examples.pair(n)[0][:-1]) for n in range(len(examples)))
    return [transformations.linear_output(rule, sentence) for sentence in sentences]


def _coverage(rule: str, outputs: Sequence[str]) -> str:
    known = sum(map(bool, outputs))
    return f"data.linear_rule={rule}, which recognised {known:,} of {len(outputs):,} sentences"
