"""Decide the order of each family of layouts, from the strongest evidence that there is."""

from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from datenorm.reading.evidence.counts import Evidence, Orders, Proofs, is_settled
from datenorm.reading.judge.regularity import are_months, far_tighter, is_yearly, order_near_path, regular_orders
from datenorm.reading.locales import preference_of
from datenorm.reading.options import Options
from datenorm.reading.shapes.family import DOTS, ISO, NAMED, SLASHES, Family, Form
from datenorm.reading.statuses import Reason

Votes = Counter[Orders]
# The proofs that each source must hold before it lends them.
PLENTIFUL = {Reason.OTHER_LAYOUT: 10, Reason.OTHER_COLUMN: 5, Reason.DATASET: 3}


class Choice(NamedTuple):
    """One order: the cells are read so. Several: they are ambiguous. None: they are refused."""

    orders: Orders
    reason: Reason


@dataclass(frozen=True)
class Context:
    """What is known of a column from outside its cells."""

    header: str = ""
    path: str = ""
    year: int | None = None  # the present, for the century window
    neighbours: Proofs = field(default_factory=dict)
    dataset: Proofs = field(default_factory=dict)


def is_slip(few: int, many: int) -> bool:
    return few < many / 1000 or (few <= 2 and many >= 50)


def _against(votes: Votes, orders: Orders) -> dict[str, int]:
    """For each order, the cells that rule it out while they fit one of the others."""
    bearing = [(fitting, count) for fitting, count in votes.items() if set(fitting) & set(orders)]
    return {order: sum(count for fitting, count in bearing if order not in fitting) for order in orders}


def survivors(votes: Votes, orders: Orders) -> Orders | None:
    """The orders that the votes leave standing; None if there is proof both ways."""
    against = _against(votes, orders)
    least = min(against.values())
    if not least:
        return tuple(order for order in orders if not against[order])
    left = tuple(order for order in orders if not is_slip(least, against[order]))
    return (
        left if len(left) < len(orders) and (len(left) == 1 or len({against[order] for order in left}) == 1) else None
    )


def conclusions(proofs: Proofs) -> list[Any]:
    """For each two orders, which of them the proofs leave standing, and whether they are enough to lend."""
    found = []
    for family, listed in sorted(proofs.items()):
        votes = Counter({tuple(orders.split()): count for orders, count in listed.items()})
        for pair in combinations(("DMY", "MDY", "YMD"), 2):
            telling = sum(count for orders, count in votes.items() if len(set(orders) & set(pair)) == 1)
            if telling:
                found.append([family, pair, survivors(votes, pair), telling >= PLENTIFUL[Reason.DATASET]])
    return found


class Judge:
    """Weighs the evidence of one column."""

    def __init__(self, evidence: Evidence, options: Options, context: Context, now: int) -> None:
        self.evidence, self.options, self.context, self.now = evidence, options, context, now

    def choose(self, family: Family, orders: Orders) -> Choice:
        """For the cells of a family whose own fields allow these orders."""
        if family.form is Form.SHORT_MONTH:
            dates = np.concatenate([dates for (f, _), dates in self.evidence.dates.items() if f == family])
            return Choice(orders, Reason.LAYOUT) if are_months(dates) else Choice((), Reason.NO_YEAR)
        if family.form in (Form.FIXED, Form.YEAR, Form.SEASON):
            return Choice(orders, Reason.LAYOUT)
        if family.form is Form.YEAR_FIRST:
            return self._year_first(family, orders)
        stated = self.options.order
        if stated in orders and (family.is_numeric or (stated == "YMD" and len(orders) > 1)):
            return Choice((stated,), Reason.OPTION)
        # `20210314` and `202103` do not leave the order open.
        fixed = (
            family.form is Form.COMPACT
            and all(o[0] == "Y" or len(o) < 3 for o in orders)
            and (family.digits != 6 or "YMD" not in orders)
        )
        if stated and family.is_numeric and not fixed:
            return Choice((), Reason.AGAINST_ORDER)
        if len(orders) == 1:
            return Choice(orders, Reason.CELL if family.form is Form.NUMERIC else Reason.LAYOUT)
        return self._weigh(family, orders)

    def _year_first(self, family: Family, orders: Orders) -> Choice:
        votes = self.evidence.votes(family)
        swapped = votes["YDM",]
        if swapped >= 5 and (not votes["YMD",] or is_slip(votes["YMD",], swapped)):
            return Choice(("YDM",), Reason.COLUMN) if "YDM" in orders else Choice(orders, Reason.CELL)
        if "YMD" not in orders:
            return Choice((), Reason.NO_SUCH_DATE)
        if len(orders) > 1 and ((swapped >= 5 and swapped * 10 > votes["YMD",]) or self._half_converted(family)):
            return Choice(orders, Reason.HALF_CONVERTED)
        return Choice(("YMD",), Reason.LAYOUT)

    def _half_converted(self, family: Family) -> bool:
        """A spreadsheet in another locale converts the cells that it can read, swapped, and leaves the rest."""
        iso, slashed = self.evidence.votes(family), self.evidence.votes(SLASHES)
        left_open = any({"DMY", "MDY"} <= set(orders) for orders in slashed)
        return family == ISO and iso.total() >= 4 and not iso["YMD",] and slashed.total() >= 3 and not left_open

    def _weigh(self, family: Family, orders: Orders) -> Choice:
        votes = self.evidence.votes(family)
        left = survivors(votes, orders)
        if left is None:
            return Choice(orders, Reason.MIXED_ORDERS)
        if doubt := self._proved_by_a_slip(family, votes, orders, left):
            return doubt
        if len(left) == 1:
            return Choice(left, Reason.COLUMN)
        weekdays = Counter({o: n for (f, o), n in self.evidence.weekday_votes.items() if f == family})
        # Beside a month's name, one wrong weekday must not turn the day into the year.
        if family != NAMED or weekdays.total() >= 5:
            fitting = survivors(weekdays, left)
            if fitting is None and family != NAMED:
                return Choice(left, Reason.MIXED_ORDERS)
            left = fitting or left
            if len(left) == 1:
                return Choice(left, Reason.WEEKDAY)
        preferred = "YMD" if self.options.calendar in ("roc", "japanese") else preference_of(self.options.locale).order
        if preferred in left and family != NAMED:
            return Choice((preferred,), Reason.LOCALE)
        choice = self._by_regularity(family, left)
        if choice.orders == ("DMY",) and family in (DOTS, NAMED):
            return Choice(choice.orders, Reason.CONVENTION)  # the plainer of two reasons that agree
        if len(choice.orders) == 1 or choice.reason is Reason.MIXED_ORDERS:
            return choice
        borrowed = self._borrowed(family, choice.orders)
        if family in (DOTS, NAMED) and "DMY" in choice.orders:
            if borrowed.reason in (Reason.OTHER_COLUMN, Reason.DATASET) and "DMY" not in borrowed.orders:
                return Choice(choice.orders, Reason.MIXED_ORDERS)
            return Choice(("DMY",), Reason.CONVENTION)
        return borrowed

    def _proved_by_a_slip(self, family: Family, votes: Votes, orders: Orders, left: Orders) -> Choice | None:
        """One mistyped day, as in `45/03/21`, must not make every other day a year."""
        against = _against(votes, orders)
        fitting = {order: sum(count for fits, count in votes.items() if order in fits) for order in orders}
        other_end = [order for order in orders if (order == "YMD") != (left[0] == "YMD")]
        doubted = min(other_end, key=against.__getitem__, default=None)
        if doubted is None or doubted in left:
            return None
        slip, both = is_slip(against[doubted], fitting[doubted]), (doubted, *left)
        tighter = self._tighter(family, both)
        if tighter == (doubted,) and (slip or against[doubted] <= 2):
            tied = tuple(order for order in other_end if against[order] == against[doubted])
            return Choice(tied, Reason.REGULARITY if len(tied) == 1 else Reason.OPEN_ORDER)
        unconventional = slip and family in (DOTS, NAMED) and left == ("YMD",) and tighter != left
        return Choice(both, Reason.MIXED_ORDERS) if unconventional else None

    def _tighter(self, family: Family, orders: Orders) -> Orders:
        """The orders that put the year where its span is far the tighter; else all of them."""
        spans = [np.zeros(100, np.int64), np.zeros(100, np.int64)]
        for (cell_class, leading, width), years in self.evidence.years.items():
            if (
                cell_class.family == family
                and width == 2
                and "YMD" in cell_class.orders
                and {"DMY", "MDY"} & set(cell_class.orders)
            ):
                spans[leading] += years
        for leading in (False, True):
            chosen = tuple(order for order in orders if order in (("YMD",) if leading else ("DMY", "MDY")))
            if chosen and spans[leading].any() and far_tighter(spans[leading], spans[not leading], self.now):
                return tuple(order for order in orders if order in chosen or len(order) < 3)
        return orders

    def _by_regularity(self, family: Family, orders: Orders) -> Choice:
        tighter = self._tighter(family, orders)
        if is_settled(self.evidence.votes(family)):
            return Choice(tighter, Reason.REGULARITY)
        dates = {order: self.evidence.dates[family, order] for order in orders}
        series = regular_orders(dates, self.now)
        if family in (DOTS, NAMED) and "DMY" in orders and is_yearly(dates["DMY"], self.now):
            # DMY also gives a yearly series, so regularity cannot decide.
            return Choice(orders, Reason.MIXED_ORDERS if family == DOTS and "YMD" in series else Reason.OPEN_ORDER)
        if list(series.values()) == [True]:
            return Choice(tuple(series), Reason.REGULARITY)
        if order := order_near_path(dates, self.context.path, self.now):
            return Choice((order,), Reason.PATH)
        claims = series.keys() | {order for order in orders if is_yearly(dates[order], self.now)}
        return Choice(tighter if claims <= set(tighter) else orders, Reason.REGULARITY)

    def _borrowed(self, family: Family, orders: Orders) -> Choice:
        def lent(proofs: Proofs) -> Votes:
            return Counter({tuple(fitting.split()): n for fitting, n in proofs.get(family.label, {}).items()})

        # Dots are day first in places where slashes are not, so other separators do not bear on them.
        others = {
            k.family
            for k in self.evidence.classes
            if k.family.form is Form.NUMERIC and family not in (k.family, DOTS, NAMED)
        }
        sources = {
            Reason.OTHER_LAYOUT: sum((self.evidence.votes(other) for other in others), Counter[Orders]()),
            Reason.OTHER_COLUMN: lent(self.context.neighbours),
            Reason.DATASET: lent(self.context.dataset),
        }
        left = survivors(sum(sources.values(), Counter[Orders]()), orders)
        if left and len(left) == 1:
            for reason, votes in sources.items():
                if min(n for order, n in _against(votes, orders).items() if order not in left) >= PLENTIFUL[reason]:
                    return Choice(left, reason)
        return Choice(orders, Reason.OPEN_ORDER)


def choose_orders(
    evidence: Evidence, options: Options, context: Context, now: int
) -> dict[tuple[Family, Orders], Choice]:
    judge = Judge(evidence, options, context, now)
    choices = {key: judge.choose(*key) for key in sorted({(k.family, k.orders) for k in evidence.classes if k.orders})}
    # Where nearly all cells have the year at one end, the odd one that only fits the other end is a mistyped day.
    ends: Counter[tuple[Family, bool]] = Counter()
    for (family, orders), choice in choices.items():
        if len(choice.orders) == 1:
            ends[family, choice.orders == ("YMD",)] += evidence.votes(family)[orders]
    for (family, orders), choice in choices.items():
        leading = orders == ("YMD",)
        open_ended = family.form is Form.NUMERIC or (family == NAMED and leading)
        if (
            open_ended
            and len(orders) == len(choice.orders) == 1
            and is_slip(ends[family, leading], ends[family, not leading])
        ):
            choices[family, orders] = Choice((), Reason.AGAINST_ORDER)
    return choices
