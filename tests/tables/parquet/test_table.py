import io
import json
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from datenorm import FileError
from datenorm.tables import read_cell
from datenorm.tables.parquet import table as parquet_table
from datenorm.tables.parquet import thrift

pytestmark = pytest.mark.usefixtures("small_batches")

TEXTS = ["15 Mar 2021", None, "soon", "", "14 Mar 2021"] * 6
DATES = [date(2021, 3, 15), None, None, None, date(2021, 3, 14)] * 6
RAWS = [None, None, "soon", None, None] * 6
SPARK = b"org.apache.spark.sql.parquet.row.metadata"


def stored(table, **options):
    out = io.BytesIO()
    pq.write_table(table, out, **options)
    return out.getvalue()


def opened(content):
    return pq.ParquetFile(io.BytesIO(content), coerce_int96_timestamp_unit="us", page_checksum_verification=True)


@pytest.mark.parametrize("version", ["1.0", "2.0"])
@pytest.mark.parametrize("group", [5, 100])
def test_other_columns_keep_their_types_and_values(rewrite, version, group):
    columns = {
        pa.field("id", pa.int64(), False, {"PARQUET:field_id": "7"}): range(30),
        pa.field("a", pa.struct({"b": pa.list_(pa.int8()), "d": pa.string()})): [{"b": [1, None], "d": "x"}] * 30,
        pa.field("d", pa.string(), metadata={"PARQUET:field_id": "9"}): TEXTS,
        pa.field("old", pa.timestamp("us")): [datetime(9999, 12, 31), datetime(1500, 6, 1)] * 15,
        pa.field("price", pa.decimal128(9, 2)): [Decimal("1.50")] * 30,
        pa.field("kind", pa.dictionary(pa.int32(), pa.string())): ["b", "a", None] * 10,
        pa.field("map", pa.map_(pa.string(), pa.int32())): [[("k", 1)]] * 30,
    }
    table = pa.table(list(map(list, columns.values())), schema=pa.schema(list(columns), {"owner": "sales"}))
    options = {"use_deprecated_int96_timestamps": True, "write_page_index": True, "write_page_checksum": True}
    content = stored(table, compression="zstd", row_group_size=group, data_page_version=version, **options)
    before, after = opened(content), opened(rewrite(content, name="t.parquet"))

    assert after.read().drop_columns(["d", "d_raw"]).equals(before.read().drop_columns("d"), check_metadata=True)
    assert after.read().select(["d", "d_raw"]).to_pydict() == {"d": DATES, "d_raw": RAWS}
    assert after.schema.column(4).physical_type == "INT96"
    assert after.schema_arrow.field("d").metadata == {b"PARQUET:field_id": b"9"}
    assert after.num_row_groups == before.num_row_groups
    chunks = after.metadata.row_group(0)
    assert {chunks.column(leaf).compression for leaf in range(chunks.num_columns)} == {"ZSTD"}
    assert chunks.column(0).has_offset_index
    statistics = chunks.column(3).statistics
    assert (statistics.min, statistics.max, statistics.null_count) == (DATES[4], DATES[0], chunks.num_rows * 3 // 5)


WRITERS = {
    "pandas": lambda frame, path: frame.to_pandas().set_index("id").to_parquet(path),
    "pandas categories": lambda frame, path: frame.to_pandas().astype({"d": "category"}).to_parquet(path),
    "pandas strings": lambda frame, path: frame.to_pandas().astype({"d": "string"}).to_parquet(path, compression=None),
    "polars": lambda frame, path: frame.write_parquet(path, compression="lz4"),
    "polars categories": lambda frame, path: frame.cast({"d": pl.Categorical}).write_parquet(path),
    "duckdb": lambda frame, path: duckdb.from_arrow(frame.to_arrow()).write_parquet(str(path), compression="gzip"),
    "delta encodings": lambda frame, path: pq.write_table(
        frame.to_arrow(), path, use_dictionary=False, column_encoding={"d": "DELTA_BYTE_ARRAY"}, store_schema=False
    ),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_every_reader_reads_what_any_writer_wrote(rewrite, tmp_path, write):
    write(pl.DataFrame({"id": [n * n for n in range(30)], "d": TEXTS, "tag": ["a", "b", "c"] * 10}), tmp_path / "in")
    path = tmp_path / "out.parquet"
    path.write_bytes(rewrite((tmp_path / "in").read_bytes(), name="t.parquet"))

    assert pq.read_table(path)["d"].to_pylist() == DATES
    assert pd.read_parquet(path)["d"].tolist() == DATES
    assert pl.read_parquet(path)["d_raw"].to_list() == RAWS
    # Filters use the statistics and the Bloom filters.
    assert pl.scan_parquet(path).filter(pl.col("d") == DATES[4]).collect().height == 6
    assert duckdb.read_parquet(str(path)).filter("d = '2021-03-14' and tag = 'b'").shape[0] == 2


def test_sparks_schema_stays_true(rewrite):
    fields = [{"name": "d", "type": "integer", "nullable": False, "metadata": {"comment": "sold"}}]
    schema = pa.schema([pa.field("d", pa.int32(), False)], {SPARK: json.dumps({"type": "struct", "fields": fields})})
    after = opened(rewrite(stored(pa.table([[20210314, 7]], schema=schema)), name="t.parquet"))
    assert after.read().to_pydict() == {"d": [date(2021, 3, 14), None], "d_raw": [None, "7"]}
    assert json.loads(after.metadata.metadata[SPARK])["fields"] == [
        {"name": "d", "type": "date", "nullable": True, "metadata": {"comment": "sold"}},
        {"name": "d_raw", "type": "string", "nullable": True, "metadata": {}},
    ]


@pytest.mark.parametrize("column", [pa.nulls(3), pa.nulls(3, pa.string()), pa.nulls(0, pa.string())])
def test_a_column_without_values_gets_the_same_schema(rewrite, column):
    after = opened(rewrite(stored(pa.table({"d": column})), name="t.parquet")).read()
    assert (after.schema, len(after)) == (pa.schema({"d": pa.date32(), "d_raw": pa.string()}), len(column))


def test_rows_are_no_longer_said_to_be_sorted_by_a_changed_column(rewrite):
    keys = [pq.SortingColumn(0), pq.SortingColumn(1)]
    after = opened(rewrite(stored(pa.table({"id": range(30), "d": TEXTS}), sorting_columns=keys), name="t.parquet"))
    assert after.metadata.row_group(0).sorting_columns == (keys[0],)


def test_a_file_with_nothing_to_change_keeps_its_table(rewrite):
    table = pa.table({"id": range(30), "d": TEXTS})
    assert opened(rewrite(stored(table, row_group_size=9), [], name="t.parquet")).read() == table


@pytest.mark.parametrize("damage", [lambda data: data[:-20], lambda data: b"", lambda data: data[:4] + data[60:]])
def test_a_damaged_file_is_refused_by_name(rewrite, damage):
    with pytest.raises(FileError, match=r"t\.parquet: not a whole Parquet file"):
        rewrite(damage(stored(pa.table({"d": TEXTS}))), name="t.parquet")


def test_cells_and_samples(table_of):
    table = table_of(stored(pa.table({"a": [{"b": 1}] * 30, "a.b": TEXTS})), "t.parquet")
    assert (table.readable, read_cell(table, "a.b", 27)) == (["a.b_2", "a.b"], "soon")
    cells, filled = next(table.batches()).sample("a.b", 10)
    assert (cells.to_pylist(), filled) == (["15 Mar 2021", "soon", "14 Mar 2021", "15 Mar 2021"], 4)


def test_batches_are_the_same_whichever_columns_are_read(table_of, monkeypatch):
    monkeypatch.setattr(parquet_table, "BATCH_BYTES", 500)
    table = table_of(stored(pa.table({"d": TEXTS, "note": [f"{n:100}" for n in range(30)]})), "t.parquet")
    assert [batch.rows for batch in table.batches(["d"])] == [batch.rows for batch in table.batches()] == [5] * 6


def test_a_footer_survives_being_read_and_written():
    content = stored(pa.table({f"c{n}": [n, -n / 3] for n in range(20)}), write_page_index=True)
    footer = content[-8 - int.from_bytes(content[-8:-4], "little") : -8]
    assert thrift.dumps(thrift.loads(footer)) == footer


@given(st.dictionaries(st.integers(1, 500), st.integers(-(2**63), 2**63 - 1)))
def test_any_field_number_and_integer_survive(fields):
    struct = thrift.Struct()
    for field, number in fields.items():
        struct.put(field, thrift.I64, number)
    assert thrift.loads(thrift.dumps(struct)) == fields


def test_csv_becomes_parquet_with_nothing_lost(rewrite):
    content = 'Sales\n\nx,d\n007,14 Mar 2021\n"",soon,\n,15 Mar 2021\nTotal,3\n'
    after = opened(rewrite(content, to="parquet"))
    assert after.read().to_pydict() == {
        "x": ["007", "", None],
        "d": [date(2021, 3, 14), None, date(2021, 3, 15)],
        "d_raw": [None, "soon", None],
    }
    assert [after.metadata.metadata[key] for key in (b"datenorm.title", b"datenorm.footer")] == [b"Sales", b"Total,3"]


def test_text_that_does_not_decode_is_not_converted(rewrite):
    with pytest.raises(FileError, match="column 'x' is not utf-8 text"):
        rewrite(b"x,d\n\xff,14 Mar 2021\n", to="parquet", encoding="utf-8")


def test_parquet_becomes_csv(rewrite):
    columns = {"x,y": ['a"b', "", None], "d": TEXTS[:3], "n": [[1], None, []], "b": [b"\xff", None, None]}
    assert rewrite(stored(pa.table(columns)), name="t.parquet", to="csv").decode() == (
        '"x,y",d,n,b,d_raw\n"a""b",2021-03-15,[1],ff,\n"",,,,\n,,[],,soon\n'
    )
