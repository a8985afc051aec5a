import json
import math
import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

import hierjax
from tests import tiny
from tests.text import setting

SENTENCES = ["The dogs by the ball are hungry.", "Zebras, 😀!", "look", *setting.LINES[:30]]


@pytest.fixture(scope="module")
def ours(gpt2):
    return hierjax.load(f"hf:{gpt2}")


@pytest.fixture(scope="module")
def theirs(gpt2):
    """From a text to its tokens' ids, and the log probabilities of what follows each prefix."""
    pytest.importorskip("torch", reason="the oracle needs PyTorch")
    transformers = pytest.importorskip("transformers", reason="only this oracle needs it")
    import tokenizers
    import torch

    model = transformers.GPT2LMHeadModel.from_pretrained(gpt2).eval()
    tokenizer = tokenizers.Tokenizer.from_file(str(gpt2 / "tokenizer.json"))
    end = model.config.eos_token_id
    boundary = [n for name, n in tokenizer.get_vocab().items() if name[0] == "Ġ" or n == end]

    def log_probs(text):
        """Of the text, of the end token after it, and of a word's boundary before and after."""
        ids = tokenizer.encode(text).ids
        with torch.no_grad():
            table = model(torch.tensor([[end, *ids]])).logits[0].double().log_softmax(-1).numpy()
        first, last = np.log(np.exp(table[[0, -1]][:, boundary]).sum(axis=1))
        return table[range(len(ids)), ids].sum(), table[-1, end], first, last

    return log_probs


def test_each_words_surprisal_is_that_of_transformers(ours, theirs):
    table = ours.surprisal(SENTENCES)
    for item, sentence in enumerate(SENTENCES):
        words = sentence.split()
        totals = [theirs(" ".join(words[:n]))[0] for n in range(1, len(words) + 1)]
        expected = np.diff([0, *totals, totals[-1] + theirs(sentence)[1]])
        own = table[table["item"] == item]
        assert own.word.tolist() == [*words, "<end>"]
        np.testing.assert_allclose(-math.log(2) * own.surprisal, expected, atol=2e-4)


def test_corrected_words_sum_to_the_probability_of_a_prefix_of_whole_words(ours, theirs):
    words = SENTENCES[0].split()
    found = -math.log(2) * ours.surprisal(SENTENCES, True).query("item == 0").surprisal.cumsum()
    for count in range(1, len(words) + 1):
        total, end, first, last = theirs(" ".join(words[:count]))
        given = math.log1p(-math.exp(first))
        assert found[count - 1] == pytest.approx(total + last - given, abs=5e-4)
    assert found[len(words)] == pytest.approx(total + end - given, abs=5e-4)


def test_margins_are_those_of_transformers(ours, theirs):
    path = setting.EXAMPLES / "agreement.jsonl"
    items = [json.loads(line) for line in path.read_text().splitlines()]
    expected = [theirs(one["sentence_good"])[0] - theirs(one["sentence_bad"])[0] for one in items]
    table = ours.score(path)
    np.testing.assert_allclose(table.margin, expected, atol=5e-4)
    assert list(table.columns[:5]) == ["seed", "item", "correct", "margin", "attractor"]


def test_fine_tuning_begins_from_it_and_the_run_outlives_it(gpt2, ours, tmp_path, hierjax_command):
    folder = shutil.copytree(gpt2, tmp_path / "model")
    changes = {"train.init_from": f"hf:{folder}", "model.layers": 2, "model.ff_width": 64}
    assert hierjax_command(*setting.command(tmp_path / "run", changes)).status == 0
    run, before = hierjax.load(tmp_path / "run"), ours.surprisal(SENTENCES).surprisal
    np.testing.assert_allclose(run.at(0, 3).surprisal(SENTENCES).surprisal, before, atol=1e-4)
    shutil.rmtree(folder)
    after = hierjax.load(tmp_path / "run").surprisal(SENTENCES).groupby("seed").surprisal.sum()
    assert after.max() < before.sum() and after.nunique() == 2


def test_on_pairs_a_word_begins_as_the_mean_of_its_pieces(gpt2, ours, tmp_path, hierjax_command):
    changes = {"train.init_from": f"hf:{gpt2}", "train.steps": 2, "seeds": 0}
    assert hierjax_command(*tiny.command(tmp_path, changes)).status == 0
    run, model = hierjax.load(tmp_path, 0), ours._pretrained
    pieces = model.tokens.encode([" newt"]).pair(0)[1]
    assert len(pieces) > 1
    found = run.params["table"][0, run.vocab.encode("newt")[0]]
    tiny.assert_close(found, model.params["table"][pieces].mean(axis=0))


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "bert"}, "architecture bert"),
        ({"activation_function": "relu"}, "activation_function"),
        ({"n_layer": 3}, "does not hold the weights"),
        ({"n_layer": 1}, "does not hold the weights"),
        ({"n_embd": 32}, "does not hold the weights"),
        ({"vocab_size": 100}, "tokenizer"),
    ],
)
def test_a_model_that_is_not_what_we_compute_is_refused(changes, words, gpt2, tmp_path):
    folder = shutil.copytree(gpt2, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | changes))
    with pytest.raises(hierjax.InputError, match=words):
        hierjax.load(folder).surprisal(["look"])


def test_a_sentence_past_its_positions_is_refused(ours):
    with pytest.raises(hierjax.InputError, match=r"sentence 1: .* takes 1 to 63"):
        ours.surprisal(["look", "look " * 70])


def test_without_a_network_the_message_is_short(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{closed.getsockname()[1]}", "NO_PROXY": "*"}
        hub |= {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "no_proxy": "*"}
        command = [sys.executable, "-m", "hierjax", "score", "hf:distilgpt2", __file__]
        ended = subprocess.run(command, env=os.environ | hub, capture_output=True, text=True)
    assert ended.returncode == 2 and "hf:FOLDER" in ended.stderr and len(ended.stderr) < 400
