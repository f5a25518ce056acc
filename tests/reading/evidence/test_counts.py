"""A large chunk is sampled in another way than a small one, and must give the same evidence."""

import functools
import random

import numpy as np
import pyarrow as pa
import pytest

from datenorm.model import SHIPPED, load_model
from datenorm.reading import Evidence, profile, shared_reader


@pytest.mark.parametrize("form", ["{d:02}/{m:02}/{short:02}", "{m:02}/{d:02}/{y}", "{y}{m:02}{d:02}"])
@pytest.mark.parametrize("last_day", [12, 33])
def test_evidence_does_not_depend_on_the_size_of_a_chunk(form, last_day):
    rng, reader = random.Random(0), shared_reader(load_model(SHIPPED), None)

    def cell(row):
        # The first rows have few dates, so that most are first met late.
        year = 2001 if row < 20_000 else rng.randint(1850, 2030)
        day, month = rng.randint(0, last_day), rng.randint(1, 2 if row < 20_000 else 12)
        return form.format(d=day, m=month, y=year, short=year % 100)

    cells = pa.array(map(cell, range(40_000)))
    whole = profile(reader.read(cells))
    parts = functools.reduce(
        Evidence.__add__, (profile(reader.read(cells[at:][:8000])) for at in range(0, 40_000, 8000))
    )
    assert whole.classes == parts.classes
    assert whole.dates.keys() == parts.dates.keys()
    for cell_class, sample in whole.dates.items():
        size = min(len(sample.rows), len(parts.dates[cell_class].rows)) if last_day > 12 else None
        assert all(
            map(np.array_equal, sample.take(slice(size)), parts.dates[cell_class].take(slice(size)), strict=True)
        )
