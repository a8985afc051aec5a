"""What would make held-out scores mislead: overlap between splits, and words new to the model."""

import itertools
from collections.abc import Iterator

import numpy as np

from hierjax.data.corpus import Corpus
from hierjax.data.readers import text
from hierjax.data.vocab import END, START


def findings(corpus: Corpus) -> list[str]:
    """One message for each two splits that overlap, and each split with words training lacks."""
    names = sorted(corpus.splits, key=lambda name: name != "train")
    return [*_overlaps(corpus, names), *_unseen_words(corpus, names)]


def _overlaps(corpus: Corpus, names: list[str]) -> Iterator[str]:
    """Compares sources with their markers: one sentence under two tasks is no leak."""
    sources = {name: corpus.splits[name].sources for name in names}
    for place, first in enumerate(names[:-1]):
        known = set(sources[first])
        for second in names[place + 1 :]:
            if shared := [source for source in sources[second] if source in known]:
                dtype = corpus.splits[second].tokens.dtype
                examples = " and ".join(
                    text.excerpt(corpus.vocab.decode(np.frombuffer(source, dtype).tolist()), 160)
                    for source in itertools.islice(dict.fromkeys(shared), 2)
                )
                yield (
                    f"{second} overlaps with {first}: {len(shared):,} of its "
                    f"{len(sources[second]):,} pairs {'has' if len(shared) == 1 else 'have'} a "
                    f"source that is also in {first}, such as {examples}."
                )


def _unseen_words(corpus: Corpus, names: list[str]) -> Iterator[str]:
    if "train" not in names:
        return
    unseen = np.ones(len(corpus.vocab), bool)
    unseen[corpus.splits["train"].tokens] = unseen[[START, END]] = False
    for name in names[1:]:
        examples = corpus.splits[name]
        places = np.flatnonzero(unseen[examples.tokens])
        if not places.size:
            continue
        words, counts = np.unique(examples.tokens[places], return_counts=True)
        commonest = words[np.argsort(-counts, kind="stable")[:3]]
        pairs = np.unique(np.searchsorted(examples.offsets, places, side="right"))
        noun = "word" if len(words) == 1 else "words"
        yield (
            f"{name} has {len(words):,} {noun} that train lacks, in "
            f"{len(pairs):,} of its {len(examples):,} pairs, such as "
            f"{', '.join(text.excerpt(corpus.vocab.tokens[word]) for word in commonest)}."
        )
