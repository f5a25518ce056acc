"""A user's file of texts and their right values."""

import datetime as dt
import os
import re

import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.lake.settings.opening import open_place
from datenorm.lake.storage.place import Place
from datenorm.reading.containers import as_text

_ISO = re.compile(r"\d{4}(-\d\d(-\d\d([T ]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:\d\d)?)?)?)?", re.ASCII)
_PERIOD = re.compile(r"\d{4}-(Q[1-4]|H[12]|W\d\d)", re.ASCII)


def read_table(path: str | os.PathLike[str]) -> pa.Table:
    """A small CSV or Parquet file, whole. Every column of a CSV file is text."""
    place = Place.of(path)
    try:
        table = open_place(place)
        batches = [[batch.column(path) for path in table.names] for batch in table.batches(table.names)]
    except OSError as error:
        raise FileError(place.explain(error)) from error
    chunks = zip(*batches, strict=True) if batches else [[pa.nulls(0, table.types[path])] for path in table.names]
    return pa.table([pa.chunked_array(chunk) for chunk in chunks], names=table.names)


def is_period(iso: str) -> bool:
    return bool(_PERIOD.fullmatch(iso))


def check_correction(text: str, iso: object) -> str:
    """Validate a correction and return its value as text. A blank value makes `text` a null marker, like `n/a`."""
    iso = iso.isoformat() if isinstance(iso, dt.date) else iso
    if not text.strip():
        raise UsageError(f"the correction to {iso!r} has no text: add it, or remove the entry")
    try:
        if isinstance(iso, str) and is_period(iso):
            dt.date.fromisocalendar(int(iso[:4]), int(iso[6:]), 1)  # the year has such a week
            return iso
        if not isinstance(iso, str) or (iso and not _ISO.fullmatch(iso)):
            raise ValueError
        if iso:
            dt.datetime.fromisoformat(iso if len(iso) > 7 else f"{iso}-01-01"[:10])
    except ValueError:
        raise UsageError(f"{text!r} is corrected to {iso!r}: use an ISO date, such as 2021-03-14") from None
    return iso


def load_corrections(path: str | os.PathLike[str]) -> dict[str, str]:
    """Read a CSV or Parquet file with the columns `text` and `iso`."""
    try:
        table = read_table(path)
    except FileError as error:
        raise UsageError(f"corrections: {error}") from None
    corrections: dict[str, str] = {}
    try:
        if table.num_columns and not {"text", "iso"} <= set(table.column_names):
            raise UsageError("its header must name the columns text and iso")
        columns = (as_text(table[name].combine_chunks()).to_pylist() for name in ("text", "iso") if table.num_rows)
        for text, value in zip(*columns, strict=True):
            if text.strip() or value.strip():
                iso = check_correction(text, value.strip())
                if corrections.setdefault(text.strip(), iso) != iso:
                    raise UsageError(f"{text!r} has two values, {corrections[text.strip()]!r} and {iso!r}: keep one")
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    return corrections
