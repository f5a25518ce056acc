"""What the zone of a cell says: an offset, a name, or an offset from a name."""

import functools
import itertools
from enum import StrEnum
from typing import NamedTuple

from datenorm.model.lexicon import COMMON, fold
from datenorm.model.tokens import Token, could_be_zone
from datenorm.reading.shapes.checks import Spans, digits_from, means

# Names that stand for a region, whatever its offset is on the day.
REGIONS = {"ET": "America/New_York", "CT": "America/Chicago", "MT": "America/Denver", "PT": "America/Los_Angeles"}
REGIONS |= {"SGT": "Asia/Singapore", "MYT": "Asia/Kuala_Lumpur", "NPT": "Asia/Kathmandu"}
# Abbreviations whose offset has changed, and the zone whose history in tzdata gives it.
HOMES = {"MSK": "Europe/Moscow", "KST": "Asia/Seoul", "HST": "Pacific/Honolulu", "NZST": "Pacific/Auckland"}
HOMES |= {"WIB": "Asia/Jakarta"}
_KEYS = ("tz", "tzinfo")  # `tz='UTC'`, as Python prints it
_IN_LATIN = {"МСК": "MSK"}


class ZoneForm(StrEnum):
    OFFSET = "offset"  # +01:00, UTC
    NAME = "name"  # CET, Europe/Berlin
    OPEN = "open"  # IST: a name that fixes no offset, unless the stated zone goes by it
    RELATIVE = "relative"  # MSK+2, JST-9


class ZoneName(NamedTuple):
    written: str = ""  # in capitals
    minutes: int | None = None  # east of UTC, as the lexicon has it
    home: str | None = None  # the IANA zone that has used this abbreviation for other offsets too
    region: str | None = None  # the IANA zone that it stands for
    summer: bool | None = None  # what a Windows name says of summer time


class Zone(NamedTuple):
    form: ZoneForm
    name: ZoneName | None = None
    sign: int = 1
    offsets: tuple[range | int, ...] = ()  # hours and minutes, then those of a second offset that must repeat them


def _key(tokens: list[Token]) -> str:
    return "".join(char for token in tokens for char in fold(token.text) if char.isalpha())


@functools.cache
def _windows_zones() -> dict[str, str]:
    from babel.core import get_global

    names = get_global("windows_zone_mapping").items()
    return {"".join(filter(str.isalpha, name.lower())): zone for name, zone in names if "Standard Time" in name}


def _windows_name(tokens: list[Token]) -> ZoneName | None:
    key = _key(tokens)
    standard = key.replace("daylighttime", "standardtime")
    region = _windows_zones().get(standard) if "standardtime" in standard else None
    return ZoneName(region=region, summer=key != standard) if region else None


def with_whole_zone(tokens: list[Token], spans: Spans) -> Spans:
    """A zone's name runs on to its last word, as in `Brazil (Manaus) Time`."""
    if not (zone := spans.get("zone")):
        return spans
    later = [span.start for span in spans.values() if span.start >= zone.stop]
    following = itertools.takewhile(
        lambda at: tokens[at].text != "0", range(zone.stop, min(later, default=len(tokens)))
    )
    last = max((at for at in following if means(tokens[at], "zone_word")), default=zone[-1])
    return spans | {"zone": range(zone.start, last + 1)} if tokens[zone[-1]].word else spans


def with_windows_zone(tokens: list[Token], spans: Spans) -> Spans:
    """The network sees a day period in `SA Pacific Standard Time`, and drops the `W.` of `W. Europe Standard Time`."""
    zone = spans.get("zone")
    if (
        not zone
        or "hour" not in spans
        or any(tokens[index].text == "0" for index in zone)
        or len(_key(tokens[zone.start :])) < 12
    ):
        return spans
    first = max((index for index in range(zone.start) if tokens[index].text == "0"), default=0) + 1
    stop = next((index for index in range(zone.stop, len(tokens)) if tokens[index].text == "0"), len(tokens))
    for start in range(first, zone.start + 1):
        if tokens[start].word and _windows_name(tokens[start:stop]):
            return {name: span for name, span in spans.items() if not start <= span.start < stop} | {
                "zone": range(start, stop)
            }
    return spans


def _name_of(words: list[Token]) -> ZoneName:
    written = "".join(token.text for token in words).upper()
    written = _IN_LATIN.get(written, written)
    values = {sense.value for token in words if token.word for sense in token.word.likeliest("zone")}
    value = values.pop() if len(values) == 1 and all(means(token, "zone") for token in words) else "open"
    if written in REGIONS or (value != "open" and not value.lstrip("-").isdigit()):
        return ZoneName(written, region=REGIONS.get(written, value))
    return ZoneName(written, None if value == "open" else int(value), HOMES.get(written))


def _named(tokens: list[Token], words: list[Token]) -> Zone | None:
    if windows := _windows_name(tokens):
        return Zone(ZoneForm.NAME, windows)
    if not any(means(token, "zone_word") or means(token, "zone") or could_be_zone(token) for token in words):
        return None
    name = _name_of(words)
    if name.minutes == 0:
        return Zone(ZoneForm.OFFSET, offsets=(0, 0))
    return Zone(ZoneForm.OPEN if name.minutes is None and not name.region else ZoneForm.NAME, name)


def zone_of(tokens: list[Token], spans: Spans) -> Zone | None:
    """None if the span is no zone."""
    span = spans["zone"]
    first = tokens[span[0]]
    if "day_period" not in spans and means(first, "day_period", COMMON) and not means(first, "zone"):
        return _named(tokens[span.start : span.stop], [])
    digits = [index for index in span if tokens[index].text == "0"]
    if not digits:
        words = (tokens[index] for index in span if tokens[index].word)
        return _named(tokens[span.start : span.stop], [each for each in words if each.name not in _KEYS])
    signs, offsets, before = set(), list[range | int](), tokens[digits[0] - 2]
    while digits:
        signs.add({"+": 1, "-": -1, "–": -1}.get(tokens[digits[0] - 1].name, 0))
        hours, minutes = digits_from(tokens, digits[0], span.stop), range(0)
        if len(hours) > 2:
            hours, minutes = hours[:-2], hours[-2:]
        elif hours.stop < span.stop and tokens[hours.stop].name in (":", "."):
            minutes = digits_from(tokens, hours.stop + 1, span.stop)
        if len(hours) > 2 or len(minutes) not in (0, 2):
            return None
        offsets += [hours, minutes]
        digits = digits[len(hours) + len(minutes) :]
    if signs not in ({1}, {-1}) or len(offsets) > 4:
        return None
    sign = signs.pop() * (-1 if before.name == "etc gmt" else 1)  # `Etc/GMT+5` means UTC-5
    # Whole hours straight after a zone's name need not count from UTC.
    is_name = before.word and (means(before, "zone") or could_be_zone(before)) and before.name != "etc gmt"
    if is_name and not offsets[1] and (name := _name_of([before])).minutes != 0 and "/" not in before.text:
        return Zone(ZoneForm.RELATIVE, name, sign, tuple(offsets))
    return Zone(ZoneForm.OFFSET, None, sign, tuple(offsets))
