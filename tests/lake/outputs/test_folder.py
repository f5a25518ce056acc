"""The output folder holds data only, and its records are found wherever they are."""

import json
import os
import shutil
import stat
import tempfile
from pathlib import Path

import duckdb
import pandas as pd
import polars as pl
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import datenorm
from datenorm import cli
from datenorm.lake.outputs.layout import find_folders
from datenorm.lake.storage import place
from tests.lake.files import (
    DAY_FIRST,
    NAMED,
    OPEN,
    RELEASED,
    RELEASED_MODEL,
    clean,
    dated,
    outcomes,
    part,
    put,
    snapshot,
)

READERS = {
    "duckdb": lambda: duckdb.sql("FROM 'out/**/*.parquet'").pl()["d"].to_list(),
    "polars": lambda: pl.scan_parquet("out").collect()["d"].to_list(),
    "polars with a pattern": lambda: pl.read_parquet("out/**/*.parquet")["d"].to_list(),
    "pandas": lambda: pd.read_parquet("out")["d"].tolist(),
    "pyarrow": lambda: ds.dataset("out").to_table()["d"].to_pylist(),
}


@pytest.mark.parametrize("reader", READERS)
def test_a_reader_gets_each_live_row_once(reader):
    dated(f"in/vendor=de/{part(0, 'a')}", ["14.03.2020"])
    dated(f"in/vendor=uk/{part(0, 'a')}", ["14 Mar 2020 10:30"])
    clean(to="parquet")
    shutil.rmtree("in")
    dated(f"in/vendor=de/{part(0, 'b')}", ["14.03.2021"])
    dated(f"in/vendor=uk/{part(0, 'b')}", ["14 Mar 2021 10:30"])
    dated(f"in/vendor=us/{part(0, 'b')}", OPEN)
    assert clean(to="parquet", quarantine=True).totals() == "3 files: 2 cleaned, 1 quarantined; 2 retired"
    assert sorted(map(str, READERS[reader]())) == ["2021-03-14 00:00:00", "2021-03-14 10:30:00"]


def test_a_folder_of_release_0_1_0_opens_and_is_migrated_without_a_rewrite(capsys):
    shutil.copytree(RELEASED, ".", dirs_exist_ok=True)
    before = snapshot("out")
    for output in ("out/eu/good.csv", "out/_quarantine/eu/open.csv"):
        assert datenorm.attention(output, "day", 0).num_rows
        assert cli.run(["explain", output, "--column", "day", "--row", "0"]) == 0
    assert "2021-03-25" in capsys.readouterr().out
    assert snapshot("out") == before
    good, held = clean(quarantine=True, model=RELEASED_MODEL).files
    assert (good.outcome, held.output, held.fresh) == ("unchanged", "out.datenorm/_quarantine/eu/open.csv", False)
    assert list(Path("out").rglob("*")) == [Path("out/eu"), Path("out/eu/good.csv")]
    moved = {name.removeprefix("_datenorm/"): content for name, content in before.items() if "_ledger" not in name}
    assert moved.items() <= (snapshot("out") | snapshot("out.datenorm")).items()
    assert all(datenorm.attention(file.output, "day", 0).num_rows for file in (good, held))


def test_a_run_with_no_input_migrates_too():
    shutil.copytree(RELEASED / "out", "out")
    Path("in").mkdir()
    assert clean().orphans == ["out/eu/good.csv"]
    assert list(snapshot("out")) == ["eu/good.csv"]


def test_each_format_has_its_version():
    dated("in/t.csv", NAMED)
    [file] = clean().files
    assert (
        file.report["format_version"]
        == json.loads(Path("out.datenorm/_ledger.json").read_text())["format_version"]
        == 2
    )
    for name in ("cells", "attention"):
        assert pq.read_metadata(f"{file.sidecars}/{name}.parquet").metadata[b"datenorm.format_version"] == b"1"


@pytest.mark.parametrize("way", ["key", "flag", "argument"])
def test_placed_records_are_found_without_being_named_again(way):
    dated("in/a/t.csv", NAMED)
    if way == "argument":
        clean(records=Path("meta"))
    else:
        put("settings/my.toml", 'records = "../meta"')
        stated = ["--records", "meta"] if way == "flag" else ["--config", "settings/my.toml"]
        assert cli.run(["clean", "in", "-o", "out", *stated]) == 0
    assert Path("meta/a/t.csv/report.json").exists()
    assert (list(snapshot("out")), Path("out.datenorm").exists()) == (["a/t.csv"], False)
    assert datenorm.attention("out/a/t.csv", "d", 0).num_rows
    assert outcomes(clean()) == {"t.csv": "unchanged"}


def test_records_that_were_moved_by_hand_are_named():
    dated("in/t.csv", DAY_FIRST)
    dated("in/a/t.csv", NAMED)
    clean()
    Path("out.datenorm").rename("elsewhere")
    with pytest.raises(datenorm.FileError, match="say where its records are"):
        datenorm.attention("out/a/t.csv", "d", 0)
    assert datenorm.attention("out/a/t.csv", "d", 0, records="elsewhere").num_rows
    assert cli.run(["explain", "out/a/t.csv", "--column", "d", "--row", "0", "--records", "elsewhere"]) == 0


def test_records_follow_the_option_and_other_files_stay():
    dated("in/t.csv", NAMED)
    clean()
    mine = put("meta/mine/report.json", "{}")
    for records in ("meta", "meta/deeper", "out/_datenorm", "out.datenorm"):
        [file] = clean(records=records).files
        assert (file.outcome, list(Path().rglob("_ledger.json"))) == ("unchanged", [Path(records, "_ledger.json")])
        assert datenorm.attention(file.output, "d", 0).num_rows
    assert (list(snapshot("meta")), mine.exists(), list(snapshot("out"))) == (["mine/report.json"], True, ["t.csv"])


@pytest.mark.parametrize("records", ["out", "out/meta", ".", "in", "taken"])
def test_records_that_would_mix_with_other_things_are_refused(records):
    dated("in/t.csv", NAMED)
    clean(output="other", records="taken")
    with pytest.raises(datenorm.UsageError, match=r"choose|its own"):
        clean(records=records)
    assert not snapshot("out")


def test_records_on_another_filesystem_still_publish_by_a_rename():
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == Path().stat().st_dev:
        pytest.skip("needs a second filesystem")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as records:
        dated("in/t.csv", NAMED).chmod(0o600)
        clean(records=records)
        with Path("out/t.csv").open() as reader:
            dated("in/t.csv", DAY_FIRST)
            clean()
            assert "2021-03-14" in reader.read()  # a copy over the old file would show here
        assert (list(snapshot("out")), mode("out/t.csv")) == (["t.csv"], 0o600)
        assert "2021-02-25" in Path("out/t.csv").read_text()
        Path("in/t.csv").unlink()
        dated("in/u.csv", NAMED)
        assert "2021-02-25" in Path(clean(mirror=True).retired[0].moved_to).read_text()


def test_the_records_of_a_mount_point_stay_inside_it():
    if not os.path.ismount("/dev/shm"):
        pytest.skip("needs a mount point")
    assert find_folders(place.Place.of("/dev/shm"), None).records.path == "/dev/shm/_datenorm"


def test_a_link_to_an_output_folder_shares_its_records():
    dated("in/t.csv", NAMED)
    clean()
    Path("link").symlink_to("out")
    assert (outcomes(clean(output="link")), Path("link.datenorm").exists()) == ({"t.csv": "unchanged"}, False)
    assert datenorm.attention("link/t.csv", "d", 0).num_rows


def test_removing_the_output_folder_starts_its_datasets_afresh():
    clean(dated("in/part-0.parquet", NAMED))
    shutil.rmtree("out")
    [file] = clean(dated("in/part-1.parquet", ["14 Mar 2021 10:30"])).files
    assert (file.drift, file.report["columns"][0]["type"]) == ([], "timestamp")


def mode(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def modes():
    return {mode(path) for path in ("out/t.csv", "out.datenorm/_ledger.json", *Path("out.datenorm/t.csv").iterdir())}


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX modes")
@pytest.mark.parametrize("given", [0o600, 0o640, 0o400])
@pytest.mark.parametrize("later", [False, True])
def test_outputs_are_no_more_readable_than_their_input(given, later):
    source = dated("in/t.csv", NAMED)
    if later:
        clean()
    source.chmod(given)
    clean()
    assert {each & 0o077 & ~given for each in modes()} == {0}
    clean(dated("in/public.csv", NAMED))
    assert not mode("out.datenorm/_ledger.json") & 0o007
    assert mode("out/public.csv") == mode("in/public.csv")


def test_outputs_are_synced_before_the_ledger_names_them(monkeypatch):
    dated("in/a/t.csv", NAMED)
    synced, real, ledger = set(), place._fsync, Path("out.datenorm/_ledger.json")

    def spy(path):
        if not ledger.exists() or json.loads(ledger.read_text())["files"]["a/t.csv"]["publication"] is None:
            synced.add(Path(path))
        real(path)

    monkeypatch.setattr(place, "_fsync", spy)
    [file] = clean().files
    wanted = ["out", "out/a", file.output, file.sidecars, *Path(file.sidecars).iterdir()]
    assert {Path(each).absolute() for each in wanted} <= synced
