"""Read a date column's companions: the other columns that its plan names, for the same rows as its cells."""

from collections.abc import Callable, Mapping

import numpy as np
import pyarrow as pa

from datenorm.reading.calendars import DAY, SECOND
from datenorm.reading.containers import as_text
from datenorm.reading.evidence.countries import marks_in
from datenorm.reading.evidence.rows import years_in
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import ColumnRules
from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.options import Options
from datenorm.reading.shapes.reader import Reader
from datenorm.reading.shapes.zones import ZoneName
from datenorm.reading.values.apply import apply
from datenorm.reading.values.cells import Cells
from datenorm.reading.values.relative import UNKNOWN, References
from datenorm.reading.values.row import ROW_ORDERS, RowContext
from datenorm.reading.values.times import row_text, times_in, zones_in
from datenorm.reading.values.zones import RowZones, offsets_at, offsets_of_wall

ReaderFor = Callable[[str | None, dict[str, str]], Reader]  # by locale and corrections
Companions = Mapping[str, pa.Array]


def _reference_plan(plan: Plan) -> Plan:
    """Rules that were written by hand may have none for their reference. It then reads what needs no decision."""
    if kept := plan.rules.reference:
        return Plan(Options(**kept.options), kept.decided)
    return Plan(Options(timezone=plan.timezone), ColumnRules(plan.rules.year))


def row_columns(plan: Plan) -> list[str]:
    """The other columns that `row_of` needs."""
    rules, options = plan.rules, plan.options
    names = [rules.year_column, rules.order_by, options.time_column, options.timezone_column or rules.rival_zones]
    if options.reference_column:
        names += [options.reference_column, *row_columns(_reference_plan(plan))]
    return list(dict.fromkeys(filter(None, names)))


def _orders(rules: ColumnRules, cells: pa.Array) -> np.ndarray:
    marks = marks_in(cells).cast(pa.large_binary()).dictionary_encode()
    orders = [ROW_ORDERS.index(rules.order_of(each.decode(errors="replace"))) for each in marks.dictionary.to_pylist()]
    return np.array(orders, np.uint16).take(marks.indices.to_numpy())


def _on_wall_clock(moments: References, zones: RowZones, timezone: str | None) -> References:
    """In each row's zone, or else the stated one. An instant is moved there, and a wall clock gets its offset."""
    known, days, nanos, offsets = moments
    timed, zoned = known & (nanos != UNKNOWN), offsets != NO_OFFSET
    for name, rows in zones.by_name(timezone):
        moved, placed = rows[(timed & zoned)[rows]], rows[(timed & ~zoned)[rows]]
        if name.region and len(placed):
            before, after = offsets_of_wall(name.region, days[placed], nanos[placed])
            offsets[placed], nanos[placed] = before, np.where(before == after, nanos[placed], UNKNOWN)
        elif len(placed):
            offsets[placed] = _fixed(name, zones, placed)
        if len(moved):
            utc = nanos[moved] - offsets[moved].astype(np.int64) * 60 * SECOND
            new = offsets_at(name.region, days[moved], utc) if name.region else _fixed(name, zones, moved)
            new = np.where(new == NO_OFFSET, offsets[moved], new)
            steps, nanos[moved] = np.divmod(utc + new.astype(np.int64) * 60 * SECOND, DAY)
            days[moved], offsets[moved] = days[moved] + steps, new
    return moments


def _fixed(name: ZoneName, zones: RowZones, rows: np.ndarray) -> np.ndarray:
    return zones.minutes[rows] if name.minutes is None else np.full(len(rows), name.minutes)


def _references(plan: Plan, row: RowContext, companions: Companions, reader_for: ReaderFor) -> References:
    theirs, kept = _reference_plan(plan), plan.rules.reference
    cells = row_text(companions[str(plan.options.reference_column)])
    moments = read_with_companions(cells, theirs, companions, kept.corrections if kept else {}, reader_for).moments()
    moments = _on_wall_clock(moments, row.zones or RowZones.blank(len(cells)), plan.timezone)
    assert row.reference
    return References(*(np.where(moments.known, *pair) for pair in zip(moments, row.reference, strict=True)))


def row_of(plan: Plan, companions: Companions, reader_for: ReaderFor) -> RowContext:
    """`beside` holds the plan's `row_columns`."""
    rules, options, row = plan.rules, plan.options, RowContext.stated(plan.options)
    reader = reader_for(options.locale, {})
    if rules.year_column:
        row = row._replace(years=years_in(companions[rules.year_column]))
    if rules.order_by:
        row = row._replace(orders=_orders(rules, companions[rules.order_by]))
    if options.time_column:
        row = row._replace(times=times_in(companions[options.time_column], rules.time_lengths, reader))
    if options.timezone_column and not rules.names_its_zone:
        row = row._replace(zones=zones_in(companions[options.timezone_column], reader))
    elif rules.rival_zones and not options.timezone_column:
        row = row._replace(rival_zones=zones_in(companions[rules.rival_zones], reader))
    if options.reference_column:
        row = row._replace(reference=_references(plan, row, companions, reader_for))
    return row


def read_with_companions(
    cells: pa.Array, plan: Plan, companions: Companions, corrections: dict[str, str], reader_for: ReaderFor
) -> Cells:
    """A column's cells, with what their rows say."""
    chunk = reader_for(plan.options.locale, corrections).read(as_text(cells))
    return apply(chunk, plan, row_of(plan, companions, reader_for))
