"""Benchmark results as Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

from tabulate import tabulate

from hierjax.running.provenance import processor
from hierjax.training.layout import cores

Result = Mapping[str, Any]


def floor_rate(ours: Result) -> float:
    """Seed-updates a second if only the tighter bound, arithmetic or memory, counted."""
    return min(ours["matrix_rate"] / ours["flops"], ours["bandwidth"] / ours["bytes"])


def render(results: Sequence[Result]) -> str:
    """The hardware, the comparison with PyTorch's best, every way it was run, and our variants."""
    ours = results[0]["hierjax"]
    hardware = f"{cores()} cores of {processor()}" if ours["platform"] == "cpu" else ours["device"]
    versions = {f"JAX {ours['version']}": None}
    versions |= {f"PyTorch {p['version']}": None for r in results for p in r["pytorch"].values()}
    seeds = " or ".join(dict.fromkeys(str(result["hierjax"]["seeds"]) for result in results))
    parts = [
        f"{hardware}; {', '.join(versions)}; {seeds} seeds; seed-updates a second.",
        _table([_comparison(result) for result in results]),
    ]
    if any(result["pytorch"] or result["failed"] for result in results):
        parts.append(_table([_rivals(result) for result in results]))
    if variants := [row for result in results for row in _variants(result)]:
        parts.append(_table(variants))
    return "\n\n".join(parts)


def _label(result: Result) -> dict[str, str]:
    return {"workload": f"`{result['workload']}`", "precision": result["precision"]}


def _best_rival(result: Result) -> Result:
    return max(result["pytorch"].values(), key=lambda rival: rival["rate"])


def _ratio(ours: Result, other: Result) -> str:
    ratios = [a / b for a, b in zip(ours["rates"], other["rates"], strict=True)]
    return f"**{ours['rate'] / other['rate']:.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"


def _comparison(result: Result) -> dict[str, str]:
    ours = result["hierjax"]
    row = _label(result) | {"hierjax": f"{ours['rate']:.4g}"}
    if result["pytorch"]:
        best = _best_rival(result)
        row["PyTorch's best"] = f"{best['rate']:.4g}"
        row["ratio (range of rounds)"] = _ratio(ours, best)
    if steps := result["steps_per_simulation"]:
        rates = [ours["rate"], *([best["rate"]] if result["pytorch"] else [])]
        row["simulations a second"] = " against ".join(f"{rate / steps:.3g}" for rate in rates)
    elif "flops" in ours:
        row |= {
            "floor": f"{floor_rate(ours):.4g}",
            "GFLOP/s, GB/s": f"{ours['matrix_rate'] / 1e9:.0f}, {ours['bandwidth'] / 1e9:.0f}",
            "real tokens": f"{ours['real_share']:.1%}",
        }
    return row | {
        "compile": f"{ours['compile_seconds']:.0f} s",
        "peak memory": f"{ours['peak_bytes'] / 1e9:.1f} GB",
    }


def _rivals(result: Result) -> dict[str, str]:
    rivals = result["pytorch"]
    row = _label(result) | {name: f"{rival['rate']:.4g}" for name, rival in rivals.items()}
    row |= dict.fromkeys(result["failed"], "failed to run")
    if rivals and not result["steps_per_simulation"]:
        row["real tokens"] = f"{_best_rival(result)['real_share']:.0%}"
    return row


def _variants(result: Result) -> list[dict[str, str]]:
    ours = result["hierjax"]
    return [
        _label(result)
        | {
            "hierjax": f"{ours['rate']:.4g}",
            "variant": f"`{name}`",
            "its rate": f"{variant['rate']:.4g}",
            "ratio (range of rounds)": _ratio(ours, variant),
        }
        for name, variant in result.get("variants", {}).items()  # Older raw figures have none.
    ]


def _table(rows: Sequence[Mapping[str, str]]) -> str:
    return tabulate(rows, "keys", "github", disable_numparse=True)
