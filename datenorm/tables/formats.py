"""The registry of file formats. Their code is imported on first use, as imports dominate a small file's run time."""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pkgutil import resolve_name
from typing import BinaryIO

from datenorm.errors import FileError
from datenorm.tables.compression import DamagedError, Decompressed, compression_of
from datenorm.tables.content import START_BYTES, as_text, looks_like_rows, other_kind
from datenorm.tables.protocol import Change, CsvOptions, Format, Hints, Opener, Table, Writer

_COMPRESSED = r"(\.(gz|zstd?|bz2|xz|zip))"
_MOST_BLANK_BYTES = 256  # the largest file with no text is a ZIP archive of an empty file
CSV = Format(
    "csv",
    typed=False,
    suffixes=f"(csv|tsv|txt|tab|psv){_COMPRESSED}?",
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
JSONL = Format(
    "jsonl",
    typed=False,
    suffixes=f"(jsonl|ndjson){_COMPRESSED}?",
    table="jsonl.table:JsonlTable",
    writers={"jsonl": "jsonl.writer:JsonlWriter", "parquet": "jsonl.convert:JsonlToParquet"},
)
FORMATS = {each.name: each for each in (CSV, PARQUET, JSONL)}
# Not in FORMATS: a workbook is opened one sheet at a time, and is never an output.
EXCEL = Format(
    "excel",
    typed=True,
    suffixes="xls[xm]?|ods",
    writers={"parquet": "excel.writers:SheetToParquet", "csv": "excel.writers:SheetToCsv"},
)
_SUFFIX = re.compile("|".join(rf"\.(?P<{name}>{each.suffixes})\Z" for name, each in FORMATS.items()), re.IGNORECASE)
# File names that `identify` rejects without opening the file. Workbooks are among them: see `is_workbook`.
_OTHER_NAME = (
    r"(?i)(\.(xls[xmb]?|od[st]|docx?|pptx?|pdf|rtf|md|rst|html?|xml|json|ya?ml|toml|ini|cfg|sql|py|sh|js"
    r"|ipynb|png|jpe?g|gif|svg|webp|tiff?|mp[34]|avro|orc|db|sqlite|tar|tgz|7z|rar|crc|md5|sha\d+|log([.-][\d.-]+)?"
    r"|bak|tmp|part|partial|filepart|crdownload|_copying_)|~|(^|/)(readme|licen[sc]e|notice|changelog|makefile))"
    rf"{_COMPRESSED}?\Z"
)


class NoTable(FileError):
    """A sheet is empty, or holds a chart or notes."""


def is_workbook(name: str) -> bool:
    return bool(re.search(rf"(?i)\.({EXCEL.suffixes})\Z", name))


def format_of(name: str) -> str | None:
    """The name of a file's format, going by its suffix."""
    suffix = _SUFFIX.search(name)
    return suffix.lastgroup if suffix else None


def identify(name: str, opener: Opener) -> str | None:
    """The name of a file's format, or None if it is not a table. It is opened only if its name is no guide."""
    if (known := format_of(name)) or re.search(_OTHER_NAME, name):
        return known
    with opener() as file:
        compression = compression_of(file)
        try:
            content = Decompressed(file, name, compression)
            start = content.read(START_BYTES)
        except FileError:
            return None
        except DamagedError:
            return CSV.name  # Reading it will fail and say why, which is better than to skip a table.
    if not compression and re.match(rb"PAR[1E][\x00-\x1f]", start):
        return PARQUET.name
    inner = content.member.filename if content.member else ""
    if re.search(_OTHER_NAME, inner) or other_kind(start, text := as_text(start)):
        return None
    return CSV.name if format_of(inner) == CSV.name or looks_like_rows(text) else None


def is_blank(name: str, opener: Opener, size: int) -> bool:
    """Whether a small text file holds no text, as the compressed part of an empty partition does."""
    if format_of(name) not in (CSV.name, JSONL.name) or not 0 < size <= _MOST_BLANK_BYTES:
        return False
    with opener() as file:
        start = Decompressed(file, name, compression_of(file)).read(START_BYTES)
    return len(start) < START_BYTES and not as_text(start).strip()


def without_compression(name: str) -> str:
    return re.sub(rf"(?i){_COMPRESSED}\Z", "", name)


def output_name(name: str, to: str | None) -> str:
    return name if to in (None, format_of(name)) else f"{_SUFFIX.sub('', name)}.{to}"


def output_format(table: Table, to: str | None) -> Format:
    return FORMATS[to] if to else table.format


def open_table(opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> Table:
    """Open a file with its format's reader. An unidentified file goes to the CSV reader, which rejects non-CSV."""
    make = resolve_name(f"datenorm.tables.{FORMATS[identify(name, opener) or CSV.name].table}")
    return make(opener, name, stated, hints)


@contextmanager
def open_writer(table: Table, sink: BinaryIO, changes: Sequence[Change], to: str | None = None) -> Iterator[Writer]:
    """The output is complete once the block ends without an error. The sink is left open."""
    make = resolve_name(f"datenorm.tables.{table.format.writers[output_format(table, to).name]}")
    with closing(make(table, sink, changes)) as writer:
        yield writer
        writer.finish()
