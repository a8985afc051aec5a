"""The section of a report on text: perplexity, choices by suite and label, and surprisals."""

import html
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from hierjax.reporting import learning, shading, stats
from hierjax.reporting.curves import Result
from hierjax.reporting.learning import Plot
from hierjax.reporting.sections import Content
from hierjax.reporting.tables import Rows, collect, interval, label, number
from hierjax.storage.runs import RunFolder
from hierjax.studies.text import plots, predictions

_CAPTIONS = {
    "perplexity": (
        "Perplexity for each token, with the end of a sentence as one. Runs are comparable only on "
        "the same tokens: more unknown words make a text easier."
    ),
    "choices": (
        "The share of items whose right sentence scores highest. A tie is never a win. Known items "
        "are those with no unknown word. An interval is over seeds and items where the run has its "
        "predictions, and else over seeds."
    ),
    "choices_by_label": "The same for each value of each label.",
    "chosen": "Where items have more than two lines, the share in which each line scores highest.",
    "brackets": (
        "How often the right closing bracket is the likeliest one, where its partner is at least "
        "ten places back. The structures of gen are not in train."
    ),
}
_PLOTS = (
    Plot("dev", "perplexity", "Perplexity (dev)"),
    Plot("gen", "accuracy", "Closing bracket correct (gen)"),
    Plot("train", "loss", "Training loss"),
)
_MOST_UNKNOWN = 0.2
_MOST_RUNS_SHOWN = 8


def section(results: Sequence[Result]) -> Content:
    """For all runs of the study."""
    items = {
        (result, suite): predictions.of_suite(result.folder, suite)
        if result.folder
        else pd.DataFrame()
        for result in results
        for suite in plots.suites(result)
    }
    tables = [
        *collect("perplexity", _CAPTIONS["perplexity"], _perplexities(results)),
        *collect("choices", _CAPTIONS["choices"], _choices(items)),
        *collect("brackets", _CAPTIONS["brackets"], _brackets(results)),
        *collect("chosen", _CAPTIONS["chosen"], _chosen(items)),
        *collect("choices_by_label", _CAPTIONS["choices_by_label"], _by_label(items), False),
    ]
    estimates = {key: _estimate(*key, "accuracy", rows) for key, rows in items.items()}
    figures = (*plots.figures(results, estimates), *learning.figures(results, _PLOTS, "text_"))
    shown = [_surprisals(r, r.folder) for r in results[:_MOST_RUNS_SHOWN] if r.folder]
    return Content(tables, figures, notes=list(_notes(items)), passages=[p for p in shown if p[1]])


Items = dict[tuple[Result, str], pd.DataFrame]


def _estimate(result: Result, suite: str, metric: str, rows: pd.DataFrame) -> stats.Estimate:
    if rows.empty:
        return stats.mean(result.outcomes(suite, metric))
    correct = rows.pivot(index="seed", columns="item", values="correct")
    return stats.over_seeds_and_items(correct.to_numpy())


def _numbers(estimate: stats.Estimate) -> dict[str, float]:
    return dict(zip(("mean", "low", "high"), estimate, strict=False))


def _perplexities(results: Sequence[Result]) -> Rows:
    for result in results:
        for split, tokens in result.data_facts["tokens"].items():
            if split != "train" and len(values := result.outcomes(split, "perplexity")):
                estimate, unknown = stats.mean(values), tokens["unknown"] / tokens["all"]
                facts = {"split": split, "vocabulary": result.data_facts["vocabulary"]}
                text = {"perplexity [95%]": interval(estimate), "unknown words": f"{unknown:.1%}"}
                numbers = {"run": result.name} | facts | _numbers(estimate) | {"unknown": unknown}
                yield numbers, {"run": label(result)} | {k: str(v) for k, v in facts.items()} | text


def _choices(items: Items) -> Rows:
    for (result, suite), rows in items.items():
        estimate = _estimate(result, suite, "accuracy", rows)
        means = {m: result.outcomes(suite, m).mean() for m in ("ties", "unknown", "accuracy_known")}
        chance = 1 / result.data_facts["choices"][suite]["group"]
        count = result.data_facts["examples"][suite]
        size = result.config.eval["final_size" if result.finished else "size"]
        facts = {"suite": suite, "items": min(count, size or count), "chance": chance}
        text = {
            "suite": suite,
            "items": f"{facts['items']:,}",
            "accuracy [95%]": interval(estimate, ".3f"),
            "chance": number(chance),
            "ties": number(means["ties"], ".1%"),
            "items with unknown words": number(means["unknown"], ".1%"),
            "on known items": number(means["accuracy_known"], ".3f"),
        }
        yield (
            {"run": result.name} | facts | _numbers(estimate) | means,
            {"run": label(result)} | text,
        )


def _by_label(items: Items) -> Rows:
    for (result, suite), rows in items.items():
        for metric, name, value in plots.labels(result, suite):
            column = next((c for c in (f"label_{name}", name) if c in rows), None)
            own = rows[rows[column] == value] if column else pd.DataFrame()
            estimate = _estimate(result, suite, metric, own)
            names = {"run": result.name, "suite": suite, "label": name, "value": value}
            yield names | _numbers(estimate), names | {"accuracy [95%]": interval(estimate, ".3f")}


def _chosen(items: Items) -> Rows:
    for result, suite in items:
        facts = result.data_facts["choices"][suite]
        for line in range(1, facts["group"] + 1) if facts["group"] > 2 else ():
            estimate = stats.mean(result.outcomes(suite, f"chosen_{line}"))
            names, is_right = {"run": result.name, "suite": suite}, line == facts["best"]
            text = {
                "line": f"{line}{' (right)' * is_right}",
                "share [95%]": interval(estimate, ".3f"),
            }
            yield names | {"line": line, "right": is_right} | _numbers(estimate), names | text


def _brackets(results: Sequence[Result]) -> Rows:
    for result in (result for result in results if result.config.data.name == "dyck"):
        for split in ("dev", "gen"):
            if len(values := result.outcomes(split, "accuracy")):
                estimate, chance = stats.mean(values), 1 / result.config.data.dyck.kinds
                text = {"accuracy [95%]": interval(estimate, ".3f"), "chance": number(chance)}
                numbers = {"run": result.name, "split": split, "chance": chance} | _numbers(
                    estimate
                )
                yield numbers, {"run": label(result), "split": split} | text


def _notes(items: Items) -> Iterator[str]:
    for result, suite in items:
        if (unknown := result.outcomes(suite, "unknown").mean()) > _MOST_UNKNOWN:
            yield (
                f"{result.name}: {unknown:.0%} of the items of {suite} have unknown words, so its "
                "accuracy is partly about the vocabulary. data.tokenizer=bpe has none."
            )


def _surprisals(result: Result, folder: RunFolder) -> tuple[str, str]:
    parts = []
    for split in result.data_facts["examples"]:
        is_suite = split in result.data_facts["choices"]
        records = list(islice(folder.predictions(split), 2 if is_suite else None))
        lines = []
        for record in records:
            best = result.data_facts["choices"][split]["best"] if is_suite else 0
            for line, shown in enumerate(record.get("shown", ()) if is_suite else [record], 1):
                lines.append(_shaded(shown, "right" if line == best else ""))
        parts += [f"<h3>{html.escape(split)}</h3>", *lines] if lines else []
    return f"Surprisal in {result.name}", "".join([shading.LEGEND, *parts]) if parts else ""


def _shaded(record: dict[str, Any], note: str) -> str:
    bits = np.array(list(record["surprisal"].values()), float).mean(axis=0)
    return shading.sentence(zip(record["words"], bits, record["unknown"], strict=True), note)
