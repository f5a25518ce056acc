"""Turn years, months and days of each calendar into days since 1970."""

import datetime as dt
import functools

import numpy as np

from datenorm.reading.kernels.days import LENGTHS, MONTHS, count_days

# For each era: the Gregorian year before its year 1, and the highest era year that is accepted.
JAPANESE_ERAS = {
    "meiji": (1867, 45),
    "taisho": (1911, 15),
    "showa": (1925, 70),
    "heisei": (1988, 50),
    "reiwa": (2018, 99),
}
COUNTED_FROM = {**JAPANESE_ERAS, "roc": (1911, 200), "buddhist": (-543, 9999)}
# The four-digit years that can belong to each calendar. Umm al-Qura, the Islamic one, is tabulated for these alone.
YEARS = {"buddhist": range(2300, 2700), "persian": range(1200, 1500), "islamic": range(1343, 1500)}
YEARS |= {"nepali": range(1975, 2100), "ethiopian": range(1800, 2100), "hebrew": range(5600, 5900)}
# The calendars with more months or days than the Gregorian: the most that each has.
WIDER = {"nepali": (12, 32), "ethiopian": (13, 30)}
PLACEHOLDER_YEARS = [1, 1753, 1899, 1900, 1970, 2099, 9999]  # what systems write for "no date"
ANY_WEEKDAY = 0x7F  # a bit for each day of the week
# Persian and Islamic years overlap, so a script settles only those years that the other calendar does not reach.
BY_SCRIPT = {
    "thai": ("buddhist", YEARS["buddhist"]),
    "persian": ("persian", range(1300, 1420)),
    "arabic": ("islamic", range(1420, 1500)),
    "cjk": ("roc", range(100, 150)),
}
SECOND = 10**9  # times of day are in nanoseconds
DAY = 86_400 * SECOND
EPOCH, _ETHIOPIAN_START = dt.date(1970, 1, 1), dt.date(8, 8, 27)


def epoch_day(date: dt.date) -> int:
    """Days since 1970. A datetime counts by the day of its own wall clock."""
    return date.toordinal() - EPOCH.toordinal()


FIRST_DAY, LAST_DAY = epoch_day(dt.date.min), epoch_day(dt.date.max)


@functools.cache
def _months(calendar: str) -> np.ndarray:
    """The calendar's table for `count_days`."""
    years = YEARS.get(calendar, range(1, 10_000))
    months = WIDER.get(calendar, (12,))[0]
    if calendar == "gregorian":
        cycle = np.arange("0001-01", "0401-01", dtype="M8[M]").astype("M8[D]").astype(np.int32)  # 146,097 days
        starts = (cycle + 146_097 * np.arange(25, dtype=np.int32)[:, None]).ravel()[: 12 * len(years) + 1]
    else:
        firsts = [(year, month) for year in years for month in range(1, months + 1)] + [(years.stop, 1)]
        starts = np.array([epoch_day(_first_day(calendar, *first)) for first in firsts], np.int32)
    table = np.zeros((years.stop + 1, MONTHS), np.int32)
    table[years.start : years.stop, :months] = ((starts[:-1] - 1) * LENGTHS + np.diff(starts)).reshape(-1, months)
    return np.append(np.int32(0), table)


def _first_day(calendar: str, year: int, month: int) -> dt.date:
    if calendar == "ethiopian":  # twelve months of 30 days, then the 5 or 6 that are left
        return _ETHIOPIAN_START + dt.timedelta(365 * (year - 1) + year // 4 + 30 * (month - 1))
    if calendar == "nepali":
        import nepali_datetime

        return nepali_datetime.date(year, month, 1).to_datetime_date()
    if calendar == "persian":
        from persiantools.jdatetime import JalaliDate

        return JalaliDate(year, month, 1).to_gregorian()
    import hijridate

    return hijridate.Hijri(year, month, 1).to_gregorian()


def in_range(month: np.ndarray, day: np.ndarray, calendar: str) -> np.ndarray:
    """Whether these could be a month and a day, in some year."""
    months, days = WIDER.get(calendar, (12, 31))
    return (month >= 1) & (month <= months) & (day >= 1) & (day <= days)


def gregorian_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The days, and whether each date exists."""
    return count_days(_months("gregorian"), year, month, day)


def days_in(calendar: str, year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if calendar not in COUNTED_FROM:
        return count_days(_months(calendar), year, month, day)
    base, last = COUNTED_FROM[calendar]
    days, exists = gregorian_days(year.astype(np.int32) + base, month, day)
    return days, exists & (year >= 1) & (year <= last)


def numbered_days(order: str, year: np.ndarray, week: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The days of ISO week dates (YWD) or of days of the year (YD)."""
    ones = np.ones(len(year), np.uint8)
    (first, exists), (last, _) = gregorian_days(year, ones, ones), gregorian_days(year, ones * 12, ones * 31)
    if order == "YD":
        days = first + day - 1
        return days, exists & (days <= last)
    thursday = first + -first % 7 + (week.astype(np.int32) - 1) * 7  # a week belongs to the year of its Thursday
    return thursday + day - 4, exists & (thursday <= last) & (thursday + day - 4 <= LAST_DAY)


def weekday_bits(days: np.ndarray) -> np.ndarray:
    """1 for Monday, 2 for Tuesday, 4 for Wednesday and so on."""
    shifted = days + 3
    return np.uint8(1) << (shifted - shifted // 7 * 7).astype(np.uint8)


def years_of(days: np.ndarray) -> np.ndarray:
    """The year, right to within a day or two: enough to judge what is plausible."""
    return (days * np.float32(1 / 365.2425) + np.float32(1970.002)).astype(np.int32)


def exact_years(days: np.ndarray) -> np.ndarray:
    return days.astype("M8[D]").astype("M8[Y]").astype(np.int64) + 1970


def months_and_days(days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The month of the year and the day of the month, both from 1."""
    months = (dates := days.astype("M8[D]")).astype("M8[M]")
    return months.astype(np.int64) % 12 + 1, (dates - months).astype(np.int64) + 1


def year_in(calendar: str, year: int) -> int:
    """Roughly the year of another calendar in a Gregorian one."""
    ahead = {"buddhist": 543, "persian": -621, "roc": -1911, "nepali": 57, "ethiopian": -8, "hebrew": 3760}
    return (year - 622) * 33 // 32 if calendar == "islamic" else year + ahead[calendar]
