"""Writes a dataset as tab-separated files."""

import argparse
from pathlib import Path

from hierjax import paths
from hierjax.cli import output
from hierjax.data.pairs import Pair, Splits
from hierjax.data.readers import files
from hierjax.studies.ordinals import sampling, trials
from hierjax.studies.ordinals.conditions import CONDITIONS


def configure(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("name", metavar="NAME", help="a dataset from `hierjax list`")
    parser.add_argument("--out", required=True, metavar="DIR", help="where to write")
    parser.add_argument(
        "--train-size",
        type=int,
        metavar="N",
        help="training pairs, before the auxiliary task's are added (default: the paper's)",
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="the generator's seed, or the simulation's"
    )
    parser.add_argument("--force", action="store_true", help="replace files that hold other data")
    parser.epilog = "Set any other key of the data with --config.data.KEY=VALUE."


def run(options: argparse.Namespace) -> None:
    """Carries out the command."""
    out = paths.parse(options.out)
    splits = _make(options, out)
    contents = {out / f"{split}.tsv": files.serialize(pairs) for split, pairs in splits.items()}
    output.write(contents, options.force)
    for path, pairs in zip(contents, splits.values(), strict=True):
        print(f"{path}\t{len(pairs)} pairs")


def _make(options: argparse.Namespace, out: Path) -> Splits:
    from hierjax import config, datasets
    from hierjax.config.flags import read_overrides

    is_ordinals = options.name in CONDITIONS
    keys = {"data.name": options.name} | ({} if is_ordinals else {"data.seed": options.seed})
    keys |= {} if options.train_size is None else {"data.train_size": options.train_size}
    keys |= read_overrides(options.overrides)
    data = config.load("lstm_ordinals" if is_ordinals else "lm_form", keys).points[""].data
    if not is_ordinals:
        recipe = datasets.recipe(data)
        paths.make_folder(out, "Give another --out.")  # Before the slow part.
        return recipe.make()
    drawn = sampling.draw(datasets.design(data), options.seed)
    paths.make_folder(out, "Give another --out.")
    return {
        split: [Pair(str(question), trials.write_answer(label)) for question, label in part]
        for split, part in drawn.items()
    }
