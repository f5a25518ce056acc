"""Find and plan the date columns of a table in memory, and replace them."""

import datetime as dt
import functools
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import date_type, find_dates
from datenorm.lake.discovery.originals import Originals
from datenorm.lake.discovery.scan import Readers, Scanner
from datenorm.lake.frames.containers import Frame, is_frame
from datenorm.lake.rewriting.columns import DateColumn, date_columns
from datenorm.lake.rewriting.rewrite import paths_of
from datenorm.lake.settings.config import Settings
from datenorm.parallel import in_threads
from datenorm.reading import Cells, Reason, Status
from datenorm.reading.containers import as_text
from datenorm.report.wording import percent
from datenorm.tables import Batch, Table
from datenorm.tables.buffers import indices
from datenorm.tables.frames.table import FrameTable


def plan_columns(scanner: Scanner) -> list[DateColumn]:
    """The date columns of a table that stands alone, with no dataset around it."""
    table, settings = scanner.table, scanner.settings
    if missing := [name for name in settings.only or () if name not in table.names]:
        raise UsageError(f"the table has no column {missing[0]!r}: use one of {', '.join(map(repr, table.names[:20]))}")
    try:
        facts = find_dates(scanner)
    except FileError as error:
        raise UsageError(str(error)) from None
    settings = scanner.settings
    # The caller still has the input, so dates that are all ambiguous are typed too. Other unread text is left alone.
    types = {}
    for name, finding in facts.findings.items():
        fixed = settings.column(name).fixed_type
        if (finding.is_read or finding.kind or fixed or settings.column(name).date) and (
            found := date_type(name, [facts])
        ):
            types[name] = fixed or found
    return date_columns(scanner, facts, Decision("", 1, dt.datetime.now(dt.UTC).year, types))


Read = Callable[[int, Batch], Cells]  # reads a column's cells, given a batch's number and the batch


def scanned(scanner: Scanner, column: DateColumn) -> Read:
    """Reuses what the scanner's first pass has read."""
    return functools.partial(column.cells, scanner, typed=True)


def read_batches(table: Table, column: DateColumn, read: Read) -> Iterator[Cells]:
    return in_threads(lambda numbered: read(*numbered), enumerate(table.batches(paths_of([column]))))


def count_reasons(cells: Cells) -> Counter[Reason]:
    counts = Counter[Reason]()
    for outcome, count in zip(cells.outcomes, cells.counts, strict=True):
        counts[outcome.reason] += count
    return counts


def over_limit(column: DateColumn, reasons: Counter[Reason]) -> Iterator[str]:
    """A warning, if too many of the column's cells are unresolved."""
    filled = sum(count for reason, count in reasons.items() if reason.status is not Status.EMPTY)
    unresolved = Counter({reason: count for reason, count in reasons.items() if reason.status.unresolved})
    if unresolved.total() / max(filled, 1) > (limit := column.settings.max_unresolved):
        reason = unresolved.most_common(1)[0][0]
        remedy = f"State {reason.remedy}, or raise" if reason.remedy else "To accept it, raise"
        yield (
            f"column {column.name!r}: {unresolved.total():,} of {filled:,} cells are unresolved and become null, "
            f"over the limit of {percent(limit)}. {reason.meaning} {remedy} max_unresolved."
        )


def would_be_lost(column: DateColumn, reasons: Counter[Reason]) -> bool:
    """Whether typing would empty the column, with no `_raw` to keep its text and no stated type that asks for it."""
    statuses = {reason.status for reason, count in reasons.items() if count} - {Status.EMPTY}
    keeps_nothing = column.settings.raw == "none" and not column.settings.fixed_type
    return keeps_nothing and bool(statuses) and all(status.unresolved for status in statuses)


def replace_column(
    frame: Frame, table: Table, column: DateColumn, read: Read, reasons: Counter[Reason] | None = None
) -> Frame:
    """With the column typed, and its `_last` and `_raw` at the end. The reasons of its cells are added to `reasons`."""
    change = column.change
    assert change

    def work(numbered: tuple[int, Batch]) -> tuple[dict[str | None, pa.Array], Counter[Reason]]:
        number, batch = numbered
        cells = read(number, batch)
        values, keep, last, _ = column.replacement(Originals(batch, column.name), cells, typed=True)
        new = {change.path: values, change.last: last}
        if keep is not None:
            rows = indices(np.arange(batch.rows), keep)
            new[change.raw] = as_text(batch.column(column.name)).take(rows).cast(pa.string())
        return new, Counter() if reasons is None else count_reasons(cells)

    done = list(in_threads(work, enumerate(table.batches(paths_of([column])))))
    if reasons is not None:
        reasons += sum((counts for _, counts in done), Counter())
    types = {change.path: change.type} | change.added
    columns = {name: pa.chunked_array([new[name] for new, _ in done], each) for name, each in types.items()}
    return Frame(frame.changed(change, columns))


def table_of(frame: Frame, names: Iterable[str]) -> FrameTable:
    names = list(dict.fromkeys(names))
    frame.require(names)
    return FrameTable(names, [frame.column(name) for name in names])


def clean_frame(data: Any, settings: Settings, readers: Readers) -> tuple[Any, list[str]]:
    """The cleaned table, and a warning for each column that is over its limit."""
    if not is_frame(data):
        raise UsageError(
            f"clean_frame takes a pandas, Polars or Arrow table, not a {type(data).__name__}: "
            "use normalize for one column, and fit for a lazy frame or a stream"
        )
    frame, warnings = Frame(data), list[str]()
    scanner = Scanner(table_of(frame, frame.names), settings, readers)
    if missing := [name for name in settings.required if name not in scanner.table.types]:
        raise UsageError(
            f"the table has no column {missing[0]!r}, which the configuration needs: add it, or set required = false"
        )
    for column in plan_columns(scanner):
        reasons = Counter[Reason]()
        cleaned = replace_column(frame, scanner.table, column, scanned(scanner, column), reasons)
        if would_be_lost(column, reasons):
            reason = max((each for each in reasons if each.status.unresolved), key=reasons.__getitem__)
            remedy = f" State {reason.remedy}." if reason.remedy else ""
            warnings.append(
                f"column {column.name!r}: no cell is read, so it is left as it is. {reason.meaning}{remedy}"
            )
        else:
            frame = cleaned
            warnings += over_limit(column, reasons)
    return frame.data, warnings
