"""Time datenorm beside its peers, check the answers, and write one table and one chart.

`python -m benchmarks.run [WORD...]` runs the works whose names hold one of the words, or all of them.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import polars as pl

from benchmarks import books, data, nested
from benchmarks.data import MIXED, MIXED_TIMES, NON_LATIN, OTHERS, ZONED

OUT = Path("data/benchmarks")
CELLS, ROWS = 2_000_000, 10_000_000
POLARS = ("polars, cache", "polars, no cache")
PEERS = (*POLARS, "duckdb", "pandas", "dateparser")


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    right: float  # the share of answers that equal the true values


Timings = dict[str, Timing]


def _process(command: Sequence[object], folder: Path | None = None) -> tuple[float, float, str]:
    """The seconds, the peak megabytes and the output of a whole process."""
    # A child's peak starts at its parent's size, so a small process stands between them.
    launch = [sys.executable, "-S", str(Path(__file__).with_name("measure.py")), *map(str, command)]
    done = subprocess.run(launch, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(f"{command} failed:\n{done.stderr}")
    *output, measures = done.stdout.splitlines()
    seconds, megabytes = json.loads(measures)
    return seconds, megabytes, "\n".join(output)


def calls(frame: pl.DataFrame, formats: Sequence[str], peers: Sequence[str], container: str, scratch: Path) -> Timings:
    path, runs = data.write(frame, scratch / "cells.parquet"), defaultdict[str, list[Timing]](list)
    # The close rivals get a second turn, so that one busy spell of the machine does not decide.
    for tool in ("datenorm", *peers, "datenorm", *(each for each in peers if each in (*POLARS, "clickhouse"))):
        _, megabytes, output = _process([sys.executable, "-m", "benchmarks.calls", tool, container, path, *formats])
        runs[tool].append(Timing(megabytes=megabytes, **json.loads(output)))
    return {tool: min(each) for tool, each in runs.items()}


def column(formats: tuple[str, ...], peers: Sequence[str] = POLARS, container: str = "polars", junk: float = 0) -> Work:
    return lambda scratch: calls(data.column(CELLS, formats, junk), formats, peers, container, scratch)


def frame_call(scratch: Path) -> Timings:
    frame = data.table(CELLS, dated=0).hstack(data.column(CELLS, MIXED))
    return calls(frame, MIXED, POLARS, "frame", scratch)


def _first_dates(path: Path) -> pl.Series:
    """Of a file, or of a folder of CSV files."""
    frame = pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_csv(path, infer_schema=False)
    return frame.select(pl.col("date0").cast(pl.String).str.head(10)).collect()["date0"]


def share_right(answers: pl.Series, truth: pl.Series) -> float:
    return int((answers.cast(pl.String) == truth.cast(pl.String)).sum()) / len(truth)


def _whole_processes(
    source: Path,
    peers: Callable[[Path], Mapping[str, list[object]]],
    truth: pl.Series,
    answers: Callable[[Path], pl.Series],
) -> Timings:
    """Each into an empty folder. `source` is a file or a folder. `peers` and `answers` take the output's path."""
    scratch = source.parent
    outputs = scratch / "outputs"
    folder = outputs / "cleaned"
    target = folder if source.is_dir() else folder / source.name
    commands = {"datenorm": [sys.executable, "-m", "datenorm", "clean", source, "-o", folder], **peers(target)}
    runs: dict[str, list[Timing]] = {tool: [] for tool in commands}
    # The tools take turns, so that a busy spell of the machine slows them alike.
    for tool, command in [*commands.items()] * (5 if len(truth) > 1000 else 15):
        shutil.rmtree(outputs, ignore_errors=True)
        folder.mkdir(parents=True)
        os.sync()  # no run pays for writing out the one before it
        seconds, megabytes, _ = _process(command, scratch)
        right = runs[tool][0].right if runs[tool] else share_right(answers(target), truth)
        runs[tool].append(Timing(seconds, megabytes, right))
    return {tool: min(each) for tool, each in runs.items()}


def _files(source: Path, rows: int, formats: Mapping[str, tuple[str, ...]], peers: Sequence[str]) -> Timings:
    def commands(target: Path) -> dict[str, list[object]]:
        script = [sys.executable, Path(__file__).with_name("peers.py")]
        return {peer: [*script, peer, source, target, json.dumps(formats)] for peer in peers}

    return _whole_processes(source, commands, data.column(rows, formats["date0"])["truth"], _first_dates)


def other_format(module: ModuleType, name: str, rows: int, scratch: Path) -> Timings:
    """The module has `write_input` and `answers`, and is Polars' script."""

    def commands(target: Path) -> dict[str, list[object]]:
        return {peer: [sys.executable, module.__file__, peer, scratch / name, target] for peer in POLARS}

    return _whole_processes(scratch / name, commands, module.write_input(scratch / name, rows), module.answers)


def mixed_file(name: str, rows: int, peers: Sequence[str], scratch: Path) -> Timings:
    return _files(data.write(data.table(rows), scratch / name), rows, {"date0": MIXED}, peers)


def usual_file(name: str, rows: int, width: int, dated: int, scratch: Path) -> Timings:
    source = data.write(data.usual_table(rows, width, dated), scratch / name)
    return _files(source, rows, data.usual_formats(dated), POLARS)


def small_files(scratch: Path, count: int = 500, rows: int = 200) -> Timings:
    for number, part in enumerate(data.usual_table(count * rows, 20, 3).iter_slices(rows)):
        data.write(part, scratch / "in" / f"orders_{number:04}.csv")
    return _files(scratch / "in", count * rows, data.usual_formats(3), POLARS)


Work = Callable[[Path], Timings]
WORKS: dict[str, Work] = {
    "CLI, usual CSV, 20 columns, 6M rows": partial(usual_file, "a.csv", 6_000_000, 20, 3),
    "CLI, usual Parquet, 20 columns, 6M rows": partial(usual_file, "a.parquet", 6_000_000, 20, 3),
    "CLI, wide CSV, 150 columns, 400,000 rows": partial(usual_file, "a.csv", 400_000, 150, 12),
    "CLI, nested JSON Lines, 2M rows": partial(other_format, nested, "a.jsonl", 2_000_000),
    "CLI, nested Parquet, 6M rows": partial(other_format, nested, "a.parquet", 6_000_000),
    **books.WORKS,
    "CLI, 500 small files": small_files,
    "2M dates, 8 layouts": column(MIXED, (*PEERS, "clickhouse")),
    "2M times, 8 layouts": column(MIXED_TIMES, (*PEERS, "clickhouse")),
    "2M dates, ISO": column(MIXED[:1], PEERS),
    "2M times, ISO": column(MIXED_TIMES[:1], PEERS),
    "2M dates, 14/03/2021": column(MIXED[1:2], PEERS),
    "2M dates, 14 Mar 2021": column(MIXED[4:5], PEERS),
    "2M dates, 14/03/21": column(("%d/%m/%y",)),
    "CLI, CSV, 10M rows": partial(mixed_file, "a.csv", ROWS, POLARS),
    "CLI, Parquet, 10M rows": partial(mixed_file, "a.parquet", ROWS, POLARS),
    "CLI, CSV, 100 rows": partial(mixed_file, "a.csv", 100, ["pandas"]),
    "100,000 different shapes": lambda scratch: calls(
        data.different_shapes(100_000), [""], ["dateparser"], "arrow", scratch
    ),
    "2M dates, 8 layouts, shapes met before": column(MIXED, container="again"),
    "2M times, 8 layouts, shapes met before": column(MIXED_TIMES, container="again"),
    "2M dates, 8 other layouts": column(OTHERS),
    "2M dates, 4 non-Latin layouts": column(NON_LATIN),
    "2M times, 3 layouts with zones": column(ZONED),
    "2M dates, 8 layouts, 10% junk": column(MIXED, junk=0.1),
    "2M dates from Arrow": column(MIXED, container="arrow"),
    "2M dates from pandas": column(MIXED, container="pandas"),
    "2M dates from a list": column(MIXED, container="list"),
    "2M dates from a dictionary array": column(MIXED, container="dictionary"),
    "2M dates with to_arrow()": column(MIXED, container="table"),
    "rules.apply, 2M dates in batches of 2,048": column(MIXED, container="batches"),
    "clean_frame, 2M rows": frame_call,
    "CLI, gzip CSV, 2M rows": partial(mixed_file, "a.csv.gz", CELLS, POLARS),
}


def _with_better_polars(timings: Timings) -> Timings:
    polars = [timings[tool] for tool in POLARS if tool in timings]
    rest = {tool: timing for tool, timing in timings.items() if tool not in POLARS and tool != "datenorm"}
    return {"datenorm": timings["datenorm"]} | ({"polars": min(polars)} if polars else {}) | rest


def _lead(timings: Timings) -> tuple[str, float]:
    """The first peer, and how many times as fast as it datenorm is."""
    peer = list(timings)[1]
    return peer, timings[peer].seconds / timings["datenorm"].seconds


def _times(lead: float) -> str:
    return f"{lead:.2f}x" if lead < 2 else f"{lead:.1f}x"


def _row(name: str, timings: Timings) -> str:
    def cell(tool: str) -> str:
        if tool not in timings:
            return ""
        seconds, megabytes, right = timings[tool]
        return f"{seconds:.3g} s, {megabytes:.0f} MB".replace(f"{seconds:.3g}", f"{seconds:,.0f}", seconds > 99) + (
            f", {right:.2%} right" if right < 1 else ""
        )

    peer, lead = _lead(timings)
    return (
        "| "
        + " | ".join([name, f"**{_times(lead)}** {peer}", *map(cell, ("datenorm", "polars", *PEERS[2:], "clickhouse"))])
        + " |"
    )


def _chart(results: dict[str, Timings], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure((8, 0.8 + 0.28 * len(results)), layout="constrained")
    axes = figure.subplots()
    peers, leads = zip(*map(_lead, results.values()), strict=True)
    bars = axes.barh(list(results), [lead - 1 for lead in leads], left=1, color="#2a6f97")
    axes.bar_label(bars, [f" {_times(lead)} {peer}" for peer, lead in zip(peers, leads, strict=True)], fontsize=9)
    axes.set(
        xscale="log",
        xlim=(min(0.9, *leads) / 5, max(leads) * 8),
        xlabel="datenorm's speed, as a multiple of the peer's",
    )
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.spines[["top", "right"]].set_visible(False)
    axes.margins(y=0.01)
    axes.invert_yaxis()
    figure.savefig(path, dpi=110)


def main(words: Sequence[str]) -> None:
    lines = ["| Work | Lead | datenorm | Polars | DuckDB | pandas | dateparser | ClickHouse |", "| --- " * 8 + "|"]
    print(*lines, sep="\n")
    results, start = {}, time.perf_counter()
    for name, work in WORKS.items():
        if not words or any(word in name for word in words):
            with tempfile.TemporaryDirectory() as scratch:
                results[name] = _with_better_polars(work(Path(scratch)))
            lines.append(_row(name, results[name]))
            print(lines[-1], flush=True)
    OUT.mkdir(parents=True, exist_ok=True)
    (OUT / "speed.md").write_text("\n".join(lines) + "\n")
    _chart(results, OUT / "speed.png")
    print(f"\nWrote {OUT}/speed.md and speed.png in {time.perf_counter() - start:.0f} s")
    if wrong := [name for name, timings in results.items() if timings["datenorm"].right < 1]:
        raise SystemExit(f"datenorm's answers differ from the true values in: {'; '.join(wrong)}")


if __name__ == "__main__":
    main(sys.argv[1:])
