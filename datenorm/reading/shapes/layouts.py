"""Layouts: shapes that differ only in their names and in where their fields stand are worked on together."""

import functools
from enum import StrEnum
from typing import NamedTuple

from datenorm.model.fields import DATE_FIELDS
from datenorm.model.lexicon import COMMON
from datenorm.model.tokens import Token, could_be_zone
from datenorm.reading.shapes.checks import Spans, means, number_spans
from datenorm.reading.shapes.family import ISO, NAMED, Family, Form
from datenorm.reading.shapes.readings import Reading, is_compact, is_labelled, standing
from datenorm.reading.shapes.zones import ZoneForm, ZoneName, zone_of
from datenorm.reading.statuses import Reason

CLOCK_FIELDS = ("hour", "minute", "second", "fraction")
_OFFSET_SLOTS = ("offset hours", "offset minutes", "hours again", "minutes again")


class Lookalike(StrEnum):
    """Other text that a layout shares its looks with. priors.py has examples."""

    LABEL = "label"
    TRIPLE = "triple"
    VERSION = "version"
    MONTH = "month"
    DIGITS = "digits"
    CODE = "code"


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
    zone: ZoneForm | None = None
    digits: int = 0  # before the point, if the cell is one bare number
    lookalike: Lookalike | None = None
    drops: bool = False
    refusal: Reason | None = None
    slots: tuple[str, ...] = ()

    @property
    def has_foreign_year(self) -> bool:
        """It has another calendar's era, or three digits, as Taiwan's years have."""
        short = not self.digits and not self.lookalike and {each.year_width for each in self.assignments} == {3}
        return short or self.calendar not in (None, "gregorian")

    @property
    def is_bare(self) -> bool:
        """Whether most text like this is no date."""
        return self.lookalike in (Lookalike.DIGITS, Lookalike.CODE)


class ParsedShape(NamedTuple):
    """All that follows from a shape's tokens, whichever month or weekday it names."""

    layout: Layout
    readings: list[Reading]
    sources: list[range | int]  # for each slot: its tokens, or its number
    words: dict[str, int]  # the token of each field that is a name
    sign: int = 1  # of the offset, or of a bare number
    zone: ZoneName | None = None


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
        return Family(Form.SEASON, mark) if order == "YM" and len(spans["month"]) == 2 and mark in "-/–" else Family()
    if named:
        return NAMED if len(year) == 2 or order[0] != "Y" else Family()
    return Family(Form.YEAR_FIRST if order[0] == "Y" and (len(year) > 2 or "era" in spans) else Form.NUMERIC, mark)


def _lookalike(tokens: list[Token], reading: Reading, family: Family) -> Lookalike | None:
    spans, marks = reading.spans, {token.name for token in tokens}
    if family.form is Form.COMPACT:  # `20210314-0001` is as likely an invoice
        timed = "second" in spans or ":" in marks or any(token.word for token in tokens)
        return Lookalike.LABEL if timed else Lookalike.CODE
    if "hour" in spans or "weekday" in spans or "era" in spans:
        return None
    if "month" not in spans:
        return Lookalike.CODE if reading.order == "YD" else None
    month = tokens[spans["month"][0]]
    if month.word and month.text.isascii() and len(month.text) <= (2 if means(month, "month", COMMON) else 3):
        # `AB-28-2008` is as likely a part number.
        return None if means(month, "roman") and "day" in spans else Lookalike.CODE
    if means(month, "month") or is_labelled(tokens, spans):
        return None
    if "day" not in spans:
        plain = "/" in marks or (len(spans["month"]) == 2 and marks.isdisjoint(".,_"))
        return Lookalike.MONTH if plain and len(spans["year"]) == 4 else Lookalike.CODE
    return None if month.word else _numeric_lookalike(spans, family)


def _numeric_lookalike(spans: Spans, family: Family) -> Lookalike | None:
    short, padded = len(spans["year"]) == 2, len(spans["month"]) == len(spans["day"]) == 2
    if short and family.separator not in ("/", "-", "."):
        return Lookalike.CODE
    if family.separator == "." and (short or family.form is Form.YEAR_FIRST):
        return Lookalike.VERSION if not padded else Lookalike.TRIPLE if short else Lookalike.LABEL
    if family == ISO and not padded:
        return Lookalike.VERSION
    return Lookalike.TRIPLE if short and family.separator == "-" else None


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


def _dated(tokens: list[Token], readings: list[Reading], drops: bool, sources: dict[str, range | int]) -> ParsedShape:
    spans, family = readings[0].spans, _family(tokens, readings)
    assignments, dates = _assignments(tokens, readings)
    zone = zone_of(tokens, spans) if "zone" in spans and "hour" in spans else None
    offsets = dict(zip(_OFFSET_SLOTS, zone.offsets if zone else (), strict=False))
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
        zone=zone.form if zone else None,
        lookalike=_lookalike(tokens, readings[0], family),
        drops=drops or ("zone" in spans and not zone) or len(spans.get("fraction", ())) > 9,
        slots=tuple(sources),
    )
    return ParsedShape(
        layout, readings, list(sources.values()), words, zone.sign if zone else 1, zone.name if zone else None
    )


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
    lookalike = Lookalike.DIGITS if len(whole) in (8, 12, 14, 17) else Lookalike.CODE
    return parsed._replace(layout=parsed.layout._replace(digits=len(whole), lookalike=lookalike))
