import datetime as dt
import subprocess
import sys
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import datenorm
from datenorm import Rules, UnresolvedWarning, UsageError
from tests.rules.tables import DATES, SHIPPED, orders

DAY_FIRST = ["25/04/2021", "26/04/2021", "27/04/2021", "03/04/2021"]
APRIL_3 = dt.date(2021, 4, 3)


def answers(rules, cells):
    return [(cell["iso"], cell["status"]) for cell in rules.read(cells).to_arrow().to_pylist()]


def test_the_sample_table_needs_each_kind_of_decision(rules, whole):
    assert rules.columns == DATES
    assert whole["shipped"].to_pylist() == whole["paid_date"].to_pylist() == SHIPPED
    assert [day.year for day in whole["founded"].to_pylist()] == whole["year"].to_pylist()


@pytest.mark.parametrize(
    "make",
    [
        pa.Table.to_pandas,
        pl.DataFrame,
        pl.LazyFrame,
        lambda table: table.to_reader(7),
        lambda table: table.to_batches(50),
        lambda table: (batch.to_pandas() for batch in table.to_batches(11)),
        lambda table: duckdb.connect().from_arrow(table),
        lambda table: pl.LazyFrame(table).collect_batches(chunk_size=50),
        pyarrow.dataset.dataset,
        lambda table: pyarrow.dataset.dataset(table).scanner(),
    ],
)
def test_every_kind_of_table_gives_the_same_rules(make, rules):
    assert datenorm.fit(make(orders())) == rules


@pytest.mark.parametrize(
    "make", [list, np.array, pd.Series, pl.Series, pa.array, lambda cells: pa.chunked_array([cells])]
)
def test_a_column_comes_back_as_normalize_gives_it(make):
    rules = Rules.from_toml(str(datenorm.fit(make(DAY_FIRST))))
    found, expected = rules.apply(make(DAY_FIRST[3:])), datenorm.normalize(make(DAY_FIRST)).values[3:]
    assert (type(found), list(found)) == (type(expected), list(expected))
    assert len(rules.apply(make(DAY_FIRST)[:0])) == len(rules.read(make(DAY_FIRST)[:0]).to_arrow()) == 0


def test_a_stream_s_last_batch_is_evidence_and_its_types_may_change():
    batches = [pd.DataFrame({"d": cells}) for cells in ([np.nan], ["03/04/2021"], DAY_FIRST)]
    assert datenorm.fit(iter(batches)).apply(["03/04/2021"]) == [APRIL_3]


def test_the_chunks_of_a_pandas_reader_are_a_stream():
    pd.DataFrame({"d": DAY_FIRST}).to_csv("t.csv", index=False)
    with pd.read_csv("t.csv", chunksize=3) as first, pd.read_csv("t.csv", chunksize=3) as second:
        found = pd.concat(datenorm.fit(first).apply(second))
    assert found["d"].dt.day.tolist() == [25, 26, 27, 3]


@pytest.mark.parametrize("make", [lambda table: duckdb.connect().from_arrow(table), pyarrow.dataset.dataset])
def test_a_stream_with_a_schema_comes_back_as_a_reader(make, rules, whole):
    assert rules.apply(make(orders())).read_all().to_pydict() == whole.to_pydict()


@pytest.mark.parametrize("data_type", [pa.date32(), pa.timestamp("us"), pa.timestamp("us", "UTC")])
def test_a_named_column_that_is_typed_gets_rules(data_type):
    typed = pa.table({"d": pa.array([APRIL_3]).cast(data_type)})
    rules = datenorm.fit(typed, ["d"])
    assert rules.apply(typed)["d"] == rules.apply(pa.table({"d": ["3 Apr 2021"]}))["d"] == typed["d"]
    assert datenorm.fit(typed).columns == []


def test_a_stream_is_not_held_in_memory():
    held = []

    def stream():
        for _ in range(30):
            held.append(pa.total_allocated_bytes())
            yield pa.table({"d": pa.array(DAY_FIRST).take(np.arange(50_000) % 4)})

    assert datenorm.fit(stream()).apply(["03/04/2021"]) == [APRIL_3]
    assert max(held) - held[0] < 30 * 50_000 * 14 / 2


def test_new_layouts_are_read_and_contradictions_are_invalid():
    cells = ["04/25/2021", "1er mai 2021", "2021-05-02", "04-25-2021", "03-04-2021", "soon"]
    assert answers(datenorm.fit(DAY_FIRST), cells) == [
        (None, "invalid"),
        ("2021-05-01", "ok"),
        ("2021-05-02", "ok"),
        ("2021-04-25", "ok"),
        (None, "ambiguous"),
        (None, "not_a_date"),
    ]


@pytest.mark.parametrize(
    ("fitted", "against"),
    [
        (DAY_FIRST, "04/25/21"),
        (DAY_FIRST, "04/25/2021 16:07"),
        (["25.04.21", "26.04.21", "27.04.21", "28.04.21"], "04.25.21"),
        (["04/25/2021", "04/26/2021"], "25/04/2021"),
        (["2021-04-25"], "2021-25-04"),
        (["25042021", "26042021", "27042021"], "04252021"),
    ],
)
def test_a_batch_that_proves_another_order_changes_nothing(fitted, against):
    assert set(answers(datenorm.fit(fitted), [against] * 50)) == {(None, "invalid")}


def test_an_open_order_warns_and_stays_open():
    with pytest.warns(UnresolvedWarning, match="State order"):
        rules = datenorm.fit(["04/11/2019", "05/08/2017"])
    assert answers(rules, DAY_FIRST)[2:] == [("2021-04-27", "ok"), (None, "ambiguous")]


POOL = [*DAY_FIRST, "04/25/2021", "21.03.14", "14 Mar 68", "20210314", "12345678", "44269", "44269.5", "1615737600"]
POOL += ["2021-03", "2021-03-14T16:07Z", "2021-03-14 16:07", "Sun 03/04/22", "1400/01/15", "0", "n/a", "", None, "7"]


@pytest.mark.filterwarnings("ignore::datenorm.UnresolvedWarning")
@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(POOL), min_size=1, max_size=8),
    st.sampled_from([{}, {"numbers": "excel"}, {"timezone": "Asia/Tokyo"}, {"order": "MDY"}, {"calendar": "persian"}]),
)
def test_saved_rules_read_as_the_judge_did_and_each_cell_alone(cells, options):
    rules = Rules.from_toml(str(datenorm.fit(cells, **options)))
    assert rules.apply(cells) == datenorm.normalize(cells, **options).values
    assert rules.apply(POOL) == [rules.apply([cell])[0] for cell in POOL]
    assert answers(rules, POOL) == [answers(rules, [cell])[0] for cell in POOL]


def test_a_mixed_pandas_column_does_not_depend_on_its_batch():
    frame = pd.DataFrame({"d": ["14 Mar 2021", 44269.0, np.nan, pd.NA, pd.NaT]})
    rules = datenorm.fit(frame, ["d"], numbers="excel")
    assert rules.apply(frame).equals(pd.concat(rules.apply(frame[row : row + 1]) for row in range(5)))


def test_an_arrow_table_from_pandas_goes_back_as_dates(rules):
    table = pa.Table.from_pandas(orders().to_pandas().set_index("id"))
    assert rules.apply(table).to_pandas()["shipped"].to_dict() == dict(enumerate(SHIPPED))
    assert rules.apply(table.to_reader()).read_pandas()["shipped"].tolist() == SHIPPED


def test_the_schema_is_that_of_any_batch(rules, whole):
    table = orders()
    assert rules.schema(table.schema) == rules.apply(table[:0]).schema == whole.schema
    assert rules.schema(pl.LazyFrame(table)) == rules.apply(pl.DataFrame(table)).schema
    assert rules.schema(table.to_pandas()).dtypes.equals(rules.apply(table.to_pandas()).dtypes)
    assert datenorm.fit(pa.table({"d": DAY_FIRST})).schema() == pa.schema({"d": pa.date32(), "d_raw": pa.string()})


@pytest.mark.parametrize("rows", [slice(None), slice(2, 3), slice(118, 119), slice(0)])
@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_clean_with_saved_rules_gives_what_apply_gives(rules, rows, suffix):
    table = orders().append_column("note", [["14 Mar 2021"] * len(orders())])[rows]
    (pq.write_table if suffix == "parquet" else pyarrow.csv.write_csv)(table, f"t.{suffix}")
    rules.save("rules.toml")
    assert Rules.load("rules.toml") == rules
    [file] = datenorm.clean(f"t.{suffix}", "out", config="rules.toml", to="parquet").files
    expected = rules.apply(table)
    assert pq.read_table(file.output).cast(expected.schema).to_pydict() == expected.to_pydict()
    assert datenorm.clean_frame(table, config="rules.toml", max_unresolved=1).equals(expected)


def test_a_file_that_lacks_a_column_of_the_rules_fails(rules):
    rules.save("rules.toml")
    pq.write_table(orders().drop_columns("country"), "t.parquet")
    assert "need the column 'country'" in datenorm.clean("t.parquet", "out", config="rules.toml").files[0].error


def test_a_file_that_renamed_a_fitted_column_breaks_a_rule():
    datenorm.fit(pa.table({"paid": DAY_FIRST})).save("rules.toml")
    Path("renamed.csv").write_text("id,paid_on\n1,25/04/2021\n")
    Path("blank.csv").write_text("id,paid\n1,\n")
    [file] = datenorm.check("renamed.csv", config="rules.toml").files
    assert (file.outcome, [each["column"] for each in file.broken_rules]) == ("rejected", ["paid"])
    assert datenorm.clean("renamed.csv", "out", config="rules.toml").exit_code == 3
    assert datenorm.check("renamed.csv", config="rules.toml", required=False).exit_code == 0
    assert datenorm.check("blank.csv", config="rules.toml").exit_code == 0


def test_a_report_says_what_the_saved_rules_did():
    datenorm.fit(pa.table({"d": DAY_FIRST, "paid_date": [44269, 44270, 44290, 44300]})).save("rules.toml")
    Path("t.csv").write_text("d,paid_date\n03/04/2021,44289\n")
    summary = datenorm.clean("t.csv", "out", config="rules.toml").files[0].summary()
    assert "The saved rules give this order." in summary
    assert "Bare numbers are read as" in summary


def test_odd_names_options_and_corrections_survive_saving():
    name = 'a "b"\\\n\t日.*'
    Path("mine.toml").write_text('latest = 2030-01-01\n[[rule]]\ncorrections."Pi day" = "2021-03-14"')
    table = pl.DataFrame({name: ["03/04/21 16:07", "Pi day"]})
    rules = datenorm.fit(table, [name], config="mine.toml", order="MDY", century_start=1900, type="date", raw="none")
    rules.save("rules.toml")
    loaded = Rules.load("rules.toml")
    assert loaded == rules
    assert (
        loaded.apply(table).rows()
        == table.select(loaded.expr()).rows()
        == [(dt.date(1921, 3, 4),), (dt.date(2021, 3, 14),)]
    )


def test_format_1_opens_and_a_stated_key_outranks_it():
    text = """
        format_version = 1
        discover = false
        [[rule]]
        column = "d"
        {}
        [rule.decided]
        year = 2026
        type = "date"
        orders."/" = {{ orders = ["DMY"], alone = ["DMY"] }}
        short_years = [[1940, 2039]]
        numbers.5 = {{ origin = "excel", years = [2010, 2030] }}
    """
    assert Rules.from_toml(text.format("")).apply(["03/04/21", "44289"]) == [APRIL_3, APRIL_3]
    stated = Rules.from_toml(text.format('order = "MDY"\nnumbers = "excel1904"'))
    assert stated.apply(["03/04/21", "44289"]) == [dt.date(2021, 3, 4), dt.date(2025, 4, 4)]


def test_a_configuration_with_only_stated_keys_is_rules_too():
    assert Rules.from_toml('[[rule]]\ncolumn = "d"\norder = "DMY"').apply(["03/04/21", "3 Apr 2021"]) == [APRIL_3] * 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("format_version = 2\nnew_key = 1", "upgrade datenorm"),
        ('order = "DMY"', "no rule with a column"),
        ('corrections = "mine.csv"', "only a file may"),
        ("[[rule]]\ndecided.years = 1", "rule 1: decided cannot be read"),
        ('[[rule]]\ndecided = { year = 2026, orders."/".orders = ["DDD"] }', "decided.orders has 'DDD'"),
        ('[[rule]]\ndecided = { year = 2026, numbers.5.origin = "moon" }', "decided.numbers has 'moon'"),
        ('[[rule]]\ndecided = { year = 2026, orders."/" = { orders = ["MDY"], alone = ["DMY"] } }', "lacks MDY"),
        ('[[rule]]\ndecided = { year = 2026, orders.slash.orders = ["DMY"] }', "decided.orders has 'slash'"),
        ('[[rule]]\ndecided = { year = 2026, orders."8 digit".orders = ["DMY"] }', "decided.orders has '8 digit'"),
        ('[[rule]]\ndecided = { year = 2026, zone = "Europe/Berlinn" }', "Europe/Berlinn"),
        ("[[rule]]\ndecided = { year = 2026, short_years = [[1900, 2099]] }", "both 1900 and 2000"),
        ("[[rule]]\ndecided = { year = 2026, short_years = [[2040, 1950]] }", "earlier year first"),
        ('[[rule]]\ndecided = { year = 2026, calendar.doubted = ["gregorian"] }', "doubted has 'gregorian'"),
        ('[[rule]]\ndecided = { year = 2026, orders_by.US = "MDY" }', "add order_by"),
        ("discover = false\n[[rule]]\ndecided.year = 2026", "names no column"),
    ],
)
def test_wrong_rules_are_named(text, message):
    with pytest.raises(UsageError, match=message):
        Rules.from_toml(text)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda rules: rules.apply(pl.DataFrame(orders())["shipped"]), "need the column 'country'"),
        (lambda rules: rules.apply(orders().drop_columns("year")), "need the column 'year'"),
        (lambda rules: rules.apply(orders().drop_columns("ordered")), "no column 'ordered'"),
        (lambda rules: rules.apply(DAY_FIRST), "name one of 'ordered'"),
        (lambda rules: rules.expr("id"), "do not cover 'id'"),
        (lambda _: datenorm.fit(DAY_FIRST).apply(orders()), "pass that column alone"),
        (lambda _: datenorm.fit({"d": DAY_FIRST}), "a dict is no column"),
        (lambda _: datenorm.fit(DAY_FIRST).apply(pa.table({"d": [DAY_FIRST]})), "holds lists"),
        (lambda rules: rules.read(pl.LazyFrame(orders()), "ordered"), "one table or column"),
        (lambda rules: rules.read([orders()], "ordered"), "one table or column"),
        (lambda rules: rules.expr(pl.col("ordered")), "give its name"),
        (lambda rules: rules.schema(pl.Series(DAY_FIRST)), "a table or its schema"),
        (lambda rules: rules.apply(orders().to_pylist()), "a list of dicts"),
        (lambda rules: datenorm.clean_frame(orders(), config=rules), "give the path"),
        (lambda _: datenorm.fit(iter([])), "no batch"),
        (lambda _: datenorm.fit([orders(), orders().drop_columns("id")]), "batch 2 .* column 'id'"),
        (lambda _: datenorm.fit(DAY_FIRST, to="csv"), "'to' is not an option of fit"),
    ],
)
def test_wrong_usage_is_named(rules, call, message):
    with pytest.raises(UsageError, match=message):
        call(rules)


def test_no_engine_is_imported_until_it_is_used():
    engines = {"polars", "duckdb", "sklearn", "pyspark", "dask"}
    program = f"import sys, datenorm; datenorm.Rules; print({engines} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"
