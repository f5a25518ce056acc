"""Open a file as a table, with what the user states of it and what the reader knows of dates."""

from functools import cache

import numpy as np

from datenorm.lake.storage.place import Place
from datenorm.model import load_model
from datenorm.reading import Reader, Reason, Status, names_a_date, shared_reader
from datenorm.tables.buffers import strings
from datenorm.tables.formats import open_table
from datenorm.tables.protocol import CellKind, CsvOptions, Hints, Table

KEPT_ANSWERS = 1 << 14
_MASK = str.maketrans("023456789", "1" * 9)
_known: dict[str, CellKind | None] = {}


@cache
def _reader() -> Reader:
    """The shipped model's, so that a file has the same rows whichever model is in use."""
    return shared_reader(load_model(), None)


def _classify(cells: list[str]) -> list[CellKind]:
    """The answer does not depend on which digits a cell has, so files of one layout ask the reader only once."""
    masked = [cell.translate(_MASK) for cell in cells]
    kinds = {text: _known.get(text) for text in masked}
    if new := [text for text, kind in kinds.items() if kind is None]:
        for group in _reader().read(strings(new)).groups:
            kinds.update(dict.fromkeys(np.array(new, object)[group.rows], _kind_of(group.layout.refusal)))
        if len(_known) > KEPT_ANSWERS:
            _known.clear()
        _known.update(kinds)
    return [kinds[text] or CellKind.OTHER for text in masked]


def _kind_of(refusal: Reason | None) -> CellKind:
    if refusal is None:
        return CellKind.DATE
    return {Status.EMPTY: CellKind.EMPTY, Status.NOT_A_DATE: CellKind.OTHER}.get(refusal.status, CellKind.DATE)


HINTS = Hints(names_a_date, _classify)


def open_place(place: Place, stated: CsvOptions | None = None) -> Table:
    return open_table(place.open, place.name, stated or CsvOptions(), HINTS)
