"""Read generated rows with a trained model."""

from pathlib import Path

import pyarrow as pa

from datenorm.model import load_model
from datenorm.model.fields import RANGE
from datenorm.reading import Options, Reader, apply, decide, profile
from datenorm.training.pointer.grammar.phrases import REFERENCE
from datenorm.training.pointer.render import CENTURY_START

_STATED = {"DMY": "DMY", "MDY": "MDY", "YMD": "YMD", "DM": "DMY", "MD": "MDY", RANGE: "DMY"}


def predict(folder: Path, table: pa.Table) -> pa.Table:
    """The iso and status of each row. Rows have no column to lean on, so each is told what its column would show."""
    model = load_model(folder)
    readers: dict[str, Reader] = {}
    answers = []
    for row in table.select(["text", "family", "order", "language", "calendar"]).to_pylist():
        # `Mar 14` is a month, unless its column shows otherwise.
        counted = row["order"] not in ("MY", "YM")
        options = Options(
            order=_STATED.get(row["order"]),
            locale=row["language"],
            calendar=row["calendar"],
            century_start=CENTURY_START,
            period="month" if row["family"] in ("coarse", "approximate") else None,
            spans=True,
            reference=REFERENCE if counted else None,
        )
        reader = readers.get(row["language"]) or readers.setdefault(row["language"], Reader(model, row["language"]))
        chunk = reader.read(pa.array([row["text"]]))
        cells = apply(chunk, decide(profile(chunk), options))
        answers.append({"iso": cells.iso()[0].as_py(), "status": cells.outcomes[0].status.label})
    return pa.Table.from_pylist(answers, pa.schema({"iso": pa.string(), "status": pa.string()}))
