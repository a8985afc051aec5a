"""`hierjax translate`."""

import argparse
import re
from collections.abc import Callable

from hierjax.cli import sentences
from hierjax.core.study import studies

HELP = "Gives the question, meaning or parse of each sentence, by the grammar."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--to",
        required=True,
        choices=list(_rules()),
        metavar="TARGET",
        help="one of %(choices)s",
    )
    parser.add_argument(
        "words",
        nargs="*",
        metavar="SENTENCE",
        help='such as "the newt does sleep ." (default: one a line from standard input)',
    )


def run(options: argparse.Namespace) -> None:
    rule = _rules()[options.to]

    def translate(words: list[str]) -> str:
        # People write capitals, close up the full stop or leave it out, and keep the task marker.
        bare = re.sub(
            r" ?\.? ?(\b(decl|quest|trans|past|present|passive?))?$", "", " ".join(words).lower()
        )
        return " ".join(rule([*bare.split(), "."]))

    for line in sentences.read(options.words, translate):
        print(line)


def _rules() -> dict[str, Callable[[list[str]], list[str]]]:
    return {name: rule for study in studies() for name, rule in study.translations.items()}
