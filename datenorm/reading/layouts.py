"""Compile a shape, once, into the byte positions of its fields.

Shapes that differ only in those positions and in their words share a layout, and are worked on together.
"""

import hashlib
import re
from dataclasses import dataclass, field
from typing import NamedTuple

from datenorm.model.fields import DATE_FIELDS
from datenorm.model.lexicon import COMMON, Word
from datenorm.model.tokens import Token
from datenorm.reading.calendars import JAPANESE_ERAS
from datenorm.reading.checks import Spans, Zone, means, zone_of
from datenorm.reading.readings import Reading, is_compact, is_labelled
from datenorm.reading.statuses import Reason

CLOCK_FIELDS = ("hour", "minute", "second", "fraction")
# Families whose cells are weighed together. An all-numeric date's family is its separator, after `Y` if the year leads.
NAMED, SHORT_MONTH, SEASON, YEAR, FIXED = "name", "month and two digits", "year and two digits", "year", ""
_SCRIPTS = {
    "thai": re.compile("[\u0e01-\u0e5b]"),
    "persian": re.compile("[پچژگکی]"),
    "cjk": re.compile("[\u3040-\ud7af]"),
}
_SIGNS = {"year": "Y", "month": "M", "day": "D", "hour": "h", "minute": "m", "second": "s", "fraction": "f"}


class Slot(NamedTuple):
    """Digits to copy, counted back from the byte where they end; or a number written as a word."""

    end: int = 0
    width: int = 0
    value: int = 0


class Cut(NamedTuple):
    """One reading of a layout: which slots are its year, month and day."""

    order: str
    year: str
    month: str | None
    day: str | None
    year_width: int


class Layout(NamedTuple):
    cuts: tuple[Cut, ...] = ()
    family: str = FIXED
    calendar: str | None = None  # as an era or a month's name says
    script: str = ""
    named_month: bool = False
    weekday: bool = False
    clock: bool = False
    zone: str = ""  # `offset`, `name` or nothing
    digits: int = 0  # before the point, if the cell is one bare number
    bare: bool = False  # ids and versions look like this too
    drops: bool = False
    refusal: Reason | None = None
    slots: tuple[str, ...] = ()


@dataclass(eq=False, slots=True)
class Shape:
    layout: Layout
    text: str = ""
    slots: tuple[Slot, ...] = ()
    readings: list[Reading] = field(default_factory=list)
    bounds: list[tuple[int, int]] = field(default_factory=list)  # of each token, in `text`
    words: dict[str, Word] = field(default_factory=dict)  # by field
    weekdays: int = 0x7F  # a bit for each day that the written weekday can mean
    periods: tuple[int, int] = (-1, -1)  # the first hour of the day period, in its earliest and its latest sense
    sign: int = 1  # of the offset, or of a bare number
    zone: str = ""

    def reading_id(self, reading: Reading) -> int:
        """The same in every chunk, file and process. 53 bits, which JSON readers keep whole."""
        digest = hashlib.blake2b(f"{reading.order} {self.text}".encode(), digest_size=7).digest()
        return int.from_bytes(digest) >> 3

    def pattern(self, reading: Reading) -> str:
        """Such as `DD/MM/YYYY hh:mm`."""
        text = self.text
        for name, span in sorted(reading.spans.items(), key=lambda item: -item[1][0]):
            start, end = self.bounds[span[0]][0], self.bounds[span[-1]][1]
            sign = "w" if (reading.order, name) == ("YWD", "month") else _SIGNS.get(name, "")
            word = "AM" if name == "day_period" else name.title()
            text = text[:start] + (sign * len(span) if sign and text[start] == "0" else word) + text[end:]
        return text.strip()


REFUSED = {reason: Shape(Layout(refusal=reason)) for reason in (Reason.BLANK, Reason.NO_DATE, Reason.LEFTOVER)}


def _family(tokens: list[Token], readings: list[Reading]) -> str:
    order, spans = readings[0].order, readings[0].spans
    places = sorted((spans[name] for name in DATE_FIELDS if name in spans), key=min)
    year = spans["year"]
    if order == "Y":
        return YEAR
    if "era" not in spans and is_compact(tokens, spans):
        return f"{sum(map(len, places))} digits"
    mark = tokens[places[0].stop].name if places[0].stop < places[1].start else " "
    if is_labelled(tokens, spans) or order in ("YWD", "YD"):
        return FIXED
    named = tokens[spans["month"][0]].word is not None
    if order in ("MY", "YM"):
        if len(year) == 2 and "era" not in spans and tokens[year[0] - 1].name != "'":
            return SHORT_MONTH
        return SEASON if order == "YM" and len(spans["month"]) == 2 and mark in "-/–" else FIXED
    if named:
        return NAMED if len(year) == 2 or order[0] != "Y" else FIXED
    return "Y" + mark if order[0] == "Y" and (len(year) > 2 or "era" in spans) else mark


def _is_bare(tokens: list[Token], reading: Reading, family: str) -> bool:
    spans = reading.spans
    if family.endswith("digits") and "second" not in spans and not any(t.word or t.name == ":" for t in tokens):
        return True  # `20210314-0001` is as likely an invoice
    if "hour" in spans or "weekday" in spans or "era" in spans:
        return False
    month = tokens[spans["month"][0]] if "month" in spans else tokens[0]
    if month.word and month.text.isascii() and len(month.text) <= (2 if means(month, "month", COMMON) else 3):
        return not means(month, "roman") or reading.order in ("MY", "YM")  # `AB-28-2008` is as likely a part number
    if reading.order in ("MY", "YM"):
        unusual = any(token.name in (".", ",", "_") for token in tokens) or len(tokens) == len(spans["month"]) + 5
        return not means(month, "month") and (unusual or month.word is not None) and not is_labelled(tokens, spans)
    if reading.order == "YD" or family.endswith("digits"):
        return True
    short = len(spans["year"]) == 2 and not month.word
    uneven = short and min(len(spans["month"]), len(spans["day"])) == 1
    return (uneven and family == ".") or (short and family not in ("/", "-", ".", FIXED))


def _calendar(words: dict[str, Word], spans: Spans, languages: frozenset[str]) -> str | None:
    """`open` if the words disagree."""
    found = set()
    if "era" in words:
        eras = {sense.value for sense in words["era"].likeliest("era", languages)}
        leading = spans["era"][0] < spans["year"][0]
        found = (eras & JAPANESE_ERAS.keys() if leading else set()) or eras - JAPANESE_ERAS.keys() or {"open"}
    if "month" in words:
        found |= {calendar for s in words["month"].likeliest("month") for calendar in s.value.split()[1:]}
    return found.pop() if len(found) == 1 else "open" if found else None


def _languages(words: dict[str, Word], language: str | None) -> frozenset[str]:
    """The languages that all the cell's names belong to, narrowed to the stated one if it is among them."""
    each = [frozenset().union(*(s.languages for s in word.senses[name])) for name, word in words.items()]
    known = [languages for languages in each if languages]
    shared = frozenset.intersection(*known) if known else frozenset()
    return frozenset([language]) if language and (language in shared or not shared) else shared


def compile_shape(
    raw: bytes,
    tag: str,
    tokens: list[Token],
    readings: list[Reading],
    number: tuple[range, range] | None,
    drops: bool,
    language: str | None,
) -> Shape:
    text = raw.decode(errors="replace")
    digit_tokens = (index for index, token in enumerate(tokens) if token.text == "0")
    byte_ends = dict(zip(digit_tokens, (match.end() for match in re.finditer(b"0", raw)), strict=False))

    def slot(span: range, kinds: tuple[str, ...] = ()) -> Slot:
        if not span:
            return Slot()
        if word := tokens[span[0]].word:
            senses = next(senses for kind in kinds if (senses := word.likeliest(kind)))
            return Slot(value=int(senses[0].value.split()[0]))
        return Slot(byte_ends[span[-1]], len(span))

    slots: dict[str, Slot] = {}
    shape = Shape(Layout(), text, readings=readings, bounds=[(token.start, token.end) for token in tokens])
    layout = Layout(
        script=tag or next((s for s, found in _SCRIPTS.items() if not raw.isascii() and found.search(text)), "")
    )
    if number:
        slots |= {"whole": slot(number[0]), "decimals": slot(number[1][:12])}
        shape.sign = -1 if tokens[number[0][0] - 1].name == "-" else 1
        layout = layout._replace(digits=len(number[0]), bare=True)
    if readings:
        spans = readings[0].spans
        names: dict[range, str] = {}
        cuts = []
        for reading in readings:
            for name in DATE_FIELDS:
                span = reading.spans.get(name)
                if span and span not in names:
                    names[span] = f"date {len(names)}"
                    named = name == "month" and not is_labelled(tokens, spans)
                    slots[names[span]] = slot(
                        span, ("month", "roman", "number") if named else ("number", "month", "roman")
                    )
            year, month, day = (names.get(reading.spans.get(name, range(0))) for name in DATE_FIELDS)
            width = max(2, slots[str(year)].width or len(str(slots[str(year)].value)))
            cuts.append(Cut(reading.order, str(year), month, day, width))
        slots |= {name: slot(spans[name][:9], ("hour", "number")) for name in CLOCK_FIELDS if name in spans}
        _read_words(shape, tokens, spans, language)
        zone = zone_of(tokens, spans) if "zone" in spans and "hour" in spans else None
        if zone:
            slots |= _read_zone(shape, zone, tokens[spans["zone"][0]], [slot(s) for pair in zone.offsets for s in pair])
        family = _family(tokens, readings)
        layout = layout._replace(
            cuts=tuple(cuts),
            family=family,
            calendar=_calendar(shape.words, spans, _languages(shape.words, language)),
            named_month="month" in shape.words,
            weekday="weekday" in shape.words,
            clock="hour" in spans,
            zone="" if not zone else "name" if shape.zone else "offset",
            bare=bool(number) or _is_bare(tokens, readings[0], family),
            drops=drops or ("zone" in spans and not zone) or len(spans.get("fraction", ())) > 9,
        )
    shape.layout, shape.slots = layout._replace(slots=tuple(slots)), tuple(slots.values())
    return shape


def _read_words(shape: Shape, tokens: list[Token], spans: Spans, language: str | None) -> None:
    for name in ("month", "weekday", "day_period", "era"):
        token = tokens[spans[name][0]] if name in spans and len(spans[name]) == 1 else tokens[0]
        # `V` and `X` are Roman months before they are anyone's abbreviation.
        if token.word and name in token.word.senses and not (name == "month" and means(token, "roman")):
            shape.words[name] = token.word
    languages = _languages(shape.words, language)
    if weekday := shape.words.get("weekday"):
        shape.weekdays = sum({1 << int(sense.value) for sense in weekday.likeliest("weekday", languages)})
    if period := shape.words.get("day_period"):
        starts = [int(sense.value) for sense in period.likeliest("day_period", languages)]
        halves = [start for start in starts if start in (0, 12)] or starts
        shape.periods = (min(halves), max(halves))


def _read_zone(shape: Shape, zone: Zone, first: Token, slots: list[Slot]) -> dict[str, Slot]:
    if zone.sign:
        shape.sign = zone.sign
    elif zone.name.lstrip("-").isdigit():
        shape.sign = -1 if zone.name[0] == "-" else 1
        slots = [Slot(value=value) for value in divmod(abs(int(zone.name)), 60)]
    else:
        # An open name keeps its spelling, since the stated time zone may go by it.
        shape.zone = zone.name if zone.name != "open" else "?" + first.text.upper()
    return dict(zip(("offset hours", "offset minutes", "hours again", "minutes again"), slots, strict=False))
