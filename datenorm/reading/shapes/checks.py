"""Check what the network points at: each field must be able to be that field, and nothing may be left over."""

import functools
import re
import unicodedata
from enum import Enum, auto

from datenorm.model.fields import DATE_FIELDS, LAST_FIELDS, RELATIVE
from datenorm.model.lexicon import COMMON, Sense, fold
from datenorm.model.tokens import Token, asides_of, is_spaced, label_end
from datenorm.reading.locales import iana_zones

Spans = dict[str, range]  # the tokens of each written field

_WIDTHS = {"year": 4, "month": 2, "day": 2, "hour": 2, "minute": 2, "second": 2, "fraction": 12, "count": 3}
_WORDS = {
    "year": ("number",),
    "month": ("month", "roman", "period"),
    "day": ("number",),
    "hour": ("hour", "number"),
    "minute": ("number",),
    "second": ("number",),
    "weekday": ("weekday",),
    "day_period": ("day_period",),
    "era": ("era",),
    "period": ("period",),
    "circa": ("circa",),
    "count": ("count", "number"),
    "unit": ("unit", "named_day"),
}
_SECONDS = ("秒", "초", "s", "sec", "secs", "seconds", "сек", "giây")
_NEEDS = {"minute": "hour", "second": "hour", "day_period": "hour", "weekday": "day", "count": "unit"}
_NEEDS |= dict.fromkeys(("period", "circa", "era"), "year")
_DOUBTS = ("?", "~")
_IDLE_WORDS = frozenset(("filler", "label", "ordinal", "year_unit", "month_unit", "day_unit", "clock_unit"))
# What stands round a number in Unix tools, in the JSON of .NET and MongoDB, and where a spreadsheet keeps it as text.
_WRAPPED = re.compile(
    r"""@?N|'N'?|=?"N"|\\?/date\(N([-+]0000)?\)\\?/|(new)?date\(N\)"""
    r"""|\{"\$date":(N|\{"\$numberlong":"N"\})\}""".replace("N", "-?0+(?:[.,]0+)?")
)
_SOMETHING_ELSE = re.compile(r"[-+]?0+[.,]0+[eE][-+]?0+|(new )?(?i:date)\(0000, ?0.*|.*(/P|PT)0.*")


class Leftover(Enum):
    """What a text holds beside the fields of a reading."""

    NOTHING = auto()
    ASIDE = auto()  # a label or a remark in brackets, which is dropped
    REMARK = auto()  # a label of unknown words, which is dropped too, but may be prose
    UNEXPLAINED = auto()


def are_digits(tokens: list[Token], span: range) -> bool:
    """One unbroken stretch of digits."""
    first, last = tokens[span[0]], tokens[span[-1]]
    return last.end - first.start == len(span) and all(tokens[index].text == "0" for index in span)


def senses_of(token: Token, kind: str) -> tuple[Sense, ...]:
    return token.word.senses.get(kind, ()) if token.word else ()


def means(token: Token, kind: str, rank: int = 99) -> bool:
    return any(sense.rank <= rank for sense in senses_of(token, kind))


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


def order_of(spans: Spans) -> str:
    """The initials of the year, month and day, as they stand."""
    written = sorted((field for field in DATE_FIELDS if field in spans), key=lambda field: spans[field][0])
    return "".join(field[0] for field in written).upper()


def _skips_minutes(tokens: list[Token], span: range) -> bool:
    """Whether these digits are the seconds of `9::27` or `9時15秒`."""
    before, after = "".join(token.name for token in tokens[: span.start][-2:]), tokens[span.stop :][:1]
    return before == "::" or any(token.name in _SECONDS for token in after)


def _is_clock(tokens: list[Token], spans: Spans) -> bool:
    minute, second = spans.get("minute"), spans.get("second")
    if second:
        return bool(minute) or _skips_minutes(tokens, second)
    # `4.5h` is four hours and a half.
    return not minute or not (
        _skips_minutes(tokens, minute)
        or (len(minute) == 1 and tokens[minute[0] - 1].name in ".," and not is_spaced(tokens[minute[0]]))
    )


def is_something_else(tokens: list[Token], spans: Spans) -> bool:
    """Whether other text has these fields: the number `7.29E-07`, the id `I052893`, the two months `2018-03/05`,
    the Swedish week `v.10 2021`, the interval `2021-05-03/P3D`.

    In `Date(2021,2,14)` JavaScript counts months from 0, and other programs from 1.
    """
    text = "".join(" " * is_spaced(token) + token.text for token in tokens[1:])
    lettered = spans.get("month") == range(1, 2) and re.match(r"[A-Za-z]000|[Vv]\W*00?\W+0000", text)
    return bool(lettered or ("day" in spans and text == "0000-00/00") or _SOMETHING_ELSE.fullmatch(text))


def is_well_formed(tokens: list[Token], spans: Spans, order: str = "") -> bool:
    """Whether each field is of a possible form, and has those that it needs beside it."""
    if any(field in spans and needed not in spans for field, needed in _NEEDS.items()):
        return False
    if (
        ("period" in spans and "day" in spans)
        or ("circa" in spans and "hour" in spans)
        or ("hour" in spans and spans.keys().isdisjoint(("day", "unit")))
    ):
        return False
    for field, span in spans.items():
        first = tokens[span[0]]
        if field == "zone" or (field == "circa" and len(span) == 1 and first.name in _DOUBTS):
            continue
        # Only Chinese numerals spell a month's number. Any language spells a quarter's.
        counted = field == "month" and ("period" in spans or first.text >= "〇")
        kinds = (*_WORDS.get(field, ()), *("number", "count") * counted)
        if field in _WIDTHS and are_digits(tokens, span):
            if len(span) != 3 if (order, field) == ("YD", "day") else len(span) > _WIDTHS[field]:
                return False
        elif field == "weekday" and len(span) == 2 and first.word and tokens[span[-1]].text == "0":
            continue  # some languages number their weekdays: `Thứ 2`
        elif len(span) > 1 or not any(means(first, kind) for kind in kinds):
            return False
    return _is_clock(tokens, spans)


def overlap(spans: Spans) -> bool:
    return sum(map(len, spans.values())) != len(set().union(*spans.values()))


def _is_year(tokens: list[Token], order: str, spans: Spans) -> bool:
    year = spans["year"]
    if "era" in spans or tokens[year[0]].word:
        return True
    if len(year) == 1:  # Quicken's `4/19' 3`, and `4/19/3`
        return order in ("DMY", "MDY") and tokens[year[0] - 1].name in ("'", "/")
    return len(year) in (2, 4) or order == "YMD"


def fits(tokens: list[Token], order: str, spans: Spans) -> bool:
    """Whether the fields are the order's own, stand in that order, and are each of a possible form."""
    if order_of(spans) != {"YWD": "YMD", RELATIVE: ""}.get(order, order) or ("unit" in spans) != (order == RELATIVE):
        return False
    if overlap(spans) or not spans.keys().isdisjoint(LAST_FIELDS) or not is_well_formed(tokens, spans, order):
        return False
    return "year" not in spans or _is_year(tokens, order, spans)


@functools.cache
def _zone_cities() -> frozenset[str]:
    return frozenset(name.rpartition("/")[2].replace("_", "").lower() for name in iana_zones())


def _harmless_aside(tokens: list[Token], aside: list[int], spans: Spans) -> bool:
    """Whether a remark in brackets can be dropped: it does not change the date, and is not a second date."""
    digits = sum(tokens[index].text == "0" for index in aside)
    lone_word = len(aside) == 3 and len(tokens[aside[1]].text) > 1
    kinds = ["era"] * lone_word
    bounds = (tokens[index] for index in aside if means(tokens[index], "bound"))
    if len(aside) <= 4 and any(not is_idle(token) and not means(token, "circa") for token in bounds):
        return False  # `1920 (before)`
    if "hour" not in spans and any(tokens[index].name in _DOUBTS or means(tokens[index], "circa") for index in aside):
        return False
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


def _label(tokens: list[Token], spans: Spans) -> range:
    """The words up to a `:` or an `on`, unless one of them changes the date or is part of another."""
    label = range(1, label_end(tokens[: min(span.start for span in spans.values())]) + 1)
    for token in tokens[label.start : label.stop]:
        dated = len(token.text) > 3 and means(token, "month", COMMON)
        if dated or token.name in ("<", ">", "~") or (means(token, "bound") and not is_idle(token)):
            return range(0)
    return label


def _is_code(tokens: list[Token], spans: Spans) -> bool:
    """`v2020.04.03` and `A-2020-04-03` are a version and an id."""
    first = tokens[1]
    if len(first.text) > 1 or not first.text.isascii() or not first.word or len(tokens) < 3 or is_spaced(tokens[2]):
        return False
    return tokens[2].name not in (".", "'") and not any(
        1 in spans.get(field, ()) for field in ("era", "month", "period", "circa", "count")
    )


def _changes_a_number(tokens: list[Token], index: int, spans: Spans) -> bool:
    """Whether an unread word says that the digits beside it are not what they are read as."""
    token, year, month = tokens[index], spans.get("year", range(0)), spans.get("month", range(0))
    # In `H26/7/15` the letter is an era, though elsewhere it may be a unit.
    if 0 < len(year) < 4 and index + 1 == year[0] and tokens[index - 1].text != "0" and means(token, "era", COMMON):
        return True
    if "day" in spans or not year:
        return False
    # `1930s` is no single year.
    if index == year.stop and any(sense.value == "decade" for sense in senses_of(token, "period")):
        return "period" in spans or not month
    if token.text == "un":  # French for the first day, where `UN` is an unknown one
        return True
    if "period" in spans or (month and tokens[month[0]].word):
        return False
    # `W10 2021` is not October, nor `2021-B2` February.
    neighbour = month or year
    coded = (
        index + 1 == month.start and len(token.text) == 1 and token.text.isascii() and not is_spaced(tokens[index + 1])
    )
    return (coded and token.name != "m") or (
        index in (neighbour.start - 1, neighbour.stop) and means(token, "period", COMMON)
    )


def _hides_the_month(tokens: list[Token], spans: Spans) -> bool:
    """In `05-UNK-2017` the digits may be the day."""
    if "day" in spans or "month" not in spans or tokens[spans["month"][0]].word:
        return False
    return any(tokens[index].name == "?" or means(tokens[index], "gap") for index in date_span(spans))


def _spare_kinds(spans: Spans) -> tuple[str, ...]:
    """The kinds of word that may stand unread in this kind of date, besides the idle ones."""
    if "unit" in spans:
        return ("direction", "joiner", "circa")
    if not spans.keys().isdisjoint(LAST_FIELDS):
        return ("range", "joiner")
    return () if "day" in spans else ("gap", "joiner") if "period" in spans or "month" in spans else ("gap",)


def unread(tokens: list[Token], spans: Spans) -> tuple[list[int], Leftover]:
    """The tokens that are in no field, label or aside; and what those last two hold."""
    idle = set(range(1, len(tokens))).difference(*spans.values())
    dropped = Leftover.NOTHING
    for aside in asides_of(tokens):
        if idle.issuperset(aside):
            if not _harmless_aside(tokens, list(aside), spans):
                return [], Leftover.UNEXPLAINED
            idle.difference_update(aside)
            dropped = Leftover.ASIDE
    label = _label(tokens, spans)
    if not all(is_idle(tokens[index]) if tokens[index].word else not _is_symbol(tokens[index]) for index in label):
        known = all(is_idle(tokens[index]) for index in label if tokens[index].word)
        return sorted(idle.difference(label)), Leftover.ASIDE if known else Leftover.REMARK
    return sorted(idle), dropped


def leftovers(tokens: list[Token], spans: Spans) -> Leftover:
    if _is_code(tokens, spans) or _hides_the_month(tokens, spans):
        return Leftover.UNEXPLAINED
    idle, dropped = unread(tokens, spans)
    dates = [span for field, span in spans.items() if LAST_FIELDS.get(field, field) in (*DATE_FIELDS, "period")]
    inside = range(min((span.start for span in dates), default=0), max((span.stop for span in dates), default=0))
    for index in idle:
        token = tokens[index]
        if not token.word:
            if token.text == "0" or (_is_symbol(token) and index not in inside):
                return Leftover.UNEXPLAINED
            continue
        spare = is_idle(token) or any(means(token, kind) for kind in _spare_kinds(spans))
        if not spare or _changes_a_number(tokens, index, spans):
            return Leftover.UNEXPLAINED
        if dropped is Leftover.NOTHING and means(token, "label") and not means(token, "filler"):
            dropped = Leftover.ASIDE
    return dropped


def number_spans(tokens: list[Token]) -> tuple[range, range] | None:
    """The whole and the decimal digits, if the text is one bare number."""
    if not _WRAPPED.fullmatch("".join("0" if token.text == "0" else token.name for token in tokens[1:])):
        return None
    first = [token.text for token in tokens].index("0")
    whole = digits_from(tokens, first, len(tokens))
    after = [*tokens[whole.stop :], tokens[0], tokens[0]]
    if len(whole) > 19 or after[0].text == "0":
        return None
    if after[0].name not in (".", ","):
        return whole, range(0)
    decimals = digits_from(tokens, whole.stop + 1, len(tokens))
    thousands = after[0].name == "," and len(decimals) == 3
    return None if thousands or is_spaced(after[1]) or after[1 + len(decimals)].text == "0" else (whole, decimals)
