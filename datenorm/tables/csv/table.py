"""Read a CSV file in blocks of whole records."""

import codecs
import functools
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from datenorm.errors import FileError
from datenorm.tables.csv.cells import CellKinds
from datenorm.tables.csv.dialect import SEP_LINE, escapes_with_backslash, find_dialect, usual_width
from datenorm.tables.csv.encoding import guess_encoding
from datenorm.tables.csv.footer import footer_length, may_end_footer
from datenorm.tables.csv.header import (
    BREADTH,
    DEPTH,
    Body,
    could_be_data,
    find_header,
    has_plain_header,
    has_second_header,
)
from datenorm.tables.csv.records import Dialect, Records, last_record_end, split
from datenorm.tables.csv.stream import find_wrapping, open_text
from datenorm.tables.details import FormatDetails
from datenorm.tables.formats import CSV
from datenorm.tables.kernels.fields import HAS_BACKSLASH, NOT_ASCII, rare_bytes
from datenorm.tables.protocol import MAX_COLUMNS, CsvOptions, Hints, Opener, sample_ranks, unique_names

MAX_RECORD_BYTES = 32 << 20
HEAD_BYTES = 1 << 19
# A block should stay in the processor's cache, unless it then has too few rows to pay for the calls on each column.
BLOCK_ROWS, FEW_BLOCK_ROWS, MAX_BLOCK_FIELDS = 1 << 17, 1 << 14, 1 << 21
CACHED_BYTES, MAX_BLOCK_BYTES = 8 << 20, 16 << 20
_FEW_ROWS = 30
_LINE_END = re.compile(rb"\r\n?|\n")


class CsvBatch(Struct, dict=True):
    table: CsvTable
    dialect: Dialect
    block: bytes
    end: int
    offset: int
    last: bool
    progress: float
    _footer_start: int | None = None
    _samples: dict[int, list[tuple[pa.Array, int]]] = {}  # by their size

    @property
    def first(self) -> bool:
        return self.offset == 0

    @functools.cached_property
    def records(self) -> Records:
        """The data rows: no title, header or footer."""
        table, records = self.table, split(self.block, self.end, self.dialect)
        if self.first:
            records = records[int(np.searchsorted(records.end_of(0), table.body_start)) :]
        records = records.without_blanks()
        if table.header_text:
            repeats = _header_repeats(records, table.header_text, table.wrapping.bom)
            table.repeated_headers[self.offset], records = len(repeats), records.without(repeats)
        if self.last and len(records) and may_end_footer(records[-1:].texts(BREADTH)[0]):
            tail = _look_at(self.block, records[-DEPTH:])
            whole = self.first and len(records) <= DEPTH
            table.footer_lines = footer = footer_length(*tail, table.body, len(table.names), whole=whole)
            if footer:
                self._footer_start = int(records[-footer:].end_of(0)[0])
                records = records[:-footer]
        return records

    @property
    def rows(self) -> int:
        return len(self.records)

    def margins(self) -> dict[str, str]:
        """The text of the title and of the footer, if they are in this batch."""
        spans = {"title": (0, self.table.title_end if self.first else 0)}
        if self.records is not None and self._footer_start is not None:
            spans["footer"] = self._footer_start, self.end
        texts = {key: self.block[start:end].strip(b"\r\n") for key, (start, end) in spans.items()}
        return {key: text.decode(self.dialect.encoding, "replace") for key, text in texts.items() if text}

    def column(self, path: str) -> pa.Array:
        return self.records.column(self.table.positions[path])

    def sample(self, path: str, size: int) -> tuple[pa.Array, int]:
        """All columns are sampled at the first call: one by one, the calls would cost more than the cells."""
        if size not in self._samples:
            self._samples[size] = self.records.samples(len(self.table.names), lambda count: sample_ranks(count, size))
        return self._samples[size][self.table.positions[path]]


def _quoted_otherwise(header: bytes, dialect: Dialect) -> bytes:
    """Without its quotes, or with a pair around each name if it has none."""
    quote, mark = dialect.quote.encode(), dialect.delimiter.encode()
    if quote in header:
        return header.replace(quote, b"") or header
    return quote + header.replace(mark, quote + mark + quote) + quote


def _header_repeats(records: Records, header: bytes, bom: bytes) -> np.ndarray:
    """The records that repeat the header, as in concatenated exports.

    A repeat may be quoted otherwise, or start with a byte order mark. In datenorm's own output it lacks
    the `_raw` and `_last` names.
    """
    mark = re.escape(records.dialect.delimiter.encode())
    added, texts = re.compile(rb"%b[^%b]*_(?:raw|last)(?:_\d+)?\W?$" % (mark, mark)), [header]
    # The input's own last column may have such a name too, so each shorter header is tried.
    while (b"_raw" in header or b"_last" in header) and (name := added.search(texts[-1])) and name.start():
        texts.append(header[: name.start()])
    texts += [_quoted_otherwise(text, records.dialect) for text in texts if records.dialect.quote]
    texts += [codecs.BOM_UTF8 + text for text in texts if bom]
    if not any(records.heads[text[0]] for text in texts):
        return np.empty(0, np.intp)
    (starts, ends), found = records.spans(), []
    for repeat in texts:
        rows = np.flatnonzero(records.data.take(starts) == repeat[0])
        rows = rows[ends[rows] - starts[rows] == len(repeat)]
        for place, byte in enumerate(repeat):
            if not len(rows):
                break
            rows = rows[records.data.take(starts[rows] + place) == byte]
        found.append(rows)
    return np.unique(np.concatenate(found))


def _overlong_record(block: bytes, end: int, dialect: Dialect) -> int | None:
    """The offset of the line end before the first record, complete or not, that is over MAX_RECORD_BYTES."""
    place = 0
    while len(block) - place > MAX_RECORD_BYTES + 2:
        if place >= end or not (step := last_record_end(block[place : place + MAX_RECORD_BYTES + 2], dialect)):
            return place
        place += step
    return None


def _look_at(block: bytes, records: Records) -> tuple[list[list[str]], list[bool]]:
    """The cells of some records, and which records follow a blank line or a row of empty cells."""
    rows = records.texts(BREADTH)
    starts, ends = (edge.tolist() for edge in records.spans())
    between = [block[end:start] for end, start in zip(ends, starts[1:], strict=False)]
    gaps = [False] + [len(_LINE_END.findall(text)) > 1 for text in between]
    if all(gaps[1:]) and len(gaps) > 2:
        # In a double-spaced file, a blank line does not separate a title or a footer from the rows.
        gaps = [False] * len(gaps)
    return rows, [gap or not any(above) for gap, above in zip(gaps, [["top"], *rows][: len(rows)], strict=False)]


def _starts_plainly(block: bytes, top: Records, cells: CellKinds) -> bool:
    """Whether the first of these records is plainly the header. If they all look alike, only a few are decoded."""
    starts, ends = top.spans()
    are_alike = len(set(top.widths.tolist())) == len(set((starts[1:] - ends[:-1]).tolist())) == 1
    return has_plain_header(*_look_at(block, top[:_FEW_ROWS] if are_alike else top), cells)


class CsvTable:
    format = CSV

    def __init__(self, opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> None:
        self.name, self._opener, self._cells = name, opener, CellKinds(hints)
        self.wrapping, self._encoding = find_wrapping(opener, name, stated.encoding)
        self.likely_encoding: str | None = None  # set if the encoding was guessed on too little evidence
        # What the batches have set aside so far. Repeats are kept by block, so that a second pass adds none.
        self.footer_lines, self.repeated_headers = 0, dict[int, int]()
        self._ends: dict[tuple[int, int], int] = {}  # where each block's last record ends, cached for later passes
        head, whole = self._read_head()
        self._whole = head if whole else None
        if not (self._encoding or head.isascii()):
            self._encoding, self.likely_encoding = guess_encoding(self._chunks())
        default = "\t" if re.search(r"\.(tsv|tab)\b", name, re.IGNORECASE) else ","
        block = head + b"\n" if whole else head
        # Refuse an endless line before any time is spent on its dialect.
        self._record_end(block, 0, Dialect(quote=""), last=False)
        self.dialect = find_dialect(block, self._encoding or "utf-8", stated.delimiter, default, self._cells)
        self._backslash: bool | None = self.dialect.backslash or None
        end = self._record_end(block, 0, self.dialect, last=whole)
        records = split(block, end, self.dialect)
        row_bytes, field_bytes = end // max(len(records), 1), end / max(len(records.marks), 1)
        most = max(CACHED_BYTES, row_bytes * FEW_BLOCK_ROWS)
        wanted = min(row_bytes * BLOCK_ROWS, int(field_bytes * MAX_BLOCK_FIELDS), most)
        self._block_bytes = min(max(wanted, len(head)), MAX_BLOCK_BYTES)
        self._find_columns(block, records[1 if SEP_LINE.match(block) else 0 :], stated.header)
        self.positions = {path: index for index, path in enumerate(self.names)}
        self.types, self.readable = dict.fromkeys(self.names, pa.string()), self.names
        self._only_batch = CsvBatch(self, self.dialect, block, end, 0, True, 1.0) if whole else None

    def _read_head(self) -> tuple[bytes, bool]:
        """The first block, grown to about 20 lines if they are long, and whether it is the whole file."""
        with open_text(self._opener, self.name, self.wrapping) as text:
            head = b"\n" + text.read(HEAD_BYTES)
            while not text.ended and len(head) <= MAX_RECORD_BYTES and (head.count(b"\n") + head.count(b"\r") < 20):
                head += text.read(len(head))
            return head, text.ended

    def _find_columns(self, block: bytes, records: Records, stated: int | None) -> None:
        if stated:
            # Line n starts after the n-th line end, as the block opens with one.
            line_ends = [match.end() - 1 for match, _ in zip(_LINE_END.finditer(block), range(stated), strict=False)]
            records = records[int(np.searchsorted(records.end_of(0), line_ends[-1])) :]
            if not len(records) and len(block) > 2:
                raise FileError(f"{self.name}: there is no header on line {stated:,}: correct the 'header' setting")
        else:
            records = records.without_blanks()
        self._top = top = records[:DEPTH]
        start, self.has_header, self._header_in_doubt = 0, bool(len(top) and stated is not False), False
        if len(top) and stated is None and not _starts_plainly(block, top, self._cells):
            rows, gaps = _look_at(block, top)
            start, self.has_header = find_header(rows, gaps, self.body)
            self._header_in_doubt = self.has_header and (
                could_be_data(rows[start], self.body) or has_second_header(rows, start, self.body)
            )
        opening = records[start : start + 1]
        below = records[start + self.has_header :].without_blanks()
        self.header = opening if self.has_header else None
        self.title_end = self.body_start = int(opening.end_of(0)[0]) if len(top) else len(block)
        self._first_line = len(_LINE_END.findall(block, 0, self.title_end + 1))
        title = block[: self.title_end + 1]
        self._title_lines = len(split(title, len(title) - 1, self.dialect).without_blanks()) if title.strip() else 0
        self.header_text = b""
        headers: list[str] = []
        if self.has_header:
            header_end = int(opening.end_of(len(block))[0])
            self.header_text, self.body_start = block[self.title_end + 1 : header_end], header_end
            headers = opening.texts(len(block))[0] if opening.widths[0] <= MAX_COLUMNS else [""] * opening.widths[0]
        width = len(headers)
        if len(below) and not self.has_header:
            width = int(below.widths.max())
        elif len(below) and (usual := usual_width(below.widths)) > width:
            # Cells that nearly every row has beyond the header are columns without a name; a closing delimiter is not.
            starts, ends = below.bounds(usual - 1)
            if np.count_nonzero(below.widths == usual) > max(0.9 * len(below), 1):
                width = usual if (ends > starts).any() else max(usual - 1, width)
        # With no header the longest row sets the width, though it may be a stray.
        widths = np.sort(below.widths)[::-1]
        self.regular_width = width if self.has_header or len(widths) < 3 else int(widths[max(len(widths) // 20, 1)])
        self.names = unique_names(self.name, headers + [""] * (width - len(headers)))

    @functools.cached_property
    def body(self) -> Body:
        return Body.of(self._top.texts(BREADTH), self._cells)

    def describe(self) -> FormatDetails:
        return FormatDetails(
            self.format.name,
            compression=self.wrapping.compression,
            encoding=self.wrapping.transcoded or self.dialect.encoding,
            bom=bool(self.wrapping.bom),
            delimiter=None if self.dialect.single_column else self.dialect.delimiter,
            header=self._first_line if self.has_header else False,
            doubtful_header=tuple(self.names[:BREADTH]) if self._header_in_doubt else (),
            set_aside={
                "title": self._title_lines,
                "footer": self.footer_lines,
                "repeated_headers": sum(self.repeated_headers.values()),
            },
        )

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[CsvBatch]:
        if self._only_batch:
            yield self._only_batch
            return
        with open_text(self._opener, self.name, self.wrapping) as text:
            rest, offset = b"\n", 0
            ahead = text.read_ahead(max(self._block_bytes, 4 * self.body_start))
            while True:
                # Reading one step ahead keeps a footer whole, in the last block.
                chunk, ahead = ahead, text.read_ahead(max(self._block_bytes, len(rest)))
                block = ahead(chunk(rest)) + b"\n" if text.ended else chunk(rest)
                if (end := self._ends.get((offset, len(block)))) is None:
                    self._settle_dialect(block)
                    end = self._ends[offset, len(block)] = self._record_end(
                        block, offset, self.dialect, last=text.ended
                    )
                if end:
                    yield CsvBatch(self, self.dialect, block, end, offset, text.ended, text.progress)
                if text.ended:
                    return
                rest, offset = block[end:], offset + end

    def _record_end(self, block: bytes, offset: int, dialect: Dialect, *, last: bool) -> int:
        end = last_record_end(block, dialect)
        start = _overlong_record(block, end, dialect)
        if start is not None:
            fault = f"this record is over the limit of {MAX_RECORD_BYTES >> 20} MiB: look for a quote that never closes"
        elif last and end < len(block) - 1:
            start, fault = end, "a quote opens in this record and never closes: close it or remove it"
        else:
            return end
        raise FileError(f"{self.name}: line {self.line_at(offset + start):,}: {fault}")

    def _chunks(self) -> Iterator[bytes]:
        if self._whole:
            yield self._whole[1:]
            return
        with open_text(self._opener, self.name, self.wrapping) as text:
            while not text.ended:
                yield text.read(HEAD_BYTES)

    def line_at(self, offset: int) -> int:
        line, before = 1, b""
        for chunk in self._chunks():
            text = chunk[:offset]
            line += text.count(b"\n") + text.count(b"\r") - (before[-1:] + text).count(b"\r\n")
            before, offset = text, offset - len(text)
            if not offset:
                break
        return line

    def _settle_dialect(self, block: bytes) -> None:
        """The first byte that is not ASCII, or the first escaped quote, may come late. Earlier blocks stay valid."""
        found = rare_bytes(block) if not self._encoding or self._backslash is None else 0
        if not self._encoding and found & NOT_ASCII:
            self._encoding, self.likely_encoding = guess_encoding(self._chunks())
            self.dialect = replace(self.dialect, encoding=self._encoding)
        if self._backslash is None and found & HAS_BACKSLASH:
            self._backslash = escapes_with_backslash(block, self.dialect, len(self.names))
            self.dialect = replace(self.dialect, backslash=bool(self._backslash))
