"""Tokens and their ids."""

import itertools
from collections.abc import Iterable, Sequence

from hierjax.errors import InputError, did_you_mean

PAD, START, END = range(3)
BLANK = END + 1
"""In data that has blanks, they are the first word."""
_SPECIALS = ("<pad>", "<start>", "<end>")


class Vocab:
    """Ids 0 to 2 are padding, start and end. Words follow, even one that is spelt `<end>`.

    Last come the `unseen` words, which the model does not have. It reads each as id 0, which
    training never puts into a sentence. Their own ids keep them from matching any output.
    """

    def __init__(self, words: Sequence[str], unseen: Iterable[str] = ()) -> None:
        self.words = tuple(words)
        self.unseen = tuple(sorted(set(unseen) - set(words)))
        self.known = len(_SPECIALS) + len(self.words)
        """How many ids the model has."""
        self.tokens = _SPECIALS + self.words + self.unseen
        self._ids = {word: n for n, word in enumerate(self.words + self.unseen, len(_SPECIALS))}

    def __len__(self) -> int:
        return len(self.tokens)

    def encode(self, text: str) -> list[int]:
        """The ids of the words of `text`."""
        try:
            return [self._ids[word] for word in text.split()]
        except KeyError as error:
            word = error.args[0]
            same = [known for known in self.words if known.casefold() == word.casefold()]
            hint = f" Did you mean {same[0]!r}?" if same else did_you_mean(word, self.words)
            raise InputError(
                f"unknown word {word!r}.{hint or ' Use only words that are in vocab.json.'}"
            ) from None

    def decode(self, ids: Iterable[int]) -> str:
        """The text of `ids`, up to the first end token."""
        before_end = itertools.takewhile(lambda index: index != END, ids)
        return " ".join(self.tokens[index] for index in before_end)
