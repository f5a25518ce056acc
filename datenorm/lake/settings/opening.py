"""Open a file as a table, with what the user states of it and what the reader knows of dates."""

from functools import cache

import numpy as np

from datenorm.lake.storage.place import Place
from datenorm.model import load_model
from datenorm.reading import Reader, Status, names_a_date, shared_reader
from datenorm.tables.buffers import strings
from datenorm.tables.formats import open_table
from datenorm.tables.protocol import CellKind, CsvOptions, Hints, Table


@cache
def _reader() -> Reader:
    """The shipped model's, so that a file has the same rows whichever model is in use."""
    return shared_reader(load_model(), None)


def _classify(cells: list[str]) -> list[CellKind]:
    kinds = np.full(len(cells), CellKind.OTHER, object)
    for group in _reader().read(strings(cells)).groups:
        refusal = group.layout.refusal
        if refusal is None or refusal.status is not Status.NOT_A_DATE:
            kinds[group.rows] = (
                CellKind.EMPTY if refusal is not None and refusal.status is Status.EMPTY else CellKind.DATE
            )
    return kinds.tolist()


HINTS = Hints(names_a_date, _classify)


def open_place(place: Place, stated: CsvOptions | None = None) -> Table:
    return open_table(place.open, place.name, stated or CsvOptions(), HINTS)
