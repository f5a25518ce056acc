"""Copy the records of a CSV block, with some fields replaced and some appended."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from datenorm.jit import BufferList, Buffers, Bytes, Int32s, kernel
from datenorm.jit.primitives import BLOCK, copy, nth
from datenorm.tables.kernels.cutting import bounds_of
from datenorm.tables.kernels.fields import ABSENT, SPACE, Fields, Syntax

_REPLACE, _APPEND, _KEEP = range(3)
_KIND, _COLUMN, _OFFSETS, _EDIT = range(4)  # an edit, in the kernel's table
_QUOTES = len(' ""')  # the most that a field's quotes take


class Replace(NamedTuple):
    column: int
    text: np.ndarray
    offsets: np.ndarray


class Append(NamedTuple):
    text: np.ndarray
    offsets: np.ndarray


class Keep(NamedTuple):
    """Append the original of a replaced field, in some rows."""

    column: int
    where: np.ndarray


def _to_replace(data: Bytes, start: int, end: int, quote: int, spaced: int, emptied: bool) -> tuple[int, int]:
    """The span to overwrite. A date keeps its quotes and `""` stays as it is, but an emptied cell loses its quotes."""
    opens = start + int(spaced != 0 and data[start] == SPACE)
    if end - opens > 1 and data[opens] == quote and data[end - 1] == quote and (end - opens == 2 or not emptied):
        return opens + 1, end - 1
    return start, end


def _is_blank(data: Bytes, start: int, end: int, blank: Bytes) -> bool:
    while start < end and blank[data[start]]:
        start += 1
    return start == end


@kernel(nanos=1500)
def _splice(
    _: int,
    data: Bytes,
    copied: int,
    marks: Int32s,
    first: Int32s,
    widths: Int32s,
    columns: int,
    delimiter: int,
    quote: int,
    spaced: int,
    blank: Bytes,
    edits: Int32s,
    sources: Buffers,
    offsets: Int32s,
    out: Bytes,
) -> int:
    """Edits that replace come first, from left to right. `copied` is where in `data` to start."""
    row = written = 0
    filler = False
    while row < len(first):
        mark, width, was_copied, was_written = first[row], widths[row], copied, written
        opens, closes, padding = marks[mark] + 1, marks[mark + width], max(columns - width, 0)
        edit = number = 0
        while edit < len(edits):
            kind, column, source = edits[edit + _KIND], edits[edit + _COLUMN], nth(sources, number)
            place = edits[edit + _OFFSETS] + row
            start, end = bounds_of(marks, mark, width, column)
            if kind == _REPLACE:
                start, end = _to_replace(data, start, end, quote, spaced, offsets[place] == offsets[place + 1])
                written, copied = copy(out, written, data, copied, start), end
                if filler and number == 0:  # write `""` in the first changed field, which a short row has too
                    out[written], out[written + 1], written = quote, quote, written + 2
            else:
                stop = marks[mark + min(columns, width)]  # surplus cells follow the appended ones
                written, copied = copy(out, written, data, copied, stop), stop
                while padding:
                    out[written], written, padding = delimiter, written + 1, padding - 1
                out[written], written = delimiter, written + 1
            if kind == _KEEP:
                written = copy(out, written, data, start, start + (end - start) * source[row])
            else:
                written = copy(out, written, source, offsets[place], offsets[place + 1])
            edit, number = edit + _EDIT, number + 1
        written, copied = copy(out, written, data, copied, closes), closes
        # A row that loses its only text would be a blank line, and be lost. It is written again, with `""`.
        filler = quote != ABSENT and not filler and _is_blank(out, was_written + opens - was_copied, written, blank)
        if filler:
            copied, written = was_copied, was_written
        else:
            row += 1
    return written


def splice(
    data: np.ndarray,
    start: int,
    fields: Fields,
    columns: int,
    syntax: Syntax,
    blank: np.ndarray,
    replaced: Sequence[Replace],
    appended: Sequence[Append | Keep],
) -> np.ndarray:
    """The new bytes from `start` to the end of the last record. A short record is first padded to `columns` fields.

    `blank` says for each byte whether a blank line may hold it.
    """
    rows, edits, sources, offsets = len(fields.first), list[int](), list[np.ndarray](), list[np.ndarray]()
    # An original only moves to `_raw`, so it needs no more space, except that its quotes may be written twice.
    room = len(data) + rows * (_QUOTES + (1 + _QUOTES) * len(appended)) + BLOCK
    if appended and fields.widths.min() < columns:
        room += int(np.maximum(columns - fields.widths, 0).sum())
    for each in (*sorted(replaced, key=lambda each: each.column), *appended):
        if len(each.where if isinstance(each, Keep) else each.offsets[1:]) != rows:
            raise IndexError("an edit has not one cell for each record")
        if isinstance(each, Keep):
            edits += _KEEP, each.column, 0
            sources.append(np.ascontiguousarray(each.where, bool).view(np.uint8))
        else:
            edits += (_REPLACE, each.column) if isinstance(each, Replace) else (_APPEND, 0)
            edits.append(len(offsets) * (rows + 1))
            sources.append(each.text)
            offsets.append(each.offsets)
            room += len(each.text)
    out, records = np.empty(room, np.uint8), (data, start, fields.marks, fields.first, fields.widths, columns)
    table = np.array(edits, np.int32), BufferList(sources), np.concatenate(offsets)
    return out[: _splice(rows * len(sources), *records, *syntax[:3], blank.view(np.uint8), *table, out)]
