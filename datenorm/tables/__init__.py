"""Read chosen columns of a CSV or Parquet file in batches, and write it again with only those columns changed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

import pyarrow as pa

from datenorm.tables.protocol import Batch, Change, CsvOptions, Opener, Table, Writer

__all__ = [
    "Batch",
    "Change",
    "CsvOptions",
    "Opener",
    "Table",
    "Writer",
    "format_of",
    "open_table",
    "open_writer",
    "output_name",
    "read_cell",
]

_SUFFIX = re.compile(
    r"\.(?:(?P<csv>csv|tsv|txt|tab|psv)(?:\.gz|\.zstd?)?|(?P<parquet>parquet|parq|pq))\Z", re.IGNORECASE
)


def format_of(name: str) -> str | None:
    """`csv` or `parquet`, going by the name."""
    suffix = _SUFFIX.search(name)
    return suffix.lastgroup if suffix else None


def output_name(name: str, to: str | None) -> str:
    return name if to in (None, format_of(name)) else f"{_SUFFIX.sub('', name)}.{to}"


def open_table(opener: Opener, name: str, stated: CsvOptions | None = None) -> Table:
    """Look at the start of a file. A name that does not say Parquet is read as CSV."""
    # Each format is imported on first use, as a small file's whole run is mostly imports.
    if format_of(name) == "parquet":
        from datenorm.tables.parquet.table import ParquetTable

        return ParquetTable(opener, name)
    from datenorm.tables.csv.table import CsvTable

    return CsvTable(opener, name, stated or CsvOptions())


@contextmanager
def open_writer(table: Table, sink: BinaryIO, changes: Sequence[Change], to: str | None = None) -> Iterator[Writer]:
    """The output is complete once the block ends without an error. The sink is left open."""
    make: Any
    if to not in (None, table.format):
        from datenorm.tables.convert import CsvToParquet, ParquetToCsv

        make = CsvToParquet if to == "parquet" else ParquetToCsv
    elif table.format == "parquet":
        from datenorm.tables.parquet.writer import ParquetWriter

        make = ParquetWriter
    else:
        from datenorm.tables.csv.writer import CsvWriter

        make = CsvWriter
    with closing(make(table, sink, changes)) as writer:
        yield writer
        writer.finish()


def read_cell(table: Table, column: int, row: int) -> str | None:
    """The text of one cell, or None if it is null or there is no such row."""
    for batch in table.batches([column]):
        if 0 <= row < batch.rows:
            return batch.column(column).slice(row, 1).cast(pa.string())[0].as_py()
        row -= batch.rows
    return None
