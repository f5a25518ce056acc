"""What a user may state about a column."""

import datetime as dt
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from datenorm.errors import UsageError
from datenorm.reading.locales import preference_of
from datenorm.reading.origins import ORIGINS

CHOICES = {
    "order": ("DMY", "MDY", "YMD"),
    "calendar": ("gregorian", "buddhist", "roc", "japanese", "persian", "islamic", "nepali", "hebrew", "ethiopian"),
    "numbers": tuple(ORIGINS),
    "period": ("month", "week", "quarter"),
}
# Each names another column of the row. An empty name takes back what an earlier rule stated.
ROW_OPTIONS = ("reference_column", "order_by", "time_column", "timezone_column")


def _iso_reference(reference: object) -> str:
    text = reference.isoformat() if isinstance(reference, dt.date) else str(reference).strip()
    try:
        return (dt.date if len(text) <= len("2021-03-14") else dt.datetime).fromisoformat(text).isoformat()
    except ValueError:
        raise UsageError(f"reference is {reference!r}: use a day or a moment, such as 2021-03-14T16:00") from None


@dataclass(frozen=True)
class Options:
    """The user's options for a column. An invalid one raises UsageError.

    They outrank what is inferred, except that `locale` is a preference, and a zone in the header outranks `timezone`.
    """

    order: str | None = None
    locale: str | None = None
    calendar: str | None = None
    timezone: str | None = None
    century_start: int | None = None
    numbers: str | None = None
    period: str | None = None
    spans: bool | None = None
    reference: Any = None  # a date, a datetime or ISO text. It is kept as text
    reference_column: str | None = None
    order_by: str | None = None
    time_column: str | None = None
    timezone_column: str | None = None

    @property
    def has_reference(self) -> bool:
        return bool(self.reference or self.reference_column)

    @property
    def reference_moment(self) -> dt.date | None:
        """In the stated zone, if there is one."""
        if self.reference is None or len(self.reference) == len("2021-03-14"):
            return self.reference and dt.date.fromisoformat(self.reference)
        moment = dt.datetime.fromisoformat(self.reference)
        if self.timezone is None:
            return moment
        zone = ZoneInfo(self.timezone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if value is not None and value not in choices:
                raise UsageError(f"{name} is {value!r}: use one of {', '.join(choices)}")
        start = self.century_start
        if start is not None and not (type(start) is int and 100 <= start <= 9900):
            raise UsageError(f"century_start is {start!r}: use the first year of the window, such as 1950")
        if self.timezone is not None:
            try:
                ZoneInfo(self.timezone)
            except ZoneInfoNotFoundError, ValueError, TypeError, OSError:
                raise UsageError(f"timezone is {self.timezone!r}: use an IANA name, such as Europe/Berlin") from None
        if self.spans not in (None, True, False):
            raise UsageError(f"spans is {self.spans!r}: use true or false")
        if self.reference is not None:
            object.__setattr__(self, "reference", _iso_reference(self.reference))
        preference_of(self.locale)
