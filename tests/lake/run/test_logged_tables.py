"""Hudi and Iceberg tables are not read as loose files, which would bring their deleted rows back."""

from pathlib import Path

import pytest

from tests.lake.files import DAY_FIRST, clean, put


def with_file(path):
    Path(path).parent.mkdir(parents=True)
    Path(path).write_text("{}")


@pytest.mark.parametrize("table", ["in", "in/sales"])
@pytest.mark.parametrize(
    ("log", "kind"),
    [
        (".hoodie/hoodie.properties", "Hudi"),
        ("metadata/v1.metadata.json", "Iceberg"),
    ],
)
def test_it_is_refused_by_name(table, log, kind):
    put(f"{table}/data/part-0.parquet", day=DAY_FIRST)
    with_file(f"{table}/{log}")
    [file] = clean().files
    assert file.outcome == "failed"
    assert file.error.startswith(f"{table}: it is a table of {kind}")
    assert not list(Path().glob("out/**/*.parquet"))


@pytest.mark.parametrize("given", ["in/data", "in/data/part-0.parquet", "in/data/*.parquet", "in/*/*.parquet"])
@pytest.mark.parametrize("log", [".hoodie/hoodie.properties", "metadata/v1.metadata.json"])
def test_so_is_any_part_of_it(given, log):
    put("in/data/part-0.parquet", day=DAY_FIRST)
    with_file(f"in/{log}")
    [file] = clean(given).files
    assert "may hold deleted rows" in file.error


def test_the_files_beside_it_and_a_plain_metadata_folder_are_cleaned():
    put("in/sales/part-0.parquet", day=DAY_FIRST)
    with_file("in/sales/.hoodie/hoodie.properties")
    put("in/metadata/a.csv", day=DAY_FIRST)
    assert {file.input: file.outcome for file in clean().files} == {
        "in/metadata/a.csv": "cleaned",
        "in/sales": "failed",
    }
