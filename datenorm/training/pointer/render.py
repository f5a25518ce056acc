"""Fill a template with a moment, keeping where each field stands and the true value.

Placeholders are CLDR's letters (`{y}`, `{MMM}`, `{EEEE}`, `{hh}`, `{a}`, `{G}`, `{zzzz}`), or are in `Renderer.field`.
`{period=Q}` is a field with its own text, and `{last_d}` is of a range's last end.
"""

import datetime as dt
import re
from random import Random
from typing import NamedTuple
from zoneinfo import ZoneInfo

import hijridate
from persiantools.jdatetime import JalaliDate

from datenorm.reading.shapes.zones import HOMES, REGIONS
from datenorm.training.pointer import spellings
from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import LAST, Draft, maybe, often
from datenorm.training.pointer.numerals import DAY_LANGUAGES, spelled_day
from datenorm.training.pointer.spellings import cjk_numeral, listed
from datenorm.training.pointer.words import iana_names

CENTURY_START = 1945  # two-digit years are drawn from the hundred years that start here
_PLACEHOLDER = re.compile(r"\{([\w+]+(?:=[^}]*)?)\}")
_IANA = iana_names()
_ABBREVIATIONS = [(n.upper(), at) for at, names in spellings.ZONES.items() for n in names.split() if 2 < len(n) < 5]
_OFFSETS = [*range(-720, 841, 60), 0, 0, 330, 345, 570, -210]
_ERA_NAMES = {era: listed(names) for era, names in spellings.ERAS.items()}
_REIGNS = (("reiwa", (2019, 5, 1)), ("heisei", (1989, 1, 8)), ("showa", (1926, 12, 25)), ("taisho", (1912, 7, 30)))
_FIELD_OF = {
    "y": "year",
    "M": "month",
    "d": "day",
    "E": "weekday",
    "H": "hour",
    "h": "hour",
    "m": "minute",
    "s": "second",
    "S": "fraction",
    "a": "day_period",
    "B": "day_period",
    "G": "era",
    "z": "zone",
    "Z": "zone",
}


class Fragment(NamedTuple):
    text: str
    field: str | None = None


def _moment(rng: Random, draft: Draft) -> dt.datetime:
    if "{y1}" in draft.template:
        first, last = 2000, 2009
    elif draft.calendar == "japanese":
        first, last = 1913, 2035
    elif draft.calendar != "gregorian":
        first, last = 1960, 2030
    elif "{yy}" in draft.template or rng.random() < 0.8:
        first, last = CENTURY_START, CENTURY_START + 99
    else:
        first, last = 1900, 2099
    return dt.datetime(first, 1, 1) + dt.timedelta(
        days=rng.randrange((last - first + 1) * 365), seconds=rng.randrange(86400)
    )


def _in_calendar(date: dt.date, calendar: str) -> tuple[str, int, int, int]:
    """The era, year, month and day."""
    if calendar == "persian":
        persian = JalaliDate(date)
        return calendar, persian.year, persian.month, persian.day
    if calendar == "islamic":
        return calendar, *hijridate.Gregorian.fromdate(date).to_hijri().datetuple()
    if calendar == "japanese":
        era, start = next((era, start) for era, start in _REIGNS if date >= dt.date(*start))
        return era, date.year - start[0] + 1, date.month, date.day
    return calendar, date.year + {"buddhist": 543, "roc": -1911}.get(calendar, 0), date.month, date.day


class Renderer:
    """Writes the fields of one moment."""

    def __init__(self, rng: Random, draft: Draft, locale_style: LocaleStyle, moment: dt.datetime) -> None:
        self.rng, self.draft, self.locale_style = rng, draft, locale_style
        self.moment = moment
        self.era, self.year, self.month, self.day = _in_calendar(self.moment.date(), draft.calendar)
        if "{ww}" in draft.template:
            self.year = self.moment.isocalendar().year
        self.fraction = ""
        self.offset: int | None = None

    def field(self, code: str) -> list[Fragment]:
        rng, moment = self.rng, self.moment
        if "=" in code:
            field, _, text = code.partition("=")
            return [Fragment(text, field)]
        match code:
            case "y1":
                return [Fragment(str(self.year % 10), "year")]
            case "noon":
                hour = rng.choice((12, 12, 0))
                self.moment = moment.replace(hour=hour)
                return [Fragment(often(rng, *listed(spellings.HOURS[hour])), "hour")]
            case "yc" | "Mc" | "dc" | "Hc" | "hc" | "mc" | "sc":
                number = self._number(code[0])
                return [Fragment("元" if number == 1 and code == "yc" else cjk_numeral(number), _FIELD_OF[code[0]])]
            case "th":
                return [Fragment("th" if 10 < self.day < 14 else {1: "st", 2: "nd", 3: "rd"}.get(self.day % 10, "th"))]
            case "spelled":
                if self.locale_style.language in DAY_LANGUAGES and rng.random() < 0.8:
                    return [Fragment(rng.choice(spelled_day(self.locale_style.language, self.day)), "day")]
                names = rng.choice((spellings.ORDINALS, spellings.ORDINALS, spellings.CARDINALS))
                return [Fragment(names[self.day - 1].replace("-", rng.choice("- ")), "day")]
            case "roman":
                return [Fragment(spellings.ROMAN[self.month - 1], "month")]
            case "ww":
                return [Fragment(f"{moment.isocalendar().week:02}", "month")]
            case "u":
                return [Fragment(str(moment.isoweekday()), "day")]
            case "DDD":
                return [Fragment(f"{moment.timetuple().tm_yday:03}", "day")]
            case "zero":  # a whole number that passed through a float
                return [Fragment("0", "fraction")]
            case "zulu" | "gmt" | "iana" | "Z" | "Z+" | "Zm" | "Z+name" | "Z+Z":
                return [Fragment(self._zone(code), "zone")]
        letter, width = code[0], len(code)
        if letter == "M" and width > 2:
            return self._month_name(width)
        return [Fragment(self._lettered(letter, width), _FIELD_OF[letter])]

    def _lettered(self, letter: str, width: int) -> str:
        rng, moment, locale_style = self.rng, self.moment, self.locale_style
        match letter:
            case "y":
                return f"{self.year % 100:02}" if width == 2 else f"{self.year:0{width}}"
            case "E":
                days = locale_style.weekdays["wide" if width == 4 else often(rng, *["abbreviated"] * 3, "short")]
                return rng.choice(days[moment.weekday()] or locale_style.weekdays["wide"][moment.weekday()])
            case "a" | "B":
                return self._day_period(flexible=letter == "B")
            case "S":
                self.fraction = "".join(
                    rng.choices(
                        "0123456789",
                        k=rng.choice((3, 3, 3, 3, 2, 1))
                        if width == 3 and ":{SSS}" in self.draft.template
                        else 3
                        if width == 3
                        else rng.choice((1, 2, 3, 3, 3, 4, 5, 6, 6, 7, 8, 9, 9, 12)),
                    )
                )
                return self.fraction
            case "G":
                if self.era == "gregorian":
                    return rng.choice(locale_style.eras[1] or ["AD"])
                names = _ERA_NAMES[self.era]
                if self.draft.calendar == "japanese":
                    return often(rng, names[0], names[3].upper(), names[3].upper(), names[1], names[4], names[2])
                return rng.choice(
                    [name for name in names if name.isascii() == (locale_style.language == "en")] or names
                ).upper()
            case "z":
                name = self._zone("long" if width == 4 else "short")
                key = name.replace("МСК", "MSK")
                if zone := REGIONS.get(key) or HOMES.get(key):  # its offset depends on the date
                    local = self.moment.replace(tzinfo=ZoneInfo(zone))
                    offset = (local.utcoffset() or dt.timedelta()) - (local.dst() or dt.timedelta()) * (key in HOMES)
                    self.offset = offset // dt.timedelta(minutes=1)
                return name
        return f"{self._number(letter):0{width}}"

    def _number(self, letter: str) -> int:
        hour, minute, second = self.moment.hour, self.moment.minute, self.moment.second
        return (self.year, self.month, self.day, hour, hour % 12 or 12, minute, second)["yMdHhms".index(letter)]

    def _month_name(self, width: int) -> list[Fragment]:
        rng, locale_style, month = self.rng, self.locale_style, self.month
        if self.draft.calendar in spellings.CALENDAR_MONTHS:
            names = listed(spellings.CALENDAR_MONTHS[self.draft.calendar].split(",")[month - 1])
            return [Fragment(rng.choice([n for n in names if n.isascii() == (locale_style.language == "en")]), "month")]
        name = rng.choice(locale_style.months["wide" if width == 4 else "abbreviated"][month - 1])
        if digits := re.search(r"\d+", name):
            return [Fragment(name[: digits.start()]), Fragment(digits[0], "month"), Fragment(name[digits.end() :])]
        if locale_style.language == "en" and len(name) > 6 and rng.random() < 0.08:
            at = rng.randrange(2, len(name) - 2)
            name = rng.choice((name[:at] + name[at + 1 :], name[:at] + name[at + 1] + name[at] + name[at + 2 :]))
        return [Fragment(name, "month")]

    def _day_period(self, flexible: bool) -> str:
        hour = self.moment.hour
        fitting = (
            [name for name, start in self.locale_style.day_periods if 4 <= (hour - start) % 24 < 8] if flexible else []
        )
        if fitting:
            return self.rng.choice(fitting)
        if self.locale_style.language == "en" or self.rng.random() < 0.15:
            letter = "ap"[hour >= 12]
            return often(self.rng, f"{letter.upper()}M", f"{letter}m", f"{letter}.m.", f"{letter.upper()}.M.", letter)
        return self.rng.choice(self.locale_style.am_pm[hour >= 12])

    def _zone(self, code: str) -> str:
        rng, locale_style = self.rng, self.locale_style
        if code == "zulu":
            self.offset = 0
            return often(rng, "Z", "Z", "Z", "z")
        if code == "iana":
            name = rng.choice(_IANA)
            self.offset = round(
                (self.moment.replace(tzinfo=ZoneInfo(name)).utcoffset() or dt.timedelta()).total_seconds() / 60
            )
            return name
        style = rng.random()
        if (
            code == "long"
            and style < 0.75
            and (known := [n for n in locale_style.zone_names if not n.isascii() or "Standard" not in n])
        ):
            name = rng.choice(known)
            self.offset = 0 if name in locale_style.utc_names else None
            return name
        if code == "short" and style < 0.6:
            name, self.offset = rng.choice((("UTC", 0), ("GMT", 0), rng.choice(_ABBREVIATIONS)))
            return name
        if code == "short" and style < 0.75:
            return often(
                rng, *(name.upper() for name in rng.sample(listed(spellings.OPEN_ZONES), 2)), "VLAT", "BOT", "FJST"
            )
        self.offset = abs(rng.choice(_OFFSETS)) if code == "Z+" else rng.choice(_OFFSETS)
        sign, (hours, minutes) = "-" if self.offset < 0 else "+", divmod(abs(self.offset), 60)
        forms = [
            f"{hours:02}:{minutes:02}",
            f"{hours:02}{minutes:02}",
            f"{hours:02}{minutes:02}",
            f"{hours}:{minutes:02}",
        ]
        if code == "Z+Z":  # Go writes the offset again where a zone has no abbreviation
            again = often(
                rng, f" {sign}{forms[1] if minutes else forms[1][:2]}", f" {sign}{forms[1]}", f" (GMT{sign}{forms[0]})"
            )
            return sign + forms[1] + again
        if code == "Zm":
            return sign + (forms[1] if minutes else often(rng, forms[1], forms[1][:2]))
        if code in ("Z", "Z+"):
            return sign + often(rng, *forms[:3], *([] if minutes else [f"{hours:02}"] * 2 + [f"{hours}"]), forms[3])
        if code == "Z+name":
            name = often(
                rng,
                rng.choice(_ABBREVIATIONS)[0],
                "UTC",
                rng.choice(_IANA),
                rng.choice(locale_style.zone_names or ["MSK"]),
                "VLAT",
            )
            tail = f"[{name}]" if "/" in name else f" ({name})" if " " in name else often(rng, f" {name}", f" ({name})")
            return maybe(rng, 0.3, "GMT") + sign + often(rng, forms[1], forms[0]) + tail
        written = sign + (rng.choice(forms) if minutes or rng.random() < 0.5 else str(hours))
        return (
            often(rng, "GMT%s", "UTC%s", locale_style.gmt_format, locale_style.gmt_format, "GMT %s", "UTC %s") % written
        )

    def iso(self, fields: set[str | None]) -> str:
        moment = self.moment
        if "hour" not in fields:
            return moment.date().isoformat()[: 10 if "day" in fields else 7 if "month" in fields else 4]
        text = moment.replace(
            minute=moment.minute * ("minute" in fields), second=moment.second * ("second" in fields)
        ).isoformat()
        text += f".{self.fraction[:9]}" if self.fraction[:9].strip("0") else ""
        if self.offset is None:
            return text
        return text + "{}{:02}:{:02}".format("-" if self.offset < 0 else "+", *divmod(abs(self.offset), 60))


def render(rng: Random, draft: Draft, locale_style: LocaleStyle) -> tuple[list[Fragment], str | None]:
    """The fragments of the text, and its value in ISO form, unless that is ambiguous."""
    first, *last = (Renderer(rng, draft, locale_style, each) for each in draft.moments or [_moment(rng, draft)])
    fragments: list[Fragment] = []
    for index, part in enumerate(_PLACEHOLDER.split(draft.template)):
        if not index % 2:
            fragments.append(Fragment(part))
        elif part.startswith(LAST):
            fragments += (Fragment(text, field and LAST + field) for text, field in last[0].field(part[len(LAST) :]))
        else:
            fragments += first.field(part)
    fields = {fragment.field for fragment in fragments}
    if ":{SSS}" in draft.template and len(first.fraction) < 3:
        return fragments, None  # milliseconds, hundredths or frames
    return fragments, draft.iso or first.iso(fields) + "~" * ("circa" in fields)
