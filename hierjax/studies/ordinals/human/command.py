"""`hierjax human`."""

import argparse
import re
from collections.abc import Callable, Mapping
from pathlib import Path

from absl import logging

from hierjax.errors import InputError
from hierjax.storage import output, paths
from hierjax.studies.ordinals.human import (
    coding,
    collection,
    page,
    responses,
    simulation,
    trials,
    wording,
)
from hierjax.studies.ordinals.human.responses import Row

HELP = 'Prepares and analyses the human experiments on "second blue ball".'
_ACTIONS = {
    "trials": "Writes the 192 trials and their targets as CSV.",
    "page": "Writes the experiment as one web page, which works offline.",
    "simulate": "Writes simulated responses, for trying out the analysis.",
    "report": "Codes responses, and gives the paper's Figures 3 and 6 and its regression.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")

    def add(name: str, action: Callable[[argparse.Namespace], None], out: str) -> Callable:
        text = _ACTIONS[name]
        own = actions.add_parser(name, help=text, description=text, allow_abbrev=False)
        own.set_defaults(action=action)
        own.add_argument("--out", required=True, metavar=out, help="where to write")
        own.add_argument("--force", action="store_true", help="replace what is there")
        return own.add_argument

    listing, web = add("trials", _trials, "FILE"), add("page", _page, "FILE")
    simulate, report = add("simulate", _simulate, "DIR"), add("report", _report, "DIR")
    default = " (default: %(default)s)"
    for option in (listing, web, simulate):
        option("experiment", type=int, choices=trials.EXPERIMENTS, help="2 adds triangles")
        option("--seed", type=int, default=0, metavar="N", help=f"the trial list's seed{default}")
    for option in (listing, web):
        option("--language", choices=wording.LANGUAGES, default="en", help=f"nl is Dutch{default}")
    listing("--participant", metavar="CODE", help="list the trials in this participant's order")
    web("--gap", type=int, default=500, metavar="MS", help=f"the blank before a trial{default}")
    web("--password", metavar="WORD", help="for the experimenter's view (default: six digits)")
    simulate("--participants", type=int, default=20, metavar="N", help=f"how many{default}")
    for name, rate, text in (
        ("--rival-rate", 0.002, "the share of linear or left-branching readings"),
        ("--error-rate", 0.01, "the share of clicks on no target"),
    ):
        simulate(name, type=float, default=rate, metavar="P", help=text + default)
    report("files", nargs="+", type=Path, metavar="CSV", help="a file of responses, or a folder")


def run(options: argparse.Namespace) -> None:
    options.out = paths.parse(options.out)
    options.action(options)


def _trials(options: argparse.Namespace) -> None:
    rows: list[Row] = []
    for item, trial in enumerate(trials.generate(options.experiment, options.seed), 1):
        target, rival = trial.targets()
        rows.append(
            {
                "experiment": options.experiment,
                "seed": options.seed,
                "item": item,
                "condition": coding.key(trial).condition,
                "sentence": wording.sentence(trial.phrase, options.language),
                **responses.stimulus(trial),
                "hierarchical_target": target or "",
                "rival_target": rival or "",
            }
        )
    if (code := options.participant) is not None:
        if not re.fullmatch(responses.CODE, code):
            raise InputError(f"--participant is {code!r}. {wording.TEXTS['en']['codeRule']}")
        order = trials.order(options.experiment, options.seed, code.upper())
        who = responses.PREFIX + code.upper()
        rows = [{"participant": who, "trial": n, **rows[i - 1]} for n, i in enumerate(order, 1)]
    _write({options.out: responses.serialize(rows)}, options.force)


def _page(options: argparse.Namespace) -> None:
    if options.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"a browser will not open {options.out}. End --out in .html.")
    experiment, seed, password = options.experiment, options.seed, options.password
    content = page.build(experiment, seed, options.language, options.gap, password)
    _write({options.out: content.encode()}, options.force)
    if password is None:
        logging.info("The experimenter's password is %s.", page.default_password(experiment, seed))


def _simulate(options: argparse.Namespace) -> None:
    experiment, rates = options.experiment, (options.rival_rate, options.error_rate)
    contents = {}
    for own in simulation.simulate(experiment, options.seed, options.participants, *rates):
        path = options.out / f"experiment{experiment}-{own[0].participant}.csv"
        contents[path] = responses.serialize([responses.to_row(response) for response in own])
    _write(contents, options.force)


def _report(options: argparse.Namespace) -> None:
    found = collection.read([path.expanduser() for path in options.files])
    # Slow to import, so bad files are refused first.
    from hierjax.studies.ordinals.human import report

    text, path = report.write(found, options.out, options.force)
    print(text)
    logging.info("Figures and tables: %s", path)


def _write(contents: Mapping[Path, bytes], force: bool) -> None:
    output.write(contents, force)
    print(*contents, sep="\n")
