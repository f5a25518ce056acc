"""Extend a date column's plan with its companions: the columns that hold its time, zone and reference date."""

import dataclasses
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from datenorm.errors import FileError, UsageError
from datenorm.lake.discovery.scan import Readers, Scanner
from datenorm.lake.settings.config import ColumnSettings
from datenorm.reading import Context, Options, Plan, names_a_date, qualify
from datenorm.reading.evidence.headers import Role, read_header
from datenorm.reading.evidence.rows import names_zones
from datenorm.reading.judge.decide import column_type
from datenorm.reading.judge.rows import time_lengths
from datenorm.reading.judge.rules import ColumnType, ReferenceRules
from datenorm.reading.judge.saved_rules import with_row_type
from datenorm.reading.options import ROW_OPTIONS
from datenorm.reading.values.companions import ReaderFor
from datenorm.reading.values.times import bare_digits, names_a_region, row_text, times_in, zones_in
from datenorm.tables import Table
from datenorm.tables.nesting import is_beside


def reader_for(readers: Readers) -> ReaderFor:
    return lambda locale, corrections: readers.of(ColumnSettings(Options(locale=locale), corrections))


def is_typed_date(data_type: pa.DataType) -> bool:
    return pa.types.is_date(data_type) or pa.types.is_timestamp(data_type)


def require_companion(table: Table, path: str, other: str, missing: str) -> None:
    if other not in table.types:
        raise FileError(missing)
    if not is_beside(table, path, other):
        raise FileError(f"column {path!r} cannot go by {other!r}, which is in another list: name a field beside it")


def require_named(scanner: Scanner, path: str) -> None:
    """Raise unless each column that this date column's options name exists and can be read alongside it."""
    options, known = scanner.settings.column(path).options, ", ".join(map(repr, list(scanner.table.types)[:20]))
    for key in ROW_OPTIONS:
        if other := getattr(options, key):
            missing = f"{key} is {other!r}, and there is no such column beside {path!r}: use one of {known}"
            require_companion(scanner.table, path, other, missing)


def _may_own_the_time(scanner: Scanner, path: str) -> bool:
    """Whether a file-wide `time_column` could belong to this column.

    Blank, typed and excluded date columns count too. Otherwise their time would be added to another column.
    """
    stated, evidence = scanner.settings.column(path), scanner.scan.evidence.get(path)
    if is_typed_date(scanner.table.types[path]) or stated.date:
        return True
    if evidence is None:
        return stated.date is False and read_header(path).role is Role.DATE
    if not evidence.filled:
        return names_a_date(path)
    found = qualify(evidence, scanner.screen(path).plan(evidence), Context(path))
    return bool(found.found or found.why)


def give_time(scanner: Scanner, left_alone: list[str]) -> None:
    """Settle which date column a file-wide `time_column` belongs to, once the evidence is in."""
    if not scanner.settings.shared_time or scanner.settings.names_every_date:
        return
    dated = [path for path in scanner.table.types if path in left_alone or _may_own_the_time(scanner, path)]
    try:
        scanner.settings = scanner.settings.giving_time(dated)
    except UsageError as error:
        raise FileError(str(error)) from None


def refuse_typed(scanner: Scanner) -> None:
    """Raise if a column of a date type has a `time_column`: it is never rewritten, so the time would be ignored."""
    for path, data_type in scanner.table.types.items():
        if pa.types.is_date(data_type) and (time := scanner.settings.column(path).options.time_column):
            raise FileError(f"column {path!r} is typed already, so {time!r} cannot be added to it: give it as text")


def _distinct(table: Table, path: str) -> Iterator[pa.Array]:
    return (pc.unique(row_text(batch.column(path))) for batch in table.batches([path]))


def _with_times(scanner: Scanner, plan: Plan, path: str) -> tuple[Plan, bool]:
    """The plan fitted to the time column `path`, and whether most of those times have a zone of their own."""
    numbers, zoned, timed, reader = set[str](), 0, 0, reader_for(scanner.readers)(plan.options.locale, {})
    for texts in _distinct(scanner.table, path):
        digits = bare_digits(texts)
        numbers.update(pc.unique(pc.utf8_slice_codeunits(digits.drop_null(), 0, 7)).to_pylist())
        times = times_in(texts.filter(digits.is_null()), (), reader)
        zoned, timed = zoned + int(np.count_nonzero(times.zones.ids)), timed + int(times.are_read.sum())
    rules = replace(plan.rules, time_lengths=time_lengths(numbers)) if numbers else plan.rules
    return replace(plan, rules=rules), 2 * zoned > timed + len(numbers)


def holds_zones(scanner: Scanner, path: str, texts: list[str]) -> bool:
    """Whether a column holds time zones, judged by its header and this sample of its non-empty cells."""
    if not texts or 2 * sum(map(names_a_region, texts)) > len(texts):
        return bool(texts)
    if not names_zones(path):
        return False
    zones = zones_in(pa.array(texts), reader_for(scanner.readers)(None, {}))
    return bool(2 * np.count_nonzero(zones.are_known) > len(texts))


def _rival_zones(scanner: Scanner, path: str, timezone: str, samples: dict[str, list[str]]) -> str | None:
    """The name of a column of time zones that has a zone other than the stated `timezone`, if there is one."""
    table, reader = scanner.table, reader_for(scanner.readers)(None, {})
    for other, texts in samples.items():
        if other != path and is_beside(table, path, other) and holds_zones(scanner, other, texts):
            for zones in (zones_in(each, reader) for each in _distinct(table, other)):
                if any(name.region != timezone for name, _ in zones.by_name(timezone)):
                    return other
    return None


def reference_rules(scanner: Scanner, path: str, plan: Plan) -> ReferenceRules:
    """The rules for reading the reference column `path`. `plan` is that column's own plan."""
    data_type, rules = scanner.table.types[path], plan.rules
    if pa.types.is_timestamp(data_type):
        rules = replace(rules, type=ColumnType.TIMESTAMP_UTC if data_type.tz else ColumnType.TIMESTAMP)
    stated = {key: value for key, value in vars(plan.options).items() if value is not None}
    stated.pop("reference_column", None)
    return ReferenceRules(replace(rules, reference=None), stated, scanner.settings.column(path).corrections)


def with_row(scanner: Scanner, plan: Plan, context: Context, reference: ReferenceRules | None) -> Plan:
    """Add what the time, zone and reference columns imply to a plan. Saved rules gain only a missing reference."""
    if reference:
        plan = replace(plan, rules=replace(plan.rules, reference=reference))
    if context.decided:
        return plan
    options, zoned = plan.options, False
    if options.time_column:
        plan, zoned = _with_times(scanner, plan, options.time_column)
    if reference or options.time_column:
        rules = replace(plan.rules, type=ColumnType.TIMESTAMP_UTC if zoned else column_type(plan))
        plan = replace(plan, rules=with_row_type(rules, options))
    is_placed = plan.timezone and not plan.rules.zone and plan.column_type is ColumnType.TIMESTAMP_UTC
    if is_placed and options.timezone_column is None and context.rows and _has_wall_clocks(plan):
        rival = _rival_zones(scanner, context.header, str(plan.timezone), context.rows.samples)
        plan = replace(plan, rules=replace(plan.rules, rival_zones=rival))
    return plan


def _has_wall_clocks(plan: Plan) -> bool:
    """Whether some of the column's times have no zone of their own, and so depend on the stated `timezone`."""
    written = any(layout.clock and not layout.zone for layout, _ in plan.dated)
    alone = replace(plan, options=dataclasses.replace(plan.options, timezone=None))
    return written or bool(plan.options.time_column) or column_type(alone) is ColumnType.TIMESTAMP
