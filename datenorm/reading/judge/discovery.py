"""Decide whether a column is a date column: by its values, with the header only as support."""

from collections.abc import Callable

import numpy as np

from datenorm.reading.evidence.counts import Evidence
from datenorm.reading.evidence.headers import header_says, names_a_date
from datenorm.reading.judge.plan import Plan

_LIKE_CODES = "its values could be dates, but its name suggests codes"


def _is_a_calendar(evidence: Evidence, plan: Plan, sampled_days: Callable[[], np.ndarray]) -> bool:
    """Whether numbers of 8 or 14 digits are real dates every time, over months. Ids that count up are not."""
    compact = sum(
        count for cell_class, count in evidence.classes.items() if cell_class.digits in (8, 14) and cell_class.orders
    )
    if compact < 0.99 * (evidence.cells - evidence.empty):
        return False
    days = np.unique(sampled_days()).astype("M8[D]")
    months = days.astype("M8[M]")
    recent = (days >= np.datetime64("1900")) & (days < np.datetime64(str(plan.year + 30)))
    # Counters within a month, such as 20210301 to 20210305, stay low.
    late = np.count_nonzero((days - months).astype(int) >= 12)
    return bool(len(days) >= 12 and recent.mean() > 0.9 and len(np.unique(months)) >= 3 and late >= 3)


def _could_be_codes(evidence: Evidence) -> bool:
    """Three pairs of digits, as in `20-11-15`, make a bank's sort code or a version as well as a date."""
    plain = all(
        cell_class.family.label in ("-", ".", " ") and not cell_class.clock
        for cell_class in evidence.classes
        if cell_class.orders
    )
    return plain and all(slot.width == 2 for slot in evidence.years)


def qualify(
    header: str, evidence: Evidence, plan: Plan, sampled_days: Callable[[], np.ndarray]
) -> tuple[str | None, str | None]:
    """How the column qualifies, or else why it only nearly does."""
    filled, dates = evidence.cells - evidence.empty, plan.written + plan.bare
    serials = 2 * (plan.numbers.cells["serial"] + plan.numbers.cells["serial time"]) > dates
    named = header_says(header, serials=serials)
    if dates * 2 <= filled:
        near = plan.written * 5 >= filled > 0 or (named and dates)
        return None, f"only {dates:,} of its {filled:,} non-empty cells are dates" if near else None
    if plan.written * 5 > filled:
        if named is False and _could_be_codes(evidence):
            return None, _LIKE_CODES
        return "values", None
    if named:
        return "header", None
    if _is_a_calendar(evidence, plan, sampled_days):
        return ("values", None) if named is None else (None, _LIKE_CODES)
    # Many short ids and most amounts of five digits could be dates, so naming them all would be noise.
    likely = dates >= 0.95 * filled and (not serials or names_a_date(header) or plan.options.numbers)
    if named is None and likely:
        return None, "its values could be dates, but also ids or amounts, and its name does not say"
    return None, None


def is_promising(header: str, sample: Evidence, plan: Plan) -> bool:
    """Whether a column with this sample is worth reading in full."""
    filled = sample.cells - sample.empty
    # Under the name of an id, only a column of nothing but dates is worth a mention.
    doubted = not plan.written and plan.bare < filled and header_says(header) is False
    # Where half the cells are dates, about one sample in a million has so few.
    return (plan.written + (0 if doubted else plan.bare)) * 12 >= filled
