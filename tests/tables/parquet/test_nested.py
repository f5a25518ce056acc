import io
import json
import random
from contextlib import suppress
from datetime import date
from pathlib import Path

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm import lake
from datenorm.errors import FileError
from datenorm.tables.parquet import footer as ids
from datenorm.tables.parquet.footer import framed, read_footer
from datenorm.tables.parquet.thrift import I32

DAY, TEXT, BAD = date(2021, 3, 14), "14 Mar 2021", "31 Feb 2021"
LISTS = [pa.list_, pa.large_list, lambda item: pa.list_(item, 2), lambda item: pa.map_(pa.string(), item)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def cleaned(table, columns=None, **options):
    if table is not None:
        pq.write_table(table, "t.parquet", row_group_size=20)
    [file] = datenorm.clean("t.parquet", "out", columns=columns, **options).files
    assert not file.error
    return file


def random_type(rng, depth):
    if not depth:
        return pa.string()
    inner = pa.field("d", random_type(rng, depth - 1), nullable=rng.random() < 0.7)
    if rng.random() < 0.5:
        return pa.struct([("n", pa.int8()), inner, ("z", pa.string())])
    return rng.choice(LISTS)(inner)


def random_value(rng, field):
    """A value, what becomes of it, and its `_raw` unless a struct inside has that."""
    kind = field.type
    if field.nullable and rng.random() < 0.15 and not has_fixed_list(kind):
        return None, None, None
    if kind == pa.string():
        return (TEXT, DAY, None) if rng.random() < 0.8 else (BAD, None, BAD)
    if pa.types.is_struct(kind):
        given, wanted, raw = random_value(rng, kind.field("d"))
        added = {} if "struct" in str(kind.field("d").type) else {"d_raw": raw}
        return {"n": 1, "d": given, "z": "x"}, {"n": 1, "d": wanted, "z": "x", **added}, None
    size = 2 if pa.types.is_fixed_size_list(kind) else rng.randrange(4)
    items = [random_value(rng, kind.item_field if pa.types.is_map(kind) else kind.value_field) for _ in range(size)]
    sides = [[item[side] for item in items] for side in range(3)]
    return [list(zip("abc", side, strict=False)) for side in sides] if pa.types.is_map(kind) else sides


def has_fixed_list(kind):
    """Not every release of Arrow reads a null in one."""
    return "fixed_size" in str(kind)


def path_in(kind):
    if pa.types.is_struct(kind):
        return ".d" + path_in(kind.field("d").type)
    if pa.types.is_map(kind):
        return ".*" + path_in(kind.item_type)
    return "" if kind == pa.string() else "[]" + path_in(kind.value_type)


@pytest.mark.parametrize("seed", range(40))
def test_dates_are_typed_in_place_with_nulls_kept_at_every_level(seed, small_batches):
    rng = random.Random(seed)
    field = pa.field("top", random_type(rng, rng.randint(1, 4)), nullable=rng.random() < 0.7)
    given, wanted, raws = zip(*(random_value(rng, field) for _ in range(45)), strict=True)
    table = pa.table([list(given), list(range(45))], schema=pa.schema([field, ("id", pa.int64())]))
    path = "top" + path_in(field.type)
    cleaned(table, [path])
    expected = {"top": list(wanted), "id": list(range(45))}
    expected |= {} if "struct" in str(field.type) else {"top_raw": list(raws)}
    assert pq.read_table("out/t.parquet").to_pydict() == expected
    assert len(duckdb.sql("FROM 'out/t.parquet'").fetchall()) == len(pl.read_parquet("out/t.parquet")) == 45

    [file] = datenorm.clean("t.parquet", "text", columns=[path], to="csv").files
    written = pl.read_csv(file.output, infer_schema=False).to_dict(as_series=False)
    assert list(written) == list(expected)
    assert [json.loads(cell or "null") for cell in written["top"]] == json.loads(json.dumps(wanted, default=str))


def orders():
    lines = [[{"sku": "A1", "due": f"{day}/03/2021"} for day in range(13, 13 + row % 3)] for row in range(30)]
    lines[29][1]["due"] = BAD
    order = [{"paid_at": 1_615_680_000 + 9_001 * row, "total": 44_000.5 + row} for row in range(30)]
    return pa.table({"order": order, "lines": lines, "shipped": [TEXT] * 30, "id": range(30)})


def test_nested_dates_are_found_and_their_sidecars_lead_to_the_row():
    file = cleaned(orders())
    names = [(column.name, column.raw_column) for column in lake.open_output(file.output).report.columns]
    assert sorted(names) == [(name, f"{name}_raw") for name in ("lines[].due", "order.paid_at", "shipped")]
    cells = pq.read_table(f"{file.sidecars}/cells.parquet").to_pylist()
    assert [(each["row"], each["item"]) for each in cells if each["status"] == "invalid"] == [(29, 1)]
    opened = lake.open_output(file.output)
    assert opened.cell("lines[].due", 29).items() >= {"value": "2021-03-13", "text": "13/03/2021", "raw": None}.items()
    assert opened.cell("lines[].due", 29, 1).items() >= {"value": None, "raw": BAD}.items()
    assert len(opened.attention_of("lines[].due", 1))


def test_cleaning_an_output_changes_nothing():
    first = cleaned(orders())
    [second] = datenorm.clean(first.output, "again").files
    assert pq.read_table(second.output).equals(pq.read_table(first.output))


def test_field_ids_and_sort_keys_stay_with_their_fields():
    def field(name, kind, number):
        return pa.field(name, kind, metadata={"PARQUET:field_id": str(number)})

    schema = pa.schema(
        [
            field("a", pa.struct([field("d", pa.list_(field("element", pa.string(), 3)), 2)]), 1),
            field("id", pa.int64(), 4),
        ]
    )
    table = pa.table({"a": [{"d": [TEXT]}] * 5, "id": range(5)}, schema)
    pq.write_table(table, "t.parquet", sorting_columns=[pq.SortingColumn(1)], write_page_index=True)
    cleaned(None)
    numbered = duckdb.sql("SELECT name, field_id FROM parquet_schema('out/t.parquet') WHERE field_id > 0").fetchall()
    assert numbered == [("a", 1), ("d", 2), ("element", 3), ("id", 4)]
    group = pq.read_metadata("out/t.parquet").row_group(0)
    assert group.column(group.sorting_columns[0].column_index).path_in_schema == "id"


def test_the_schemas_of_spark_and_polars_are_kept_true():
    def spark(*fields):
        return {
            "type": "struct",
            "fields": [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in fields],
        }

    def array(item, nulls):
        return {"type": "array", "elementType": item, "containsNull": nulls}

    key = b"org.apache.spark.sql.parquet.row.metadata"
    stored = spark(("a", spark(("d", array("string", False)))))
    cleaned(pa.table({"a": [{"d": [TEXT]}] * 5}, metadata={key: json.dumps(stored)}))
    wanted = spark(("a", spark(("d", array("date", True)), ("d_raw", array("string", True)))))
    assert json.loads(pq.read_metadata("out/t.parquet").metadata[key]) == wanted

    kinds = {"d": pl.Categorical, "big": pl.Int128, "pair": pl.Array(pl.String, 2)}
    rows = [{"d": TEXT, "big": 2**100, "pair": [TEXT, TEXT]}, {"d": TEXT, "big": 1, "pair": None}] * 3
    pl.DataFrame({"a": rows}, {"a": pl.Struct(kinds)}).write_parquet("t.parquet")
    cleaned(None)
    read = pl.read_parquet("out/t.parquet")["a"].struct.unnest()
    assert read["d", "big", "pair"].rows()[:2] == [(DAY, 2**100, [DAY, DAY]), (DAY, 1, None)]


@pytest.mark.parametrize("annotated", [True, False])
@pytest.mark.parametrize("of_structs", [True, False])
def test_lists_in_the_old_two_level_form(annotated, of_structs):
    item = pa.struct([("d", pa.string())]) if of_structs else pa.string()
    schema = pa.schema([pa.field("a", pa.list_(pa.field("element", item, nullable=False)), nullable=False)])
    rows = [[{"d": text} if of_structs else text for text in texts] for texts in ([TEXT] * 9, [], [BAD])]
    sink = io.BytesIO()
    pq.write_table(pa.table({"a": rows}, schema), sink, store_schema=False)
    footer = read_footer(sink)
    root, outer, _, element, *rest = footer[ids.SCHEMA][1]
    element.put(ids.REPETITION, I32, 2)
    element[ids.NAME] = b"array" if annotated else b"a"
    footer[ids.SCHEMA][1][:] = [root, *[outer] * annotated, element, *rest]
    Path("t.parquet").write_bytes(sink.getvalue() + framed(footer))
    cleaned(None)
    wanted = {"a": [[DAY] * 9, [], [None]], "a_raw": [[None] * 9, [], [BAD]]}
    if of_structs:
        wanted = {"a": [[{"d": DAY, "d_raw": None}] * 9, [], [{"d": None, "d_raw": BAD}]]}
    assert pq.read_table("out/t.parquet").to_pydict() == wanted


def test_a_name_that_is_taken_is_not_used_again():
    cleaned(pa.table({"a": [{"b": TEXT, "b_raw": {"x": 1}}] * 5, "a.b": [TEXT] * 5}))
    wanted = {"a": {"b": DAY, "b_raw": {"x": 1}, "b_raw_2": None}, "a.b": DAY, "a.b_raw": None}
    assert pq.read_table("out/t.parquet").to_pylist()[0] == wanted


def test_a_damaged_schema_fails_with_a_line_or_keeps_every_row(table_of, rewrite):
    sink, rng = io.BytesIO(), random.Random(0)
    pq.write_table(pa.table({"a": [{"d": [TEXT], "n": 1}] * 5}), sink, store_schema=False)
    for _ in range(200):
        footer = read_footer(sink)
        field = rng.choice([ids.REPETITION, ids.CHILDREN, ids.CONVERTED_TYPE])
        rng.choice(footer[ids.SCHEMA][1]).put(field, I32, rng.randrange(4))
        content = sink.getvalue() + framed(footer)
        with suppress(FileError):
            if "a.d[]" in table_of(content, "t.parquet").readable:
                assert pq.read_metadata(io.BytesIO(rewrite(content, ["a.d[]"], "t.parquet"))).num_rows == 5


def test_nesting_past_the_limit_is_refused():
    value = TEXT
    for _ in range(70):
        value = {"a": value}
    pq.write_table(pa.table({"a": [value]}), "t.parquet", store_schema=False)
    [file] = datenorm.clean("t.parquet", "out").files
    assert "limit of 64 levels" in file.error
