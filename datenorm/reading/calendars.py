"""Turn years, months and days of each calendar into days since 1970."""

import datetime as dt
import functools

import numpy as np

# The Gregorian year before each era's first, and the last year that is written with it.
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
# Persian and Islamic years overlap, so a script settles only those years that the other calendar does not reach.
BY_SCRIPT = {
    "thai": ("buddhist", YEARS["buddhist"]),
    "persian": ("persian", range(1300, 1420)),
    "arabic": ("islamic", range(1420, 1500)),
    "cjk": ("roc", range(100, 150)),
}
SECOND = 10**9  # times of day are in nanoseconds
DAY = 86_400 * SECOND
_EPOCH = dt.date(1970, 1, 1)
FIRST_DAY, LAST_DAY = (dt.date.min - _EPOCH).days, (dt.date.max - _EPOCH).days


@functools.cache
def _months(calendar: str) -> np.ndarray:
    """For month `12 * year + month`: the day before its first, times 32, plus its length. 0 where there is none."""
    if calendar == "gregorian":
        years = range(1, 10_000)
        starts = np.arange("0001-01", "10000-02", dtype="M8[M]").astype("M8[D]").astype(np.int32)
    else:
        years = YEARS[calendar]
        months = [(year, month) for year in years for month in range(1, 13)] + [(years.stop, 1)]
        starts = np.array([(_first_day(calendar, *month) - _EPOCH).days for month in months], np.int32)
    table = np.zeros(12 * years.stop + 2, np.int32)
    table[12 * years.start + 1 : -1] = (starts[:-1] - 1) * 32 + np.diff(starts)
    return table


def _first_day(calendar: str, year: int, month: int) -> dt.date:
    if calendar == "persian":
        from persiantools.jdatetime import JalaliDate

        return JalaliDate(year, month, 1).to_gregorian()
    import hijridate

    return hijridate.Hijri(year, month, 1).to_gregorian()


def _look_up(calendar: str, year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    place = year.astype(np.int32)
    place *= 12
    place += month
    days = _months(calendar).take(place, mode="clip")
    exists = (day - 1 < (days.astype(np.uint8) & 31)) & (month - 1 < 12)  # zero wraps round to a large number
    days >>= 5
    days += day
    return days, exists


def gregorian_days(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The days, and whether each date exists. Months and days are unsigned."""
    return _look_up("gregorian", year, month, day)


def days_in(calendar: str, year: np.ndarray, month: np.ndarray, day: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if calendar not in COUNTED_FROM:
        return _look_up(calendar, year, month, day)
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


def year_in(calendar: str, year: int) -> int:
    """Roughly the year of another calendar in a Gregorian one."""
    return {"buddhist": year + 543, "persian": year - 621, "islamic": (year - 622) * 33 // 32}[calendar]
