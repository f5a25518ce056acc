"""Find the totals and notes below a table. When in doubt a line is a row."""

import re

from datenorm.tables.csv.cells import Row, count_filled, is_number
from datenorm.tables.csv.header import DEPTH, Body, shape_of

_TOTAL = (
    r"(?:(?:sub|grand)[- ]?)?tota(?:l|ls|le|li|les|al|ux|lt|is)(?: g[eé]n[eé]ral| geral)?|sum|summe|summa|suma|somme"
    r"|soma|gesamt\w*|insgesamt|razem|celkem|összesen|yhteensä|i alt|toplam|jumlah|tổng|итого|всего|разом|всього"
    r"|σύνολο|المجموع|الإجمالي|[合总總小総累][计計]|합계|총계|소계|รวม"
)
# These also occur in names, such as `New Balance`, so they count only where a date or a number belongs.
_SUMMARY = rf"\b(?:{_TOTAL}|average|mean|count|balance|solde|\w*saldo|kontostand)\b"
_NOTE_MARK = re.compile(r"^[*#†(©]|^--|: |:$")


def footer_length(rows: list[Row], gaps: list[bool], body: Body, width: int) -> int:
    """How many of a file's last records are its footer: an unbroken run, in which none could be a row.

    `gaps` says which records follow a blank line.
    """

    def closes_table(number: int, *, apart: bool) -> bool:
        row = rows[number]
        if count_filled(row) == 1 and row[0].strip():
            return _is_note(row, rows[:number], body, width, apart=apart)
        return _is_total(row, rows[:number], body, apart=apart)

    start = len(rows)
    while start and closes_table(start - 1, apart=True):
        start -= 1
    if start == 0 and len(rows) == DEPTH:
        return 0
    # Every line below the footer's first is set apart by it. The first has to stand out by itself.
    return next((len(rows) - n for n in range(start, len(rows)) if closes_table(n, apart=gaps[n])), 0)


def _is_total(row: Row, above: list[Row], body: Body, *, apart: bool) -> bool:
    """A label such as `Total` or `Exported:`, and figures."""
    filled = [(index, cell.strip()) for index, cell in enumerate(row) if cell.strip()]
    if not filled or is_number(filled[0][1]):
        return False
    (place, label), figures = filled[0], filled[1:]
    says_total = bool(re.fullmatch(rf"\W*(?:{_TOTAL})\W*", label[:40], re.IGNORECASE))
    if not (says_total or label.endswith(":") or re.search(_SUMMARY, label[:40], re.IGNORECASE)):
        return False
    misplaced = _is_misplaced(place, label, body)
    if label.endswith(":") and len(figures) <= 1 and (apart or misplaced):
        return True
    if any(index in body.dated and body.fits(index, cell) for index, cell in figures):
        return False
    if misplaced:
        return says_total or all(is_number(cell) for _, cell in figures)
    # Among names, `Total` may be a firm whose date is missing.
    sums = bool(figures) and all(_is_largest(index, cell, above) for index, cell in figures)
    return says_total and (apart or sums)


def _is_note(row: Row, above: list[Row], body: Body, width: int, *, apart: bool) -> bool:
    """A lone first cell, with at least two signs that it is not a row whose other cells are empty."""
    text = row[0].strip()
    marked = bool(_NOTE_MARK.search(text))
    if body.cells.is_date(text) or (0 in body.shapes and body.shapes[0][shape_of(text)] > 1):
        return False
    if width == 1:
        return apart and marked
    misplaced = _is_misplaced(0, text, body)
    if not misplaced and any(count_filled(other) == 1 and other[0].strip() for other in _table_rows(above)):
        return False
    short = len(row) == 1 and not is_number(text)
    wordy = marked or len(text.split()) > (2 if apart or short else 4) or _is_total(row, above, body, apart=apart)
    return apart + short + misplaced + wordy >= 2


def _table_rows(above: list[Row]) -> list[Row]:
    """Those above the last line with several cells, and so no part of a run of notes."""
    last = next((number for number in reversed(range(len(above))) if count_filled(above[number]) > 1), 0)
    return above[:last]


def _is_misplaced(index: int, text: str, body: Body) -> bool:
    """Whether these are words in a column of dates or numbers."""
    if index not in body.dated and index not in body.numeric:
        return False
    return not (body.fits(index, text) or body.cells.is_empty(text))


def _is_largest(index: int, cell: str, above: list[Row]) -> bool:
    """Whether a figure could be the sum of its column."""

    def size(number: str) -> float:
        return float(re.sub(r"[.,]\d{1,2}\D*$|\D", "", number[:80]) or 0)

    others = [size(row[index]) for row in above if index < len(row) and is_number(row[index])]
    return is_number(cell) and len(others) > 1 and size(cell) > max(others)
