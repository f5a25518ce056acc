"""Any split into batches gives the whole table's result, through every adapter."""

import datetime as dt
import pickle
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import datenorm
from datenorm.sklearn import DateNormalizer
from tests.rules.tables import DATES, orders

TABLE = orders()
ARGUMENTS = {"shipped": "shipped, country", "founded": "founded, year"}
# A cut that is drawn twice gives an empty batch.
SPLITS = st.lists(st.integers(0, len(TABLE)), max_size=5).map(
    lambda cuts: [TABLE.slice(first, end - first) for first, end in pairwise([0, *sorted(cuts), len(TABLE)])]
)


def through_arrow(rules, batches):
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(rules.apply, batches))


def through_pickle(rules, batches):
    return [pickle.loads(pickle.dumps(rules)).apply(batch) for batch in batches]


def through_a_reader(rules, batches):
    return [rules.apply(pa.concat_tables(batches).to_reader()).read_all()]


def through_pandas(rules, batches):
    return list(rules.apply(batch.to_pandas() for batch in batches))


def through_polars(rules, batches):
    return [rules.apply(pl.DataFrame(batch)) for batch in batches]


def through_a_lazy_frame(rules, batches):
    return [rules.apply(pl.concat(pl.LazyFrame(batch) for batch in batches)).collect(engine="streaming")]


def through_expressions(rules, batches):
    return [pl.LazyFrame(batch).select(map(rules.expr, DATES)).collect(engine="streaming") for batch in batches]


def through_duckdb(rules, batches):
    with duckdb.connect() as connection:
        for name in DATES:
            rules.register(connection, name)
        query = ", ".join(f"read_{name}({ARGUMENTS.get(name, name)}) AS {name}" for name in DATES)
        return [connection.from_arrow(batch).select(query).to_arrow_table() for batch in batches]


def through_dask(rules, batches):
    frame = dd.from_map(pa.Table.to_pandas, batches)
    return [frame.map_partitions(rules.apply, meta=rules.schema(frame)).compute(scheduler="threads")]


def through_sklearn(rules, batches):
    rules.save("rules.toml")
    fitted = DateNormalizer(raw="unresolved", max_unresolved=1, config="rules.toml").fit(TABLE[:1].to_pandas())
    return [fitted.transform(batch.to_pandas()) for batch in batches]


def assert_same(results, whole):
    tables = [
        pa.Table.from_pandas(each, preserve_index=False) if isinstance(each, pd.DataFrame) else pa.table(each)
        for each in results
    ]
    assert len({tuple(table.schema.types) for table in tables}) == 1
    found = pa.concat_tables(tables)
    assert found.column_names in (whole.column_names, DATES)
    expected = whole.select(found.column_names)
    assert found.cast(expected.schema).to_pydict() == expected.to_pydict()


@pytest.mark.parametrize("adapter", [each for name, each in globals().items() if name.startswith("through_")])
def test_any_split_gives_the_whole_table_s_result(adapter, rules, whole):
    @settings(max_examples=8)
    @given(SPLITS)
    def check(batches):
        assert_same(adapter(rules, batches), whole)

    check()


def test_each_row_alone_gives_the_same(rules, whole):
    assert_same([rules.apply(TABLE.slice(row, 1)) for row in range(len(TABLE))], whole)


@pytest.mark.skipif(not shutil.which("java"), reason="Spark needs Java")
def test_spark(rules, whole, monkeypatch):
    from pyspark.sql import SparkSession

    monkeypatch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
    monkeypatch.setenv("PYSPARK_PYTHON", sys.executable)
    monkeypatch.setenv("PYTHONPATH", str(Path(datenorm.__file__).parent.parent))
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.driver.bindAddress", "127.0.0.1")
    with builder.config("spark.sql.session.timeZone", "America/Chicago").getOrCreate() as spark:
        frame = spark.createDataFrame(TABLE)
        for rows in (7, 50):
            spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", rows)
            cleaned = frame.repartition(3).mapInArrow(rules.apply, rules.schema(frame))
            assert_same([cleaned.toArrow().sort_by("id")], whole)
        assert frame.where("id < 0").mapInArrow(rules.apply, rules.schema(frame.schema)).count() == 0

        local = spark.createDataFrame(pa.table({"at": ["14 Mar 2021 02:30"]}))  # the session's zone lacks that time
        naive = datenorm.fit(local.toArrow())
        assert local.mapInArrow(naive.apply, naive.schema(local)).first().at == dt.datetime(2021, 3, 14, 2, 30)


def test_a_later_filter_sees_the_typed_column(rules, whole):
    recent = pl.col("ordered") > dt.date(2022, 1, 1)
    found = rules.apply(pl.LazyFrame(TABLE)).filter(recent).select("id").collect()
    assert found.equals(pl.DataFrame(whole).filter(recent).select("id"))


def test_dask_infers_the_schema_and_can_be_fitted_on(rules, whole):
    frame = dd.from_pandas(TABLE.to_pandas(), npartitions=3)
    assert datenorm.fit(frame) == rules
    assert_same([frame.map_partitions(rules.apply).compute()], whole)
    assert_same([rules.apply(frame).compute()], whole)


def test_duckdb_names_a_missing_argument(rules):
    with duckdb.connect() as connection:
        rules.register(connection, "shipped", "shipped_on")
        assert connection.sql("SELECT shipped_on('03/04/2021', 'US'), shipped_on(NULL, 'US')").fetchall()[0] == (
            dt.date(2021, 3, 4),
            None,
        )
        with pytest.raises(duckdb.Error, match=r"call shipped_on\(shipped, country\)"):
            connection.sql("SELECT shipped_on('03/04/2021')").fetchall()


def test_duckdb_takes_the_newer_rules():
    with duckdb.connect() as connection:
        for order, month in (("DMY", 4), ("MDY", 3)):
            datenorm.fit(["03/04/2021"], order=order).register(connection, "d")
            assert connection.sql("SELECT month(read_d('03/04/2021'))").fetchall() == [(month,)]


TRAINING = pd.DataFrame({"n": [1, 2, 3], "day": ["25/04/2021", "26/04/2021", "03/04/2021"]}, index=[7, 8, 9])


def day_of_month(frame):
    return frame["day"].dt.day.to_frame()


def test_a_pipeline_reads_one_row_as_it_did_in_training():
    pipeline = make_pipeline(DateNormalizer(), FunctionTransformer(day_of_month), LinearRegression())
    fitted = pickle.loads(pickle.dumps(clone(pipeline).fit(TRAINING, [25, 26, 3])))
    assert fitted.predict(TRAINING[2:]) == pytest.approx([3])


@pytest.mark.parametrize(
    "make", [pd.DataFrame, pl.DataFrame, lambda frame: pa.table(frame.to_dict("list")), pd.DataFrame.to_numpy]
)
@pytest.mark.parametrize(("output", "kind"), [("pandas", pd.DataFrame), ("polars", pl.DataFrame)])
def test_set_output_and_feature_names(make, output, kind):
    normalizer = DateNormalizer(raw="all").set_output(transform=output)
    found = normalizer.fit_transform(make(TRAINING))
    names = ["x0", "x1", "x1_raw"] if isinstance(make(TRAINING), np.ndarray) else ["n", "day", "day_raw"]
    assert isinstance(found, kind)
    assert list(found.columns) == list(normalizer.get_feature_names_out()) == names
    assert pa.types.is_temporal(pa.table(found)[names[1]].type)
    assert pa.table(found)[names[1]].cast(pa.date32())[2].as_py() == dt.date(2021, 4, 3)


@pytest.mark.parametrize("selected", ["day", ["day"]])
def test_in_a_column_transformer(selected):
    both = make_column_transformer((DateNormalizer(), selected), remainder="passthrough").set_output(transform="pandas")
    assert both.fit(TRAINING).transform(TRAINING[2:]).loc[9].tolist() == [pd.Timestamp("2021-04-03"), 3]


def test_an_array_in_a_column_transformer():
    both = make_column_transformer((DateNormalizer(raw="all"), [1])).set_output(transform="pandas")
    assert both.fit_transform(TRAINING.to_numpy()).iloc[2].to_dict() == {
        "datenormalizer__x1": pd.Timestamp("2021-04-03"),
        "datenormalizer__x1_raw": "03/04/2021",
    }


@pytest.mark.parametrize("row", [[{"day": "03/04/2021", "n": 3}], {"day": ["03/04/2021"], "n": [3]}])
def test_a_dict_is_matched_by_its_keys(row):
    normalizer = DateNormalizer().fit(TRAINING)
    assert normalizer.transform(row).to_dict("records") == [{"n": 3, "day": pd.Timestamp("2021-04-03")}]
    with pytest.raises(ValueError, match="the columns are"):
        normalizer.transform([{"other": "03/04/2021", "n": 3}])


def test_a_parameter_may_be_a_numpy_number_as_in_a_grid_search():
    normalizer = DateNormalizer(century_start=np.int64(1900), max_unresolved=np.float64(0.5)).fit(TRAINING)
    assert normalizer.transform([[1, "03/04/21"]])["day"].tolist() == [pd.Timestamp("1921-04-03")]


def test_the_transformer_refuses_other_columns():
    with pytest.raises(NotFittedError):
        DateNormalizer().transform(TRAINING)
    with pytest.raises(ValueError, match="in their order"):
        DateNormalizer().fit(TRAINING).transform(TRAINING[["day", "n"]])
