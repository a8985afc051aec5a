"""The two architectures once more: one example, one head at a time, in NumPy's float64."""

import numpy as np
from scipy.special import log_softmax, softmax

from hierjax.data.vocab import END, START


def embed(table, ids):
    width = table.shape[1]
    x = table[ids].astype(np.float64) * np.sqrt(width)
    for position in range(len(ids)):
        angles = position / 10_000 ** (np.arange(0, width, 2) / width)
        x[position, 0::2] += np.sin(angles)
        x[position, 1::2] += np.cos(angles)
    return x


def norm(p, x):
    centred = x - x.mean(-1, keepdims=True)
    return centred / np.sqrt(x.var(-1, keepdims=True) + 1e-5) * p["scale"] + p["bias"]


def dense(p, x):
    return x @ p["kernel"] + p.get("bias", 0)


def attend(p, x, heads, causal=False, memory=None):
    if memory is None:
        query, key, value = np.split(dense(p["query_key_value"], x), 3, axis=1)
    else:
        query, (key, value) = dense(p["query"], x), np.split(dense(p["key_value"], memory), 2, 1)
    mixed = []
    for q, k, v in zip(*(np.split(part, heads, 1) for part in (query, key, value)), strict=True):
        scores = q @ k.T / np.sqrt(q.shape[1])
        if causal:
            scores[np.triu_indices(len(x), 1)] = -np.inf
        mixed.append(softmax(scores, axis=1) @ v)
    return dense(p["out"], np.hstack(mixed))


def feed_forward(p, x):
    return np.maximum(dense(p["hidden"], x), 0) @ p["out"]["kernel"].T + p["out"]["bias"]


def layers(params, stack):
    return [params[f"{stack}_{i}"] for i in range(len(params)) if f"{stack}_{i}" in params]


def language_model(params, heads, ids):
    x = embed(params["embedding"]["table"], ids)
    for p in layers(params, "decoder"):
        x = norm(p["attention_norm"], x + attend(p["attention"], x, heads, causal=True))
        x = norm(p["feed_forward_norm"], x + feed_forward(p["feed_forward"], x))
    return dense(params["output"], x)


def encoder_decoder(params, heads, source, ids):
    table, memory = params["embedding"]["table"], None
    for stack, tokens in (("encoder", source), ("decoder", ids)):
        x = embed(table, tokens)
        for p in layers(params, stack):
            x += attend(p["attention"], norm(p["attention_norm"], x), heads, stack == "decoder")
            if stack == "decoder":
                normed = norm(p["cross_attention_norm"], x)
                x += attend(p["cross_attention"], normed, heads, memory=memory)
            x += feed_forward(p["feed_forward"], norm(p["feed_forward_norm"], x))
        memory = norm(params[f"{stack}_norm"], x)
    return memory @ table.T + params["output_bias"]


def log_probs(params, heads, source, target):
    """The log distribution at each position that has a loss, and the labels there."""
    if "encoder_0" in params:
        logits, labels = encoder_decoder(params, heads, source, [START, *target]), target
    else:
        logits, labels = language_model(params, heads, [START, *source, *target]), source + target
    return log_softmax(logits, axis=1), [*labels, END]


def greedy(params, heads, source, limit):
    """Decodes with no cache: the whole model runs again for every token."""
    output = []
    while len(output) < limit:
        word = int(log_probs(params, heads, source, output)[0][-1].argmax())
        if word == END:
            break
        output.append(word)
    return output
