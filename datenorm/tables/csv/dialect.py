"""Choose the delimiter and the quoting under which the start of a file looks most like a table."""

import functools
import re
from collections.abc import Callable
from itertools import chain

import numpy as np
from msgspec.structs import replace

from datenorm.tables.csv.cells import CellKinds
from datenorm.tables.csv.records import Dialect, Records, last_record_end, split

# The prior weight of each delimiter. Commas and spaces also turn up inside cells.
DELIMITERS = {"\t": 1.0, "\x01": 1.0, "\x1f": 1.0, ";": 0.98, "|": 0.96, ",": 0.94, "^": 0.8, "~": 0.8, " ": 0.5}
SEP_LINE = re.compile(rb'\n"?sep=([^\w\r\n"])"?[,;\t]*[\r\n]', re.IGNORECASE)
# A cell that shows a wrong split: it holds another delimiter, or half of a pair of quotes.
_WRONGLY_SPLIT = re.compile(
    r"""[\t\x01\x1f]|[;|]\S|[;|]$|^\s*"|^[^"]*\D"$|^'[^']*'?$|\d,\d+[-./]\d+[-./]|[^\d\s],\S|\d,[^\d\s]"""
)
_SUSPECT = re.compile(r"""[\t\x01\x1f;|"',]""")  # it is far quicker to see that a cell has none of these
DATES_ASKED = 20  # how many lines are checked for commas that are part of a date
MOST_DATE_PARTS = 6  # between its commas: `Monday, May 3, 2020, 10:00:00,250, CET`


def find_dialect(head: bytes, encoding: str, delimiter: str | None, default: str, cells: CellKinds) -> Dialect:
    """`head` is a block. `delimiter` is the stated one, and `default` serves a file of one column."""
    if delimiter is None and (declared := SEP_LINE.match(head)):
        delimiter = declared[1].decode("latin-1")
    marks = [delimiter] if delimiter else [mark for mark in DELIMITERS if ord(mark) in head]
    plain = Dialect(delimiter or default, encoding=encoding)
    single_column = replace(plain, single_column=True)

    @functools.cache
    def lines() -> list[str]:
        return [row[0] for row in _records(head, single_column)[:200].texts(1)]

    best, best_score = plain if delimiter else single_column, 0.0
    for mark in marks:
        prior = DELIMITERS.get(mark, 1.0)
        if prior <= best_score:
            continue
        records = _with_best_quoting(head, replace(plain, delimiter=mark))
        score = prior * _regularity(records, head.count(b"\n") - 1)
        if delimiter or (score > best_score and not _is_one_column(records, lines, cells)):
            best, best_score = records.dialect, score
    return best


def escapes_with_backslash(block: bytes, dialect: Dialect, width: int) -> bool | None:
    """Whether `\\"` is a quote inside quotes, going by which way gives more full rows. None if nothing shows it."""
    if not (dialect.quote and b"\\" + dialect.quote.encode() in block):
        return None
    plain, escaped = (_records(block, replace(dialect, backslash=way)) for way in (False, True))
    scores = [(np.count_nonzero(each.widths == width), _parses(block, each)) for each in (plain, escaped)]
    return None if scores[0] == scores[1] else bool(scores[1] > scores[0])


def _records(head: bytes, dialect: Dialect) -> Records:
    return split(head, last_record_end(head, dialect), dialect).without_blanks()


def _parses(head: bytes, records: Records) -> bool:
    """Whether each field that opens with a quote closes with one, and has none inside that is not escaped."""
    dialect = records.dialect
    quote, mark = dialect.quote, re.escape(dialect.delimiter)
    inside = rf"[^{quote}\\]++|\\." if dialect.backslash else f"[^{quote}]++"
    quoted = f"{' ?' * dialect.spaced}{quote}(?:{inside}|{quote}{quote})*+{quote}"
    fields = rf"(?s)(?:[{mark}\r\n]++(?:{quoted}|(?! ?{quote})[^{mark}\r\n]*+))*+"
    return bool(re.fullmatch(fields.encode(), head[: len(records.data)]))


def _holds(head: bytes, marks: bytes) -> bool:
    """A single byte is found many times faster than a run of them, and mostly one is missing."""
    return all(byte in head for byte in marks) and marks in head


def _with_best_quoting(head: bytes, usual: Dialect) -> Records:
    """Standard quoting, unless another gives more full rows, or as many where the standard does not parse."""
    mark, standard = usual.delimiter.encode(), _records(head, usual)
    if mark == b"\t" and b'"' in head:
        # Tab-separated files often have no quoting. Then every line is a full row, and a quote would swallow some.
        bare = _records(head, replace(usual, quote=""))
        if len(standard) < len(bare) and (bare.widths == bare.widths[0]).all():
            return bare
    others = [replace(usual, backslash=True)] if _holds(head, b'\\"') else []
    others += [replace(usual, spaced=True)] if _holds(head, mark + b' "') else []
    candidates = [standard, *(_records(head, other) for other in others)]
    if (_holds(head, mark + b"'") or _holds(head, b"\n'")) and (single := _single_quoted(head, standard)) is not None:
        # Where even the names are in single quotes, a tie goes to those.
        names = [row for row in standard[:1].texts(20) if all(re.fullmatch(r"'.*'", cell) for cell in row)]
        candidates.insert(0 if names else len(candidates), single)
    if len(candidates) == 1:
        return standard
    if head.endswith(b"\n"):
        # This is probably the whole file, so drop any other quoting that leaves a quote unclosed.
        candidates = [each for each in candidates if each is standard or len(each.data) == len(head)]
    return max(candidates, key=lambda records: (_full_rows(records), _parses(head, records)))


def _single_quoted(head: bytes, standard: Records) -> Records | None:
    """The records under single quotes, if those parse and the file makes no proper use of double ones."""
    uses_double = any(before + b'"' in head for before in (standard.dialect.delimiter.encode(), b"\n", b"\r"))
    if uses_double and _parses(head, standard):
        return None
    records = _records(head, replace(standard.dialect, quote="'"))
    return records if _parses(head, records) else None


def _full_rows(records: Records) -> int:
    return int(np.count_nonzero(records.widths == usual_width(records.widths))) if len(records) else 0


def usual_width(widths: np.ndarray) -> int:
    """The width that accounts for most delimiters, so that many short title lines do not outvote a few rows."""
    counts = np.bincount(widths)
    return max(int((counts * np.sqrt(np.maximum(np.arange(len(counts)) - 1, 0))).argmax()), 1)


@functools.lru_cache(maxsize=1 << 10)
def _is_wrongly_split(cell: str) -> bool:
    return bool(_WRONGLY_SPLIT.search(cell[:200]))


def _regularity(records: Records, lines: int) -> float:
    """From 0 to 1: how many records have the usual width, and how few of their cells look wrongly split."""
    if not len(records) or (width := usual_width(records.widths)) == 1:
        return 0.0
    regular = records[np.flatnonzero(records.widths == width)]
    cells = list(filter(None, chain.from_iterable(regular[:30].texts(20))))
    whole = 1 - sum(map(_is_wrongly_split, filter(_SUSPECT.search, cells))) / (len(cells) + 1)
    share = (len(regular) + np.count_nonzero(records.widths > 1)) / (2 * len(records))
    # Lines that a stray quote swallowed, or left unread, count a little against a quoting.
    return share * whole**2 * (0.9 + 0.1 * min(len(records) / max(lines, 1), 1))


def _is_one_column(records: Records, lines: Callable[[], list[str]], cells: CellKinds) -> bool:
    """Whether the delimiter is only a mark inside the cells of a single column."""
    mark, widths = records.dialect.delimiter, records.widths
    if mark == " ":
        # Dates hold spaces too, so ask for a strict table with a header of words and a whole date in one field.
        rows = records[:20].texts(50)
        return not (
            len(rows) > 2
            and (widths == widths[0]).all()
            and not any(re.search(r"^\d", cell) for cell in rows[0])
            and any(map(cells.is_date, rows[1]))
            and not cells.is_date(lines()[1])
        )
    if mark == "," and widths[:DATES_ASKED].min() <= MOST_DATE_PARTS:
        divided = [text for text in lines() if "," in text]
        # `10:15:00,412` is a log's time under a lone name, and otherwise as likely a time and a reading.
        name = lines()[0].strip()
        has_lone_name = widths[0] == 1 and (" " not in name or cells.names_a_date(name))
        dates = _are_whole_dates(divided[:DATES_ASKED], cells, has_lone_name)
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


def _are_whole_dates(lines: list[str], cells: CellKinds, with_millis: bool) -> list[bool]:
    """Which lines are one date, such as `May 3, 2020`, and not a date beside another cell, such as `14/03/2021,5`."""

    def is_complete(text: str) -> bool:
        return len(re.findall(r"\d+", text)) > 1 and cells.is_date(text)

    def is_whole(line: str) -> bool:
        before, _, after = line.rpartition(",")
        if re.search(r":\d\d:\d\d,\d{3}$", line):
            return with_millis
        if re.search(r", (\D+ )?\d+:\d\d[^,]*$", line):  # a time
            return True
        return not (is_complete(before) or (not after.startswith(" ") and is_complete(after)))

    asked = [line for line in lines if len(re.findall(r",(?! )", line)) <= 1 and '"' not in line]
    cells.learn([asked])
    return [line in asked and cells.is_date(line) and is_whole(line) for line in lines]
