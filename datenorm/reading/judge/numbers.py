"""Decide which bare numbers are dates. Each form of number is read within the years that the column bears out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from datenorm.reading.evidence.counts import LAST_YEAR, Evidence
from datenorm.reading.evidence.headers import names_a_date
from datenorm.reading.shapes.numbers import epoch_unit

ALL_YEARS, NO_YEARS = range(10_001), range(0)


@dataclass
class NumberPlan:
    written: dict[int, range] = field(default_factory=dict)  # by digits: those read as yyyymmdd and the like
    serial: range = NO_YEARS
    epoch: range = NO_YEARS
    shortest_epoch: int = 9  # in digits
    least_unit: int = 0  # short numbers near 1970 have the unit of the column's long ones
    doubtful_serial: range = NO_YEARS
    cells: Counter[str] = field(default_factory=Counter)  # the serials and epochs that will be read


def _within(years: np.ndarray, span: range) -> int:
    return int(years[span.start : span.stop].sum())


def _borne_out(plausible: int, total: int, filled: int, share: float = 0.8) -> bool:
    """Nearly all such numbers are plausible, and they are no strays."""
    return plausible > 0 and plausible >= share * total and (plausible * 2 >= filled or plausible >= 10)


def _around(dated: range, margin: int) -> range:
    return range(dated.start - margin, dated.stop + margin) if dated else NO_YEARS


def _written(evidence: Evidence, dated: range, stated: str | None) -> dict[int, range]:
    spans = {}
    for digits in {cell_class.digits for cell_class in evidence.classes if cell_class.digits and cell_class.orders}:
        classes = {cell_class: count for cell_class, count in evidence.classes.items() if cell_class.digits == digits}
        fitting = Counter[str]()
        for cell_class, count in classes.items():
            fitting.update(dict.fromkeys(cell_class.orders, count))
        # Few numbers of 8 or 14 digits are dates by chance. Shorter ones often are, and so are some epochs.
        rare = digits in (8, 14, 17)
        plausible = sum(n for cell_class, n in classes.items() if cell_class.orders) if rare else max(fitting.values())
        total, filled = sum(classes.values()), evidence.cells - evidence.empty
        if stated and not rare:
            continue
        if _borne_out(plausible, total, filled, 0.5 if rare else 0.8):
            spans[digits] = ALL_YEARS
        elif plausible * 2 >= total:
            spans[digits] = _around(dated, 30 if digits == 4 else 10) if dated or not rare else ALL_YEARS
    return spans


def plan_numbers(evidence: Evidence, stated: str | None, dated: range, header: str, now: int) -> NumberPlan:
    """`dated` is the span of the years of the column's written dates."""
    plan = NumberPlan(_written(evidence, dated, stated))
    filled, hinted = evidence.cells - evidence.empty, names_a_date(header)
    numbers = {key: years for key, years in evidence.numbers.items() if key[1] not in plan.written}

    def years_of(form: str, digits: range = range(20)) -> np.ndarray:
        found = [years for (f, n, _), years in numbers.items() if f == form and n in digits]
        return sum(found, np.zeros(LAST_YEAR + 1, np.int64))

    serials, usual = years_of("serial"), range(1930 if hinted else 1970, now + 11)
    if stated in ("excel", "excel1904"):
        plan.serial = ALL_YEARS
    elif not stated and _borne_out(_within(serials, usual), serials.sum(), filled):
        enough = hinted or _within(serials, usual) >= 3
        plan.serial = range(1930, now + 31) if enough else _around(dated, 2)
        plan.doubtful_serial = NO_YEARS if enough or dated else usual
    elif not stated:
        plan.serial = _around(dated, 2)

    epochs = years_of("epoch", range(9, 20))
    plausible = _within(epochs, range(1902 if hinted or epochs.sum() >= 3 else 1990, now + 11))
    # Any number of 11, 14 or 17 digits is an epoch of 1970 to 1973, so those years alone show nothing.
    if stated == "epoch":
        plan.epoch, plan.shortest_epoch = ALL_YEARS, 1
    elif not stated and _borne_out(plausible, epochs.sum(), filled) and epochs[1974:].any():
        plan.epoch = range(1900, 2101)
        plan.shortest_epoch = 2 if epochs[:1976].any() and not plan.serial else 9
    elif not stated:
        plan.epoch = _around(dated, 2)
    early = [
        epoch_unit(digits) for (form, digits, _), years in numbers.items() if form == "epoch" and years[1965:1976].any()
    ]
    longest = max(numbers, key=lambda key: (numbers[key].sum(), key), default=("", 0, False))
    plan.least_unit = epoch_unit(longest[1]) if epoch_unit(longest[1]) in early else 0

    for (form, digits, decimals), years in numbers.items():
        if stated in ("excel", "excel1904") or (form == "serial" and plan.serial):
            plan.cells["serial time" if decimals else "serial"] += _within(years, plan.serial)
        elif digits >= plan.shortest_epoch:
            plan.cells["epoch"] += _within(years, plan.epoch)
    plan.cells = +plan.cells
    return plan
