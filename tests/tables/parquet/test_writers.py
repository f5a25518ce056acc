"""Files as other engines write them."""

import io
from datetime import date

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm import FileError
from datenorm.tables import Change
from datenorm.tables.formats import open_writer
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet import thrift
from datenorm.tables.parquet.spark import LEGACY, VERSION
from datenorm.tables.protocol import Replacement

TEXT, DAY, OLD = "14 Mar 2021", date(2021, 3, 14), date(1500, 6, 1)


def stored(columns, metadata=None, **options):
    out = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), out, **options)
    return out.getvalue()


def with_chunks_edited(content, edit):
    footer = ids.read_footer(io.BytesIO(content))
    for group in footer[ids.ROW_GROUPS][1]:
        for chunk in group[ids.CHUNKS][1]:
            edit(chunk[ids.META])
    return content[: -8 - int.from_bytes(content[-8:-4], "little")] + ids.framed(footer)


@pytest.mark.parametrize("damaged", [TEXT.encode(), b"payload"])
def test_a_page_that_fails_its_checksum_is_refused(rewrite, damaged):
    columns = {"d": [TEXT] * 9, "x": [["payload" + "s" * 3000]] * 9}
    content = stored(columns, compression="none", write_page_checksum=True, use_dictionary=False)
    assert pq.read_table(io.BytesIO(rewrite(content, name="t.parquet")))["d"].to_pylist() == [DAY] * 9
    place = content.rindex(damaged, 0, len(content) - 8 - int.from_bytes(content[-8:-4], "little"))
    with pytest.raises(FileError, match=r"not a whole Parquet file.*checksum"):
        rewrite(content[:place] + b"2" + content[place + 1 :], name="t.parquet")


@pytest.mark.parametrize("kind", [pa.binary(), pa.large_binary(), pa.dictionary(pa.int32(), pa.binary())])
def test_text_stored_as_bytes_is_read(rewrite, table_of, kind):
    dates = pa.array([TEXT.encode(), b"sp\xe4t", None]).cast(kind)
    content = stored({"d": dates, "x": ["é".encode(), b"b", None], "key": [b"a", b"\xff", None]})
    assert next(table_of(content, "t.parquet").batches()).sample("d", 5)[0].to_pylist() == [TEXT, "sp\\xe4t"]
    after = pq.read_table(io.BytesIO(rewrite(content, name="t.parquet")))
    assert (after["d"].to_pylist(), after["x"].type) == ([DAY, None, None], pa.binary())
    as_csv = rewrite(content, name="t.parquet", to="csv").decode()
    assert as_csv == 'd,x,key,d_raw\n2021-03-14,é,61,\n,b,ff,sp\\xe4t\n"",,,\n'


def test_a_bloom_filter_without_a_length_is_kept(rewrite, tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"copy (select '{TEXT}' d, 'k' || (2 * (range % 50)) x from range(5000)) to '{path}'")
    content = with_chunks_edited(path.read_bytes(), lambda meta: meta.drop(ids.BLOOM_FILTER_SIZE))
    path.write_bytes(rewrite(content, name="t.parquet"))
    probe = "select bloom_filter_excludes from parquet_bloom_probe('{}', 'x', '{}')"
    assert [duckdb.sql(probe.format(path, key)).fetchall()[0][0] for key in ("k2", "k3")] == [False, True]


@pytest.mark.parametrize("field", [(thrift.I32, 40), (thrift.LIST, (thrift.STRUCT, []))])
def test_a_bloom_filter_length_without_a_filter_does_no_harm(rewrite, field):
    content = with_chunks_edited(stored({"d": [TEXT], "x": [1]}), lambda meta: meta.put(ids.BLOOM_FILTER_SIZE, *field))
    after = pq.read_table(io.BytesIO(rewrite(content, name="t.parquet")))
    assert after.to_pylist() == [{"d": DAY, "x": 1, "d_raw": None}]


@pytest.mark.parametrize("marks", [{LEGACY: b"", VERSION: b"3.5.1"}, {VERSION: b"2.4.8"}])
def test_old_dates_do_not_shift_in_spark(table_of, marks):
    def marks_after(new, other):
        table, sink = table_of(stored({"d": ["x"], "other": [other]}, marks), "t.parquet"), io.BytesIO()
        with open_writer(table, sink, [Change("d", pa.date32(), None)]) as writer:
            for batch in writer.batches():
                writer.write(writer.prepare(batch, [Replacement(pa.array([new]), np.zeros(1, bool), None, None)]))
        return {key: value for key, value in pq.read_metadata(sink).metadata.items() if b"spark" in key}

    assert marks_after(OLD, DAY) == {VERSION: max(marks[VERSION], b"3.0.0")}
    assert marks_after(DAY, OLD) == marks
    with pytest.raises(FileError, match=r"shift the old dates of column 'd', as 'other'.*CORRECTED"):
        marks_after(OLD, OLD)


@pytest.mark.parametrize("recorded", [True, False])
def test_batches_are_sized_by_decoded_bytes(table_of, recorded):
    texts = pa.array([*map(str, range(500)), "x" * 50_000])
    long = pa.DictionaryArray.from_arrays(np.minimum(np.arange(20_000) // 20, 500), texts)
    content = stored({"d": [TEXT] * 20_000, "x": long}, store_schema=False)
    if not recorded:
        content = with_chunks_edited(content, lambda meta: meta.drop(ids.SIZE_STATISTICS))
    rows = [batch.rows for batch in table_of(content, "t.parquet").batches(["d"])]
    assert (sum(rows), max(rows) * 50_000 < 80 << 20) == (20_000, True)


def test_polars_keeps_its_128_bit_integers(rewrite):
    wide = pl.Series([-(2**100), 258, None], dtype=pl.Int128)
    frame, out = pl.DataFrame({"n": [1, 2, 3], "d": [TEXT] * 3, "x": wide}), io.BytesIO()
    nested = frame.with_columns(y=pl.concat_list("x"))
    nested.write_parquet(out)
    after = pl.read_parquet(rewrite(out.getvalue(), name="t.parquet", raw=False))
    assert (after["d"].to_list(), after.drop("d").schema) == ([DAY] * 3, nested.drop("d").schema)
    assert after.drop("d").equals(nested.drop("d"))
    frame.write_parquet(out := io.BytesIO())
    lines = rewrite(out.getvalue(), name="t.parquet", to="csv", raw=False).decode().split()
    assert lines[1:] == [f"1,{DAY},{-(2**100)}", f"2,{DAY},258", f"3,{DAY},"]
