"""Checks and measures hierjax on this machine's GPU, within eight minutes.

    python launch/check_gpu.py --out gpu_check

It compares results with the CPU's, checks that a resumed run is exact, runs the benchmark, saves a
profile and writes OUT/results.md. What does not fit in the time is listed there as left out.
`--rehearse` goes through the same steps with tiny models, and needs no GPU.
"""

import argparse
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))  # The benchmarks are in the checkout, not in the package.

from benchmarks import table, workloads  # noqa: E402
from hierjax.core.study import open_run  # noqa: E402

# The largest relative difference from the CPU's float32 loss that rounding explains.
TOLERANCES = {"float32": 1e-3, "tf32": 1e-2, "bfloat16": 5e-2}
_SIZES = {"train": 2_000, "dev": 16, "test": 16, "gen": 16, "gen_two_rc": 16}
_LITTLE_DATA = [f"--config.data.{split}_size={size}" for split, size in _SIZES.items()]
_TINY_MODEL = ["--config.model.layers=1", "--config.model.width=32", "--config.model.ff_width=32"]
_TRAIN = ["-m", "hierjax.main"]


class Checks:
    """Runs commands against one deadline, and keeps their logs in `out`."""

    def __init__(self, out: Path, seconds: float) -> None:
        self.out = out
        self.failed: list[str] = []
        self.left_out: list[str] = []
        self._deadline = time.monotonic() + seconds

    @contextlib.contextmanager
    def running(self, name: str, arguments: Sequence[str], **variables: str) -> Iterator[None]:
        """Runs Python with `arguments` during the block, and waits for it at the end."""
        if time.monotonic() > self._deadline:
            self.left_out.append(name)
            yield
            return
        print(name, file=sys.stderr)
        environment = {**os.environ, "XLA_PYTHON_CLIENT_PREALLOCATE": "false", **variables}
        with (self.out / f"{name}.log").open("w") as log:
            command = [sys.executable, *arguments]
            process = subprocess.Popen(
                command, cwd=ROOT, env=environment, stdout=log, stderr=log, start_new_session=True
            )
        try:
            yield
            if process.wait(max(0, self._deadline - time.monotonic())):
                self.failed.append(name)
        except subprocess.TimeoutExpired:
            self.left_out.append(name)
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # With the benchmark's workers.
                process.wait()

    def run(self, name: str, arguments: Sequence[str]) -> None:
        """Runs Python with `arguments`, and nothing beside it."""
        with self.running(name, arguments):
            pass


def compare_with_cpu(checks: Checks, model: str, extra: Sequence[str]) -> list[str]:
    """Trains three vmapped seeds in each precision, and gives table rows against the CPU's run."""
    common = [*_TRAIN, f"--config={model}:small", "--config.seeds=0-2", *_LITTLE_DATA, *extra]
    common += ["--config.train.steps=30", "--config.train.warmup_steps=30"]
    with contextlib.ExitStack() as together:
        workdir = f"--workdir={checks.out / f'{model}_cpu'}"
        exact = [*common, workdir, "--config.precision=float32"]
        together.enter_context(checks.running(f"{model}_cpu", exact, JAX_PLATFORMS="cpu"))
        for precision in TOLERANCES:
            name = f"{model}_{precision}"
            vmapped = ["--config.layout.devices=1", "--config.layout.seeds_per_device=3"]
            own = [f"--config.precision={precision}", f"--workdir={checks.out / name}", *vmapped]
            together.enter_context(checks.running(name, [*common, *own]))

    rows = []
    for precision, tolerance in TOLERANCES.items():
        folders = [checks.out / f"{model}_{kind}" for kind in ("cpu", precision)]
        if all((folder / "done.json").exists() for folder in folders):
            expected, found = (open_run(f).metrics.query("metric == 'loss'") for f in folders)
            difference = (found.value / expected.value - 1).abs().max(skipna=False)
            rows.append(f"| `{model}:small` | {precision} | {difference:.1e} | {tolerance:.0e} |")
            if not difference <= tolerance:
                checks.failed.append(f"{model}_{precision} differs from the CPU")
    return rows


def check_resuming(checks: Checks, extra: Sequence[str]) -> str:
    """Trains with the default settings, unbroken and in two parts, and says whether they agree."""
    common = [*_TRAIN, "--config=lm_meaning:small", "--config.eval.every=20", *_LITTLE_DATA, *extra]
    whole, parts = (checks.out / name for name in ("unbroken", "resumed"))
    with checks.running("unbroken", [*common, f"--workdir={whole}", "--config.train.steps=40"]):
        for steps in (20, 40):
            own = [f"--workdir={parts}", f"--config.train.steps={steps}"]
            checks.run(f"resumed_{steps}", [*common, *own])
    if {"unbroken", "resumed_20", "resumed_40"} & {*checks.failed, *checks.left_out}:
        return "Resuming was not checked."
    if (whole / "metrics.jsonl").read_bytes() == (parts / "metrics.jsonl").read_bytes():
        return "A resumed run has the unbroken run's metrics, bit for bit."
    checks.failed.append("exact resuming")
    return "A resumed run differs from the unbroken run."


def measure(checks: Checks, rehearse: bool) -> None:
    """The benchmark and the profile, the most wanted first."""
    extra = [*_TINY_MODEL, *_LITTLE_DATA, "--config.seeds=0-1"] if rehearse else []

    def benchmark(workload: str, pytorch: str, *also: str) -> None:
        arguments = ["-m", "benchmarks.run", workload, *extra, *(f"--also={x}" for x in also)]
        arguments += [f"--pytorch={pytorch}", "--rounds=3", f"--seconds={0.1 if rehearse else 1}"]
        arguments.append(f"--json={checks.out / 'benchmark.jsonl'}")
        checks.run(f"benchmark_{workload}_{pytorch}", arguments)

    benchmark("lm_form", "eager,graphs,vmap,vmap-graphs")
    benchmark(
        "lm_form", "none", "layout.deterministic=false", "precision=tf32", "precision=float32"
    )
    profile = [*_TRAIN, "--config=lm_form", "--profile", f"--workdir={checks.out / 'profiled'}"]
    profile += ["--config.train.steps=20", "--config.eval.every=10"]
    checks.run("profile", [*profile, *_LITTLE_DATA, *extra])
    shutil.rmtree(checks.out / "profiled/checkpoints", ignore_errors=True)  # Gigabytes, unwanted.
    benchmark("lm_form", "compile")  # It may take minutes.
    for workload in [] if rehearse else sorted(workloads.WORKLOADS.keys() - {"lm_form"}):
        benchmark(workload, "graphs,vmap-graphs")


def main() -> int:
    """Returns 1 if a step failed or a result differs from the CPU's."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, required=True, help="an empty or new folder")
    parser.add_argument("--minutes", type=float, default=8.0)
    parser.add_argument("--rehearse", action="store_true", help="tiny models, on any device")
    options = parser.parse_args()
    out = options.out.resolve()
    if out.exists() and (out.is_file() or any(out.iterdir())):
        parser.error(f"{out} is not empty. Give a new folder.")
    checks = Checks(out, options.minutes * 60 - 5)
    probe = [sys.executable, "-c", "import jax; print(jax.default_backend())"]
    if (
        backend := subprocess.check_output(probe, text=True).strip()
    ) == "cpu" and not options.rehearse:
        parser.error('JAX finds no GPU. Run pip install ".[cuda]", or add --rehearse.')
    out.mkdir(parents=True, exist_ok=True)

    lines = [f"Losses after 30 updates, on {backend} against the CPU:", ""]
    lines += ["| config | precision | largest relative difference | allowed |", "|---|---|---|---|"]
    extra = _TINY_MODEL if options.rehearse else []
    for model in ("lm_meaning", "seq2seq_meaning"):
        lines += compare_with_cpu(checks, model, extra)
    lines += ["", check_resuming(checks, extra)]
    measure(checks, options.rehearse)

    if (raw := out / "benchmark.jsonl").exists():
        results = [json.loads(line) for line in raw.read_text().splitlines()]
        lines += ["", table.render(results)]
        checks.failed += [f"PyTorch ({name})" for result in results for name in result["failed"]]
    for heading, names in (("Failed", checks.failed), ("Left out for time", checks.left_out)):
        if names:
            lines += ["", f"{heading}: {', '.join(names)}."]
    (out / "results.md").write_text("\n".join(lines) + "\n")
    print(*lines, sep="\n")
    return int(bool(checks.failed))


if __name__ == "__main__":
    sys.exit(main())
