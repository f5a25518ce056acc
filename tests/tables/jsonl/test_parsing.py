"""Python's own parser is the reference."""

import json
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from datenorm.errors import FileError
from datenorm.tables.jsonl import table as jsonl_table
from datenorm.tables.nesting import Each

SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text('ab.é"\\'), inner), max_leaves=12
)
PIECES = [*'{}[]",:\\ \t\r-+.eE019u', "null", "true", "false", "NaN", "\\u00e9", "\\ud83d", "\\ude00", "é", '"a":']
SEEDS = ['{"a": [1, -0.5e3, {"b": "x\\/y\\ud83d\\ude00"}], "a key of some length": null}', '[[], {}, "", true]', "10"]


class Pairs(list):
    """An object, with its duplicate keys."""


def leaves(value, route=()):
    if isinstance(value, Pairs):
        return [leaf for key, each in value for leaf in leaves(each, (*route, key))]
    if isinstance(value, list):
        return [leaf for each in value for leaf in leaves(each, (*route, Each.ITEM))]
    text = json.dumps(value) if isinstance(value, bool) else value
    return [] if text is None else [(route, text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))]


def assert_agrees(table_of, lines):
    rows, as_written = [], dict.fromkeys(("parse_int", "parse_float", "parse_constant"), str)
    lines = ["{}", *(line for line in lines if line.strip(" \t\r"))]
    for line in lines:
        try:
            rows.append(json.loads(line, object_pairs_hook=Pairs, strict=False, **as_written))
        except ValueError:
            continue
    table = table_of("\n".join(lines), "t.jsonl")
    [batch] = table.batches()
    assert (batch.rows, table.describe().set_aside["broken"]) == (len(rows), len(lines) - len(rows))
    values, found = batch.values, []
    for route in table.kinds:
        cells = values.at(route)
        cells = cells[(values.kinds(cells) > 0) & (values.kinds(cells) < 7)]
        texts = values.texts(cells).to_pylist()
        found += zip(cells, values.around(cells, ()), [route] * len(cells), texts, strict=True)
    wanted = [(number, *leaf) for number, row in enumerate(rows) for leaf in leaves(row)]
    assert [(row, len(route), text) for _, row, route, text in sorted(found)] == [(r, len(k), t) for r, k, t in wanted]
    if not any("\\ud" in line for line in lines):  # a name keeps a surrogate that has no pair as an escape
        assert [each[2] for each in sorted(found)] == [each[1] for each in wanted]


@given(st.lists(VALUES, max_size=5), st.booleans())
def test_any_json_is_parsed_as_python_parses_it(table_of, values, ascii_only):
    assert_agrees(table_of, [json.dumps(value, ensure_ascii=ascii_only) for value in values])


def test_damaged_lines_are_broken_exactly_where_python_says_so(table_of, each_way):
    rng = random.Random(0)
    for _ in range(30):
        lines = []
        for _ in range(200):
            line = rng.choice(SEEDS)
            for _ in range(rng.randrange(3)):
                at = rng.randrange(len(line) + 1)
                line = line[:at] + rng.choice(["", *PIECES]) + line[at + rng.choice([0, 0, 1, 2, 99]) :]
            lines.append(line)
        assert_agrees(table_of, lines)


@pytest.mark.parametrize("blocks", [5, 64, 1 << 20])
def test_blocks_lose_no_byte(rewrite, monkeypatch, blocks):
    monkeypatch.setattr(jsonl_table, "BLOCK_BYTES", blocks)
    for end in ("", "\n", "\r\n\n", '\n{"d": "14 Ma'):
        text = '{"d": "14 Mar 2021"}\r\n\n' * 9 + '{"d":"14 Mar 2021"}' + end
        assert rewrite(text, name="t.jsonl").decode() == text.replace("14 Mar 2021", "2021-03-14")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{}\n{"a":' + "[" * 100_000, "line 2: its values nest deeper than the limit of 64 levels"),
        ('{}\n{"a":"' + "x" * (33 << 20) + '"}\n', "line 2: it is over the limit of 32 MiB"),
        ("id,day\n1,14 Mar 2021\n", "this is not JSON Lines"),
        (json.dumps([{"d": ["14 Mar 2021"]}], indent=2), "this is not JSON Lines"),
        (b"PAR1\x15\x04", "this is a Parquet file, not JSON Lines"),
        (b"\x1f\x8b\x08\x00 cut short", "gzip data is cut short"),
    ],
    ids=["deep", "long", "csv", "document", "parquet", "gzip"],
)
def test_bad_input_is_refused(table_of, content, message):
    with pytest.raises(FileError, match=message):
        table_of(content, "t.jsonl")
