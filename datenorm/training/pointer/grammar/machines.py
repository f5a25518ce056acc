"""What databases, logs and protocols write."""

from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import (
    Draft,
    maybe,
    often,
    zone,
)


def machine(rng: Random, _locale_style: LocaleStyle) -> Draft:
    fraction = maybe(rng, 0.4, ".{S}", ".{S}", ",{S}", ":{SSS}")
    place = maybe(rng, 0.55, "{Z}", "{zulu}", " {Z}", " {z}", "{Z+name}", " {Z+name}", zone(rng), " {Z+Z}")
    hms = "{HH}:{mm}:{ss}"
    compact = often(
        rng, "{y}{MM}{dd}", "{y}{MM}{dd}", "{dd}{MM}{y}", "{MM}{dd}{y}", "{yy}{MM}{dd}", "{dd}{MM}{yy}", "{MM}{dd}{yy}"
    )
    tight = often(rng, "{HH}{mm}{ss}" + fraction, "{HH}{mm}", hms + fraction, "{HH}:{mm}")
    mark = often(rng, "-", ".", "_", "/", " ")
    iso = often(
        rng,
        "{y}-{MM}-{dd}",
        "{y}/{MM}/{dd}",
        "{y}.{MM}.{dd}",
        "{y}_{MM}_{dd}",
        "{dd}-{MM}-{y}",
        "{dd}.{MM}.{y}",
        "{MM}/{dd}/{y}",
    )
    inner = often(rng, hms, "{HH}:{mm}", hms + fraction, "{h}:{mm}:{ss} {a}", "{h}:{mm}{a}")
    oracle = often(rng, "{dd}-{MMM}-{yy}", "{dd}-{MMM}-{y}", "{dd}/{MM}/{yy}", "{dd}.{MM}.{yy}")
    head = maybe(rng, 0.75, "{EEE} ", "{EEE}, ", "{EEEE} ") + often(
        rng, "{MMM} {d}", "{MMM} {dd}", "{d} {MMM}", "{MMMM} {d},"
    )
    templates = (
        # ISO 8601 and its neighbours
        "{y}-{MM}-{dd}" + often(rng, "T", " ") + hms + fraction + place,
        "{y}-{MM}-{dd}" + often(rng, "T", " ", " T ", "t") + often(rng, hms + fraction, "{HH}:{mm}:{ss}.{S}") + place,
        "{y}-{MM}-{dd}T" + often(rng, "{HH}:{mm}", "{HH}", "{HH}{mm}{ss}", "{HH}{mm}", "{H}:{m}:{s}") + place,
        "{y}-{MM}-{dd}" + maybe(rng, 0.6, "{zulu}", "{Z+}", " {z}", " {HH}", " {HH}{mm}", " {HH}{mm}{ss}", " {Z}"),
        # Compact digits
        compact + maybe(rng, 0.1 * compact.startswith("{y}"), ".{zero}"),
        compact
        + ("T" if "{yy}" in compact and tight == "{HH}{mm}" else often(rng, "T", " ", "_", "-", "T"))
        + tight
        + place * (tight != "{HH}:{mm}"),
        often(rng, "{y}{MM}{dd}", "{y}{MM}{dd}", "{y}{MM}{dd}", "{dd}{MM}{y}", "{MM}{dd}{y}")
        + often(rng, "{HH}{mm}{ss}" + fraction + place, "{HH}{mm}{ss}", "{HH}{mm}", "{HH}{mm}{ss}{SSS}", "{HH}"),
        often(
            rng,
            "{yy}{MM}{dd}{HH}{mm}{ss}{zulu}",
            "{y}{MM}{dd}T{HH}",
            "{d}{MM}{y}",
            "{M}{dd}{y}",
            "{y}{MM}",
            "{y}{DDD}",
            "{MM}{y}",
        ),
        # DB2, and names of files
        iso
        + often(rng, "-", "_", " ", "T")
        + mark.join(("{HH}", "{mm}", "{ss}"))
        + maybe(rng, 0.4, ".{S}", "{zulu}", mark + "{SSS}"),
        often(rng, "{y}-{MM}-{dd}", "{y}_{MM}_{dd}")
        + often(rng, "_{HH}-{mm}", "-{HH}-{mm}", "_{HH}_{mm}", "_{HH}{mm}", "_{HH}{mm}{ss}", "-{HH}{mm}{ss}"),
        # Weeks, and days of the year
        often(rng, "{y}-W{ww}-{u}", "{y}W{ww}{u}", "{y}-{DDD}", "{y}-{DDD}")
        + maybe(rng, 0.3, "T" + hms + place, "T{HH}:{mm}", " " + hms),
        # Oracle, then SAS
        oracle
        + often(rng, " {hh}.{mm}.{ss}.{S} {a}", " {HH}.{mm}.{ss}" + fraction, " {hh}.{mm}.{ss} {a}", " " + hms)
        + maybe(rng, 0.3, " {Z}", " {iana}"),
        often(rng, "{dd}{MMM}{y}", "{dd}{MMM}{yy}")
        + maybe(rng, 0.7, ":" + hms + fraction, ":{HH}:{mm}", " " + hms, " {HH}{mm}"),
        # Python's own way to show one
        often(
            rng,
            "datetime.date({y}, {M}, {d})",
            "datetime.datetime({y}, {M}, {d}, {H}, {m}" + maybe(rng, 0.6, ", {s}") + ")",
        ),
        # Web logs, ctime and JavaScript
        "{dd}/{MMM}/{y}" + often(rng, ":", " ") + hms + fraction + maybe(rng, 0.8, " {Z}", " {z}"),
        head
        + " "
        + inner
        + maybe(rng, 0.55, " {z}", " {Z}", " {gmt}", " {Z+name}", " {iana}")
        + " {y}"
        + maybe(rng, 0.15, " {Z}", " {z}"),
        head + " {y} " + hms + maybe(rng, 0.9, " {Z+name}", " {gmt}", " {Z}", " {z}"),
        # Mail and HTTP
        maybe(rng, 0.8, "{EEE}, ", "{EEEE}, ")
        + often(rng, "{dd} {MMM} {y}", "{d} {MMM} {y}", "{dd}-{MMM}-{yy}", "{dd} {MMM} {yy}", "{dd}-{MMM}-{y}")
        + " "
        + often(rng, hms, "{HH}:{mm}", "{H}:{m}:{s}")
        + often(rng, " {Z}", " {z}", " {Z+name}", " {Z+Z}"),
        maybe(rng, 0.5, "{EEE} ")
        + often(
            rng, "{y} " + hms + " {z} {d} {MMM}", "{y} {MMM} {d} " + hms + " {z}", hms + " {z} {EEE} {MMM} {d} {y}"
        ),
    )
    return Draft(rng.choice(templates))
