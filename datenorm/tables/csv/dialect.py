"""Choose the delimiter and the quoting under which the start of a file looks most like a table."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from datenorm.tables.csv.records import Dialect, Records, last_record_end, split

# The prior weight of each delimiter. Commas and spaces also turn up inside cells.
DELIMITERS = {"\t": 1.0, "\x01": 1.0, "\x1f": 1.0, ";": 0.98, "|": 0.96, ",": 0.94, "^": 0.8, "~": 0.8, " ": 0.5}
SEP_LINE = re.compile(rb'\n"?sep=([^\w\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
# A cell that shows a wrong split: it holds another delimiter, or half of a pair of quotes.
_WRONGLY_SPLIT = re.compile(
    r"""[\t\x01\x1f]|[;|]\S|[;|]$|^\s*"|^[^"]*\D"$|^'[^']*'?$|\d,\d+[-./]\d+[-./]|[^\d\s],\S|\d,[^\d\s]"""
)
_NUMERIC_DATE = re.compile(r"\d+[-./]\w+[-./]\d+")
# Words, a day and a year, and perhaps a time: `May 3, 2020`, `Monday, 3 May 2020 10:15`, `14/03/2021, 4:07 PM`.
_WORD = r"[^\W\d]+\.?"
_TIME = rf"(?:,? (?:{_WORD} )?\d+[:.h]\d\d[\d:.,]*[^,]{{0,12}})?"
_DATE_WITH_COMMA = re.compile(
    rf"\s*(?:{_WORD},? )?(?:{_WORD} \d\d?[^\W\d]*, ?\d{{2,4}}|\d\d?[^\W\d]*\.?(?: {_WORD}){{1,3}},? \d{{4}}){_TIME}\s*"
    r"|\s*\d+[-./]\d+[-./]\d+(?:, \d+:\d\d[^,]{0,12}|[ T]\d+:\d\d:\d\d,\d{3})\s*"
)


def find_dialect(head: bytes, encoding: str, delimiter: str | None, default: str) -> Dialect:
    """`head` is a block. `delimiter` is the stated one, and `default` serves a file of one column."""
    if delimiter is None and (declared := SEP_LINE.match(head)):
        delimiter = declared[1].decode("latin-1")
    marks = [delimiter] if delimiter else [mark for mark in DELIMITERS if ord(mark) in head]
    plain = Dialect(delimiter or default, encoding=encoding)
    single_column = replace(plain, single_column=True)
    lines = _records(head, single_column)
    best, best_score = plain if delimiter else single_column, 0.0
    for mark in marks:
        prior = DELIMITERS.get(mark, 1.0)
        for dialect in _quotings(head, replace(plain, delimiter=mark)):
            if prior <= best_score:
                break
            records = _records(head, dialect)
            score = prior * _regularity(records, head.count(b"\n") - 1)
            if score > best_score and (delimiter or not _is_one_column(records, lines)):
                best, best_score = dialect, score
    return best


def escapes_with_backslash(block: bytes, dialect: Dialect, width: int) -> bool | None:
    """Whether `\\"` is a quote inside quotes, going by which way gives more full rows. None for a tie."""
    if not (dialect.quote and b"\\" in block and b"\\" + dialect.quote.encode() in block):
        return None
    plain, escaped = (
        np.count_nonzero(_records(block, replace(dialect, backslash=way)).widths == width) for way in (False, True)
    )
    return None if plain == escaped else bool(escaped > plain)


def _records(head: bytes, dialect: Dialect) -> Records:
    return split(head, last_record_end(head, dialect), dialect)


def _quotings(head: bytes, usual: Dialect) -> Iterator[Dialect]:
    mark = usual.delimiter.encode()
    if mark == b"\t" and b'"' in head:
        # Tab-separated files often know no quoting. Then every line is a full row, and a quote would swallow some.
        bare = _records(head, replace(usual, quote=""))
        if len(_records(head, usual)) < len(bare) and (bare.widths == bare.widths[0]).all():
            usual = bare.dialect
    yield usual
    others = {
        replace(usual, backslash=True): b'\\"' in head and usual.quote,
        replace(usual, spaced=True): mark + b' "' in head and usual.quote,
        replace(usual, quote="'"): mark + b"'" in head and b"'" + mark in head,
    }
    for other in filter(others.get, others):
        # A head that ends with a line end is likely the whole file, and no quote may be left open in that.
        if not head.endswith(b"\n") or last_record_end(head, other) == len(head) - 1:
            yield other


def usual_width(widths: np.ndarray) -> int:
    """The width that accounts for most delimiters, so that many short title lines do not outvote a few rows."""
    counts = np.bincount(widths)
    return max(int((counts * np.sqrt(np.maximum(np.arange(len(counts)) - 1, 0))).argmax()), 1)


def _regularity(records: Records, lines: int) -> float:
    """From 0 to 1: how many records have the usual width, and how few of their cells look wrongly split."""
    if not len(records) or (width := usual_width(records.widths)) == 1:
        return 0.0
    regular = records[np.flatnonzero(records.widths == width)]
    cells = [cell for row in regular[:30].texts(20) for cell in row if cell]
    whole = 1 - sum(bool(_WRONGLY_SPLIT.search(cell[:200])) for cell in cells) / (len(cells) + 1)
    share = (len(regular) + np.count_nonzero(records.widths > 1)) / (2 * len(records))
    # Lines that a stray quote swallowed, or left unread, count a little against a quoting.
    return share * whole**2 * (0.9 + 0.1 * min(len(records) / max(lines, 1), 1))


def _is_one_column(records: Records, lines: Records) -> bool:
    """Whether the delimiter is only a mark inside the cells of a single column."""
    mark, widths = records.dialect.delimiter, records.widths
    texts = [row[0] for row in lines[:200].texts(1)]
    if mark == " ":
        # Dates hold spaces too, so ask for a strict table with a header of words and a whole date in one field.
        rows = records[:20].texts(50)
        return not (
            len(rows) > 2
            and (widths == widths[0]).all()
            and not any(re.search(r"^\d", cell) for cell in rows[0])
            and any(_NUMERIC_DATE.search(cell) for cell in rows[1])
            and not re.fullmatch(rf"(?:{_WORD},? )?\S+(?: (?:{_WORD} )?\d+:\S+(?: \S{{1,6}}){{0,2}})?", texts[1])
        )
    if mark == ",":
        divided = [text for text in texts if "," in text]
        dates = [bool(_DATE_WITH_COMMA.fullmatch(text)) for text in divided]
        if widths[0] == 1 and not any(re.search(r",\S|,$", text) for text in divided) and dates[:1] == [True]:
            return True
        if 2 * sum(dates) > len(dates) and (dates[0] or widths[0] != usual_width(widths)):
            return True
    # Under a title, rows come in an unbroken run. Marks in a few scattered lines are text.
    split_at = np.flatnonzero(widths > 1)
    below = widths[split_at[0] :]
    run = len(below) if (below > 1).all() else int((below > 1).argmin())
    if len(split_at) == 1:
        return bool(split_at[0] > 0)
    return bool(2 * len(split_at) < len(below) and not (run > 2 and 2 * run > len(split_at)))
