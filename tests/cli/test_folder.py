"""Many files at once: the summary and the plan."""

import random
import re
import tomllib
from pathlib import Path

import pytest

from tests.cli.messy import write_folder

OPEN = ["03/04/2021", "05/11/2019", "07/01/2022"]
DAY_FIRST = ["25/03/2021", "03/04/2021", "30/06/2021", "28/07/2021"]
MONTH_FIRST = ["03/25/2021", "03/04/2021", "06/30/2021", "07/28/2021"]


def answered(plan, order="DMY"):
    """With every question answered: one order, each correction, each commented rule, and a higher limit."""
    plan = plan.replace('"YYYY-MM-DD"', '"2023-02-28"').replace("Area/City", "Asia/Kolkata")
    lines = (
        rf'order = "{order}"  #|corrections\.|timezone|max_unresolved|\[\[rule|path =|column =|allow_|order = "..."$'
    )
    return re.sub(rf"^# (?={lines})", "", plan, flags=re.MULTILINE)


def paths(plan):
    return [rule["path"] for rule in tomllib.loads(plan)["rule"]]


def test_a_hundred_files_fit_a_screen_and_one_short_plan_settles_them(datenorm):
    write_folder("in")
    done = datenorm("clean", "in", "--quarantine")
    assert len((done.out + done.err).splitlines()) <= 24
    for part in (
        "in/stores/store_#.csv: 25 quarantined",
        'shipped: 30 not a date (no date) in 30 files: "pending" (',
        "in/hr/staff_*.csv: 8 to review",
        "cleaned.datenorm/index.html",
        "96 files: 55 cleaned, 39 quarantined, 2 failed; 3 skipped",
    ):
        assert part in done.out
    assert "in/bookings.parquet: not a whole Parquet file" in done.err
    assert datenorm("clean", "in", "--quarantine").out.splitlines()[:-1] == done.out.splitlines()[:-1]
    assert datenorm("clean", "in", "--quarantine", "--verbose").out.count("in/stores/store_") == 26

    plan = datenorm("plan", "in").out
    assert len(plan.splitlines()) < 80
    assert "more question" not in plan
    assert plan.count('order = "DMY"') == plan.count('"pending"') == plan.count("timezone") == 1
    Path("datenorm.toml").write_text(answered(plan))
    files = datenorm("clean", "in", "--quarantine", "--json").json["files"]
    left = {file["input"].split("/")[1] for file in files if file["unresolved"] or file["drift"]}
    assert left == {"tickets", "hr"}  # their rarer remarks, and those of the column that was taken in
    assert {file["input"].split("/")[1] for file in files if file["outcome"] == "quarantined"} == {"hr"}

    with Path("datenorm.toml").open("a") as file:
        file.write(answered(datenorm("plan", "in", "--verbose").out))
    assert "quarantined" not in datenorm("clean", "in", "--quarantine").out


def test_check_sums_up_many_files_too(datenorm, write):
    for store in range(9):
        write(f"in/store_{store}.csv", {"day": OPEN})
    done = datenorm("check", "in")
    assert (done.code, len(done.out.splitlines())) == (3, 4)
    assert done.out.startswith("in/store_#.csv: 9 over the limit")
    assert datenorm("check", "in", "--verbose").out.count(": rejected") == 9


def test_a_folder_of_unrelated_and_broken_files_is_still_brief(datenorm, write):
    for letter in "abcdefghijklmnopqrst":
        write(f"in/{letter}x.csv", {f"{letter}_day": [*DAY_FIRST, "soon", "31/02/2021"]})
        Path(f"in/{letter}y.parquet").write_bytes(b"PAR1" + bytes(20))
    done, plan = datenorm("clean", "in"), datenorm("plan", "in").out
    assert len((done.out + done.err).splitlines()) <= 24
    assert "12 more datasets" in done.out
    assert len(plan.splitlines()) < 80
    assert "more questions" in plan
    assert datenorm("plan", "in", "--verbose").out.count('"soon"') == 20


@pytest.mark.parametrize(
    ("names", "path"),
    [
        (["uk/sales.csv", "us/sales.csv"], "./in/*/sales.csv"),
        (["sales_leeds.csv", "sales_london.csv"], "./in/sales_*.csv"),
        (["store=1/2021-01-01.csv", "store=2/2021-02-01.csv"], "./in/store=#/#-#-#.csv"),
        (["a/b/x.csv", "a/y.csv"], "./in/a"),
        (["[a] x.csv", "[a] y.csv"], "./in/[[]a] *.csv"),
    ],
)
def test_one_question_covers_the_files_that_share_it(datenorm, write, cleaned, names, path):
    for name in names:
        write(f"in/{name}", {"day": OPEN})
    plan = datenorm("plan", "in").out
    assert (plan.count('order = "MDY"'), paths(plan)[-1]) == (1, path)
    Path("datenorm.toml").write_text(answered(plan, "MDY"))
    assert datenorm("clean", "in").code == 0
    assert {cleaned(name, "day")[0] for name in names} == {"2021-03-04"}


def test_files_between_that_prove_an_order_leave_only_that_answer(datenorm, write):
    for store in range(10):
        write(f"in/store_{store}.csv", {"day": OPEN if store % 2 else DAY_FIRST})
    plan = datenorm("plan", "in").out
    assert (paths(plan), re.findall(r'order = "(...)"', plan)) == (["./in/store_#.csv"], ["DMY"])
    assert "5 files known to be DMY: a file that is MDY needs a rule of its own" in plan


@pytest.mark.parametrize("seed", range(6))
def test_no_answer_changes_a_date_that_was_read_or_a_column_that_is_none(datenorm, write, cleaned, seed):
    draw, before = random.Random(seed), {}
    kinds = [OPEN, OPEN, OPEN, DAY_FIRST, MONTH_FIRST, ["Monday", "Friday", "03/04/2021", "rest"]]
    for folder in ("uk", "us", "uk/north"):
        for name in draw.sample(["store_1", "store_2", "store_3", "sales_a", "sales_b", "log"], 4):
            day, due = draw.choice(kinds[: 6 if name == "log" else 5]), draw.choice(kinds[:5])
            write(f"in/{folder}/{name}.csv", {"day": day[:3], "due": due[:3]})
            before[f"{folder}/{name}.csv"] = None
    datenorm("clean", "in")
    before = {(name, column): cleaned(name, column) for name in before for column in ("day", "due")}
    for flags in ([], ["--verbose"]):
        for order in ("DMY", "MDY"):
            Path("datenorm.toml").unlink(missing_ok=True)
            Path("datenorm.toml").write_text(answered(datenorm("plan", "in", *flags).out, order))
            datenorm("clean", "in")
            settled = {key: cells for key, cells in before.items() if not {"", OPEN[1]} & set(cells)}
            assert {key: cleaned(*key) for key in settled} == settled
            assert any(cleaned(*key) != cells for key, cells in before.items())


@pytest.mark.parametrize("later", [{"day": MONTH_FIRST}, {"day": DAY_FIRST, "extra": ["x"] * 4}])
def test_a_change_that_many_files_share_is_accepted_once(datenorm, write, later):
    for day in range(1, 10):
        write(f"in/sales_2021-08-0{day}.csv", later if day > 2 else {"day": DAY_FIRST})
    plan = datenorm("plan", "in").out
    assert plan.count("# ? Drift") == 1
    Path("datenorm.toml").write_text(answered(plan))
    assert datenorm("clean", "in", "--quarantine").code == 0


@pytest.mark.parametrize(
    ("cells", "line", "expected"),
    [
        (["20 Mar 38", "7 Jun 44", "20 Mar 41"], "century_start = 1900", "1938-03-20"),
        (["1402/07/20", "1402/08/21", "1402/07/19"], 'calendar = "persian"', "2023-10-12"),
        (["3 listopada 2020", "5 listopada 2020"], 'locale = "pl"', "2020-11-03"),
    ],
)
def test_other_options_are_asked_once_too(datenorm, write, cleaned, cells, line, expected):
    for store in range(7):
        write(f"in/store_{store}.csv", {"day": cells})
    plan = datenorm("plan", "in").out
    assert plan.count(f"# {line}") == 1
    Path("datenorm.toml").write_text(plan.replace(f"# {line}", line))
    assert (datenorm("clean", "in").code, cleaned("store_6.csv", "day")[0]) == (0, expected)
