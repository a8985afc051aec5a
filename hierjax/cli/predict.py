"""`hierjax predict`."""

import argparse

from absl import logging

from hierjax.cli import sentences
from hierjax.core.study import open_run

HELP = "Prints every seed's output for each source, as: seed, source, output, separated by tabs."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="RUN", help="a run, or one point of a sweep")
    parser.add_argument(
        "words",
        nargs="*",
        metavar="SOURCE",
        help='such as "the newt does sleep . QUEST" (default: one a line from standard input)',
    )


def run(options: argparse.Namespace) -> None:
    trained = open_run(options.folder)

    def checked(words: list[str]) -> str:
        source = " ".join(words)
        trained.check(source)
        return source

    sources = sentences.read(options.words, checked)
    for seed in trained.diverged:
        logging.warning("Seed %d diverged, so its outputs mean nothing.", seed)

    from hierjax.training.layout import start_jax  # Only now, so that bad input never waits for it.

    start_jax()
    by_source = zip(*trained.predict(sources), strict=True)
    for source, outputs in zip(sources, by_source, strict=True):
        for seed, output in zip(trained.seeds, outputs, strict=True):
            print(seed, source, output, sep="\t")
