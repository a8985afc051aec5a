"""The web page, opened as a file in headless Chromium."""

import shutil

import pandas as pd
import pytest

from hierjax.studies.ordinals.human import collection, page, trials, wording

FLAGS = "--disable-gpu --disable-quic --no-first-run --disable-background-networking".split()
FLAGS += ["--disable-component-update", "--disable-sync"]
# A real click takes tens of milliseconds to send, so long stretches are clicked inside the page.
CLICK_THROUGH = """async (positions) => {
  const row = document.getElementById("row");
  for (const position of positions) {
    while (!row.children.length) await new Promise(setTimeout);
    row.children[position - 1].click();
  }
}"""
NO_STORAGE = {
    "blocked": "Object.defineProperty(window, 'localStorage', {get() { throw new Error() }})",
    "full": "Storage.prototype.setItem = () => { throw new Error() }",
}


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("no Chromium on PATH; install Debian's package chromium")
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:  # It adds --headless and --no-sandbox itself.
        yield playwright.chromium.launch(executable_path=path, args=FLAGS)


@pytest.fixture
def computer(browser):
    """A browser profile. No page in it may fail, or ask for anything but its own file."""
    faults = []
    with browser.new_context() as context:
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: faults.append(message.text))
        context.on("request", lambda r: r.url.startswith("file:") or faults.append(r.url))
        yield context
    assert not faults


@pytest.fixture
def open_tab(computer, tmp_path):
    def open_tab(experiment=1, language="en", gap=0):
        path = tmp_path / f"{experiment}-{language}.html"
        path.write_text(page.build(experiment, 0, language, gap, "sesame"), "utf-8")
        (tab := computer.new_page()).goto(path.as_uri())
        return tab

    return open_tab


def enter(tab, code):
    tab.fill("#code", code)
    tab.press("#code", "Enter")


def begin(tab, code):
    enter(tab, code)
    tab.click("#go")


def pick(tab, position):
    tab.click(f"#row button:nth-child({position})")


def unlock(tab, password="sesame"):
    tab.click("#manage")
    tab.fill("#password", password)
    tab.press("#password", "Enter")


def codes(tab):
    return tab.locator("#records td:first-child").all_text_contents()


def downloaded(tab, button="#records .download"):
    with tab.expect_download() as event:
        tab.click(button)
    return collection.read([event.value.path()]).responses


def test_from_the_first_click_to_the_analysis(computer, hierjax_command, tmp_path):
    path, out = tmp_path / "page.html", tmp_path / "report"
    options = "--language", "nl", "--seed", 5, "--gap", 0, "--out", path
    assert hierjax_command("human", "page", 2, *options).status == 0
    items = trials.generate(2, 5)
    shown = [items[item - 1] for item in trials.order(2, 5, "007")]
    clicks = [trial.targets()[0] for trial in shown]
    for index in [i for i, trial in enumerate(shown) if trial.phrase.ordinal > 1][:3]:
        clicks[index] = shown[index].targets()[1]

    (tab := computer.new_page()).goto(path.as_uri())
    begin(tab, "007")
    tab.wait_for_selector("#row button")
    assert tab.inner_text("#sentence") == wording.sentence(shown[0].phrase, "nl")
    drawn = tab.eval_on_selector_all("#row button", "all => all.map(item => [...item.classList])")
    assert drawn == [list(item) for item in shown[0].picture]
    tab.wait_for_timeout(200)
    pick(tab, clicks[0])
    tab.evaluate(CLICK_THROUGH, clicks[1:100])
    tab.wait_for_selector("#row button")
    tab.reload()
    unlock(tab, page.default_password(2, 5))
    tab.click("#records .resume")
    assert "100 van de 192" in tab.inner_text("#status")
    tab.click("#go")
    with tab.expect_download() as event:
        tab.evaluate(CLICK_THROUGH, clicks[100:])
    event.value.save_as(file := tmp_path / event.value.suggested_filename)
    assert file.name == "experiment2-007.csv"
    tab.reload()
    unlock(tab, page.default_password(2, 5))
    assert not tab.is_visible("#records .resume")
    found = downloaded(tab)

    assert found == collection.read([file]).responses
    assert [(r.trial, r.position) for r in found] == list(zip(shown, clicks, strict=True))
    assert [r.showings for r in found] == [1] * 100 + [2] + [1] * 91
    assert 200 <= found[0].rt_ms < 30_000
    assert hierjax_command("human", "report", file, "--out", out).status == 0
    (fit,) = pd.read_csv(out / "regression.csv").itertuples()
    assert (fit.source, fit.rival, fit.hierarchical, round(fit.beta, 2)) == ("human", 3, 157, -3.96)
    assert (out / "figure6.png").exists()


def test_participants_on_one_computer_are_kept_apart(open_tab):
    tab = open_tab()
    enter(tab, "=1+1")
    assert "up to 32 characters" in tab.inner_text("#problem")
    begin(tab, "a")
    tab.evaluate(CLICK_THROUGH, [1, 2])
    tab.click("#pause")
    tab.click("#leave")
    tab.reload()
    begin(tab, "b")
    pick(tab, 3)
    tab.close()

    unlock(tab := open_tab())
    assert codes(tab) == ["A", "B"]
    expected = list(zip(trials.order(1, 0, "A"), [1, 2], strict=False))
    assert [(response.item, response.position) for response in downloaded(tab)] == expected
    unlock(tab := open_tab(experiment=2))
    assert codes(tab) == []


@pytest.mark.parametrize("arrival", ["reload", "back", "the other language"])
def test_the_next_participant_cannot_reach_an_earlier_record(open_tab, arrival):
    begin(tab := open_tab(), "earlier")
    pick(tab, 1)
    if arrival == "reload":
        tab.reload()
    elif arrival == "back":
        tab.goto("about:blank")
        tab.go_back()
    else:
        tab = open_tab(language="nl")
    assert tab.is_visible("#welcome")
    enter(tab, "Earlier")
    assert tab.inner_text("#problem") in [texts["taken"] for texts in wording.TEXTS.values()]
    unlock(tab, "a guess")
    assert tab.is_visible("#refusal")
    assert "EARLIER" not in tab.text_content("body")


def test_a_deleted_record_frees_its_code(open_tab):
    begin(tab := open_tab(), "a")
    pick(tab, 1)
    tab.reload()
    unlock(tab)
    for answer, left in (("dismiss", ["A"]), ("accept", [])):
        tab.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        tab.click("#records .delete")
        assert codes(tab) == left
    tab.click("#close")
    begin(tab, "a")
    assert tab.inner_text("#count") == "1 / 192"


def test_cleared_storage_is_not_called_blocked(open_tab):
    begin(tab := open_tab(), "a")
    pick(tab, 1)
    tab.evaluate("localStorage.clear()")
    tab.reload()
    assert not tab.is_visible("#warning")


def test_a_record_of_the_first_release_opens(open_tab):
    tab = open_tab()
    record = '{"code": "OLD", "revision": 4, "answers": [[3, 900, 1], [7, 800, 2]], "showings": 0}'
    tab.evaluate("record => localStorage.setItem('hierjax/7d28bbc1a55f174a/OLD', record)", record)
    unlock(tab)
    found = [(r.position, r.rt_ms, r.showings) for r in downloaded(tab)]
    assert found == [(3, 900, 1), (7, 800, 2)]


def test_a_second_tab_takes_over(open_tab):
    first, second = open_tab(), open_tab()
    begin(first, "a")
    pick(first, 1)
    unlock(second)
    second.click("#records .resume")
    second.click("#go")
    pick(second, 2)
    first.wait_for_selector("text=continued in another tab")
    unlock(first)
    assert [response.position for response in downloaded(first)] == [1, 2]


def test_a_double_click_answers_one_trial(open_tab):
    begin(tab := open_tab(), "a")
    tab.dblclick("#row button:nth-child(5)", delay=60)  # The next trial is up by the second click.
    tab.reload()
    unlock(tab)
    assert [response.position for response in downloaded(tab)] == [5]


@pytest.mark.parametrize("fault", NO_STORAGE)
def test_without_storage_a_reload_still_loses_nothing(computer, open_tab, fault):
    computer.add_init_script(NO_STORAGE[fault])
    tab, dialogs = open_tab(), []
    tab.on("dialog", lambda dialog: dialogs.append(dialog.type) or dialog.accept())
    assert tab.is_visible("#warning")
    begin(tab, "a")
    tab.evaluate(CLICK_THROUGH, [4, 5, 6])
    tab.reload()
    assert dialogs == ["beforeunload"]
    unlock(tab)
    assert [response.position for response in downloaded(tab)] == [4, 5, 6]
