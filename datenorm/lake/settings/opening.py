"""Open a file as a table, with what the user states of it and what the reader knows of dates."""

from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from datenorm.lake.storage.logs import LOG, local_log
from datenorm.lake.storage.parts import DataFile, Sheet
from datenorm.lake.storage.place import Place
from datenorm.model import load_model
from datenorm.reading import Reader, Status, names_a_date, shared_reader
from datenorm.reading.shapes.layouts import Layout
from datenorm.report.records import Input
from datenorm.tables.buffers import strings
from datenorm.tables.formats import open_table
from datenorm.tables.protocol import CellKind, CsvOptions, Hints, Opener, Table

KEPT_ANSWERS = 1 << 14
_MASK = str.maketrans("023456789", "1" * 9)
_known: dict[str, CellKind | None] = {}


@cache
def _reader() -> Reader:
    """A reader for the shipped model, so that a file's header and rows are the same whichever model is in use."""
    return shared_reader(load_model(), None)


def _classify(cells: list[str]) -> list[CellKind]:
    """The answer does not depend on which digits a cell has, so files of one layout ask the reader only once."""
    masked = [cell.translate(_MASK) for cell in cells]
    kinds = {text: _known.get(text) for text in masked}
    if new := [text for text, kind in kinds.items() if kind is None]:
        for group in _reader().read(strings(new)).groups:
            kinds.update(dict.fromkeys(np.array(new, object)[group.rows], _kind_of(group.layout)))
        if len(_known) > KEPT_ANSWERS:
            _known.clear()
        _known.update(kinds)
    return [kinds[text] or CellKind.OTHER for text in masked]


def _kind_of(layout: Layout) -> CellKind:
    if (refusal := layout.refusal) is None:
        # `Q1 2021` and `Today` head columns as often as they fill them, and `May 2021,c` is two cells.
        return CellKind.OTHER if layout.is_phrase else CellKind.DATE
    return {Status.EMPTY: CellKind.EMPTY, Status.NOT_A_DATE: CellKind.OTHER}.get(refusal.status, CellKind.DATE)


HINTS = Hints(names_a_date, _classify)


def _data_file(place: Place) -> DataFile | None:
    """The file as its Delta table has it, if it is live in one."""
    table = place.parent
    while not (table / LOG).folder_exists():
        if table.parent.path in (table.path, ""):
            return None
        table = table.parent
    from datenorm.tables.delta.log import read_snapshot

    with local_log(table) as folder:
        files = (DataFile.within(table, live) for live in read_snapshot(folder, table.name).files)
    return next((file for file in files if file.path == place.path), None)


def input_place(given: Input, storage_options: dict[str, Any] | None) -> Place:
    """Where the input of a report is read from."""
    place = Place.of(given.url, storage_options)
    if given.format.sheet is not None:
        return Sheet.within(place.parent, given.format.sheet)
    with suppress(PermissionError):  # the search goes through folders that are not ours
        return (_data_file(place) if given.format.format == "parquet" else None) or place
    return place


def open_place(place: Place, stated: CsvOptions | None = None, opener: Opener | None = None) -> Table:
    """`opener` stands in for a plain file's own."""
    if isinstance(place, Sheet):
        from datenorm.tables.excel.table import SheetTable
        from datenorm.tables.excel.workbook import Workbook

        return SheetTable(Workbook(place.open, place.book.name), place.title, place.name, stated or CsvOptions(), HINTS)
    if isinstance(place, DataFile):
        from datenorm.tables.delta.files import open_live

        return open_live(place.open, place.name, place.live, HINTS)
    return open_table(opener or place.open, place.name, stated or CsvOptions(), HINTS)
