import io
from datetime import date

import numpy as np
import pyarrow as pa
import pytest

from datenorm.lake.discovery.originals import Originals
from datenorm.lake.settings.opening import HINTS
from datenorm.parallel import in_threads
from datenorm.tables import Change, CsvOptions
from datenorm.tables.csv import table as csv_table
from datenorm.tables.formats import open_table, open_writer, output_format
from datenorm.tables.parquet import table as parquet_table
from datenorm.tables.protocol import Replacement

# The formats know nothing of dates, so these tests do their own reading.
DATES = {
    "14 Mar 2021": date(2021, 3, 14),
    "15 Mar 2021": date(2021, 3, 15),
    "14. März 2021": date(2021, 3, 14),
    "2021年3月14日": date(2021, 3, 14),
    "May 3, 2020": date(2020, 5, 3),
    "20210314": date(2021, 3, 14),
}


@pytest.fixture(scope="session")
def table_of():
    def table_of(content, name="t.csv", **stated):
        content = content.encode() if isinstance(content, str) else content
        return open_table(lambda: io.BytesIO(content), name, CsvOptions(**stated), HINTS)

    return table_of


@pytest.fixture(scope="session")
def rewrite(table_of):
    """Replace the named columns, keeping in `_raw` whatever is not in DATES."""

    def rewrite(content, columns=("d",), name="t.csv", to=None, raw=True, **stated):
        table, sink = table_of(content, name, **stated), io.BytesIO()
        changes = [Change(each, pa.date32(), f"{each}_raw" if raw else None) for each in columns]

        def replacement(batch, change):
            texts = batch.column(change.path).cast(pa.string()).to_pylist()
            values = pa.array([DATES.get(text) for text in texts], pa.date32())
            keep = np.array([bool(text) and text not in DATES for text in texts], bool)
            typed = output_format(table, to).typed
            originals = Originals(batch, change.path).where
            return Replacement(values if typed else values.cast(pa.string()), keep if raw else None, None, originals)

        def work(batch):
            return writer.prepare(batch, [replacement(batch, change) for change in changes])

        with open_writer(table, sink, changes, to) as writer:
            for prepared in in_threads(work, writer.batches()):
                writer.write(prepared)
        return sink.getvalue()

    return rewrite


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(csv_table, "HEAD_BYTES", 512)
    monkeypatch.setattr(csv_table, "BLOCK_ROWS", 1)
    monkeypatch.setattr(parquet_table, "BATCH_ROWS", 7)
