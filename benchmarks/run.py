"""Times hierjax beside PyTorch on whatever device is present, and prints a Markdown table.

python -m benchmarks.run [WORKLOAD ...] [--config.KEY=VALUE ...] [--also KEY=VALUE ...]
"""

import argparse
import contextlib
import importlib.util
import json
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks import table, workloads
from benchmarks.workers import Contestant, WorkerError
from hierjax.config.flags import read_overrides
from hierjax.core.study import load_data
from hierjax.errors import InputError
from hierjax.training.layout import cores

_DEFAULT_MODES = {
    "cpu": ("eager", "compile", "onednn"),
    "gpu": ("eager", "compile", "graphs", "vmap", "vmap-graphs"),
}
_MODES = ("eager", "compile", "onednn", "graphs", "vmap", "vmap-graphs")


def rivals(platform: str, seeds: int, modes: Sequence[str]) -> Iterator[tuple[str, list[dict]]]:
    """Each way to run PyTorch here, with the jobs of its processes."""
    for mode in modes:
        job: dict[str, Any] = {"mode": mode, "core": None, "threads": cores()}
        order = "one seed after another"
        if mode in ("vmap", "vmap-graphs"):
            job, order = job | {"seeds": seeds}, "all seeds at once"
        if platform == "gpu" and mode != "onednn":
            yield f"{mode}, {order}", [job | {"device": "cuda"}]
        elif platform == "cpu" and mode in ("graphs", "vmap-graphs"):
            yield f"{mode}, rehearsed with no graph", [job | {"device": "cpu"}]
        elif platform == "cpu" and mode == "vmap":
            yield f"{mode}, {order}", [job | {"device": "cpu"}]
        elif platform == "cpu":
            job |= {"device": "cpu"}
            count = min(cores(), seeds)
            if mode != "onednn" or count == 1:  # Its kernels take long to build, so only the best.
                yield f"{mode}, one process", [job]
            if count > 1:
                jobs = [job | {"core": core, "threads": 1} for core in range(count)]
                yield f"{mode}, a process per core", jobs


def rivals_of(
    ours: Mapping[str, Any], modes: Sequence[str], overrides: Mapping[str, str]
) -> Iterator[tuple[str, list[dict]]]:
    """The rivals of our worker, given its facts: each way to run PyTorch, at its precision."""
    precisions = {"": ours["precision"]}
    if ours["platform"] == "cpu" and ours["precision"] == "bfloat16":
        precisions[", float32"] = "float32"  # Its users would choose that where autocast is slower.
    for suffix, precision in precisions.items():
        settled = {"overrides": {**overrides, "precision": precision}}
        for name, jobs in rivals(ours["platform"], ours["seeds"], modes):
            yield name + suffix, [job | settled for job in jobs]


def measure(
    workload: str,
    overrides: Mapping[str, str],
    modes: Sequence[str] | None,
    rounds: int,
    seconds: float,
    also: Sequence[tuple[str, str]] = (),
) -> dict[str, Any]:
    """Our figures and those of each rival, from turns taken in one run.

    `modes=None` means those that suit the device. Each key and value in `also` is a variant of
    hierjax, with that one further override.
    """
    config = workloads.load(workload, overrides)
    load_data(config.data)  # Once, rather than in every worker.
    # `nn.LSTM` is one oneDNN or cuDNN kernel, which can be neither compiled nor vmapped.
    if config.model.name == "classifier" and (modes is None or modes):
        modes = ["eager"]
    elif config.model.cell != "transformer":  # Python walks the words, or each tree's nodes.
        possible = ["eager"] if config.model.cell == "tree_gru" else ["eager", "compile"]
        modes = possible if modes is None else [mode for mode in modes if mode in possible]
    job = {"workload": workload, "overrides": dict(overrides)}
    with contextlib.ExitStack() as stack:

        def start(name: str, module: str, jobs: Sequence[dict[str, Any]]) -> Contestant:
            print(f"{workload}: starting {name}", file=sys.stderr)
            contestant = Contestant(module, [job | extra for extra in jobs])
            return stack.enter_context(contextlib.closing(contestant))

        contestants = {"hierjax": start("hierjax", "benchmarks.jax_worker", [{}])}
        ours = contestants["hierjax"].facts[0]
        variants = {f"{key}={value}": {**overrides, key: value} for key, value in also}
        for name, changed in variants.items():
            jobs = [{"overrides": changed}]
            contestants[name] = start(f"hierjax ({name})", "benchmarks.jax_worker", jobs)
        if modes is None:
            modes = _DEFAULT_MODES.get(ours["platform"], ())
        failed = []
        for name, jobs in rivals_of(ours, modes, overrides):
            try:
                contestants[name] = start(f"PyTorch ({name})", "benchmarks.torch_worker", jobs)
            except WorkerError:  # For example, `torch.compile` finds no compiler.
                failed.append(name)
        print(f"{workload}: timing", file=sys.stderr)
        for _ in range(rounds):
            for contestant in contestants.values():
                contestant.take_turn(seconds)

    results = {
        name: contestant.facts[0]
        | {
            "rate": statistics.median(contestant.rates),
            "rates": contestant.rates,
            "peak_bytes": sum(facts["peak_bytes"] for facts in contestant.facts),
        }
        for name, contestant in contestants.items()
    }
    return {
        "workload": workload,
        "precision": ours["precision"],
        "steps_per_simulation": config.train.steps if config.model.name == "classifier" else None,
        "hierjax": results.pop("hierjax"),
        "variants": {name: results.pop(name) for name in variants},
        "pytorch": results,
        "failed": failed,
    }


def _key_and_value(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text} has no value. Write {text}=VALUE.")
    return key, value


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    names = ", ".join(workloads.WORKLOADS)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"{names} (default: all)")
    parser.add_argument(
        "--pytorch",
        help=f"none, or some of {','.join(_MODES)} (default: those that suit the device)",
    )
    parser.add_argument(
        "--also",
        type=_key_and_value,
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="also time hierjax with this override, as in precision=float32; may be repeated",
    )
    parser.add_argument("--rounds", type=int, default=5, help="turns for each contestant")
    parser.add_argument("--seconds", type=float, default=2.0, help="the length of a turn")
    parser.add_argument("--json", type=Path, help="append each workload's raw figures to this file")
    options, rest = parser.parse_known_args(arguments)
    modes = None
    if options.pytorch is not None:
        modes = [] if options.pytorch == "none" else options.pytorch.split(",")
    if modes and not set(modes) <= set(_MODES):
        parser.error(f"--pytorch takes none, or some of {','.join(_MODES)}.")
    if options.rounds < 1:
        parser.error("--rounds must be at least 1.")
    if options.pytorch != "none" and not importlib.util.find_spec("torch"):
        parser.error('PyTorch is missing. Run pip install ".[benchmark]", or add --pytorch=none.')

    results = []
    try:
        overrides = read_overrides(rest)
        for name in options.workloads:  # Before any is timed.
            workloads.load(name, overrides)
            for key, value in options.also:
                workloads.load(name, overrides | {key: value})
        for name in options.workloads or workloads.WORKLOADS:
            results.append(
                measure(name, overrides, modes, options.rounds, options.seconds, options.also)
            )
            if options.json:
                with options.json.open("a") as file:
                    print(json.dumps(results[-1]), file=file)
    except InputError as error:
        parser.error(str(error))
    print(table.render(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
