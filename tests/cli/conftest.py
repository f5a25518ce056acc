import csv
import json
from pathlib import Path
from typing import NamedTuple

import pytest

from datenorm.cli import run


class Done(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def datenorm(tmp_path, monkeypatch, capsys):
    """Run a command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        return Done(run([str(argument) for argument in arguments]), *capsys.readouterr())

    return command


@pytest.fixture
def write(tmp_path):
    """Write a CSV file of these columns, after a column of ids."""

    def write_csv(name, columns):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w", newline="", encoding="utf-8") as file:
            rows = ([f"r{row}", *cells] for row, cells in enumerate(zip(*columns.values(), strict=True)))
            csv.writer(file).writerows([["id", *columns], *rows])

    return write_csv


@pytest.fixture
def cleaned():
    """One column of an output."""

    def column(name, header):
        with Path("cleaned", name).open(newline="", encoding="utf-8") as file:
            return [row[header] for row in csv.DictReader(file)]

    return column
