import copy
import json
import os
import shutil
import sys
from pathlib import Path

import msgspec
import pytest

import datenorm
from datenorm.cli import run
from datenorm.lake.datasets.ledger import Ledger
from datenorm.lake.storage.place import Place
from datenorm.report.records import Report

LEDGER = Path("out.datenorm/_ledger.json")
# These map the user's own names or settings to values, so a missing entry cannot be told from a true one.
DEFAULTED = ("broken_rules", "borrows")
MAPS = {"files", "filled", "findings", "proofs", "/", "proven", "types", "stamps", "settles"}


@pytest.fixture
def stored():
    """The ledger of a clean file, one that drifts from it, and one that cannot be read."""
    Path("in").mkdir()
    Path("in/t_2021-04-01.csv").write_text("id,day\n1,25/03/2021\n2,26/03/2021\n")
    Path("in/t_2021-04-02.csv").write_text("id,day\n1,03/25/2021\n2,03/26/2021\n")
    Path("in/u.parquet").write_text("not Parquet")
    assert [bool(file.drift) for file in datenorm.clean("in", "out").files] == [False, True, False]
    return json.loads(LEDGER.read_bytes())


def paths(value, path=()):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from paths(each, (*path, key))


def warnings_after(stored, path, *value):
    """Replace the field at `path` with the value, or remove it if there is none, and load the ledger."""
    parent = damaged = copy.deepcopy(stored)
    for key in path[:-1]:
        parent = parent[key]
    if value:
        parent[path[-1]] = value[0]
    else:
        del parent[path[-1]]
    LEDGER.write_text(json.dumps(damaged))
    lines = []
    assert not Ledger.read(Place.of(LEDGER), lines.append), path
    return lines


def test_every_damaged_field_gets_one_line_that_names_it(stored):
    fields = [path for path in paths(stored) if "settles" not in path[:-1]]
    assert len(fields) > 80
    for path in fields:
        [line] = warnings_after(stored, path, 0.5)
        field = [
            key for above, key in zip(("", *path), path, strict=False) if isinstance(key, str) and above not in MAPS
        ][-1]
        assert str(LEDGER) in line and field in line and line.endswith("the inputs are read again"), path


def test_every_missing_field_gets_one_line_that_names_it(stored):
    for path in paths(stored):
        if isinstance(path[-1], str) and ("", *path)[-2] not in MAPS and path[-1] not in DEFAULTED:
            [line] = warnings_after(stored, path)
            assert f"`{path[-1]}`" in line


@pytest.mark.parametrize(
    ("path", "value"),
    [(("year",), -1), (("publication", "types"), {"day": "soon"}), (("facts", "findings", "day", "kind"), "soon")],
)
def test_an_impossible_value_is_damage_too(stored, path, value):
    [line] = warnings_after(stored, ("files", "t_2021-04-01.csv", *path), value)
    assert path[-1] in line


def test_a_run_says_once_that_the_ledger_is_damaged_and_mends_it(stored, capsys, caplog):
    warnings_after(stored, ("files", "t_2021-04-01.csv", "stamp"), None)
    for said in (1, 0):
        assert run(["clean", "in/t_2021-04-01.csv", "-o", "out"]) == 0
        assert capsys.readouterr().err.count("is damaged") == said
    LEDGER.write_text("{")
    assert datenorm.clean("in/t_2021-04-01.csv", "out").files[0].outcome == "cleaned"
    assert "is damaged" in caplog.text


def test_a_damaged_report_names_its_field(stored):
    report = Path("out.datenorm/t_2021-04-01.csv/report.json")
    report.write_text(json.dumps(json.loads(report.read_bytes()) | {"rows": "two"}))
    with pytest.raises(datenorm.FileError, match=r"report\.json is damaged .*rows.*clean its input again"):
        datenorm.attention("out/t_2021-04-01.csv", "day", 0)
    assert datenorm.clean("in", "out").files[0].outcome == "cleaned"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_file_name_that_is_not_unicode_is_remembered():
    Path("in").mkdir()
    Path(os.fsdecode(b"in/caf\xe9.csv")).write_text("id,day\n1,03/04/2021\n2,04/05/2021\n")
    [first], [second] = (datenorm.clean("in", "out").files for _ in range(2))
    assert (first.outcome, second.outcome, second.report) == ("cleaned", "unchanged", first.report)


def test_a_folder_written_by_release_0_1_0_is_redone_only_where_cells_were_unresolved(caplog):
    shutil.copytree(Path(__file__).with_name("written_by_0.1.0"), ".", dirs_exist_ok=True)
    files = datenorm.clean("in", "out").files
    assert [(file.outcome, len(file.drift)) for file in files] == [("cleaned", 0), ("unchanged", 1)]
    assert not caplog.text
    for file in files:
        assert file.typed_report == msgspec.json.decode(Path(file.sidecars, "report.json").read_bytes(), type=Report)
