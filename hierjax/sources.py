"""Where a sequence model's pairs come from: a built-in generator, the user's grammar or files."""

import dataclasses
import hashlib
from collections.abc import Callable
from typing import NamedTuple

from absl import logging
from ml_collections import ConfigDict

from hierjax.config.settings import SETTINGS
from hierjax.data.pairs import SPLITS, Splits
from hierjax.data.readers import files
from hierjax.errors import InputError, unknown
from hierjax.studies import own_grammar, transformations
from hierjax.studies.questions import conditions, examples
from hierjax.studies.splits import MAX_HELD_OUT_SIZE

DESCRIPTIONS = {
    **{name: condition.description for name, condition in conditions.DATASETS.items()},
    **transformations.DATASETS,
    "grammar": "Sentences of your own grammar, named by data.grammar.*.",
    "files": "Your own files, named by data.files.*.",
}


class Source(NamedTuple):
    """`make` takes the generator's seed. `inputs` is all else that its result depends on."""

    make: Callable[[int], Splits]
    inputs: object


def find(data: ConfigDict) -> Source:
    """Checks the settings, and that any files can be read, without making the pairs."""
    if data.name not in DESCRIPTIONS:
        raise unknown("dataset", data.name, DESCRIPTIONS)
    if data.name == "files":
        return _files(data)
    sizes = {split: data[f"{split}_size"] for split in SPLITS}
    sizes["gen"] += data.disambiguating  # They move to `train`.
    if data.gen_size <= MAX_HELD_OUT_SIZE < sizes["gen"]:
        raise InputError(
            f"data.gen_size and data.disambiguating come to {sizes['gen']:,}, and the limit is "
            f"{MAX_HELD_OUT_SIZE:,}. Lower one."
        )
    if data.name == "grammar":
        return _grammar(data.grammar, sizes)
    if data.name in transformations.DATASETS:
        transformations.check(data.name, sizes)
        return Source(lambda seed: transformations.generate(data.name, sizes, seed), sizes)
    all_sizes = examples.Sizes(**sizes, gen_two_rc=data.gen_two_rc_size)
    examples.check(data.name, all_sizes)
    return Source(
        lambda seed: examples.generate(data.name, all_sizes, seed), dataclasses.asdict(all_sizes)
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _grammar(keys: ConfigDict, sizes: dict[str, int]) -> Source:
    grammar, lexicon = (
        files.read_bytes(keys[key], f"data.grammar.{key}") if keys[key] else b""
        for key in ("file", "lexicon")
    )
    rules = keys.depth, keys.front, keys.withhold
    design = own_grammar.Design(grammar, keys.file, lexicon, keys.lexicon, *rules)
    own_grammar.check(design, sizes)
    inputs = _digest(grammar), _digest(lexicon), rules, sizes
    return Source(lambda seed: own_grammar.generate(design, sizes, seed), inputs)


def _files(data: ConfigDict) -> Source:
    for key in (f"{split}_size" for split in (*SPLITS, "gen_two_rc")):
        if data[key] != SETTINGS[f"data.{key}"].default:
            logging.warning("data.%s has no effect on files: all their lines are used.", key)
    names = [*SPLITS, *sorted(set(data.files.keys()) - set(SPLITS))]
    paths = {split: data.files[split] for split in names if data.files[split]}
    contents = {
        split: files.read_bytes(path, f"data.files.{split}") for split, path in paths.items()
    }

    def make(_: int) -> Splits:
        splits = {
            s: files.parse(raw, paths[s], data.columns, data.marker) for s, raw in contents.items()
        }
        if rule := data.linear_rule:
            splits |= {
                s: transformations.with_rivals(rule, p) for s, p in splits.items() if s != "train"
            }
        return splits

    digests = {split: _digest(content) for split, content in contents.items()}
    return Source(make, (digests, data.columns, data.marker, data.linear_rule))
