"""Layouts: shapes that differ only in their names and in where their fields stand are worked on together."""

from enum import StrEnum
from typing import NamedTuple

from datenorm.reading.periods import Grain
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.phrases import Unit
from datenorm.reading.shapes.readings import Reading
from datenorm.reading.shapes.zones import ZoneForm, ZoneName
from datenorm.reading.statuses import Reason

CLOCK_FIELDS = ("hour", "minute", "second", "fraction")
NO_YEAR = "no year"  # the slot of a year that is not written. It holds a leap year, so that any day exists
LEAP_YEAR = 2000
YEARLESS = ("DM", "MD")


class Lookalike(StrEnum):
    """Other text that a layout shares its looks with. priors.py has examples."""

    LABEL = "label"
    TRIPLE = "triple"
    VERSION = "version"
    MONTH = "month"
    DIGITS = "digits"
    CODE = "code"
    PROSE = "prose"


class FieldAssignment(NamedTuple):
    """One reading of a layout: which slots are its year, month and day."""

    order: str
    year: str
    month: str | None
    day: str | None
    year_width: int


class Layout(NamedTuple):
    assignments: tuple[FieldAssignment, ...] = ()
    family: Family = Family()
    calendar: str | None = None  # as an era or a month's name says
    script: str = ""  # or the calendar that a doubtful era or month hints at
    corrected: bool = False  # the text was replaced by the value that a correction gives it
    named_month: bool = False
    weekday: bool = False
    clock: bool = False
    zone: ZoneForm | None = None
    digits: int = 0  # before the point, if the cell is one bare number
    lookalike: Lookalike | None = None
    drops: bool = False
    refusal: Reason | None = None
    slots: tuple[str, ...] = ()
    grains: tuple[Grain, ...] = ()  # what a year with a number or a word may be, if not just a month; the usual first
    unit: Unit | None = None  # of a relative date
    circa: bool = False
    last: Layout | None = None  # the other end of a range, with an assignment for each of this one's
    borrows_year: bool = False  # from the other end

    def orders(self, bits: int) -> tuple[str, ...]:
        """Of the assignments whose bits are set."""
        return tuple(assignment.order for index, assignment in enumerate(self.assignments) if bits >> index & 1)

    @property
    def is_year_or_decade(self) -> bool:
        return self.family.form is Form.YEAR or Grain.DECADE in self.grains

    @property
    def is_phrase(self) -> bool:
        """Whether it is a named period, a span, or a date that needs a reference or stands in a remark."""
        worded = bool(self.grains) and self.grains[0] is not Grain.MONTH
        counted = self.unit is not None or self.family.form is Form.YEARLESS
        return worded or counted or self.is_span or self.lookalike is Lookalike.PROSE

    @property
    def is_span(self) -> bool:
        return self.circa or self.last is not None

    @property
    def has_foreign_year(self) -> bool:
        """It has another calendar's era, or three digits, as Taiwan's years have."""
        short = not self.digits and not self.lookalike and {each.year_width for each in self.assignments} == {3}
        return short or self.calendar not in (None, "gregorian")

    @property
    def is_bare(self) -> bool:
        """Whether most text like this is no date."""
        return self.lookalike in (Lookalike.DIGITS, Lookalike.CODE)


class ParsedShape(NamedTuple):
    """All that follows from a shape's tokens, whichever month or weekday it names."""

    layout: Layout
    readings: list[Reading]
    sources: list[range | int]  # for each slot: its tokens, or its number
    words: dict[str, int]  # the token of each field that is a name
    sign: int = 1  # of the offset, or of a bare number
    zone: ZoneName | None = None
    step: int = 0  # of a relative date, in its layout's unit
    last: ParsedShape | None = None
