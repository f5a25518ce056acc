"""Texts that look like one date and are not. Their digits are mostly accounted for, so only the network can tell."""

from random import Random

from faker import Faker

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import (
    clock,
    maybe,
    named_date,
    numeric_date,
    often,
    zone,
)

_FAKES = (
    *("phone_number", "ssn", "ipv4", "zipcode_plus4", "license_plate", "pricetag", "isbn10", "isbn13", "latitude"),
    *("mac_address", "street_address", "swift", "ein"),
)


def _several(rng: Random) -> str:
    """More than one date or time, but no range of dates."""
    dash, too = often(rng, "-", " - ", "–", " – ", " ~ ", " to "), often(rng, " & ", ", ", "+", "; ", " / ", " and ")
    name = often(rng, "{MMM}", "{MMMM}")
    date = often(rng, numeric_date(rng), named_date(rng), "{y}-{MM}-{dd}")
    hours = often(
        rng,
        *("{HH}:{mm}<>{HH}:{mm}", "{h}<>{h}{a}", "{h}:{mm} {a}<>{h}:{mm} {a}", "{H}h<>{H}h"),
        *("{HH}:{mm}:{ss}<>{HH}:{mm}:{ss}", "{h}{a}<>{h}{a}"),
    )
    return rng.choice(
        (
            f"{{d}}{too}{{d}} {name} {{y}}",
            f"{name} {{d}}{too}{{d}}, {{y}}",
            f"{name}{too}{name} {{y}}",
            f"{date}{too}{date}",
            f"{{y}}{too}{{y}}",
            f"{{d}}{dash}{{d}} {name}",
            f"{name} {{d}}{dash}{often(rng, '{d}', name + ' {d}')}",
            f"{{d}} {name}{dash}{{d}} {name}",
            f"{{dd}}.{{MM}}{dash}{{dd}}.{{MM}}",
            f"{date} {hours.replace('<>', dash)}",
            f"{date} {hours.replace('<>', dash)}",
            f"{date} {{HH}}:{{mm}}{dash}{date} {{HH}}:{{mm}}",
            f"{named_date(rng).replace('{yy}', '{y}')}{dash}",
            f"{{y}}{dash}",
        )
    )


def _fragment(rng: Random, locale_style: LocaleStyle) -> str:
    """A part of a date, a length of time, or a code with a date's letters."""
    duration = rng.choice(locale_style.durations or [("days", "")])[0]
    return rng.choice(
        (
            *("{EEEE} {y}", "{y} {HH}:{mm}", "{MMM} {y} {HH}:{mm}", "{d}{th} {y}", "{EEE} {d} {y}", "{y} {a}"),
            *("{spelled} {y}", "{y} {z}", "to {y}", "{spelled}", "{roman} {d}", "{y}年{u}", "{y} ({y})"),
            *("{EEE} {d}{th}", "{M}/{d}", "{dd}/{MM}", "{MM}-{dd}", "Q{u}", "W{ww}", "{dd}W{yy}", "{dd}-UNK-{y}"),
            *("{MM}/XX/{y}", "{MM}/??/{y}", "{y}-XX-{dd}", "{u}.{dd}E-{MM}", "{u}.{yy}e+{MM}", "Date({y},{M},{d})"),
            *("new Date({y}, {M}, {d})", f"{rng.choice('ADIMPRVX')}{{MM}}{{dd}}{{yy}}", "v{y}.{MM}.{dd}", "{yy}s"),
            *(f"{{d}} {duration}", f"{{d}} {duration}", f"{{spelled}} {duration}", "from {y}", "before {d} {MMM} {y}"),
        )
    )


def _digits(rng: Random) -> str:
    """Short groups of digits, as in versions, scores, sizes and codes."""

    def group(*widths: int) -> str:
        return "".join(rng.choices("0123456789", k=rng.choice(widths)))

    mark = rng.choice("-./_ :,")
    return rng.choice(
        (
            mark.replace("/", ".").join((group(1, 2), group(1, 2), group(1))),
            mark.join((group(1, 2, 3), group(1, 2, 3))),
            mark.join((group(1, 2, 3, 4, 5), group(3, 4, 5, 6), group(1, 2, 3, 4))),
            mark.join((group(5, 6, 7), group(1, 2, 4))),
            mark.join((group(1, 2), group(1, 2), group(3, 5, 6))),
            mark.join((group(3), group(2), group(4))),
            ".".join(group(1, 2, 2, 3) for _ in range(4)),
            ".".join((group(1, 2), group(1, 2), group(4), group(1, 2, 3, 4))),
            mark.join(group(2) for _ in range(rng.choice((4, 5)))),
            group(1, 2, 3, 5, 9, 11, 13, 15, 16, 18, 19),
            group(1, 3, 4, 5, 6, 9, 10) + rng.choice(".,") + group(3, 4, 5, 6),
            group(1, 2, 3) + "," + group(3) + maybe(rng, 0.5, "." + group(2)),
            rng.choice("-+#$€<>vV") + mark.join(group(1, 2, 4) for _ in range(rng.randint(1, 3))),
            group(1, 2, 3, 4)
            + maybe(rng, 0.5, " ")
            + rng.choice(("%", "°", "m", "M", "h", "g", "+", "th", "min", "A", "d")),
            f"{group(4)}-{group(2)}-{group(2)}{rng.choice('-_.#/')}{group(1, 3, 5)}",
            f"{group(8)}{rng.choice('-_.#/')}{group(1, 2, 3, 5)}",
        )
    )


def lookalike(rng: Random, locale_style: LocaleStyle, faker: Faker) -> str:
    kind = rng.random()
    if kind < 0.27:
        return _several(rng)
    if kind < 0.4:
        time = often(rng, clock(rng), rng.choice(locale_style.times), "{mm}:{ss}.{S}")
        return maybe(rng, 0.15, "{EEE} ") + time + maybe(rng, 0.25, zone(rng))
    if kind < 0.6:
        return _fragment(rng, locale_style)
    if kind < 0.92:
        return _digits(rng)
    fake = str(getattr(faker, rng.choice(_FAKES))())
    return fake if any(not char.isdigit() for char in fake) else "{MM}/{yy}"  # bare numbers are for the column to judge
