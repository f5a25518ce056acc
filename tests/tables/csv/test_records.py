import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from datenorm.tables.csv.records import Dialect, last_record_end, split

SOUP = st.lists(st.sampled_from(['"', '"', '""', ",", ",", "\n", "\r", "\r\n", "a", "é", " ", "\\", "\0", "x" * 900]))


def by_the_standard_library(text):
    """The records, or None if a quote never closes: then it swallows a line put after the text."""
    *rows, last = csv.reader(io.StringIO(text + "\nend", newline=""))
    return [row for row in rows if row] if last == ["end"] else None


@settings(max_examples=500)
@given(SOUP.map("".join))
def test_any_text_splits_as_the_standard_library_splits_it(text):
    block = f"\n{text}\n".encode()
    end = last_record_end(block, Dialect())
    records = split(block, end, Dialect()).texts(1000) if end == len(block) - 1 else None
    assert records == by_the_standard_library(text)


@settings(max_examples=300)
@given(SOUP.map("".join), st.integers(1, 3000))
def test_the_size_of_a_block_changes_no_record(text, size):
    data, rest, records = f"{text}\n".encode(), b"\n", []
    for start in range(0, len(data), size):
        block = rest + data[start : start + size]
        end = last_record_end(block, Dialect())
        records += split(block, end, Dialect()).texts(1000)
        rest = block[end:]
    assert (records if len(rest) == 1 else None) == by_the_standard_library(text)
