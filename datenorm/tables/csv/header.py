"""Find the first record of a table below any titles, and whether it is a header."""

import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from itertools import chain, filterfalse, zip_longest
from statistics import median_high

from msgspec import Struct

from datenorm.tables.csv.cells import CellKinds, Row, count_filled, has_digit, is_number

# How many records are looked at, at each end of a file, and how many of their columns.
DEPTH, BREADTH = 200, 100
# How many rows are sampled, and how many data-like rows may precede the header (a statement's opening balances).
SAMPLE_ROWS, MOST_ROWS_ABOVE = 40, 15
PROBES = 4  # cells that show whether a column may hold dates
SURE_LABELS = 3  # words above this many date or number columns prove a header: a data row seldom has so many
# Null markers that are never column names. `Na` and `None` could be names.
_NO_NAME = re.compile(r"#?n/a|n\.a\.|null|nan|\\N|[-?]+", re.IGNORECASE)
_DIGITS, _LETTERS = re.compile(r"\d+"), re.compile(r"[^\W\d]+")
_ZEROS = str.maketrans("123456789", "0" * 9)  # so that few texts are new to the cache of shapes
_NAME = re.compile(r"[^\W\d][^:]{0,58}")
_TYPE = re.compile(
    r"(u?int|float|(big|small)int|integer|long|double|decimal|numeric|number|currency|str|string|text|n?(var)?char|"
    r"object|bool|boolean|date|datetime|timestamp)\d*(\W.*)?"
)
_YEAR = re.compile(r"\s*(?:19|20)\d\d\s*")


@lru_cache(maxsize=1 << 12)
def _shape(text: str) -> str:
    return _DIGITS.sub("0", _LETTERS.sub("a", text))


def shape_of(cell: str) -> str:
    """`14 Mar 2021` and `3 June 2020` are both `0 a 0`."""
    start = cell[:80].strip()
    return "0" if start.isdecimal() else _shape(start.translate(_ZEROS))


class Body(Struct):
    """What the rows of a table look like."""

    cells: CellKinds
    filled: int  # the usual number of cells that are not blank
    # For each column whose cells mostly hold digits, how often each shape occurs.
    shapes: dict[int, Counter[str]]
    dated: set[int]  # those of them that hold dates
    numeric: set[int]  # and those that hold numbers

    @classmethod
    def of(cls, rows: list[Row], cells: CellKinds) -> Body:
        rows = [row for row in rows if any(map(str.strip, row))]
        sample = rows[:: len(rows) // SAMPLE_ROWS + 1]
        candidates = _columns_with_dates(sample, cells)
        cells.learn([row[index] for index in candidates if index < len(row)] for row in rows[:SAMPLE_ROWS] + sample)
        # Rows with a date in the same place are the surest guide, as titles and notes are not among them.
        dated_rows: dict[int, list[Row]] = {}
        for row in sample:
            for index in sorted(candidates):
                if index < len(row) and cells.is_date(row[index]):
                    dated_rows.setdefault(index, []).append(row)
        guide = max(reversed(dated_rows.values()), key=lambda rows: sum(map(count_filled, rows)), default=[])
        if len(guide) > 1 + len(rows) // SAMPLE_ROWS:
            rows = guide
        counts = [count_filled(row) for row in rows]
        by_cell = list(chain.from_iterable([count] * count for count in counts))
        body = cls(cells, median_high(by_cell or [0]), {}, set(), set())
        rows = [row for row, count in zip(rows, counts, strict=True) if 2 * count >= body.filled][-SAMPLE_ROWS:]
        columns = {i: each for i, each in enumerate(zip_longest(*rows, fillvalue="")) if any(map(has_digit, each))}
        words = {i: list(filterfalse(has_digit, each)) for i, each in columns.items()}
        cells.learn(each if i in candidates else words[i] for i, each in columns.items())
        for index, column in columns.items():
            values = list(filter(has_digit, column)) if words[index] else column
            if len(values) >= sum(not cells.is_empty(cell) for cell in words[index]) - 1:
                body.shapes[index] = Counter(map(shape_of, values))
                if index in candidates and 2 * sum(map(cells.is_date, values)) >= len(values):
                    body.dated.add(index)
                elif all(map(is_number, values)):
                    body.numeric.add(index)
        return body

    def fits(self, index: int, cell: str) -> bool:
        """Whether a cell is like the others in its column."""
        if self.shapes[index][shape_of(cell)] > 1:
            return True
        return self.cells.is_date(cell) if index in self.dated else is_number(cell)

    def values(self, row: Row) -> list[int]:
        """The columns with digits where this row has a value like the others."""
        return [index for index in self.shapes if index < len(row) and self.fits(index, row[index])]

    def labels(self, row: Row) -> list[int]:
        """The columns with digits where this row has words instead."""
        cells = {index: row[index] for index in self.shapes if index < len(row)}
        return [i for i, cell in cells.items() if not (self.fits(i, cell) or self.cells.is_empty(cell))]

    def is_data_row(self, row: Row) -> bool:
        """Whether this is clearly a data row."""
        full = 2 * count_filled(row) > self.filled
        if not (full and self.has_date(row)):
            return False
        values = len(self.values(row))  # no cell is both, so most rows need no look for labels
        return 2 * values > len(self.shapes) or values > len(self.labels(row))

    def has_date(self, row: Row) -> bool:
        return not self.dated or any(self.fits(index, row[index]) for index in self.dated if index < len(row))


def _columns_with_dates(rows: list[Row], cells: CellKinds) -> set[int]:
    """The columns that may hold dates. Only a few cells of each are tested, as classifying all of them is slow."""
    probes = []
    for column in zip_longest(*rows, fillvalue=""):
        values = list(filter(has_digit, reversed(column)))
        probes.append(values[:: len(values) // PROBES + 1])
    cells.learn(probes + rows[:1])  # the first row is usually the header, and will be asked about
    return {index for index, values in enumerate(probes) if any(map(cells.is_date, values))}


def has_plain_header(rows: list[Row], gaps: list[bool], cells: CellKinds) -> bool:
    """Whether the first row is beyond doubt the header, as in most files, so that no `Body` is needed to tell.

    It is a full row of names, one of which names the dates that stand below it, and every row has its width.
    """
    if len(rows) < 3 or any(gaps) or len(set(map(len, rows))) > 1 or len(set(names := rows[0])) < max(len(names), 2):
        return False
    if not all(map(_NAME.fullmatch, names)):
        return False
    columns = ([row[index] for row in rows[1:]] for index, name in enumerate(names) if cells.names_a_date(name))
    below = next((column for column in columns if all(map(has_digit, column))), [])
    cells.learn([names, probes := below[:2] + below[-2:]])
    return bool(below) and all(map(cells.is_date, probes)) and not any(map(cells.is_date, names))


def find_header(rows: list[Row], gaps: list[bool], body: Body) -> tuple[int, bool]:
    """The first record of the table, and whether it is a header. `gaps` says which records follow a blank one."""
    # A word that recurs among dates or numbers, such as `Pending`, is a cell and not a name.
    distinct = set(map(tuple, rows))

    @cache
    def recurs(index: int, cell: str) -> bool:
        return sum(index < len(row) and row[index] == cell for row in distinct) > 1

    best, best_score, crowded = None, 0.5, False
    rows_above: list[Row] = []
    for number, row in enumerate(rows):
        apart = number > 0 and gaps[number]
        # Titles are sparser than the header below them, unless a blank line sets them apart.
        crowded = not apart and (crowded or (number > 0 and _is_full(rows[number - 1], body)))
        if body.is_data_row(row) or (body.dated and body.has_date(row) and not body.labels(row)):
            rows_above.append(row)
            if len(rows_above) > MOST_ROWS_ABOVE:
                break
        elif best == number - 1 and _lists_types(row):
            continue
        elif score := _header_score(row, body, recurs, rows_above, apart=apart):
            followed = any(map(body.is_data_row, rows[number + 1 : number + 3]))
            if rows_above and not any(map(body.has_date, rows[number + 1 :])):
                break
            score += 0.1 * (apart and followed) + 0.04 * followed - 0.2 * crowded
            if score > best_score + (0.05 if best is not None and not apart else 0):
                best, best_score = number, score
    if best is not None:
        return best, True
    start = next((n for n, row in enumerate(rows) if 2 * count_filled(row) > body.filled or body.values(row)), 0)
    first = rows[start]
    unnamed = any(recurs(i, first[i]) or body.cells.is_empty(first[i]) for i in body.dated if i < len(first))
    if not (body.values(first) or unnamed or _is_odd_row(first, body, recurs)):
        return start, True
    while start and not gaps[start] and _could_be_row(rows[start - 1], body, len(first)):
        start -= 1
    return start, False


def could_be_data(header: Row, body: Body) -> bool:
    """Whether a header may be a row after all: it names no date, and has gaps or few words over dates and numbers."""
    if _is_our_header(header) or _names_a_date(header, body):
        return False
    labels = (body.dated | body.numeric).intersection(body.labels(header))
    # Words above every column, as in `order,refunded`, also prove a header: no cell looks like data.
    is_sure = len(labels) >= SURE_LABELS or len(labels) == len(header) > 1
    return not is_sure or any(map(body.cells.is_empty, header[1:]))


def has_second_header(rows: list[Row], start: int, body: Body) -> bool:
    """Whether the line below the header is words above every column of dates and numbers too."""
    below, typed = rows[start + 1 : start + 2], body.dated | body.numeric
    return bool(below) and len(typed) > 1 and typed <= set(body.labels(below[0])) and not _lists_types(below[0])


def _lists_types(row: Row) -> bool:
    """`int,string,date`, as some exports write below the names."""
    words = [cell.strip().lower() for cell in row if cell.strip()]
    return len(words) > 2 and all(map(_TYPE.fullmatch, words))


def _is_our_header(row: Row) -> bool:
    return any(cell.endswith("_raw") and cell[:-4] in row for cell in row if len(cell) > 4)


def _names_a_date(row: Row, body: Body) -> bool:
    labels = [row[index] for index in body.labels(row) if index in body.dated or not body.dated]
    return any(len(label) < 60 and body.cells.names_a_date(label) for label in labels)


def _is_odd_row(row: Row, body: Body, recurs: Callable[[int, str], bool]) -> bool:
    """Whether a line is a data row despite words in date or number columns, like `Acme,pending,n/a` or `A31,,b`."""
    if not body.dated or _names_a_date(row, body):
        return False
    labels = body.labels(row)
    over_numbers = [row[index] for index in labels if index in body.numeric]
    # A blank first name is usual above an index.
    undated = all(0 < index < len(row) and not row[index].strip() for index in body.dated)
    if undated and over_numbers and all(map(has_digit, over_numbers)):
        return True
    nulls = sum(bool(_NO_NAME.fullmatch(row[index].strip())) for index in body.shapes if index < len(row))
    recurring = sum(recurs(i, cell) for i, cell in enumerate(row) if cell.strip() and i not in body.shapes)
    return 0 < len(labels) <= nulls + recurring


def _could_be_row(row: Row, body: Body, width: int) -> bool:
    """In a file with no header, False for a title: too short, or with a first cell and words where digits belong."""
    return len(row) >= width and not (row[0].strip() and body.labels(row))


def _is_full(row: Row, body: Body) -> bool:
    return count_filled(row) >= max(body.filled, 3) and not row[0].startswith("# ")


def _header_score(
    row: Row,
    body: Body,
    recurs: Callable[[int, str], bool],
    rows_above: list[Row],
    *,
    apart: bool,
) -> float:
    """About 1.2 for a full row of words over digits, and 0 for what cannot be a header."""
    if _is_our_header(row):
        return 3
    labels, filled, named = body.labels(row), count_filled(row), _names_a_date(row, body)
    if not named:
        if (body.dated and body.has_date(row)) or _is_odd_row(row, body, recurs):
            return 0
        labels = [index for index in labels if index not in body.dated or not recurs(index, row[index])]
        labels = [index for index in labels if re.search(r"[^\d\s.,]", row[index])]
        if sum(not _YEAR.fullmatch(row[index]) for index in body.values(row)) >= len(labels):
            return 0
    if filled == 1 and body.filled > 1 and len(row) != 2:
        return 0
    body.cells.learn([row])
    words = {cell for cell in row if not (body.cells.is_empty(cell) or cell.rstrip().endswith(":"))}
    # Where the first column holds row labels, its header is often blank.
    corner = not row[0] and all(row[1:])
    fullness = (len(words) + corner) / body.filled
    score = min(fullness, 1) + 0.1 * min(fullness - 1, 2) * (fullness > 1) + len(labels) / len(body.shapes) / 2 - 0.3
    score += 0.4 * named - 0.3 * any(map(body.cells.is_date, row)) - 0.25 * row[0].startswith("# ")
    score -= 0.15 * (filled == 1 and not named and row[0].count(" ") > 1)
    # Rows above a header are rare, but titles hold dates too, and a statement may open with a table of balances.
    above = sum(min(count_filled(other) / filled, 1) ** 4 for other in rows_above)
    if apart:
        above = min(above, (0.3 if named else 0.5) + above / 50)
    return score - (above / 2 if named and not apart else above)
