"""The families of layouts, and how much of the data each one makes."""

from collections.abc import Callable
from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.machines import machine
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
from datenorm.training.pointer.grammar.regions import east_asian, other_calendar, vietnamese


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
    gap, slash = rng.choice(("??", "XX", "xx", "--", "__", "?", "**")), rng.choice("/.-")
    holes = ([gap, gap, "{y}"], [gap, "{MM}", "{y}"], ["{y}", gap, gap], ["{y}", "{MM}", gap], [gap, name, "{y}"])
    groups = (
        named,
        named,
        named,
        digits,
        digits,
        rare,
        years,
        [slash.join(parts) for parts in holes],
        locale_style.months_only,
    )
    return Draft(rng.choice(rng.choice(groups) or named))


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


Family = Callable[[Random, LocaleStyle], Draft]
# Each family with its share of the rows.
FAMILIES: dict[str, tuple[Family, float]] = {
    "cldr": (cldr, 25),
    "numeric": (lambda rng, _: Draft(written(rng, numeric_date(rng))), 15),
    "named": (lambda rng, _: Draft(written(rng, named_date(rng))), 22),
    "machine": (machine, 12),
    "coarse": (coarse, 4),
    "east_asian": (east_asian, 5),
    "other_calendar": (other_calendar, 2.5),
    "vietnamese": (vietnamese, 1),
}
