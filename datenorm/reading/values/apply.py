"""Apply: turn a chunk and its column's plan into values."""

import numpy as np

from datenorm.reading.calendars import years_of
from datenorm.reading.judge.months import month_of
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rulings import choose_order
from datenorm.reading.locales import preference_of
from datenorm.reading.shapes.family import Form
from datenorm.reading.shapes.groups import Group
from datenorm.reading.shapes.layouts import FieldAssignment
from datenorm.reading.shapes.numbers import epoch_time, epoch_unit, serial_time
from datenorm.reading.shapes.reader import Chunk
from datenorm.reading.statuses import FIRST_UNREAD, Reason, Status
from datenorm.reading.values.cells import Cells, Part
from datenorm.reading.values.clocks import localize, read_clock
from datenorm.reading.values.years import days_of


def _choose(group: Group, plan: Plan) -> Part:
    """Each cell's assignment and reason. Cells that allow the same orders get the same answer."""
    assignments = group.layout.assignments
    codes = group.possible
    if group.layout.weekday and len(assignments) > 1:
        codes = codes | group.agreeing.astype(np.uint16) << len(assignments)
    lowest, highest = int(codes.min()), int(codes.max())
    present = [code for code in range(lowest, highest + 1) if code in (lowest, highest) or (codes == code).any()]
    choices = {
        code: choose_order(plan, group.layout, group.orders(code), group.orders(code >> len(assignments)))
        for code in present
    }
    places = {assignment.order: place for place, assignment in enumerate(assignments)}

    def by_code(values: list[int]) -> np.ndarray:
        """Sums of masks are several times as quick as a look-up."""
        found = np.full(group.size, values[0], np.uint8)
        for code, value in zip(present, values, strict=True):
            if value != values[0]:
                found += (codes == code).view(np.uint8) * np.uint8((value - values[0]) % 256)
        return found

    shown = [
        c.orders or group.orders(code % (1 << len(assignments))) or (assignments[0].order,)
        for code, c in choices.items()
    ]
    reasons = by_code([choice.reason for choice in choices.values()])
    part = Part(group, reasons, by_code([places[orders[0]] for orders in shown]), np.empty(0))
    for code, (orders, _) in choices.items():
        if len(orders) > 1 and len({assignments[places[order]].year_width for order in orders}) == 1:
            same = codes == code
            for order in orders[1:]:
                for ours, theirs in zip(
                    group.fields(assignments[places[orders[0]]]), group.fields(assignments[places[order]]), strict=True
                ):
                    same &= ours == theirs
            part.reasons[same] = Reason.SAME_DATE
    return part


def _months(part: Part, group: Group, plan: Plan, assignment: FieldAssignment) -> np.ndarray:
    language = preference_of(plan.options.locale).language
    words = [shape.words["month"] for shape in group.shapes]
    months = {word: month_of(word, plan.witnesses, language, assignment.day is not None) for word in set(words)}
    for reason in {month.reason for month in months.values()} - {Reason.LAYOUT}:
        where = group.by_shape([months[word].reason is reason for word in words], np.bool_)
        (part.assume if reason.status is Status.OK else part.refuse)(where, reason)
    return np.broadcast_to(group.by_shape([months[word].number or 1 for word in words], np.uint8), group.size)


def _read_assignment(part: Part, group: Group, plan: Plan, assignment: FieldAssignment) -> None:
    layout = group.layout
    year, month, day = group.fields(assignment)
    if layout.named_month:
        month = _months(part, group, plan, assignment)
    if layout.family.form is Form.SEASON and plan.seasons and not layout.corrected:
        season = (year + 1) % 100 == month
        part.reasons[season] = np.where(month[season] - 1 < 12, plan.seasons, Reason.SEASON)
    part.days, exists = days_of(part, assignment, (year, month, day), plan)
    part.refuse(~exists, Reason.NO_SUCH_DATE)
    if layout.weekday:
        part.refuse(~group.fits_weekday(part.days), Reason.WRONG_WEEKDAY)
    if assignment.day is None:
        part.qualify(True, Reason.MONTH_ONLY if assignment.month else Reason.YEAR_ONLY)


def _read_written(group: Group, plan: Plan) -> Part:
    chosen, assignments = _choose(group, plan), group.layout.assignments
    first, last = int(chosen.assignments.min()), int(chosen.assignments.max())
    part = chosen if first == last else chosen.copy()
    _read_assignment(part, group, plan, assignments[first])
    for place in range(first + 1, last + 1):
        if (here := chosen.assignments == place).any():
            other = chosen.copy()
            _read_assignment(other, group, plan, assignments[place])
            part.reasons, part.days = np.where(here, other.reasons, part.reasons), np.where(here, other.days, part.days)
    if group.layout.clock:
        read_clock(part, group, plan.options.timezone, plan.year)
    return part


def _refuse_outside(part: Part, years: range) -> None:
    if years.start or years.stop <= 10_000:
        found = years_of(part.days)
        part.refuse((found < years.start) | (found >= years.stop), Reason.STRAY_NUMBER)


def _read_number(group: Group, plan: Plan) -> Part:
    numbers, digits, stated = plan.numbers, group.layout.digits, plan.options.numbers
    if group.layout.assignments and (digits in numbers.written or group.layout.corrected):
        part = _read_written(group, plan)
        if not group.layout.corrected and numbers.written[digits].stop <= 10_000:
            part.reasons[part.reasons >= FIRST_UNREAD] = Reason.STRAY_NUMBER
            _refuse_outside(part, numbers.written[digits])
        return part
    if stated in ("excel", "excel1904") or (digits == 5 and (numbers.serial or numbers.doubtful_serial)):
        part = Part.of(group, Reason.SERIAL)
        part.days, nanos, exists = serial_time(group, stated == "excel1904")
        part.refuse(~exists, Reason.NO_SUCH_DATE if stated else Reason.STRAY_NUMBER)
        _refuse_outside(part, numbers.serial or numbers.doubtful_serial)
        part.refuse(not numbers.serial, Reason.OPEN_NUMBER)
        if numbers.cells["serial time"]:  # beside serials with a time, a whole one is midnight
            part.nanos, part.decimals = nanos, np.uint8(3)
            if plan.options.timezone:
                localize(part, plan.options.timezone)
        return part
    if not numbers.epoch or digits < numbers.shortest_epoch:
        return Part.of(group, Reason.STRAY_NUMBER)
    part, unit = Part.of(group, Reason.EPOCH), max(epoch_unit(digits), numbers.least_unit)
    part.days, part.nanos, exists = epoch_time(group, unit)
    part.offsets, part.decimals = np.zeros(group.size, np.int16), np.minimum(group.widths("decimals") + unit, 9)
    part.refuse(~exists, Reason.NO_SUCH_DATE if stated else Reason.STRAY_NUMBER)
    _refuse_outside(part, numbers.epoch)
    return part


def _read(group: Group, plan: Plan) -> Part:
    if group.layout.refusal is not None:
        return Part.of(group, group.layout.refusal)
    return _read_number(group, plan) if group.layout.digits else _read_written(group, plan)


def apply(chunk: Chunk, plan: Plan) -> Cells:
    return Cells([_read(group, plan) for group in chunk.groups], chunk.size, chunk.indices)
