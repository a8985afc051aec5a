import gzip
import tracemalloc

import numpy as np
import pytest

from hierjax.data.readers import vectors
from hierjax.errors import InputError
from hierjax.studies.ordinals.encoding import principal_components
from hierjax.studies.ordinals.trials import WORDS
from tests.ordinals import reference

TABLE = dict(
    zip(
        ["</s>", "Blue", "red", "café", "blue"],
        np.random.default_rng(0).normal(size=(5, 4)).astype(np.float32),
        strict=True,
    )
)
TABLE["Blue"] = np.frombuffer(b" \n  red \n\n\n blue", "<f4")  # Numbers that look like separators.


def binary(table=TABLE, end=b"\n"):
    body = b"".join(word.encode() + b" " + row.tobytes() + end for word, row in table.items())
    return f"{len(table)} {len(next(iter(table.values())))}\n".encode() + body


def lines(template="{} {}\n", gap=" "):
    return "".join(template.format(w, gap.join(map(str, row))) for w, row in TABLE.items())


CSV = "word,embedding\n" + lines('{},"[ {}]"\n', "\n  ")
FILES = {
    "binary": binary(),
    "binary without line ends": binary(end=b""),
    "text": f"5 4\n{lines()}".encode(),
    "text from Windows": f"5 4\n\n{lines()}".replace("\n", " \r\n").encode("utf-8-sig"),
    "text without counts": lines("{}\t{}\n").encode("utf-16"),
    "csv": CSV.encode(),
    "csv from a spreadsheet": ("sep=;\n" + CSV.replace(",", ";"))
    .replace("\n", "\r\n")
    .encode("utf-16"),
    "csv from pandas": (",embedding,word,\n" + lines('0,"[{1}]",{0},\n')).encode(),
    "csv of lists": ("word,embedding\n" + lines('{},"[{}]"\n', ", ")).encode("utf-8-sig"),
}


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("form", FILES)
def test_every_form_gives_the_same_vectors(tmp_path, form, pack):
    (path := tmp_path / "vectors").write_bytes(pack(FILES[form]))
    found = vectors.read(str(path), ["blue", "red"])
    np.testing.assert_array_equal(found, [TABLE["blue"], TABLE["red"]])
    with pytest.raises(InputError, match="no vector for 'green', 'ball'"):
        vectors.read(str(path), ["green", "blue", "ball"])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (binary()[:-9], "breaks off at entry 5 of 5"),
        (gzip.compress(binary())[:-30], "damaged gzip"),
        (b"red 1 2\nblue 1\n", "line 2: 'blue' has 1 numbers"),
        (b"red 1 2\n\nblue 1 x\n", "line 3: .*'x'"),
        (b"red 1 nan\n", "line 1: .* not finite"),
        (b'word,embedding\nred,"[1\n2]"\nblue,"[1,5 2]"\n', "line 4: .*1,5"),
        (b"3 99999\n", "over 10,000 numbers"),
        (b"x" * 500_000, "line 1: over"),
        (b"PK\3\4\0\0", "cannot read. Give word2vec"),
        (b"", "no vector for 'blue', 'red'. Give word2vec"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_files_are_named(tmp_path, content, message):
    (path := tmp_path / "bad").write_bytes(content)
    with pytest.raises(InputError, match=f"bad.*{message}"):
        vectors.read(str(path), ["blue", "red"])


def test_a_large_file_is_streamed(tmp_path):
    row = np.arange(300, dtype=np.float32)
    (path := tmp_path / "large").write_bytes(binary({f"w{n}": row + n for n in range(40_000)}))
    tracemalloc.start()
    found = vectors.read(str(path), [f"w{n}" for n in range(3, 40_000, 101)])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(found, row + np.arange(3, 40_000, 101)[:, None])
    assert peak < path.stat().st_size / 2


def test_our_components_are_the_authors_up_to_sign():
    full, theirs = (
        vectors.read(str(reference.find(name)), WORDS)
        for name in ("embeddings.csv", "reduced_embeddings.csv")
    )
    ours = principal_components(full)
    assert (full.shape, ours.shape) == ((10, 300), (10, 10))
    np.testing.assert_allclose(ours * np.sign(ours[0] * theirs[0]), theirs, atol=1e-6)


@pytest.mark.parametrize("space", ["\xa0", "\u2009", "\u3000"])
@pytest.mark.parametrize("key", ["blue{}", "blue{}tit", "{}blue"])
def test_a_key_with_another_kind_of_space_is_another_word(tmp_path, key, space):
    (path := tmp_path / "vectors").write_text(f"6 4\n{key.format(space)} 9 9 9 9\n{lines()}")
    np.testing.assert_array_equal(vectors.read(str(path), ["blue"]), [TABLE["blue"]])
