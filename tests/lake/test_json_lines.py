import gzip
import io
import json
import zipfile
from datetime import date
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm import lake
from datenorm.errors import UsageError
from datenorm.lake.run.pipes import spooled
from datenorm.model import load_model
from datenorm.report import wording
from datenorm.tables.jsonl import table as jsonl_table
from tests.lake.files import clean, outcomes, put

DAY = date(2021, 3, 14)
USUAL = '{"d":"14 Mar 2021"}\n' * 20


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def cleaned(content, name="t.jsonl", **options):
    [file] = clean(put(name, content), **options).files
    assert not file.error
    return file


def rows_of(file):
    return [json.loads(line) for line in Path(file.output).read_text().splitlines()]


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ('{ "z" : 1.10, "d" : "15 Mar 2021" ,"a":123456789012345678901234567890}\r', None),
        (r'{"d":"15\/03\/2021","url":"a\/b"}', r'{"d":"2021-03-15","url":"a\/b"}'),
        (r'{"\u0064":"2021\u5e743\u670815\u65e5"}', r'{"\u0064":"2021-03-15"}'),
        ('{"d":"15 Mar 2021","d":"soon"}', '{"d":"2021-03-15","d":null,"d_raw":"soon"}'),
        ('{"d": "March 2021", "n": 1}', '{"d": "2021-03", "d_raw": "March 2021", "n": 1}'),
        ('{"d":20210315}', '{"d":"2021-03-15","d_raw":20210315}'),
        ('{"d":false}', '{"d":null,"d_raw":false}'),
        ('{"d":"n/a","d_raw":{}}', '{"d":null,"d_raw_2":"n/a","d_raw":{}}'),
        ('{"d":null}\n{"d":""}\n{}\n\n{"d":{"x":[1]}}\n{"d":[]}\n7\n["x"]', None),
        ('\ufeff{"d":"15 Mar 2021","x":NaN}', None),
        ('{"d":"15 Mar 2021","x":', '{"d":"15 Mar 2021","x":'),
    ],
)
def test_only_date_values_change(line, wanted):
    wanted = USUAL.replace("14 Mar 2021", "2021-03-14") + (wanted or line.replace("15 Mar 2021", "2021-03-15"))
    file = cleaned(USUAL + line)
    assert Path(file.output).read_bytes().decode() == wanted
    [again] = clean(file.output, "again").files
    assert Path(again.output).read_bytes().decode() == wanted


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_and_compression_are_kept(encoding):
    wanted = USUAL.replace("14 Mar 2021", "2021-03-14").encode(encoding)
    file = cleaned(gzip.compress(USUAL.encode(encoding)), "t.ndjson.gz")
    assert gzip.decompress(Path(file.output).read_bytes()) == wanted
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("t.jsonl", USUAL.encode(encoding))
    with zipfile.ZipFile(cleaned(packed.getvalue(), "t.jsonl.zip").output) as archive:
        assert archive.read("t.jsonl") == wanted


def test_lists_have_their_originals_beside_them_and_their_cells_lead_to_the_row():
    usual = {"lines": [{"due": "14 Mar 2021"}] * 2, "seen": [["14 Mar 2021"]]}
    odd = {"lines": [{}, {"due": "14 Mar 2021"}, {"due": "soon"}], "seen": [["14 Mar 2021", "soon"], 5, [], [{"a": 1}]]}
    file = cleaned(lines([usual] * 9) + "broken\n\n" + lines([{}, odd]))
    assert json.loads(Path(file.output).read_text().splitlines()[-1]) == {
        "lines": [{}, {"due": "2021-03-14"}, {"due": None, "due_raw": "soon"}],
        "seen": [["2021-03-14", None], 5, [], [{"a": 1}]],
        "seen_raw": [[None, "soon"], None, [], [None]],
    }
    opened = lake.open_output(file.output)
    details = opened.report.input.format
    assert (details.set_aside, details.first_broken_line) == ({"broken": 1}, 10)
    assert [each.row for column in opened.report.columns for each in column.causes[0].examples] == [10, 10]
    assert pq.read_metadata(f"{file.sidecars}/cells.parquet").metadata[b"datenorm.format_version"] == b"2"
    for path in ("lines[].due", "seen[][]"):
        assert opened.cell(path, 10).items() >= {"value": "2021-03-14", "text": "14 Mar 2021", "raw": None}.items()
        assert opened.cell(path, 10, 1).items() >= {"value": None, "raw": "soon", "item": 1}.items()
    with pytest.raises(UsageError, match="row 9 has no item 0"):
        opened.cell("seen[][]", 9)


def test_a_file_that_was_cut_short_is_to_be_reviewed():
    report = lake.open_output(cleaned(lines([{"d": "14 Mar 2021"}] * 3) + '{"d": "14 M').output).report
    assert wording.headline(report) == ("Cleaned, but 1 broken line could not be read", "ambiguous")
    assert wording.verdict(report).endswith("cells read, 1 broken line could not be read")


def test_epochs_keys_with_dots_and_a_key_on_the_last_line():
    rows = [{"event.created_at": 1_615_680_000 + 3_607 * row, "amount": 44_200 + row} for row in range(30)]
    written = rows_of(cleaned(lines([*rows, {"event": {"created_at": "14 Mar 2021"}}])))
    assert written[0]["event.created_at"].startswith("2021-03-14T00:00:00")
    assert (written[0]["event.created_at_raw"], written[0]["amount"]) == (1_615_680_000, 44_200)
    assert written[-1] == {"event": {"created_at": "2021-03-14"}}


def test_the_cells_of_a_rare_key_name_their_rows():
    file = cleaned(lines({"id": row} | ({"day": "14 Mar 2021"} if row % 50 == 7 else {}) for row in range(600)))
    assert pq.read_table(f"{file.sidecars}/cells.parquet")["row"].to_pylist() == list(range(7, 600, 50))


def test_a_rare_key_has_cells_only_where_it_is(monkeypatch):
    monkeypatch.setattr(jsonl_table, "BLOCK_BYTES", 256)
    rows = [{"d": "14 Mar 2021"}] * 98 + [{}, {"closed_date": "15 Mar 2021"}]
    file = cleaned(lines(rows))
    assert rows_of(file)[-2:] == [{}, {"closed_date": "2021-03-15"}]
    cells = pq.read_table(f"{file.sidecars}/cells.parquet").to_pylist()
    assert [each["row"] for each in cells if each["column"] == "closed_date"] == [99]
    assert [each["row"] for each in cells if each["column"] == "d"] == list(range(100))
    assert pq.read_table(cleaned(lines(rows), to="parquet").output)["closed_date"].null_count == 99


def test_an_object_with_thousands_of_keys_is_a_map():
    rows = [{"seen": {f"u{row}": "14 Mar 2021"}, "by": {f"u{row}": {"on": "14 Mar 2021"}}} for row in range(30_000)]
    rows[-1]["seen"]["x"] = "soon"
    file = cleaned(lines(rows))
    assert lake.open_output(file.output).report.input.format.maps == ("seen.*", "by.*")
    seen = {"seen": {"u29999": "2021-03-14", "x": None}, "seen_raw": {"u29999": None, "x": "soon"}}
    assert rows_of(file)[-1] == seen | {"by": {"u29999": {"on": "2021-03-14"}}}
    last = pq.read_table(cleaned(lines(rows), to="parquet").output).to_pylist()[-1]
    assert (last["seen"], last["seen_raw"]) == ([("u29999", DAY), ("x", None)], [("u29999", None), ("x", "soon")])


def test_a_field_in_a_list_goes_by_the_row_around_it():
    def row(country, *days):
        return {"country": country, "stops": [{"day": day} for day in days]}

    rows = [row("US", f"03/{day}/2021", "03/04/2021", "03/04/2021") for day in range(13, 29)]
    rows += [row("GB", f"{day}/03/2021", "03/04/2021") for day in range(13, 29)]
    written = rows_of(cleaned(lines(rows)))
    assert {(each["country"], each["stops"][-1]["day"]) for each in written} == {
        ("US", "2021-03-04"),
        ("GB", "2021-04-03"),
    }


def test_rules_checks_and_reruns_go_by_path():
    put("in/t.jsonl", lines([{"a": [{"d": "04/11/2019"}, {"d": "05/08/2017"}]}, {"a": [{"d": "06/01/2010"}]}]))
    clean()
    put("datenorm.toml", '[[rule]]\ncolumn = "a[].d"\norder = "MDY"')
    assert rows_of(clean().files[0])[1] == {"a": [{"d": "2010-06-01"}]}
    assert outcomes(clean()) == {"t.jsonl": "unchanged"}
    [file] = datenorm.check("in", earliest="2015-01-01", required=["a", "a[].d"]).files
    assert [(each["rule"], each["examples"][0]["row"]) for each in file.report["broken_rules"]] == [("earliest", 1)]


def test_files_with_other_keys_are_one_dataset():
    put("in/t_2021-04-01.jsonl", lines([{"d": "25/02/2021", "note": "x"}, {"d": "26/02/2021"}]))
    clean()
    put("in/t_2021-04-02.jsonl", lines([{"d": "04/11/2019"}, {"d": "05/08/2017"}]))
    file = clean(quarantine=True).files[1]
    assert (file.outcome, file.drift, rows_of(file)[0]) == ("cleaned", [], {"d": "2019-11-04"})


def test_to_parquet_types_each_field_by_all_its_values():
    usual = {"id": 2**62, "price": 1, "ok": True, "order": {"paid": "14 Mar 2021"}, "days": ["14 Mar 2021"], "any": 1}
    odd = {"price": 1.5, "order": "none", "days": [None, "soon", {"a": 1}], "any": {"k": "é"}, "big": 10**30, "e": {}}
    table = pq.read_table(cleaned(lines([usual] * 9 + [odd]) + '{"id": \n', to="parquet").output)
    first, last = table.to_pylist()[0], table.to_pylist()[-1]
    assert first.items() >= (usual | {"order": {"paid": DAY, "paid_raw": None}, "days": [DAY], "any": "1"}).items()
    assert {key: value for key, value in last.items() if value is not None} == {
        **{"price": 1.5, "any": '{"k": "\\u00e9"}', "big": str(10**30), "e": "{}", "order_other": "none"},
        **{"days": [None] * 3, "days_raw": [None, "soon", None], "days_other": [None, None, '{"a": 1}']},
    }
    assert pq.read_metadata("out/t.parquet").metadata[b"datenorm.broken_lines"] == b'{"id": \n'


def test_lines_that_are_lists_of_objects():
    content = lines([[{"d": "14 Mar 2021"}]] * 5)
    assert rows_of(cleaned(content))[0] == [{"d": "2021-03-14"}]
    assert pq.read_table(cleaned(content, to="parquet").output).to_pylist()[0] == {"value": [{"d": DAY, "d_raw": None}]}


def test_a_format_that_it_cannot_become_is_named():
    [file] = clean(put("t.jsonl", USUAL), to="csv").files
    assert file.error == "t.jsonl: jsonl cannot be written as csv: use --to jsonl or parquet"


def test_a_pipe_is_told_by_its_content():
    sink = io.BytesIO()
    with spooled(io.BytesIO(USUAL.encode())) as piped:
        lake.stream([piped], sink, model=load_model())
    assert sink.getvalue().decode() == USUAL.replace("14 Mar 2021", "2021-03-14")


def test_typed_wrappers_are_left_valid():
    rows = [
        {
            "created": {"$date": "2024-01-14T10:00:00.123Z" if number % 5 else {"$numberLong": "-1705226700"}},
            "updated_at": {"$date": {"$numberLong": str(1_705_226_700_000 + number * 86_400_000)}},
            "ts": {"$timestamp": {"t": 1_705_226_700 + number * 86_400, "i": 1}},
            "Item": {"paid_at": {"N": str(1_705_226_700 + number * 86_400)}, "seen": {"SS": ["14 Mar 2021"]}},
            "d": "14 Mar 2021",
        }
        for number in range(20)
    ]
    assert Path(cleaned(lines(rows)).output).read_text() == lines(row | {"d": "2021-03-14"} for row in rows)


def test_json_lines_named_json_is_told_its_suffix():
    put("in/a.csv", "d\n14 Mar 2021\n")
    given = put("in/api.json", USUAL)
    assert clean().skipped[0].reason.endswith("name it .jsonl")
    assert clean(given).files[0].error.endswith("name it .jsonl")
