"""What a column's name says, by its whole words. The words are in header_words.toml."""

import functools
import re
import tomllib
import unicodedata
from enum import IntEnum, StrEnum
from pathlib import Path
from typing import NamedTuple

from datenorm.model.lexicon import fold
from datenorm.reading.locales import iana_zones
from datenorm.reading.periods import Grain

OPEN_ZONE = "open"  # the header names several
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "HANGUL", "THAI")
_ORDER_OF_SCRIPT = dict.fromkeys(_UNSPACED, "YMD") | dict.fromkeys(("THAI", "CYRILLIC", "GREEK", "HEBREW"), "DMY")
_CALENDAR_OF_SCRIPT = {"THAI": "buddhist", "ETHIOPIC": "ethiopian"}
_NO_SUBJECT = ("starts", "ends", "any", "DMY", "YMD", "prepositions", "time", "UTC")
_CALENDARS = ("nepali", "ethiopian", "roc", "persian", "islamic", "buddhist", "japanese")
# The letters that stand for each field, in the languages that spell formats out. `jj` is a day only beside `aa`.
_DAY, _MONTH, _YEAR = "(dd?|tt|jj|gg|дд)", "(mm?|мм)", "((yy|aa|jj|åå|rr|гг){1,2})"
_OFFSET = re.compile(r"(?:(?:utc|gmt)[ _]?|\()([-+−]|plus|minus)[ _]?(1[0-4]|0?\d)[:_.]?(\d\d)?(?!\d)")
_ZONE_TABLES = ("zones", "abbreviations", "last_abbreviations")
_FORMATS = {"DMY": (_DAY, _MONTH, _YEAR), "MDY": (_MONTH, _DAY, _YEAR), "YMD": (_YEAR, _MONTH, _DAY)}


class Role(StrEnum):
    """What the header says that the column is."""

    DATE = "date"
    TIME = "time"  # or a duration
    NOTHING = "nothing"
    OTHER = "other"


class Lean(StrEnum):
    PAST = "past"
    FUTURE = "future"


class Side(IntEnum):
    """Of a span of time."""

    START = -1
    NEITHER = 0
    END = 1


class Header(NamedTuple):
    role: Role = Role.NOTHING
    lean: Lean | None = None
    order: str | None = None  # that its language usually writes
    calendar: str | None = None  # of its country
    grain: Grain | None = None  # the weeks, quarters or halves that it names
    fiscal: bool = False  # it names seasons or fiscal periods
    notes: bool = False  # it names remarks
    keyed: bool = False  # another field says what each value is, as in a map or beside `attribute`
    month: bool = False
    clock: bool = False  # it names a time of day
    number: bool = False  # it names a document's number
    country: bool = False
    zone: str | None = None  # an IANA name, an abbreviation or an offset. It applies only if `timezone` is stated
    japanese: bool = False
    side: Side = Side.NEITHER
    subject: frozenset[str] = frozenset()  # its other words: `lease` in `lease_end_date`
    format: str | None = None  # the order that it spells out, as in `Date (MM/DD/YYYY)`


def _script(char: str) -> str:
    return unicodedata.name(char, "?").split()[0]


class _Words:
    """One word list of header_words.toml."""

    def __init__(self, listed: str) -> None:
        words = fold(listed).split()
        self._whole = {word.strip("-") for word in words}
        self._ends = tuple(word[1:] for word in words if word[0] == "-")
        self._starts = tuple(word[:-1] for word in words if word[-1] == "-")
        self._inside = [word for word in words if not word.isascii() and _script(word[0]) in _UNSPACED]

    def __contains__(self, word: str) -> bool:
        if word in self._whole or word.endswith(self._ends) or word.startswith(self._starts):
            return True
        return not word.isascii() and any(each in word for each in self._inside)

    def last_in(self, words: list[str]) -> int:
        """The place of the last word or phrase that is listed; -1 if there is none."""
        found = (at for at, word in enumerate(words) if word in self or "_".join(words[at : at + 2]) in self._whole)
        return max(found, default=-1)


@functools.cache
def _tables() -> dict[str, dict[str, _Words]]:
    tables = tomllib.loads(Path(__file__).with_name("header_words.toml").read_text(encoding="utf-8"))
    return {title: {name: _Words(listed) for name, listed in table.items()} for title, table in tables.items()}


@functools.cache
def _lists() -> dict[str, _Words]:
    return {name: words for table in _tables().values() for name, words in table.items()}


@functools.cache
def _cities() -> dict[str, str]:
    """The IANA name of each city that has one, by the city's words."""
    left_out = ("Etc/", "US/", "Canada/", "Antarctica/")
    cities = (name for name in iana_zones() if "/" in name and not name.startswith(left_out))
    return {" ".join(_split(name.rpartition("/")[2])): name for name in cities}


def _split(name: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\d_]", " ", name[:200])
    spaced = re.sub(r"#|№|\b[Nn][°º]", " number ", spaced)
    words = "".join(char if unicodedata.category(char)[0] in "LM" else " " for char in fold(spaced)).split()
    # Inside a longer name, `no` is a word of English, Spanish or Portuguese.
    return [word for at, word in enumerate(words) if word != "no" or len(words) < 3 or at == len(words) - 1]


def _role(words: list[str]) -> Role:
    lists = _lists()
    if (total := lists["to_date"].last_in(words)) > 0 and words[total - 1] not in lists["validity"]:
        return Role.NOTHING
    after_event = len(words) > 1 and words[-1] in lists["after_event"]
    head = next((words[:at] for at in range(1, len(words) - 1) if words[at] in lists["prepositions"]), words)
    date = max(lists[order].last_in(head) for order in ("any", "DMY", "YMD"))
    label = max(lists["labels"].last_in(head), lists["numbers"].last_in(head))
    quantity, is_key = lists["quantities"].last_in(head), 0 < label == date + 1 and head[label] in lists["keys"]
    # English puts the main word last, and most other languages that use spaces put it first.
    if date >= 0 and (date > quantity or head[0] in lists["DMY"]) and (label <= date or is_key):
        return Role.DATE
    if after_event and head == words and quantity != len(words) - 2:
        return Role.TIME if words[-1] == "at" and lists["events"].last_in(words) < 0 else Role.DATE
    time = max(lists["time"].last_in(head), lists["clock"].last_in(head))
    if quantity >= 0 or label >= max(time, 0):
        return Role.OTHER
    return Role.TIME if time >= 0 else Role.NOTHING


def _city(name: str, words: list[str]) -> str | None:
    """Only in brackets, after its continent, or beside `time`: elsewhere it names a place, as in `london_opened`."""
    places = [_split(each) for each in re.findall(r"[(\[/]([^()\[\]/]+)", name)]
    places += [words[max(at - size, 0) : at] for at, word in enumerate(words) if word == "time" for size in (2, 1)]
    places += [words[at + 1 :] for at, word in enumerate(words) if word == "time"]
    names = [" ".join(place) for place in places if place and place[-1] not in _lists()["no_cities"]]
    return next(filter(None, map(_cities().get, names)), None) if names else None


def _zone(name: str, words: list[str]) -> str | None:
    named = {
        zone
        for title in _ZONE_TABLES
        for zone, listed in _tables()[title].items()
        if listed.last_in(words[1:][-1:] if title == "last_abbreviations" else words) >= 0
    }
    # A zone's name wins over an offset beside it, which is only its standard time: `(UTC-05:00) Eastern Time`.
    if (offset := _OFFSET.search(name.lower())) and not (named := named - {"UTC"}):
        return f"{'+' if offset[1] in ('+', 'plus') else '-'}{int(offset[2]):02}{offset[3] or '00'}"
    return OPEN_ZONE if len(named) > 1 else named.pop() if named else _city(name, words)


def _format(words: list[str]) -> str | None:
    text = " ".join(words)
    found = [order for order, fields in _FORMATS.items() if re.search(rf"\b{' ?'.join(fields)}\b", text)]
    return found[0] if len(found) == 1 else None


@functools.lru_cache(maxsize=4096)
def read_header(name: str) -> Header:
    if not name:
        return Header()
    lists = _lists()
    words = [word for word in _split(name) if word not in lists["false_friends"]]

    def has(listed: str) -> bool:
        return lists[listed].last_in(words) >= 0

    scripts = [_script(char) for char in "".join(words) if not char.isascii()]
    orders = [*filter(has, ("DMY", "YMD")), *filter(None, map(_ORDER_OF_SCRIPT.get, scripts))]
    calendars = [*filter(has, _CALENDARS), *filter(None, map(_CALENDAR_OF_SCRIPT.get, scripts))]
    leans = [lean for lean in Lean if has(lean)]
    role, grains = _role(words), [grain for grain in (Grain.WEEK, Grain.QUARTER, Grain.HALF) if has(grain)]
    return Header(
        role=role,
        lean=leans[0] if len(leans) == 1 else None,
        order=orders[0] if orders else None,
        calendar=calendars[0] if calendars else None,
        grain=grains[0] if len(grains) == 1 and not has("months") else None,
        fiscal=has("fiscal") and role is not Role.DATE,
        keyed=name.endswith(".*") or (role is not Role.DATE and lists["keyed"].last_in(words[-1:]) >= 0),
        notes=has("notes") and role is not Role.DATE,
        month=has("months"),
        clock=has("clock"),
        number=role is Role.OTHER and (has("numbers") or words[-1] in ("id", "ref")) and not has("time"),
        country=has("countries"),
        zone=_zone(name, words),
        japanese=has("in_japanese"),
        subject=frozenset(word for word in words if not any(word in lists[each] for each in _NO_SUBJECT)),
        side=Side(has("ends") - has("starts")),
        format=_format(words),
    )


def names_a_date(name: str) -> bool:
    return read_header(name).role in (Role.DATE, Role.TIME)
