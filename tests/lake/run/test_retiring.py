import gzip
import os
import shutil
from pathlib import Path

import pytest

import datenorm
from datenorm import cli
from tests.lake.files import DAY_FIRST, NAMED, OPEN, clean, dated, part, put, snapshot, unlistable

LATER = ["14 Mar 2022", "15 Mar 2022"]


def deliver(names, cells):
    shutil.rmtree("in", ignore_errors=True)
    for name in names:
        dated(f"in/{name}", cells)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ([part(0, "a"), part(1, "a")], [part(0, "b")]),
        ([f"k=1/{part(0, 'a')}", f"k=2/{part(1, 'a')}"], [f"k=2/{part(3, 'b')}"]),
        ([f"{'a' * 32}-0.parquet"], [f"{'b' * 32}-0.parquet"]),
        (["part.0.parquet", "part.1.parquet"], ["part.0.parquet"]),
        (["data_0.csv", "data_1.csv"], ["data_0.csv"]),
        (["000000_0", "000001_0"], ["000000_0"]),
    ],
)
def test_the_parts_of_an_overwritten_table_are_retired_and_not_deleted(old, new):
    deliver(old, NAMED)
    clean()
    gone = {name: content for name, content in snapshot("out").items() if name not in new}
    deliver(new, LATER)
    run = clean()
    assert (sorted(snapshot("out")), len(run.retired), run.orphans) == (new, len(gone), [])
    assert gone.items() <= snapshot("out.datenorm/_retired").items()
    assert datenorm.attention(run.retired[0].moved_to, "d", 0).num_rows
    assert clean().notes() == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("sales_2021-03-01.csv", "sales_2021-03-02.csv"),
        ("part-0.csv", "part-1.csv"),
        (f"dt=2021-03-01/{part(0, 'a')}", f"dt=2021-03-02/{part(0, 'b')}"),
    ],
)
@pytest.mark.parametrize("cells", [NAMED, LATER])
def test_an_emptied_landing_folder_keeps_its_outputs_until_mirror(old, new, cells, capsys):
    deliver([old], NAMED)
    os.utime(f"in/{old}", (1, 1))
    clean()
    deliver([new], cells)
    assert cli.run(["clean", "in", "-o", "out"]) == 0
    assert capsys.readouterr().out.endswith("1 file: 1 cleaned; 1 kept with no input\n")
    assert sorted(snapshot("out")) == [old, new]
    assert cli.run(["clean", "in", "-o", "out", "--mirror"]) == 0
    assert capsys.readouterr().out.endswith("1 file: 1 unchanged; 1 retired\n")
    assert list(snapshot("out")) == [new]


def test_appending_to_a_table_replaces_nothing():
    deliver([part(0, "a"), part(0, "b")], NAMED)
    clean()
    Path("in", part(0, "a")).unlink()
    dated(f"in/{part(0, 'c')}", LATER)
    assert (clean().retired, len(snapshot("out"))) == ([], 3)


def test_old_parts_stay_until_new_ones_are_published_and_bind_them_to_nothing():
    deliver([part(0, "a")], DAY_FIRST)
    clean()
    deliver([part(0, "b")], [f"{cell} 10:30" for cell in OPEN])
    assert (clean(quarantine=True).retired, list(snapshot("out"))) == ([], [part(0, "a")])
    [file] = clean(quarantine=True, order="MDY").files
    assert (file.drift, list(snapshot("out"))) == ([], [part(0, "b")])


@pytest.mark.parametrize("name", ["final.csv", "sales_2021-03-02.csv", "2021/sales_2021-03-01.csv"])
def test_the_output_of_a_renamed_file_moves(name):
    source = dated("in/sales_2021-03-01.csv", NAMED)
    clean()
    os.renames(source, f"in/{name}")
    assert [each.moved_to for each in clean().retired] == [f"out/{name}"]
    assert list(snapshot("out")) == [name]
    assert len(list(Path("out.datenorm").rglob("report.json"))) == 1


def test_a_file_that_is_compressed_or_unpacked_in_place_has_one_output():
    plain = dated("in/t.csv", NAMED)
    clean()
    packed = put("in/t.csv.gz", gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert (len(clean().retired), list(snapshot("out"))) == (1, ["t.csv.gz"])
    put(plain, gzip.decompress(packed.read_bytes()))
    packed.unlink()
    assert (len(clean().retired), list(snapshot("out"))) == (1, ["t.csv"])


def test_a_converted_file_may_be_compressed_or_unpacked_in_place():
    plain = dated("in/t.csv", NAMED)
    clean(to="parquet")
    packed = put("in/t.csv.gz", gzip.compress(plain.read_bytes()))
    assert "was made from another file" in clean(packed, to="parquet").files[0].error
    for gone in (plain, packed):
        put(plain, gzip.decompress(packed.read_bytes()))
        gone.unlink()
        run = clean(to="parquet")
        assert ([file.outcome for file in run.files], list(snapshot("out"))) == (["cleaned"], ["t.parquet"])
        assert not run.orphans


def test_mirror_makes_room_for_a_folder_that_took_the_name_of_a_file():
    deliver(["t.parquet"], NAMED)
    clean()
    deliver([name := f"t.parquet/{part(0, 'a', 'parquet')}"], LATER)
    assert len(clean(mirror=True).retired) == 1
    clean()
    assert list(snapshot("out")) == [name]


def test_a_change_of_format_leaves_one_output():
    dated("in/t.csv", NAMED)
    clean()
    clean(to="parquet")
    assert (list(snapshot("out")), "t.csv" in snapshot("out.datenorm/_retired")) == (["t.parquet"], True)


@pytest.mark.parametrize("state", ["missing", "empty", "no table", "unlistable"])
def test_a_folder_that_may_not_show_all_retires_nothing(state):
    deliver(["a.csv"], NAMED)
    clean()
    shutil.rmtree("in")
    if state == "unlistable":
        dated("in/b.csv", LATER)
        unlistable("in")
    elif state == "no table":
        put("in/_SUCCESS", "")
        put("in/README.md", "Files land here.")
    elif state == "empty":
        Path("in").mkdir()
    assert (clean(mirror=True).retired, Path("out/a.csv").exists()) == ([], True)


@pytest.mark.parametrize("inputs", ["in/sub/b.csv", "in/sub", "in/**/*.csv", "in/**", "other"])
def test_a_run_on_some_of_the_inputs_retires_nothing(inputs):
    deliver(["a.csv", "sub/b.csv", "sub/c.csv"], NAMED)
    dated("other/d.csv", NAMED)
    clean(["in", "other"])
    before = snapshot("out")
    Path("in/a.csv").unlink()
    Path("in/sub/c.csv").unlink()
    assert clean(inputs, mirror=True).retired == []
    assert before.items() <= snapshot("out").items()


def test_a_name_that_is_retired_twice_keeps_both_and_a_foreign_file_is_not_touched():
    put("datenorm.toml", "mirror = true")
    put("out/mine.csv", "mine")
    for cells in (NAMED, LATER):
        deliver(["t.csv", "mine.csv"], cells)
        clean()
        deliver(["u.csv"], DAY_FIRST)
        clean()
    assert sorted(snapshot("out")) == ["mine.csv", "u.csv"]
    retired = snapshot("out.datenorm/_retired")
    assert b"2021" in retired["t.csv"] and b"2022" in retired["_2/t.csv"]


@pytest.mark.parametrize("names", [["data_20240101.csv", "data_20240102.csv"], ["202401_14.csv", "202401_15.csv"]])
def test_dated_exports_are_no_parts(names):
    deliver(names, NAMED)
    clean()
    deliver(names[1:], DAY_FIRST)
    assert clean().retired == []
