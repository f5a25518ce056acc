import datetime as dt
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import datenorm

COLUMN = ["14 Mar 2021", None, "junk", "April 2021"]
DATES = [dt.date(2021, 3, 14), None, None, dt.date(2021, 4, 1)]


def test_a_list_gives_a_list():
    assert datenorm.normalize(COLUMN).values == DATES
    assert datenorm.normalize(iter(COLUMN)).values == DATES


def test_numpy_gives_datetime64():
    assert datenorm.normalize(np.array(COLUMN, object)).values.tolist() == DATES
    assert datenorm.normalize(np.array(["14 Mar 2021"])).values.dtype == "M8[D]"


@pytest.mark.parametrize("dtype", [object, "str", "category"])
def test_pandas_keeps_its_index_and_name(dtype):
    values = datenorm.normalize(pd.Series(COLUMN, list("abcd"), dtype, "when")).values
    assert (values.name, list(values.index), values.dt.month["d"], values.isna().sum()) == ("when", list("abcd"), 4, 2)


def test_polars_keeps_its_name():
    values = datenorm.normalize(pl.Series("when", COLUMN)).values
    assert (values.name, values.dtype, values.to_list()) == ("when", pl.Date, DATES)


@pytest.mark.parametrize("kind", [pa.string(), pa.large_string(), pa.string_view(), pa.binary()])
def test_arrow_gives_arrow(kind):
    array = pa.array(["skipped", *COLUMN], kind)[1:]
    assert datenorm.normalize(array).values == pa.array(DATES)
    assert datenorm.normalize(pa.chunked_array([array[:1], array[1:]])).values == pa.chunked_array([DATES])


def test_times_give_timestamps_and_zones_give_utc():
    assert datenorm.normalize(["2021-03-14 16:07", "2021-03-15"]).values == [
        dt.datetime(2021, 3, 14, 16, 7),
        dt.datetime(2021, 3, 15),
    ]
    assert datenorm.normalize(["2021-03-14T16:07+01:00", ""]).values == [
        dt.datetime(2021, 3, 14, 15, 7, tzinfo=dt.UTC),
        None,
    ]


def test_the_ends_of_the_calendar_keep_their_instants():
    column = ["9999-12-31T23:59:59-08:00", "0001-01-01T00:00:00+01:00"]
    assert datenorm.normalize(column).values == [dt.datetime.fromisoformat(text) for text in column]


def test_a_spreadsheet_s_mixed_column():
    column = [
        dt.date(2021, 3, 14),
        "15 Mar 2021",
        44271,
        float("nan"),
        pd.NaT,
        dt.datetime(2021, 3, 17, 9),
        "\ud800",
        [1],
    ]
    found = datenorm.normalize(column).to_arrow()["iso"].to_pylist()
    assert found == ["2021-03-14", "2021-03-15", "2021-03-16", None, None, "2021-03-17T09:00:00", None, None]


def test_floats_as_pandas_makes_them():
    found = datenorm.normalize(pd.Series([1615738020250, None])).to_arrow()["iso"].to_pylist()
    assert found == ["2021-03-14T16:07:00.250+00:00", None]


def test_a_float_that_has_lost_its_last_digit_is_no_date():
    assert datenorm.normalize(pa.array([20210403.0, 20210415.0], pa.float32())).values.null_count == 2
    assert datenorm.normalize(pa.array([44269], pa.float32())).values.to_pylist() == [dt.date(2021, 3, 14)]


def test_the_name_of_a_series_is_a_hint():
    assert datenorm.normalize(pl.Series("birthday", ["Jun 15, 33"])).values[0] == dt.date(1933, 6, 15)


@pytest.mark.parametrize("column", [[], [None], pa.chunked_array([], pa.string())])
def test_nothing_gives_nothing(column):
    table = datenorm.normalize(column).to_arrow()
    assert (table.column_names, len(table)) == (
        ["iso", "status", "reason", "confidence", "reading_id", "last"],
        len(column),
    )


@pytest.mark.parametrize(
    "options",
    [
        {"order": "dmy"},
        {"locale": "xx-YY"},
        {"calendar": "mayan"},
        {"timezone": "Mars/Base"},
        {"century_start": 50},
        {"numbers": "julian"},
    ],
)
def test_a_bad_option_names_itself_and_its_value(options):
    [(name, value)] = options.items()
    with pytest.raises(datenorm.UsageError, match=f"{name} is {value!r}: use"):
        datenorm.normalize(COLUMN, **options)


@pytest.mark.parametrize("values", ["14 Mar 2021", pd.DataFrame({"a": COLUMN}), 7])
def test_only_one_column_is_taken(values):
    with pytest.raises(datenorm.UsageError, match="one column"):
        datenorm.normalize(values)


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(datenorm.ModelError, match=str(tmp_path)):
        datenorm.normalize(COLUMN, model=tmp_path)


def test_reading_loads_no_heavy_framework():
    code = "import datenorm, sys; datenorm.normalize(['14 Mar 2021']); "
    code += "print({'mlflow', 'prefect', 'tensorflow'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "set()\n"
