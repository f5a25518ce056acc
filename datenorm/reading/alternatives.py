"""The answers that were weighed for one text, and the option that would give each."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from datenorm.model.lexicon import COMMON
from datenorm.reading.evidence.counts import profile
from datenorm.reading.judge.centuries import window
from datenorm.reading.judge.orders import Choice
from datenorm.reading.judge.plan import Plan, decide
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


def _settlements(reason: Reason, chunk: Chunk, plan: Plan) -> Iterator[tuple[dict[str, Any], Plan]]:
    """Each way to settle a doubt other than the order."""

    def stating(**stated: Any) -> Plan:
        return dataclasses.replace(plan, options=dataclasses.replace(plan.options, **stated))

    if reason is Reason.OPEN_CENTURY:
        for start in (1900, 2000):
            yield {"century_start": start}, dataclasses.replace(plan, full_years=window(start))
    elif reason is Reason.OPEN_CALENDAR:
        for calendar in CHOICES["calendar"]:
            yield {"calendar": calendar}, dataclasses.replace(stating(calendar=calendar), calendar=calendar)
    elif reason is Reason.OPEN_WORD and (word := chunk.groups[0].shapes[0].words.get("month")):
        for sense in sorted(word.senses["month"], key=lambda sense: (sense.rank > COMMON, sense.value)):
            for language in sorted(sense.languages - {""})[:1]:
                yield {"locale": language}, stating(locale=language)
    elif reason is Reason.OPEN_NUMBER:
        for numbers in ("excel", "excel1904"):
            yield {"numbers": numbers}, decide(profile(chunk), dataclasses.replace(plan.options, numbers=numbers))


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
    layout, possible = group.layout, group.orders(int(group.possible[0]))
    if layout.refusal is not None:
        return []
    # After a leading year the month is never in doubt, unless the column casts it.
    plain = layout.family.form is Form.YEAR_FIRST and chosen.reason not in (Reason.HALF_CONVERTED, Reason.COLUMN)
    if plain or chosen.order is None or len(layout.assignments) == 1 or not possible:
        return _answers(chunk, plan, {})
    found = []
    for order in (assignment.order for assignment in layout.assignments):
        if order not in possible:
            found.append(Alternative(order, None, Reason.NO_SUCH_DATE, {}))
            continue
        won = order == chosen.order and not chosen.status.unresolved
        choices = {(layout.family, possible): Choice((order,), chosen.reason if won else Reason.OPTION)}
        stated = {"order": order} if order in CHOICES["order"] and layout.family.form is not Form.YEAR_FIRST else {}
        found += _answers(chunk, dataclasses.replace(plan, choices=plan.choices | choices), stated)
    return found
