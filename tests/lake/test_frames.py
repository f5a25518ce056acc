import datetime as dt

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datenorm
from tests.lake.files import NAMED, OPEN, clean, got, put

COLUMNS = {"id": [20210101, 20210102, 20210103], "d": [*NAMED, "soon"], "tags": [["a"], [], None]}


@pytest.mark.parametrize("make", [pa.table, pa.record_batch, pl.DataFrame, pd.DataFrame])
def test_a_frame_comes_back_as_a_file_would(make):
    frame = make(COLUMNS)
    cleaned = datenorm.clean_frame(frame)
    assert type(cleaned) is type(frame)
    assert pa.table(frame).to_pydict() == COLUMNS
    put("in/t.parquet", **COLUMNS)
    clean()
    table = pa.table(cleaned)
    assert table.set_column(1, "d", table["d"].cast(pa.date32())).to_pydict() == got("out/t.parquet")


def test_pandas_keeps_its_index_and_odd_columns():
    frame = pd.DataFrame([[NAMED[0], object(), NAMED[1]], [NAMED[1], 1, NAMED[0]]], index=[7, 7], columns=[0, "x", 0])
    cleaned = datenorm.clean_frame(frame)
    assert (list(cleaned.columns), list(cleaned.index)) == ([0, "x", 0, "0_raw", "0_2_raw"], [7, 7])
    assert cleaned.iloc[0, 2] == pd.Timestamp("2021-03-15")
    assert cleaned["x"].equals(frame["x"])
    assert datenorm.clean_frame(cleaned).equals(cleaned)


def test_columns_and_options_are_taken():
    cleaned = datenorm.clean_frame(pl.DataFrame({"a": OPEN, "b": NAMED}), ["a"], order="MDY")
    assert cleaned.row(0) == (dt.date(2019, 4, 11), NAMED[0], None)


def test_a_frame_with_no_rows_keeps_a_named_column():
    cleaned = datenorm.clean_frame(pa.table({"d": pa.array([], pa.string())}), ["d"])
    assert cleaned.schema == pa.schema({"d": pa.date32(), "d_raw": pa.string()})


@pytest.mark.parametrize(
    ("frame", "columns", "message"),
    [
        (NAMED, None, "not a list"),
        (pa.table(COLUMNS), ["x"], "no column 'x'"),
        (pa.table(COLUMNS), ["tags"], "holds list"),
    ],
)
def test_wrong_usage_is_named(frame, columns, message):
    with pytest.raises(datenorm.UsageError, match=message):
        datenorm.clean_frame(frame, columns)
