import re
from pathlib import Path

import pytest

import hierjax
from hierjax.config.settings import NAMED, SETTINGS
from hierjax.core.run import Run

ROOT = Path(__file__).parent.parent


def test_the_config_page_has_every_key_with_its_default():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    rows = re.findall(r"^\| `([\w.]+)`( †)? \| `?([^`|]*?)`? ?\|", page, re.MULTILINE)
    assert sorted((key, bool(mark), default) for key, mark, default in rows) == sorted(
        (key, setting.free, str(setting.default) or "*unset*")
        for key, setting in (SETTINGS | NAMED).items()
    )


def test_the_config_page_has_every_choice_and_limit():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    for key, setting in SETTINGS.items():
        (row,) = re.findall(rf"^\| `{key}`.*", page, re.MULTILINE)
        assert all(f"`{choice}`" in row for choice in setting.choices if choice)
        limits = [f"{setting.high:,}"] * (setting.high < 2**31 - 1)
        assert re.findall(r"At most (\S+)\. \|", row) == limits


def test_the_config_page_explains_every_key():
    page = (ROOT / "docs/config.md").read_text("utf-8")
    for row in re.findall(r"^\| `.*", page, re.MULTILINE):
        meaning = row.split("|")[3].partition("At most")[0]
        assert len(meaning.split()) >= 3, row


@pytest.mark.parametrize(
    "page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda p: p.name
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / (path or page.name)
        assert target.exists()
        assert target.resolve().is_relative_to(page.parent.resolve()), "The site holds only docs/."
        if anchor:
            headings = re.findall("^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_python_page_has_every_public_name_and_method():
    page = (ROOT / "docs/python.md").read_text("utf-8")
    names = [f"hierjax.{name}" for name in hierjax.__all__]
    names += [f"hierjax.config.{name}" for name in hierjax.config.__all__]
    own = {*dir(hierjax.Study), *hierjax.Model.__dataclass_fields__, *dir(Run)}
    names += [name for name in own if not name.startswith("_")]
    assert [name for name in names if not re.search(rf"`(run\.)?{name}\b", page)] == []
