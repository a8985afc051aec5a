"""The perplexity of an interpolated Kneser-Ney trigram model, on the tokens of a run of `lm_text`.

python -m benchmarks.trigrams RUN

It has the three discounts for each order of Chen & Goodman (1998), estimated from the counts.
"""

import collections
import math
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from hierjax.core.study import load_data
from hierjax.data.corpus import Examples
from hierjax.data.tokenizing import Tokens
from hierjax.data.vocab import START
from hierjax.storage.runs import RunFolder

Gram = tuple[int, ...]


def trigrams(examples: Examples) -> Iterator[Gram]:
    """One for each word and end token. A sentence's first has only the start token before it."""
    tokens = examples.tokens.tolist()
    for place, token in enumerate(tokens):
        if token != START:
            yield tuple(tokens[place - (1 if tokens[place - 1] == START else 2) : place + 1])


class KneserNey:
    """`outcomes` is how many tokens can be predicted."""

    def __init__(self, grams: Iterable[Gram], outcomes: int) -> None:
        self._outcomes = outcomes
        self._counts = counts = collections.Counter(grams)
        for order in (3, 2):  # A shorter gram counts the different words that come before it.
            counts.update([gram[1:] for gram in counts if len(gram) == order])
        self._discounts = {
            order: _discounts([n for gram, n in counts.items() if len(gram) == order])
            for order in (1, 2, 3)
        }
        self._totals: dict[Gram, float] = collections.defaultdict(float)
        self._freed: dict[Gram, float] = collections.defaultdict(float)
        for gram, count in counts.items():
            self._totals[gram[:-1]] += count
            self._freed[gram[:-1]] += self._discounts[len(gram)][min(count, 3)]

    def probability(self, gram: Gram) -> float:
        """Of the last token, given the others."""
        if not gram:
            return 1 / self._outcomes
        context, count, lower = gram[:-1], self._counts[gram], self.probability(gram[1:])
        if context not in self._totals:
            return lower
        kept = count - self._discounts[len(gram)][min(count, 3)]
        return (kept + self._freed[context] * lower) / self._totals[context]

    def perplexity(self, grams: Iterable[Gram]) -> float:
        """For each token."""
        losses = [-math.log(self.probability(gram)) for gram in grams]
        return math.exp(sum(losses) / len(losses))


def _discounts(counts: list[int]) -> list[float]:
    """For a gram that is seen 0, 1, 2, and 3 or more times."""
    seen = collections.Counter(counts)
    if not all(seen[n] for n in (1, 2, 3, 4)):
        return [0.0, 0.75, 0.75, 0.75]
    scale = seen[1] / (seen[1] + 2 * seen[2])
    return [0.0, *(max(0.0, n - (n + 1) * scale * seen[n + 1] / seen[n]) for n in (1, 2, 3))]


def main(path: str) -> None:
    """Prints it."""
    folder = RunFolder(Path(path))
    tokens, texts = Tokens.stored(folder.vocabulary()), load_data(folder.config().data).texts
    train, dev = (trigrams(tokens.encode(texts[split].texts)) for split in ("train", "dev"))
    print(f"{KneserNey(train, len(tokens.vocab.words) + 1).perplexity(dev):.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
