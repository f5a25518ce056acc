"""Profile: turn a chunk into small counts that add up, so that chunks and their order never change a result."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from datenorm.model.lexicon import Sense
from datenorm.reading.calendars import BY_SCRIPT, years_of
from datenorm.reading.kernels.masking import distinct
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.groups import Group
from datenorm.reading.shapes.numbers import epoch_time, epoch_unit, serial_time
from datenorm.reading.shapes.reader import Chunk
from datenorm.reading.statuses import Reason

LAST_YEAR = 2800  # later years share one bin
Orders = tuple[str, ...]
Proofs = dict[str, dict[str, int]]  # family, orders joined by spaces: the cells that fit just those orders


class CellClass(NamedTuple):
    """Cells that are counted together."""

    family: Family
    orders: Orders  # those that the cell's own fields allow
    digits: int  # of a bare number; else 0
    bare: bool
    clock: str  # `zone`, `time` or nothing


class YearSlot(NamedTuple):
    cell_class: CellClass
    leading: bool
    width: int


@dataclass
class Evidence:
    """Every value is a count or a histogram, except `dates`."""

    cells: int = 0
    empty: int = 0
    classes: dict[CellClass, int] = field(default_factory=dict)
    years: dict[YearSlot, np.ndarray] = field(default_factory=dict)  # written without an era
    weekday_votes: dict[tuple[Family, Orders], int] = field(default_factory=dict)  # the orders that a weekday fits
    weekday_years: dict[tuple[Family, str], np.ndarray] = field(default_factory=dict)  # by family and order
    calendars: dict[str, int] = field(default_factory=dict)  # as eras, month names and scripts show
    words: dict[tuple[str, tuple[Sense, ...]], int] = field(default_factory=dict)  # names of months and weekdays
    seasons: dict[str, int] = field(default_factory=dict)
    numbers: dict[tuple[str, int, bool], np.ndarray] = field(default_factory=dict)  # years, by form, digits, decimals
    # The distinct dates as yyyymmdd, by family and order, gathered only while no cell settles the family.
    dates: dict[tuple[Family, str], np.ndarray] = field(default_factory=dict)

    def __add__(self, other: "Evidence") -> "Evidence":
        total = Evidence(self.cells + other.cells, self.empty + other.empty)
        for name in (entry.name for entry in fields(self)[2:]):
            merged = dict(getattr(self, name))
            for key, value in getattr(other, name).items():
                _add(merged, key, value, name == "dates")
            setattr(total, name, merged)
        return total

    @property
    def dated(self) -> int:
        """The cells that could be dates."""
        return sum(self.classes.values())

    def votes(self, family: Family) -> Counter[Orders]:
        return votes_of(self.classes, family)

    @property
    def proofs(self) -> Proofs:
        """What this column can lend. Bare numbers lend nothing: they may not be dates."""
        families = sorted(
            {
                cell_class.family
                for cell_class in self.classes
                if cell_class.orders and cell_class.family != Family() and not cell_class.digits
            }
        )
        return {family.label: {" ".join(o): n for o, n in sorted(self.votes(family).items())} for family in families}


def votes_of(classes: dict[CellClass, int], family: Family) -> Counter[Orders]:
    """How many cells of a family fit each set of orders."""
    votes: Counter[Orders] = Counter()
    for cell_class, count in classes.items():
        if cell_class.family == family and cell_class.orders:
            votes[cell_class.orders] += count
    return votes


def merge_proofs(many: Iterable[Proofs]) -> Proofs:
    merged: Proofs = {}
    for proofs in many:
        for family, votes in proofs.items():
            for orders, count in votes.items():
                _add(merged.setdefault(family, {}), orders, count)
    return merged


def _add(table: dict, key: object, value: Any, as_set: bool = False) -> None:
    if key in table:
        value = distinct(np.concatenate([table[key], value])) if as_set else table[key] + value
    table[key] = value


def _calendar_by_script(script: str, years: np.ndarray) -> str | None:
    calendar, theirs = BY_SCRIPT.get(script, (None, range(0)))
    return calendar if years[theirs.start : theirs.stop].any() else None


def _count_orders(evidence: Evidence, group: Group) -> list[CellClass]:
    layout, sets = group.layout, 1 << len(group.layout.assignments)
    clock = "zone" if layout.zone == "offset" or any("/" in shape.zone for shape in group.shapes) else "time"
    classes = [
        CellClass(layout.family, group.orders(bits), layout.digits, layout.bare, clock * layout.clock)
        for bits in range(sets)
    ]
    for (leading, width), assignment in {
        (assignment.order[0] == "Y", assignment.year_width): assignment for assignment in layout.assignments
    }.items():
        year = group.slots[assignment.year]
        bins = 100 if width == 2 else LAST_YEAR + 1
        place = (year if year.itemsize == 1 else np.minimum(year, bins - 1)).astype(
            np.uint32 if sets > 16 else np.uint16
        )
        place += group.possible * place.dtype.type(bins)
        by_orders = group.histogram(place, sets * bins).reshape(sets, bins)
        counts = by_orders.sum(axis=1).tolist()
        for cell_class, years, count in zip(classes, by_orders, counts, strict=True):
            assignments = (c for c in layout.assignments if c.order in cell_class.orders)
            if count and any((c.order[0] == "Y", c.year_width) == (leading, width) for c in assignments):
                calendar = layout.calendar or _calendar_by_script(layout.script, years)
                if calendar and calendar != "gregorian":
                    _add(evidence.calendars, calendar, count)
                if layout.calendar in (None, "gregorian"):
                    _add(evidence.years, YearSlot(cell_class, leading, width), years.copy())
    found = {
        cell_class: count
        for cell_class, count in zip(classes, counts if layout.assignments else [group.count()], strict=True)
        if count
    }
    for cell_class, count in found.items():
        _add(evidence.classes, cell_class, count)
    return list(found)


def _count_weekdays(evidence: Evidence, group: Group) -> None:
    layout = group.layout
    if len(layout.assignments) > 1:
        for bits, count in enumerate(group.histogram(group.agreeing, 1).tolist()):
            if bits and count:
                _add(evidence.weekday_votes, (layout.family, group.orders(bits)), count)
    for assignment in layout.assignments:
        if assignment.year_width == 2:
            for year, fitting in group.weekday_years(assignment):
                _add(
                    evidence.weekday_years,
                    (layout.family, assignment.order),
                    group.histogram(year * fitting, LAST_YEAR + 1),
                )


def _gather_dates(evidence: Evidence, group: Group) -> None:
    is_open = np.bitwise_count(group.possible) > (group.layout.family.form is not Form.SHORT_MONTH)
    for index, assignment in enumerate(group.layout.assignments):
        year, month, day = group.fields(assignment)
        dates = (year.astype(np.int32) * 100 + month) * 100 + day
        dates = distinct(dates[is_open & (group.possible >> index & 1 == 1)])
        _add(evidence.dates, (group.layout.family, assignment.order), dates, as_set=True)


def _count_seasons(evidence: Evidence, group: Group) -> None:
    year, month, _ = group.fields(group.layout.assignments[0])
    season, is_month = (year + 1) % 100 == month, group.possible != 0
    for name, cells in (("month", is_month & ~season), ("season", season & ~is_month), ("either", season & is_month)):
        _add(evidence.seasons, name, group.count(cells))


def _count_numbers(evidence: Evidence, group: Group) -> None:
    digits = group.layout.digits
    form, (days, _, _) = (
        ("serial", serial_time(group)) if digits == 5 else ("epoch", epoch_time(group, epoch_unit(digits)))
    )
    place = np.clip(years_of(days), 0, LAST_YEAR) * 2 + (group.slots["decimals"] != 0)
    for decimals, years in enumerate(group.histogram(place, 2 * (LAST_YEAR + 1)).reshape(-1, 2).T):
        if years.any():
            _add(evidence.numbers, (form, digits, bool(decimals)), years.copy())


def profile(chunk: Chunk) -> Evidence:
    evidence = Evidence()
    open_groups = []
    for group in chunk.groups:
        layout = group.layout
        evidence.cells += group.count()
        evidence.empty += group.count() * (layout.refusal is Reason.BLANK)
        if layout.refusal is not None:
            continue
        classes = _count_orders(evidence, group)
        if layout.family.form is Form.SHORT_MONTH or (
            any(len(k.orders) > 1 for k in classes) and layout.family.form is not Form.YEAR_FIRST
        ):
            open_groups.append(group)
        if layout.weekday and layout.calendar in (None, "gregorian"):
            _count_weekdays(evidence, group)
        if layout.family.form is Form.SEASON:
            _count_seasons(evidence, group)
        if layout.digits and not (layout.digits == 8 and group.possible.all()):  # yyyymmdd is read as written
            _count_numbers(evidence, group)
        if layout.named_month:
            for word, name in {(w, name) for shape in group.shapes for name, w in shape.words.items()}:
                if name in ("month", "weekday"):
                    _add(evidence.words, (word.key, word.senses[name]), 1)
    for group in open_groups:
        if group.layout.family.form is Form.SHORT_MONTH or not is_settled(evidence.votes(group.layout.family)):
            _gather_dates(evidence, group)
    return evidence


def is_settled(votes: Counter[Orders]) -> bool:
    """Whether some cell fits one order alone. `Evidence.dates` is then incomplete, and is not needed."""
    return any(orders in (("DMY",), ("MDY",)) for orders in votes)
