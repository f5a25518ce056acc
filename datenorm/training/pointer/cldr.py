"""Each CLDR locale's names and patterns, read out of Babel once."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from babel import Locale, localedata
from babel.dates import tokenize_pattern

from datenorm.training.pointer.phrasebook import UNITS
from datenorm.training.pointer.spellings import COMMON_LANGUAGES

_CONTEXTS = ("format", "stand-alone")
# CLDR's pattern letters, as the placeholders of `render`.
_PLACEHOLDERS = {"Y": "y", "L": "M", "c": "E", "e": "E", "K": "h", "k": "H", "b": "a", "v": "z"}
_DATE_SKELETONS = ("yMd", "yMEd", "yMMMd", "yMMMEd", "yMMMMd", "yMMMMEd", "yMMMMEEEEd", "GyMMMd", "GyMMMEd", "GyMd")
_TIME_SKELETONS = ("hm", "hms", "Hm", "Hms", "hmsv", "Hmv", "Bhm", "Bhms", "h", "Bh")
_RANGE_SKELETONS = ("y", "yM", "yMd", "yMMM", "yMMMM", "yMMMd", "yMMMMd", "yMMMEd")
_LONE_COUNTS = {"one": 1, "two": 2}


class Phrase(NamedTuple):
    text: str  # `{0}` stands for the number
    unit: str
    sign: int
    lone: int  # what it means if it has no number, or else 0


@dataclass(frozen=True)
class LocaleStyle:
    """How one locale writes dates. Patterns are templates such as `{d}. {MMMM} {y}`."""

    language: str
    months: dict[str, list[list[str]]]  # width, month: spellings
    weekdays: dict[str, list[list[str]]]
    am_pm: list[list[str]]
    day_periods: list[tuple[str, int]]  # a name, and the first of the twelve hours around it
    eras: list[list[str]]  # before and after the year 1
    zone_names: list[str]
    utc_names: list[str]
    gmt_format: str
    dates: list[str]
    months_only: list[str]
    yearless: list[str]
    times: list[str]
    joins: list[str]
    quarters: list[tuple[str, ...]]  # each set of four names
    quarter_dates: list[str]
    week_dates: list[str]
    ranges: list[str]  # the placeholders of the last end begin with `last_`
    phrases: list[Phrase]
    named_days: list[tuple[str, int]]  # a name, and its days from today
    durations: list[tuple[str, str]]  # a unit's name, and the unit

    @property
    def common(self) -> bool:
        return self.language in COMMON_LANGUAGES


def _template(pattern: object) -> str:
    parts = tokenize_pattern(getattr(pattern, "pattern", str(pattern)))
    return "".join(
        str(part) if kind == "chars" else "{" + _PLACEHOLDERS.get(part[0], part[0]) * int(part[1]) + "}"
        for kind, part in parts
    )


def _names(table: localedata.LocaleDataDict, widths: tuple[str, ...], key: object) -> list[str]:
    found = (table[context].get(width, {}).get(key) for context in _CONTEXTS if context in table for width in widths)
    return sorted({name for name in found if name})


def _day_periods(locale: Locale) -> list[tuple[str, int]]:
    periods = []
    for period, rules in sorted(locale.day_period_rules.get(None, {}).items()):
        rule = rules[0]
        first = rule.get("at", rule.get("from", 0)) // 3600
        length = (rule["before"] // 3600 - first) % 24 if "before" in rule else 1
        start = (first - max(12 - length, 0) // 2) % 24
        periods += [(name, start) for name in _names(locale.day_periods, ("wide", "abbreviated"), period)]
    return periods


def _ranges(locale: Locale) -> Iterator[str]:
    for skeleton in _RANGE_SKELETONS:
        for _, halves in sorted(locale.interval_formats.get(skeleton, {}).items()):
            if len(halves) == 2:
                yield _template(halves[0]) + _template(halves[1]).replace("{", "{last_")


def _phrases(locale: Locale) -> Iterator[Phrase]:
    # Babel has no public way to these patterns, only to the texts that they make.
    for name, forms in sorted(locale._data["date_fields"].items()):
        if (unit := name.partition("-")[0]) in (*UNITS, "quarter"):
            for side, sign in (("past", -1), ("future", 1)):
                for plural, text in sorted(forms.get(side, {}).items()):
                    count = 0 if "{0}" in text else _LONE_COUNTS.get(plural)
                    if count is not None and not re.match(r"\W*[-+−–]\s*\{0\}", text):  # `-3 d` is a difference
                        yield Phrase(text, unit, sign, count)


def _durations(locale: Locale) -> Iterator[tuple[str, str]]:
    for unit in UNITS:
        for width in ("long", "short"):
            for plural, text in locale._data["unit_patterns"].get(f"duration-{unit}", {}).get(width, {}).items():
                if plural != "per" and "{0}" in text:
                    yield text.replace("{0}", " ").strip(), unit


def _locale_style(name: str) -> LocaleStyle:
    locale = Locale.parse(name)
    skeletons = locale.datetime_skeletons

    def templates(*keys: str) -> list[str]:
        return [_template(skeletons[key]) for key in keys if key in skeletons]

    def long_names(zone: localedata.LocaleDataDict) -> list[str]:
        return [name for name in zone.get("long", {}).values() if "∅" not in name]

    widths = ("wide", "abbreviated")
    return LocaleStyle(
        language=locale.language,
        months={w: [_names(locale.months, (w,), month) for month in range(1, 13)] for w in widths},
        weekdays={w: [_names(locale.days, (w,), day) for day in range(7)] for w in (*widths, "short")},
        am_pm=[_names(locale.day_periods, (*widths, "narrow"), half) or [half.upper()] for half in ("am", "pm")],
        day_periods=_day_periods(locale),
        eras=[sorted({locale.eras[w][era] for w in widths if era in locale.eras[w]}) for era in (0, 1)],
        zone_names=sorted({name for zone in locale.meta_zones.values() for name in long_names(zone)}),
        utc_names=long_names(locale.time_zones.get("Etc/UTC", {})) + long_names(locale.meta_zones.get("GMT", {})),
        gmt_format=locale.zone_formats["gmt"],
        dates=[_template(p) for _, p in sorted(locale.date_formats.items())] * 2 + templates(*_DATE_SKELETONS),
        months_only=templates("yMMM", "yMMMM", "yM"),
        yearless=templates("MMMd", "MMMMd", "MMMEd", "Md", "MEd"),
        times=[_template(p) for _, p in sorted(locale.time_formats.items())] * 2 + templates(*_TIME_SKELETONS),
        joins=[
            str(join).replace("'", "").replace("{1}", "<date>").replace("{0}", "<time>")
            for _, join in sorted(locale.datetime_formats.items())
        ],
        quarters=sorted({tuple(locale.quarters[c][w][n] for n in (1, 2, 3, 4)) for c in _CONTEXTS for w in widths}),
        quarter_dates=templates("yQQQ", "yQQQQ"),
        week_dates=templates("yw"),
        ranges=list(_ranges(locale)),
        phrases=list(_phrases(locale)),
        named_days=sorted(
            (name, days) for days, name in locale._data["date_fields"].get("day", {}).get("relative", {}).items()
        ),
        durations=sorted(set(_durations(locale))),
    )


@functools.cache
def locale_styles() -> dict[str, list[LocaleStyle]]:
    """The locales of each language."""
    found: dict[str, list[LocaleStyle]] = {}
    for name in sorted(set(localedata.locale_identifiers()) - {"root"}):
        locale_style = _locale_style(name)
        if locale_style not in found.setdefault(locale_style.language, []):
            found[locale_style.language].append(locale_style)
    return found
