"""Write ISO 8601 text, as a matrix of bytes with a row a cell."""

import functools

import numpy as np
import pyarrow as pa

from datenorm.reading.calendars import FIRST_DAY, LAST_DAY, SECOND

NO_OFFSET = 9999
_LARGEST_OFFSET = 16 * 60
_USUAL_DAYS = range(-25_567, 47_482)  # 1900 to 2099


def validity(valid: np.ndarray) -> pa.Buffer | None:
    return None if valid.all() else pa.py_buffer(np.packbits(valid, bitorder="little"))


def _digits(numbers: np.ndarray, width: int) -> np.ndarray:
    return (numbers[:, None] // 10 ** np.arange(width - 1, -1, -1) % 10 + ord("0")).astype(np.uint8)


def _table(*columns: str | np.ndarray) -> np.ndarray:
    """Columns of bytes side by side, as one item a row, which `take` copies in one go."""
    rows = next(len(column) for column in columns if not isinstance(column, str))
    matrix = np.hstack([np.full((rows, 1), ord(c), np.uint8) if isinstance(c, str) else c for c in columns])
    return matrix.view(f"V{matrix.shape[1]}").ravel()


@functools.cache
def _tables() -> dict[str, np.ndarray]:
    minutes, offsets = np.arange(1440), np.arange(-_LARGEST_OFFSET, _LARGEST_OFFSET + 1)
    sign = np.where(offsets < 0, ord("-"), ord("+")).astype(np.uint8)[:, None]
    return {
        "minute": _table("T", _digits(minutes // 60, 2), ":", _digits(minutes % 60, 2), ":"),
        "second": _table(_digits(np.arange(60), 2)),
        "thousand": _table(_digits(np.arange(1000), 3)),
        "offset": _table(sign, _digits(abs(offsets) // 60, 2), ":", _digits(abs(offsets) % 60, 2)),
    }


def _written(days: np.ndarray) -> np.ndarray:
    text = pa.Array.from_buffers(pa.date32(), len(days), [None, pa.py_buffer(days)]).cast(pa.string())
    return np.frombuffer(text.buffers()[2], "V10", len(days))


@functools.cache
def _usual_dates() -> np.ndarray:
    return _written(np.arange(_USUAL_DAYS.start, _USUAL_DAYS.stop, dtype=np.int32))


def _dates(days: np.ndarray) -> np.ndarray:
    """Looking a date up is five times as quick as writing it, once there are enough to pay for the table."""
    if len(days) < 10_000:
        return _written(np.clip(days, FIRST_DAY, LAST_DAY))
    dates = _usual_dates().take(days - _USUAL_DAYS.start, mode="clip")
    unusual = np.flatnonzero((days < _USUAL_DAYS.start) | (days >= _USUAL_DAYS.stop))
    if len(unusual):
        dates[unusual] = _written(np.clip(days[unusual], FIRST_DAY, LAST_DAY))
    return dates


def iso_text(
    lengths: np.ndarray, days: np.ndarray, nanos: np.ndarray | None, decimals: np.ndarray, offsets: np.ndarray | None
) -> pa.Array:
    """`lengths` is 4, 7, 10 or 19 for a year, a month, a date or a time; 0 gives a null."""
    size, valid = len(days), lengths > 0
    if not valid.any():
        return pa.nulls(size, pa.string())
    columns = [_dates(days)]
    if nanos is not None:
        tables, timed = _tables(), lengths == 19
        seconds = nanos // SECOND
        minutes, fraction = seconds // 60, nanos - seconds * SECOND
        columns += [tables["minute"].take(minutes, mode="clip"), tables["second"].take(seconds - minutes * 60)]
        decimals = decimals * (timed & (fraction != 0))
        if most := int(decimals.max()):
            columns.append(np.full(size, b".", "V1"))
            columns += [tables["thousand"].take(fraction // 10 ** (6 - done) % 1000) for done in range(0, most, 3)]
            lengths = lengths + decimals + (decimals > 0)
    body = sum(column.itemsize for column in columns)
    if offsets is not None:
        zoned = (offsets != NO_OFFSET) & (lengths >= 19)
        columns.append(_tables()["offset"].take(offsets + _LARGEST_OFFSET, mode="clip"))
    rows = np.empty(size, [(str(place), column.dtype) for place, column in enumerate(columns)])
    for place, column in enumerate(columns):
        rows[str(place)] = column
    data = rows.view(np.uint8)
    totals = lengths if offsets is None else lengths + zoned * np.uint8(6)
    if not (totals == rows.itemsize).all():
        if ((totals == rows.itemsize) | ~valid).all():
            data = rows.view(f"V{rows.itemsize}").compress(valid).view(np.uint8)
        else:
            kept = np.tile(np.arange(rows.itemsize) < np.arange(body + 1)[:, None], (2, 1))
            kept[body + 1 :, body:] = True
            data = data[kept.take(lengths if offsets is None else lengths + zoned * (body + 1), axis=0).ravel()]
    ends = np.zeros(size + 1, np.int32)
    np.cumsum(totals, out=ends[1:], dtype=np.int32)
    return pa.Array.from_buffers(pa.string(), size, [validity(valid), pa.py_buffer(ends), pa.py_buffer(data)])
