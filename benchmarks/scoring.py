"""Scores minimal pairs with a GPT-2 model in hierjax and in minicons: how fast, and how alike.

python -m benchmarks.scoring hf:distilgpt2 FILE...

Each runs in a process of its own, which is timed whole: imports, loading and compiling included.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Sequence

import numpy as np
from tabulate import tabulate

from hierjax.data.readers import sentences


def read(files: Sequence[str]) -> list[str]:
    """Each pair's good sentence, and then its bad one."""
    suites = [
        sentences.grouped(sentences.read(f, "FILE"), None, None, "named pairs") for f in files
    ]
    return [text for suite in suites for text in suite.members.texts]


def with_hierjax(model: str, files: Sequence[str]) -> list[float]:
    """The pairs' margins, as `hierjax score` gives them."""
    import hierjax

    loaded = hierjax.load(model)
    return [margin for file in files for margin in loaded.score(file).margin]


def with_minicons(model: str, files: Sequence[str], batch_size: int) -> list[float]:
    """The sentences' log probabilities. Sorting by length spares it most padding."""
    from minicons.scorer import IncrementalLMScorer

    scorer, texts = IncrementalLMScorer(model.removeprefix("hf:"), "cpu"), read(files)
    order = np.argsort([len(ids) for ids in scorer.tokenizer(texts).input_ids], kind="stable")
    totals = np.zeros(len(texts))
    for start in range(0, len(texts), batch_size):
        part = order[start : start + batch_size]
        batch = [texts[index] for index in part]
        totals[part] = scorer.sequence_score(batch, lambda x: x.sum().item(), bos_token=True)
    return totals.tolist()


def main() -> None:
    """Prints a table."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("files", nargs="+", metavar="FILE")
    parser.add_argument("--batch-sizes", default="32,128", help="those to try with minicons")
    parser.add_argument("--worker", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args()
    model, files = options.model, options.files
    if options.worker is not None:
        size = options.worker
        print(json.dumps(with_minicons(model, files, size) if size else with_hierjax(model, files)))
        return

    import hierjax

    rows, found = [], {}
    for size in (0, *map(int, options.batch_sizes.split(","))):
        command = [sys.executable, "-m", "benchmarks.scoring", model, *files, f"--worker={size}"]
        started = time.perf_counter()
        found[size] = np.array(json.loads(subprocess.check_output(command).splitlines()[-1]))
        name = f"minicons, {size} at a time" if size else "hierjax"
        rows.append({"scorer": name, "seconds": round(time.perf_counter() - started, 1)})
    print(tabulate(rows, "keys", "github"), flush=True)

    words = hierjax.load(model).surprisal(read(files)).query("word != '<end>'")
    ours, theirs = -np.log(2) * words.groupby("item").surprisal.sum().to_numpy(), found[size]
    margins = np.abs(found[0] - (theirs[::2] - theirs[1::2])).max()
    print(
        f"\nLargest difference: {np.abs(ours - theirs).max():.1e} in a sentence's log probability,"
    )
    print(f"and {margins:.1e} in a margin, over {len(ours):,} sentences.")


if __name__ == "__main__":
    main()
