"""Apply: turn a chunk and its column's plan into values. Every choice is the plan's."""

from itertools import product
from typing import NamedTuple

import numpy as np

from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import OPEN_ORIGIN, WRITTEN
from datenorm.reading.shapes.groups import Group
from datenorm.reading.shapes.layouts import Layout
from datenorm.reading.shapes.phrases import Unit
from datenorm.reading.shapes.reader import Chunk
from datenorm.reading.statuses import FIRST_UNREAD, Reason
from datenorm.reading.values.cells import Cells
from datenorm.reading.values.clocks import read_clock
from datenorm.reading.values.joining import join_row, split_by_time
from datenorm.reading.values.numbers import read_count, refuse_strays, split_by_fraction
from datenorm.reading.values.part import Part
from datenorm.reading.values.relative import read_relative
from datenorm.reading.values.row import ROW_ORDERS, RowContext
from datenorm.reading.values.written import read_assignment
from datenorm.reading.values.zones import move_to_zone

_FEW_CELLS = 4096
_NO_DAYS = np.empty(0, np.int32)


def _codes(group: Group, plan: Plan, row: RowContext) -> tuple[np.ndarray, tuple[int, ...]]:
    """A code for each cell, and the codes that occur. It packs the possible orders, the weekday's and the row's."""
    layout, bits = group.layout, len(group.layout.assignments)
    codes = group.possible_in(plan.rules.calendar.long_years)
    if layout.weekday and bits > 1:
        codes = codes | group.agreeing(plan.likely_years).astype(np.uint16) << bits
    if row.orders is not None:
        codes = codes | row.orders << 2 * bits
    if codes.itemsize == 1:  # searching bytes is far quicker than counting them
        return codes, tuple(filter(codes.tobytes().__contains__, range(1 << bits)))
    return codes, tuple(np.flatnonzero(np.bincount(codes)).tolist())


class _Choices(NamedTuple):
    """What the plan makes of the codes of one layout."""

    reasons: list[int]  # for each code
    assignments: list[int]
    of_order: dict[Reason, float]
    undecided: list[tuple[int, list[int]]]  # a code, and the assignments that may still give one date


def _choices(plan: Plan, layout: Layout, codes: tuple[int, ...]) -> _Choices:
    places, bits = {each.order: place for place, each in enumerate(layout.assignments)}, len(layout.assignments)
    found = _Choices([], [], {}, [])
    for code in codes:
        fitting = layout.orders(code)
        orders, reason, chance = plan.choose(layout, fitting, layout.orders(code >> bits), ROW_ORDERS[code >> 2 * bits])
        found.reasons.append(int(reason))
        found.assignments.append(places[(orders or fitting)[0]] if orders or fitting else 0)
        found.of_order[reason] = min(chance, found.of_order.get(reason, 1.0))
        if len(orders) > 1 and len({layout.assignments[places[order]].year_width for order in orders}) == 1:
            found.undecided.append((code, [places[order] for order in orders]))
    return found


def _by_code(codes: np.ndarray, present: tuple[int, ...], values: list[int]) -> np.ndarray:
    """Sums of masks are several times as quick as a look-up, but take more calls."""
    if len(set(values)) > 1 and len(codes) < _FEW_CELLS and codes.itemsize == 1:
        return np.frombuffer(bytearray(codes).translate(bytes.maketrans(bytes(present), bytes(values))), np.uint8)
    found = np.empty(len(codes), np.uint8)
    found.fill(values[0])
    for code, value in zip(present, values, strict=True):
        if value != values[0]:
            found += (codes == code).view(np.uint8) * np.uint8((value - values[0]) % 256)
    return found


def _choose(group: Group, plan: Plan, row: RowContext) -> tuple[Part, list[int]]:
    """Each cell's assignment and reason, and the assignments that are in use."""
    layout, (codes, present) = group.layout, _codes(group, plan, row)
    reasons, used, of_order, undecided = plan.remembered(_choices, layout, present)
    part = Part(group, _by_code(codes, present, reasons), _by_code(codes, present, used), _NO_DAYS, of_order=of_order)
    for code, (first, *others) in undecided:
        same = codes == code
        for other, end in product(others, filter(None, (layout, layout.last))):
            ours, theirs = (group.fields(end.assignments[each]) for each in (first, other))
            same &= np.logical_and.reduce(list(map(np.equal, ours, theirs, strict=True)))
        part.reasons[same] = Reason.SAME_DATE
    return part, sorted(set(used))


def _timezone(group: Group, plan: Plan, row: RowContext) -> str | None:
    """The zone to read times in. None if `join_row` will apply it later, after the row's own time and zone."""
    return None if row.bears_on_times and not group.layout.zone else plan.timezone


def _read_written(group: Group, plan: Plan, row: RowContext) -> Part:
    (chosen, (first, *others)), assignments = _choose(group, plan, row), group.layout.assignments
    part = chosen.copy() if others else chosen
    read_assignment(part, group, plan, assignments[first], row)
    for place in others:
        other, here = chosen.copy(), chosen.assignments == place
        read_assignment(other, group, plan, assignments[place], row)
        part.reasons, part.days = np.where(here, other.reasons, part.reasons), np.where(here, other.days, part.days)
        part.grain = part.grain if np.all(other.grain == part.grain) else np.where(here, other.grain, part.grain)
        if part.last and other.last:
            part.last = np.where(here, other.last[0], part.last[0]), part.last[1]
    if group.layout.clock:
        read_clock(part, group, _timezone(group, plan, row))
    return part


def _read_number(group: Group, plan: Plan, row: RowContext) -> Part:
    rule = plan.remembered(Plan.number_rule, group.layout)
    if rule is None or (rule.origin == WRITTEN and not group.layout.assignments):
        return Part.of(group, Reason.STRAY_NUMBER)
    if rule.origin == OPEN_ORIGIN:
        return Part.of(group, Reason.OPEN_NUMBER)
    if rule.origin != WRITTEN:
        part = read_count(group, rule, _timezone(group, plan, row))
    else:
        part = _read_written(group, plan, row)
        refuse_strays(part, rule)
    part.probability *= plan.number_probability(group.layout.digits)
    return part


def _read_relative(group: Group, plan: Plan, row: RowContext) -> Part:
    if row.reference is None:
        return Part.of(group, Reason.NO_REFERENCE)
    part = read_relative(group, row.reference)
    if group.layout.clock:
        read_clock(part, group, _timezone(group, plan, row))
    elif part.offsets is not None and plan.timezone and not row.zones:
        move_to_zone(part, plan.timezone)  # the clocks may have changed since the reference
    return part


def _read(group: Group, plan: Plan, row: RowContext) -> Part:
    if group.layout.refusal is not None:
        return Part.of(group, group.layout.refusal)
    if group.layout.unit:
        return _read_relative(group, plan, row)
    part = (_read_number if group.layout.digits else _read_written)(group, plan, row)
    if (placeholders := group.placeholders()) is not None:
        # Zero is a real time only where the user says what it counts from.
        stated = group.layout.digits == 1 and plan.options.numbers
        part.reasons[placeholders & (part.reasons >= FIRST_UNREAD) if stated else placeholders] = Reason.PLACEHOLDER
    return part


def _read_in_row(group: Group, plan: Plan, row: RowContext) -> Part:
    part = _read(group, plan, row)
    if row.bears_on_times and group.layout.unit is not Unit.SECONDS:  # `in 5 hours` has both from its reference
        join_row(part, row, plan.timezone)
    return part


def apply(chunk: Chunk, plan: Plan, row: RowContext | None = None) -> Cells:
    """Read a chunk's values. `row` holds other columns of the same rows, and needs a non-dictionary chunk."""
    row = row or RowContext.stated(plan.options)
    groups = [each for group in chunk.groups for each in split_by_fraction(group, plan)]
    groups = [each for group in groups for each in split_by_time(group, row.times)]
    return Cells([_read_in_row(group, plan, row.of(group)) for group in groups], chunk.size, chunk.indices)
