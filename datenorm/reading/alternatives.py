"""The answers that were weighed for one text, and the option that would give each."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from datenorm.model.lexicon import COMMON
from datenorm.reading.evidence.counts import profile
from datenorm.reading.judge.decide import decide
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import CalendarRule, OrderRule
from datenorm.reading.options import CHOICES, Options
from datenorm.reading.shapes.family import Form
from datenorm.reading.shapes.reader import Chunk, Reader
from datenorm.reading.statuses import Reason
from datenorm.reading.values.apply import apply


class Alternative(NamedTuple):
    order: str | None
    iso: str | None  # None if this reading fails
    reason: Reason
    settles: dict[str, Any]  # the options that give this answer


def _stating(plan: Plan, stated: dict[str, Any], **rules: Any) -> tuple[dict[str, Any], Plan]:
    options = dataclasses.replace(plan.options, **stated)
    return stated, replace(plan, options=options, rules=replace(plan.rules, **rules))


def _settlements(reason: Reason, chunk: Chunk, plan: Plan) -> Iterator[tuple[dict[str, Any], Plan]]:
    """Each way to settle a doubt other than the order."""
    group = chunk.groups[0]
    if reason is Reason.OPEN_CENTURY:
        yield from (_stating(plan, {"century_start": start}) for start in (1900, 2000))
    elif reason is Reason.OPEN_CALENDAR:
        # The calendars that share Gregorian years would fit any date, so they are offered only if suspected.
        unsuspected = {"nepali", "ethiopian"} - set(plan.rules.calendar.doubted)
        if "hebrew" in plan.rules.calendar.doubted or plan.options.calendar == "hebrew":
            return  # no option converts these
        for calendar in (each for each in CHOICES["calendar"] if each not in unsuspected):
            yield _stating(plan, {"calendar": calendar}, calendar=CalendarRule(calendar, calendar))
    elif reason is Reason.OPEN_WORD and (word := group.shapes[0].words.get("month")):
        for sense in sorted(word.senses["month"], key=lambda sense: (sense.rank > COMMON, sense.value)):
            for language in sorted(sense.languages - {""})[:1]:
                yield _stating(plan, {"locale": language}, months={})
    elif reason is Reason.OPEN_NUMBER and (judged := plan.numbers.get(group.layout.digits)):
        for origin in judged.origins:
            yield {"numbers": origin}, decide(profile(chunk), dataclasses.replace(plan.options, numbers=origin))


def _answers(chunk: Chunk, plan: Plan, settled: dict[str, Any]) -> list[Alternative]:
    """The cell's answer under a plan or, if a doubt is left, each distinct answer that settling it gives."""
    cells = apply(chunk, plan)
    [outcome] = cells.outcomes
    found: dict[str, Alternative] = {}
    for more, settling in _settlements(outcome.reason, chunk, plan):
        for answer in _answers(chunk, settling, settled | more) if more.keys().isdisjoint(settled) else ():
            if answer.iso:
                found.setdefault(answer.iso, answer)
    return list(found.values()) or [Alternative(outcome.order, cells.iso()[0].as_py(), outcome.reason, settled)]


def alternatives(reader: Reader, text: str, options: Options, plan: Plan | None = None) -> list[Alternative]:
    """`plan` is that of the text's column; without one, the text is its own column."""
    chunk = reader.read(pa.array([text.encode(errors="replace").decode()], pa.string()))
    plan = plan or decide(profile(chunk), options)
    [group], [chosen] = chunk.groups, apply(chunk, plan).outcomes
    layout, possible = group.layout, group.layout.orders(int(group.possible[0]))
    if layout.refusal is not None:
        return []
    # A year-first date is YMD, unless other cells of the column suggest YDM.
    year_first = layout.family.form is Form.YEAR_FIRST
    plain = year_first and chosen.reason not in (Reason.HALF_CONVERTED, Reason.COLUMN)
    plain |= chosen.reason is Reason.OPEN_CENTURY  # an open order would have been reported first
    if plain or chosen.order is None or len(layout.assignments) == 1 or not possible:
        return _answers(chunk, plan, {})
    found = []
    for order in (assignment.order for assignment in layout.assignments):
        stated = {"order": order} if order in CHOICES["order"] and not year_first else {}
        if order not in possible:
            found.append(Alternative(order, None, Reason.NO_SUCH_DATE, {}))
        elif order == chosen.order and not chosen.status.unresolved:
            found += _answers(chunk, plan, stated)
        else:
            orders = plan.rules.orders | {layout.family.label: OrderRule((order,), (order,))}
            forced = _stating(replace(plan, verdicts=()), {"order": None}, orders=orders)[1]
            found += _answers(chunk, forced, stated)
    return found
