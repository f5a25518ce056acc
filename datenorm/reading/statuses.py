"""What became of a cell, and why."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    PARTIAL = 1
    EMPTY = 2
    AMBIGUOUS = 3
    INVALID = 4
    NOT_A_DATE = 5

    @property
    def label(self) -> str:
        return self.name.lower()

    @property
    def unresolved(self) -> bool:
        return self >= Status.AMBIGUOUS


class Reason(IntEnum):
    """Each reason belongs to one status. They are numbered in the order of the statuses, so the reads come first."""

    status: Status
    meaning: str
    remedy: str | None  # the option that settles it
    trust: float  # the share of the model's confidence that a cell keeps

    def __new__(cls, status: Status, meaning: str, remedy: str | None = None, trust: float = 1.0) -> "Reason":
        reason = int.__new__(cls, len(cls.__members__))
        reason._value_ = len(cls.__members__)
        reason.status, reason.meaning, reason.remedy = status, meaning, remedy
        reason.trust = trust if status <= Status.PARTIAL else 0.0
        return reason

    LAYOUT = Status.OK, "The layout can be read in one way only."
    CELL = Status.OK, "A field of the cell itself rules out the other orders."
    SAME_DATE = Status.OK, "Every possible order gives the same date."
    OPTION = Status.OK, "The order was stated."
    WEEKDAY = Status.OK, "The written weekday fits one order only.", None, 0.98
    COLUMN = Status.OK, "Other cells of the column prove the order.", None, 0.99
    LOCALE = Status.OK, "The stated locale prefers this order.", None, 0.97
    REGULARITY = Status.OK, "The column is a regular series in this order only.", None, 0.95
    PATH = Status.OK, "The date in the file's path fits this order only.", None, 0.95
    CONVENTION = Status.OK, "This layout is written in this order by convention.", None, 0.95
    OTHER_LAYOUT = Status.OK, "Cells of the column with another separator prove the order.", None, 0.9
    OTHER_COLUMN = Status.OK, "Other columns of the file prove the order.", None, 0.9
    DATASET = Status.OK, "Other files of the dataset prove the order.", None, 0.9
    CENTURY = Status.OK, "The century of a two-digit year was inferred.", None, 0.97
    CALENDAR = Status.OK, "The date was converted from another calendar.", None, 0.99
    LANGUAGE = Status.OK, "Languages differ on this month's name; the column or the locale says which.", None, 0.97
    TYPO = Status.OK, "The month's name is one letter away from exactly one month.", None, 0.9
    SERIAL = Status.OK, "The number is a spreadsheet's count of days.", None, 0.95
    EPOCH = Status.OK, "The number counts time since 1970 in UTC.", None, 0.95
    CORRECTION = Status.OK, "The corrections file gives this value."

    MONTH_ONLY = Status.PARTIAL, "No day is written."
    YEAR_ONLY = Status.PARTIAL, "Only a year is written."
    OPEN_ZONE = Status.PARTIAL, "The zone's name fixes no offset, so the wall-clock time is kept.", "timezone"

    BLANK = Status.EMPTY, "The cell is blank, or holds a word for nothing."

    OPEN_ORDER = Status.AMBIGUOUS, "Nothing shows which field is the day, the month or the year.", "order"
    MIXED_ORDERS = Status.AMBIGUOUS, "The evidence points to more than one order.", "order"
    OPEN_CENTURY = Status.AMBIGUOUS, "Two centuries are plausible.", "century_start"
    OPEN_CALENDAR = Status.AMBIGUOUS, "The year suggests another calendar.", "calendar"
    OPEN_WORD = Status.AMBIGUOUS, "Languages read a word of this cell differently.", "locale"
    OPEN_NUMBER = Status.AMBIGUOUS, "The number may be a spreadsheet's date, but too few cells show it.", "numbers"
    CLOCK_FOLD = Status.AMBIGUOUS, "Clocks were put back, so this time happened twice."
    HALF_CONVERTED = Status.AMBIGUOUS, "A spreadsheet converted part of the column and may have swapped day and month."
    MONTH_OR_SEASON = Status.AMBIGUOUS, "This may be a month, or a season that spans two years."

    NO_SUCH_DATE = Status.INVALID, "No such date exists."
    NO_SUCH_TIME = Status.INVALID, "No such time or offset exists."
    WRONG_WEEKDAY = Status.INVALID, "The written weekday does not fit the date."
    AGAINST_ORDER = Status.INVALID, "The cell contradicts the order stated for its column, or shown by it."
    CLOCK_GAP = Status.INVALID, "Clocks were put forward, so this time never happened."

    NO_DATE = Status.NOT_A_DATE, "No single date with a year was found."
    LEFTOVER = Status.NOT_A_DATE, "Digits or words beside the date are not accounted for."
    NO_YEAR = Status.NOT_A_DATE, "The number beside the month may be a day, and then no year is written."
    SEASON = Status.NOT_A_DATE, "The column holds seasons that span two years."
    STRAY_NUMBER = Status.NOT_A_DATE, "The column does not bear this number out as a date.", "numbers"

    @property
    def label(self) -> str:
        return self.name.lower()


REASONS = list(Reason)
FIRST_UNREAD = int(Reason.BLANK)
