"""Check a table against `required`, `earliest` and `latest`, once its date columns have been read."""

import functools
from collections.abc import Iterator
from enum import Enum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from datenorm.lake.discovery.findings import TableProfile
from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.rewriting.bounds import Bounds
from datenorm.lake.rewriting.columns import DateColumn
from datenorm.lake.settings.config import Settings
from datenorm.reading import Status, apply, names_a_date
from datenorm.reading.containers import as_text
from datenorm.reading.judge.discovery import IMPLAUSIBLE_YEARS
from datenorm.report.records import BrokenRule
from datenorm.report.text import clipped, counted
from datenorm.tables import Batch
from datenorm.tables.buffers import flags
from datenorm.tables.nesting import CellRows

_DATES = {Status.OK, Status.PARTIAL, Status.AMBIGUOUS}


class Content(Enum):
    """What a column holds, with the words and the remedy for a required one."""

    ENOUGH = "", ""
    BLANK = "is blank in every row", "export the file again with its values"
    NO_DATES = "holds no date", "mend its values, or make it a date column with a rule"


def _content(statuses: set[Status]) -> Content:
    return Content.ENOUGH if statuses & _DATES else Content.NO_DATES if statuses - {Status.EMPTY} else Content.BLANK


def _is_typed(data_type: pa.DataType) -> bool:
    return pa.types.is_date(data_type) or pa.types.is_timestamp(data_type)


def _add_typed(bounds: Bounds, places: CellRows, values: pa.Array) -> set[Status]:
    local = pc.local_timestamp(values) if getattr(values.type, "tz", None) else values
    days = np.asarray(local.cast(pa.date32(), safe=False).cast(pa.int32()).fill_null(0))
    bounds.add(places, flags(values.is_valid()), days, days, lambda: values, lambda: values)
    return {Status.OK} if values.null_count < len(values) else set()


def _add_normalised(bounds: Bounds, places: CellRows, scanner: Scanner, batch: Batch, path: str) -> set[Status]:
    screen = scanner.screen(path)
    chunk, evidence = screen.read(as_text(batch.column(path)))
    cells = apply(chunk, screen.plan(evidence))
    bounds.add_cells(places, cells, functools.partial(batch.column, path))
    return {Status.OK} if evidence.filled else set()


def _read_finished(scanner: Scanner, paths: list[str]) -> Iterator[tuple[str, tuple[Bounds, Content]]]:
    """Read columns that are not being cleaned, such as typed or normalised ones, so that they are checked too."""
    stated = {path: scanner.settings.column(path) for path in paths}
    bounds = {path: Bounds(each) for path, each in stated.items() if each.required or each.earliest or each.latest}
    statuses, rows = {path: set[Status]() for path in bounds}, 0
    for batch in scanner.table.batches(list(bounds)) if bounds else ():
        for path in bounds if batch.rows else ():
            if not len(batch.column(path)):
                continue
            places = CellRows(batch, path, rows)
            if _is_typed(scanner.table.types[path]):
                statuses[path] |= _add_typed(bounds[path], places, batch.column(path))
            else:
                statuses[path] |= _add_normalised(bounds[path], places, scanner, batch, path)
        rows += batch.rows
    return ((path, (bounds[path], _content(statuses[path]))) for path in bounds)


def _is_filled(scanner: Scanner, batch: Batch, path: str) -> bool:
    if path not in scanner.table.readable:
        return (column := batch.column(path)).null_count < len(column)
    screen = scanner.screen(path)
    cells = screen.sample_without_nulls(batch).cells
    return bool(len(cells)) and screen.read(cells)[1].filled > 0


def _other_content(scanner: Scanner, path: str) -> Content:
    """Any value will do in a column that is not about dates, such as an id."""
    if not any(_is_filled(scanner, batch, path) for batch in scanner.table.batches([path])):
        return Content.BLANK
    wants_dates = scanner.settings.column(path).date is None and not scanner.settings.only and names_a_date(path)
    return Content.NO_DATES if wants_dates else Content.ENOUGH


def _missing(name: str, others: list[str], dated: list[str]) -> BrokenRule:
    import difflib

    folded = {other.casefold(): other for other in others}
    alike = [folded[each] for each in difflib.get_close_matches(name.casefold(), folded, 1)]
    likely = alike or [other for other in dated if other in others]
    remedy = "export the file again with that column"
    if len(likely) == 1:
        remedy = f"if {clipped(likely[0])!r} is its new name, rename it back"
    return BrokenRule("required", name, f"column {name!r} is required, and is missing", remedy, {"required": False})


def _outside(name: str, bounds: Bounds) -> Iterator[BrokenRule]:
    for side, outside in (("before", bounds.before), ("after", bounds.after)):
        if not outside.count:
            continue
        first, is_early = outside.examples[0], side == "before"
        limit = f"earliest = {bounds.earliest}" if is_early else f"latest = {bounds.latest}"
        example = f'"{clipped(first.text)}" in row {first.row}' + f", read as {first.iso}" * (first.iso != first.text)
        message = f"column {name!r} has {counted(outside.count, 'date')} {side} {limit}, such as {example}"
        # A typed column can hold years that no setting can name.
        day = np.clip(np.datetime64(outside.farthest, "D"), np.datetime64("0001-01-01"), np.datetime64("9999-12-31"))
        settles = {"earliest" if is_early else "latest": str(day)}
        remedy = "mend such cells in the file, or give them a correction"
        yield BrokenRule(
            "earliest" if is_early else "latest", name, message, remedy, settles, outside.count, outside.examples
        )


def _is_by_argument(broken: BrokenRule, settings: Settings) -> bool:
    stated = settings.rules[-1].stated.get(broken.rule)  # the caller's arguments are the last rule
    return broken.column in stated if isinstance(stated, tuple) else bool(stated)


def broken_rules(scanner: Scanner, facts: TableProfile, columns: list[DateColumn], rows: int) -> list[BrokenRule]:
    """The checks that a table fails. A file with no rows must have its required columns, but they may be empty."""
    settings, types = scanner.settings, scanner.table.types
    found = {each.name: (each.bounds, _content({one.status for one in each.tally.outcomes})) for each in columns}
    finished = [
        path
        for path, data_type in types.items()
        if (_is_typed(data_type) or path in facts.left_alone)
        and path not in found
        and settings.column(path).date is not False
    ]
    dated = [*found, *finished]
    found.update(_read_finished(scanner, finished))
    others = [path for path in types if path not in settings.required]
    broken = []
    for name in settings.required:
        if name not in types:
            broken.append(_missing(name, others, dated if settings.column(name).date or names_a_date(name) else []))
        elif name not in found:
            found[name] = Bounds(settings.column(name)), _other_content(scanner, name)
    for name, (bounds, content) in found.items():
        if rows and settings.column(name).required and content is not Content.ENOUGH:
            fault, remedy = content.value
            message = f"column {name!r} is required, and {fault}"
            broken.append(BrokenRule("required", name, message, remedy, {"required": False}))
        broken += _outside(name, bounds)
    # A column that was rejected for implausible years is still checked against `earliest` and `latest`.
    wild = [path for path, each in facts.findings.items() if each.why == IMPLAUSIBLE_YEARS and path not in dated]
    for name, (bounds, _) in _read_finished(scanner, wild):
        broken += _outside(name, bounds)
    if rows and settings.column(None).required and not dated and not broken:
        message, remedy = "dates are required, and no date column was found", "name the column, or mend the file"
        broken.append(BrokenRule("required", None, message, remedy, {"required": False}))
    return [replace(each, by_argument=_is_by_argument(each, settings)) for each in broken]
