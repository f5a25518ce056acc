import datetime as dt
import itertools
import json
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm.lake.datasets.decisions import decide_datasets
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.discovery import findings
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.paths import dataset_pattern, matches, series_glob
from datenorm.lake.storage.place import Place
from tests.lake.files import DAY_FIRST, MONTH_FIRST, NAMED, OPEN, clean, dated, got, outcomes, put

TIMED = ["14 Mar 2021 10:30", "15 Mar 2021 11:00"]
HEX = ["3f2a9c1e-0b7d-4e55-9a10-77c2d1e0ab34", "aaaa9c1e-1111-4e55-bbbb-77c2d1e0ffff"]


@pytest.mark.parametrize(
    ("first", "second", "lends"),
    [
        ("sales_2021-02-25.csv", "sales_2021-03-04.csv", True),
        ("sales_20210225T101500.csv", "sales_20210304T235959.csv", True),
        ("sales_25-02-2021.csv", "sales_04-03-2021.csv", True),
        ("2021/02/25/sales.csv", "2021/03/04/sales.csv", True),
        ("sales_2020.csv", "sales_2021.csv", True),
        ("sales_2020Q4.csv", "sales_2021Q1.csv", True),
        ("year=2021/month=2/a.csv", "year=2020/month=11/a.csv", True),
        ("sold=2021-02-25/a.csv", "sold=2021-03-04/a.csv", True),
        ("store=7/dt=2021-02-25/part-0.csv", "store=7/dt=2021-03-04/part-12.csv", True),
        ("store_7_2021-02-25.csv", "store_7_2021-03-04.csv", True),
        (f"part-00000-{HEX[0]}-c000.snappy.parquet", f"part-00001-{HEX[1]}-c000.snappy.parquet", True),
        ("data_0.parquet", "data_1.parquet", True),
        ("store=007/a.csv", "store=008/a.csv", False),
        ("store=2020/a.csv", "store=2021/a.csv", False),
        ("store_2020.csv", "store_2021.csv", False),
        ("store_7_2021-02-25.csv", "store_8_2021-03-04.csv", False),
        ("007.csv", "008.csv", False),
        ("department_1.csv", "department_2.csv", False),
        (f"{HEX[0]}/a.csv", f"{HEX[1]}/a.csv", False),
    ],
)
def test_paths_lend_only_across_dates_and_part_numbers(first, second, lends):
    assert dataset_pattern(first) == dataset_pattern(second)
    assert (series_glob(first) == series_glob(second)) is lends
    assert matches(series_glob(second), first) is lends


def test_a_later_run_borrows_from_a_file_that_is_gone():
    dated("in/s_2021-02-25.csv", DAY_FIRST)
    clean()
    Path("in/s_2021-02-25.csv").unlink()
    dated("in/s_2021-03-04.csv", OPEN)
    [file] = clean().files
    assert got(file.output)["d"] == ["2019-11-04", "2017-08-05"]
    assert file.report["columns"][0]["reasons"] == {"dataset": 2}


@pytest.mark.parametrize("other", ["store=008/a.csv", "store=007/b.csv"])
def test_another_store_or_table_borrows_nothing(other):
    dated("in/store=007/a.csv", DAY_FIRST)
    dated(f"in/{other}", OPEN)
    clean()
    assert got(f"out/{other}")["d"] == ["", ""]


def test_the_outputs_are_the_same_in_one_run_or_in_several_in_any_order():
    files = {"part-0.parquet": OPEN, "part-1.parquet": DAY_FIRST, "part-2.parquet": pa.nulls(2, pa.string())}
    for name, cells in files.items():
        dated(f"all/{name}", cells)
    clean("all", "once")
    assert len({str(pq.read_schema(f"once/{name}")) for name in files}) == 1
    for number, names in enumerate(itertools.permutations(files)):
        for name in names:
            dated(f"in{number}/{name}", files[name])
            clean(f"in{number}", f"out{number}")
        assert all(Path(f"out{number}", name).read_bytes() == Path("once", name).read_bytes() for name in files)


def test_new_evidence_redoes_only_the_files_with_unresolved_cells():
    dated("in/part-0.csv", [*OPEN, "soon"])
    dated("in/part-1.csv", NAMED)
    clean()
    dated("in/part-2.csv", DAY_FIRST)
    assert list(outcomes(clean()).values()) == ["cleaned", "unchanged", "cleaned"]
    dated("in/part-3.csv", DAY_FIRST)
    assert list(outcomes(clean()).values()) == ["unchanged", "unchanged", "unchanged", "cleaned"]


def test_proofs_both_ways_lend_nothing_and_the_flip_is_drift():
    for number, cells in enumerate([DAY_FIRST, MONTH_FIRST, OPEN]):
        dated(f"in/part-{number}.csv", cells)
    first, flipped, undecided = clean().files
    assert (first.drift, undecided.unresolved) == ([], 2)
    assert [(each["kind"], each["settles"]) for each in flipped.drift] == [("order", {"order": "MDY"})]
    assert got(flipped.output)["d"] == got(first.output)["d"]


def test_one_run_takes_the_widest_type():
    dated("in/part-0.parquet", NAMED)
    dated("in/part-1.parquet", TIMED)
    assert [pq.read_schema(file.output).field("d").type for file in clean().files] == [pa.timestamp("us")] * 2


@pytest.mark.parametrize("names", [("part-0.csv", "part-0.csv"), ("berlin.csv", "leeds.csv")])
def test_partitions_share_types_and_date_columns_but_not_order(names):
    put(f"in/vendor=de/{names[0]}", d=DAY_FIRST, paid=[""] * 4)
    put(f"in/vendor=uk/{names[1]}", d=[f"{cell} 10:30" for cell in OPEN], paid=NAMED)
    put(f"in/vendor=us/{names[1]}", d=["02/25/2021 10:30"], paid=NAMED[:1])
    de, uk, us = clean(to="parquet").files
    assert pq.read_schema(de.output) == pq.read_schema(uk.output) == pq.read_schema(us.output)
    assert pq.read_schema(de.output).types[:2] == [pa.timestamp("us"), pa.date32()]
    assert (de.unresolved, uk.unresolved, us.drift) == (0, 2, [])


def test_a_decision_names_the_other_file_that_proves_most():
    for day, cells in enumerate([DAY_FIRST[:1], DAY_FIRST, OPEN], 1):
        dated(f"in/dt=2021-04-0{day}/t.csv", cells)
    ledger = Ledger.read(Place.of(Path(clean().files[0].sidecars).parents[1] / "_ledger.json"), pytest.fail)
    decisions = decide_datasets(ledger, dict.fromkeys(ledger, Settings()))
    assert [each.proof_sources for each in decisions.values()] == [{"d": f"dt=2021-04-0{day}/t.csv"} for day in "212"]


def test_a_published_type_stays_until_the_user_widens_it():
    dated("in/part-0.parquet", NAMED)
    clean()
    dated("in/part-1.parquet", TIMED)
    later = clean().files[1]
    assert [each["settles"] for each in later.drift] == [{"type": "timestamp"}]
    assert (got(later.output)["d"][0], got(later.output)["d_raw"]) == (dt.date(2021, 3, 14), TIMED)
    assert set(outcomes(clean()).values()) == {"unchanged"}
    put("datenorm.toml", '[[rule]]\ncolumn = "d"\ntype = "timestamp"\n')
    assert [(file.drift, file.report["columns"][0]["type"]) for file in clean().files] == [([], "timestamp")] * 2


def test_a_date_column_that_earlier_outputs_have_unread_is_drift():
    clean(dated("in/part-0.parquet", pa.nulls(2, pa.string())))
    [later] = clean(dated("in/part-1.parquet", NAMED)).files
    assert [each["kind"] for each in later.drift] == ["type"]


def test_a_vanished_column_is_drift_until_it_is_allowed():
    put("in/part-0.csv", a=["x", "y"], b=["x", "y"], d=NAMED)
    put("in/part-1.csv", a=["x", "y"], b=["x", "y"])
    put("in/part-2.csv", other=["x", "y"], table=NAMED)
    run = clean(quarantine=True)
    assert [[each["column"] for each in file.drift] for file in run.files] == [[], ["d"], []]
    put("datenorm.toml", '[[rule]]\npath = "part-1.csv"\nallow_drift = true\n')
    assert list(outcomes(clean(quarantine=True)).values()) == ["unchanged", "cleaned", "unchanged"]


@pytest.mark.parametrize(("dates", "notes"), [(1, 3), (8, 100)])
def test_dates_in_one_file_do_not_take_over_a_column_of_notes(dates, notes):
    dated("in/part-0.csv", NAMED[:1] * dates)
    dated("in/part-1.csv", ["call back"] * notes)
    reports = [file.report for file in clean().files]
    assert [(each["columns"], len(each["near_misses"])) for each in reports] == [([], 1), ([], 0)]


def test_a_date_column_stays_one_in_a_file_where_it_is_junk():
    dated("in/part-0.csv", NAMED * 3)
    dated("in/part-1.csv", ["oops"] * 40)
    junk = clean().files[1]
    assert (junk.over_limit, got(junk.output)["d_raw"]) == (True, ["oops"] * 40)


def test_the_century_window_is_recorded_with_the_dataset():
    clean(dated("in/part-0.csv", NAMED))
    ledger = Path("out.datenorm/_ledger.json")
    stored = json.loads(ledger.read_bytes())
    stored["files"]["part-0.csv"]["year"] = 1985
    ledger.write_text(json.dumps(stored))
    clean(dated("in/part-1.csv", ["14 Mar 21", "15 Mar 21"]))
    assert got("out/part-1.csv")["d"] == ["1921-03-14", "1921-03-15"]


def test_a_project_can_be_moved():
    dated("old/in/part-0.csv", DAY_FIRST)
    clean("old/in", "old/out")
    shutil.copytree("old", "new")
    dated("new/in/part-1.csv", OPEN)
    assert [(file.outcome, file.unresolved) for file in clean("new/in", "new/out").files] == [
        ("unchanged", 0),
        ("cleaned", 0),
    ]


def test_a_quarantined_file_comes_out_when_its_dataset_proves_the_order(opened):
    dated("in/part-1.csv", OPEN)
    [file] = clean(quarantine=True).files
    assert (file.outcome, file.output, file.fresh) == ("quarantined", "out.datenorm/_quarantine/part-1.csv", True)
    assert Path("out.datenorm/_quarantine/_datenorm/part-1.csv/report.json").exists()
    assert not Path("out/part-1.csv").exists()
    opened.clear()
    assert [(each.outcome, each.fresh) for each in clean(quarantine=True).files] == [("quarantined", False)]
    assert opened == []
    dated("in/part-2.csv", DAY_FIRST)
    assert clean(quarantine=True).exit_code == 0
    assert got("out/part-1.csv")["d"][0] == "2019-11-04"
    assert not Path("out.datenorm/_quarantine").exists()


def test_a_quarantined_file_comes_out_when_its_order_is_stated():
    dated("in/part-0.csv", DAY_FIRST)
    dated("in/part-1.csv", MONTH_FIRST)
    flipped = clean(quarantine=True).files[1]
    assert flipped.outcome == "quarantined"
    put("datenorm.toml", f'[[rule]]\npath = "{flipped.report["dataset"]["file_glob"]}"\norder = "MDY"\n')
    assert list(outcomes(clean(quarantine=True)).values()) == ["unchanged", "cleaned"]


def test_a_quarantined_file_that_is_thrown_away_is_forgotten():
    for number, cells in enumerate([DAY_FIRST, MONTH_FIRST, OPEN]):
        dated(f"in/part-{number}.csv", cells)
    clean(quarantine=True)
    for name in ("in/part-1.csv", "out.datenorm/_quarantine/part-1.csv"):
        Path(name).unlink()
    assert outcomes(clean(quarantine=True)) == {"part-0.csv": "unchanged", "part-2.csv": "cleaned"}


def test_a_column_is_judged_again_only_if_other_files_could_settle_it(monkeypatch):
    judged, decide = [], findings.decide

    def spy(evidence, options, context):
        judged.append(context.path.rpartition("/")[2])
        return decide(evidence, options, context)

    monkeypatch.setattr(findings, "decide", spy)
    dated("in/part-0.csv", DAY_FIRST)
    dated("in/part-1.csv", OPEN)
    clean()
    assert judged == ["part-0.csv", "part-1.csv", "part-1.csv"]
    assert got("out/part-1.csv")["d"] == ["2019-11-04", "2017-08-05"]


def test_a_file_that_borrowed_its_order_is_redone_when_the_proof_goes():
    dated("in/part-0.csv", MONTH_FIRST)
    dated("in/part-1.csv", OPEN)
    assert not clean().files[1].unresolved
    dated("in/part-2.csv", MONTH_FIRST)
    assert [file.outcome for file in clean().files] == ["unchanged", "unchanged", "cleaned"]
    dated("in/part-0.csv", NAMED)
    dated("in/part-2.csv", NAMED)
    borrower = clean().files[1]
    assert (borrower.outcome, bool(borrower.unresolved)) == ("cleaned", True)
