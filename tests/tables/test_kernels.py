"""Each kernel against plain Python, on seeded random bytes."""

import csv
import io
import random

import numpy as np
import pytest

from datenorm.tables.buffers import contents, strings
from datenorm.tables.csv.records import Dialect, last_record_end, split
from datenorm.tables.kernels.fields import HAS_BACKSLASH, NOT_ASCII, Syntax, find_fields, rare_bytes
from datenorm.tables.kernels.slices import join
from datenorm.tables.kernels.splicing import Append, Keep, Replace
from datenorm.tables.protocol import sample_ranks

pytestmark = pytest.mark.usefixtures("each_way")
PIECES = ['"', '""', ',"', '",', ",", ",", ",", "\n", "\r", "\r\n", "a", "é", " ", "\\", "x" * 70]


def random_text(rng):
    return "".join(rng.choices(rng.sample(PIECES, rng.randint(1, len(PIECES))), k=rng.choice([3, 30, 600])))


def test_fields_and_samples_are_those_of_the_standard_library():
    rng, closed = random.Random(0), 0
    for _ in range(300):
        block = f"\n{(text := random_text(rng))}\n".encode()
        *rows, last = csv.reader(io.StringIO(text + "\nend", newline=""))
        assert (last_record_end(block, Dialect()) == len(block) - 1) == (last == ["end"])
        if last == ["end"]:
            rows, records, closed = [row for row in rows if row], split(block, len(block) - 1, Dialect()), closed + 1
            assert records.texts(1000) == rows
            for column, (cells, count) in enumerate(records.samples(4, lambda count: sample_ranks(count, 3))):
                filled = [row[column] for row in rows if column < len(row) and row[column]]
                assert (cells.to_pylist(), count) == ([filled[at] for at in sample_ranks(count, 3)], len(filled))
                assert records.column(column).to_pylist() == ["".join(row[column : column + 1]) for row in rows]
    assert closed > 100


def marks_byte_by_byte(text, syntax, inside):
    marks, closed = [], -2
    for at, byte in enumerate(text):
        leads, backslashes = (at - len(text[:at].rstrip(each)) for each in (syntax.leads, b"\\"))
        if byte in b"\r\n" or byte == syntax.delimiter:
            marks += [at] * (not inside and (byte in b"\r\n" or leads % 2 == 0))
        elif byte == syntax.quote and not (syntax.backslash and backslashes % 2):
            opens = bool(marks) and text[marks[-1] + 1 : at] in (b"", b" " * syntax.spaced)
            inside, closed = (False, at) if inside else (opens or at == closed + 1, closed)
    return marks


def test_any_bytes_in_any_syntax_give_the_marks_of_a_plain_reading():
    rng = random.Random(1)
    for _ in range(1000):
        text = rng.choice([rng.randbytes(rng.randrange(300)), bytes(rng.choices(b'\n\r,|"" \\\x83', k=200))])
        syntax = Syntax(rng.choice(b",| \n"), rng.choice(b'""\'\n'), *rng.choices([False, True], k=2), b"\x83")
        inside = rng.random() < 0.5
        marks, first, widths, *_, end = find_fields(np.frombuffer(text, np.uint8), syntax, inside=inside)
        assert marks.tolist() == marks_byte_by_byte(text, syntax, inside)
        assert {text[mark] for mark in marks[[*first, *(first + widths)]]} <= set(b"\r\n")
        assert end == max((mark for mark in marks if text[mark] in b"\r\n"), default=0)


@pytest.mark.parametrize(
    ("field", "text"),
    [
        (r'"a\"b"', 'a"b'),
        (r'"C:\\"', "C:\\"),
        (r'"a\nb""c"', r'a\nb"c'),
        (r"a\\b", r"a\\b"),
        (' "a,b"c', "a,bc"),
        ('"' + "x" * 61 + r'\"\\"', "x" * 61 + '"\\'),
    ],
)
def test_a_field_loses_its_quotes_and_escapes_whatever_stands_beside_it(field, text):
    block = f"\n1,{field}\n".encode()
    assert split(block, len(block) - 1, Dialect(backslash=True, spaced=True)).texts(9) == [["1", text]]


def test_a_block_may_be_denser_than_its_start():
    block = b"\n" + b"x" * 70_000 + b"\n" + b"1,2\n" * 5000
    assert split(block, len(block) - 1, Dialect()).widths.tolist() == [1] + [2] * 5000


def spliced_plainly(rows, values, keep):
    lines = []
    for row, value, kept in zip(rows, values, keep, strict=True):
        cells = row + [""] * (3 - len(row))
        stays_quoted = cells[0].startswith('"') and (value or cells[0] == '""')
        line = ",".join([f'"{value}"' if stays_quoted else value, *cells[1:3], value, cells[0] * kept, *cells[3:]])
        lines.append(line if line.strip(", ") else f'""{line}')
    return "\r\n".join(lines)


def test_records_are_spliced_as_their_cells_would_be_joined():
    rng, cells = random.Random(3), ["", "", " ", "a", '""', '"b,"', '"' + "c" * 70 + '"']
    for _ in range(300):
        rows = [[rng.choice(cells[3:]), *rng.choices(cells, k=rng.randrange(5))] for _ in range(rng.randint(1, 6))]
        values, keep = rng.choices(["", "1", "2" * 40], k=len(rows)), rng.choices([False, True], k=len(rows))
        block, text = ("\n" + "\r\n".join(map(",".join, rows)) + "\n").encode(), contents(strings(values))
        records = split(block, len(block) - 1, Dialect())
        written = records.spliced(1, 3, [Replace(0, *text)], [Append(*text), Keep(0, np.array(keep))])
        assert written.tobytes().decode() == spliced_plainly(rows, values, keep)


def test_an_emptied_row_of_a_single_column_does_not_become_a_blank_line():
    block, nothing = b'\n" "\n', contents(strings([""]))
    records = split(block, len(block) - 1, Dialect(single_column=True))
    assert records.spliced(1, 1, [Replace(0, *nothing)], [Append(*nothing)]).tobytes() == b'"",'


def test_slices_are_joined_row_by_row():
    rng = np.random.default_rng(2)
    for _ in range(200):
        rows, sources = rng.integers(0, 9), [rng.bytes(rng.integers(0, 120)) for _ in range(rng.integers(1, 4))]
        slices = [
            (np.frombuffer(each, "u1"), *np.sort(rng.integers(0, len(each) + 1, (2, rows)), 0)) for each in sources
        ]
        joined, offsets = join(slices)
        expected = [b"".join(data[starts[row] : ends[row]] for data, starts, ends in slices) for row in range(rows)]
        assert [joined[offsets[row] : offsets[row + 1]].tobytes() for row in range(rows)] == expected


@pytest.mark.parametrize(("starts", "ends"), [([-1], [2]), ([2], [9]), ([0, 3], [8, 1])])
def test_a_slice_outside_its_bytes_is_refused(starts, ends):
    with pytest.raises(IndexError, match="outside its bytes"):
        join([(np.zeros(8, np.uint8), np.array(starts), np.array(ends))])


def test_rare_bytes_are_found_wherever_they_stand():
    rng = random.Random(6)
    for _ in range(300):
        block = bytes(rng.choices(b"a,\n\x7f\\\x80\xff", [99, 99, 99, 99, 1, 1, 1], k=rng.randrange(300)))
        assert rare_bytes(block) == NOT_ASCII * (not block.isascii()) | HAS_BACKSLASH * (b"\\" in block)
