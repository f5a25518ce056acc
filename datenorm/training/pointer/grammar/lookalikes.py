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
    with_time,
    with_weekday,
    zone,
)

_FAKES = (
    *("phone_number", "ssn", "ipv4", "zipcode_plus4", "license_plate", "pricetag", "isbn10", "isbn13", "latitude"),
    *("mac_address", "street_address", "swift", "ein"),
)


def _range(rng: Random) -> str:
    to = often(rng, "-", " - ", "–", " – ", "/", " & ", ", ", " a ", " ~ ", " to ", "+", " al ")
    dash = often(rng, "-", " - ", "–", " – ", " ~ ")
    name, year = often(rng, "{MMM}", "{MMMM}"), often(rng, "{y}", "{y}", "{yy}")
    date = often(rng, numeric_date(rng), named_date(rng), "{y}-{MM}-{dd}")
    mark = rng.choice("./")
    hours = often(
        rng,
        "{HH}:{mm}<>{HH}:{mm}",
        "{h}<>{h}{a}",
        "{h}:{mm} {a}<>{h}:{mm} {a}",
        "{H}h<>{H}h",
        "{HH}:{mm}:{ss}<>{HH}:{mm}:{ss}",
        "{h}{a}<>{h}{a}",
    )
    return rng.choice(
        (
            f"{{d}}{to}{{d}} {name} {year}",
            f"{{d}}{{th}}{to}{{d}}{{th}} {name} {year}",
            f"{{d}}.{dash}{{d}}. {name} {year}",
            f"{name} {{d}}{to}{{d}}{often(rng, ', ', ' ')}{{y}}",
            f"{name} {{d}}{dash}{{dd}}",
            f"{{d}}{dash}{{d}} {name}",
            f"{{d}} {name}{dash}{{d}} {name} {year}",
            f"{name}{to}{name} {year}",
            f"{name} {{y}}{dash}{often(rng, '{y}', name + ' {y}')}",
            f"{{dd}}{dash}{{dd}}{mark}{{MM}}{mark}{year}",
            f"{{dd}}{mark}{{MM}}{dash}{{dd}}{mark}{{MM}}{maybe(rng, 0.7, mark + year)}",
            f"{{MM}}/{{dd}}{dash}{{dd}}/{{yy}}",
            f"{{y}}{to}{{y}}",
            f"{date}{to}{date}",
            f"{date} {hours.replace('<>', dash)}",
            f"{{y}}{mark}{{MM}}{mark}{{dd}}{dash}{often(rng, '{dd}', '{MM}' + mark + '{dd}')}",
            f"{{y}}-{{MM}}-{{dd}}/{often(rng, '{dd}', '{MM}-{dd}')}",
            f"{{y}}年{{M}}月{{d}}{maybe(rng, 0.5, '日')}{dash}{{d}}日",
            f"{named_date(rng).replace('{yy}', '{y}')}{dash}",
            f"{{y}}{dash}",
        )
    )


def _yearless(rng: Random, locale_style: LocaleStyle) -> str:
    name = often(rng, "{MMM}", "{MMMM}")
    date = rng.choice(
        (
            f"{{d}} {name}",
            f"{name} {{d}}{{th}}",
            f"{{d}}{{th}} of {name}",
            f"{{d}}. {name}",
            f"{name} {{d}}",
            f"{{d}}-{name}",
            f"{{d}} de {name}",
            "{M}/{d}",
            "{dd}/{MM}",
            "{dd}.{MM}.",
            "{MM}-{dd}",
            "{M}月{d}日",
            "{M}월 {d}일",
            "--{MM}-{dd}",
            f"{name} {{spelled}}",
            rng.choice(locale_style.yearless or ["{d}/{M}"]),
        )
    )
    date = with_weekday(rng, date) if rng.random() < 0.3 else date
    return with_time(rng, date) if rng.random() < 0.55 else date


def _digits(rng: Random) -> str:
    """Short groups of digits, as in versions, scores, sizes and codes."""

    def group(*widths: int) -> str:
        return "".join(rng.choices("0123456789", k=rng.choice(widths)))

    mark = rng.choice("-./_ :,")
    return rng.choice(
        (
            mark.join((group(1, 2), group(1, 2), group(1))),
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
            rng.choice("-+#$€<>~vVQ") + mark.join(group(1, 2, 4) for _ in range(rng.randint(1, 3))),
            group(1, 2, 3, 4)
            + maybe(rng, 0.5, " ")
            + rng.choice(("%", "°", "s", "m", "M", "h", "g", "?", "+", "th", "min", "'s", "A", "d")),
            f"{group(4)}-{group(2)}-{group(2)}{rng.choice('-_.#/')}{group(1, 3, 5)}",
            f"{group(8)}{rng.choice('-_.#/')}{group(1, 2, 3, 5)}",
        )
    )


def lookalike(rng: Random, locale_style: LocaleStyle, faker: Faker) -> str:
    kind = rng.random()
    if kind < 0.33:
        return _range(rng)
    if kind < 0.56:
        return _yearless(rng, locale_style)
    if kind < 0.65:
        time = often(rng, clock(rng), rng.choice(locale_style.times), "{mm}:{ss}.{S}")
        return maybe(rng, 0.15, "{EEE} ") + time + maybe(rng, 0.25, zone(rng))
    if kind < 0.72:
        periods = (
            "{y}-W{ww}",
            "{y}W{ww}",
            "W{ww} {y}",
            "{y}-Q{u}",
            "Q{u} {y}",
            "{y}Q{u}",
            "{y} H{u}",
            "{y}-S{u}",
            "T{u} {y}",
            "{u}T{y}",
        )
        loose = (
            "{EEEE} {y}",
            "{y}s",
            "{y}?",
            "{MMMM} {y}?",
            "{y} {HH}:{mm}",
            "{MMM} {y} {HH}:{mm}",
            "{d}{th} {y}",
            "{EEE} {d} {y}",
            "{y} {a}",
            "{spelled} {y}",
            "{y} {z}",
            "c. {y}",
            "to {y}",
            "{spelled}",
            "{roman} {d}",
            "{y}年{u}",
            "{y} ({y})",
            "{EEE} {d}{th}",
        )
        return rng.choice(periods + loose)
    if kind < 0.94:
        return _digits(rng)
    fake = str(getattr(faker, rng.choice(_FAKES))())
    return fake if any(not char.isdigit() for char in fake) else "{MM}/{yy}"  # bare numbers are for the column to judge
