import html
import json
import os
import re
import shutil
import stat
from pathlib import Path
from urllib.parse import unquote

import pyarrow as pa
import pytest
from deltalake import write_deltalake

import datenorm
from datenorm.lake import open_output
from datenorm.lake.outputs import index

GOOD = "id,day\n1,25/03/2021\n2,30/06/2021\n"
OPEN = "id,seen\n1,03/04/2021\n2,05/11/2019\n3,07/01/2022\n"
BROKEN = 'id,day\n1,"25/03/2021\n'
RECORDS = Path("out.datenorm")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**files):
    Path("in").mkdir(exist_ok=True)
    for name, text in files.items():
        Path("in", f"{name}.csv").write_text(text)


def listed(records=RECORDS):
    """Each file with its state, in the order of the page."""
    page = (records / "index.html").read_text(encoding="utf-8").split("</section>")[0]
    groups = re.split(r'<h3 id="(\w+)">', page)[1:]
    pairs = zip(groups[::2], groups[1::2], strict=True)
    return [(html.unescape(name), state) for state, rows in pairs for name in re.findall("<bdi>(.*?)</bdi>", rows)]


def test_every_file_is_listed_worst_first_with_a_link_that_leads_to_its_report():
    write(good=GOOD, open=OPEN, broken=BROKEN, empty="", plain="a,b\n1,x\n", **{"odd #?%<i>:": GOOD})
    assert datenorm.clean("in", "out", quarantine=True).index == "out.datenorm/index.html"
    assert listed() == [
        ("in/broken.csv", "failed"),
        ("in/open.csv", "quarantined"),
        ("in/empty.csv", "skipped"),
        ("in/plain.csv", "no_dates"),
        ("in/good.csv", "clean"),
        ("in/odd #?%<i>:.csv", "clean"),
    ]
    links = set(re.findall(r'href="([^#"][^"]*)"', (RECORDS / "index.html").read_text()))
    assert len(links) == 4
    assert all((RECORDS / unquote(link)).is_file() for link in links)


def test_a_rerun_opens_no_report_and_an_idle_one_writes_nothing(monkeypatch):
    write(good=GOOD, open=OPEN, broken=BROKEN, empty="")
    datenorm.clean("in", "out", quarantine=True)
    monkeypatch.setattr(index, "read_report", lambda place: pytest.fail(f"{place.name} was opened"))
    before = (RECORDS / "index.html").stat().st_mtime_ns
    datenorm.clean("in", "out", quarantine=True)
    assert (RECORDS / "index.html").stat().st_mtime_ns == before
    write(later=GOOD)
    datenorm.clean("in", "out", quarantine=True)
    assert len(listed()) == 5


def test_a_run_on_one_file_keeps_the_others_and_files_that_go_are_dropped():
    write(good=GOOD, other=GOOD, broken=BROKEN, empty="")
    datenorm.clean("in", "out")
    before = listed()
    datenorm.clean("in/good.csv", "out")
    assert listed() == before
    for name in ("other", "broken", "empty"):
        Path("in", f"{name}.csv").unlink()
    datenorm.clean("in", "out", mirror=True)
    assert listed() == [("in/good.csv", "clean")]


@pytest.mark.parametrize("damage", [b"", b"[]", b'{"format_version": 99}', b'{"files": {"good.csv": 1}}', None])
def test_summaries_that_are_lost_or_damaged_are_made_afresh(damage):
    write(good=GOOD, open=OPEN, broken=BROKEN)
    datenorm.clean("in", "out")
    page = (RECORDS / "index.html").read_bytes()
    (RECORDS / "_index.json").unlink()
    if damage is not None:
        (RECORDS / "_index.json").write_bytes(damage)
    datenorm.clean("in", "out")
    assert (RECORDS / "index.html").read_bytes() == page
    assert json.loads((RECORDS / "_index.json").read_bytes())["format_version"] == 1


@pytest.mark.parametrize(("text", "says"), [(BROKEN, "has since failed"), (GOOD + "3,soon\n", "quarantine")])
def test_a_report_says_when_its_input_has_since_failed_or_been_quarantined(text, says):
    write(a=GOOD)
    datenorm.clean("in", "out", quarantine=True)
    write(a=text)
    datenorm.clean("in", "out", quarantine=True)
    page = (RECORDS / "a.csv/report.html").read_text()
    assert says in page
    assert page.index("out of date") < page.index("Every date was read")
    earlier = open_output("out/a.csv")
    assert says in earlier.report.outdated
    assert earlier.cell("day", 0)["value"] == "2021-03-25"
    write(a=GOOD)
    datenorm.clean("in", "out", quarantine=True)
    assert "out of date" not in (RECORDS / "a.csv/report.html").read_text()
    assert listed() == [("in/a.csv", "clean")]


def test_a_mark_goes_when_the_fault_passes_and_the_file_is_not_redone(monkeypatch):
    write(a=GOOD)
    datenorm.clean("in", "out")
    os.utime("in/a.csv", (1, 1))
    with monkeypatch.context() as failing:
        failing.setattr("datenorm.lake.run.jobs._profile", lambda *_: Path("in").read_bytes())
        assert datenorm.clean("in", "out").files[0].outcome == "failed"
    assert open_output("out/a.csv").report.outdated
    for _ in range(2):
        assert datenorm.clean("in", "out").files[0].outcome == "unchanged"
        assert open_output("out/a.csv").report.outdated is None
        assert listed() == [("in/a.csv", "clean")]


def test_the_reports_of_the_first_release_are_listed_and_marked():
    shutil.copytree(Path(__file__).parent / "written_by_0.1.0", ".", dirs_exist_ok=True)
    Path("new.csv").write_text(GOOD)
    datenorm.clean("new.csv", "out", quarantine=True)
    assert [state for _, state in listed()] == ["quarantined", "clean", "clean"]
    assert json.loads((RECORDS / "eu/good.csv/report.json").read_text())["format_version"] == 1
    assert "order = &#34;MDY&#34;" in (RECORDS / "index.html").read_text()
    Path("in/eu/good.csv").write_text(BROKEN)
    datenorm.clean("in", "out", quarantine=True)
    assert "has since failed" in (RECORDS / "eu/good.csv/report.html").read_text()
    assert open_output("out/eu/good.csv").report.outdated


def test_the_index_moves_with_the_records_and_replaces_no_page_of_the_user_s(caplog):
    write(a=GOOD)
    datenorm.clean("in", "out")
    datenorm.clean("in", "out", records="kept")
    assert (listed(Path("kept")), RECORDS.exists()) == ([("in/a.csv", "clean")], False)
    Path("site").mkdir()
    Path("site/index.html").write_text("mine")
    run = datenorm.clean("in", "out", records="site")
    assert (run.exit_code, run.index, Path("site/index.html").read_text()) == (0, None, "mine")
    assert "site/index.html is not datenorm's" in caplog.text


def test_the_index_is_as_private_as_the_most_private_input():
    write(a=GOOD, b=OPEN)
    Path("in/b.csv").chmod(0o600)
    datenorm.clean("in", "out")
    assert {stat.S_IMODE((RECORDS / name).stat().st_mode) for name in ("index.html", "_index.json")} == {0o600}


def test_the_live_files_of_a_delta_table_are_listed():
    for mode, files in (("append", 1), ("append", 2), ("overwrite", 1)):
        write_deltalake("in/sales", pa.table({"day": ["25/03/2021", "30/06/2021"]}), mode=mode)
        datenorm.clean("in", "out")
        assert [state for _, state in listed()] == ["clean"] * files
        links = re.findall(r'href="([^#"][^"]*)"', (RECORDS / "index.html").read_text())
        assert [(RECORDS / unquote(link)).is_file() for link in links] == [True] * files


def test_a_name_that_is_not_unicode_is_listed():
    write(**{os.fsdecode(b"caf\xe9"): GOOD})
    for _ in range(2):
        assert datenorm.clean("in", "out").index
    assert 'href="./caf%E9.csv/report.html"' in (RECORDS / "index.html").read_text()
