import bz2
import gzip
import json
from pathlib import Path

import pytest

from datenorm import cli
from datenorm.lake.storage.listing import MANY_FILES, RealPaths, names_from
from datenorm.lake.storage.place import Place
from tests.lake.files import ISO, NAMED, clean, dated, got, outcomes, put, unlistable


def test_every_table_is_cleaned_and_the_rest_is_named(opened, capsys):
    table = dated("in/000000_0", NAMED).read_bytes()
    put("in/a.dat", table)
    put("in/b.csv.bz2", bz2.compress(table))
    others = {"blob": bytes(range(256)), "slides.pdf": "%PDF-1.7", "empty.csv": "", "_draft.csv": table}
    for name, content in (others | {"_SUCCESS": "", ".a.dat.crc": "crc", "_temporary/t.csv": table}).items():
        put(f"in/{name}", content)
    Path("in/link").symlink_to("_temporary")
    run = clean()
    assert outcomes(run) == dict.fromkeys(["000000_0", "a.dat", "b.csv.bz2"], "cleaned")
    skipped = sorted(f"in/{name}" for name in (*others, "_temporary", "link"))
    assert [each.input for each in run.skipped] == skipped
    opened.clear()
    assert (clean().skipped, opened) == (run.skipped, [])
    assert cli.run(["clean", "in", "-o", "out"]) == 0
    said = capsys.readouterr().out
    assert all(f"{name}: skipped: " in said for name in skipped) and said.endswith("; 6 skipped\n")
    for command in (["clean", "in", "-o", "out"], ["plan", "in"]):
        assert cli.run([*command, "--json"]) == 0
        assert [each["input"] for each in json.loads(capsys.readouterr().out)["skipped"]] == skipped
    put("in/blob", table)
    assert outcomes(clean())["blob"] == "cleaned"


def test_a_folder_with_no_table_makes_no_output_folder():
    put("in/slides.pdf", "%PDF-1.7")
    assert (len(clean().skipped), list(Path().iterdir())) == (1, [Path("in")])


@pytest.mark.parametrize(("name", "content"), [("csv.gz", gzip.compress(b"")), ("csv", "\ufeff"), ("csv", "\r\n")])
def test_a_part_with_no_text_is_skipped_and_never_becomes_parquet_with_no_columns(name, content, opened):
    blank = put(f"in/part-0.{name}", content)
    dated("in/part-1.csv", NAMED)
    for _ in range(2):
        opened.clear()
        assert dict(clean(to="parquet").skipped) == {str(blank): "it holds no text"}
    assert not opened
    assert [path.name for path in Path("out").iterdir()] == ["part-1.parquet"]
    assert "it holds no text" in clean(blank, to="parquet").files[0].error


def test_a_file_of_0_bytes_fails_if_it_is_named_or_was_a_table():
    assert "it has 0 bytes" in clean(put("empty.csv", "")).files[0].error
    dated("in/t.csv", NAMED)
    clean()
    put("in/t.csv", "")
    assert [outcomes(clean()) for _ in range(2)] == [{"t.csv": "failed"}] * 2
    assert got("out/t.csv")["d"] == ISO


@pytest.mark.parametrize("inputs", ["in", "in/**/*.csv", "in/*"])
def test_a_subfolder_that_cannot_be_listed_fails_the_run(inputs):
    dated("in/t.csv", NAMED)
    unlistable("in")
    run = clean(inputs)
    assert (run.exit_code, sorted(file.outcome for file in run.files)) == (1, ["cleaned", "failed"])


@pytest.mark.parametrize(
    ("pattern", "found"),
    [
        ("in/*.csv", ["a.csv"]),
        ("in/*/b.csv", ["x/b.csv"]),
        ("in/**/[bc].csv", ["x/b.csv", "x/y/c.csv"]),
        ("in/x/?", ["y/c.csv"]),
    ],
)
def test_a_pattern_takes_what_it_matches(pattern, found):
    for name in ("a.csv", "x/b.csv", "x/y/c.csv"):
        dated(f"in/{name}", NAMED)
    assert [file.output for file in clean(pattern).files] == [f"out/{name}" for name in found]


@pytest.mark.parametrize("records", [None, "in/meta"])
def test_outputs_and_records_inside_the_input_are_never_cleaned(records):
    dated("in/t.csv", NAMED)
    for _ in range(2):
        run = clean("in", "in/out", records=records)
        assert (list(outcomes(run)), run.skipped) == (["t.csv"], [])
    run = clean("in", "elsewhere")
    assert (list(outcomes(run)), "in/out" in dict(run.skipped)) == (["t.csv"], True)
    assert outcomes(clean("in/out", "again")) == {"t.csv": "cleaned"}


def test_flags_say_how_to_read_a_csv_file(capsys):
    put("t.csv", "Prix|2021\nprix|d\n£1,5|14 Mar 2021\n£2,5|15 Mar 2021\n".encode("cp1252"))
    flags = ["--encoding", "cp1252", "--delimiter", "|", "--header", "2"]
    assert cli.run(["clean", "t.csv", "--to", "parquet", *flags]) == 0
    assert got("cleaned/t.parquet")["prix"] == ["£1,5", "£2,5"]
    capsys.readouterr()
    assert cli.run(["plan", "t.csv", "--json", *flags[:-1], "none"]) == 0
    assert json.loads(capsys.readouterr().out)["files"][0]["report"]["rows"] == 4
    assert cli.run(["plan", "t.csv", "--header", "0"]) == 2


@pytest.mark.parametrize(("size", "status"), [(300, "2021-03-14"), (301, "")])
def test_a_date_cell_may_have_300_bytes(size, status):
    text = "14 Mar".ljust(size - 4) + "2021"
    dated("in/t.csv", [*NAMED, text])
    clean()
    assert got("out/t.csv")["d"][2] == status


@pytest.mark.parametrize("root", ["out", "in", "in/deep/out", "/"])
def test_many_files_get_the_names_and_real_paths_that_each_would_alone(root):
    names = [f"in/{folder}{number}.csv" for folder in ("", "deep/") for number in range(MANY_FILES + 20)]
    for name in names:
        put(name, "a\n")
    for link in ("in/Link.csv", "in/Länk.csv"):
        Path(link).symlink_to("deep/0.csv")
    places = [Place.of(name) for name in (*names, "in/Link.csv", "in/Länk.csv", "in/deep", "gone/a.csv")]
    assert list(map(names_from(Place.of(root)), places)) == list(map(Place.of(root).name_of, places))
    assert list(map(RealPaths().of, places)) == [place.real for place in places]
