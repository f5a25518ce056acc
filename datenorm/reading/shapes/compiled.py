"""Compile a shape, once, into the byte positions of its fields and the values of its words."""

import functools
import hashlib
import re
from typing import NamedTuple

from msgspec import Struct, field

from datenorm.model import Model
from datenorm.model.fields import LAST_FIELDS
from datenorm.model.lexicon import Word
from datenorm.model.tokens import Token
from datenorm.reading.calendars import ANY_WEEKDAY, JAPANESE_ERAS
from datenorm.reading.kernels.digits import DigitPlaces
from datenorm.reading.kernels.text import CORRECTED
from datenorm.reading.shapes.layouts import Layout, ParsedShape
from datenorm.reading.shapes.readings import Reading
from datenorm.reading.shapes.zones import ZoneName
from datenorm.reading.statuses import Reason

_SCRIPTS = {"thai": "[\u0e01-\u0e5b]", "persian": "[پچژگکی]", "cjk": "[\u3040-\ud7af]"}  # compiled only if needed
# `E.C.` is also the Common Era in Portuguese, and `B.` a weekday in Azerbaijani.
_OWN_ERAS = {"ethiopian": r"(?i)\bE\. ?C\b|ዓ[./]ም", "nepali": r"(?i)\bB\. ?S\b"}
_ERITREAN = frozenset(("ti", "gez", "byn"))  # these languages give Gregorian months the names of Ethiopian ones
_LONG_SLOTS = ("whole", "decimals", "fraction")  # the others have four digits at most
_SIGNS = {"year": "Y", "month": "M", "day": "D", "hour": "h", "minute": "m", "second": "s", "fraction": "f"}
_SIGNS |= {"count": "n"}
_KEPT_WORDS = ("period", "circa", "unit")


class Slot(NamedTuple):
    """Digits to copy, counted back from the byte where they end; or a number written as a word."""

    end: int = 0
    width: int = 0
    value: int = 0


class Meanings(NamedTuple):
    """What the names in a cell say."""

    calendar: str | None = None  # `open` if they disagree
    weekdays: int = ANY_WEEKDAY  # a bit for each day that the weekday can mean
    periods: tuple[int, int] = (-1, -1)  # the first hour of the day period, in its earliest and its latest sense


@functools.lru_cache(maxsize=1 << 10)
def short_and_long(slots: tuple[str, ...]) -> tuple[list[str], list[str]]:
    return [name for name in slots if name not in _LONG_SLOTS], [name for name in slots if name in _LONG_SLOTS]


@functools.lru_cache(maxsize=1 << 14)
def _fields(names: tuple[str, ...], slots: tuple[Slot, ...]) -> DigitPlaces:
    slot_of = dict(zip(names, slots, strict=True))
    return DigitPlaces.of(*([slot_of[name] for name in some] for some in short_and_long(names)))


_NO_FIELDS = DigitPlaces.of((), ())


class Shape(Struct, eq=False):
    layout: Layout
    text: str = ""
    slots: tuple[Slot, ...] = ()
    readings: list[Reading] = []
    model: Model | None = None  # to tokenize the text again: tokens are many, and only a pattern needs them
    words: dict[str, Word] = {}  # by field
    meanings: Meanings = field(default_factory=Meanings)
    sign: int = 1
    zone: ZoneName | None = None
    fields: DigitPlaces = _NO_FIELDS  # the slots, as the kernel takes them
    step: int = 0  # of a relative date, in its layout's unit
    last: Shape | None = None  # the other end of a range

    def reading_id(self, reading: Reading) -> int:
        """The same in every chunk, file and process. 53 bits, which JSON readers keep whole."""
        digest = hashlib.blake2b(f"{reading.order} {self.text}".encode(), digest_size=7).digest()
        return int.from_bytes(digest) >> 3

    def pattern(self, reading: Reading) -> str:
        """Such as `DD/MM/YYYY hh:mm`."""
        text, tokens = self.text, self.model.tokenize(self.text) if self.model else []
        for name, span in sorted(reading.spans.items(), key=lambda item: -item[1][0]):
            start, end = tokens[span[0]].start, tokens[span[-1]].end
            name = LAST_FIELDS.get(name, name)
            sign = _SIGNS.get(name, "")
            if name == "month" and (reading.order == "YWD" or "period" in reading.spans):
                sign = "w" if reading.order == "YWD" else "n"
            word = "AM" if name == "day_period" else text[start:end] if name in _KEPT_WORDS else name.title()
            text = text[:start] + (sign * len(span) if sign and text[start] == "0" else word) + text[end:]
        return text.strip()


REFUSED = {reason: Shape(Layout(refusal=reason)) for reason in Reason if reason >= Reason.BLANK}


def _languages(words: dict[str, Word], language: str | None) -> frozenset[str]:
    """The languages that all the cell's names belong to, narrowed to the stated one if it is among them."""
    each = [frozenset().union(*(s.languages for s in word.senses[name])) for name, word in words.items()]
    known = [languages for languages in each if languages]
    shared = frozenset.intersection(*known) if known else frozenset()
    return frozenset([language]) if language and (language in shared or not shared) else shared


def _calendar(words: dict[str, Word], era_leads: bool, languages: frozenset[str]) -> str | None:
    found = set()
    if "era" in words:
        eras = {sense.value for sense in words["era"].likeliest("era", languages)}
        found = (eras & JAPANESE_ERAS.keys() if era_leads else set()) or eras - JAPANESE_ERAS.keys() or {"open"}
    if "month" in words:
        found |= {calendar for s in words["month"].likeliest("month") for calendar in s.value.split()[1:]}
    return found.pop() if len(found) == 1 else "open" if found else None


def _hinted_calendar(text: str, month: Word | None, language: str | None) -> str | None:
    """The calendar of a cell that CLDR would take for Gregorian, though its writers mostly mean their own."""
    if month is None:
        return next((name for name, era in _OWN_ERAS.items() if re.search(era, text)), None)
    if text.isascii() or language in _ERITREAN:
        return None
    senses = month.senses.get("month", ())
    return "ethiopian" if senses and all(sense.languages and sense.languages <= _ERITREAN for sense in senses) else None


@functools.lru_cache(maxsize=1 << 14)
def _meanings(named: tuple[tuple[str, Word], ...], era_leads: bool, language: str | None) -> Meanings:
    words = dict(named)
    languages = _languages(words, language)
    meanings = Meanings(_calendar(words, era_leads, languages))
    if weekday := words.get("weekday"):
        days = {int(sense.value) for sense in weekday.likeliest("weekday", languages)}
        meanings = meanings._replace(weekdays=sum(1 << day for day in days))
    if period := words.get("day_period"):
        starts = [int(sense.value) for sense in period.likeliest("day_period", languages)]
        halves = [start for start in starts if start in (0, 12)] or starts
        meanings = meanings._replace(periods=(min(halves), max(halves)))
    return meanings


@functools.lru_cache(maxsize=1 << 14)
def _spelled(word: Word) -> Slot:
    senses = next(senses for kind in ("roman", "hour", "number", "month") if (senses := word.likeliest(kind)))
    return Slot(value=int(senses[0].value.split()[0]))


# Shapes share their slots and words, which limits garbage collection.
_slot = functools.lru_cache(maxsize=1 << 14)(Slot)
_words = functools.lru_cache(maxsize=1 << 14)(dict[str, Word])


def compile_shape(
    raw: bytes, tag: str, tokens: list[Token], parsed: ParsedShape, language: str | None, model: Model
) -> Shape:
    text, plain, slots = raw.decode(), raw.isascii(), []
    for source in parsed.sources:
        if isinstance(source, int):
            slots.append(_slot(0, 0, source))
        elif not source:
            slots.append(_slot())
        elif (last := tokens[source[-1]]).word:
            slots.append(_spelled(last.word))
        else:
            slots.append(_slot(last.end if plain else len(text[: last.end].encode()), len(source)))
    words = tuple([(name, tokens[index].word) for name, index in parsed.words.items()])
    era_leads = "era" in parsed.words and parsed.words["era"] < parsed.readings[0].spans.get("year", [0])[0]
    meanings, layout = _meanings(words, era_leads, language), parsed.layout
    script = tag or ("" if plain else next((name for name, marks in _SCRIPTS.items() if re.search(marks, text)), ""))
    if (hinted := _hinted_calendar(text, dict(words).get("month"), language)) and tag != CORRECTED:
        script, meanings = hinted, meanings._replace(calendar=None)
    if tag == CORRECTED:
        layout = layout._replace(corrected=True)
    elif script or meanings.calendar:
        layout = layout._replace(script=script, calendar=meanings.calendar)
    fields = _fields(layout.slots, tuple(slots))
    shape = Shape(layout, text, tuple(slots), parsed.readings, model, _words(words), meanings, parsed.sign, parsed.zone)
    shape.fields, shape.step = fields, parsed.step
    shape.last = parsed.last and compile_shape(raw, tag, tokens, parsed.last, language, model)
    return shape
