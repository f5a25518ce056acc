"""The review loop: each line that a view offers must settle the doubt that it stands beside."""

import re
import tomllib
from html.parser import HTMLParser
from pathlib import Path

import pytest

PROVEN = ["25/03/2021", "03/04/2021", "30/06/2021", "28/07/2021"]
OPEN = ["03/04/2021", "05/11/2019", "07/01/2022"]
ODD_NAME = 'due "date" \\ #1\n日付 <b>'
# The cells, a line that must be offered, and what the last cell then becomes.
DOUBTS = [
    (OPEN, 'order = "DMY"', "2022-01-07"),
    (OPEN, 'order = "MDY"', "2022-07-01"),
    ([f"20 Mar {year}" for year in range(58, 67, 4)], "century_start = 1900", "1966-03-20"),
    (["1402/07/20", "1402/08/21", "1402/07/19"], 'calendar = "persian"', "2023-10-11"),
    (["3 listopada 2020", "5 listopada 2020"], 'locale = "pl"', "2020-11-05"),
    ([*PROVEN, 'to be "agreed"'], 'corrections."to be \\"agreed\\"" = ""', ""),
    ([*PROVEN, "31/02/2021"], 'corrections."31/02/2021" = "YYYY-MM-DD"', "2021-02-28"),
]


class Page(HTMLParser):
    def __init__(self, name):
        super().__init__()
        self.tags, self.attributes, self.texts, self.rules, self._in_rule = [], [], [], [], False
        self.source = Path("cleaned.datenorm", name, "report.html").read_text(encoding="utf-8")
        self.feed(self.source)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes
        if tag == "pre":
            self.rules.append("")
            self._in_rule = True

    def handle_endtag(self, tag):
        self._in_rule &= tag != "pre"

    def handle_data(self, data):
        self.texts.append(data)
        if self._in_rule:
            self.rules[-1] += data

    def rule_with(self, line):
        [rule] = [rule for rule in self.rules if line in rule]
        return rule


def configure(text):
    Path("datenorm.toml").write_text(text.replace("YYYY-MM-DD", "2021-02-28"), encoding="utf-8")


def uncommented(text, line):
    assert text.count(f"# {line}") == 1
    return text.replace(f"# {line}", line)


@pytest.mark.parametrize("view", ["report", "plan", "explain"])
@pytest.mark.parametrize(("cells", "line", "expected"), DOUBTS)
def test_the_line_offered_settles_the_doubt(datenorm, write, cleaned, view, cells, line, expected):
    name = "in [1]/a*.csv"
    write(name, {ODD_NAME: cells})
    assert datenorm("clean", "in [1]").code == 3
    [column] = datenorm("plan", "in [1]", "--json").json["files"][0]["report"]["columns"]
    if view == "report":
        configure(Page("a*.csv").rule_with(line))
    elif view == "plan":
        configure(uncommented(datenorm("plan", "in [1]").out, line))
    else:
        shown = datenorm("explain", "cleaned/a*.csv", "--column", column["name"], "--row", len(cells) - 1).out
        configure(uncommented(shown.split("datenorm.toml\n")[1], line))
    assert datenorm("clean", "in [1]").code == 0
    assert cleaned("a*.csv", ODD_NAME)[-1] == expected


@pytest.mark.parametrize(("line", "expected"), [("max_unresolved = 0.2", "2021-03-25"), ("date = false", "25/03/2021")])
def test_a_column_over_its_limit_can_be_accepted_or_left_alone(datenorm, write, cleaned, line, expected):
    write("a.csv", {"day": [*PROVEN, "soon"]})
    datenorm("clean", "a.csv")
    configure(Page("a.csv").rule_with(line))
    assert datenorm("clean", "a.csv").code == 0
    assert cleaned("a.csv", "day")[0] == expected


def test_the_rule_for_a_near_miss_includes_it(datenorm, write, cleaned):
    write("a.csv", {"day": PROVEN * 3, "due": ["1 May 2020", "soon", "ask", "2 May 2020", "later", "9 May 2020"] * 2})
    datenorm("clean", "a.csv")
    rule = Page("a.csv").rule_with('column = "due"')
    assert "".join(f"# {line}\n" for line in rule.strip().splitlines()) in datenorm("plan", "a.csv").out
    configure(rule)
    datenorm("clean", "a.csv")
    assert cleaned("a.csv", "due")[0] == "2020-05-01"


@pytest.mark.parametrize(
    "later",
    [{"day": ["03/25/2021", "06/30/2021", "07/28/2021"]}, {"day": ["25/03/2021 10:30"] * 3}, {"when": PROVEN}],
    ids=["order", "type", "header"],
)
def test_the_rule_for_a_drift_accepts_it(datenorm, write, later):
    write("in/sales_2021-08-01.csv", {"day": PROVEN * 3})
    datenorm("clean", "in", "--to", "parquet")
    write("in/sales_2021-08-02.csv", later)
    assert "drift" in datenorm("clean", "in", "--to", "parquet").out
    configure(Page("sales_2021-08-02.parquet").rules[0])
    assert [file["report"]["drift"] for file in datenorm("clean", "in", "--to", "parquet", "--json").json["files"]] == [
        [],
        [],
    ]


def test_a_plan_writes_nothing_states_what_was_proven_and_changes_no_value(datenorm, write, cleaned):
    for part in (1, 2):
        write(f"in/sales_{part}.csv", {"day": PROVEN, "dotted": ["01.02.2020"] * 4})
    write("in/other.csv", {"seen": OPEN})
    done = datenorm("plan", "in")
    assert (done.code, [path.name for path in Path().iterdir()]) == (0, ["in"])
    rules = {rule["column"]: rule.get("order") for rule in tomllib.loads(done.out)["rule"]}
    assert rules == {"day": "DMY", "dotted": None, "seen": None}
    datenorm("clean", "in")
    before = {path: path.read_bytes() for path in Path("cleaned").glob("*.csv")}
    configure(done.out)
    datenorm("clean", "in", "--force")
    assert {path: path.read_bytes() for path in Path("cleaned").glob("*.csv")} == before


def test_the_page_keeps_text_as_text_and_fetches_nothing(datenorm, write):
    hostile = '<img src="x"><script>{0}</script>'
    write("a.csv", {hostile: [*PROVEN, "14 مارس 2021", "2021年3月14日", "1 May 2020 (<i>)", hostile + "\x00"]})
    datenorm("clean", "a.csv")
    page = Page("a.csv")
    assert not {"img", "script", "link", "iframe"} & set(page.tags)
    assert all(value.startswith("#") for name, value in page.attributes if name in ("href", "src"))
    assert not re.search(r"url\(|@import|\x00", page.source)
    assert page.tags.index("h1") < page.tags.index("section")
    for text in (hostile, "14 مارس 2021", "2021年3月14日", "1 May 2020 (<i>)", "Too many cells are unresolved"):
        assert text in "".join(page.texts)


def test_the_page_does_not_grow_with_the_file(datenorm, write):
    sizes = []
    for rows in (500, 20_000):
        write(
            "a.csv",
            {"day": [f"{n % 28 + 1}/{n % 12 + 1}/{1950 + n % 70}" if n % 9 else f"see {n}" for n in range(rows)]},
        )
        datenorm("clean", "a.csv")
        sizes.append(len(Page("a.csv").source))
    assert sizes[1] < sizes[0] * 1.1 < 40_000


def test_the_views_of_a_wide_file_show_its_worst_column(datenorm, write):
    write("a.csv", {f"day{n}": PROVEN for n in range(110)} | {"last": [*PROVEN[:3], "soon"]})
    shown = datenorm("clean", "a.csv").out
    assert shown.splitlines()[1].startswith("  last ")
    assert "and 99 more columns" in shown
    page = Page("a.csv")
    assert page.tags.count("section") == 100
    assert 'column = "last"' in page.rule_with('"soon" = ""')


@pytest.mark.parametrize(("proven", "other"), [("log_2021-03-04.csv", "log_us.csv"), ("sales.csv", "us/sales.csv")])
def test_a_plan_states_no_order_for_a_file_of_another_dataset(datenorm, write, cleaned, proven, other):
    write(proven, {"day": PROVEN})
    write(other, {"day": OPEN})
    configure(datenorm("plan", proven).out)
    datenorm("clean", ".")
    assert cleaned(other, "day") == OPEN


def test_two_doubts_about_one_cell_are_asked_one_after_the_other(datenorm, write, cleaned):
    write("a.csv", {"day": ["03/04/38", "05/06/44"]})
    for line in ('order = "DMY"', "century_start = 1900"):
        configure(uncommented(datenorm("plan", "a.csv").out, line))
    assert datenorm("clean", "a.csv").code == 0
    assert cleaned("a.csv", "day")[-2:] == ["1938-04-03", "1944-06-05"]


def test_a_plan_keeps_the_order_of_a_file_that_drifts(datenorm, write, cleaned):
    write("in/2021-08-01.csv", {"day": ["03/25/2021", "06/30/2021", "07/28/2021", "03/04/2021"]})
    for day in (2, 3):
        write(f"in/2021-08-0{day}.csv", {"day": PROVEN * 3})
    configure(datenorm("plan", "in").out)
    assert datenorm("clean", "in").code == 0
    assert (cleaned("2021-08-01.csv", "day")[3], cleaned("2021-08-02.csv", "day")[1]) == ("2021-03-04", "2021-04-03")


@pytest.mark.parametrize("text", ["pending", "31/02/2021"])
@pytest.mark.parametrize(("value", "expected"), [("YYYY-MM-DD", "2021-02-28"), ("", "")])
def test_any_text_can_be_given_a_value_or_counted_as_empty(datenorm, write, cleaned, text, value, expected):
    write("a.csv", {"day": [*PROVEN, text]})
    datenorm("clean", "a.csv")
    configure(Page("a.csv").rule_with(f'corrections."{text}" = "{value}"'))
    assert (datenorm("clean", "a.csv").code, cleaned("a.csv", "day")[-1]) == (0, expected)


NOTES = ["1 May 2020", "soon", "ask", "2 May 2020"]


@pytest.mark.parametrize(
    ("columns", "headline", "line"),
    [
        ({"day": PROVEN}, "Every date was read", "4 of 4 cells read\n"),
        ({"day": ["May 2021"] * 3 + ["3 May 2021"]}, 'Cleaned, but most dates of "day" are partial', "3 only in part"),
        ({"day": PROVEN * 3, "due": NOTES * 3}, '"due" may hold dates and was left as text', "1 possible date column"),
        ({"due": NOTES * 3}, 'Nothing was cleaned, but "due" may hold dates', "1 possible date column"),
        ({"day": ["May 2021"] * 12, "due": NOTES * 3}, 'are partial, and "due" may hold', "12 only in part), 1 poss"),
    ],
)
def test_the_verdict_names_partial_columns_and_near_misses(datenorm, write, columns, headline, line):
    write("a.csv", columns)
    assert line in datenorm("clean", "a.csv").out.splitlines(keepends=True)[0]
    page = Page("a.csv")
    assert any(headline in text for text in page.texts)
    assert (("style", "--tone:#17934f") in page.attributes) == (headline == "Every date was read")


def test_the_commonest_texts_are_counted_wherever_they_are_in_the_file(datenorm, write):
    junk = ["ask"] * 52 + [f"see {first}{second}" for first in "abcde" for second in "uvwxyz"] + ["later"] * 3
    write("a.csv", {"day": PROVEN * 100 + junk})
    shown = datenorm("clean", "a.csv").out
    assert '85 not a date (no date): "ask" (52), "later" (3), "see au", 29 more' in shown
    page = "".join(Page("a.csv").texts)
    assert re.search(r"52 ×askfirst in row 400\s+3 ×laterfirst in row 482", page)
    assert all('all of them are in the output\'s column "day_raw"' in view for view in (shown, page))
    assert "And 22 more" in page


def test_an_open_order_is_shown_with_its_rivals_alike(datenorm, write):
    write("a.csv", {"day": [*OPEN, "03/03/2020"]})
    datenorm("clean", "a.csv")
    page = Page("a.csv")
    assert page.source.count('aria-label="Attention over 03/04/2021"') == page.source.count('"Attention over') == 2
    assert {"Day first (DMY)", "Month first (MDY)", "If day first (DMY)", "If month first (MDY)"} <= set(page.texts)
    assert "DD/MM" not in page.source
    assert "No attention" in page.source
    for subject in (["03/04/2021"], ["cleaned/a.csv", "--column", "day", "--row", 0]):
        assert re.findall(r"Attention for the (\w+)", datenorm("explain", *subject).out) == ["DMY", "MDY"]
