"""For one held-out split: the items on which the two rules differ, and how it is scored."""

from typing import Any

import numpy as np

from hierjax.data.corpus import Corpus
from hierjax.data.pairs import IN_DISTRIBUTION
from hierjax.sequences import scoring
from hierjax.sequences.diagnostics import Diagnostic
from hierjax.sequences.traits import NO_KINDS, Kinds


class Contrast:
    """Items are numbered within the split. `kind` is a value of `eval.diagnostic`."""

    def __init__(self, corpus: Corpus, split: str, kind: str, kinds: Kinds = NO_KINDS) -> None:
        self.examples = examples = corpus.splits[split]
        # Other held-out splits have no say in what is an auxiliary, so adding one changes nothing.
        self.key = key = scoring.AnswerKey(examples, corpus.with_splits(["train", split]), kinds)

        items = range(len(examples))
        given = [corpus.rivals[split].pair(n)[1] if split in corpus.rivals else [] for n in items]
        self.rivals = {n: ids for n in items if (ids := given[n] or key.linear_question(n))}
        """The linear rule's output, where it is known and is not the target."""
        self.is_given = np.array([bool(ids) for ids in given])

        place = {"auto": "parting" if self.rivals else "output", "first_word": "1"}.get(kind, kind)
        self.parts = parts = Diagnostic(place, examples, self.rivals)
        # A model cannot say a word that it does not have, which would favour the other rule.
        known = corpus.vocab.known
        sayable = [n for n in parts.contested if max(map(max, parts.answers(n))) < known]
        self.counts = np.isin(items, sayable) & (split not in IN_DISTRIBUTION)
        """Whether each item counts toward a verdict."""

        by_auxiliary = all(parts.words[n] == (key.main[n], key.first[n]) for n in sayable)
        by_first_word = by_auxiliary and not any(parts.places[n] for n in sayable)
        if kind in ("auto", "first_word") and key.is_question.any() and by_first_word:
            self.measure = "first_word"
        elif kind == "auto" and split in IN_DISTRIBUTION and not self.rivals:
            self.measure = "exact_match"
        else:
            self.measure = "diagnostic"

    def scored(self, items: np.ndarray) -> np.ndarray:
        """Those of `items` that count; or all of them, in a split where none does."""
        return items[self.counts[items]] if self.counts.any() else items


def describe(corpus: Corpus, split: str, contrast: Contrast, item: int) -> dict[str, Any]:
    """An item as stored predictions have it. One that counts says where it is scored."""
    source, target = map(corpus.vocab.decode, contrast.examples.pair(item))
    record: dict[str, Any] = {"source": source, "target": target}
    if contrast.counts[item]:
        record["linear"] = corpus.vocab.decode(contrast.rivals[item])
        record["place"] = contrast.parts.places[item]
    if split in corpus.labels:
        record["labels"] = corpus.labels[split][item]
    return record


def sample(count: int, size: int) -> np.ndarray:
    """Up to `size` of a split's items, or all for 0.

    The sample is random, because a user's file may be sorted, but it is the same in every run.
    """
    return np.sort(np.random.RandomState(0).permutation(count)[: size or None])
