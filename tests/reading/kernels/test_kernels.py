"""Each kernel against plain Python, on seeded random bytes."""

import datetime as dt
import random
import re
import unicodedata

import numpy as np
import pyarrow as pa
import pytest

from datenorm.reading.calendars import epoch_day, gregorian_days
from datenorm.reading.kernels.bounds import Bound, table_of, within_bounds
from datenorm.reading.kernels.counting import compact, count_pairs, drop_repeats, first_places, renumber
from datenorm.reading.kernels.digits import DigitPlaces, DigitTable, copy_digits
from datenorm.reading.kernels.iso import NO_OFFSET, iso_text
from datenorm.reading.kernels.masking import shapes_of
from datenorm.reading.kernels.text import text_of

pytestmark = pytest.mark.usefixtures("each_way")
PIECES = [*(text.encode() for text in "0159/:- a年٣۷๒９𝟗"), b"\0", b"\xff", b"\xd9", b"\xe0\xb9", b"\xf0", b"\xb0"]
KINDS = [(pa.binary(), pa.string()), (pa.large_binary(), pa.large_string()), (pa.binary_view(), pa.string_view())]


def random_cells(rng):
    def cell():
        size = rng.choice([0, 1, 4, 7, 8, 9, 12, 13, 16, 40])
        return rng.randbytes(size) if rng.random() < 0.2 else b"".join(rng.choices(pieces, k=size))

    pieces = rng.choice([PIECES, PIECES[:8], PIECES[:4]])
    usual, others = cell(), rng.choice([0, 0.03, 1])
    redrawn = (re.sub(rb"\d", lambda _: b"%d" % rng.randrange(10), usual) for _ in range(rng.randint(1, 70)))
    return [cell() if rng.random() < others else each for each in redrawn]


def array_of(cells, rng):
    """Of any kind of string, and a slice of a longer one. Views lie in several buffers, and blank ones may be null."""
    kind, as_text = rng.choice(KINDS)
    cells = [b"before it, 123456789", *cells, b"after it, 123456789"]
    cells = [None if not cell and kind == pa.binary_view() and rng.random() < 0.5 else cell for cell in cells]
    cut = rng.randrange(len(cells))
    whole = pa.concat_arrays([pa.array(cells[:cut], kind), pa.array(cells[cut:], kind)])
    return pa.Array.from_buffers(as_text, len(whole), whole.buffers())[1:-1]


def in_ascii(cell):
    text = cell.decode(errors="surrogateescape")
    return "".join(str(unicodedata.decimal(char, char)) for char in text).encode(errors="surrogateescape")


def shapes_in(array):
    _, keys, ids, counts = shapes_of(text_of(array))
    assert counts == np.bincount(ids).tolist()
    assert len(set(keys)) == len(keys)
    return [keys[each][0] for each in ids]


def test_a_shape_is_its_cell_with_every_digit_masked():
    rng = random.Random(0)
    for _ in range(400):
        cells = random_cells(rng)
        assert shapes_in(array_of(cells, rng)) == [re.sub(rb"\d", b"0", in_ascii(cell)) for cell in cells]


def test_cells_that_only_repeat_as_a_whole_have_their_own_shapes():
    assert shapes_in(pa.array(["a1", "a", "2a3"] * 20)) == [b"a0", b"a", b"0a0"] * 20


def test_many_shapes_and_long_ones_outgrow_the_first_table():
    rng = random.Random(1)
    cells = ["".join(rng.choices("abcdefgh", k=8)) for _ in range(3000)] + ["x" * 200_000]
    assert shapes_in(pa.array(cells)) == [cell.encode() for cell in cells]


def test_the_script_of_its_digits_tags_a_cell():
    _, keys, ids, _ = shapes_of(text_of(pa.array(["12", "١٢", "۱۲", "1๒", "１２"])))
    assert [keys[each] for each in ids] == [(b"00", tag) for tag in ("", "arabic", "persian", "thai", "")]


def test_views_are_read_where_they_lie():
    array = pa.array(["1/2/2021", "Monday 1 February 2021"], pa.string_view())
    assert [each.ctypes.data for each in text_of(array).buffers] == [each.address for each in array.buffers()[1:]]


@pytest.mark.parametrize("backwards", [False, True])
def test_digits_are_copied_into_the_columns_of_their_group(backwards):
    def runs(cell, width):
        return list(re.finditer(rb"\d{1,%d}" % width, cell))[:: -1 if backwards else 1]

    rng = random.Random(2)
    for _ in range(200):
        cells = random_cells(rng)
        text, keys, ids, counts = shapes_of(text_of(array_of(cells, rng)))
        word = [(0, 0, 12)]
        fields = [
            DigitPlaces.of(
                *([(run.end(), len(run[0]), 0) for run in runs(key, width)] + word * bool(key) for width in (4, 19))
            )
            for key, _ in keys
        ]
        members = {}
        for shape, each in enumerate(fields):
            members.setdefault((len(each.short), len(each.long)), []).append(shape)
        groups, found = [rng.sample(each, len(each)) for each in rng.sample(list(members.values()), len(members))], {}
        table = DigitTable.of([[fields[shape] for shape in shapes] for shapes in groups])
        for group, copied in copy_digits(text, ids, counts, np.argsort(np.concatenate(groups)), table).items():
            shapes = groups[group]
            rows = list(range(len(cells))) if copied.rows is None else copied.rows.tolist()
            assert rows == sorted(rows)
            assert (np.take(shapes, 0 if copied.places is None else copied.places) == ids[rows]).all()
            long = [[int(each[cell]) for each in copied.long] for cell in range(len(rows))]
            found |= zip(rows, zip(copied.short.T.tolist(), long, strict=True), strict=True)
        assert found == {
            row: tuple([int(run[0]) for run in runs(in_ascii(cell), width)] + [12] * bool(cell) for width in (4, 19))
            for row, cell in enumerate(cells)
        }


@pytest.mark.parametrize("form", ["{}/{:02}", "on {}, in month {:02}"])
def test_digits_are_copied_out_of_cells_of_one_shape(form):
    rng = random.Random(9)
    for size in range(1, 50):
        numbers = [[rng.randint(1000, 9999), rng.randrange(100)] for _ in range(size)]
        text, [(key, _)], ids, counts = shapes_of(
            text_of(array_of([form.format(*each).encode() for each in numbers], rng))
        )
        fields = DigitPlaces.of([(run.end(), len(run[0]), 0) for run in re.finditer(rb"0+", key)], [])
        [copied] = copy_digits(text, ids, counts, [0], DigitTable.of([[fields]])).values()
        assert copied.short.T.tolist() == numbers


def test_days_are_counted_as_python_counts_them():
    rng = np.random.default_rng(3)
    years, months, days = (rng.integers(0, most, 3000) for most in (11_000, 16, 34))
    years[:50], months[50:100], days[100:150] = rng.choice([-1, 0, 1, 9999, 10_000, 65_535], 50), 9999, 9999
    for *fields, counted, exists in zip(years, months, days, *gregorian_days(years, months, days), strict=True):
        try:
            expected = epoch_day(dt.date(*fields))
        except ValueError:
            expected = None
        assert (counted if exists else None) == expected


def test_values_are_numbered_in_the_order_in_which_they_first_occur():
    rng = random.Random(5)
    for limit in range(1, 60):
        values = rng.choices(range(limit), k=rng.randrange(200))
        seen = list(dict.fromkeys(values))
        expected = [list(map(seen.index, values)), list(map(values.index, seen)), list(map(values.count, seen))]
        assert [each.tolist() for each in renumber(np.array(values, np.int32), limit)] == expected
        with pytest.raises(IndexError, match="outside its dictionary"):
            renumber(np.array([*values, rng.choice([-1, limit])], np.int32), limit)


def test_iso_text_is_what_python_writes():
    rng, size, epoch = np.random.default_rng(3), 5000, dt.datetime(1970, 1, 1)
    days = np.append(rng.integers(-719_162, 2_932_897, size - 4), [-719_162, 2_932_896, 11_016, -25_508]).astype("i4")
    lengths, decimals = rng.choice([0, 4, 7, 10, 19], size).astype("u1"), rng.integers(0, 10, size, "u1")
    nanos = rng.integers(0, 86_400, size) * 10**9 + rng.integers(0, 10**9, size) * rng.integers(0, 2, size)
    offsets = np.where(rng.random(size) < 0.5, NO_OFFSET, rng.integers(-960, 961, size)).astype("i2")

    def written(length, day, nano, places, offset):
        text = (epoch + dt.timedelta(day, nano // 10**9)).isoformat()[:length]
        if length == 19 and places and nano % 10**9:
            text += f".{nano % 10**9:09}"[: places + 1]
        if length == 19 and offset != NO_OFFSET:
            text += f"{'-' if offset < 0 else '+'}{abs(offset) // 60:02}:{abs(offset) % 60:02}"
        return text or None

    columns = (lengths, days, nanos, decimals, offsets)
    assert iso_text(*columns).to_pylist() == list(map(written, *(each.tolist() for each in columns), strict=True))


def test_any_numbers_keep_iso_text_inside_its_buffer():
    rng = np.random.default_rng(4)
    for size in range(100):
        lengths, days, nanos, decimals, offsets = (
            np.frombuffer(rng.bytes(size * int(kind[1])), kind) for kind in ("u1", "i4", "i8", "u1", "i2")
        )
        iso_text(lengths, days, nanos if size % 2 else None, decimals, offsets).validate(full=True)


def test_a_cell_keeps_the_bits_whose_bounds_hold():
    rng = np.random.default_rng(8)
    bounds = [Bound(0, 1, 12, 1, 1), Bound(1, 1, 31, 1, 1), Bound(1, 1, 12, 1, 2), Bound(2, 13, 31, 65_535, 4)]
    for size in range(0, 200, 7):
        columns = rng.choice([0, 1, 12, 13, 31, 32, 65_535], (3, size)).astype("u2")
        expected = [
            8 + (1 <= a <= 12 and 1 <= b <= 31) + 2 * (1 <= b <= 12) + 4 * (c in (13, 31, 65_535))
            for a, b, c in columns.T.tolist()
        ]
        assert within_bounds(columns, table_of(bounds), 15).tolist() == expected


def test_values_are_counted_by_their_kind():
    rng = np.random.default_rng(6)
    for size in range(60):
        kinds, values = rng.integers(0, 4, size, "u1"), rng.choice([0, 1, 8, 9, 10, 65_535], size).astype("u2")
        for weights in (None, rng.integers(1, 9, size)):
            expected = np.bincount(kinds * 10 + values.clip(max=9), weights, 40).reshape(4, 10)
            assert (count_pairs(kinds, 4, values, 10, weights) == expected).all()


def test_only_repeats_of_a_date_are_dropped():
    rng = np.random.default_rng(7)
    for numbers, exact in (([0, 1, 12, 31], True), ([0, 1, 32, 128, 1024, 9999, 65_535], False)):
        columns = [rng.integers(0, 1 if exact else 3, 3000, "u1"), *rng.choice(numbers, (3, 3000)).astype("u2")]
        firsts = sorted(np.unique(columns, axis=1, return_index=True)[1].tolist())
        kept = drop_repeats(*columns).tolist()
        assert kept == (firsts if exact else sorted({*kept, *firsts}))


def test_each_distinct_number_is_found_where_it_first_occurs():
    rng = np.random.default_rng(9)
    for _ in range(200):
        keys = rng.integers(-(most := rng.choice([1, 9, 2**20, 2**62])), most, rng.choice([0, 1, 50, 500]))
        keys = keys << rng.choice([0, 40])
        assert first_places(keys).tolist() == sorted(np.unique(keys, return_index=True)[1].tolist())
        small = (keys % rng.choice([1, 2, 300])).astype(np.uint16)
        assert all(
            map(np.array_equal, compact(small), np.unique(small, return_inverse=True, return_counts=True), strict=True)
        )
