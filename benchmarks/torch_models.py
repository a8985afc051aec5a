"""hierjax's two Transformers in PyTorch. A test checks that they compute the same loss."""

import math
from collections.abc import Callable

import numpy as np
import torch
from ml_collections import ConfigDict
from torch import Tensor, nn
from torch.nn import functional as F

from hierjax.data.corpus import Examples
from hierjax.data.vocab import END, PAD, START

_LONGEST = 2_048


class Attention(nn.Module):
    """Fused projections, and PyTorch's fused attention."""

    def __init__(self, model: ConfigDict, cross: bool) -> None:
        super().__init__()
        self.heads, self.dropout = model.heads, model.dropout
        self.attend: Callable[..., Tensor] = F.scaled_dot_product_attention
        if cross:
            self.query = nn.Linear(model.width, model.width, bias=False)
            self.key_value = nn.Linear(model.width, 2 * model.width, bias=False)
        else:
            self.query_key_value = nn.Linear(model.width, 3 * model.width, bias=False)
        self.out = nn.Linear(model.width, model.width, bias=False)

    def forward(self, x: Tensor, mask: Tensor | None, memory: Tensor | None = None) -> Tensor:
        """Without a mask it is causal, which also hides the padding at the end of a row."""
        if memory is None:
            parts = self.query_key_value(x).chunk(3, dim=-1)
        else:
            parts = (self.query(x), *self.key_value(memory).chunk(2, dim=-1))
        query, key, value = (part.unflatten(-1, (self.heads, -1)).transpose(1, 2) for part in parts)
        rate = self.dropout if self.training else 0.0
        mixed = self.attend(query, key, value, mask, rate, mask is None)
        return self.out(mixed.transpose(1, 2).flatten(2))


class FeedForward(nn.Module):
    """One hidden layer of ReLUs."""

    def __init__(self, model: ConfigDict) -> None:
        super().__init__()
        self.hidden = nn.Linear(model.width, model.ff_width)
        self.out = nn.Linear(model.ff_width, model.width)
        self.dropout = nn.Dropout(model.dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.out(self.dropout(F.relu(self.hidden(x))))


class Block(nn.Module):
    """One layer: norms after each part in the language model, else before."""

    def __init__(self, model: ConfigDict, cross: bool) -> None:
        super().__init__()
        self.norm_first = model.name == "seq2seq"
        self.dropout = nn.Dropout(model.dropout)
        self.attention, self.attention_norm = Attention(model, False), nn.LayerNorm(model.width)
        if cross:
            self.cross_attention = Attention(model, True)
            self.cross_attention_norm = nn.LayerNorm(model.width)
        self.feed_forward, self.feed_forward_norm = FeedForward(model), nn.LayerNorm(model.width)

    def forward(self, x: Tensor, mask: Tensor | None, memory: Tensor | None) -> Tensor:
        """`mask` hides the source's padding: from the encoder, or from attention to `memory`."""
        if memory is None:
            x = self._residual(x, self.attention_norm, self.attention, mask)
        else:
            x = self._residual(x, self.attention_norm, self.attention, None)
            x = self._residual(x, self.cross_attention_norm, self.cross_attention, mask, memory)
        return self._residual(x, self.feed_forward_norm, self.feed_forward)

    def _residual(self, x: Tensor, norm: nn.Module, layer: nn.Module, *more: object) -> Tensor:
        if self.norm_first:
            return x + self.dropout(layer(norm(x), *more))
        return norm(x + self.dropout(layer(x, *more)))


class Transformer(nn.Module):
    """The language model or the encoder-decoder, as `model.name` says."""

    positions: Tensor
    skips_padding = False
    """Whether the output layer gets only the real tokens. Its shapes then vary with the batch."""

    def __init__(self, model: ConfigDict, vocab_size: int) -> None:
        super().__init__()
        self.has_encoder = model.name == "seq2seq"
        self.embedding = nn.Embedding(vocab_size, model.width)
        self.dropout = nn.Dropout(model.dropout)
        self.decoder = nn.ModuleList(Block(model, self.has_encoder) for _ in range(model.layers))
        self.output = nn.Linear(model.width, vocab_size)
        if self.has_encoder:
            self.encoder = nn.ModuleList(Block(model, False) for _ in range(model.layers))
            self.encoder_norm = nn.LayerNorm(model.width)
            self.decoder_norm = nn.LayerNorm(model.width)
            self.output.weight = self.embedding.weight
        for weight in self.parameters():
            if weight.ndim == 2:
                nn.init.xavier_uniform_(weight)
        rates = 10_000 ** (-torch.arange(0, model.width, 2) / model.width)
        angles = torch.arange(_LONGEST)[:, None] * rates
        codes = torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)
        self.register_buffer("positions", codes, persistent=False)

    def forward(self, tokens: Tensor, source: Tensor | None = None) -> Tensor:
        """The mean loss of predicting each of `tokens` from those before it."""
        mask = memory = None
        if source is not None:
            mask, encoded = (source != PAD)[:, None, None], self._embed(source)
            for block in self.encoder:
                encoded = block(encoded, mask, None)
            memory = self.encoder_norm(encoded)
        x = self._embed(tokens[:, :-1])
        for block in self.decoder:
            x = block(x, mask, memory)
        labels = tokens[:, 1:]
        if self.skips_padding:
            x, labels = x[labels != PAD], labels[labels != PAD]
        logits = self.output(self.decoder_norm(x) if self.has_encoder else x)
        logits = logits.float()  # As autocast would, which under vmap misses the loss.
        return F.cross_entropy(logits.flatten(0, -2), labels.flatten(), ignore_index=PAD)

    def _embed(self, tokens: Tensor) -> Tensor:
        x = self.embedding(tokens) * math.sqrt(self.embedding.embedding_dim)
        return self.dropout(x + self.positions[: tokens.shape[1]])


def batch(examples: Examples, indices: np.ndarray, has_encoder: bool) -> list[Tensor]:
    """The arguments of `Transformer.forward`, padded to the longest example in the batch."""

    def padded(rows: list[list[int]]) -> Tensor:
        length = max(map(len, rows))
        return torch.tensor([row + [PAD] * (length - len(row)) for row in rows])

    pairs = [examples.pair(index) for index in indices]
    if has_encoder:
        return [padded([[START, *t, END] for _, t in pairs]), padded([s for s, _ in pairs])]
    return [padded([[START, *s, *t, END] for s, t in pairs])]
