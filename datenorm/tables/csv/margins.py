"""Tell a table's rows from what people put around them: titles and a header above, totals and notes below."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import median_high

# How many records are looked at, at each end of a file, and how many of their columns.
DEPTH, BREADTH = 200, 100
MOST_ROWS_ABOVE = 15

_TOTAL = re.compile(
    r"\W*(?:\w+ )?(?:(?:sub|grand)?-?tota(?:l|ls|le|li|les|al|ux|lt|is)|sum|summe|summa|suma|somme|soma|gesamt\w*"
    r"|insgesamt|average|mean|count|balance|saldo|solde|\w+saldo|kontostand|razem|celkem|összesen|yhteensä|i alt"
    r"|toplam|jumlah|tổng|итого|всего|разом|всього|σύνολο|المجموع|الإجمالي)\b"
    r"|\W*(?:[合总總小総累][计計]|합계|총계|소계|รวม)",
    re.IGNORECASE,
)
_NULL = re.compile(r"\W*(?:n/?a|null|none|nan|nat|nil|unknown|tbd|\\n)?\W*", re.IGNORECASE)
_NUMBER = re.compile(r"\W*(?:\d[\d ',]*(?:\.\d+)?(?:e[-+]?\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?)\W*", re.IGNORECASE)
_YEAR = re.compile(r"\s*(?:19|20)\d\d\s*")
_DATED = re.compile(
    r"\d\D{1,14}\d+\D{1,6}\d|\d\W*[^\W\d]+\W*\d\d|[^\W\d]{3}\W{1,2}\d\d?\w{0,2}\W{1,2}\d\d|^\d{8}"
    r"|^[^\W\d]{3,9}\W{1,2}(?:19|20)\d\d$|^\d{4}[-/]\d\d$|^\d\d?[-/]\d{4}$|^[^\W\d]{3}-\d\d$"
)

Row = list[str]


def _shape(cell: str) -> str:
    """`14 Mar 2021` and `3 June 2020` are both `0 a 0`."""
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", cell[:80].strip()))


def _filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_dated(cell: str) -> bool:
    """Whether a cell looks roughly like a date. This only finds the rows; the model reads the dates."""
    cell = cell.strip()
    if len(cell) > 63 or not _DATED.search(cell):
        return False
    return (cell.isdigit() or not _NUMBER.fullmatch(cell)) and len(re.findall(r"[^\W\d]{3,}", cell)) <= 3


@dataclass
class Body:
    """What the rows of a table look like."""

    filled: int
    # For each column whose cells mostly hold digits, how often each shape occurs.
    shapes: dict[int, Counter[str]]
    dated: set[int]

    @classmethod
    def of(cls, rows: list[Row]) -> "Body":
        rows = [row for row in rows if _filled(row)]
        # Rows with a date in the same place are the surest guide, as titles and notes are not among them.
        dated_rows: dict[int, list[Row]] = {}
        for row in rows[:: len(rows) // 40 + 1]:
            for index, cell in enumerate(row):
                if _is_dated(cell):
                    dated_rows.setdefault(index, []).append(row)
        guide = max(reversed(dated_rows.values()), key=lambda rows: sum(map(_filled, rows)), default=[])
        if len(guide) > 1 + len(rows) // 40:
            rows = guide
        counts = [_filled(row) for row in rows]
        filled = median_high([count for count in counts for _ in range(count)] or [0])
        rows = [row for row, count in zip(rows, counts, strict=True) if 2 * count >= filled][-40:]
        shapes, dated = {}, set()
        for index in range(max(map(len, rows), default=0)):
            cells = [row[index] for row in rows if index < len(row) and not _NULL.fullmatch(row[index][:20])]
            numeric = [cell for cell in cells if re.search(r"\d", cell[:80])]
            if numeric and 2 * len(numeric) >= len(cells) - 1:
                shapes[index] = Counter(map(_shape, numeric))
                if 2 * sum(map(_is_dated, numeric)) >= len(numeric):
                    dated.add(index)
        return cls(filled, shapes, dated)

    def fits(self, index: int, cell: str) -> bool:
        """Whether a cell is like the others in its column."""
        if self.shapes[index][_shape(cell)] > 1:
            return True
        return _is_dated(cell) if index in self.dated else bool(_NUMBER.fullmatch(cell[:80]))

    def values(self, row: Row) -> list[int]:
        """The columns with digits where this row has a value like the others."""
        return [index for index in self.shapes if index < len(row) and self.fits(index, row[index])]

    def labels(self, row: Row) -> list[int]:
        """The columns with digits where this row has words instead."""
        cells = {index: row[index] for index in self.shapes if index < len(row)}
        return [i for i, cell in cells.items() if not (_NULL.fullmatch(cell[:20]) or self.fits(i, cell))]

    def is_data_row(self, row: Row) -> bool:
        """Whether this is clearly a data row."""
        values = self.values(row)
        return 2 * _filled(row) > self.filled and len(values) > len(self.labels(row)) and self.has_date(row)

    def has_date(self, row: Row) -> bool:
        return not self.dated or not self.dated.isdisjoint(self.values(row))


def find_header(rows: list[Row], gaps: list[bool], body: Body, names_a_date: Callable[[str], bool]) -> tuple[int, bool]:
    """The first record of the table, and whether it is a header. `gaps` says which records follow a blank one."""
    # A word that recurs among dates or numbers, such as `Pending`, is a cell and not a name.
    uses = Counter((index, row[index]) for row in set(map(tuple, rows)) for index in body.dated if index < len(row))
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
        elif score := _header_score(row, body, uses, rows_above, names_a_date, apart=apart):
            followed = any(map(body.is_data_row, rows[number + 1 : number + 3]))
            if rows_above and not any(map(body.has_date, rows[number + 1 :])):
                break
            score += 0.1 * (apart and followed) + 0.04 * followed - 0.2 * crowded
            if score > best_score + (0.05 if best is not None and not apart else 0):
                best, best_score = number, score
    if best is not None:
        return best, True
    start = next((n for n, row in enumerate(rows) if 2 * _filled(row) > body.filled or body.values(row)), 0)
    first = rows[start]
    unnamed = any(uses[i, first[i]] > 1 or _NULL.fullmatch(first[i][:20]) for i in body.dated if i < len(first))
    return start, not (body.values(first) or unnamed)


def _is_full(row: Row, body: Body) -> bool:
    return _filled(row) >= max(body.filled, 3) and not row[0].startswith("# ")


def _header_score(
    row: Row,
    body: Body,
    uses: Counter[tuple[int, str]],
    rows_above: list[Row],
    names_a_date: Callable[[str], bool],
    *,
    apart: bool,
) -> float:
    """About 1.2 for a full row of words over digits, and 0 for what cannot be a header."""
    if any(cell.endswith("_raw") and cell[:-4] in row for cell in row if len(cell) > 4):
        return 3  # our own output
    labels, filled = body.labels(row), _filled(row)
    named = any(len(row[i]) < 60 and names_a_date(row[i]) for i in labels if i in body.dated or not body.dated)
    if not named:
        labels = [index for index in labels if uses[index, row[index]] < 2 and re.search(r"[^\d\s.,]", row[index])]
        if sum(not _YEAR.fullmatch(row[index]) for index in body.values(row)) >= len(labels):
            return 0
    if filled == 1 and body.filled > 1 and len(row) != 2:
        return 0
    words = {cell for cell in row if not (_NULL.fullmatch(cell[:20]) or cell.rstrip().endswith(":"))}
    # Where the first column is_data_row row labels, its header is often blank.
    corner = not row[0] and all(row[1:])
    fullness = (len(words) + corner) / body.filled
    score = min(fullness, 1) + 0.1 * min(fullness - 1, 2) * (fullness > 1) + len(labels) / len(body.shapes) / 2 - 0.3
    score += 0.4 * named - 0.3 * any(map(_is_dated, row)) - 0.25 * row[0].startswith("# ")
    score -= 0.15 * (filled == 1 and not named and row[0].count(" ") > 1)
    # Rows above a header are rare, but titles hold dates too, and a statement may open with a table of balances.
    above = sum(min(_filled(other) / filled, 1) ** 4 for other in rows_above)
    if apart:
        above = min(above, (0.3 if named else 0.5) + above / 50)
    return score - (above / 2 if named and not apart else above)


def footer_length(rows: list[Row], gaps: list[bool], body: Body, width: int) -> int:
    """How many of a file's last records are totals and notes. In doubt a record is a row, so that no date is missed."""
    length = 0
    for number in range(len(rows) - 1, -1, -1):
        row = rows[number]
        closes = not any(map(_filled, rows[number + 1 : len(rows) - length]))
        if not (filled := _filled(row)):
            if length and closes:
                length += 1
            continue
        label = next(cell for cell in row if cell.strip()).strip()
        is_total, values = bool(_TOTAL.match(label[:40])), body.values(row)
        if len(row) == 1 < width:
            is_row = 0 in body.shapes and body.shapes[0][_shape(row[0])] > 0
        elif label.endswith(":"):
            is_row = False
        else:
            is_row = any(_is_dated(cell) and cell.count(" ") < 4 for cell in row) or not body.dated.isdisjoint(values)
        if is_row or (values and not body.dated and not is_total):
            break
        if width == 1:
            is_note = gaps[number] and label.count(" ") > 1
        elif gaps[number]:
            is_note = filled < max(body.filled, 2)
        else:
            is_prose = re.search(r"^[*#†]|: ", label) or (label.count(" ") > 2 and 0 in body.shapes and not values)
            is_note = closes and filled == 1 and bool(row[0].strip()) and (len(row) == 1 or bool(is_prose))
        if is_total or is_note:
            length = len(rows) - number
    return length
