"""The translator's examples: American dates in a few formats, as rows and as character ids."""

from collections.abc import Iterator
from datetime import UTC, date
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from babel.dates import format_date
from faker import Faker

from datenorm.model.translator import INPUT_SYMBOLS, OUTPUT_SYMBOLS, character_ids, load_translator, simplify
from datenorm.training.seq2seq.parameters import Parameters
from datenorm.training.shards import write_shards

# Fixed, so that a seed gives the same data on any day; under a century, so that a two-digit year has one meaning.
FIRST_DAY, LAST_DAY = date(1950, 1, 1), date(2039, 12, 31)
# `y` is the calendar year. `Y` would be the year of the week, which differs around New Year.
FORMATS = {
    "short": 1,
    "medium": 1,
    "long": 1,
    "full": 10,
    "d MMM y": 1,
    "d MMMM y": 2,
    "dd MMM y": 1,
    "d MMM, y": 1,
    "d MMMM, y": 1,
    "dd, MMM y": 1,
    "d MM yy": 1,
    "MMMM d y": 1,
    "MMMM d, y": 1,
    "dd.MM.yy": 1,
}


def _examples(seed: int) -> Iterator[dict[str, str]]:
    """An endless, seeded stream of rows."""
    faker = Faker("en_US")
    faker.seed_instance(seed)
    while True:
        # Faker's other ways to a date go through the host's time zone.
        day = faker.date_time_ad(UTC, start_datetime=FIRST_DAY, end_datetime=LAST_DAY).date()
        # From Faker's own stream: a second one with the same seed would tie each layout to a few years.
        [layout] = faker.random.choices(list(FORMATS), list(FORMATS.values()))
        text = simplify(format_date(day, layout, locale="en_US"))
        yield {"text": text, "iso": day.isoformat(), "family": layout, "language": "en"}


def generate(parameters: Parameters, corrections: dict[str, str], folder: Path) -> None:
    """The baseline's data is fixed, so it takes no corrections. No test text occurs in the other splits."""
    stream = _examples(parameters.seed)
    # The test rows come first: drawn last, they would be only the rare layouts that training had left over.
    test = [next(stream) for _ in range(parameters.test_examples)]
    held_out = {row["text"] for row in test}
    others = (row for row in stream if row["text"] not in held_out)
    rows = [next(others) for _ in range(parameters.examples)]
    cut = max(1, round(parameters.examples * parameters.validation_share))
    folder.mkdir(parents=True, exist_ok=True)
    for split, found in {"train": rows[cut:], "validation": rows[:cut], "test": test}.items():
        table = pa.Table.from_pylist(found, metadata={"format_version": "1"})
        pq.write_table(table, folder / f"{split}.parquet", compression="zstd")


def encode(dataset_folder: Path, folder: Path) -> dict[str, Any]:
    counts = {}
    for split in ("train", "validation", "test"):
        table = pq.read_table(dataset_folder / f"{split}.parquet")
        symbols = np.array([[OUTPUT_SYMBOLS.index(each) for each in iso] for iso in table["iso"].to_pylist()], np.int32)
        write_shards(folder, split, {"characters": character_ids(table["text"].to_pylist()), "symbols": symbols})
        counts[split] = len(table)
    return {"vocabulary": {"characters": INPUT_SYMBOLS, "symbols": OUTPUT_SYMBOLS}, "counts": counts}


def predict(folder: Path, table: pa.Table) -> pa.Table:
    """The iso and status of each row."""
    translations = load_translator(folder).translate(table["text"].to_pylist())
    answers = [{"iso": each.iso, "status": each.status} for each in translations]
    return pa.Table.from_pylist(answers, pa.schema({"iso": pa.string(), "status": pa.string()}))
