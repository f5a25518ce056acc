import datetime as dt
import json
import shutil
import textwrap
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

GOOD = ["14 Mar 2021", "15 Mar 2021", "16 Mar 2021"]
BOUNDS = ("--earliest", "2021-03-14", "--latest", "2021-06-15")


def broken(done):
    return [
        (each["rule"], each["column"], each["count"]) for file in done.json["files"] for each in file["broken_rules"]
    ]


def outcomes(done):
    return [file["outcome"] for file in done.json["files"]]


def snapshot():
    return {path: path.stat().st_mtime_ns for path in [Path(), *Path().rglob("*")]}


@pytest.mark.parametrize(
    ("cell", "rule"),
    [
        ("15 Jun 2021", None),
        ("16 Jun 2021", "latest"),
        ("13 Mar 2021", "earliest"),
        ("14 Mar 2204", "latest"),
        ("March 2021", None),
        ("June 2021", None),
        ("February 2021", "earliest"),
        ("July 2021", "latest"),
        ("2021", None),
        ("2020", "earliest"),
        ("2021-06-15T23:59:59-08:00", None),
        ("2021-03-14T00:00:00+09:00", None),
        ("2021-06-16T00:00:00+09:00", "latest"),
        ("", None),
    ],
)
def test_bounds(datenorm, write, cell, rule):
    write("t.csv", {"booked": [*GOOD, cell]})
    done = datenorm("check", "t.csv", *BOUNDS, "--json")
    assert done.json["files"][0]["unresolved"] == 0
    assert (done.code, broken(done)) == ((3, [(rule, "booked", 1)]) if rule else (0, []))


@pytest.mark.parametrize(
    ("columns", "required", "fault"),
    [
        ({"booked": [*GOOD, ""]}, "booked", None),
        ({"Booked": GOOD}, "booked", "if 'Booked' is its new name"),
        ({"when": GOOD}, "order_date", "if 'when' is its new name"),
        ({"booked": ["", " ", "n/a"]}, "booked", "is blank in every row"),
        ({"order_date": ["soon", "later"]}, "order_date", "holds no date"),
        ({"booked": GOOD}, "id", None),
        ({"booked": []}, "booked", None),
        ({"other": []}, "booked", "is missing"),
    ],
)
def test_required(datenorm, write, columns, required, fault):
    write("t.csv", columns)
    done = datenorm("check", "t.csv", "--required", required)
    assert done.code == (3 if fault else 0)
    assert (fault or "t.csv: passed") in done.out


@pytest.mark.parametrize("more", [(), ("--required", "d")])
def test_years_too_wild_for_a_date_column_are_out_of_bounds(datenorm, write, more):
    write("t.csv", {"d": ["25/04/2204", "26/04/2204"]})
    assert datenorm("check", "t.csv", *more).code == 0
    done = datenorm("check", "t.csv", *BOUNDS, *more, "--json")
    assert (done.code, broken(done)) == (3, [("latest", "d", 2)])


def test_a_check_of_no_table_fails(datenorm):
    Path("incoming").mkdir()
    assert datenorm("check", "incoming").code == 1


def test_required_with_no_name_covers_the_named_columns_or_asks_for_any(datenorm, write):
    write("t.csv", {"note": ["a", "b"]})
    assert broken(datenorm("check", "t.csv", "--column", "booked", "--required", "--json")) == [
        ("required", "booked", 0)
    ]
    assert broken(datenorm("check", "t.csv", "--required", "--json")) == [("required", None, 0)]


def test_columns_that_need_no_cleaning_are_checked_too(datenorm, write):
    columns = {
        "day": [dt.date(2204, 3, 14), None],
        "naive": [dt.datetime(2021, 3, 13, 23, 59), dt.datetime(1969, 12, 31, 12)],
        "zoned": pa.array([dt.datetime(2021, 6, 16, 3, tzinfo=dt.UTC)] * 2, pa.timestamp("ns", "America/New_York")),
        "untyped": [None, None],
        "empty": pa.array([None, None], pa.date32()),
    }
    pq.write_table(pa.table(columns), "t.parquet")
    done = datenorm("check", "t.parquet", *BOUNDS, "--required", "untyped", "--required", "empty", "--json")
    wanted = [("earliest", "naive", 2), ("latest", "day", 1), ("required", "empty", 0), ("required", "untyped", 0)]
    assert sorted(broken(done)) == wanted
    assert {"earliest": "1969-12-31"} in [each["settles"] for each in done.json["files"][0]["broken_rules"]]

    write("t.csv", {"booked": [*GOOD, "14 Mar 2204"]})
    datenorm("clean", "t.csv")
    assert broken(datenorm("check", "cleaned/t.csv", *BOUNDS, "--required", "booked", "--json")) == [
        ("latest", "booked", 1)
    ]


def test_cells_are_counted_over_all_batches(datenorm):
    cells = ["14 Mar 2021"] * 300_000
    cells[7], cells[-1] = "14 Mar 2204", "14 Mar 2104"
    pq.write_table(pa.table({"booked": cells}), "t.parquet", row_group_size=100_000)
    [rule] = datenorm("check", "t.parquet", *BOUNDS, "--json").json["files"][0]["broken_rules"]
    assert ([each["row"] for each in rule["examples"]], rule["settles"]) == ([7, 299_999], {"latest": "2204-03-14"})


def test_a_rule_holds_for_its_path_and_the_lines_offered_lift_it(datenorm, write):
    write("in/orders/late.csv", {"booked": [*GOOD, "14 Mar 2204"]})
    write("in/orders/renamed.csv", {"made": GOOD})
    write("in/people.csv", {"born": ["14 Mar 2204"]})
    rules = '[[rule]]\npath = "orders"\ncolumn = "booked"\nrequired = true\nlatest = 2030-12-31\n'
    Path("datenorm.toml").write_text(rules)
    assert outcomes(datenorm("check", "in", "--json")) == ["rejected", "rejected", "passed"]
    offered = [line for line in datenorm("check", "in").out.splitlines() if line.startswith(" " * 6)]
    Path("datenorm.toml").write_text(rules + textwrap.dedent("\n".join(offered)))
    assert datenorm("check", "in").code == 0


def test_the_limit_and_unreadable_files(datenorm, write):
    write("t.csv", {"booked": [*GOOD, "31 Feb 2021"]})
    done = datenorm("check", "t.csv")
    assert (done.code, "over the limit" in done.out) == (3, True)
    assert datenorm("check", "t.csv", "--max-unresolved", 0.5).code == 0
    assert datenorm("check", "t.csv", "gone.csv").code == 1


def test_drift_counts_against_an_output_folder_and_nothing_is_written(datenorm, write):
    write("in/t_2021-03-02.csv", {"booked": ["25/02/2021", "26/02/2021"]})
    datenorm("clean", "in")
    write("in/t_2021-03-01.csv", {"booked": ["02/25/2021", "02/26/2021"]})
    Path("cleaned.datenorm/_lock").unlink()
    before = snapshot()
    assert datenorm("check", "in").code == 0
    assert outcomes(datenorm("check", "in", "-o", "cleaned", *BOUNDS[2:], "--json")) == ["rejected", "passed"]
    assert "drift: column 'booked' is MDY" in datenorm("check", "in/t_2021-03-01.csv", "-o", "cleaned").out
    assert "has no earlier files" in datenorm("check", "in", "-o", "typo").err
    assert snapshot() == before
    assert outcomes(datenorm("clean", "in", "--quarantine", "--json")) == ["quarantined", "unchanged"]


def test_a_folder_of_release_0_1_0_is_compared_with_as_it_lies(datenorm):
    shutil.copytree(Path(__file__).parents[1] / "lake/datasets/written_by_0.1.0", ".", dirs_exist_ok=True)
    header, rows = Path("in/t_2021-04-01.csv").read_text().split("\n", 1)
    Path("in/t_2021-03-31.csv").write_text(f"{header}_new\n{rows}")
    before = snapshot()
    done = datenorm("check", "in/t_2021-03-31.csv", "-o", "out", "--json")
    assert (done.code, done.err, {each["kind"] for each in done.json["files"][0]["drift"]}) == (3, "", {"header"})
    assert snapshot() == before


def test_quarantine_follows_the_rules_as_they_change(datenorm, write):
    write("t.csv", {"booked": [*GOOD, "14 Mar 2204"]})
    done = datenorm("clean", "t.csv", "--quarantine", *BOUNDS)
    assert (done.code, Path("cleaned/t.csv").exists()) == (3, False)
    records = Path("cleaned.datenorm/_quarantine/_datenorm/t.csv")
    assert json.loads((records / "report.json").read_text())["verdict"] == "broken_rule"
    for text in (done.out, (records / "report.html").read_text()):
        assert "after latest = 2021-06-15" in text
        assert "--latest 2204-03-14" in text
    again = datenorm("clean", "t.csv", "--quarantine", *BOUNDS)
    assert (again.code, again.out) == (3, "t.csv: quarantined, breaks latest\n")
    assert outcomes(datenorm("clean", "t.csv", "--quarantine", "--latest", "2204-03-14", "--json")) == ["cleaned"]
    assert datenorm("clean", "t.csv", "--required", "other").code == 3
    assert datenorm("clean", "t.csv", "--required", "other").code == 3
    assert datenorm("clean", "t.csv").code == 0


def test_a_file_that_lacks_a_required_column_makes_no_other_drift(datenorm, write):
    write("in/t_1.csv", {"made": GOOD})
    write("in/t_2.csv", {"booked": GOOD})
    done = datenorm("clean", "in", "--quarantine", "--required", "booked", "--json")
    assert outcomes(done) == ["quarantined", "cleaned"]


def test_a_flag_that_contradicts_the_configuration_is_wrong_usage(datenorm, write):
    write("t.csv", {"booked": GOOD})
    Path("datenorm.toml").write_text("earliest = 2031-01-01")
    done = datenorm("check", "t.csv", *BOUNDS[2:])
    assert (done.code, "which is after latest" in done.err) == (2, True)
