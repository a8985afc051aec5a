"""The user's own files, as shared code sees them."""

import hashlib
from collections.abc import Sequence

from absl import logging
from ml_collections import ConfigDict

from hierjax.config import checks, settings
from hierjax.config.catalog import Measure
from hierjax.config.settings import Setting
from hierjax.data.pairs import SPLITS, Splits
from hierjax.data.readers import files
from hierjax.errors import InputError
from hierjax.sequences.splits import Source
from hierjax.sequences.study import KEYS, SequenceStudy
from hierjax.studies import transformations
from hierjax.studies.questions.study import RELATIVE_CLAUSES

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

    def source(self, data: ConfigDict) -> Source:
        for key in _SIZES:
            if data[key] != settings.SETTINGS[f"data.{key}"].default:
                logging.warning("data.%s has no effect on files: all their lines are used.", key)
        names = [*SPLITS, *sorted(set(data.files.keys()) - set(SPLITS))]
        paths = {split: data.files[split] for split in names if data.files[split]}
        contents = {split: files.read_bytes(paths[split], f"data.files.{split}") for split in paths}
        columns, marker, rule = data.columns, data.marker, data.linear_rule

        def make(_: int) -> Splits:
            splits = {s: files.parse(raw, paths[s], columns, marker) for s, raw in contents.items()}
            for split in splits.keys() - {"train"} if rule else ():
                splits[split] = transformations.with_rivals(rule, splits[split])
            return splits

        digests = {split: hashlib.sha256(raw).hexdigest() for split, raw in contents.items()}
        return Source(make, (digests, columns, marker, rule))

    def diagnostic(self, data: ConfigDict) -> str:
        return transformations.DIAGNOSTICS.get(data.linear_rule, "auto")

    def overview(self, config: ConfigDict) -> Sequence[Measure]:
        own = [split for split in config.data.files if split not in SPLITS]
        metrics = "exact_match", "first_word", "diagnostic"
        return [*super().overview(config), *((s, metric) for s in own for metric in metrics)]
