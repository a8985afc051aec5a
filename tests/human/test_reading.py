import re

import pytest

from hierjax.errors import InputError
from hierjax.studies.ordinals.human import collection, responses

PICTURE = "green-ball blue-ball green-ball blue-ball blue-ball green-ball green-ball green-ball"
HEADER = ",".join(responses.COLUMNS)
ROWS = [
    f"id:007,human,1,nl,0,1,113,second,blue,ball,{PICTURE},4,1250,1",
    f"id:007,human,1,nl,0,2,114,second,blue,ball,{PICTURE},2,830,2",
]
FILE = "".join(f"{line}\n" for line in (HEADER, *ROWS))
SEMICOLONS = FILE.replace(",", ";")


@pytest.fixture
def read(tmp_path):
    def read(*contents):
        paths = [tmp_path / f"{index}.csv" for index in range(len(contents))]
        for path, content in zip(paths, contents, strict=True):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return collection.read(paths)

    return read


SAVED = {
    "as written": FILE,
    "Excel in Dutch": "\ufeff" + SEMICOLONS.replace("\n", "\r\n"),
    "decimal commas": re.sub(r";(\d+)(?=[;\n])", r";\1,00", SEMICOLONS),
    "sep line": "sep=;\r\n" + SEMICOLONS,
    "Unicode text": FILE.replace(",", "\t").encode("utf-16"),
    "old Mac": FILE.replace("\n", "\r"),
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', FILE),
    "title and empty cells": "Pilot;;\n;;\n" + SEMICOLONS.replace("\n", ";;\n") + ";;;\n",
    "capitals and spaces": FILE.upper().replace(",", " , "),
    "columns reversed": "\n".join(",".join(line.split(",")[::-1]) for line in FILE.splitlines()),
    "sorted": "\n".join([HEADER, *ROWS[::-1]]),
    "notes": f'{HEADER},notes\n{ROWS[0]},"coughed,\nthen clicked"\n{ROWS[1]}\n',
    "joined": f"{HEADER}\n{ROWS[0]}\n\ufeff{HEADER}\n{ROWS[1]}\n",
}


@pytest.mark.parametrize("name", SAVED)
def test_a_file_survives_a_spreadsheet(read, name):
    rows = [responses.to_row(response) for response in read(SAVED[name]).responses]
    assert responses.serialize(rows).decode().splitlines() == [HEADER, *ROWS]


BROKEN = {
    "line 3: response is '9', but must be a whole number from 1 to 8": (",2,830", ",9,830"),
    "line 3: response is empty": (",2,830", ",,830"),
    "line 3: response is '2.5'": (",2,830", ",2.5,830"),
    "line 2: rt_ms is '1.250', but must be milliseconds without": ("1250", "1.250"),
    "line 2: rt_ms is 'nan'": ("1250", "nan"),
    "line 2: seed is '1.000'": ("nl,0", "nl,1.000"),
    "line 2: source is 'robot'": ("human", "robot"),
    "line 2: participant is 'id:'": ("id:007", "id:"),
    "line 2: picture is 'green-triangle": (",green-ball", ",green-triangle"),
    "line 2: nothing in the picture fits the phrase": ("second", "sixth"),
    "line 2: the picture has no separate linear target": ("second,blue", "second,green"),
    "line 3: the header has 14 cells, but this row has 12": (",830,2\n", ""),
    "line 2: the header has 14 cells, but this row has 15": ("1250", "1250,5"),
    "line 2: a quotation mark is not closed": ("1250,1", '1250,1,"oops'),
    "line 1: no column is called response": ("response", "click"),
    "line 1: 2 columns are called trial": ("item", "trial"),
    "line 1: a row stands above the header": (f"{HEADER}\n{ROWS[0]}", f"{ROWS[0]}\n{HEADER}"),
}


@pytest.mark.parametrize("message", BROKEN)
def test_a_fault_is_named_with_its_file_and_line(read, message):
    with pytest.raises(InputError, match=re.escape(f"0.csv, {message}")):
        read(FILE.replace(*BROKEN[message]))


@pytest.mark.parametrize(
    ("content", "message"),
    [("", "no header"), (ROWS[0], "no header"), (HEADER, "no responses"), ("PK\3\4", "workbook")],
)
def test_a_file_without_responses_is_refused(read, content, message):
    with pytest.raises(InputError, match=message):
        read(FILE, content)


def test_copies_and_half_way_downloads_count_once(read):
    found = read(f"{HEADER}\n{ROWS[0]}", FILE, SAVED["Excel in Dutch"])
    assert [response.number for response in found.responses] == [1, 2]
    assert [note.split(".csv: ")[1][:6] for note in found.notes] == ["1 of 2", "2 of 2"]


def test_two_people_with_one_code_are_refused(read):
    with pytest.raises(InputError, match=r"1\.csv, line 3: participant '007'.*0\.csv, line 3"):
        read(FILE, FILE.replace("830", "900"))


def test_simulated_and_human_responses_are_never_pooled(read):
    with pytest.raises(InputError, match=r"1\.csv, line 2 is simulated.*0\.csv, line 2 is human"):
        read(FILE, FILE.replace("id:007,human", "id:008,simulated"))


def test_a_folder_gives_its_csv_files_and_names_the_rest(tmp_path):
    (tmp_path / "a.xlsx").touch()
    with pytest.raises(InputError, match="no CSV files"):
        collection.read([tmp_path])
    (tmp_path / "b.CSV").write_text(FILE)
    found = collection.read([tmp_path])
    assert len(found.responses) == 2
    assert "a.xlsx" in found.notes[0]


def test_missing_files_and_too_much_are_refused(tmp_path):
    path = tmp_path / "large.csv"
    with pytest.raises(InputError, match=r"cannot read .*large\.csv"):
        collection.read([path])
    with path.open("wb") as file:
        file.truncate(collection.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over 50 MB"):
        collection.read([path])
    with pytest.raises(InputError, match="more than 5,000"):
        collection.read([path] * 5_001)


UNRELATED = {
    "shopping": b"what,price\nmilk,1\n",
    "empty": b"",
    "some of our columns": b"participant,experiment,language,age\nid:007,1,nl,31\n",
    "another experiment": b"participant,trial,item,picture,response\n7,1,4,cat.png,yes\n",
    "from Excel on Windows": "naam;leeftijd\nZoë;31\n".encode("cp1252"),
    "a workbook": b"PK\3\4",
    "the list of trials": f"participant,trial,ordinal,picture\nid:7,1,second,{PICTURE}".encode(),
}


@pytest.mark.parametrize("name", UNRELATED)
def test_an_unrelated_csv_in_a_folder_is_named_and_passed_over(tmp_path, name):
    (tmp_path / "other.csv").write_bytes(UNRELATED[name])
    with pytest.raises(InputError, match=r"no CSV file in .* holds responses: other\.csv"):
        collection.read([tmp_path])
    (tmp_path / "renamed.csv").write_text(FILE)
    found = collection.read([tmp_path])
    assert len(found.responses) == 2
    assert found.notes == [f"{tmp_path}: not read, as they hold no responses: other.csv."]


def test_an_unrelated_csv_that_is_asked_for_is_called_so(read):
    with pytest.raises(InputError, match=r"1\.csv is not a file of responses"):
        read(FILE, UNRELATED["some of our columns"])


@pytest.mark.parametrize(
    "content", ["", "PK\3\4", ROWS[0], HEADER, *(FILE.replace(*pair) for pair in BROKEN.values())]
)
def test_a_participants_damaged_file_in_a_folder_is_never_passed_over(tmp_path, content):
    (tmp_path / "experiment1-008.csv").write_text(FILE.replace("007", "008"))
    (tmp_path / "experiment1-007.csv").write_text(content)
    with pytest.raises(InputError, match=r"experiment1-007\.csv"):
        collection.read([tmp_path])
