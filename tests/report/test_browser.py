"""The pages in a real browser, on a phone and a desktop, light and dark."""

import re
import shutil
import tomllib
from contextlib import chdir
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pytest

import datenorm

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="no browser: put chromium on PATH to test the pages")
playwright = pytest.importorskip("playwright.sync_api", reason="playwright, of the dev group, drives the browser")

NAME = "shipments_to_the_northern_warehouses_and_their_returns_2024-03-05.csv"
MARKUP = "<img src=x onerror=alert(1)>"
COLUMNS = {
    "requested_delivery_date_of_the_customer": ["03/04/2021", "05/11/2019", "07/01/2022"] * 4,
    "seen": ["Wednesday, 3 March 2021 4:07:09 pm +01:00"] * 9 + ["31 February 2021", MARKUP, "ask " * 30],
    "تاريخ": ["14 مارس 2021"] * 12,
    "due": ["1 May 2020", "soon", "ask", "2 May 2020"] * 3,
}
PAGES = ["index.html", f"{NAME}/report.html", "earlier.csv/report.html"]
# The text that is outside the window or its card, squeezed to a few letters a line, or too faint to read.
FAULTS = """() => {
    document.querySelectorAll("details").forEach(each => each.open = true);
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3)
        .map(part => ((part / 255 + 0.055) / 1.055) ** 2.4)
        .reduce((sum, part, i) => sum + part * [.2126, .7152, .0722][i], .05);
    const faults = [], texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
        const node = texts.currentNode, text = node.data.trim(), range = document.createRange();
        const card = node.parentElement.closest("header, section, body");
        if (!text || node.parentElement.closest("svg")) continue;
        range.selectNode(node);
        const lines = [...range.getClientRects()], rows = new Set(lines.map(line => line.top)).size;
        const edge = card.getBoundingClientRect().right;
        if (lines.some(line => line.left < 0 || line.right > edge)) faults.push(["cut", text]);
        if (rows > 2 && text.length / rows < 8) faults.push(["squeezed", text]);
        const pair = [light(getComputedStyle(node.parentElement).color), light(getComputedStyle(card).backgroundColor)];
        if (Math.max(...pair) / Math.min(...pair) < 3) faults.push(["faint", text]);
    }
    return faults;
}"""


@pytest.fixture(scope="module")
def records(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("pages")):
        Path("in").mkdir()
        pyarrow.csv.write_csv(pa.table(COLUMNS), f"in/{NAME}")
        Path("in/logo.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(50))
        for day in range(1, 9):
            Path(f"in/sales_2024-01-0{day}.csv").write_text("id,day\n1,25/03/2021\n2,pending\n3,30/06/2021\n")
        for text in ("id,day\n1,25/03/2021\n", 'id,day\n1,"25/03/2021\n'):
            Path("in/earlier.csv").write_text(text)
            datenorm.clean("in", "out")
        return Path("out.datenorm").absolute()


@pytest.fixture(scope="module")
def browser():
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=CHROMIUM)


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
def test_all_text_can_be_read(browser, records, width, scheme):
    with browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme) as page:
        for name in PAGES:
            page.goto((records / name).as_uri())
            assert page.evaluate(FAULTS) == []
            assert page.evaluate("document.documentElement.scrollWidth") == width
            red = int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])
            assert (red < 128) == (scheme == "dark")


def test_the_index_leads_to_a_report_and_both_keep_markup_as_text(browser, records):
    with browser.new_page() as page:
        page.goto((records / "index.html").as_uri())
        for headline in ("10 files want attention", "Too many cells are unresolved"):
            playwright.expect(page.locator("h1")).to_have_text(headline)
            assert MARKUP in page.inner_text("body")
            assert page.locator("img, script").count() == 0
            page.locator("a", has_text=NAME if "files" in headline else "seen").first.click()


@pytest.mark.parametrize("name", PAGES[:2])
def test_rules_that_are_copied_and_pasted_in_a_row_are_valid(browser, records, name):
    with browser.new_page() as page:
        page.goto((records / name).as_uri())
        page.evaluate("document.body.append(document.createElement('textarea'))")
        rules = page.locator("pre").all()
        for rule in rules:
            rule.click()
            page.keyboard.press("ControlOrMeta+C")
            page.focus("textarea")
            for key in ("ControlOrMeta+End", "ControlOrMeta+V"):
                page.keyboard.press(key)
        assert len(tomllib.loads(page.input_value("textarea"))["rule"]) == len(rules) > 4
