"""Dates, weekdays, times and zones as people write them, and how they are joined."""

import datetime as dt
from random import Random
from typing import NamedTuple

from datenorm.training.pointer.spellings import PLAIN_WORDS, listed

LAST = "last_"  # before the placeholders of a range's last end
REFERENCE = dt.datetime(2024, 3, 31, 10, 30)  # from which relative and yearless dates count


class Draft(NamedTuple):
    template: str
    calendar: str = "gregorian"
    language: str | None = None  # when the template is written in one
    moments: tuple[dt.datetime, ...] = ()  # of each end, when not just any will do
    iso: str | None = None  # when the moment and the fields do not give it


def often(rng: Random, *choices: str) -> str:
    """One of the choices: the earlier, the likelier."""
    return choices[int(len(choices) * rng.random() ** 2.2)]


def field(name: str, text: object) -> str:
    """A placeholder that brings its own text."""
    return f"{{{name}={text}}}"


def any_day(rng: Random, first_year: int, last_year: int) -> dt.datetime:
    return dt.datetime(first_year, 1, 1) + dt.timedelta(days=rng.randrange((last_year - first_year + 1) * 365))


def maybe(rng: Random, share: float, *choices: str) -> str:
    return often(rng, *choices) if rng.random() < share else ""


FILLERS = listed(PLAIN_WORDS["filler"])
YEAR_UNITS = listed(PLAIN_WORDS["year_unit"])
_ORDINALS = listed(PLAIN_WORDS["ordinal"])


def year_tail(rng: Random) -> str:
    unit = maybe(rng, 0.05, " г.", " r.", "г.", "r.", " года", " " + rng.choice(YEAR_UNITS))
    return unit or maybe(rng, 0.025, " {G}", ".", "{G}", f"-{rng.choice(_ORDINALS)} {rng.choice(YEAR_UNITS)}")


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
    if year == "{yy}" and first == second == "/" and rng.random() < 0.3:  # Quicken's, and a year with no zero
        second, year = rng.choice(
            (("' ", "{y1}"), ("'", "{y1}"), ("/", "{y1}"), ("/", "{y1}"), ("'", "{yy}"), ("/ ", "{y1}"))
        )
        first = often(rng, "/", "/ ") if "'" in second else first
    if rng.random() < 0.02:
        day += "{th}"
    if year == "{yy}" and "'" not in second and rng.random() < 0.04:
        second = often(rng, second + "'", "'", " '")
    a, b = (day, month) if order == "DMY" else (month, day)
    return a + first + b + second + year + (maybe(rng, 0.3 * ("." in first), ".") or year_tail(rng))


def named_date(rng: Random) -> str:
    month = often(rng, "{MMM}", "{MMMM}", "{MMMM}", "{MMM}.") if rng.random() < 0.96 else "{roman}"
    year = often(rng, "{y}", "{y}", "{y}", "{yy}", "{yy}", "'{yy}")
    day = often(
        rng, "{d}", "{dd}", "{d}", "{d}{th}", "{dd}", "{d}.", "{spelled}", "{d}{th}", "{dd}{th}", "«{dd}»", "", ""
    )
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
        lead = maybe(rng, 0.06, "the ", "le ", "den ", "am ", "on ", "on the ", rng.choice(FILLERS) + " ")
        first = maybe(rng, 0.2, " of ", " de ", "", " day of ", " " + rng.choice(FILLERS) + " ", ", ") or " "
        second = often(rng, " ", " ", ", ", " de ", ",", " , ", " del ", " of ", " " + rng.choice(FILLERS) + " ")
        return lead + a + first + b + second + c + year_tail(rng)
    if order == "MDY":
        second = often(rng, ", ", " ", ", ", ",", " , ", ". ", " de ", " of ")
        return a + often(rng, " ", " ", " ", " ", " the ", ", ") + b + second + c + year_tail(rng)
    unit = maybe(rng, 0.25, ".", ",", " " + rng.choice(YEAR_UNITS) + ".")
    return a + unit + " " + b + often(rng, " ", " ", " ", ", ") + c + maybe(rng, 0.1, ".", " d.")


def with_weekday(rng: Random, date: str) -> str:
    name = often(rng, "{EEE}", "{EEEE}")
    before = (f"{name}, {date}", f"{name} {date}", f"{name}., {date}", f"{name}. {date}", f"{name},{date}")
    after = (f"{date} ({name})", f"{date} {name}", f"{date}, {name}", f"{date}({name})", f"{date} - {name}")
    return often(rng, *before, f"{name} - {date}", f"({name}) {date}") if rng.random() < 0.75 else often(rng, *after)


def zone(rng: Random) -> str:
    plain = ("{Z}", " {Z}", "{zulu}", " {z}", " {z}", " {gmt}", " {iana}", " {zzzz}", " {zulu}", " ({z})", " ({gmt})")
    doubled = (
        " {Z+name}",
        "{Z+name}",
        " [{zzzz}]",
        " ({zzzz})",
        "{z}",
        " ({iana})",
        "[{iana}]",
        ", {z}",
        " ({Z})",
        " {Z+Z}",
    )
    return often(rng, *plain) if rng.random() < 0.8 else often(rng, *doubled)


def clock(rng: Random) -> str:
    twelve = rng.random() < 0.4
    hour = often(rng, "{h}", "{hh}") if twelve else often(rng, "{HH}", "{H}")
    minute, second = ("{mm}", "{ss}") if rng.random() < 0.85 else ("{m}", "{s}")
    period = often(rng, "{a}", "{a}", "{a}", "{B}") if twelve else maybe(rng, 0.02, "{a}")
    fraction = maybe(rng, 0.35, ".{S}", ".{S}", ".{S}", ",{S}", ":{SSS}")
    style = rng.random()
    if style < 0.008:
        return f"{hour}::{{ss}} {period}".strip()
    if style < 0.8:
        mark = ":" if rng.random() < 0.88 or minute == "{m}" else "."
        body = hour + mark + minute + (mark + second + fraction if rng.random() < 0.62 else "")
        body += "" if period else maybe(rng, 0.06, " Uhr", "h", " h", " hrs", " น.", " uur", "hs", " ч.", " horas")
    elif style < 0.9:
        h, m, s = rng.choice([("h", "", ""), ("h", "m", "s"), ("h", "min", "s"), (" h ", " min ", " s"), ("H", "", "")])
        body = often(rng, f"{hour}{h}{minute}{m}", f"{hour}{h}", f"{hour}{h}{minute}{m}{second}{s}").strip()
        body = body if rng.random() < 0.8 else hour + often(rng, " Uhr", " uur", " o'clock", " horas", " часов", " giờ")
    elif period:
        return often(
            rng, f"{hour} {period}", hour + period, f"{hour} {period} {minute}", f"{hour} {period} {minute}:{second}"
        )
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
        join = often(rng, " ", ", ", " - ", ",", " ,", " on ", " | ", " ngày ", " " + rng.choice(FILLERS) + " ")
        join = " am " if time.endswith("Uhr") and rng.random() < 0.5 else join
        return maybe(rng, 0.05, "at ", "lúc ", "kl. ") + (
            time + place + join + date if rng.random() < 0.9 else time + join + date + place
        )
    filler = often(
        rng,
        " at ",
        " à ",
        " um ",
        " в ",
        " a las ",
        " kl. ",
        " alle ore ",
        *(f" {w} " for w in rng.sample(FILLERS, 4)),
    )
    join = often(
        rng,
        " ",
        " ",
        ", ",
        filler,
        filler,
        " - ",
        ",",
        "," + filler,
        " ,",
        "T",
        " | ",
        " @ ",
        "-",
        "_",
        ":",
        " / ",
        "; ",
        " – ",
    )
    if join in ("-", "_", ":", "T") and not time.startswith(("{HH}:", "{hh}:", "{H}:")):
        join = " "
    if rng.random() < 0.03:
        return date + " {z} " + time
    if rng.random() < 0.04:  # some languages close the time with a word
        place += " " + rng.choice(FILLERS)
    return f"{date} ({time}{place})" if rng.random() < 0.02 else date + join + time + place


def written(rng: Random, date: str) -> str:
    """A date, with or without its weekday and time."""
    extra = rng.random()
    date = with_weekday(rng, date) if extra < 0.25 else date
    if rng.random() < 0.5:
        date = with_time(rng, date)
        return with_weekday(rng, date) if extra > 0.96 else date
    return date
