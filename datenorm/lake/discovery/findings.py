"""Which columns of one table are date columns: by their values, with the header only as support."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.lake.discovery.normalised import find_normalised
from datenorm.lake.discovery.scan import Progress, Scanner
from datenorm.lake.discovery.screen import Sample, Screen
from datenorm.reading import Evidence, Proofs, names_a_date, qualify, widest

ENOUGH_DATES = 5  # fewer may be strays


@dataclass
class ColumnProfile:
    """A summary of one column that holds some dates, small enough for the ledger to keep for each file."""

    found: str | None  # `stated`, `values` or `header`; None if it does not qualify
    dates: int
    kind: str | None  # the column type that its values need
    proofs: Proofs
    proven: dict[str, str]
    why: str | None = None  # why it is a near miss
    example: str = ""


@dataclass
class TableProfile:
    """What profiling found in one table."""

    names: list[str]
    filled: dict[str, int]  # the non-empty cells of each column that could be cleaned
    findings: dict[str, ColumnProfile] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)  # normalised by an earlier run


def date_type(name: str, tables: Sequence[TableProfile]) -> str | None:
    """The type that a column of these tables needs, or None if over them all it is no date column."""
    findings = [facts.findings[name] for facts in tables if name in facts.findings]
    qualified = [finding for finding in findings if finding.found]
    dates, filled = sum(each.dates for each in qualified), sum(facts.filled.get(name, 0) for facts in tables)
    # One odd file must neither turn a column of notes into dates, nor keep a date column from being one.
    enough = dates * (10 if dates >= ENOUGH_DATES else 2) >= filled
    if qualified and (enough or names_a_date(name) or any(each.found == "stated" for each in qualified)):
        return widest(finding.kind for finding in findings) or "date"
    return None


def _finding(screen: Screen, sample: Sample, evidence: Evidence, *, stated: bool) -> ColumnProfile:
    plan = screen.plan(evidence)
    found, why = ("stated", None) if stated else qualify(screen.path, evidence, plan, lambda: screen.days(sample, plan))
    finding = ColumnProfile(found, plan.written + plan.bare, plan.column_type, evidence.proofs, plan.proven or {}, why)
    if len(sample.cells) and (why or found):
        best = int(np.argmin(screen.statuses(sample.cells))) if why else 0
        finding.example = sample.cells.cast(pa.large_binary())[best].as_py().decode(errors="replace")[:200]
    return finding


def _candidates(scanner: Scanner, raws: set[str]) -> Iterator[str]:
    readable = set(scanner.table.readable)
    for path, data_type in scanner.table.types.items():
        date = scanner.settings.column(path).date
        if path in readable and (date or (date is None and path not in raws)):
            yield path
        elif date and not pa.types.is_temporal(data_type):
            raise FileError(f"column {path!r} holds {data_type}: name a column of text or numbers")


def find_dates(scanner: Scanner, progress: Progress | None = None) -> TableProfile:
    table, scan = scanner.table, scanner.scan
    normalised, raws = find_normalised(
        table, scanner.settings.to, lambda cells: scanner.screen(table.names[0]).statuses(cells)
    )
    candidates = list(_candidates(scanner, raws))
    scanner.discover([path for path in candidates if path not in normalised], progress)
    filled = {path: scan.samples[path].filled if path in scan.samples else 0 for path in candidates}
    facts = TableProfile(table.names, filled, left_alone=[path for path in table.types if path in normalised])
    for path in filter(scan.evidence.__contains__, candidates):
        evidence, stated = scan.evidence[path], bool(scanner.settings.column(path).date)
        filled[path] = evidence.cells - evidence.empty
        if evidence.dated or stated:
            finding = _finding(scanner.screen(path), scan.samples[path], evidence, stated=stated)
            if finding.found or finding.dates:
                facts.findings[path] = finding
    return facts
