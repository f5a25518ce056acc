import datetime as dt
import json
from pathlib import Path

import duckdb
import pandas as pd
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import datenorm
from datenorm import lake
from datenorm.model import load_model
from tests.lake.files import ISO, NAMED, OPEN, clean, dated, got, put, snapshot

MESSY = [*NAMED, "March 2021", "n/a", " ", "31 Feb 2021", "soon", "16 Mar 2021 (USA)"]


@pytest.mark.parametrize(
    ("raw", "kept"),
    [
        ("unresolved", ["", "", "March 2021", "n/a", "", "31 Feb 2021", "soon", "16 Mar 2021 (USA)"]),
        ("all", [cell.strip() for cell in MESSY]),
        ("none", None),
    ],
)
def test_raw_keeps_what_the_value_does_not(raw, kept):
    dated("in/t.csv", MESSY)
    assert clean(raw=raw).exit_code == 3
    assert got("out/t.csv")["d"] == [*ISO, "2021-03", "", "", "", "", "2021-03-16"]
    assert got("out/t.csv").get("d_raw") == kept


def test_a_typed_column_keeps_the_offsets_that_it_drops():
    cells = ["2021-03-14T10:00:00Z", "2021-03-14T10:00:00+01:00", "2021-03-14 10:00"]
    dated("in/t.parquet", cells)
    clean()
    table = pq.read_table("out/t.parquet")
    assert table["d"].type == pa.timestamp("us", "UTC")
    assert [value and value.hour for value in table["d"].to_pylist()] == [10, 9, None]
    assert table["d_raw"].to_pylist() == [None, *cells[1:]]


def test_a_column_named_raw_is_not_overwritten():
    put("in/t.csv", d=NAMED, d_raw=["1 May 2020", "mine"])
    clean()
    assert got("out/t.csv") == {"d": ISO, "d_raw": ["1 May 2020", "mine"], "d_raw_2": ["", ""]}


@pytest.mark.parametrize(
    "content",
    [
        "n,d\n" + "".join(f"r,{cell}\n" for cell in MESSY),
        "n,d\n" + "".join(f"r,{cell}\n" for cell in OPEN),
        "d,d_raw\n14 Mar 2021,mine\n15 Mar 2021,mine too\n",
        "d,d\n14 Mar 2021,1 May 2020\nMarch 2021,May 2020\n",
        "n,,x\nr,14 Mar 2021,1\nr,March 2021,2\nr,15 Mar 2021,3\n",
        "d\nMarch 2010\nNovember 2010\nDecember 2011\n",
        "1,14 Mar 2021,a\n2,15 Mar 2021,b\n3,March 2021,c\n4,31 Feb 2021,d\n",
        "1,14 Mar 2021,1 May 2020\n2,15 Mar 2021,2 May 2020\n",
        "1,14 Mar 2021,,a\n2,15 Mar 2021,,b\n3,n/a,,c\n4,March 2021,,d\n",
        "1,04/11/2019,a\n2,05/08/2017,b\n",
    ],
)
@pytest.mark.parametrize("to", [None, "parquet"])
def test_cleaning_an_output_again_changes_nothing(content, to):
    put("in/t.csv", content)
    [first] = clean(to=to).files
    [second] = clean("out", "again").files
    assert first.report["columns"]
    assert Path(second.output).read_bytes() == Path(first.output).read_bytes()


CELLS = st.sampled_from([*MESSY, *OPEN, "2021-03-14T10:00:00.5+01:00", "1402/07/19", "2010-11", ""]) | st.text(
    st.characters(exclude_categories=["Cs", "Cc"]), max_size=8
)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(CELLS, min_size=1, max_size=8))
def test_no_cell_is_lost_and_a_second_cleaning_changes_nothing(cells):
    dated("in/t.csv", cells)
    for source, target in (("in", "out"), ("out", "again")):
        clean(source, target, columns=["d"], force=True, header=1, delimiter=",")
    output = got("out/t.csv")
    for cell, value, raw in zip(cells, output["d"], output.get("d_raw", cells), strict=True):
        assert "d_raw" in output or value == cell
        assert raw == cell or (not raw and (value or not cell.strip()))
    assert got("again/t.csv") == output


def test_partition_folders_stay_and_add_no_column():
    dated("in/store=007/month=03/part-0.parquet", NAMED)
    clean()
    assert pq.read_schema("out/store=007/month=03/part-0.parquet").names == ["n", "d", "d_raw"]
    assert Path("out.datenorm/store=007/month=03/part-0.parquet/report.json").exists()


def test_each_reader_takes_an_output_folder_for_one_table():
    dated("in/store=1/part-0.parquet", NAMED)
    dated("in/store=2/part-0.parquet", pa.nulls(2, pa.string()))
    dated("in/store=3/part-0.parquet", OPEN)
    clean(quarantine=True)
    expected = [dt.date(2021, 3, 14), dt.date(2021, 3, 15), None, None]
    assert ds.dataset("out", partitioning="hive").to_table()["d"].to_pylist() == expected
    assert pd.read_parquet("out")["d"].tolist() == expected
    assert [day for (day,) in duckdb.sql("SELECT d FROM 'out/[!_]*/**/*.parquet' ORDER BY d").fetchall()] == expected


def test_duckdb_reads_a_flat_folder():
    for part in range(2):
        dated(f"in/part-{part}.csv", NAMED)
    clean()
    assert duckdb.sql("SELECT count(*), max(d) FROM 'out/**/*.csv'").fetchall() == [(4, dt.date(2021, 3, 15))]


def test_every_cell_joins_to_its_attention():
    put("in/t.csv", a=NAMED, b=[NAMED[0], "2021/03/15"])
    clean()
    sidecars = Path("out.datenorm/t.csv")
    cells, attention = (pq.read_table(sidecars / f"{name}.parquet") for name in ("cells", "attention"))
    assert cells.schema.names == ["row", "column", "status", "reason", "confidence", "reading_id"]
    assert cells.select(["row", "column", "status"]).to_pydict() == {
        "row": [0, 1, 0, 1],
        "column": list("aabb"),
        "status": ["ok"] * 4,
    }
    assert set(cells["reading_id"].to_pylist()) <= set(attention["reading_id"].to_pylist())
    assert attention.group_by(["reading_id", "field", "edge"]).aggregate([]).num_rows == attention.num_rows
    for name in ("cells", "attention"):
        assert pq.read_metadata(sidecars / f"{name}.parquet").metadata[b"datenorm.format_version"] == b"1"


def test_the_report_counts_and_explains():
    dated("in/t.csv", [*NAMED, *OPEN, "1 May 2021", ""])
    [file] = clean().files
    report = json.loads(Path(file.sidecars, "report.json").read_bytes())
    assert report == file.report
    assert (report["verdict"], report["rows"], report["model"]["hash"]) == ("over_limit", 6, load_model().hash)
    [column] = report["columns"]
    assert column["counts"] == {"ok": 3, "partial": 0, "empty": 1, "ambiguous": 2, "invalid": 0, "not_a_date": 0}
    assert (column["first"], column["last"], column["unresolved_share"]) == ("2021-03-14", "2021-05-01", 0.4)
    assert sum(count for _, count in column["histogram"]["bins"]) == 3
    assert [(each["text"], each["iso"]) for each in column["layouts"][0]["examples"]] == list(
        zip(NAMED, ISO, strict=True)
    )
    [cause] = column["causes"]
    assert (cause["reason"], cause["remedy"], cause["count"]) == ("open_order", "order", 2)
    choices = {each["iso"]: each["settles"] for each in cause["examples"][0]["alternatives"]}
    assert choices == {"2019-11-04": {"order": "DMY"}, "2019-04-11": {"order": "MDY"}}


def test_the_report_stays_small_whatever_the_cells():
    dated("in/t.csv", ["0001-01-01", "9999-12-31", *(f"{'x' * 5000}{n}" for n in range(500))])
    clean(columns=["d"])
    assert Path("out.datenorm/t.csv/report.json").stat().st_size < 10_000


@pytest.mark.parametrize("content", ["\n", "n,d\n"])
def test_a_file_with_no_rows_is_copied(content):
    put("in/t.csv", content)
    assert clean("in/t.csv").exit_code == 0
    assert Path("out/t.csv").read_text() == content


@pytest.mark.parametrize("name", ["t.csv", "t.parquet"])
def test_a_cell_is_found_again_from_the_output(name):
    source = dated(f"in/deep/{name}", [*NAMED, "soon"])
    clean()
    cleaned = lake.open_output(f"out/deep/{name}")
    assert cleaned.cell("d", 1).items() >= {"status": "ok", "value": ISO[1], "raw": None, "text": NAMED[1]}.items()
    source.unlink()
    assert cleaned.cell("d", 1)["text"] is None
    assert cleaned.cell("d", 2).items() >= {"status": "not_a_date", "value": None, "text": "soon"}.items()
    with pytest.raises(datenorm.UsageError, match="no row 3"):
        cleaned.cell("d", 3)


def test_a_survey_writes_nothing_and_reports_what_a_run_does():
    dated("in/t.csv", MESSY)
    before = snapshot(".")
    [surveyed] = lake.survey("in", model=load_model()).files
    assert snapshot(".") == before
    assert surveyed.report["columns"] == clean().files[0].report["columns"]


def test_each_date_stays_in_its_row_when_the_two_passes_cut_other_batches():
    days = [dt.date(2000, 1, 1) + dt.timedelta(row % 9000) for row in range(100_000)]
    put("in/t.parquet", wide=[f"{row:x>500}" for row in range(len(days))], d=[f"{day:%d %b %Y}" for day in days])
    clean()
    assert pq.read_table("out/t.parquet", columns=["d"])["d"].to_pylist() == days
