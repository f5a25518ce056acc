"""The registry of file formats. Their code is imported on first use, as a small file's run is mostly imports."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pkgutil import resolve_name
from typing import BinaryIO

from datenorm.tables.protocol import Change, CsvOptions, Format, Hints, Opener, Table, Writer

CSV = Format(
    "csv",
    typed=False,
    suffixes=r"(csv|tsv|txt|tab|psv)(\.gz|\.zstd?)?",
    table="csv.table:CsvTable",
    writers={"csv": "csv.writer:CsvWriter", "parquet": "convert:CsvToParquet"},
)
PARQUET = Format(
    "parquet",
    typed=True,
    suffixes="parquet|parq|pq",
    table="parquet.table:ParquetTable",
    writers={"parquet": "parquet.writer:ParquetWriter", "csv": "convert:ParquetToCsv"},
)
FORMATS = {each.name: each for each in (CSV, PARQUET)}
_SUFFIX = re.compile("|".join(rf"\.(?P<{name}>{each.suffixes})\Z" for name, each in FORMATS.items()), re.IGNORECASE)


def format_of(name: str) -> str | None:
    """The name of a file's format, going by its suffix."""
    suffix = _SUFFIX.search(name)
    return suffix.lastgroup if suffix else None


def output_name(name: str, to: str | None) -> str:
    return name if to in (None, format_of(name)) else f"{_SUFFIX.sub('', name)}.{to}"


def output_format(table: Table, to: str | None) -> Format:
    return FORMATS[to] if to else table.format


def open_table(opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> Table:
    """Look at the start of a file. One with no known suffix is read as CSV."""
    make = resolve_name(f"datenorm.tables.{FORMATS[format_of(name) or CSV.name].table}")
    return make(opener, name, stated, hints)


@contextmanager
def open_writer(table: Table, sink: BinaryIO, changes: Sequence[Change], to: str | None = None) -> Iterator[Writer]:
    """The output is complete once the block ends without an error. The sink is left open."""
    make = resolve_name(f"datenorm.tables.{table.format.writers[output_format(table, to).name]}")
    with closing(make(table, sink, changes)) as writer:
        yield writer
        writer.finish()
