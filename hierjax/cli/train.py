"""`hierjax train`."""

import argparse

from hierjax import api

HELP = "Trains, evaluates and reports. Run again, it resumes."


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--config",
        required=True,
        metavar="FILE[:preset]",
        help="a config file, or a name from `hierjax list`; :small or :quick scales it to a laptop",
    )
    parser.add_argument("--workdir", help="the run's folder, local or gs:// (default: runs/CONFIG)")
    parser.add_argument(
        "--profile", action="store_true", help="write a JAX trace of some updates to RUN/profile"
    )
    parser.add_argument(
        "--points", metavar="A,B", help="train only these points of a sweep (default: all)"
    )
    parser.add_argument(
        "--distributed",
        action="store_true",
        help="this is one of several hosts that run the command",
    )
    parser.add_argument(
        "--sweep",
        action="append",
        default=[],
        metavar="KEY=A,B",
        help="run each of these values; given for several keys, every combination",
    )
    parser.epilog = "Override any key with --config.KEY=VALUE, as in --config.seeds=0-3."


def run(options: argparse.Namespace) -> None:
    from hierjax.config import axes, flags

    api.train(
        options.config,
        options.workdir,
        flags.read_overrides(options.overrides),
        points=options.points,
        sweep=axes.read(options.sweep),
        profile=options.profile,
        distributed=options.distributed,
    )
