"""With `spans`, a date column gains `<column>_last` in every kind of output."""

import datetime as dt
import json
from pathlib import Path

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm.lake import open_output
from tests.lake.files import clean, got, put

TEXTS = ["Dec 1776", "Feb 1848", "Dec 1899", "14 Mar 2021", "soon", ""]
ISO = ["1776-12", "1848-02", "1899-12", "2021-03-14", "", ""]
LAST = ["1776-12-31", "1848-02-29", "1899-12-31", "2021-03-14", "", ""]
DAYS = [dt.date.fromisoformat(each) if each else None for each in LAST]
IDS = list("abcdef")
SPANS = {"spans": True, "columns": ["made"], "max_unresolved": 1}


def lines(path):
    return [json.loads(line) for line in Path(path).read_text().splitlines()]


def table(suffix):
    path = Path(f"in/t.{suffix}")
    if suffix == "jsonl":
        put(path, "".join(json.dumps({"id": n, "made": text}) + "\n" for n, text in zip(IDS, TEXTS, strict=True)))
    elif suffix == "xlsx":
        book = openpyxl.Workbook()
        for row in [("id", "made"), *zip(IDS, TEXTS, strict=True)]:
            book.active.append(row)
        path.parent.mkdir()
        book.save(path)
    else:
        put(path, id=IDS, made=TEXTS)


@pytest.mark.parametrize(
    ("suffix", "to"),
    [(each, to) for each in ("csv", "parquet", "xlsx") for to in ("csv", "parquet")] + [("jsonl", "parquet")],
)
def test_every_conversion_has_the_last_day(suffix, to):
    table(suffix)
    clean(to=to, **SPANS)
    (output,) = Path("out").rglob(f"*.{to}")
    written = got(output)
    assert list(written) == ["id", "made", "made_last", "made_raw"]
    assert written["made_last"] == (LAST if to == "csv" else DAYS)
    assert to != "csv" or written["made"] == ISO


@pytest.mark.parametrize("raw", ["unresolved", "none"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_a_second_run_changes_nothing(suffix, raw):
    table(suffix)
    clean(raw=raw, **SPANS)
    clean("out", "again", spans=True, raw=raw)
    assert Path(f"again/t.{suffix}").read_bytes() == Path(f"out/t.{suffix}").read_bytes()


@pytest.mark.parametrize("before", ["7,", ""])
def test_a_second_run_knows_the_columns_with_no_header(before):
    put("in/t.csv", "".join(f"{before}{text}\n" for text in TEXTS[:5]))
    options = {"spans": True, "header": False, "delimiter": ",", "max_unresolved": 1}
    clean(columns=["column_2" if before else "column_1"], **options)
    assert Path("out/t.csv").read_text().splitlines()[3] == f"{before}2021-03-14,2021-03-14,"
    clean("out", "again", **options)
    assert Path("again/t.csv").read_bytes() == Path("out/t.csv").read_bytes()


def test_a_column_of_that_name_is_a_date_column_of_its_own():
    put("in/t.csv", seen=["2021-03-14", "2021-03-15"], seen_last=["14 Apr 2021", "15 Apr 2021"])
    clean(spans=True, raw="all")
    written = got("out/t.csv")
    assert written["seen_last"] == written["seen_last_last"] == ["2021-04-14", "2021-04-15"]
    assert written["seen_last_2"] == ["2021-03-14", "2021-03-15"]
    assert [open_output("out/t.csv").cell(name, 1)["raw"] for name in ("seen", "seen_last")] == [
        "2021-03-15",
        "15 Apr 2021",
    ]


NESTED = [
    {"work": {"made": "Dec 1776", "n": 1}, "shown": ["Feb 1848", "soon", None, "14 Mar 2021"]},
    {"work": {"made": "Dec 1899", "n": 2}, "shown": []},
    {"work": {"made": None, "n": 3}, "shown": ["Dec 1899"]},
]
FIELDS = SPANS | {"columns": ["work.made", "shown[]"]}


def test_json_lines_gain_a_sibling():
    put("in/t.jsonl", "".join(json.dumps(row) + "\n" for row in NESTED))
    clean(**FIELDS)
    rows = lines("out/t.jsonl")
    assert [row["work"].get("made_last") for row in rows] == ["1776-12-31", "1899-12-31", None]
    assert [row.get("shown_last") for row in rows] == [["1848-02-29", None, None, "2021-03-14"], None, ["1899-12-31"]]
    assert rows[0]["shown_raw"] == ["Feb 1848", "soon", None, None]
    clean("out", "again", spans=True)
    assert lines("again/t.jsonl") == rows


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_nested_parquet_gains_a_sibling(suffix):
    put("in/t.jsonl", "".join(json.dumps(row) + "\n" for row in NESTED))
    pq.write_table(pa.Table.from_pylist(NESTED), "in/t.parquet")
    clean(f"in/t.{suffix}", to="parquet", **FIELDS)
    written = got("out/t.parquet")
    assert [each["made_last"] for each in written["work"]] == [DAYS[0], DAYS[2], None]
    assert written["shown_last"] == [[DAYS[1], None, None, DAYS[3]], [], [DAYS[2]]]
    assert pl.read_parquet("out/t.parquet").schema["shown_last"] == pl.List(pl.Date)
    clean("in/t.parquet", "text", to="csv", **FIELDS)
    assert json.loads(got("text/t.csv")["work"][0])["made_last"] == LAST[0]
    assert json.loads(got("text/t.csv")["shown_last"][2]) == [LAST[2]]


@pytest.mark.parametrize("make", [pa.table, pl.DataFrame, pd.DataFrame])
def test_frames_and_rules_have_it_whatever_the_batch(make):
    frame = make({"made": TEXTS})
    rules = datenorm.fit(frame, **SPANS)
    for cleaned in (datenorm.clean_frame(frame, **SPANS), rules.apply(frame)):
        assert pa.table(cleaned)["made_last"].cast(pa.date32()).to_pylist() == DAYS
    assert pa.table(rules.apply(frame[:0])).schema.names == ["made", "made_last", "made_raw"]
    assert rules.schema().field("made_last").type == pa.date32()
