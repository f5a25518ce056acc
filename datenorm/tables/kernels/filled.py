"""Count and find the fields that are not empty, in all columns at once."""

from collections.abc import Callable

import numpy as np

from datenorm.jit import Bytes, Int32s, Int64s, kernel
from datenorm.tables.kernels.fields import EMPTY_FIELD, TWO_QUOTES, Fields


def _is_filled(data: Bytes, marks: Int32s, mark: int, quote: int) -> bool:
    """Whether the field after a mark is neither empty nor two quotes. `quote` is 0 if the block has no `""` field."""
    start, end = marks[mark] + 1, marks[mark + 1]
    if quote and end - start == 2:
        return data[start] != quote or data[start + 1] != quote
    return end > start


@kernel(nanos=150)
def _count(_: int, data: Bytes, marks: Int32s, first: Int32s, widths: Int32s, quote: int, counts: Int64s) -> int:
    for row in range(len(first)):
        mark = first[row]
        for column in range(min(widths[row], len(counts))):
            counts[column] += _is_filled(data, marks, mark + column, quote)
    return 0


@kernel(nanos=200)
def _find(
    _: int,
    data: Bytes,
    marks: Int32s,
    first: Int32s,
    widths: Int32s,
    quote: int,
    columns: Int64s,
    ranks: Int64s,
) -> int:
    """Turn each rank among a column's filled fields into that field's row. Ranks come sorted, column by column."""
    row = seen = 0
    for place in range(len(ranks)):
        column = columns[place]
        if place == 0 or column != columns[place - 1]:
            row = seen = 0
        while seen <= ranks[place] and row < len(first):
            seen += column < widths[row] and _is_filled(data, marks, first[row] + column, quote)
            row += 1
        ranks[place] = row - 1
    return 0


def choose_filled(
    data: np.ndarray, fields: Fields, quote: int, width: int, choose: Callable[[int], np.ndarray]
) -> tuple[list[int], np.ndarray, np.ndarray]:
    """The number of filled fields in each of `width` columns, then the column and the mark of each chosen one.

    Given that number, `choose` says which of them are wanted.
    """
    quote *= bool(fields.holds & TWO_QUOTES)
    records, counts = (data, fields.marks, fields.first, fields.widths, quote), np.zeros(width, np.int64)
    if fields.holds & (TWO_QUOTES | EMPTY_FIELD) or fields.widths.min(initial=width) < width:
        _count(min(len(fields.marks), width * len(fields.first)), *records, counts)
    else:
        counts += len(fields.first)
    chosen = [choose(count) for count in counts.tolist()]
    columns, rows = np.arange(width).repeat([*map(len, chosen)]), np.concatenate(chosen)
    if (gaps := counts[columns] < len(fields.first)).any():  # with no empty cells, rank equals row
        ranks = rows[gaps]
        _find(np.count_nonzero(counts < len(fields.first)) * len(fields.first), *records, columns[gaps], ranks)
        rows[gaps] = ranks
    return counts.tolist(), columns, fields.first[rows] + columns
