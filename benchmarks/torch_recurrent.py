"""McCoy's GRU with location attention and his tree model in PyTorch. A test holds them to ours."""

from typing import Any

import numpy as np
import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional as F

from hierjax.data.batching import EqualLengths
from hierjax.data.corpus import Corpus, Examples
from hierjax.data.dealing import EMPTY
from hierjax.data.vocab import END, PAD, START


class LocationGRU(nn.Module):
    """The encoder is one `nn.GRU`, and the output layer takes all words at once if it can."""

    def __init__(self, model: ConfigDict, vocab_size: int) -> None:
        super().__init__()
        width, self.slots = model.width, model.attention_slots
        self.source_words, self.words = (nn.Embedding(vocab_size, width) for _ in range(2))
        self.encoder, self.cell = nn.GRU(width, width, batch_first=True), nn.GRUCell(width, width)
        self.query, self.mix = nn.Linear(2 * width, self.slots), nn.Linear(2 * width, width)
        self.output, self.dropout = nn.Linear(width, vocab_size), nn.Dropout(model.dropout)

    def forward(self, examples: Examples, items: np.ndarray, is_forced: bool) -> Tensor:
        """The summed loss of sentences that are equally long."""
        device, pairs = self.output.weight.device, [examples.pair(item) for item in items]
        longest = max(len(target) for _, target in pairs)
        rows = [[START, *target, END] + [PAD] * (longest - len(target)) for _, target in pairs]
        tokens = torch.tensor(rows, device=device)
        memory, state = self.encoder(
            self.source_words(torch.tensor([s for s, _ in pairs], device=device))
        )
        # Contiguous, so that every step has the same strides and is compiled once.
        memory = F.pad(memory, (0, 0, 0, self.slots - memory.shape[1])).contiguous()
        state = state[0]
        given, states = self.dropout(self.words(tokens[:, :-1].T.contiguous())), []
        for place, word in enumerate(given.unbind()):
            if place and not is_forced:
                with torch.no_grad():
                    said = self.output(state).argmax(dim=-1)
                word = self.dropout(self.words(said))
            state = self.step(word, state, memory)
            states.append(state)
        logits = self.output(torch.stack(states, dim=1)).flatten(0, 1)
        return F.cross_entropy(logits, tokens[:, 1:].flatten(), ignore_index=PAD, reduction="sum")

    def step(self, word: Tensor, state: Tensor, memory: Tensor) -> Tensor:
        weights = self.query(torch.cat([word, state], dim=1)).softmax(dim=-1)
        context = torch.bmm(weights[:, None], memory)[:, 0]
        return self.cell(F.relu(self.mix(torch.cat([word, context], dim=1))), state)


class TreeToTree(nn.Module):
    """One tree at a time, with the twelve products of a node fused into two."""

    def __init__(self, model: ConfigDict, vocab_size: int) -> None:
        super().__init__()
        self.width = width = model.width
        self.words, self.output = nn.Embedding(vocab_size, width), nn.Linear(width, vocab_size)
        self.gates, self.candidate = nn.Linear(2 * width, 5 * width), nn.Linear(2 * width, width)
        self.branches = nn.Linear(width, 6 * width)
        self.bias = nn.Parameter(torch.zeros(2, 3, width))

    def forward(self, examples: Examples, items: np.ndarray, is_forced: bool) -> Tensor:
        """The summed loss."""
        assert examples.gaps is not None
        trees, device, leaves, labels = (
            Examples(examples.gaps, examples.lengths),
            self.bias.device,
            [],
            [],
        )
        for item in items:
            (source, target), (source_gaps, target_gaps) = examples.pair(item), trees.pair(item)
            root = self.merge(self.words(torch.tensor(source, device=device)).unbind(), source_gaps)
            leaves += self.branch(root, target_gaps)
            labels += target
        logits = self.output(torch.stack(leaves))
        return F.cross_entropy(logits, torch.tensor(labels, device=device), reduction="sum")

    def merge(self, words: tuple[Tensor, ...], gaps: list[int]) -> Tensor:
        if len(words) == 1:
            return words[0]
        cut, width = gaps.index(len(gaps), 1), self.width
        both = torch.cat([self.merge(words[:cut], gaps[:cut]), self.merge(words[cut:], gaps[cut:])])
        resets, keeps, write = self.gates(both).sigmoid().split([2 * width, 2 * width, width])
        return (keeps * both).view(2, -1).sum(dim=0) + write * self.candidate(resets * both).tanh()

    def branch(self, parent: Tensor, gaps: list[int]) -> list[Tensor]:
        if len(gaps) == 1:
            return [parent]
        cut, old = gaps.index(len(gaps), 1), self.branches(parent).view(2, 3, -1)
        reset, keep = (self.bias[:, :2] + old[:, :2]).sigmoid().unbind(dim=1)
        left, right = torch.lerp((self.bias[:, 2] + reset * old[:, 2]).tanh(), parent, keep)
        return self.branch(left, gaps[:cut]) + self.branch(right, gaps[cut:])


class Training:
    """One seed, by McCoy's recipe. `compile` compiles the decoder's step."""

    seeds, real_share = 1, 1.0

    def __init__(self, config: ConfigDict, corpus: Corpus, job: dict[str, Any]) -> None:
        kind = TreeToTree if config.model.cell == "tree_gru" else LocationGRU
        self._model: Any
        self._model = kind(config.model, len(corpus.vocab)).to(job["device"])
        if job["mode"] == "compile":
            self._model.step = torch.compile(self._model.step, dynamic=False)
        self._examples, self._train, self._step = corpus.splits["train"], config.train, 0
        self._order = EqualLengths(self._examples.lengths[:, 0], config.train.batch_size)
        self._optimizer = torch.optim.SGD(
            self._model.parameters(), config.train.learning_rate, fused=True
        )
        self._rng = np.random.default_rng(0)

    def update(self) -> Tensor:
        """Makes one update, and returns its loss."""
        items = self._order(0, self._step, self._step + 1).ravel()
        is_forced = self._rng.random() < self._train.teacher_forcing
        loss = self._model(self._examples, items[items != EMPTY], is_forced)
        loss.backward()
        self._optimizer.step()
        self._optimizer.zero_grad()
        self._step += 1
        return loss
