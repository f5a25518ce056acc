"""Time one call of one tool in a process of its own, so that its peak memory is its own.

`python -m benchmarks.calls TOOL CONTAINER INPUT FORMAT...` prints the seconds and the share of right answers as JSON.
"""

import json
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from benchmarks.peers import polars_dates

SAMPLE = {"pandas": 50_000, "dateparser": 1_000}  # these are timed on a sample, and scaled
BATCH = 2048  # rows, as DuckDB hands them over
REPEATS, PATIENCE = 15, 2.0  # the best of so many calls, or of those that fit in so many seconds


def _datenorm(frame: pl.DataFrame, container: str) -> Callable[[], Any]:
    import pyarrow as pa

    import datenorm
    from datenorm.reading import shared_reader

    text = frame["text"]
    if container == "frame":
        whole = frame.drop("truth")
        return lambda: datenorm.clean_frame(whole)["text"]
    if container == "batches":
        rules = datenorm.fit(text)
        return lambda: pl.concat(rules.apply(part["text"]) for part in frame.iter_slices(BATCH))
    arrow = text.to_arrow().cast(pa.string())
    converters = {
        "list": text.to_list,
        "pandas": text.to_pandas,
        "polars": lambda: text,
        "dictionary": arrow.dictionary_encode,
    }
    values = converters[container]() if container in converters else arrow
    datenorm.normalize(["1 Jan 2000"]).to_arrow()  # loads the model

    def call() -> Any:
        if container != "again":  # no other call may gain from the shapes that the one before it met
            shared_reader.cache_clear()
        result = datenorm.normalize(values)
        if container == "table":
            result.to_arrow()
        return result.values

    return call


def _peer(tool: str, frame: pl.DataFrame, formats: Sequence[str], container: str) -> Callable[[], Any]:
    if tool.startswith("polars"):
        dates = polars_dates("text", formats, cache=tool == "polars, cache")
        if container == "batches":
            return lambda: pl.concat(part.select(dates)["text"] for part in frame.iter_slices(BATCH))
        return lambda: frame.select(dates)["text"]
    if tool == "duckdb":
        import duckdb

        database = duckdb.connect()
        database.from_arrow(frame.select("text").to_arrow()).create("cells")
        known = ", ".join("'" + form.replace("%:z", "%z") + "'" for form in formats)
        return lambda: database.sql(f"SELECT try_strptime(text, [{known}]) FROM cells").to_arrow_table()[0]
    if tool == "clickhouse":
        from chdb.session import Session

        session, cells = Session(), frame.select("text").with_row_index("row").to_pandas()  # noqa: F841 (the query finds it by name)
        session.query("CREATE TABLE cells ENGINE = Memory AS SELECT * FROM Python(cells)")
        query = "SELECT row, parseDateTime64BestEffortOrNull(text, 6, 'UTC') FROM cells"
        return lambda: session.query(query, "ArrowTable")
    if tool == "pandas":
        import pandas as pd

        warnings.simplefilter("ignore")
        series = frame["text"].to_pandas()
        return lambda: pd.to_datetime(series, format="mixed", errors="coerce", utc="z" in formats[0])
    from dateparser import parse

    texts = frame["text"].to_list()
    for text in texts:  # its first pass loads each language, which a whole column would pay for only once
        parse(text)
    return lambda: [(moment := parse(text)) and moment.replace(tzinfo=None) for text in texts]


def main(tool: str, container: str, path: str, *formats: str) -> None:
    whole = pl.read_parquet(path).rechunk()
    frame = whole.head(SAMPLE.get(tool, len(whole)))
    call = _datenorm(frame, container) if tool == "datenorm" else _peer(tool, frame, formats, container)
    times: list[float] = []
    while len(times) < REPEATS and sum(times) < PATIENCE:
        start = time.perf_counter()
        values = call()
        times.append(time.perf_counter() - start)
    if tool == "clickhouse":  # its threads return blocks in any order, and sorting them is not timed
        values = values.sort_by("row")[1]
    right = pl.Series(values).cast(frame["truth"].dtype, strict=False).eq_missing(frame["truth"]).mean()
    print(json.dumps({"seconds": min(times) * len(whole) / len(frame), "right": right}))


if __name__ == "__main__":
    main(*sys.argv[1:])
