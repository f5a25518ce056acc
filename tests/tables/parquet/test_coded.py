"""What the writer of coded columns makes, as three engines read it."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from datenorm.tables.parquet import coded
from datenorm.tables.parquet.coded import Coded, CodedWriter

SCHEMA = pa.schema(
    [
        pa.field("row", pa.int64(), nullable=False),
        pa.field("item", pa.int32(), nullable=False),
        pa.field("word", pa.string(), nullable=False),
        pa.field("share", pa.float64(), nullable=False),
        pa.field("id", pa.int64()),
    ]
)


def random_stretch(rng):
    size, kinds = rng.choice([0, 1, 2, 7, 8, 33, 128, 129, 130, 1000]), rng.choice([1, 2, 3, 5, 17, 300, 70_000])
    codes, first = rng.integers(0, kinds, size), int(rng.integers(0, 2**40))
    rising = first + rng.integers(0, rng.choice([1, 2, 4, 16, 300, 2**33]), size).cumsum()
    nulls = rng.random(kinds) < rng.choice([0, 0.5, 1])
    return [
        range(first, first + size) if rng.random() < 0.5 else rising,
        rng.integers(0, rng.choice([1, 3, 2**20]), size, np.int32),
        Coded([f"é{each % 40}" * (each % 3) for each in range(kinds)], codes),
        Coded([rng.random()] * kinds, codes),
        Coded(np.where(nulls, None, rng.integers(-(2**62), 2**62, kinds)).tolist(), codes),
    ]


@pytest.mark.parametrize("seed", range(40))
def test_every_engine_reads_what_was_given(seed, tmp_path, monkeypatch):
    monkeypatch.setattr(coded, "GROUP_ROWS", 200)
    rng, path, expected = np.random.default_rng(seed), tmp_path / "a.parquet", []
    with path.open("wb") as sink:
        writer = CodedWriter(sink, SCHEMA, {"key": "value"})
        for _ in range(seed % 8):
            columns = random_stretch(rng)
            writer.write(len(columns[0]), columns)
            cells = [[c.values[at] for at in c.codes] if isinstance(c, Coded) else map(int, c) for c in columns]
            expected += zip(*cells, strict=True)
        writer.close()

    file = pq.ParquetFile(path)
    assert (file.schema_arrow, file.metadata.metadata) == (SCHEMA, {b"key": b"value"})
    assert [tuple(row.values()) for row in file.read().to_pylist()] == expected
    assert pq.read_table(path, read_dictionary=["word"])["word"].to_pylist() == [row[2] for row in expected]
    assert pl.read_parquet(path).rows() == expected
    assert duckdb.read_parquet(str(path)).fetchall() == expected
    for group in range(file.num_row_groups):
        statistics, rows = file.metadata.row_group(group).column(0).statistics, file.read_row_group(group)["row"]
        assert (statistics.min, statistics.max) == (min(rows.to_pylist()), max(rows.to_pylist()))
