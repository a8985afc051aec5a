"""Linear probes for "is this the main auxiliary?", with a control task (Hewitt & Liang 2019)."""

import hashlib
import math

import numpy as np
import scipy.linalg
import scipy.stats

from hierjax.inside.sentences import Material, Sentences

# For each fitted state, on standardized features. Some is needed, since layer norm makes the
# features dependent; more would lower the control task's score, and flatter the probe.
_PENALTY = 0.01


def measure(
    material: Material, held_out_SNLKD: np.ndarray, fitted_SMLKD: np.ndarray
) -> dict[str, np.ndarray]:
    """Each probe's score, seeds by layers, from the states at each sentence's `auxiliaries`."""
    held_out, fitted = material.held_out, material.fitted
    real_MK = fitted.auxiliaries >= 0
    tasks = {
        "probe": (real_MK, _is_main),
        "probe_control": (real_MK, _control),
        "probe_transfer": (real_MK & (fitted.main == 0)[:, None], _is_main),
    }
    scores = {}
    for name, (used_MK, label) in tasks.items():
        labels, truths_NK = label(fitted)[used_MK], label(held_out)
        scores[name] = np.full((len(held_out_SNLKD), held_out_SNLKD.shape[2]), math.nan)
        if len(set(labels.tolist())) < 2:
            continue
        for seed, layer in np.ndindex(scores[name].shape):
            weights_D = _fit(fitted_SMLKD[seed, :, layer][used_MK], labels)
            answers_NK = (held_out_SNLKD[seed, :, layer] * weights_D).sum(axis=-1)
            scores[name][seed, layer] = _matched_auc(answers_NK, truths_NK, held_out.auxiliaries)
    return scores


def _fit(states_ND: np.ndarray, labels_N: np.ndarray) -> np.ndarray:
    """Ridge regression. It has one answer, so no probe is ever trained too little."""
    states_ND = states_ND.astype(np.float64)
    scale_D = states_ND.std(axis=0) + 1e-6
    x_ND = (states_ND - states_ND.mean(axis=0)) / scale_D
    gram_DD = x_ND.T @ x_ND / len(x_ND) + _PENALTY * np.eye(len(scale_D))
    return scipy.linalg.solve(gram_DD, x_ND.T @ labels_N / len(x_ND), assume_a="pos") / scale_D


def _matched_auc(answers_NK: np.ndarray, truths_NK: np.ndarray, places_NK: np.ndarray) -> float:
    """How often a true case outranks a false one at the same place, so that position is no help."""
    wins = pairs = 0
    for place in np.unique(places_NK[places_NK >= 0]):
        here_NK = places_NK == place
        ranks, truths = scipy.stats.rankdata(answers_NK[here_NK]), truths_NK[here_NK]
        true = truths.sum()
        wins += ranks[truths].sum() - true * (true + 1) / 2
        pairs += true * (len(truths) - true)
    return wins / pairs if pairs else math.nan


def _is_main(sentences: Sentences) -> np.ndarray:
    return np.arange(sentences.auxiliaries.shape[1]) == sentences.main[:, None]


def _control(sentences: Sentences) -> np.ndarray:
    """A random label, fixed by the auxiliary and the word before it, and the same in every run."""
    pairs = (
        [" ".join(item.words[place - 1 : place + 1]).encode() for place in places]
        for item, places in zip(sentences.items, sentences.auxiliaries, strict=True)
    )
    return np.array([[hashlib.sha256(pair).digest()[0] < 128 for pair in row] for row in pairs])
