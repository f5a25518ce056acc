"""Which columns of one table are date columns: by their values, with the header only as support."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.lake.headers import header_says
from datenorm.lake.normalised import find_normalised
from datenorm.lake.scan import Progress, Scanner
from datenorm.lake.screen import Sample, Screen
from datenorm.reading import Evidence, Plan, Proofs, Status, apply, names_a_date

_LIKE_CODES = "its values could be dates, but its name suggests codes"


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


def _is_a_calendar(screen: Screen, sample: Sample, evidence: Evidence, plan: Plan) -> bool:
    """Whether numbers of 8 or 14 digits are real dates every time, over months. Ids that count up are not."""
    compact = sum(count for kind, count in evidence.kinds.items() if kind.digits in (8, 14) and kind.orders)
    if compact < 0.99 * (evidence.cells - evidence.empty):
        return False
    cells = apply(screen.reader.read(sample.cells), plan)
    days = np.unique(cells.days[cells.status == Status.OK]).astype("M8[D]")
    months = days.astype("M8[M]")
    recent = (days >= np.datetime64("1900")) & (days < np.datetime64(str(plan.year + 30)))
    # Counters within a month, such as 20210301 to 20210305, stay low.
    late = np.count_nonzero((days - months).astype(int) >= 12)
    return bool(len(days) >= 12 and recent.mean() > 0.9 and len(np.unique(months)) >= 3 and late >= 3)


def _could_be_codes(evidence: Evidence) -> bool:
    """Three pairs of digits, as in `20-11-15`, make a bank's sort code or a version as well as a date."""
    plain = all(kind.family in ("-", ".", " ") and not kind.clock for kind in evidence.kinds if kind.orders)
    return plain and all(slot.width == 2 for slot in evidence.years)


def _judge(screen: Screen, sample: Sample, evidence: Evidence, plan: Plan) -> tuple[str | None, str | None]:
    """How the column qualifies, or else why it only nearly does."""
    filled, dates = evidence.cells - evidence.empty, plan.written + plan.bare
    serials = 2 * (plan.numbers.cells["serial"] + plan.numbers.cells["serial time"]) > dates
    named = header_says(screen.header, serials=serials)
    if dates * 2 <= filled:
        near = plan.written * 5 >= filled > 0 or (named and dates)
        return None, f"only {dates:,} of its {filled:,} non-empty cells are dates" if near else None
    if plan.written * 5 > filled:
        if named is False and _could_be_codes(evidence):
            return None, _LIKE_CODES
        return "values", None
    if named:
        return "header", None
    if _is_a_calendar(screen, sample, evidence, plan):
        return ("values", None) if named is None else (None, _LIKE_CODES)
    # Many short ids and most amounts of five digits could be dates, so naming them all would be noise.
    likely = dates >= 0.95 * filled and (not serials or names_a_date(screen.header) or screen.options.numbers)
    if named is None and likely:
        return None, "its values could be dates, but also ids or amounts, and its name does not say"
    return None, None


def _finding(screen: Screen, sample: Sample, evidence: Evidence, *, stated: bool) -> Finding:
    plan = screen.plan(evidence)
    found, why = ("stated", None) if stated else _judge(screen, sample, evidence, plan)
    finding = Finding(found, plan.written + plan.bare, plan.kind, evidence.proofs, plan.proven or {}, why)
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
