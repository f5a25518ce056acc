"""Check what the network points at: each field must be able to be that field, and nothing may be left over."""

import functools
import re
import unicodedata
import zoneinfo
from enum import Enum, auto

from datenorm.model.fields import DATE_FIELDS
from datenorm.model.lexicon import COMMON, fold
from datenorm.model.tokens import Token, asides_of, is_spaced

Spans = dict[str, range]  # the tokens of each written field

_WIDTHS = {"year": 4, "month": 2, "day": 2, "hour": 2, "minute": 2, "second": 2, "fraction": 12}
_WORDS = {
    "year": ("number",),
    "month": ("month", "roman", "number"),
    "day": ("number",),
    "hour": ("hour", "number"),
    "minute": ("number",),
    "second": ("number",),
    "weekday": ("weekday",),
    "day_period": ("day_period",),
    "era": ("era",),
}
_SECONDS = ("秒", "초", "s", "sec", "secs", "seconds", "сек", "giây")
_NEEDS = {"minute": "hour", "second": "minute", "day_period": "hour", "hour": "day", "weekday": "day"}
_IDLE_WORDS = frozenset(("filler", "label", "ordinal", "year_unit", "month_unit", "day_unit", "clock_unit"))
# What stands round a number in Unix tools, in .NET's JSON, and where a spreadsheet was told to keep it as text.
_WRAPPERS: tuple[tuple[list[str], list[str]], ...] = (
    (["@"], []),
    (["/", "date", "("], [")", "/"]),
    (["'"], []),
    (["'"], ["'"]),
    (['"'], ['"']),
    (["=", '"'], ['"']),
)


class Leftover(Enum):
    """What a text holds beside the fields of a reading."""

    NOTHING = auto()
    ASIDE = auto()  # a label or a remark in brackets, which is dropped
    UNEXPLAINED = auto()


def are_digits(tokens: list[Token], span: range) -> bool:
    """One unbroken stretch of digits."""
    first, last = tokens[span[0]], tokens[span[-1]]
    return last.end - first.start == len(span) and all(tokens[index].text == "0" for index in span)


def means(token: Token, kind: str, rank: int = 99) -> bool:
    return bool(token.word and any(sense.rank <= rank for sense in token.word.senses.get(kind, ())))


def is_idle(token: Token) -> bool:
    """Whether a word may stand unread beside the fields."""
    return bool(token.word and not _IDLE_WORDS.isdisjoint(token.word.senses))


def digits_from(tokens: list[Token], first: int, stop: int) -> range:
    end = first
    while end < stop and tokens[end].text == "0" and (end == first or tokens[end].start == tokens[end - 1].end):
        end += 1
    return range(first, end)


def date_span(spans: Spans) -> range:
    """From the first token of the year, month and day to their last."""
    places = [spans[field] for field in DATE_FIELDS if field in spans]
    return range(min(place.start for place in places), max(place.stop for place in places))


def _is_minute(tokens: list[Token], span: range) -> bool:
    """Not in `4.5h`, which is four hours and a half, nor in `9::27` and `9時15秒`, which skip the minutes."""
    before, after = "".join(token.name for token in tokens[: span.start][-2:]), tokens[span.stop :][:1]
    return not (before == "::" or (len(span) == 1 and before[-1] in ".,") or any(t.name in _SECONDS for t in after))


def is_something_else(tokens: list[Token], spans: Spans) -> bool:
    """Whether other text has these fields: the number `7.29E-07`, the id `I052893`, the two months `2018-03/05`."""
    text = "".join(" " * is_spaced(token) + token.text for token in tokens[1:])
    lettered = spans.get("month") == range(1, 2) and re.match("[A-Za-z]000", text)
    return bool(lettered or re.fullmatch(r"[-+]?0+[.,]0+[eE][-+]?0+|0000-00/00", text))


def fits(tokens: list[Token], order: str, spans: Spans) -> bool:
    """Whether the fields are the order's own, stand in that order, and are each of a possible form."""
    named = {"YWD": "YMD"}.get(order, order)
    dated = sorted((field for field in DATE_FIELDS if field in spans), key=lambda field: spans[field][0])
    if "".join(field[0] for field in dated).upper() != named:
        return False
    if any(field in spans and needed not in spans for field, needed in _NEEDS.items()):
        return False
    if sum(map(len, spans.values())) != len(set().union(*spans.values())):
        return False
    for field, span in spans.items():
        first = tokens[span[0]]
        if field == "zone":
            continue
        if field in _WIDTHS and are_digits(tokens, span):
            if len(span) != 3 if (order, field) == ("YD", "day") else len(span) > _WIDTHS[field]:
                return False
        elif field == "weekday" and len(span) == 2 and first.word and tokens[span[-1]].text == "0":
            continue  # some languages number their weekdays: `Thứ 2`
        elif len(span) > 1 or not any(means(first, kind) for kind in _WORDS.get(field, ())):
            return False
    year, minute = spans["year"], spans.get("minute", range(0))
    if minute and "second" not in spans and not _is_minute(tokens, minute):
        return False
    if "era" in spans or tokens[year[0]].word:
        return True
    return len(year) in (2, 4) if order != "YMD" else len(year) > 1


@functools.cache
def _zone_cities() -> frozenset[str]:
    return frozenset(name.rpartition("/")[2].replace("_", "").lower() for name in zoneinfo.available_timezones())


def _harmless_aside(tokens: list[Token], aside: list[int], spans: Spans) -> bool:
    """An aside may hold anything but what would change the date, or be another."""
    digits = sum(tokens[index].text == "0" for index in aside)
    lone_word = len(aside) == 3 and len(tokens[aside[1]].text) > 1
    kinds = ["era"] * lone_word
    if "hour" in spans:
        kinds += [kind for kind in ("zone", "day_period") if kind not in spans and lone_word]
        if digits and "zone" not in spans and any(tokens[index].name in ("+", "-") for index in aside):
            return False
        if "zone" not in spans and "".join(fold(tokens[index].text) for index in aside[1:-1]) in _zone_cities():
            return False
    kinds += ["month"] * bool(digits)
    return digits < 4 and not any(means(tokens[index], kind, COMMON) for index in aside for kind in kinds)


def _is_symbol(token: Token) -> bool:
    """Such as `~`, `<` or `$`, which change what a date says unless they part its fields."""
    return token.name == "%" or (unicodedata.category(token.name[0])[0] != "P" and token.name not in ("|", "="))


def leftovers(tokens: list[Token], spans: Spans) -> Leftover:
    idle = set(range(1, len(tokens))).difference(*spans.values())
    dropped, first = Leftover.NOTHING, tokens[1]
    lettered = (
        len(first.text) == 1 and first.text.isascii() and first.word and len(tokens) > 2 and not is_spaced(tokens[2])
    )
    if lettered and tokens[2].name != "." and not any(1 in spans.get(field, ()) for field in ("era", "month")):
        return Leftover.UNEXPLAINED  # `v2020.04.03` and `A-2020-04-03` are a version and an id
    for aside in asides_of(tokens):
        if idle.issuperset(aside):
            if not _harmless_aside(tokens, list(aside), spans):
                return Leftover.UNEXPLAINED
            idle.difference_update(aside)
            dropped = Leftover.ASIDE
    inside = date_span(spans)
    for index in idle:
        token = tokens[index]
        if token.word:
            # In `H26/7/15` the letter is an era, though elsewhere it may be a unit.
            ignored_era = (
                index + 1 == spans["year"][0] and tokens[index - 1].text != "0" and means(token, "era", COMMON)
            )
            if not is_idle(token) or (ignored_era and len(spans["year"]) < 4):
                return Leftover.UNEXPLAINED
            dropped = Leftover.ASIDE if means(token, "label") and not means(token, "filler") else dropped
        elif token.text == "0" or (_is_symbol(token) and index not in inside):
            return Leftover.UNEXPLAINED
    return dropped


def number_spans(tokens: list[Token]) -> tuple[range, range] | None:
    """The whole and the decimal digits, if the text is one bare number."""
    names = [token.name for token in tokens]
    first, stop = 1, len(tokens)
    for opening, closing in _WRAPPERS:
        if names[1 : 1 + len(opening)] == opening and names[stop - len(closing) :] == closing:
            first, stop = 1 + len(opening), stop - len(closing)
    whole = digits_from(tokens, first + (names[first : first + 1] == ["-"]), stop)
    if not whole or len(whole) > 19:
        return None
    if whole.stop == stop:
        return whole, range(0)
    mark, decimals = names[whole.stop], digits_from(tokens, whole.stop + 1, stop)
    thousands = mark == "," and len(decimals) == 3
    if mark not in (".", ",") or not decimals or decimals.stop < stop or thousands:
        return None
    return None if is_spaced(tokens[decimals[0]]) else (whole, decimals)
