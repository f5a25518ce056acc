"""Time a workbook and a Delta table beside Polars, told the formats. As a script it is that peer."""

import json
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from benchmarks.peers import polars_dates

if TYPE_CHECKING:
    from benchmarks.run import Timings

WIDTH, DATED = 20, 3


def polars_script(source: Path, folder: Path, formats: dict[str, list[str]], cache: bool) -> None:
    dates = [polars_dates(name, layouts, cache) for name, layouts in formats.items()]
    if source.is_dir():
        pl.scan_delta(source).with_columns(dates).sink_delta(folder)
    else:
        pl.read_excel(source).with_columns(dates).write_parquet(folder / "Sheet1.parquet")


def _timings(source: Path, rows: int, read: Callable[[Path], pl.DataFrame]) -> Timings:
    """Whole processes, in turn, each into an empty folder. The best of three counts."""
    # The peer's process runs this module, and must not pay for these imports.
    from benchmarks import data
    from benchmarks.run import POLARS, Timing, _process

    formats, outputs = data.usual_formats(DATED), source.parent / "outputs"
    truth, folder = data.column(rows, formats["date0"])["truth"], outputs / "cleaned"
    commands: dict[str, list[object]] = {"datenorm": [sys.executable, "-m", "datenorm", "clean", source, "-o", folder]}
    script = [sys.executable, "-m", "benchmarks.books"]
    commands |= {peer: [*script, peer, source, folder, json.dumps(formats)] for peer in POLARS}
    runs: dict[str, list[Timing]] = {tool: [] for tool in commands}
    for tool, command in [*commands.items()] * 3:
        shutil.rmtree(outputs, ignore_errors=True)
        folder.mkdir(parents=True)
        os.sync()
        seconds, megabytes, _ = _process(command)
        runs[tool].append(Timing(seconds, megabytes, int((read(folder).sort("row")["date0"] == truth).sum()) / rows))
    return {tool: min(each) for tool, each in runs.items()}


def _table(rows: int) -> pl.DataFrame:
    from benchmarks import data

    return data.usual_table(rows, WIDTH - 1, DATED).with_columns(row=pl.int_range(rows))


def workbook(scratch: Path, rows: int = 200_000) -> Timings:
    _table(rows).write_excel(source := scratch / "a.xlsx")
    return _timings(source, rows, lambda folder: pl.read_parquet(next(folder.rglob("Sheet1.parquet"))))


def delta_table(scratch: Path, rows: int = 6_000_000, appends: int = 6) -> Timings:
    for part in _table(rows).iter_slices(rows // appends):
        part.write_delta(scratch / "table", mode="append")
    return _timings(scratch / "table", rows, lambda folder: pl.read_delta(folder, columns=["row", "date0"]))


WORKS: dict[str, Callable[[Path], Timings]] = {
    "CLI, workbook, 20 columns, 200,000 rows": workbook,
    "CLI, Delta table, 20 columns, 6M rows": delta_table,
}

if __name__ == "__main__":
    peer, source, target, formats = sys.argv[1:]
    polars_script(Path(source), Path(target), json.loads(formats), cache=peer == "polars, cache")
