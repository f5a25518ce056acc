"""Make inputs and look at outputs, in the test's own folder."""

import contextlib
import csv
import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

import datenorm

DAY_FIRST = ["25/02/2021", "26/02/2021", "27/02/2021", "03/02/2021"]
MONTH_FIRST = ["02/25/2021", "02/26/2021", "02/27/2021", "02/03/2021"]
OPEN = ["04/11/2019", "05/08/2017"]
NAMED = ["14 Mar 2021", "15 Mar 2021"]
ISO = ["2021-03-14", "2021-03-15"]
# An output folder and its inputs, with one file in quarantine.
RELEASED = Path(__file__).parent / "outputs/written_by_0.1.0"
# With another model, a file with unresolved cells would be tried again.
RELEASED_MODEL = Path(__file__).parents[1] / "model/written_by_0.1.0"


def part(number, write, suffix="csv"):
    """A file's name as Spark gives it. `write` is a hex digit."""
    return f"part-{number:05}-{write * 8}-0b7d-4e55-9a10-77c2d1e0ab34-c000.{suffix}"


def put(name, content=None, **columns):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if content is not None:
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    elif path.suffix == ".parquet":
        pq.write_table(pa.table(columns), path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, lineterminator="\n").writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path


def dated(name, cells):
    return put(name, n=[f"r{row}" for row in range(len(cells))], d=cells)


def got(name):
    if str(name).endswith(".parquet"):
        return pq.read_table(name).to_pydict()
    with Path(name).open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    return {name: [row[index] for row in rows] for index, name in enumerate(header)}


def clean(inputs="in", output="out", **options):
    return datenorm.clean(inputs, output, **options)


def outcomes(run):
    found = {Path(file.input).name: file.outcome for file in run.files}
    assert len(found) == len(run.files)
    return found


def snapshot(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


def unlistable(folder):
    """Nest folders until their path is too long to list. Unlike a mode, that stops the superuser too."""
    with contextlib.chdir(folder):
        for _ in range(25):
            Path("x" * 200).mkdir()
            os.chdir("x" * 200)
