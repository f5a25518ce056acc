"""Layouts: shapes that differ only in their names and in where their fields stand are worked on together."""

import functools
from typing import NamedTuple

from datenorm.model.fields import DATE_FIELDS
from datenorm.model.lexicon import COMMON
from datenorm.model.tokens import Token, could_be_zone
from datenorm.reading.shapes.checks import Zone, means, number_spans, zone_of
from datenorm.reading.shapes.family import DOTS, NAMED, Family, Form
from datenorm.reading.shapes.readings import Reading, is_compact, is_labelled, standing
from datenorm.reading.statuses import Reason

CLOCK_FIELDS = ("hour", "minute", "second", "fraction")


class FieldAssignment(NamedTuple):
    """One reading of a layout: which slots are its year, month and day."""

    order: str
    year: str
    month: str | None
    day: str | None
    year_width: int


class Layout(NamedTuple):
    assignments: tuple[FieldAssignment, ...] = ()
    family: Family = Family()
    calendar: str | None = None  # as an era or a month's name says
    script: str = ""
    corrected: bool = False  # the text was replaced by the value that a correction gives it
    named_month: bool = False
    weekday: bool = False
    clock: bool = False
    zone: str = ""  # `offset`, `name` or nothing
    digits: int = 0  # before the point, if the cell is one bare number
    bare: bool = False  # ids and versions look like this too
    drops: bool = False
    refusal: Reason | None = None
    slots: tuple[str, ...] = ()


class ParsedShape(NamedTuple):
    """All that follows from a shape's tokens, whichever month or weekday it names."""

    layout: Layout
    readings: list[Reading]
    sources: list[range | int]  # for each slot: its tokens, or its number
    words: dict[str, int]  # the token of each field that is a name
    sign: int = 1  # of the offset, or of a bare number
    zone: str = ""  # an IANA name; or `?` and a name that fixes no offset, since the stated zone may go by it


def traits_of(tokens: list[Token]) -> tuple[object, ...]:
    """What the checks see of the tokens beyond what the network does. Shapes alike in both parse alike."""
    return tuple([_trait(token) for token in tokens if token.text != "0"])


@functools.lru_cache(maxsize=1 << 16)
def _trait(token: Token) -> object:
    if token.word and token.word.is_name:
        return min(len(token.text), 4), token.text.isascii(), could_be_zone(token)
    return token.text


def _family(tokens: list[Token], readings: list[Reading]) -> Family:
    order, spans = readings[0].order, readings[0].spans
    places = sorted((spans[name] for name in DATE_FIELDS if name in spans), key=min)
    year = spans["year"]
    if order == "Y":
        return Family(Form.YEAR)
    if "era" not in spans and is_compact(tokens, spans):
        return Family(Form.COMPACT, digits=sum(map(len, places)))
    mark = tokens[places[0].stop].name if places[0].stop < places[1].start else " "
    if is_labelled(tokens, spans) or order in ("YWD", "YD"):
        return Family()
    named = tokens[spans["month"][0]].word is not None
    if order in ("MY", "YM"):
        if len(year) == 2 and "era" not in spans and tokens[year[0] - 1].name != "'":
            return Family(Form.SHORT_MONTH)
        return Family(Form.SEASON if order == "YM" and len(spans["month"]) == 2 and mark in "-/–" else Form.FIXED)
    if named:
        return NAMED if len(year) == 2 or order[0] != "Y" else Family()
    return Family(Form.YEAR_FIRST if order[0] == "Y" and (len(year) > 2 or "era" in spans) else Form.NUMERIC, mark)


def _is_bare(tokens: list[Token], reading: Reading, family: Family) -> bool:
    spans = reading.spans
    if family.is_terse and "second" not in spans and not any(t.word or t.name == ":" for t in tokens):
        return True  # `20210314-0001` is as likely an invoice
    if "hour" in spans or "weekday" in spans or "era" in spans:
        return False
    month = tokens[spans["month"][0]] if "month" in spans else tokens[0]
    if month.word and month.text.isascii() and len(month.text) <= (2 if means(month, "month", COMMON) else 3):
        return not means(month, "roman") or reading.order in ("MY", "YM")  # `AB-28-2008` is as likely a part number
    if reading.order in ("MY", "YM"):
        unusual = any(token.name in (".", ",", "_") for token in tokens) or len(tokens) == len(spans["month"]) + 5
        return not means(month, "month") and (unusual or month.word is not None) and not is_labelled(tokens, spans)
    if reading.order == "YD" or family.is_terse:
        return True
    short = len(spans["year"]) == 2 and not month.word
    uneven = short and min(len(spans["month"]), len(spans["day"])) == 1
    return (uneven and family == DOTS) or (
        short and family.separator not in ("/", "-", ".") and family.form is not Form.FIXED
    )


def _assignments(
    tokens: list[Token], readings: list[Reading]
) -> tuple[tuple[FieldAssignment, ...], dict[str, range | int]]:
    spans = dict.fromkeys(reading.spans[name] for reading in readings for name in DATE_FIELDS if name in reading.spans)
    slots = {span: f"date {number}" for number, span in enumerate(spans)}
    assignments = []
    for order, fields, *_ in readings:
        year, month, day = (slots[fields[name]] if name in fields else None for name in DATE_FIELDS)
        word = tokens[fields["year"][0]].word
        width = len(word.senses["number"][0].value) if word else len(fields["year"])
        assignments.append(FieldAssignment(order, str(year), month, day, max(width, 2)))
    return tuple(assignments), {name: span for span, name in slots.items()}


def _offset(zone: Zone) -> tuple[int, dict[str, range | int]]:
    sign, sources = zone.sign, list[range | int](span for offset in zone.offsets for span in offset)
    if zone.name.lstrip("-").isdigit():
        sign, sources = -1 if zone.name[0] == "-" else 1, list(divmod(abs(int(zone.name)), 60))
    return sign, dict(zip(("offset hours", "offset minutes", "hours again", "minutes again"), sources, strict=False))


def _dated(tokens: list[Token], readings: list[Reading], drops: bool, sources: dict[str, range | int]) -> ParsedShape:
    spans, family = readings[0].spans, _family(tokens, readings)
    assignments, dates = _assignments(tokens, readings)
    zone = zone_of(tokens, spans) if "zone" in spans and "hour" in spans else None
    sign, offsets = _offset(zone or Zone())
    sources = sources | dates | {name: spans[name][:9] for name in CLOCK_FIELDS if name in spans} | offsets
    words = {
        name: span[0]
        for name, span in spans.items()
        if name in ("month", "weekday", "day_period", "era") and len(span) == 1 and means(tokens[span[0]], name)
    }
    if "month" in words and means(tokens[words["month"]], "roman"):
        del words["month"]  # `V` and `X` are Roman months before they are anyone's abbreviation
    layout = Layout(
        assignments=assignments,
        family=family,
        named_month="month" in words,
        weekday="weekday" in words,
        clock="hour" in spans,
        zone="" if not zone else "offset" if offsets else "name",
        bare=_is_bare(tokens, readings[0], family),
        drops=drops or ("zone" in spans and not zone) or len(spans.get("fraction", ())) > 9,
        slots=tuple(sources),
    )
    name = (
        "" if not zone or offsets else "?" + tokens[spans["zone"][0]].text.upper() if zone.name == "open" else zone.name
    )
    return ParsedShape(layout, readings, list(sources.values()), words, sign or 1, name)


def parse_shape(tokens: list[Token], proposed: list[Reading]) -> ParsedShape | Reason:
    """Or else why the text is not a date."""
    number, (readings, drops) = number_spans(tokens), standing(tokens, proposed)
    if not number:
        # Only a whole number may carry a fraction without seconds: `20210314.0`.
        if not readings or ("fraction" in readings[0].spans and "second" not in readings[0].spans):
            return Reason.LEFTOVER if proposed else Reason.NO_DATE
        return _dated(tokens, readings, drops, {})
    whole, decimals = number
    sources: dict[str, range | int] = {"whole": whole, "decimals": decimals[:12]}
    negative = tokens[whole[0] - 1].name == "-"
    parsed = ParsedShape(Layout(slots=tuple(sources)), [], list(sources.values()), {}, -1 if negative else 1)
    if readings and not negative:
        parsed = _dated(tokens, readings, drops, sources)
    return parsed._replace(layout=parsed.layout._replace(digits=len(whole), bare=True))
