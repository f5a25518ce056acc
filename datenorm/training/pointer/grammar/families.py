"""The families of layouts, and how much of the data each one makes."""

from collections.abc import Callable
from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.machines import machine
from datenorm.training.pointer.grammar.periods import decade, period
from datenorm.training.pointer.grammar.phrases import (
    FILLERS,
    YEAR_UNITS,
    Draft,
    maybe,
    named_date,
    numeric_date,
    often,
    with_time,
    written,
    year_tail,
)
from datenorm.training.pointer.grammar.ranges import date_range, roughly
from datenorm.training.pointer.grammar.regions import east_asian, other_calendar, vietnamese
from datenorm.training.pointer.grammar.relative import relative, yearless
from datenorm.training.pointer.numerals import DAY_LANGUAGES
from datenorm.training.pointer.phrasebook import GAPS
from datenorm.training.pointer.spellings import listed


def coarse(rng: Random, locale_style: LocaleStyle) -> Draft:
    """A month or a year."""
    name = often(rng, "{MMM}", "{MMMM}", "{MMM}.")
    mark = often(rng, " ", "-", ", ", "/", ".", "", " de ", " of ", "_", " - ", ",")
    named = (
        name + mark + "{y}" + year_tail(rng),
        "{y}" + mark + name,
        name + often(rng, "-", " ", " '", "/", "'", "", ".") + "{yy}",
    )
    digits = (
        "{y}-{MM}",
        "{MM}/{y}",
        "{y}/{MM}",
        "{M}/{y}",
        "{MM}-{y}",
        "{MM}.{y}",
        "{y}.{MM}",
        "{y}/{M}",
        "{y}-{M}",
        "{M}-{y}",
    )
    rare = (
        "{yy}-{MMM}",
        "{y}M{MM}",
        "{y}年{M}月",
        "{y}년 {M}월",
        "tháng {M} năm {y}",
        "tháng {M}/{y}",
        "{roman}.{y}",
        "{roman} {y}",
        "{y}. {MM}.",
        "{y}m{M}",
        "{y}-M{MM}",
        "{y}_{MM}",
        "{yc}年{Mc}月",
        "{y}年{MM}月份",
        "{MM} / {y}",
        "{MM}, {y}",
        "{y} {MM}",
        "{MM} {y}",
    )
    years = (
        "{y}",
        "{y}年",
        "{y} {G}",
        "{y} г.",
        "{y}년",
        "год {y}",
        "{y}.",
        "{y}.{zero}",
        "{G} {y}",
        "năm {y}",
        "{yc}年",
        "{y} " + rng.choice([unit for unit in YEAR_UNITS if len(unit) > 1]),
    )
    groups = (
        named,
        named,
        named,
        digits,
        digits,
        rare,
        years,
        locale_style.months_only,
    )
    template = rng.choice(rng.choice(groups) or named)
    return Draft(maybe(rng, 0.15 * template.startswith("{MMM"), "in ", "en ", f"{rng.choice(FILLERS)} ") + template)


def unknown_parts(rng: Random, _locale_style: LocaleStyle) -> Draft:
    """A month or a year, with a mark in place of each field that is not known."""
    gap = rng.choice(("??", "XX", "xx", "--", "__", "?", "**", *(word.upper() for word in listed(GAPS))))
    second = rng.choice((gap, "UNK", "XXX")) if gap.isalpha() else gap
    if rng.random() < 0.15:
        return Draft(often(rng, "UN{MMM}{y}", "UK{MMM}{y}", "UNUNK{y}"), language="en")
    holes = (
        *([gap, "{MMM}", "{y}"], [gap, second, "{y}"], [gap, "{MMM}", "{y}"], [gap, "{MM}", "{y}"]),
        *(["{y}", second, gap], ["{y}", "{MM}", gap], ["{MMM}", gap, "{y}"], [gap, "{y}"], ["{y}", "{MMM}", gap]),
    )
    return Draft(rng.choice("/.- " if gap.isalpha() else "/.-").join(rng.choice(holes)))


def cldr(rng: Random, locale_style: LocaleStyle) -> Draft:
    date = rng.choice(locale_style.dates)
    if rng.random() < 0.45:
        return Draft(date)
    if rng.random() < 0.15:
        return Draft(with_time(rng, date))
    # Babel lacks CLDR's `at` joins, so any filler may stand for one.
    join = (
        rng.choice(locale_style.joins)
        if rng.random() < 0.75
        else f"<date>{maybe(rng, 0.2, ',')} {rng.choice(FILLERS)} <time>"
    )
    return Draft(join.replace("<date>", date).replace("<time>", rng.choice(locale_style.times)))


def spelled_day(rng: Random, _locale_style: LocaleStyle) -> Draft:
    lead = maybe(rng, 0.3, "le ", "am ", "el ", "den ", "il ", "dnia ", "a ", "{EEEE}, ", "{EEEE} ")
    of = often(rng, " ", " ", " de ")
    date = f"{lead}{{spelled}}{of}{{MMMM}}{of}{{y}}{year_tail(rng)}"
    return Draft(with_time(rng, date) if rng.random() < 0.15 else date, language=rng.choice(DAY_LANGUAGES))


def approximate(rng: Random, _locale_style: LocaleStyle) -> Draft:
    kind = rng.random()
    if kind < 0.12:
        draft = decade(rng)
    elif kind < 0.55:
        draft = Draft(often(rng, "{y}", "{y}", "{y}", "{y}-{MM}", "{y}年", "{y} г.", "{y}-{M}", "{y}/{MM}"))
    else:
        draft = Draft(often(rng, named_date(rng), "{MMM} {y}", "{dd} {MMM} {y}", "{y}-{MM}-{dd}", numeric_date(rng)))
    return draft._replace(template=roughly(rng, draft.template), iso=draft.iso and draft.iso + "~")


Drafter = Callable[[Random, LocaleStyle], Draft]
# Each family with its share of the rows.
FAMILIES: dict[str, tuple[Drafter, float]] = {
    "cldr": (cldr, 25),
    "numeric": (lambda rng, _: Draft(written(rng, numeric_date(rng))), 15),
    "named": (lambda rng, _: Draft(written(rng, named_date(rng))), 22),
    "machine": (machine, 12),
    "coarse": (coarse, 4),
    "unknown_parts": (unknown_parts, 1),
    "spelled_day": (spelled_day, 1.5),
    "period": (period, 6),
    "range": (date_range, 11),
    "approximate": (approximate, 2),
    "relative": (relative, 7),
    "yearless": (yearless, 6),
    "east_asian": (east_asian, 5),
    "other_calendar": (other_calendar, 2.5),
    "vietnamese": (vietnamese, 1),
}
