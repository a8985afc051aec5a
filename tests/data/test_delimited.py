import pytest

from hierjax.data.readers import delimited
from hierjax.data.readers.text import LineError


def rows(content, **options):
    return list(delimited.rows(enumerate(content.split("\n"), 1), ",", **options))


@pytest.mark.parametrize("space", ["", "  ", "\u00a0"])
def test_spaces_around_a_quoted_cell_go_and_those_inside_it_stay(space):
    content = f'{space}"a "" , b"{space},{space}"c\nd"{space}\ne,f'
    assert rows(content) == [(1, ['a " , b', "c\nd"]), (3, ["e", "f"])]


@pytest.mark.parametrize("cell", ['"no" she said', '"a" "b"', '"open'])
def test_broken_quoting_is_refused_only_if_strict(cell):
    with pytest.raises(LineError, match=r"line 2: .*quotation mark.*Quote the whole cell"):
        rows(f"a,b\nc,{cell}")
    assert len(rows(f"a,b\nc,{cell}", strict=False)) == 2


def test_a_cell_may_be_longer_than_csv_allows_by_default():
    assert rows("a" * 200_000) == [(1, ["a" * 200_000])]
