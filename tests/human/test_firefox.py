"""The web page in headless Firefox, which Playwright can drive only in a build of its own."""

import shutil
import socket

import pytest

from hierjax.studies.ordinals.human import collection, page, trials
from tests.human.test_page import CLICK_THROUGH

driver = pytest.importorskip("marionette_driver")


@pytest.fixture
def firefox(tmp_path):
    if not (path := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no Firefox on PATH; install Debian's package firefox-esr")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    prefs = {"browser.download.folderList": 2, "browser.download.dir": str(tmp_path / "downloads")}
    prefs |= {"network.dns.disabled": True, "browser.download.alwaysOpenPanel": False}
    (tmp_path / "downloads").mkdir()
    log = str(tmp_path / "firefox.log")
    browser = driver.marionette.Marionette(
        port=port, bin=path, headless=True, prefs=prefs, gecko_log=log, workspace=str(tmp_path)
    )
    browser.start_session()
    browser.timeout.implicit, browser.timeout.script = 10, 120
    yield browser
    browser.cleanup()


def test_a_whole_session_with_an_interruption(firefox, tmp_path):
    def find(selector):
        return firefox.find_element("css selector", selector)

    def click_through(positions):
        firefox.execute_script(f"return ({CLICK_THROUGH})(arguments[0])", [positions])

    def unlock():
        find("#manage").click()
        find("#password").send_keys("sesame", driver.keys.Keys.ENTER)

    (path := tmp_path / "page.html").write_text(page.build(1, 0, "en", 0, "sesame"), "utf-8")
    clicks = [number % 8 + 1 for number in range(192)]
    firefox.navigate(path.as_uri())
    assert not find("#warning").is_displayed()
    find("#code").send_keys("p1", driver.keys.Keys.ENTER)
    find("#go").click()
    find(f"#row button:nth-child({clicks[0]})").click()
    click_through(clicks[1:50])

    firefox.navigate("about:blank")
    firefox.go_back()
    assert find("#welcome").is_displayed()
    unlock()
    find("#records .resume").click()
    find("#go").click()
    click_through(clicks[50:])

    file = tmp_path / "downloads" / "experiment1-P1.csv"
    driver.Wait(firefox, timeout=30).until(lambda _: file.is_file() and file.stat().st_size)
    found = [(response.item, response.position) for response in collection.read([file]).responses]
    assert found == list(zip(trials.order(1, 0, "P1"), clicks, strict=True))

    firefox.refresh()
    unlock()
    find("#records .delete").click()
    firefox.switch_to_alert().accept()
    assert find("#none").is_displayed()
