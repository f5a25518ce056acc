"""What people and machines write, as templates such as `{d} {MMM} {y}`. `render` lists the placeholders."""

import re
from collections.abc import Callable
from random import Random
from typing import NamedTuple

from datenorm.training.pointer.cldr import Dialect
from datenorm.training.pointer.spellings import PLAIN_WORDS, listed


class Draft(NamedTuple):
    template: str
    calendar: str = "gregorian"
    language: str | None = None  # when the template is written in one


def often(rng: Random, *choices: str) -> str:
    """One of the choices: the earlier, the likelier."""
    return choices[int(len(choices) * rng.random() ** 2.2)]


def maybe(rng: Random, share: float, *choices: str) -> str:
    return often(rng, *choices) if rng.random() < share else ""


_FILLERS = listed(PLAIN_WORDS["filler"])
_YEAR_UNITS = listed(PLAIN_WORDS["year_unit"])
_ORDINALS = listed(PLAIN_WORDS["ordinal"])


def _year_tail(rng: Random) -> str:
    unit = maybe(rng, 0.05, " г.", " r.", "г.", "r.", " года", " " + rng.choice(_YEAR_UNITS))
    return unit or maybe(rng, 0.025, " {G}", ".", "{G}", f"-{rng.choice(_ORDINALS)} {rng.choice(_YEAR_UNITS)}")


def numeric_date(rng: Random) -> str:
    year = often(rng, "{y}", "{y}", "{yy}")
    day, month = ("{dd}", "{MM}") if rng.random() < 0.55 else (often(rng, "{d}", "{dd}"), often(rng, "{M}", "{MM}"))
    marks = ("/", "-", ".", "/", "-", ".", " ", ". ", "_", " / ", " - ", "\\", "|", "–", "·")
    first = second = often(rng, *marks)
    if year == "{y}" and rng.random() < 0.12:  # a slip of the hand, or a rare mark
        first, second = rng.choice([(first, first * 2), (first * 2, first), (first, first + " "), (first + " ", first)])
        other = rng.choice("/-., #")
        first, second = rng.choice([(first, second), (first[0], other), (other, other), (first[0], ", ")])
    order = often(rng, "DMY", "YMD", "MDY", "YMD")
    if year == "{yy}" and first[0] not in "/-.":  # with a rare mark, short fields are too like an id
        day, month = "{dd}", "{MM}"
    if order == "YMD":
        if year == "{y}" and month == "{MM}" and day == "{dd}" and rng.random() < 0.04:
            first = second = ":"
        return year + first + month + second + day + maybe(rng, 0.6 * ("." in first), ".")
    if rng.random() < 0.02:
        day += "{th}"
    if year == "{yy}" and rng.random() < 0.04:
        second = often(rng, second + "'", "'", " '")
    a, b = (day, month) if order == "DMY" else (month, day)
    return a + first + b + second + year + (maybe(rng, 0.3 * ("." in first), ".") or _year_tail(rng))


def named_date(rng: Random) -> str:
    month = often(rng, "{MMM}", "{MMMM}", "{MMMM}", "{MMM}.") if rng.random() < 0.96 else "{roman}"
    year = often(rng, "{y}", "{y}", "{y}", "{yy}", "{yy}", "'{yy}")
    day = often(rng, "{d}", "{dd}", "{d}", "{d}{th}", "{dd}", "{d}.", "{spelled}", "{d}{th}", "{dd}{th}", "«{dd}»", "", "")
    day = day or "{d}" + maybe(rng, 0.4, "-", ".", " ", "'", ":") + often(rng, rng.choice(_ORDINALS), "°")
    order = often(rng, "DMY", "MDY", "DMY", "YMD", "MDY", "YMD", "YDM")
    if order == "YDM" or (order == "YMD" and rng.random() < 0.8):
        year = "{y}"
    a, b, c = ({"D": day, "M": month, "Y": year}[letter] for letter in order)
    style = rng.random()
    if style < 0.08 and day in ("{d}", "{dd}") and order in ("DMY", "YMD"):
        return a + b + c
    if style < 0.08 and order == "MDY":
        return often(rng, "{MMM}{dd}{y}", "{MMM}{d} {y}", "{MMM}{d},{y}", "{MMM}{dd}-{y}", "{MMM}{d}/{y}")
    if style < 0.45:
        first = second = often(rng, "-", "/", ".", "-", "_", "|", "#", " - ", ",", "\\", ", ")
        if year == "{y}" and rng.random() < 0.15:
            first, second = rng.sample([first, rng.choice([" ", " ", first * 2, "/", "-", "."])], 2)
        return a + first + b + second + c
    if order == "DMY":
        lead = maybe(rng, 0.06, "the ", "le ", "den ", "am ", "on ", "on the ", rng.choice(_FILLERS) + " ")
        first = maybe(rng, 0.2, " of ", " de ", "", " day of ", " " + rng.choice(_FILLERS) + " ", ", ") or " "
        second = often(rng, " ", " ", ", ", " de ", ",", " , ", " del ", " of ", " " + rng.choice(_FILLERS) + " ")
        return lead + a + first + b + second + c + _year_tail(rng)
    if order == "MDY":
        second = often(rng, ", ", " ", ", ", ",", " , ", ". ", " de ", " of ")
        return a + often(rng, " ", " ", " ", " ", " the ", ", ") + b + second + c + _year_tail(rng)
    unit = maybe(rng, 0.25, ".", ",", " " + rng.choice(_YEAR_UNITS) + ".")
    return a + unit + " " + b + often(rng, " ", " ", " ", ", ") + c + maybe(rng, 0.1, ".", " d.")


def with_weekday(rng: Random, date: str) -> str:
    name = often(rng, "{EEE}", "{EEEE}")
    before = (f"{name}, {date}", f"{name} {date}", f"{name}., {date}", f"{name}. {date}", f"{name},{date}")
    after = (f"{date} ({name})", f"{date} {name}", f"{date}, {name}", f"{date}({name})", f"{date} - {name}")
    return often(rng, *before, f"{name} - {date}", f"({name}) {date}") if rng.random() < 0.75 else often(rng, *after)


def zone(rng: Random) -> str:
    plain = ("{Z}", " {Z}", "{zulu}", " {z}", " {z}", " {gmt}", " {iana}", " {zzzz}", " {zulu}", " ({z})", " ({gmt})")
    doubled = (" {Z+name}", "{Z+name}", " [{zzzz}]", " ({zzzz})", "{z}", " ({iana})", "[{iana}]", ", {z}", " ({Z})", " {Z+Z}")
    return often(rng, *plain) if rng.random() < 0.8 else often(rng, *doubled)


def clock(rng: Random) -> str:
    twelve = rng.random() < 0.4
    hour = often(rng, "{h}", "{hh}") if twelve else often(rng, "{HH}", "{H}")
    minute, second = ("{mm}", "{ss}") if rng.random() < 0.85 else ("{m}", "{s}")
    period = often(rng, "{a}", "{a}", "{a}", "{B}") if twelve else maybe(rng, 0.02, "{a}")
    fraction = maybe(rng, 0.35, ".{S}", ".{S}", ".{S}", ",{S}", ":{SSS}")
    style = rng.random()
    if style < 0.8:
        mark = ":" if rng.random() < 0.88 or minute == "{m}" else "."
        body = hour + mark + minute + (mark + second + fraction if rng.random() < 0.62 else "")
        body += "" if period else maybe(rng, 0.06, " Uhr", "h", " h", " hrs", " น.", " uur", "hs", " ч.", " horas")
    elif style < 0.9:
        h, m, s = rng.choice([("h", "", ""), ("h", "m", "s"), ("h", "min", "s"), (" h ", " min ", " s"), ("H", "", "")])
        body = often(rng, f"{hour}{h}{minute}{m}", f"{hour}{h}", f"{hour}{h}{minute}{m}{second}{s}").strip()
        body = body if rng.random() < 0.8 else hour + often(rng, " Uhr", " uur", " o'clock", " horas", " часов", " giờ")
    elif period:
        return often(rng, f"{hour} {period}", hour + period, f"{hour} {period} {minute}", f"{hour} {period} {minute}:{second}")
    else:
        body = often(rng, "{HH}:{mm}", "{HH}:{mm}", "{HH}{mm} hrs", "{noon}", "{HH}{mm}h")
    if not period:
        return body
    return often(rng, f"{body} {period}", f"{body} {period}", body + period, f"{period} {body}", period + body)


def with_time(rng: Random, date: str) -> str:
    time, place = clock(rng), maybe(rng, 0.4, zone(rng))
    if place == "{Z}" and time.endswith(("{mm}", "{m}")):
        place = often(rng, "{Z+}", "{Zm}")  # `10:00-11:00` is a span of time
    if not time.endswith(("{mm}", "{ss}", "{S}")) and place[:1] == "{":
        place = " " + place
    if rng.random() < 0.2:
        join = often(rng, " ", ", ", " - ", ",", " ,", " on ", " | ", " ngày ", " " + rng.choice(_FILLERS) + " ")
        join = " am " if time.endswith("Uhr") and rng.random() < 0.5 else join
        return maybe(rng, 0.05, "at ", "lúc ", "kl. ") + (time + place + join + date if rng.random() < 0.9 else time + join + date + place)
    filler = often(rng, " at ", " à ", " um ", " в ", " a las ", " kl. ", " alle ore ", *(f" {w} " for w in rng.sample(_FILLERS, 4)))
    join = often(rng, " ", " ", ", ", filler, filler, " - ", ",", "," + filler, " ,", "T", " | ", " @ ", "-", "_", ":", " / ", "; ", " – ")
    if join in ("-", "_", ":", "T") and not time.startswith(("{HH}:", "{hh}:", "{H}:")):
        join = " "
    if rng.random() < 0.03:
        return date + " {z} " + time
    if rng.random() < 0.04:  # some languages close the time with a word
        place += " " + rng.choice(_FILLERS)
    return f"{date} ({time}{place})" if rng.random() < 0.02 else date + join + time + place


def written(rng: Random, date: str) -> str:
    """A date, with or without its weekday and time."""
    extra = rng.random()
    date = with_weekday(rng, date) if extra < 0.25 else date
    if rng.random() < 0.5:
        date = with_time(rng, date)
        return with_weekday(rng, date) if extra > 0.96 else date
    return date


def machine(rng: Random, _dialect: Dialect) -> Draft:
    fraction = maybe(rng, 0.4, ".{S}", ".{S}", ",{S}")
    place = maybe(rng, 0.55, "{Z}", "{zulu}", " {Z}", " {z}", "{Z+name}", " {Z+name}", zone(rng), " {Z+Z}")
    hms = "{HH}:{mm}:{ss}"
    compact = often(rng, "{y}{MM}{dd}", "{y}{MM}{dd}", "{dd}{MM}{y}", "{MM}{dd}{y}", "{yy}{MM}{dd}", "{dd}{MM}{yy}", "{MM}{dd}{yy}")
    tight = often(rng, "{HH}{mm}{ss}" + fraction, "{HH}{mm}", hms + fraction, "{HH}:{mm}")
    mark = often(rng, "-", ".", "_", "/", " ")
    iso = often(rng, "{y}-{MM}-{dd}", "{y}/{MM}/{dd}", "{y}.{MM}.{dd}", "{y}_{MM}_{dd}", "{dd}-{MM}-{y}", "{dd}.{MM}.{y}", "{MM}/{dd}/{y}")
    inner = often(rng, hms, "{HH}:{mm}", hms + fraction, "{h}:{mm}:{ss} {a}", "{h}:{mm}{a}")
    oracle = often(rng, "{dd}-{MMM}-{yy}", "{dd}-{MMM}-{y}", "{dd}/{MM}/{yy}", "{dd}.{MM}.{yy}")
    head = maybe(rng, 0.75, "{EEE} ", "{EEE}, ", "{EEEE} ") + often(rng, "{MMM} {d}", "{MMM} {dd}", "{d} {MMM}", "{MMMM} {d},")
    templates = (
        "{y}-{MM}-{dd}" + often(rng, "T", " ") + hms + fraction + place,
        "{y}-{MM}-{dd}" + often(rng, "T", " ", " T ", "t") + often(rng, hms + fraction, "{HH}:{mm}:{ss}.{S}") + place,
        "{y}-{MM}-{dd}T" + often(rng, "{HH}:{mm}", "{HH}", "{HH}{mm}{ss}", "{HH}{mm}", "{H}:{m}:{s}") + place,
        "{y}-{MM}-{dd}" + maybe(rng, 0.6, "{zulu}", "{Z+}", " {z}", " {HH}", " {HH}{mm}", " {HH}{mm}{ss}", " {Z}"),
        compact + maybe(rng, 0.1 * compact.startswith("{y}"), ".{zero}"),
        compact + ("T" if "{yy}" in compact and tight == "{HH}{mm}" else often(rng, "T", " ", "_", "-", "T")) + tight + place * (tight != "{HH}:{mm}"),
        often(rng, "{y}{MM}{dd}", "{y}{MM}{dd}", "{y}{MM}{dd}", "{dd}{MM}{y}", "{MM}{dd}{y}")
        + often(rng, "{HH}{mm}{ss}" + fraction + place, "{HH}{mm}{ss}", "{HH}{mm}", "{HH}{mm}{ss}{SSS}", "{HH}"),
        often(rng, "{yy}{MM}{dd}{HH}{mm}{ss}{zulu}", "{y}{MM}{dd}T{HH}", "{d}{MM}{y}", "{M}{dd}{y}", "{y}{MM}", "{y}{DDD}", "{MM}{y}"),
        iso + often(rng, "-", "_", " ", "T") + mark.join(("{HH}", "{mm}", "{ss}")) + maybe(rng, 0.4, ".{S}", "{zulu}", mark + "{SSS}"),
        often(rng, "{y}-{MM}-{dd}", "{y}_{MM}_{dd}") + often(rng, "_{HH}-{mm}", "-{HH}-{mm}", "_{HH}_{mm}", "_{HH}{mm}", "_{HH}{mm}{ss}", "-{HH}{mm}{ss}"),
        often(rng, "{y}-W{ww}-{u}", "{y}W{ww}{u}", "{y}-{DDD}", "{y}-{DDD}") + maybe(rng, 0.3, "T" + hms + place, "T{HH}:{mm}", " " + hms),
        oracle + often(rng, " {hh}.{mm}.{ss}.{S} {a}", " {HH}.{mm}.{ss}" + fraction, " {hh}.{mm}.{ss} {a}", " " + hms) + maybe(rng, 0.3, " {Z}", " {iana}"),
        often(rng, "{dd}{MMM}{y}", "{dd}{MMM}{yy}") + maybe(rng, 0.7, ":" + hms + fraction, ":{HH}:{mm}", " " + hms, " {HH}{mm}"),
        "{dd}/{MMM}/{y}" + often(rng, ":", " ") + hms + fraction + maybe(rng, 0.8, " {Z}", " {z}"),
        head + " " + inner + maybe(rng, 0.55, " {z}", " {Z}", " {gmt}", " {Z+name}", " {iana}") + " {y}" + maybe(rng, 0.15, " {Z}", " {z}"),
        head + " {y} " + hms + maybe(rng, 0.9, " {Z+name}", " {gmt}", " {Z}", " {z}"),
        maybe(rng, 0.8, "{EEE}, ", "{EEEE}, ") + often(rng, "{dd} {MMM} {y}", "{d} {MMM} {y}", "{dd}-{MMM}-{yy}", "{dd} {MMM} {yy}", "{dd}-{MMM}-{y}")
        + " " + often(rng, hms, "{HH}:{mm}", "{H}:{m}:{s}") + often(rng, " {Z}", " {z}", " {Z+name}", " {Z+Z}"),
        maybe(rng, 0.5, "{EEE} ") + often(rng, "{y} " + hms + " {z} {d} {MMM}", "{y} {MMM} {d} " + hms + " {z}", hms + " {z} {EEE} {MMM} {d} {y}"),
    )  # fmt: skip
    return Draft(rng.choice(templates))


def coarse(rng: Random, dialect: Dialect) -> Draft:
    """A month or a year."""
    name = often(rng, "{MMM}", "{MMMM}", "{MMM}.")
    mark = often(rng, " ", "-", ", ", "/", ".", "", " de ", " of ", "_", " - ", ",")
    named = (name + mark + "{y}" + _year_tail(rng), "{y}" + mark + name, name + often(rng, "-", " ", " '", "/", "'", "", ".") + "{yy}")
    digits = ("{y}-{MM}", "{MM}/{y}", "{y}/{MM}", "{M}/{y}", "{MM}-{y}", "{MM}.{y}", "{y}.{MM}", "{y}/{M}", "{y}-{M}", "{M}-{y}")
    rare = ("{yy}-{MMM}", "{y}M{MM}", "{y}年{M}月", "{y}년 {M}월", "tháng {M} năm {y}", "tháng {M}/{y}", "{roman}.{y}", "{roman} {y}",
            "{y}. {MM}.", "{y}m{M}", "{y}-M{MM}", "{y}_{MM}", "{yc}年{Mc}月", "{y}年{MM}月份", "{MM} / {y}", "{MM}, {y}", "{y} {MM}", "{MM} {y}")  # fmt: skip
    years = ("{y}", "{y}年", "{y} {G}", "{y} г.", "{y}년", "год {y}", "{y}.", "{y}.{zero}", "{G} {y}", "năm {y}", "{yc}年", "{y} " + rng.choice([unit for unit in _YEAR_UNITS if len(unit) > 1]))
    gap, slash = rng.choice(("??", "XX", "xx", "--", "__", "?", "**")), rng.choice("/.-")
    holes = ([gap, gap, "{y}"], [gap, "{MM}", "{y}"], ["{y}", gap, gap], ["{y}", "{MM}", gap], [gap, name, "{y}"])
    groups = (named, named, named, digits, digits, rare, years, [slash.join(parts) for parts in holes], dialect.months_only)
    return Draft(rng.choice(rng.choice(groups) or named))


def _east_asian_time(rng: Random, hour: str, minute: str, second: str) -> str:
    units = often(rng, f"{{H}}{hour}{{mm}}{minute}", f"{{H}}{hour}{{mm}}{minute}{{ss}}{second}", f"{{H}}{hour}", f"{{HH}}{hour}{{m}}{minute}", f"{{H}}{hour}{{mm}}")
    counted = re.sub(r"\{(.)\1?\}", r"{\1c}", units)
    time = often(rng, "{HH}:{mm}", "{H}:{mm}:{ss}", units, units, counted).strip()
    if rng.random() < 0.45:
        time = often(rng, "{a}", "{B}", "{a} ") + time.replace("H", "h")
    return time + maybe(rng, 0.15, " {z}", " {zzzz}", " [{zzzz}]", " {gmt}", " ({z})")


def east_asian(rng: Random, _dialect: Dialect) -> Draft:
    language = rng.choice(("zh", "ja", "ko"))
    calendar = "gregorian" if rng.random() < 0.6 else {"zh": "roc", "ja": "japanese", "ko": "gregorian"}[language]
    units = "년월일" if language == "ko" else often(rng, "年月日", "年月日", "年月日", "年月号", "年月 ")
    gap = " " if language == "ko" and rng.random() < 0.8 else maybe(rng, 0.08, " ")
    year = "{y}" if calendar != "gregorian" or rng.random() < 0.85 else "{yy}"
    fields = often(rng, f"{year} {{M}} {{d}}", f"{year} {{MM}} {{dd}}", f"{year} {{M}} {{d}}", "{yc} {Mc} {dc}", f"{year} {{Mc}} {{dc}}").split()
    inside = maybe(rng, 0.06, " ")
    parts = [field + inside + unit for field, unit in zip(fields, units, strict=True)]
    date = gap.join(parts).strip()
    if rng.random() < 0.3:
        date = rng.choice(("/", ".", "-", ". ")).join((year, *often(rng, "{M} {d}", "{MM} {dd}").split())) + maybe(rng, 0.15, ".")
    elif calendar == "gregorian" and rng.random() < 0.06:
        date = often(rng, f"{parts[1]} {parts[2]}, {{y}}", f"{{d}} {parts[1]} {{y}}", f"{parts[1]} {{d}}, {{y}}", f"{{d}}-{parts[1]}-{{yy}}")
    if calendar == "roc" and rng.random() < 0.12:
        return Draft(maybe(rng, 0.2, "{G}") + "{yyy}{MM}{dd}", calendar, language)
    if calendar != "gregorian" and rng.random() < 0.12:
        return Draft("{G}" + often(rng, parts[0] + parts[1], parts[0], "{yy}{MM}{dd}"), calendar, language)
    if calendar == "japanese" or rng.random() < (0.6 if calendar == "roc" else 0.03):
        date = "{G}" + maybe(rng, 0.15, " ", ".") + date
    date += maybe(rng, 0.3, "({EEE})", " {EEEE}", "{EEEE}", " ({EEE})", "（{EEE}）", " {EEE}")
    if rng.random() < 0.5:
        time = _east_asian_time(rng, *(("시 ", "분 ", "초") if language == "ko" else often(rng, "時分秒", "时分秒", "点分秒", "點分秒")))
        date += (" " if date.endswith(("{d}", "{dd}")) else often(rng, " ", " ", "", "，")) + time
    return Draft(date, calendar, language)


def other_calendar(rng: Random, _dialect: Dialect) -> Draft:
    calendar, language = rng.choice((("buddhist", "th"), ("persian", "fa"), ("islamic", "ar"), ("islamic", "en"), ("persian", "en")))
    numeric = often(rng, "{y}/{MM}/{dd}", "{d}/{M}/{y}", "{y}/{M}/{d}", "{dd}-{MM}-{y}", "{y}-{MM}-{dd}", "{dd}/{MM}/{y}")
    date = often(rng, "{d} {MMMM} {y}", numeric, "{d} {MMM} {y}", "{MMMM} {d}, {y}", "{d} {MMMM}، {y}", "{d} {MMM} {yy}", "{d} {MMMM} ماه {y}")
    if rng.random() < 0.05:
        date = "{d} {M} {y}"
    if rng.random() < 0.5:
        date = date.replace("{y}", often(rng, "{G} {y}", "{G}{y}")) if language == "th" else date + often(rng, " {G}", "{G}", " ({G})")
    if language == "th" and rng.random() < 0.3:
        return Draft(often(rng, "{EEEE}ที่ ", "วันที่ ", "{EEE} ") + date + maybe(rng, 0.5, " เวลา {HH}:{mm} น.", " เวลา {H}.{mm} น.", " {HH}:{mm}"), calendar, language)
    return Draft(written(rng, date), calendar, language)


def vietnamese(rng: Random, _dialect: Dialect) -> Draft:
    date = often(rng, "ngày {d} tháng {M} năm {y}", "{d} tháng {M}, {y}", "{d} thg {M}, {y}", "{dd} tháng {MM} {y}", "{d} Th{M} {y}", "ngày {dd}/{MM}/{y}", "{dd}/{MM}/{y}", "Tháng {M} {d}, {y}")
    return Draft(written(rng, date), language="vi")


def cldr(rng: Random, dialect: Dialect) -> Draft:
    date = rng.choice(dialect.dates)
    if rng.random() < 0.45:
        return Draft(date)
    if rng.random() < 0.15:
        return Draft(with_time(rng, date))
    # Babel lacks CLDR's `at` joins, so any filler may stand for one.
    join = rng.choice(dialect.joins) if rng.random() < 0.75 else f"<date>{maybe(rng, 0.2, ',')} {rng.choice(_FILLERS)} <time>"
    return Draft(join.replace("<date>", date).replace("<time>", rng.choice(dialect.times)))


Family = Callable[[Random, Dialect], Draft]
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
