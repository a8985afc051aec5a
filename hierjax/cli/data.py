"""`hierjax data`."""

import argparse
from pathlib import Path

from hierjax import config
from hierjax.config.flags import read_overrides
from hierjax.core.study import study_of
from hierjax.data.pairs import Splits
from hierjax.data.readers import files
from hierjax.storage import output, paths

HELP = "Writes a dataset as tab-separated files."


def configure(parser: argparse.ArgumentParser) -> None:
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
    out = paths.parse(options.out)
    splits = _make(options, out)
    contents = {out / f"{split}.tsv": files.serialize(pairs) for split, pairs in splits.items()}
    output.write(contents, options.force)
    for path, pairs in zip(contents, splits.values(), strict=True):
        print(f"{path}\t{len(pairs)} pairs")


def _make(options: argparse.Namespace, out: Path) -> Splits:
    study = study_of(options.name)
    keys = {"data.name": options.name}
    if options.train_size is not None:
        keys["data.train_size"] = options.train_size
    data = config.load(study.config, keys | read_overrides(options.overrides)).points[""].data
    make = study.plan_export(data, options.seed)
    paths.make_folder(out, "Give another --out.")  # Before the slow part.
    return make()
