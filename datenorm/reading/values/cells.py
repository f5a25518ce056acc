"""The values and statuses of a chunk. Each view of them is built only when it is asked for."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from datenorm.reading.calendars import DAY, SECOND
from datenorm.reading.kernels.counting import count_values
from datenorm.reading.kernels.iso import NO_OFFSET, iso_text, validity
from datenorm.reading.periods import GRAINS, Grain, last_days, period_text
from datenorm.reading.shapes.layouts import NO_YEAR
from datenorm.reading.statuses import FIRST_UNREAD, REASONS, Reason, Status
from datenorm.reading.values.part import Outcome, Part
from datenorm.reading.values.relative import UNKNOWN, References
from datenorm.reading.values.zones import local_offsets

_STATUS_OF = np.array([reason.status for reason in REASONS], np.uint8)
_LENGTHS = np.array([{Grain.DAY: 10, Grain.MONTH: 7, Grain.YEAR: 4}.get(grain, 0) for grain in GRAINS], np.uint8)


def _end_text(days: np.ndarray, grains: Any, circa: bool) -> pa.Array:
    distinct = pa.array(days.astype(np.int64) * len(GRAINS) + grains).dictionary_encode()
    pairs = (divmod(key, len(GRAINS)) for key in distinct.dictionary.to_pylist())
    return pa.array([period_text(day, GRAINS[code]) + "~" * circa for day, code in pairs]).take(distinct.indices)


def _varies(value: Any) -> bool:
    """Whether it is one for each cell, and not one for all."""
    return isinstance(value, np.ndarray) and value.ndim > 0


class Cells:
    def __init__(self, parts: list[Part], size: int, indices: np.ndarray | None) -> None:
        self.parts, self._size = parts, size
        self._indices = None if indices is None else indices.astype(np.int64)  # as `take` would, at each call

    def __len__(self) -> int:
        return self._size if self._indices is None else len(self._indices)

    def _values(self, of: Callable[[Part], Any], dtype: type) -> np.ndarray:
        """Something of each part, put back in the order of the rows."""
        found = [of(part) for part in self.parts]
        if len(found) == 1 and _varies(found[0]):
            return found[0].astype(dtype, copy=False)
        usual = next((value for value in found if not _varies(value)), 0)
        values: np.ndarray = np.full(self._size, usual, dtype)
        for part, value in zip(self.parts, found, strict=True):
            if _varies(value) or value != usual:
                rows = part.group.rows
                values[rows if isinstance(rows, slice) else rows.astype(np.intp)] = value  # quicker than with int32
        return values

    def _spread(self, values: np.ndarray) -> np.ndarray:
        if self._indices is None:
            return values
        if values.dtype == np.bool_ and np.count_nonzero(values) in (0, len(values)):
            return np.full(len(self._indices), values[0])
        return values.take(self._indices)

    @functools.cached_property
    def _reasons(self) -> np.ndarray:
        return self._values(lambda part: part.reasons, np.uint8)

    @functools.cached_property
    def _days(self) -> np.ndarray:
        return self._values(lambda part: part.days, np.int32)

    @functools.cached_property
    def _read(self) -> np.ndarray:
        def read(part: Part) -> Any:
            return part.reasons.item(part.reasons.argmax()) < FIRST_UNREAD or part.reasons < FIRST_UNREAD

        return self._values(read, np.bool_)

    def _has_text_only(self) -> bool:
        return any(part.nanos is not None and (part.reasons == int(Reason.TEXT_ONLY)).any() for part in self.parts)

    @property
    def days(self) -> np.ndarray:
        return self._spread(self._days)

    @functools.cached_property
    def status(self) -> np.ndarray:
        return self._spread(_STATUS_OF.take(self._reasons))

    def moments(self) -> References:
        """The values as references. One that is less exact than a day is not known."""

        def known(part: Part) -> np.ndarray:
            exact = (_STATUS_OF.take(part.reasons) == Status.OK) | np.isin(
                part.reasons, (Reason.OPEN_ZONE, Reason.NO_TIME)
            )
            return exact & (part.grain == 0) & (not part.group.layout.is_span)

        def nanos(part: Part) -> Any:
            if part.nanos is None:
                return UNKNOWN
            unsure = np.isin(part.reasons, (Reason.OPEN_ZONE, Reason.NO_TIME))
            return np.where(unsure, UNKNOWN, part.nanos - part.nanos % SECOND)

        offsets = self._values(lambda part: NO_OFFSET if part.offsets is None else part.offsets, np.int16)
        fields = self._values(known, np.bool_), self._days, self._values(nanos, np.int64), offsets
        return References(*(self._spread(each).copy() for each in fields))

    def for_type(self, column_type: str | None, timezone: str | None, misfit: Reason | None) -> Cells:
        """These cells in a typed column. A time that would be a false instant there gets the reason `misfit`."""
        if column_type not in ("timestamp", "timestamp_utc"):
            return self
        parts, in_utc = [], column_type == "timestamp_utc"
        for part in self.parts:
            if (
                part.nanos is None
                and part.offsets is None
                and in_utc
                and timezone
                and part.reasons.min() < FIRST_UNREAD
            ):
                # A day begins at midnight where it was written.
                part = replace(part, offsets=local_offsets(part, timezone, slice(None))[0].astype(np.int16))
            elif part.nanos is not None and misfit:
                zoned = np.False_ if part.offsets is None else part.offsets != NO_OFFSET
                if (zoned != in_utc).any():
                    part = part.copy()
                    part.refuse(zoned != in_utc, misfit)
            parts.append(part)
        return (
            self if all(map(operator.is_, parts, self.parts, strict=True)) else Cells(parts, self._size, self._indices)
        )

    def typed(self, column_type: str | None) -> pa.Array:
        """Dates or timestamps. A time with an offset is moved to UTC; any other keeps its wall clock."""

        def micros(part: Part) -> np.ndarray:
            values = part.days * np.int64(DAY // 1000)
            if part.nanos is not None:
                values += part.nanos // 1000
            if part.offsets is not None and column_type == "timestamp_utc":
                values -= (part.offsets * (part.offsets != NO_OFFSET)) * np.int64(60 * SECOND // 1000)
            return values

        held = self._read & (self._reasons != int(Reason.TEXT_ONLY)) if self._has_text_only() else self._read
        dated = column_type in ("date", None)
        values = self._spread(self._days if dated else self._values(micros, np.int64))
        arrow_type = pa.date32() if dated else pa.timestamp("us", "UTC" if column_type == "timestamp_utc" else None)
        return pa.Array.from_buffers(arrow_type, len(values), [validity(self._spread(held)), pa.py_buffer(values)])

    @property
    def last_days(self) -> np.ndarray:
        """The last day that each value covers."""

        def last(part: Part) -> np.ndarray:
            if part.last:
                return last_days(*part.last)
            days = part.days
            for code in np.unique(part.grain).tolist():
                days = np.where(part.grain == code, last_days(part.days, GRAINS[code]), days) if code else days
            return days

        return self._spread(self._values(last, np.int32))

    def last(self) -> pa.Array:
        return pa.Array.from_buffers(
            pa.date32(), len(self), [validity(self._spread(self._read)), pa.py_buffer(self.last_days)]
        )

    def _with_periods(self, text: pa.Array) -> pa.Array:
        """The kernel writes years, months, days and times. The few other kinds of text are put in here."""
        for part in self.parts:
            layout = part.group.layout
            wanted = (part.reasons < FIRST_UNREAD) & (bool(part.last) | layout.circa | (_LENGTHS[part.grain] == 0))
            if np.count_nonzero(wanted):
                ends = [_end_text(part.days[wanted], np.broadcast_to(part.grain, len(wanted))[wanted], layout.circa)]
                if part.last:
                    circa = bool(layout.last and layout.last.circa)
                    ends.append(_end_text(part.last[0][wanted], GRAINS.index(part.last[1]), circa))
                mask = np.zeros(self._size, bool)
                mask[part.group.rows] = wanted
                text = pc.replace_with_mask(text, mask, pc.binary_join_element_wise(*ends, "/"))
        return text

    def iso(self) -> pa.Array:
        def length(part: Part) -> Any:
            return _LENGTHS[part.grain] if part.nanos is None else 19

        timed = any(part.nanos is not None for part in self.parts)
        zoned = any(part.offsets is not None for part in self.parts)
        text = iso_text(
            self._values(length, np.uint8) * self._read,
            self._days,
            self._values(lambda part: 0 if part.nanos is None else part.nanos, np.int64) if timed else None,
            self._values(lambda part: part.decimals, np.uint8),
            self._values(lambda part: NO_OFFSET if part.offsets is None else part.offsets, np.int16) if zoned else None,
        )
        if any(part.last or part.group.layout.grains or part.group.layout.circa for part in self.parts):
            text = self._with_periods(text)
        if self._indices is None:
            return text
        return text.take(pa.Array.from_buffers(pa.int64(), len(self), [None, pa.py_buffer(self._indices)]))

    def drops(self, column_type: str | None) -> np.ndarray:
        """Where the value loses something of the text: as ISO text (None), or in a column of this type."""

        def loses(part: Part) -> Any:
            layout = part.group.layout
            # A number may turn out to be something else, and a reference to be wrong.
            if layout.drops or layout.corrected or layout.digits or layout.unit or NO_YEAR in layout.slots:
                return True
            if column_type is None or part.nanos is None:
                return column_type == "timestamp_utc"
            if column_type == "date" or (part.offsets is None and column_type == "timestamp_utc"):
                return True
            finer = np.max(part.decimals) > 6 and part.nanos % 1000 != 0
            return finer if part.offsets is None else finer | (part.offsets != 0) | (column_type == "timestamp")

        return self._spread(self._values(loses, np.bool_) & self._read)

    @functools.cached_property
    def _outcomes(self) -> tuple[list[Outcome], np.ndarray, list[int]]:
        outcomes, counts = list[Outcome](), list[int]()

        def places(part: Part) -> np.ndarray:
            (found, (_, at, counted)), before = part.outcomes(), len(outcomes)
            outcomes.extend(found)
            counts.extend(
                counted.tolist() if part.group.weights is None else part.group.histogram(at, len(found)).tolist()
            )
            return at + before if before else at

        return outcomes, self._spread(self._values(places, np.int32)), counts

    @property
    def outcomes(self) -> list[Outcome]:
        return self._outcomes[0]

    @property
    def outcome(self) -> np.ndarray:
        """Each cell's place in `outcomes`."""
        return self._outcomes[1]

    @property
    def counts(self) -> list[int]:
        """The cells of each of `outcomes`."""
        return self._outcomes[2]

    def by_day(self) -> tuple[int, np.ndarray]:
        """The first day that is read, and the cells of each day from then on."""
        days = self._days if self._read.all() else self._days[self._read]
        if self._indices is None or not len(days):
            return count_values(days)
        weights, first = self._values(lambda part: part.group.weights, np.int64)[self._read], int(days.min())
        return first, np.bincount(days - first, weights).astype(np.int64)

    def table(self) -> pa.Table:
        outcomes, at = self.outcomes, pa.array(self.outcome)
        return pa.table(
            {
                "status": pa.array([outcome.status.label for outcome in outcomes], pa.string()).take(at),
                "reason": pa.array([outcome.reason.label for outcome in outcomes], pa.string()).take(at),
                "confidence": pa.array([outcome.confidence for outcome in outcomes], pa.float64()).take(at),
                "reading_id": pa.array([outcome.reading_id for outcome in outcomes], pa.int64()).take(at),
            }
        )
