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
    cleaned = datenorm.clean_frame(frame, max_unresolved=0.5)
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


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({"columns": {"d": {"order": "MDY"}}}, "only names"), ({"to": "csv"}, "not an option"), ({"raw": "x"}, "raw is")],
)
def test_an_option_that_would_be_ignored_is_refused(arguments, message):
    with pytest.raises(datenorm.UsageError, match=message):
        datenorm.clean_frame(pa.table(COLUMNS), **arguments)


def test_config_raw_and_type_are_taken():
    put("mine.toml", '[[rule]]\ncolumn = "a"\norder = "MDY"\nraw = "all"\n[[rule]]\ncolumn = "b"\nraw = "none"')
    cleaned = datenorm.clean_frame(pl.DataFrame({"a": OPEN, "b": NAMED}), config="mine.toml", type="timestamp")
    assert cleaned.row(0, named=True) == {
        "a": dt.datetime(2019, 4, 11),
        "b": dt.datetime(2021, 3, 14),
        "a_raw": OPEN[0],
    }


@pytest.mark.filterwarnings("error")
def test_a_column_over_its_limit_warns():
    with pytest.warns(datenorm.UnresolvedWarning, match="column 'a': 2 of 2 cells .* limit of 5%.* State order"):
        datenorm.clean_frame(pa.table({"a": OPEN}))
    assert datenorm.clean_frame(pa.table({"a": OPEN}), max_unresolved=1)["a_raw"].to_pylist() == OPEN


@pytest.mark.parametrize("data_type", [pl.Categorical, pl.Enum(NAMED)])
def test_any_polars_type_passes_through(data_type):
    others = [
        pl.Series("category", ["a", None], pl.Categorical),
        pl.Series("enum", ["a", "b"], pl.Enum(["a", "b"])),
        pl.Series("wide", [2**100, None], pl.Int128),
        pl.Series("nested", [[2**100], None], pl.List(pl.Int128)),
        pl.Series("record", [{"a": 1}, None], pl.Struct({"a": pl.Int128})),
        pl.Series("bytes", [b"\xff", None]),
        pl.Series("time", [dt.time(1), None]),
        pl.Series("money", [1, 2], pl.Decimal(10, 2)),
        pl.Series("nothing", [None, None]),
    ]
    frame = pl.DataFrame([*others, pl.Series("object", [object(), 1], pl.Object), pl.Series("d", NAMED, data_type)])
    for cleaned in (datenorm.clean_frame(frame), datenorm.fit(frame).apply(frame)):
        assert cleaned["d"].to_list() == [dt.date(2021, 3, 14), dt.date(2021, 3, 15)]
        assert cleaned[:, : len(others)].equals(pl.DataFrame(others))
        assert cleaned["object"].to_list() == frame["object"].to_list()


def test_any_pandas_type_passes_through():
    others = {
        "category": pd.Categorical([1.5, None]),
        "mixed": pd.Categorical(["a", 1]),
        "period": pd.period_range("2021-01", periods=2, freq="M"),
        "interval": pd.interval_range(0, 2),
        "complex": [1j, 2j],
        "sparse": pd.arrays.SparseArray([0, 1]),
        "wide": [2**100, 1],
        "half": pd.Series([1, 2], dtype="float16"),
    }
    cleaned = datenorm.clean_frame(pd.DataFrame({**others, "d": pd.Categorical(NAMED)}))
    assert cleaned["d"][0] == pd.Timestamp("2021-03-14")
    assert cleaned[list(others)].equals(pd.DataFrame(others))
