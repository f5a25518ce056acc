"""Ranges, whose ends share or shorten their parts, and approximate dates.

Digits are always day first here. The network sees no difference, and the other order is tried as a rival.
"""

import datetime as dt
import re
from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.periods import decade, period_iso
from datenorm.training.pointer.grammar.phrases import LAST, Draft, any_day, field, maybe, often, year_tail
from datenorm.training.pointer.phrasebook import CIRCA, RANGE_WORDS
from datenorm.training.pointer.spellings import listed

_CIRCA = listed(CIRCA)
_WORDS = {role: listed(line) for role, line in RANGE_WORDS.items()}
Ends = tuple[str, str]


def roughly(rng: Random, date: str) -> str:
    word = often(rng, "c", "ca", "circa", "abt", "about", "approx", *rng.sample(_CIRCA, 6))
    named, doubt = field("circa", word) + maybe(rng, 0.6 * (len(word) < 7), "."), field("circa", "?")
    gap = " " if date.startswith(("{MMM", "{spelled", "{roman")) or date[0] != "{" else often(rng, " ", " ", "")
    before = (named + gap + date,) * 6 + (f"[{named} {date}]", field("circa", "~") + date, doubt + date)
    after = (date + doubt, date + doubt, f"{date} {named}", f"{date} ({doubt})", f"[{date}{doubt}]")
    return rng.choice(
        (*before, *after, f"{date} ({named})", date + field("circa", "~"), f"{date} {doubt}", date + named)
    )


def _named_days(rng: Random) -> Ends:
    month, day = (
        often(rng, "{MMM}", "{MMMM}", "{MMM}."),
        often(rng, "{d}", "{d}", "{dd}", "{d}{th}", "{d}.", "{d}", "{spelled}"),
    )
    year, weekday = often(rng, "{y}", "{y}", "{y}", "{y}", "{yy}"), maybe(rng, 0.17, "{EEE} ", "{EEEE}, ", "{EEE}, ")
    style = rng.random()
    if style < 0.55:
        of, to_year = rng.choice(((" ", " "), (" ", " "), (" ", ", "), (" de ", " de "), (" of ", " "), (" ", " in ")))
        whole = f"{weekday}{day}{of}{month}{to_year}{year}"
        return rng.choice((weekday + day, weekday + day, f"{weekday}{day}{of}{month}", whole)), whole
    if style < 0.87:
        start, tail = f"{weekday}{month} {day}", often(rng, ", ", " ", ",") + "{y}"
        return rng.choice(
            ((start, weekday + day + tail),) * 2 + ((start, start + tail), (start + tail,) * 2, (day, start + tail))
        )
    whole = f"{{y}}{often(rng, ' ', '. ', ', ')}{month} {day}"
    return whole, rng.choice((day, f"{month} {day}", whole))


def _numeric_days(rng: Random) -> Ends:
    mark, (day, month) = often(rng, "/", ".", "-"), rng.choice((("{dd}", "{MM}"), ("{d}", "{M}"), ("{d}", "{MM}")))
    if rng.random() < 0.35:
        whole = mark.join(("{y}", month, day))
        return whole, rng.choice((whole, whole, day, month + mark + day))
    whole, dot = mark.join((day, month, often(rng, "{y}", "{y}", "{yy}"))), maybe(rng, 0.7 * (mark == "."), ".")
    if mark == "/" and rng.random() < 0.1:
        return "{M}/{d}", "{d}/{y}"
    return (whole if mark == "-" else rng.choice((whole, whole, day + dot, day + mark + month + dot))), whole


def _east_asian(rng: Random) -> Ends:
    whole = rng.choice((("{y}年", "{M}月", "{d}日"), ("{y}년 ", "{M}월 ", "{d}일"), ("{y}年", "{Mc}月", "{dc}日")))
    parts = whole[: rng.choice((3, 3, 2, 1))]
    first = "".join(parts).strip()
    return first[:-1] if rng.random() < 0.2 else first, "".join(parts[rng.randrange(len(parts)) :]).strip()


def _months(rng: Random) -> Ends:
    name = often(rng, "{MMM}", "{MMMM}", "{MMM}.")
    named, digits = (
        name + often(rng, " ", " ", " de ", ", ", " in ") + "{y}",
        often(rng, "{MM}/{y}", "{y}-{MM}", "{M}/{y}", "{MM}.{y}", "{y}.{MM}", "{y}/{MM}"),
    )
    pairs = ((name, named), (name, named), (named, named), (digits, digits), ("{y} " + name, name))
    return rng.choice((*pairs, ("{y}-{MM}", "{MM}"), (name + " '{yy}",) * 2))


def _any_whole(rng: Random) -> str:
    return often(
        rng,
        *("{y}", "{MMMM} {y}", "{d} {MMM} {y}", "{MMMM} {d}, {y}", "{y}-{MM}-{dd}", "{y}-{MM}", "{dd}/{MM}/{y}"),
        *("{y} {MMMM}", "{d}. {MMMM} {y}", "{dd}.{MM}.{y}", "{d}-{MMM}-{y}", "{MMMM} {d}{th} {y}", "{MMMM} de {y}"),
    )


def _years(rng: Random) -> Ends:
    return ("[{y}]", "[{y}]") if rng.random() < 0.06 else ("{y}", often(rng, "{y}", "{y}", "{yy}", "{y1}"))


def _any_two(rng: Random) -> Ends:
    return _any_whole(rng), _any_whole(rng)


def _as_last(template: str) -> str:
    return template.replace("{", "{" + LAST)


def _joined(rng: Random, first: str, last: str) -> str:
    iso = re.fullmatch(r"\{y\}(-\{MM\}(-\{dd\})?)?", first)
    shortened = first == "{y}" and last in ("{yy}", "{y1}")
    # A bare hyphen would make a month of `1903-05`, and one date of `2021-03-14-18`.
    hyphen = not shortened and ("-" not in first + last or first == last)
    marks = [*["-"] * (2 * hyphen), " - ", "–", " – ", "~", " ~ ", "- ", " -", " –", "—", "--", "..", "～"]
    marks = ["/"] * (3 * bool(iso and not shortened and "{MMM" not in last and "/" not in last)) + marks
    last, style = _as_last(last), rng.random()
    if first == "{y}-{MM}" and last == "{last_MM}":
        return first + often(rng, "/", "–", " ~ ") + last
    if style < 0.55 or shortened:
        return maybe(rng, 0.08, "from ", "de ", "between ", "entre ", "从") + first + often(rng, *marks) + last
    if style < 0.65:
        both = f"{first} {rng.choice(_WORDS['and'])} {last}"
        return often(rng, f"{rng.choice(_WORDS['between'])} {both}", f"{both} {rng.choice(_WORDS['closing'])}")
    to = often(rng, "to", "a", "bis", *rng.sample(_WORDS["to"], 5))
    opening = maybe(rng, 0.55, "from ", "de ", *(f"{word} " for word in rng.sample(_WORDS["from"], 4)))
    article, gap = maybe(rng, 0.08, "the ", "el ", "dem ", "le "), "" if "年" in first and to > "\u2e80" else " "
    return (
        f"{opening}{article}{first}{gap}{to}{gap}{article}{last}{maybe(rng, 0.1, ' ' + rng.choice(_WORDS['closing']))}"
    )


def _moments(rng: Random, template: str) -> tuple[dt.datetime, dt.datetime]:
    """Two days that differ in what both ends write, and agree in what they share."""
    template = template.replace("spelled", "d")
    both = [letter for letter in "yMd" if re.search(rf"\{{{letter}", template) and f"{{{LAST}{letter}" in template]
    years = (1950, 2035) if "yy}" in template and template.count("{") > 2 else (1700, 2030)
    while True:
        first = any_day(rng, *years)
        last = first + dt.timedelta(days=rng.randint(*{"y": (366, 3000), "M": (31, 250), "d": (1, 20)}[both[0]]))
        shared = {"y": 3 * ("y1}" in template), "M": 4, "d": 7}[both[0]]
        if first.isoformat()[:shared] == last.isoformat()[:shared]:
            return first, last


def _iso(moment: dt.datetime, end: str) -> str:
    return moment.isoformat()[: 10 if re.search(r"[{_](d|spelled)", end) else 7 if re.search(r"[{_]M", end) else 4]


def _of_periods(rng: Random) -> Draft:
    year = rng.choice([each for each in range(1710, 2010, 10) if each % 100 and (each + 20) % 100])
    if rng.random() < 0.5:
        first, last = decade(rng, year, plain=True), decade(rng, year + 20, plain=True)
        first = first if rng.random() < 0.8 else Draft("{y}", iso=str(year))
        moments = dt.datetime(year, 1, 1), dt.datetime(year + 20, 1, 1)
        return Draft(_joined(rng, first.template, last.template), moments=moments, iso=f"{first.iso}/{last.iso}")
    grain, letter, most = rng.choice((("quarter", "Q", 4), ("quarter", "Q", 4), ("week", "KW ", 52), ("week", "W", 52)))
    numbers = sorted(rng.sample(range(1, most + 1), 2))
    a, b = (field("period", letter.strip()) + " " * (letter == "KW ") + field("month", n) for n in numbers)
    ends = (
        (a, b + " {y}"),
        (a + " {y}", b + " {y}"),
        ("{y} " + a, b),
        ("{y}-" + a, "{y}-" + b),
        ("{y}" + a, "{y}" + b),
    )
    template = _joined(rng, *rng.choice((*ends, (a, field("month", numbers[1]) + " {y}"))))
    iso = "/".join(period_iso(year, grain, number) for number in numbers)
    return Draft(template, moments=(dt.datetime(year, 1, 1),) * 2, iso=iso)


def _from_cldr(rng: Random, style: LocaleStyle) -> str | None:
    template = rng.choice(style.ranges)
    month_first = re.search(r"\{MM?\}[^\w{]*\{d", template) and not template.startswith("{y}")
    return None if month_first or "G}" in template or template.count("y}") == 0 else template


def _rough_years(rng: Random) -> str:
    word = field("circa", often(rng, "c", "ca", "circa", rng.choice(_CIRCA))) + often(rng, ". ", ".", " ") + "{y}"
    doubted, tilde = ("{y}" + field("circa", mark) for mark in "?~")
    style = rng.random()
    if style < 0.1:  # as datenorm itself writes them
        return "/".join(rng.choice(((tilde, _as_last("{y}")), ("{y}", _as_last(tilde)), (tilde, _as_last(tilde)))))
    if style < 0.45:
        return often(rng, word, doubted) + often(rng, "–", " – ", " - ") + _as_last(often(rng, "{yy}", "{y1}"))
    ends = ((word, "{y}"), (word, "{y}"), (doubted, "{y}"), ("{y}", word), (word, word), ("{y}", doubted))
    return _joined(rng, *rng.choice(ends))


def date_range(rng: Random, style: LocaleStyle) -> Draft:
    kind = rng.random()
    if kind < 0.07:
        return _of_periods(rng)
    if kind < 0.14:
        return _finished(rng, _rough_years(rng), None)
    if kind < 0.32 and (template := _from_cldr(rng, style)):
        return _finished(rng, template, style.language)
    make = rng.choice((*[_named_days] * 5, *[_numeric_days] * 3, *[_years, _months, _any_two] * 2, _east_asian))
    first, last = make(rng)
    tail = year_tail(rng).replace("{G}", "") if last.endswith("{y}") else ""
    return _finished(rng, _joined(rng, first, last) + tail, None)


def _finished(rng: Random, template: str, language: str | None) -> Draft:
    moments, cut = _moments(rng, template), template.index("{" + LAST)
    ends = zip(moments, (template[:cut], template[cut:]), strict=True)
    iso = "/".join(_iso(moment, end) + "~" * ("circa=" in end) for moment, end in ends)
    return Draft(template, language=language, moments=moments, iso=iso)
