import numpy as np

from hierjax.data import packing
from hierjax.data.corpus import Corpus
from hierjax.data.dealing import EMPTY
from hierjax.data.pairs import Pair

CORPUS = Corpus.encode({"train": [Pair("a Q", "b"), Pair("c d Q", "e f")]})
STORE = packing.store(CORPUS.splits["train"])
ROW = np.array([[1, EMPTY, 0]])


def text(ids):
    return " ".join(CORPUS.vocab.tokens[index] for index in ids[0])


def test_a_language_models_row():
    batch = packing.Packer((11,)).pack(STORE, ROW)
    assert text(batch.inputs.tokens) == "<start> c d Q e f <start> a Q b <pad>"
    assert text(batch.labels) == "c d Q e f <end> a Q b <end> <pad>"
    assert batch.inputs.segments.tolist() == [[1, 1, 1, 1, 1, 1, 3, 3, 3, 3, 0]]
    assert batch.inputs.positions.tolist() == [[0, 1, 2, 3, 4, 5, 0, 1, 2, 3, 0]]
    assert batch.target_positions.tolist() == [[-3, -2, -1, 0, 1, 2, -2, -1, 0, 1, -1]]
    assert batch.source is None


def test_an_encoder_decoders_row():
    batch = packing.Packer((6, 6)).pack(STORE, ROW)
    assert text(batch.source.tokens) == "c d Q a Q <pad>"
    assert text(batch.inputs.tokens) == "<start> e f <start> b <pad>"
    assert text(batch.labels) == "e f <end> b <end> <pad>"
    assert batch.source.segments.tolist() == batch.inputs.segments.tolist() == [[1, 1, 1, 3, 3, 0]]
    assert batch.source.positions.tolist() == [[0, 1, 2, 0, 1, 0]]
    assert batch.target_positions.tolist() == [[0, 1, 2, 0, 1, -1]]
