"""Find the date columns of one table. Their values decide, and a header is only supporting evidence."""

import dataclasses
import datetime as dt
import functools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
from msgspec import Struct
from msgspec.structs import replace

from datenorm.errors import FileError
from datenorm.lake.discovery.companions import (
    give_time,
    is_typed_date,
    reader_for,
    reference_rules,
    refuse_typed,
    require_companion,
    require_named,
    with_row,
)
from datenorm.lake.discovery.normalised import find_normalised
from datenorm.lake.discovery.offers import Offerer, Offers
from datenorm.lake.discovery.rows import TableRows, Witnesses, texts_of
from datenorm.lake.discovery.scan import Progress, Scanner
from datenorm.reading import (
    ARROW_TYPES,
    Cells,
    Context,
    Evidence,
    Plan,
    Proofs,
    Status,
    Verdict,
    apply,
    decide,
    names_a_date,
    proven_orders,
    qualify,
)
from datenorm.reading.containers import as_text
from datenorm.reading.values.companions import row_columns, row_of
from datenorm.tables import Batch, Table
from datenorm.tables.formats import JSONL, output_format
from datenorm.tables.jsonl.wrappers import wrapped
from datenorm.tables.nesting import FlatView, NestedTable, aligned, levels

ENOUGH_DATES = 5  # fewer may be strays


class ColumnProfile(Struct):
    """A summary of one column that holds some dates, small enough for the ledger to keep for each file."""

    found: str | None  # `stated`, `values` or `header`; None if it does not qualify
    dates: int
    kind: str | None  # the column type that its values need
    proofs: Proofs
    proven: dict[str, str]
    why: str | None = None  # why it is a near miss
    example: str = ""
    is_read: bool = True  # some cell is read without help from other files, or there is none to read
    verdict: Verdict | None = None  # whether it holds dates or look-alikes such as ids, if that was in doubt
    answers: dict[str, str] = {}  # the example's date under each possible `numbers` origin
    wants: str | None = None  # the option that would make a date column of a near miss
    offers: Offers = {}


class TableProfile(Struct):
    """What profiling found in one table."""

    names: list[str]  # of its columns, then the paths of the fields inside them
    filled: dict[str, int]  # the non-empty cells of each column that could be cleaned
    findings: dict[str, ColumnProfile] = {}
    left_alone: list[str] = []  # normalised by an earlier run


def date_type(name: str, tables: Sequence[TableProfile]) -> str | None:
    """The type that a column needs across these tables, or None if, taken together, it is not a date column."""
    findings = [facts.findings[name] for facts in tables if name in facts.findings]
    qualified = [finding for finding in findings if finding.found]
    dates, filled = sum(each.dates for each in qualified), sum(facts.filled.get(name, 0) for facts in tables)
    # One odd file must neither turn a column of notes into dates, nor keep a date column from being one.
    enough = dates * (10 if dates >= ENOUGH_DATES else 2) >= filled
    if qualified and (enough or names_a_date(name) or any(each.found == "stated" for each in qualified)):
        # Times with a zone and times without cannot share a type, so it follows most of them.
        timed = Counter[str]()
        for finding in findings:
            timed[finding.kind or "date"] += finding.dates * (finding.kind not in (None, "date"))
        return max(reversed(ARROW_TYPES), key=timed.__getitem__) if timed.total() else "date"
    return None


def _witnesses(scanner: Scanner, dated: list[str]) -> dict[str, Witnesses]:
    """The `Witnesses` of each date column. For a field in a list, a row is one item plus the fields outside it."""
    table = scanner.table
    if not isinstance(table, NestedTable):
        return dict.fromkeys(dated, Witnesses(scanner, dated))

    @functools.cache
    def of_cells(path: str | None) -> Witnesses:
        view = FlatView(table, path)
        flat = Scanner(view, scanner.settings, scanner.readers, scanner.scan)
        return Witnesses(flat, [each for each in dated if each in view.types])

    return {path: of_cells(path if levels(table.routes[path]) else None) for path in dated}


def contexts(scanner: Scanner, paths: list[str], url: str = "", year: int | None = None) -> dict[str, Context]:
    """The `Context` of each column: what the rest of its table shows. The columns must have been read in full."""
    proofs, witnesses = {path: scanner.scan.evidence[path].proofs for path in paths}, _witnesses(scanner, paths)
    from_1904 = scanner.table.describe().date_system == 1904
    return {
        path: Context(
            path,
            url,
            year,
            {name: each for name, each in proofs.items() if name != path},
            rows=TableRows(witnesses[path], path),
            from_1904=from_1904,
            decided=scanner.settings.column(path).decided,
        )
        for path in paths
    }


class _Lent(Mapping[str, dict[str, int]]):
    """The order proofs from the dataset's other files. It records whether the judge has read them."""

    def __init__(self, proofs: Mapping[str, dict[str, int]]) -> None:
        self._proofs, self.were_used = proofs, False

    def _used(self) -> Mapping[str, dict[str, int]]:
        self.were_used = True
        return self._proofs

    def __getitem__(self, family: str) -> dict[str, int]:
        return self._used()[family]

    def __iter__(self) -> Iterator[str]:
        return iter(self._used())

    def __len__(self) -> int:
        return len(self._used())


def _judged(scanner: Scanner, context: Context) -> Plan:
    """Decide a column's plan. One that did not consult other files is cached, and reused in the write pass."""
    path, year = context.header, context.year or dt.datetime.now(dt.UTC).year
    key = (path, context.path, year, scanner.settings.column(path).options.time_column, *context.neighbours)
    if (plan := scanner.scan.plans.get(key)) is None:
        lent, options = _Lent(context.dataset), scanner.settings.column(path).options
        plan = decide(scanner.scan.evidence.get(path) or Evidence(), options, replace(context, dataset=lent))
        if not lent.were_used:
            scanner.scan.plans[key] = plan
    return plan


def plan_of(scanner: Scanner, context: Context, others: Mapping[str, Context] | None = None) -> Plan:
    """`others` are the contexts of the table's date columns, of which one may be this one's reference."""
    require_named(scanner, context.header)
    plan, reference = _judged(scanner, context), None
    if others is not None and (path := plan.options.reference_column) and not plan.rules.reference:
        scanner.complete(
            [path] if path in scanner.table.readable and not is_typed_date(scanner.table.types[path]) else []
        )
        theirs = others.get(path) or Context(path, context.path, context.year, from_1904=context.from_1904)
        reference = reference_rules(scanner, path, plan_of(scanner, theirs))
    return with_row(scanner, plan, context, reference)


def read_cells(scanner: Scanner, path: str, plan: Plan, batch: Batch, number: int | None = None) -> Cells:
    """Apply a plan to a batch. `number`, the batch's index, lets it reuse what the first pass parsed."""
    others = {name: aligned(batch, path, name) for name in row_columns(plan)}
    chunk = None if number is None else scanner.take_chunk(number, batch, path)
    if chunk is None or (others and chunk.indices is not None):
        chunk = scanner.screen(path).reader.read(as_text(batch.column(path)))
    return apply(chunk, plan, row_of(plan, others, reader_for(scanner.readers)) if others else None)


def _is_read(scanner: Scanner, path: str, plan: Plan, sampled: np.ndarray) -> bool:
    """Whether any cell is read, or all are empty. The column is searched only if its sample, `sampled`, has none."""
    batches = scanner.table.batches([path, *row_columns(plan)])
    statuses = chain([sampled], (read_cells(scanner, path, plan, batch).status for batch in batches))
    return not scanner.scan.evidence[path].filled or any((each <= int(Status.PARTIAL)).any() for each in statuses)


def _answers(scanner: Scanner, path: str, example: str, origins: tuple[str, ...]) -> dict[str, str]:
    screen, found = scanner.screen(path), {}
    for origin in origins:
        chunk, evidence = screen.read(pa.array([example]))
        plan = decide(evidence, dataclasses.replace(screen.options, numbers=origin))
        found[origin] = apply(chunk, plan).iso()[0].as_py()
    return {origin: iso for origin, iso in found.items() if iso}


def _finding(scanner: Scanner, context: Context, plan: Plan) -> ColumnProfile:
    path, screen = context.header, scanner.screen(context.header)
    evidence, cells = scanner.scan.evidence[path], scanner.scan.samples[path].cells
    for name in row_columns(plan):
        missing = f"the rules of column {path!r} need the column {name!r}: add it, or fit them again"
        require_companion(scanner.table, path, name, missing)
    found, why, verdict, origins, wants = qualify(evidence, plan, context)
    found, why, verdict = ("stated", None, None) if scanner.settings.column(path).date else (found, why, verdict)
    proven = (
        {} if plan.options.order_by else proven_orders(evidence, plan)
    )  # with `order_by` the order varies by row, so a file proves none for the whole column
    finding = ColumnProfile(found, plan.dates + evidence.half_converted, plan.column_type, evidence.proofs, proven, why)
    if found or why:
        statuses = np.empty(0, np.uint8)
        if len(cells):
            # A near miss is shown by its worst cell, so only the sample will do for it.
            read = apply((None if why else scanner.small_chunk(path)) or screen.reader.read(cells), plan)
            statuses = read.status
            best = int(np.argmin(np.where(statuses == Status.EMPTY, len(Status), statuses))) if why else 0
            if wants and why:
                best = int(np.argmax(np.array([each.reason is wants for each in read.outcomes])[read.outcome]))
            finding.example = texts_of(cells.slice(best, 1))[0][:200]
        finding.wants = wants.remedy if wants and why else None
        finding.verdict = verdict and verdict.rounded()
        finding.is_read = not found or _is_read(scanner, path, plan, statuses)
        finding.answers = _answers(scanner, path, finding.example, origins) if why else {}
    return finding


def _candidates(scanner: Scanner, spared: set[str]) -> Iterator[str]:
    """The columns to screen for dates. Those in `spared` are included only if the user states that they are dates."""
    readable = set(scanner.table.readable)
    for path, data_type in scanner.table.types.items():
        date = scanner.settings.column(path).date
        if path in readable and (date or (date is None and path not in spared)):
            yield path
        elif date and not pa.types.is_temporal(data_type):
            raise FileError(f"column {path!r} holds {data_type}: name a column of text or numbers")


def _require_writer(table: Table, to: str | None) -> None:
    if to and output_format(table, to).name not in (known := table.format.writers):
        raise FileError(f"{table.format.name} cannot be written as {to}: use --to {' or '.join(known)}")


def find_dates(scanner: Scanner, progress: Progress | None = None, url: str = "") -> TableProfile:
    table, scan = scanner.table, scanner.scan
    _require_writer(table, scanner.settings.to)
    normalised, added = find_normalised(
        table, scanner.settings, lambda cells: scanner.screen(table.names[0]).statuses(cells)
    )
    wrappers = wrapped(table.routes) if table.format is JSONL and isinstance(table, NestedTable) else set()
    candidates = list(_candidates(scanner, added | wrappers))
    scanner.discover([path for path in candidates if path not in normalised], progress)
    filled = {path: scan.samples[path].filled if path in scan.samples else 0 for path in candidates}
    paths = list(dict.fromkeys([*table.names, *table.types]))
    facts = TableProfile(paths, filled, left_alone=[path for path in table.types if path in normalised])
    read = {path: scan.evidence[path] for path in candidates if path in scan.evidence}
    filled |= {path: evidence.filled for path, evidence in read.items()}
    dated = [path for path, evidence in read.items() if evidence.dated or scanner.settings.column(path).date]
    give_time(scanner, facts.left_alone)
    refuse_typed(scanner)
    found = contexts(scanner, dated, url)
    plans = {path: plan_of(scanner, context, found) for path, context in found.items()}
    for path, context in found.items():
        finding = _finding(scanner, context, plans[path])
        if finding.found or finding.dates or finding.wants:
            facts.findings[path] = finding
    offerer = Offerer(scanner, {path: each.kind for path, each in facts.findings.items() if each.found})
    for path, finding in facts.findings.items():
        finding.offers = offerer.of(plans[path], found[path])
    return facts
