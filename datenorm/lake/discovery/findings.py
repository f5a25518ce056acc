"""Which columns of one table are date columns: by their values, with the header only as support."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.lake.discovery.normalised import find_normalised
from datenorm.lake.discovery.scan import Progress, Scanner
from datenorm.lake.discovery.screen import Sample, Screen
from datenorm.reading import Evidence, Proofs, qualify


@dataclass
class Finding:
    """What a column that holds some dates shows by itself. It is small enough to keep for each file of a dataset."""

    found: str | None  # `stated`, `values` or `header`; None if it does not qualify
    dates: int
    kind: str | None
    proofs: Proofs
    proven: dict[str, str]
    why: str | None = None  # it only nearly qualified
    example: str = ""


@dataclass
class Facts:
    names: list[str]
    filled: dict[str, int]  # the non-empty cells of each column that could be cleaned
    findings: dict[str, Finding] = field(default_factory=dict)
    left_alone: list[str] = field(default_factory=list)


def _finding(screen: Screen, sample: Sample, evidence: Evidence, *, stated: bool) -> Finding:
    plan = screen.plan(evidence)
    found, why = (
        ("stated", None) if stated else qualify(screen.header, evidence, plan, lambda: screen.days(sample, plan))
    )
    finding = Finding(found, plan.written + plan.bare, plan.column_type, evidence.proofs, plan.proven or {}, why)
    if len(sample.cells) and (why or found):
        best = int(np.argmin(screen.statuses(sample.cells))) if why else 0
        finding.example = sample.cells.cast(pa.large_binary())[best].as_py().decode(errors="replace")[:200]
    return finding


def _usable(scanner: Scanner, raws: set[int]) -> Iterator[int]:
    table, readable = scanner.table, set(scanner.table.readable)
    for index, (name, kind) in enumerate(zip(table.names, table.types, strict=True)):
        date = scanner.stated(index).date
        if index in readable and (date or (date is None and index not in raws)):
            yield index
        elif date and not pa.types.is_temporal(kind):
            raise FileError(f"column {name!r} holds {kind}: name a column of text or numbers")


def find_dates(scanner: Scanner, progress: Progress | None = None) -> Facts:
    names, scan = scanner.table.names, scanner.scan
    normalised, raws = find_normalised(
        scanner.table, scanner.settings.to, lambda cells: scanner.screen(0).statuses(cells)
    )
    usable = list(_usable(scanner, raws))
    scanner.discover([index for index in usable if index not in normalised], progress)
    filled = {names[index]: scan.samples[index].filled if index in scan.samples else 0 for index in usable}
    facts = Facts(names, filled, left_alone=[names[index] for index in sorted(normalised)])
    for index, evidence in sorted(scan.evidence.items()):
        filled[names[index]], stated = evidence.cells - evidence.empty, bool(scanner.stated(index).date)
        if evidence.kinds or stated:
            finding = _finding(scanner.screen(index), scan.samples[index], evidence, stated=stated)
            if finding.found or finding.dates:
                facts.findings[names[index]] = finding
    return facts
