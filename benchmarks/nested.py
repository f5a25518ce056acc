"""JSON Lines and nested Parquet: orders with a customer, a payment and a list of lines.

As a script it is the peer, Polars told the formats: `python nested.py TOOL INPUT OUTPUT`.
"""

import sys
from pathlib import Path

import polars as pl

ORDERED, PAID, DUE = "%d/%m/%Y", "%m/%d/%Y %H:%M:%S", "%d-%b-%Y"
LINES = 2  # in each order


def write_input(path: Path, rows: int) -> pl.Series:
    """Returns the true dates of `lines[].due`."""
    from benchmarks import data

    flat, due = data.usual_table(rows, 14, 2), data.column(rows * LINES, (DUE,), seed=2)
    items = data.usual_table(rows * LINES, 6, 0).select(sku="sku4", quantity="quantity5", due=due["text"])
    frame = flat.select(
        id="id0",
        ordered="date0",
        status="status3",
        customer=pl.struct(id="id6", name="customer2", account="sku4"),
        payment=pl.struct(paid_at="date1", amount="amount1", fee="amount7", status="status9"),
        lines=items.to_struct().reshape((rows, LINES)).arr.to_list(),
    )
    (frame.write_parquet if path.suffix == ".parquet" else frame.write_ndjson)(path)
    return due["truth"]


def _scan(path: Path) -> pl.LazyFrame:
    return pl.scan_parquet(path) if path.suffix == ".parquet" else pl.scan_ndjson(path)


def answers(path: Path) -> pl.Series:
    return _scan(path).select(pl.col("lines").explode().struct["due"]).collect()["due"]


def polars_script(source: Path, target: Path, cache: bool) -> None:
    due = pl.element().struct.with_fields(pl.field("due").str.to_date(DUE, strict=False, cache=cache))
    frame = _scan(source).with_columns(
        pl.col("ordered").str.to_date(ORDERED, strict=False, cache=cache),
        pl.col("payment").struct.with_fields(pl.field("paid_at").str.to_datetime(PAID, strict=False, cache=cache)),
        pl.col("lines").list.eval(due),
    )
    (frame.sink_parquet if target.suffix == ".parquet" else frame.sink_ndjson)(target)


if __name__ == "__main__":
    tool, source, target = sys.argv[1:]
    polars_script(Path(source), Path(target), cache=tool == "polars, cache")
