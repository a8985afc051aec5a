"""Writes a generated dataset as tab-separated files."""

import argparse
from pathlib import Path

from hierjax import paths
from hierjax.data import files
from hierjax.errors import InputError
from hierjax.studies.questions import conditions, examples


def configure(parser: argparse.ArgumentParser) -> None:
    """Declares the command's arguments."""
    parser.add_argument("name", metavar="NAME", help=", ".join(conditions.DATASETS))
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="where to write")
    parser.add_argument(
        "--train-size",
        type=int,
        default=examples.Sizes.train,
        metavar="N",
        help="training pairs, before the auxiliary task's are added (default: %(default)s)",
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the generator's seed")
    parser.add_argument("--force", action="store_true", help="replace files that hold other data")


def run(options: argparse.Namespace) -> None:
    """Carries out the command."""
    out, sizes = options.out.expanduser(), examples.Sizes(train=options.train_size)
    examples.check(options.name, sizes)
    paths.make_folder(out, "Give another --out.")
    splits = examples.generate(options.name, sizes, options.seed)
    contents = {out / f"{split}.tsv": files.serialize(pairs) for split, pairs in splits.items()}
    for path, content in contents.items():
        if path.is_dir() or (path.exists() and not options.force and path.read_bytes() != content):
            raise InputError(f"{path} holds other data. Give another --out, or add --force.")
    for (path, content), pairs in zip(contents.items(), splits.values(), strict=True):
        paths.write_atomically(path, content)
        print(f"{path}\t{len(pairs)} pairs")
