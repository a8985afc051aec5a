import os

import pytest

from hierjax.storage import paths, report_folders
from tests.analysis.test_report import make_run


def contents(folder):
    return {p.name: p.read_text() for p in paths.children(folder) if not p.name.startswith(".")}


@pytest.fixture
def publish(tmp_path_factory):
    def publish(out, files):
        draft = tmp_path_factory.mktemp("draft")
        for name, text in files.items():
            (draft / name).write_text(text)
        report_folders.replace(out, draft)

    return publish


@pytest.mark.parametrize("remote", [False, True])
def test_the_earlier_report_goes_and_the_users_files_stay(tmp_path, bucket, publish, remote):
    out = paths.parse(f"{bucket}/report") if remote else tmp_path
    (out / "b.csv").write_text("mine")
    publish(out, {"a.png": "old a", "b.csv": "old b", "c.tex": "old c", "d.tex": "old d"})
    for name, text in {"copy.png": "old a", "c.tex": "edited c", "d.tex": "edited d"}.items():
        (out / name).write_text(text)
    for _ in range(2):
        publish(out, {"b.csv": "new b", "d.tex": "new d"})
    assert contents(out) == {
        "b.csv": "new b",
        "b.yours1.csv": "mine",
        "c.tex": "edited c",
        "copy.png": "old a",
        "d.tex": "new d",
        "d.yours1.tex": "edited d",
    }


def test_a_report_that_was_cut_short_is_cleared_too(tmp_path, publish, monkeypatch):
    write = paths.write_atomically

    def full_disk(path, content):
        if path.name == "c.csv":
            raise OSError("full")
        write(path, content)

    publish(tmp_path, {"a.csv": "1", "c.csv": "1"})
    with monkeypatch.context() as patch, pytest.raises(OSError, match="full"):
        patch.setattr(paths, "write_atomically", full_disk)
        publish(tmp_path, {"a.csv": "2", "b.csv": "2", "c.csv": "2"})
    publish(tmp_path, {"a.csv": "3"})
    assert contents(tmp_path) == {"a.csv": "3"}


def test_a_report_without_a_list_is_known_by_its_page(tmp_path, publish, hierjax_command):
    assert hierjax_command("report", make_run(tmp_path / "run")).status == 0
    out = tmp_path / "run/report"
    (out / ".report-files").unlink()
    (out / "chosen.png").write_bytes((out / "gen_first_word.png").read_bytes())
    (out / "figure2.png").write_text("mine")
    later = (out / "report.html").stat().st_mtime + 3600
    os.utime(out / "conditions.tex", (later, later))
    publish(out, {"report.html": "new"})
    left = {path.name for path in out.glob("[!.]*")}
    assert left == {"report.html", "chosen.png", "figure2.png", "conditions.tex"}
