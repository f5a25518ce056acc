"""Which columns of one table are date columns: by their values, with the header only as support."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.lake.normalised import find_normalised
from datenorm.lake.scan import Progress, Scanner
from datenorm.reading import Context, Evidence, Plan, Proofs, Status, apply, decide, names_a_date

_NOT_DATES = r"(?<![a-z])(id|key|no|nr|num|number|code|ref|sku|zip|phone|version|ver|build|price|amount|count|duration|elapsed)s?$"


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


def _names_another_thing(header: str) -> bool:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).lower().strip()
    return bool(re.search(_NOT_DATES, words)) and not re.search(r"(?<![a-z])(date|day|dt)[ _]?(id|key)$", words)


def _is_a_calendar(scanner: Scanner, index: int, evidence: Evidence, plan: Plan) -> bool:
    """Whether 8 or 14 digits are real dates every time, over many months. Ids that count up through a month are not."""
    filled = evidence.cells - evidence.empty
    compact = sum(count for kind, count in evidence.kinds.items() if kind.digits in (8, 14) and kind.orders)
    if compact < 0.99 * filled:
        return False
    cells = apply(scanner.reader(index).read(scanner.scan.samples[index]), plan)
    days = np.unique(cells.days[cells.status == Status.OK]).astype("M8[D]")
    recent = (days >= np.datetime64("1900")) & (days < np.datetime64(str(plan.year + 30)))
    late_in_month = (days - days.astype("M8[M]")).astype(int) >= 12
    return (
        len(days) >= 12
        and recent.mean() > 0.9
        and len(np.unique(days.astype("M8[M]"))) >= 3
        and late_in_month.sum() >= 3
    )


def _judge(scanner: Scanner, index: int, plan: Plan) -> tuple[str | None, str | None]:
    """How the column qualifies, or else why it only nearly does."""
    evidence, header = scanner.scan.evidence[index], scanner.table.names[index]
    filled, dates = evidence.cells - evidence.empty, plan.written + plan.bare
    if scanner.stated(index).date:
        return "stated", None
    if plan.written * 2 > filled or (dates * 2 > filled and plan.written * 5 > filled):
        return "values", None
    other = _names_another_thing(header)
    named = names_a_date(header) and not other
    if dates * 2 > filled:
        if named:
            return "header", None
        if not other and _is_a_calendar(scanner, index, evidence, plan):
            return "values", None
        # Most amounts and ids of five or ten digits could be dates, so naming those would be noise.
        if other or (
            plan.numbers.cells.total() * 2 > dates and not scanner.stated(index).options.numbers and plan.kind == "date"
        ):
            return None, None
        return None, "its values could be dates, but also ids or versions, and its name does not say"
    if plan.written * 5 >= filled or (named and dates):
        return None, f"only {dates:,} of its {filled:,} non-empty cells are dates"
    return None, None


def _example(scanner: Scanner, index: int) -> str:
    sample = scanner.scan.samples[index]
    return sample[int(np.argmin(scanner.statuses(index, sample)))].as_py()[:200] if len(sample) else ""


def find_dates(scanner: Scanner, progress: Progress | None = None) -> Facts:
    table, scan = scanner.table, scanner.scan
    normalised, raws = find_normalised(
        table, scanner.settings.to, lambda cells: Status.OK in scanner.statuses(0, cells)
    )
    for index in set(range(len(table.names))).difference(table.readable):
        if scanner.stated(index).date and not pa.types.is_temporal(table.types[index]):
            raise FileError(
                f"column {table.names[index]!r} holds {table.types[index]}: name a column of text or numbers"
            )
    usable = [
        index
        for index in table.readable
        if (date := scanner.stated(index).date) or (date is None and index not in raws)
    ]
    scanner.discover([index for index in usable if index not in normalised], progress)
    facts = Facts(table.names, {table.names[index]: scan.filled.get(index, 0) for index in usable})
    facts.left_alone = [table.names[index] for index in sorted(normalised)]
    for index, evidence in sorted(scan.evidence.items()):
        name = table.names[index]
        facts.filled[name] = evidence.cells - evidence.empty
        if evidence.kinds or scanner.stated(index).date:
            plan = decide(evidence, scanner.stated(index).options, Context(name))
            found, why = _judge(scanner, index, plan)
            if found or plan.written + plan.bare:
                example = _example(scanner, index) if why or plan.written < 5 else ""
                facts.findings[name] = Finding(
                    found, plan.written + plan.bare, plan.kind, evidence.proofs, plan.proven or {}, why, example
                )
    return facts
