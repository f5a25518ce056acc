"""What a user may state about a column."""

from dataclasses import dataclass
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from datenorm.errors import UsageError
from datenorm.reading.locales import preference_of
from datenorm.reading.origins import ORIGINS

CHOICES = {
    "order": ("DMY", "MDY", "YMD"),
    "calendar": ("gregorian", "buddhist", "roc", "japanese", "persian", "islamic", "nepali", "hebrew", "ethiopian"),
    "numbers": tuple(ORIGINS),
}


@dataclass(frozen=True)
class Options:
    """Stated facts, which outrank all other evidence. A wrong one raises UsageError."""

    order: str | None = None
    locale: str | None = None
    calendar: str | None = None
    timezone: str | None = None
    century_start: int | None = None
    numbers: str | None = None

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
            except (ZoneInfoNotFoundError, ValueError, TypeError, OSError):
                raise UsageError(f"timezone is {self.timezone!r}: use an IANA name, such as Europe/Berlin") from None
        preference_of(self.locale)
