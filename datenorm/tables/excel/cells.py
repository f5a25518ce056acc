"""Turn a sheet's cells, each with a type of its own, into columns of one type."""

import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.tables.excel.swaps import Swap, find_swap, swapped, turns

EXACT = 2**53  # past it, a float no longer holds every whole number
_DAY_0_OF_1900, _DAY_0_OF_1904 = dt.datetime(1899, 12, 31), dt.datetime(1904, 1, 1)
_LONGEST_CLOCK = dt.timedelta(days=31)
_NUMBERS, _MOMENTS = {int, float}, {dt.date, dt.datetime}
_PLAIN = {str: pa.string(), bool: pa.bool_(), dt.time: pa.time64("us"), dt.timedelta: pa.duration("us")}


class SheetColumn(NamedTuple):
    stored: pa.Array  # what is written if it is not a date column
    read: pa.Array  # what the date reader sees: a date cell is ISO text
    swap: Swap | None = None
    turned: np.ndarray | None = None  # a mask of the rows whose day and month may be swapped


def _duration_text(duration: dt.timedelta) -> str:
    hours, rest = divmod(abs(duration), dt.timedelta(hours=1))
    return f"{'-' * (duration.days < 0)}{hours}{(dt.datetime.min + rest).time().isoformat()[2:]}"


def text_of(cell: Any) -> str:
    match cell:
        case str():
            return cell
        case None:
            return ""
        case bool():
            return "TRUE" if cell else "FALSE"
        case float() if cell.is_integer() and abs(cell) < 1e21:
            return str(int(Decimal(repr(cell))))
        case int() | float():
            return repr(cell)
        case dt.date() | dt.time():
            return cell.isoformat()
        case dt.timedelta():
            return _duration_text(cell)
    return cell.value  # an error, such as `#DIV/0!`


def texts_of(cells: Sequence[Any]) -> pa.Array:
    return pa.array([None if cell is None else text_of(cell) for cell in cells], pa.string())


def as_moment(cell: dt.date) -> dt.datetime:
    return cell if isinstance(cell, dt.datetime) else dt.datetime(cell.year, cell.month, cell.day)


def _narrowed(numbers: pa.Array) -> pa.Array:
    whole = pc.all(pc.and_(pc.equal(numbers, pc.floor(numbers)), pc.less_equal(pc.abs(numbers), float(EXACT))))
    return numbers.cast(pa.int64()) if whole.as_py() else numbers


def _with_long_clocks(cells: Sequence[Any], day_0: dt.datetime) -> Sequence[Any]:
    """Turn a column of times into durations if it has `24:00` or `25:30`, which calamine gives as early dates."""
    if any(isinstance(cell, dt.date) and not day_0 <= as_moment(cell) <= day_0 + _LONGEST_CLOCK for cell in cells):
        return cells
    moments = (dt.datetime.combine(day_0, cell) if isinstance(cell, dt.time) else cell for cell in cells)
    return [as_moment(cell) - day_0 if isinstance(cell, dt.date) else cell for cell in moments]


def _stored(cells: Sequence[Any], kinds: set[type]) -> pa.Array:
    """A column of several kinds is text, so that no cell is lost."""
    if kinds and kinds <= _NUMBERS:
        return _narrowed(pa.array(cells, pa.float64()))
    if kinds == {dt.date}:
        return pa.array(cells, pa.date32())
    if kinds and kinds <= _MOMENTS:
        return pa.array([cell and as_moment(cell) for cell in cells], pa.timestamp("us"))
    if len(kinds) == 1 and (plain := _PLAIN.get(next(iter(kinds)))):
        return pa.array(cells, plain)
    return texts_of(cells)


def _kinds(cells: Sequence[Any]) -> set[type]:
    return set(map(type, cells)) - {type(None)}


def _packed(cells: Sequence[Any]) -> pa.Array | Sequence[Any]:
    """An Arrow array if the cells are all text, all numbers or all empty (the usual case), or else the cells."""
    if type(cells[0]) is not str:
        if not (kinds := _kinds(cells)):
            return pa.nulls(len(cells))
        if kinds <= _NUMBERS:
            return pa.array(cells, pa.float64())
    with suppress(pa.ArrowTypeError):
        return pa.array(cells, pa.string())
    return cells


class Gathered:
    """A column's cells, taken a block at a time so that few of them are Python objects at once."""

    def __init__(self) -> None:
        self._blocks: list[pa.Array | Sequence[Any]] = []

    def add(self, cells: Sequence[Any]) -> None:
        self._blocks.append(_packed(cells))

    def __iter__(self) -> Iterator[Any]:
        for block in self._blocks:
            yield from block.to_pylist() if isinstance(block, pa.Array) else block

    def plain(self) -> pa.Array | None:
        """The column, if it holds only text or only numbers."""
        arrays = [block for block in self._blocks if isinstance(block, pa.Array)]
        types = {array.type for array in arrays} - {pa.null()}
        if len(arrays) < len(self._blocks) or len(types) != 1:
            return None
        [data_type] = types
        column = pa.concat_arrays([array if array.type == data_type else array.cast(data_type) for array in arrays])
        return column if data_type == pa.string() else _narrowed(column)


def column_of(cells: Sequence[Any], *, from_1904: bool, is_xls: bool) -> SheetColumn:
    kinds = _kinds(cells)
    if str in kinds and len(kinds) > 1:
        # A formula's `""` must not make text of a column of numbers.
        bare = [None if type(cell) is str and not cell.strip() else cell for cell in cells]
        if str not in (left := _kinds(bare)):
            cells, kinds = bare, left
    if dt.time in kinds and kinds & _MOMENTS:
        cells = _with_long_clocks(cells, _DAY_0_OF_1904 if from_1904 else _DAY_0_OF_1900)
        kinds = _kinds(cells)
    stored = _stored(cells, kinds)
    if is_xls and dt.time in kinds and kinds & _MOMENTS:
        # Calamine gives a negative serial as its time of day, and in this format nothing else tells the two apart.
        cells = [f"{cell}, or a date before the first day" if type(cell) is dt.time else cell for cell in cells]
        kinds = _kinds(cells)
    swap = find_swap(cells) if str in kinds and kinds & _MOMENTS else None
    turned = np.fromiter(map(turns, cells), bool) if swap else None
    if swap:
        cells = [swapped(cell, swap) if turns(cell) else cell for cell in cells]
    if kinds.isdisjoint(_MOMENTS) and not swap:
        return SheetColumn(stored, stored)
    if stored.type == pa.date32():
        return SheetColumn(stored, stored.cast(pa.string()))
    if dt.datetime in kinds:  # calamine gives midnight as a plain date
        cells = [as_moment(cell) if type(cell) is dt.date else cell for cell in cells]
    return SheetColumn(stored, texts_of(cells), swap, turned)
