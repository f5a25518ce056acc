"""Find the totals and notes below a table. A doubtful line is treated as a data row."""

import math
import re
from collections.abc import Callable
from functools import partial

from datenorm.tables.csv.cells import Row, count_filled, has_digit, is_number
from datenorm.tables.csv.header import DEPTH, Body, shape_of

_TOTAL = (
    r"(?:(?:sub|grand)[- ]?)?tota(?:l|ls|le|li|les|al|ux|lt|is)(?: g[eé]n[eé]ral| geral)?|sum|summe|summa|suma|somme"
    r"|soma|gesamt\w*|insgesamt|razem|celkem|összesen|yhteensä|i alt|toplam|jumlah|tổng|итого|всего|разом|всього"
    r"|σύνολο|المجموع|الإجمالي|[合总總小総累][计計]|합계|총계|소계|รวม"
)
# These also occur in names, such as `New Balance`, so they count only where a date or a number belongs.
_SUMMARY = rf"\b(?:{_TOTAL}|average|mean|count|balance|solde|\w*saldo|kontostand)\b"
# Names have these marks too: `Dune: Part Two`, `#1 Fan`.
_NOTE_MARK = re.compile(r"^[*#†(©]|^--|: |:$")
# No name starts like this.
_NOTE_START = re.compile(
    r"[†©]|(?:\*+|#+|--+)\s|\(\d+ \D+\)$"
    r"|(?:sources?|notes?|quelle|hinweis|fuente|fonte|nota|bron|exported|generated|printed)(?: on| at| by)?\s*:",
    re.IGNORECASE,
)
ROUNDING = 0.001  # the share by which a total may miss the sum of its rounded figures


def may_end_footer(row: Row) -> bool:
    """A quick test of the last row. If it is False, as for most files, there is no footer to search for."""
    return count_filled(row) == 1 or _is_label(next(filter(None, map(str.strip, row)), ""))


def footer_length(rows: list[Row], gaps: list[bool], body: Body, width: int, *, whole: bool) -> int:
    """How many of a file's last records are its footer: an unbroken run, in which none could be a row.

    `gaps` says which records follow a blank line, and `whole` that `rows` are all that the table has.
    """

    def closes_table(number: int, *, apart: bool) -> bool:
        row = rows[number]
        if count_filled(row) == 1 and row[0].strip():
            return _is_note(row, rows[:number], body, width, apart=apart)
        return _is_total(row, body, apart=apart, adds_up=partial(_adds_up, rows[:number], whole=whole))

    start = len(rows)
    while start and closes_table(start - 1, apart=True):
        start -= 1
    if start == 0 and len(rows) == DEPTH:
        return 0
    # The loop assumed a blank line above each line. The footer's first line must also pass with its real gap.
    return next((len(rows) - n for n in range(start, len(rows)) if closes_table(n, apart=gaps[n])), 0)


def _says_total(label: str) -> bool:
    return bool(re.fullmatch(rf"\W*(?:{_TOTAL})\W*", label[:40], re.IGNORECASE))


def _is_label(text: str) -> bool:
    """Whether a total could begin with it."""
    if is_number(text):
        return False
    return text.endswith(":") or _says_total(text) or bool(re.search(_SUMMARY, text[:40], re.IGNORECASE))


def _is_total(row: Row, body: Body, *, apart: bool, adds_up: Callable[[int, str], bool] | None = None) -> bool:
    """A label such as `Total` or `Exported:`, and figures."""
    filled = [(index, cell.strip()) for index, cell in enumerate(row) if cell.strip()]
    if not filled or not _is_label(filled[0][1]):
        return False
    (place, label), figures = filled[0], filled[1:]
    says_total, misplaced = _says_total(label), _is_misplaced(place, label, body)
    if label.endswith(":") and len(figures) <= 1 and (apart or misplaced):
        return True
    if any(index in body.dated and body.fits(index, cell) for index, cell in figures):
        return False
    if misplaced:
        return says_total or all(is_number(cell) for _, cell in figures)
    # In a column of names, `Total` may be a company with no date, so require a blank line above or matching sums.
    sums = bool(figures and adds_up and all(adds_up(index, cell) for index, cell in figures))
    return says_total and (apart or sums)


def _is_note(row: Row, above: list[Row], body: Body, width: int, *, apart: bool) -> bool:
    """A lone first cell, that cannot be a row whose other cells are empty or cut off."""
    text = row[0].strip()
    marked = bool(_NOTE_MARK.search(text))
    if body.cells.is_date(text) or (0 in body.shapes and body.shapes[0][shape_of(text)] > 1):
        return False
    if width == 1:
        return apart and marked
    misplaced = _is_misplaced(0, text, body)
    if not misplaced and any(count_filled(other) == 1 and other[0].strip() for other in _table_rows(above)):
        return False
    short, words = len(row) == 1 and not is_number(text), len(text.split())
    if _NOTE_START.match(text):
        return apart or short or misplaced
    if _is_total(row, body, apart=apart):
        return True
    if apart:
        return marked or words > 2 or (short and misplaced and not has_digit(text))
    # Missing delimiters alone show nothing, as some writers leave out the empty cells that end a row.
    return short and misplaced and (words > 4 or (marked and words > 1))


def _table_rows(above: list[Row]) -> list[Row]:
    """The rows above the last one with several filled cells. They cannot be part of the trailing notes."""
    last = next((number for number in reversed(range(len(above))) if count_filled(above[number]) > 1), 0)
    return above[:last]


def _is_misplaced(index: int, text: str, body: Body) -> bool:
    """Whether these are words in a column of dates or numbers."""
    if index not in body.dated and index not in body.numeric:
        return False
    return not (body.fits(index, text) or body.cells.is_empty(text))


def _amount(cell: str, decimal_mark: str) -> float:
    whole, _, fraction = (re.sub(r"\D", "", part) for part in cell[:80].partition(decimal_mark))
    return float(f"0{whole}.{fraction}") * (-1 if re.search("[-\u2212(]", cell) else 1)


def _adds_up(above: list[Row], index: int, cell: str, *, whole: bool) -> bool:
    """Whether a figure is the sum of its column. If only the column's end is at hand, it is at least that sum."""
    figures = [row[index] for row in above if index < len(row) and not any(map(_says_total, row[:index]))]
    for mark in ".," if is_number(cell) else "":
        # Under the wrong mark, `9.50` would be 950.
        if any(re.search(rf"[^\d{mark}](?<=[.,])\d{{1,2}}\D*$", each) for each in (cell, *figures)):
            continue
        total, amounts = _amount(cell, mark), [_amount(each, mark) for each in figures if is_number(each)]
        if sum(map(bool, amounts)) < 2:
            continue
        if math.isclose(total, sum(amounts), rel_tol=ROUNDING) or (not whole and abs(total) > sum(map(abs, amounts))):
            return True
    return False
