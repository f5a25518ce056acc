"""Make attention.parquet. The files of a dataset mostly have the same shapes, and then share it."""

import io
from typing import NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.parquet as pq

from datenorm.lake.discovery.scan import Readers
from datenorm.lake.rewriting.columns import DateColumn
from datenorm.lake.rewriting.sidecars import METADATA
from datenorm.reading import Reader
from datenorm.reading.shapes.attention import SCHEMA
from datenorm.report.heatmap import Pointings

KEPT_BYTES = 8 << 20
Shapes = tuple[tuple[Reader, frozenset[str]], ...]  # column by column


class Attention(NamedTuple):
    pointings: Pointings
    parquet: bytes
    nbytes: int


_kept: WeakKeyDictionary[Readers, dict[Shapes, Attention]] = WeakKeyDictionary()


def _shapes_of(columns: list[DateColumn]) -> Shapes:
    """Each shape once, though two columns may share it."""
    shapes, seen = [], set[str]()
    for column in columns:
        own = frozenset(each.shape for each in column.tally.outcomes if each.reading_id is not None) - seen
        seen |= own
        shapes.append((column.reader, own))
    return tuple(shapes)


def _make(shapes: Shapes) -> Attention:
    tables, sink = [reader.attention(own) for reader, own in shapes], io.BytesIO()
    table = pa.concat_tables(tables) if tables else pa.Table.from_batches([], SCHEMA)
    pq.write_table(table.replace_schema_metadata(METADATA), sink, compression="zstd")
    return Attention(Pointings(table), sink.getvalue(), table.get_total_buffer_size() + sink.tell())


def attention_of(columns: list[DateColumn], readers: Readers) -> Attention:
    """The attention table for these columns' shapes. It is cached for as long as `readers` lives, or until full."""
    shapes, kept = _shapes_of(columns), _kept.setdefault(readers, {})
    if (attention := kept.get(shapes)) is None:
        attention = kept[shapes] = _make(shapes)
        if sum(each.nbytes for each in list(kept.values())) > KEPT_BYTES:
            kept.clear()
    return attention
