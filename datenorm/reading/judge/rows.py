"""The row's other columns as witnesses: a year, month or weekday that agrees, a date close by, a column that splits."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from datenorm.reading.calendars import PLACEHOLDER_YEARS, exact_years, months_and_days
from datenorm.reading.evidence.counts import Orders
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.evidence.rows import Holds, RowColumn
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, Written
from datenorm.reading.judge.likelihood import gaps_log
from datenorm.reading.judge.odds import Logs, Rival, Verdict, Witness, log_beta, log_sum, probabilities
from datenorm.reading.kernels.counting import first_places
from datenorm.reading.origins import ORIGINS, time_of
from datenorm.reading.shapes.family import Family
from datenorm.reading.shapes.reader import Chunk
from datenorm.reading.statuses import Reason

# How often an unrelated column agrees. Most years are recent ones.
_BY_CHANCE = {Holds.YEAR: 1 / 20, Holds.MONTH: 1 / 12, Holds.WEEKDAY: 1 / 7}


class RowSplit(NamedTuple):
    column: str
    orders: dict[str, str]  # for each of its values, as in `ColumnRules.orders_by`
    verdict: Verdict | None = None


def _read_as(chunk: Chunk, family: Family, order: str) -> Written:
    """A value for each row. It fits only in the rows of this family."""
    table = np.zeros((5, chunk.size), np.int32)
    for group in chunk.groups:
        for bit, assignment in enumerate(group.layout.assignments if group.layout.family == family else ()):
            if assignment.order == order:
                table[:3, group.rows] = group.fields(assignment)
                table[3, group.rows], table[4, group.rows] = assignment.year_width == 2, group.possible >> bit & 1
    return Written(table[0], table[1], table[2], table[3] == 1, table[4] == 1)


def _short_years(chunk: Chunk, orders: Mapping[Family, str]) -> np.ndarray:
    """The two-digit year of each row; -1 where there is none."""
    written = np.full(chunk.size, -1)
    for family, order in orders.items():
        reading = _read_as(chunk, family, order)
        written = np.where(reading.fits & reading.short, reading.year, written)
    return written


def _agreement(other: RowColumn, rows: np.ndarray, days: Mapping[str, np.ndarray], modulus: int) -> Logs:
    """`days` are each rival's dates in those rows. Years are compared modulo `modulus`."""
    theirs, logs = other.values[rows], {}
    # One coincidence explains every row with the same value, so only distinct ones count.
    unrelated = math.log(1 - priors.ABOUT_THIS_DATE) + len(first_places(theirs)) * math.log(_BY_CHANCE[other.holds])
    for rival, found in days.items():
        if other.holds is Holds.YEAR:
            wrong = (exact_years(found) - theirs) % modulus != 0
        else:
            months = months_and_days(found)[0]
            wrong = (months if other.holds is Holds.MONTH else (found + 3) % 7) != theirs
        # A few rows in many may disagree, as at the turn of a year.
        slips = max(int(np.count_nonzero(wrong)) - int((1 - priors.AGREEING) * len(rows)), 0)
        logs[rival] = log_sum([math.log(priors.ABOUT_THIS_DATE) + slips * math.log(priors.DISAGREEING), unrelated])
    return logs | {"": unrelated}


def _pairing(other: RowColumn, rows: np.ndarray, days: Mapping[str, np.ndarray]) -> Logs:
    """Score each order by the gaps to another date column. Empty unless one order puts the two close together."""
    gaps = {order: found - other.values[rows] for order, found in days.items()}
    logs = {order: gaps_log(each) for order, each in gaps.items()}
    best = max(logs, key=logs.__getitem__)
    shortly = max(np.mean((sign * gaps[best] >= 0) & (sign * gaps[best] <= priors.SHORTLY)) for sign in (1, -1))
    floor = logs[best] - min(math.log(priors.MOST_FROM_PAIR), len(rows) * math.log(priors.PER_PAIR))
    return {order: max(log, floor) for order, log in logs.items()} if shortly >= priors.AGREEING else {}


def _witnesses(
    others: list[RowColumn], days: Mapping[str, np.ndarray], fits: np.ndarray, modulus: int
) -> Iterator[Witness]:
    """The strongest of each kind, as columns of one kind mostly repeat each other."""
    found: dict[Holds, list[Witness]] = {}
    for other in others:
        rows = np.flatnonzero(fits & other.known)
        rows = rows[first_places(next(iter(days.values()))[rows].astype(np.int64) * 10**7 + other.values[rows])]
        if len(rows):
            own = {rival: each[rows] for rival, each in days.items()}
            logs = _pairing(other, rows, own) if other.holds is Holds.DATE else _agreement(other, rows, own, modulus)
            found.setdefault(other.holds, []).append(Witness(Reason.ROW, logs, other.name))
    for alike in found.values():
        yield max(alike, key=lambda witness: np.ptp([*witness.logs.values()] or [0]))


def order_witnesses(facts: ColumnFacts, family: Family, windows: Mapping[str, int]) -> Iterator[Witness]:
    """`windows` holds the first year of each standing order's century window."""
    if facts.context.rows and (sample := facts.context.rows.sample(*Holds)):
        readings = {order: _read_as(sample.cells, family, order) for order in windows}
        days = {order: each.days(order, each.full_years(windows[order])) for order, each in readings.items()}
        fits = np.all([exists for _, exists in days.values()], axis=0)
        yield from _witnesses(sample.others, {order: found for order, (found, _) in days.items()}, fits, 100)


def origin_witnesses(facts: ColumnFacts, digits: int, origins: list[str]) -> Iterator[Witness]:
    if origins and facts.context.rows and (sample := facts.context.rows.sample(Holds.YEAR, Holds.MONTH, Holds.WEEKDAY)):
        whole = np.zeros(sample.cells.size, np.int64)
        for group in sample.cells.groups:
            if group.layout.digits == digits:
                whole[group.rows] = group.signed()
        days = {name: time_of(name, ORIGINS[name].unit(digits), whole)[0] for name in origins}
        yield from _witnesses(sample.others, days, whole != 0, 10_000)


def year_column(facts: ColumnFacts, orders: Mapping[Family, str]) -> tuple[str, np.ndarray] | None:
    """The column whose years end in the digits that the cells write, and those years."""
    if not (facts.context.rows and (sample := facts.context.rows.sample(Holds.YEAR))):
        return None
    written, agreeing = _short_years(sample.cells, orders), {}
    for other in sample.others:
        rows = other.known & (written >= 0)
        same = rows & (other.values % 100 == written)
        if same.any() and same.sum() >= priors.AGREEING * rows.sum():
            agreeing[other.name] = other.values * same
    if not agreeing:
        return None
    name, years = next(iter(agreeing.items()))
    conflict = any(((each != years) & (each * years > 0)).any() for each in agreeing.values())
    return None if conflict else (name, years[years > 0])


def splitting_column(facts: ColumnFacts, family: Family) -> RowSplit | None:
    """The column whose values part the cells that prove DMY from those that prove MDY."""
    found = []
    for name, values in facts.context.rows.proofs_by_value(family).items() if facts.context.rows else ():
        orders = {value: proofs.most_common(1)[0][0] for value, proofs in values.items()}
        groups = [sum(order == each for each in orders.values()) for order in ("DMY", "MDY")]
        cells = [sum(proofs[order] for proofs in values.values()) for order in ("DMY", "MDY")]
        # A value that proves both orders is itself mixed, and gets none.
        pure = {value: order for value, order in orders.items() if len(values[value]) == 1}
        mixed = sum(log_beta(proofs["DMY"], proofs["MDY"]) for value, proofs in values.items() if value not in pure)
        logs = {"split": math.log(priors.SPLITS) + log_beta(*groups) + mixed, "mixed": log_beta(*cells)}
        if pure and all(groups):
            found.append((logs["split"] - logs["mixed"], name, pure, probabilities(logs)["split"]))
    if not found or (best := max(found, key=lambda each: each[0]))[3] < 0.5:
        return None
    _, name, pure, chance = best
    rivals = Rival(f"by {name}", chance), Rival("mixed at random", 1 - chance, Reason.ROW.label, name)
    return RowSplit(name, pure, Verdict("split", family.label, rivals))


def proven_by_value(facts: ColumnFacts, column: str) -> dict[str, str]:
    """For a stated `order_by`: the order of each value whose cells prove one order, and never the other."""
    proven = defaultdict[str, set[str]](set)
    for family in facts.families:
        if family.is_numeric and facts.context.rows:
            for value, proofs in facts.context.rows.proofs_by_value(family, column)[column].items():
                proven[value].update(proofs)
    # Rows with no value have nothing in common, and in rules `*` stands for every other value.
    return {value: each.pop() for value, each in sorted(proven.items()) if len(each) == 1 and value not in ("", "*")}


def time_lengths(numbers: Collection[str]) -> tuple[int, ...]:
    """The lengths that are read, of these distinct bare numbers in a column of times.

    A number may have lost its leading zeros, so beside `140500`, `1405` may be 00:14:05. Seconds or minutes since
    midnight show by their many values whose last two digits are over 59.
    """
    clocks = [each for each in numbers if len(each) <= 6 and int(each[-2:]) < 60 and int(each[-4:-2] or 0) < 60]
    if len(clocks) < priors.AGREEING * len(numbers):
        return ()
    if not (long := [each for each in clocks if len(each) > 4]):
        return 3, 4
    is_padded = any(each[0] == "0" for each in long) and all(len(each) == 6 for each in long)
    return (4, 6) if is_padded else (5, 6)


def unproven_country(facts: ColumnFacts, family: Family, orders: Orders) -> RowSplit | None:
    """A column that marks rows which prove nothing, and are from where the other order is usual."""
    if not (rows := facts.context.rows) or facts.header.format or facts.preference.order:
        return None
    if len(orders) != 1 or not (found := rows.unproven_side(family, orders[0])):
        return None
    (name, american), [order] = found, orders
    by_mark = dict.fromkeys(american, order) if order == "MDY" else dict.fromkeys(american, "") | {"*": order}
    return RowSplit(name, by_mark)


def span_witness(
    facts: ColumnFacts, orders: Mapping[Family, str], years: np.ndarray, first: np.ndarray
) -> tuple[str, np.ndarray] | None:
    """The paired column (`start` for `end`), and the log factor that it gives each century window in `first`."""
    header, rows = facts.header, facts.context.rows
    if not (header.side and rows and (sample := rows.sample(Holds.DATE))):
        return None
    written = _short_years(sample.cells, orders)
    for other in sample.others:
        theirs, their_years = read_header(other.name), exact_years(other.values)
        known = other.known & np.isin(written, years) & ~np.isin(their_years, PLACEHOLDER_YEARS)
        if (theirs.side, theirs.subject) == (-header.side, header.subject) and known.any():
            placed = first[:, None] + (written[known] - first[:, None]) % 100
            before = header.side * (their_years[known] - placed) > 0
            slips = np.maximum(before.sum(axis=1) - int(priors.OUT_OF_TURN * known.sum()), 0)
            return other.name, np.log(priors.END_BEFORE_START**slips + priors.NO_PAIR + other.doubt)
    return None
