"""Read a column of times of day, or of zones.

Each distinct text is put after a date and goes through the reader, so it means what it would mean in a date's own cell.
"""

import datetime as dt
import functools
import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading.calendars import DAY, epoch_day
from datenorm.reading.containers import as_text
from datenorm.reading.judge.plan import Plan
from datenorm.reading.judge.rules import ColumnRules
from datenorm.reading.kernels.iso import NO_OFFSET
from datenorm.reading.locales import iana_zones
from datenorm.reading.options import Options
from datenorm.reading.shapes.reader import Reader
from datenorm.reading.shapes.zones import ZoneForm, ZoneName
from datenorm.reading.statuses import FIRST_UNREAD, Reason, Status
from datenorm.reading.values.apply import apply
from datenorm.reading.values.clocks import RowTimes
from datenorm.reading.values.part import Part
from datenorm.reading.values.zones import RowZones

_DATE, _NOON = dt.date(2001, 1, 15), "12:00:00"
_DATE_DAYS = epoch_day(_DATE)
_PLAN = Plan(Options(), ColumnRules(_DATE.year))
# Spreadsheets and databases that have no type for a time of day put it on their first day.
_FIRST_DAY = r"^(1899-12-3[01]|1900-01-01|1970-01-01|0001-01-01)[T ]"
_DURATION = r"^PT(\d\d?)H(\d\d)M(\d\d(?:\.\d+)?)S$"  # since midnight, as OData writes a time of day
_NUMBER = r"^[-+]?\d*[.,]?\d+$"  # `14.30` may be hours and minutes, or decimal hours
_TWO_TIMES = r"^\d\d?[:.]\d\d\s*[-–]\s*\d\d?[:.]\d\d$"  # the second would pass for an offset
_PLAIN_OFFSET = r"^[-+−](\d\d?(:\d\d)?|\d{4})$"  # `-300` may be minutes, and `2` an id
_OF_WINTER = r"^\((UTC|GMT)[^)]*\)\s*\S"  # `(UTC+01:00) Amsterdam, Berlin` is not that offset all year


def row_text(cells: pa.Array) -> pa.Array:
    """Any column as text. Typed times lose the zeros that end their fraction."""
    if pa.types.is_duration(cells.type):  # as pandas holds a time of day
        micros = cells.cast(pa.duration("us"), safe=False).cast(pa.int64())
        within = pc.and_(pc.greater_equal(micros, 0), pc.less(micros, 86_400 * 10**6))
        cells = pc.if_else(within, row_text(pc.if_else(within, micros, 0).cast(pa.time64("us"))), "99:99")
    if pa.types.is_time(cells.type):
        cells = pc.replace_substring_regex(as_text(cells), r"\.0+$|(\.(?:\d{3})+?)(?:000)+$", r"\1")
    return as_text(cells).cast(pa.large_string())


def _distinct(cells: pa.Array) -> tuple[pa.Array, np.ndarray]:
    encoded = row_text(cells).dictionary_encode()
    return pc.utf8_trim_whitespace(encoded.dictionary), encoded.indices.to_numpy()


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(texts, pattern).to_numpy(zero_copy_only=False)


def _are_blank(texts: pa.Array, reader: Reader) -> np.ndarray:
    """Such as `n/a`."""
    blank, worded = np.zeros(len(texts), bool), np.flatnonzero(~_matches(texts, r"\d"))
    if len(worded):
        blank[worded] = apply(reader.read(texts.take(worded)), _PLAN).status == Status.EMPTY
    return blank


def _read_after(start: str, texts: pa.Array, reader: Reader) -> Iterator[tuple[Part, np.ndarray, np.ndarray]]:
    """Each part that has times, the places of its texts, and which of those are read."""
    joined = pc.binary_join_element_wise(start, texts.cast(pa.string()), " ")
    for part in apply(reader.read(joined), _PLAN).parts:
        if part.nanos is not None and not part.group.layout.is_span:
            read = (part.reasons < FIRST_UNREAD) & np.isin(part.days, (_DATE_DAYS, _DATE_DAYS + 1))
            yield part, np.arange(len(texts))[part.group.rows], read


def _note_zones(zones: RowZones, part: Part, places: np.ndarray, read: np.ndarray) -> None:
    """An offset holds on any day. A name is kept, as its offset depends on the day."""
    group = part.group
    if group.layout.zone in (ZoneForm.OFFSET, ZoneForm.RELATIVE) and part.offsets is not None:
        zones.minutes[places[read]], zones.ids[places[read]] = part.offsets[read], zones.id_of(ZoneName())
    elif group.layout.zone:
        ids = group.by_shape([zones.id_of(shape.zone or ZoneName()) for shape in group.shapes], np.int32)
        zones.ids[places[read]] = np.broadcast_to(ids, group.size)[read]


def bare_digits(texts: pa.Array) -> pa.Array:
    """The digits of the texts that are whole numbers; null for the others."""
    return pc.extract_regex(texts, r"^\s*(?P<digits>\d+)(?:\.0)?\s*$").flatten()[0]


def _with_colons(texts: pa.Array, lengths: tuple[int, ...]) -> pa.Array:
    """`930` and `140500` as clocks, if the column reads numbers of their length. `0930` has lost no zero."""
    digits = bare_digits(texts)
    sure = pc.is_in(pc.utf8_length(digits).cast(pa.int64()), pa.array(lengths, pa.int64()))
    sure = pc.or_(sure, pc.match_substring_regex(digits, r"^0(\d{3}|\d{5})$").fill_null(False))
    clocks = pc.replace_substring_regex(digits, r"^(\d\d?)(\d\d)(\d\d)$", r"\1:\2:\3")
    return pc.if_else(sure, pc.replace_substring_regex(clocks, r"^(\d\d?)(\d\d)$", r"\1:\2"), texts)


def times_in(cells: pa.Array, lengths: tuple[int, ...], reader: Reader) -> RowTimes:
    """`lengths` are those of the bare numbers that are read."""
    texts, at = _distinct(cells)
    texts = pc.replace_substring_regex(pc.replace_substring_regex(texts, _FIRST_DAY, ""), _DURATION, r"\1:\2:\3")
    texts, size = _with_colons(texts, lengths), len(texts)
    reasons = np.full(size, Reason.NO_SUCH_TIME, np.uint8)
    times = RowTimes(reasons, np.zeros(size, np.int64), np.zeros(size, np.uint8), RowZones.blank(size))
    for part, places, read in _read_after(str(_DATE), texts, reader):
        assert part.nanos is not None
        reasons[places[read]], times.decimals[places] = Reason.LAYOUT, part.decimals
        times.nanos[places] = np.where(read, part.nanos + (part.days != _DATE_DAYS) * DAY, 0)
        _note_zones(times.zones, part, places, read)
    reasons[_matches(texts, f"{_NUMBER}|{_TWO_TIMES}")] = Reason.OPEN_TIME
    reasons[_are_blank(texts, reader)] = Reason.NO_TIME
    return times.take(at)


@functools.cache
def _regions() -> dict[str, str]:
    """The IANA zone of each IANA or Windows name, in lower case. `EST` and the like are left to the reader."""
    from babel.core import get_global

    regions = {name: name for name in iana_zones() if len(name) > 4 and not name.startswith(("GMT", "Factory"))}
    # As a zone's own name, `Pacific Standard Time` holds in summer too.
    return {name.lower(): zone for name, zone in (regions | dict(get_global("windows_zone_mapping"))).items()}


def names_a_region(text: str) -> bool:
    """Unlike `Japan` or `EST`, such a text can be nothing but a zone."""
    return bool(re.match(r"\s*[A-Za-z]+/|.* Standard Time", text)) and text.strip().lower() in _regions()


def zones_in(cells: pa.Array, reader: Reader) -> RowZones:
    texts, at = _distinct(cells)
    zones = RowZones.blank(len(texts))
    zones.ids[:] = zones.id_of(ZoneName())
    unsure = _matches(texts, _OF_WINTER) | (_matches(texts, r"^\PL*$") & ~_matches(texts, _PLAIN_OFFSET))
    for part, places, read in _read_after(f"{_DATE} {_NOON}", texts, reader):
        _note_zones(zones, part, places, read & ~unsure[places] & (part.nanos == DAY // 2))
    for place, text in enumerate(texts.cast(pa.large_binary()).to_pylist()):
        if region := _regions().get(text.decode(errors="replace").lower()):
            zones.minutes[place], zones.ids[place] = NO_OFFSET, zones.id_of(ZoneName(region=region))
    zones.ids[_are_blank(texts, reader)] = 0
    return zones.take(at)
