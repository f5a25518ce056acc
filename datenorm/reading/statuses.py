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

    def __new__(cls, status: Status, meaning: str, remedy: str | None = None) -> Reason:
        reason = int.__new__(cls, len(cls.__members__))
        reason._value_ = len(cls.__members__)
        reason.status, reason.meaning, reason.remedy = status, meaning, remedy
        return reason

    LAYOUT = Status.OK, "The layout can be read in one way only."
    CELL = Status.OK, "A field of the cell itself rules out the other orders."
    SAME_DATE = Status.OK, "Every possible order gives the same date."
    OPTION = Status.OK, "The order was stated."
    WEEKDAY = Status.OK, "The written weekday fits one order only."
    COLUMN = Status.OK, "Other cells of the column prove the order."
    LOCALE = Status.OK, "The stated locale prefers this order."
    REGULARITY = Status.OK, "The dates look far more like a real column when read so."
    PATH = Status.OK, "The dates lie near the one in the file's path in this order."
    CONVENTION = Status.OK, "This layout is written in this order by convention."
    HEADER = Status.OK, "The column's name points to this reading."
    ROW = Status.OK, "Another column of the row agrees with this reading only."
    OTHER_LAYOUT = Status.OK, "Cells of the column with another separator prove the order."
    OTHER_COLUMN = Status.OK, "Other columns of the file prove the order."
    DATASET = Status.OK, "Other files of the dataset prove the order."
    RULES = Status.OK, "The saved rules give this order."
    CENTURY = Status.OK, "The century of a two-digit year was inferred."
    CALENDAR = Status.OK, "The date was converted from another calendar."
    LANGUAGE = Status.OK, "Languages differ on this month's name; the column or the locale says which."
    TYPO = Status.OK, "The month's name is one letter away from exactly one month."
    SERIAL = Status.OK, "The number counts days, as a spreadsheet does."
    EPOCH = Status.OK, "The number counts seconds or their fractions, as a computer's clock does."
    REFERENCE = Status.OK, "The date is counted from the reference, or takes its year from it."
    CORRECTION = Status.OK, "The corrections file gives this value."

    MONTH_ONLY = Status.PARTIAL, "No day is written."
    YEAR_ONLY = Status.PARTIAL, "Only a year is written."
    PERIOD = Status.PARTIAL, "A week, a quarter, a half or a decade is written, and no day."
    RANGE = Status.PARTIAL, "A range is written, and the value is its first day."
    APPROXIMATE = Status.PARTIAL, "The date is marked as approximate."
    ROUNDED = Status.PARTIAL, "A count of months or years from the reference fixes no exact day."
    NO_TIME = Status.PARTIAL, "The row's time of day is blank, so the value is the date alone."
    OPEN_ZONE = Status.PARTIAL, "The zone's name fixes no offset, so the wall-clock time is kept.", "timezone"
    TEXT_ONLY = Status.PARTIAL, "Only some times of the column have a zone, so only text can hold this one.", "timezone"

    BLANK = Status.EMPTY, "The cell is blank, or holds a word for nothing."
    PLACEHOLDER = Status.EMPTY, "The cell holds what a system writes when it has no date."

    OPEN_ORDER = Status.AMBIGUOUS, "Nothing shows which field is the day, the month or the year.", "order"
    MIXED_ORDERS = (
        Status.AMBIGUOUS,
        "The rows prove both orders, or some may come from where another is usual.",
        "order",
    )
    OPEN_CENTURY = Status.AMBIGUOUS, "Two centuries are plausible.", "century_start"
    OPEN_CALENDAR = Status.AMBIGUOUS, "The year, or a mark beside it, suggests another calendar.", "calendar"
    OPEN_WORD = Status.AMBIGUOUS, "Languages read a word of this cell differently.", "locale"
    OPEN_NUMBER = Status.AMBIGUOUS, "The number may be a date, but nothing shows what it counts from.", "numbers"
    MIXED_ZONES = Status.AMBIGUOUS, "Only some times have a zone, and one type cannot hold both kinds.", "timezone"
    CLOCK_FOLD = Status.AMBIGUOUS, "Clocks were put back, so this time happened twice."
    HALF_CONVERTED = Status.AMBIGUOUS, "A spreadsheet converted part of the column and may have swapped day and month."
    MONTH_OR_SEASON = Status.AMBIGUOUS, "This may be a month, or a week, a quarter or a span of years.", "period"
    MONTH_OR_DAY = Status.AMBIGUOUS, "The number beside the month may be a year, or a day with no year."
    OPEN_FRACTION = Status.AMBIGUOUS, "The digits after the seconds may be milliseconds, hundredths or frames."
    OPEN_TIME = Status.AMBIGUOUS, "The row's time of day may be read in several ways."
    OPEN_DECADE = Status.AMBIGUOUS, "This may be a decade or a century."

    NO_SUCH_DATE = Status.INVALID, "No such date exists."
    NO_SUCH_TIME = Status.INVALID, "No such time or offset exists."
    BACKWARDS = Status.INVALID, "The range ends before it begins."
    WRONG_WEEKDAY = Status.INVALID, "The written weekday does not fit the date."
    AGAINST_ORDER = Status.INVALID, "The cell contradicts the order stated for its column, or shown by it."
    CLOCK_GAP = Status.INVALID, "Clocks were put forward, so this time never happened."

    NO_DATE = Status.NOT_A_DATE, "No single date with a year was found."
    LEFTOVER = Status.NOT_A_DATE, "Digits or words beside the date are not accounted for."
    NO_YEAR = Status.NOT_A_DATE, "No year is written, or the number that could be one may be a day.", "reference"
    NO_REFERENCE = Status.NOT_A_DATE, "The date is relative, and nothing gives the moment to count from.", "reference"
    SPAN = Status.NOT_A_DATE, "This is a range or an approximate date, and so no single day.", "spans"
    SEASON = Status.NOT_A_DATE, "The column holds seasons or fiscal periods."
    STRAY_NUMBER = Status.NOT_A_DATE, "The column does not bear this number out as a date.", "numbers"

    @property
    def label(self) -> str:
        return self.name.lower()


REASONS = list(Reason)
FIRST_UNREAD = int(Reason.BLANK)
