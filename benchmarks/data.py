"""Seeded inputs for the benchmark, with their true values."""

import itertools
from pathlib import Path

import numpy as np
import polars as pl
from babel.dates import get_month_names

MIXED = ("%Y-%m-%d", "%d/%m/%Y", "%m-%d-%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y%m%d", "%d-%b-%Y")
_CLOCKS = ("T%H:%M:%S", " %H:%M:%S", " %I:%M:%S %p", " %H:%M:%S", " %H:%M:%S", " %I:%M:%S %p", "T%H%M%S", " %H:%M:%S")
MIXED_TIMES = tuple(date + clock for date, clock in zip(MIXED, _CLOCKS, strict=True))
# No tuning was done on these.
OTHERS = ("%Y/%m/%d", "%a, %d %b %Y", "%b %d %Y", "%d%b%Y", "%A %d %B %Y", "%m/%d/%Y", "%Y.%m.%d", "%d-%m-%Y")
NON_LATIN = ("%Y年%m月%d日", "%Y년 %m월 %d일", "%d.%m.%Y г.", "ngày %d tháng %m năm %Y")
USUAL = ("%d/%m/%Y", "%m/%d/%Y %H:%M:%S", "%d-%b-%Y")
ZONED = ("%Y-%m-%dT%H:%M:%S%:z", "%a, %d %b %Y %H:%M:%S %z", "%d/%b/%Y:%H:%M:%S %z")


def has_time(formats: tuple[str, ...]) -> bool:
    return "%S" in formats[0]


def column(rows: int, formats: tuple[str, ...], junk: float = 0.0, seed: int = 0) -> pl.DataFrame:
    """`text` and `truth`: moments of 1970 to 2025, each in one of the formats, in no order."""
    rng = np.random.default_rng(seed)
    moments = pl.Series(rng.integers(0, 56 * 365 * 86_400, rows) * 1_000_000).cast(pl.Datetime("us"))
    truth = moments if has_time(formats) else moments.dt.date()
    shown = truth
    if formats is ZONED:
        truth = moments.dt.replace_time_zone("UTC")
        shown = truth.dt.convert_time_zone("Europe/Berlin")
    frame = pl.DataFrame({"truth": truth, "shown": shown, "format": rng.integers(0, len(formats), rows)})
    parts = frame.with_row_index().partition_by("format")
    written = (part.with_columns(text=pl.col("shown").dt.strftime(formats[part["format"][0]])) for part in parts)
    frame = pl.concat(written).sort("index")
    spoiled = pl.Series(rng.random(rows) < junk)
    words = pl.Series(["pending", "see note ", "REF-", "#VALUE!", "tbc "]).gather(rng.integers(0, 5, rows))
    noise = words + pl.Series(rng.integers(0, 10 ** rng.integers(1, 7, rows))).cast(pl.String)
    return frame.select(
        text=pl.when(spoiled).then(noise).otherwise("text"), truth=pl.when(~spoiled).then("truth")
    ).rechunk()


def different_shapes(rows: int) -> pl.DataFrame:
    """Every cell has a shape of its own, and a day over 12 or a month's name."""
    languages = ("en", "de", "fr", "es", "it", "nl", "pt", "sv", "ru", "tr")
    names = {(name, month) for language in languages for width in ("wide", "abbreviated")
             for month, name in get_month_names(width, locale=language).items()}  # fmt: skip
    cased = sorted({(case(name), month) for name, month in names for case in (str.lower, str.upper, str.title)})
    marks = itertools.product((" ", "-", "/", "  ", ". ", " - "), (" ", ", ", "-", "/", "  ", " - "))
    clocks = ("", " 00:00", " 00:00:00", ", 00:00", " 0:00", " - 00:00:00", " 00:00:00.000", ", 0:00:00")
    shapes = list(itertools.product(cased, marks, clocks))
    rng = np.random.default_rng(0)
    texts, truths = [], []
    for index in rng.permutation(len(shapes))[:rows]:
        (name, month), (first, second), clock = shapes[index]
        day, year = rng.integers(13, 29), rng.integers(1970, 2026)
        texts.append(f"{day}{first}{name}{second}{year}{clock}")
        truths.append(f"{year}-{month:02}-{day}")
    return pl.DataFrame({"text": texts, "truth": pl.Series(truths).str.to_datetime(time_unit="us")})


def table(rows: int, dated: int = 1, others: int = 1) -> pl.DataFrame:
    """An id, then `dated` columns of mixed dates, then `others` pairs of a word and a price."""
    rng = np.random.default_rng(1)
    cities = pl.Series(["Lisbon", "Osaka", "Nairobi", "Quito", "Tallinn", "Perth"])
    columns = {"id": pl.int_range(rows, eager=True)}
    columns |= {f"date{number}": column(rows, MIXED, seed=number)["text"] for number in range(dated)}
    for number in range(others):
        columns[f"city{number}"] = cities.gather(rng.integers(0, len(cities), rows))
        columns[f"amount{number}"] = pl.Series(rng.integers(0, 100_000, rows) / 100)
    return pl.DataFrame(columns)


def usual_formats(dated: int) -> dict[str, tuple[str, ...]]:
    return {f"date{number}": (USUAL[number % len(USUAL)],) for number in range(dated)}


def usual_table(rows: int, width: int, dated: int) -> pl.DataFrame:
    """A business export: dates in one layout a column, then ids, amounts, codes, and names that need quotes."""
    rng = np.random.default_rng(2)

    def one_of(*values: str) -> pl.Series:
        return pl.Series(values).gather(rng.integers(0, len(values), rows))

    kinds = {
        "id": lambda: pl.Series(rng.integers(0, 10**9, rows)),
        "amount": lambda: pl.Series(rng.integers(0, 10**6, rows) / 100),
        "customer": lambda: one_of("Harbour Foods, Ltd", "Nordlicht GmbH", "Sol y Mar, S.A.", 'The "Corner" Shop'),
        "status": lambda: one_of("open", "paid", "shipped", "cancelled"),
        "sku": lambda: "SKU-" + pl.Series(rng.integers(0, 10**6, rows)).cast(pl.String),
        "quantity": lambda: pl.Series(rng.integers(1, 500, rows)),
    }
    formats = enumerate(usual_formats(dated).items())
    dates = {name: column(rows, layouts, seed=seed)["text"] for seed, (name, layouts) in formats}
    others = zip(range(width - dated), itertools.cycle(kinds))
    return pl.DataFrame(dates | {f"{kind}{number}": kinds[kind]() for number, kind in others})


def write(frame: pl.DataFrame, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    else:
        frame.write_csv(path, compression="gzip" if path.suffix == ".gz" else "uncompressed")
    return path
