"""The judge's priors and main thresholds, each with its reason. A few others stand beside the code that uses them.

A prior is how often something is so before the column is looked at. A factor multiplies a rival's odds.
They are set on generated columns: `python -m benchmarks.calibration` shows how well they hold.
"""

# A cell is read, and a column converted, when the rivals that agree on it hold this share.
CERTAIN = 0.99

# --- Orders ---

# Who writes each family of layouts. Slashes are used both ways, dots almost only by those who put the day first,
# and a two-digit year leads mainly in East Asia. `numeric` stands for any other separator.
ORDERS = {
    "/": {"DMY": 0.475, "MDY": 0.475, "YMD": 0.05},
    ".": {"DMY": 0.885, "MDY": 0.0045, "YMD": 0.11},
    "numeric": {"DMY": 0.55, "MDY": 0.25, "YMD": 0.2},
    "name": {"DMY": 1.0, "YMD": 0.003},
    "year first": {"YMD": 1.0, "YDM": 1e-9},  # it takes four distinct values to prove that the day comes second
    "compact": {"YMD": 0.4, "DMY": 0.2, "MDY": 0.1, "YM": 0.25, "MY": 0.01, "YD": 0.04},
}
# A stated locale replaces those shares: another order is this likely.
AGAINST_LOCALE = 1e-4
# The language of the header or the cell, as factors. A spreadsheet set to another country often overrules it.
LANGUAGES = {"DMY": {"DMY": 1.0, "MDY": 0.1, "YMD": 0.03}, "YMD": {"YMD": 1.0, "DMY": 0.01, "MDY": 0.03}}
# The factor for month first with dots, in a table that is marked American. Dollars are paid elsewhere too.
AMERICAN_DOTS = 10
# The header spells out a format, such as `MM/DD/YYYY`, and the cells have another.
AGAINST_FORMAT = 1e-3
# A distinct value that contradicts a rival is a typing slip. Few slips give a date with day and month swapped.
SWAPPING_SLIP, OTHER_SLIP = 2e-5, 1e-3
# A slip that gives a day which its month lacks, such as 31 April, and one that gives the wrong weekday.
NO_SUCH_DAY, WRONG_WEEKDAY = 3e-3, 3e-3
# A rival has lost once this share of the distinct values contradict it, and more than two do.
LOST_SHARE = 0.05
# A column holds rows of two orders.
MIXED = 0.01
# Rows of the rarer order come from one source, so among the open cells they may be this many times commoner.
CLUSTERING = 10
# Another order is used by: the column's cells with another separator, the file's other columns, the dataset's files.
OTHER_LAYOUT, OTHER_COLUMN, OTHER_FILE = 0.005, 0.004, 0.004
# Two separators suggest two sources, the more so where few cells have the other: OTHER_LAYOUT grows by this / count.
FEW_OF_LAYOUT = 0.04
# The factor for dates within a week of one in the file's path. Due dates are not near it, except by chance.
NEAR_PATH = 20
# A spreadsheet of another country converted the cells that it could, with day and month swapped.
HALF_CONVERTED = 1e-3

# --- What real dates look like ---

# The chance of a year, as sums of (weight, decay a year). Most data is recent, and little of it lies far ahead.
PAST_YEARS = ((0.056, 0.92), (0.008, 0.97), (2e-5, 0.999))
FUTURE_YEARS = ((0.04, 0.6), (3e-4, 0.9), (1e-7, 1.0))
# The same under a header of births or deaths, where any age is usual, and one of expiries. No year is ruled out.
BIRTH_YEARS, BIRTH_AHEAD = ((0.02, 0.95), (0.008, 0.99)), 1e-3
EXPIRY_YEARS, EXPIRY_DECAY = ((0.03, 0.85), (0.002, 0.94), (1e-7, 1.0)), 0.97
# Years long past are seldom written with two digits: beyond this age, the chance falls by 1/e every so many years.
OLD_AGE, OLD_BIRTH_AGE, AGEING = 67, 95, 8
# Wide columns are rarer than narrow ones: a span of n years weighs (n + 3) to the minus this power.
SPAN_POWER = 2.0
# Rows stand in the order of their dates, shuffled, or sorted as text, which says nothing about the dates.
IN_ORDER, SHUFFLED, SORTED_AS_TEXT = 0.55, 0.4, 0.05
# Dates are events with gaps of any size, a run of days, or a series on fixed days of the month.
EVENTS, DAILY, MONTHLY = 0.8, 0.08, 0.12
# Or they fall anywhere in the first days of each month. With day and month swapped, those look like a busy few months.
EARLY_DAYS = 0.03
# Or they are the same few days of each year, as in a comparison with last year.
SAME_DAYS = 1e-3
# The gaps between events, in bins that double: 1 day, 2-3, 4-7 and so on.
GAPS = (0.14, 0.09, 0.09, 0.08, 0.08, 0.08, 0.08, 0.08, 0.07, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01)
# The steps of a series, in months: none (two paydays), 1, 3, 12, and any other.
MONTH_STEPS = {0: 0.05, 1: 0.45, 3: 0.12, 12: 0.18, None: 0.2}
# Its days of the month. 31 stands for the last, and 0 for each other day.
MONTH_DAYS = {1: 0.45, 15: 0.06, 31: 0.25, 0: 0.008}
# The share of steps that go back in time.
BACKWARDS = 0.35
# A kind of step, or a day, grows likelier as it recurs. The priors above weigh as much as this many values.
STEP_WEIGHT, DAY_WEIGHT = 2.0, 0.2
# Events fall on any day, on working days, or on one day of the week. In the last two, a few still do not.
ANY_DAY, WORKING_DAYS, ONE_WEEKDAY, OFF_DAY = 0.65, 0.3, 0.05, 0.02

# --- The row ---

# A column of years, months or weekdays is about this date. If so, a distinct value disagrees with this chance.
ABOUT_THIS_DATE, DISAGREEING = 0.5, 0.01
# A column of years gives the century, and two dates are a pair, if this share of the rows agree.
AGREEING = 0.9
# An end follows its start within this many days, as a rule. The most that each row counts for, and all rows.
SHORTLY, PER_PAIR, MOST_FROM_PAIR = 120, 5, 1e6
# For an end date in an earlier year than its start date: the share of such rows that is tolerated (rehired staff);
# the chance of each further such row; and the chance that the two columns are not a start and an end at all.
OUT_OF_TURN, END_BEFORE_START, NO_PAIR = 0.34, 0.01, 1e-6
# The prior that another column tells DMY rows from MDY rows. It is small, because every column is tried.
SPLITS = 0.005

# --- Months that may be something else ---

# The odds that a year's number is not a month's, or that a word has its other meaning: `T3` as March, `S1` as a week.
PERIODS = {"month": 0.002, "week": 0.002, "quarter": 0.002, "half": 0.002, "years": 0.002}
# The same for a range of years, in a column that holds other ranges or approximate dates.
AMONG_SPANS = 2.0
# A range lasts a year more with this chance. Seasons, which all end in the next year, are this much commoner.
ONE_MORE_YEAR, SEASONS = 0.9, 10
# The header names weeks or quarters, and the numbers are something else.
AGAINST_PERIOD = 1e-6
# The factor for each year whose numbers run up to the last that a kind has, such as 4, and then begin again at 1.
TURN = 300
# The odds of a day with no year. Spreadsheets write months as `Jan-24`, and such days as `24-Jan`.
YEARLESS = {"MY": 0.15, "YM": 5.0}
# The factor against `Jan-24` being a month, if other cells have no year or a reference is stated.
BESIDE_YEARLESS = 1e-4

# --- Calendars ---

# Of columns that show no era, against Gregorian. The last two share its years, so they need more to speak for them.
CALENDARS = {"buddhist": 0.01, "persian": 0.01, "islamic": 0.005, "roc": 0.005, "hebrew": 1e-3}
CALENDARS |= {"nepali": 1e-3, "ethiopian": 1e-8}
# One or two dates far ahead are more often a deadline, or a system's "never", than a whole column of them is.
FAR_DEADLINE = 300
# A calendar's prior where the header or the locale belongs to that calendar's country, and where only the table does.
NAMED_CALENDAR, TABLES_CALENDAR = 1.0, 0.1
# A column has many days that no month has, and each is by chance a day of another calendar.
DIRTY, VALID_ELSEWHERE = 0.02, 0.3

# --- Bare numbers ---

# What numbers that are dates count from. The 1904 system and SAS's times rarely reach a lake as numbers.
ORIGINS = {"excel": 0.5, "excel1904": 0.001, "unix_days": 0.015, "sas": 0.015, "jde": 0.01}
ORIGINS |= {"epoch": 0.35, "apple": 0.01, "sas_seconds": 0.001, "windows": 0.01}
# In a workbook that counts from 1904, a serial from 1900 would show a wrong date as soon as it was formatted.
IN_1904_WORKBOOK = {"excel": 0.001, "excel1904": 0.5}
# These come from the clocks of devices, and so hardly ever lie years ahead or long ago.
CLOCKS, OFF_THE_CLOCK = ("apple", "windows"), 1e-3
# Or they are a date's own digits: by their length, with 0 for any other.
WRITTEN = {4: 0.5, 6: 0.05, 8: 0.5, 14: 0.2, 0: 0.01}
# Or its digits in a form that is not read, such as `40124` for 1 April 2024: the odds against the likeliest count.
UNREAD_FORM = 2e-4
# The share of other numbers that have any one count of digits.
SAME_LENGTH = 0.1
# Dates lie close together for their size, which amounts seldom do.
NARROW = 3
# Numbers lie within two years of the column's other dates, if they are dates.
NEAR_OTHER_DATES = 0.95
# Two decimals are money, rather than a time of day. So is each distinct round hundred.
LIKE_MONEY = 0.01
# The most that working days, or midnights, may count for: a number needs a header or a witness beside it.
MOST_FROM_PATTERN = 30
# The least chance of a year that stands alone, as the years of history do.
LONE_YEAR = 1e-3
# A column of dates holds a distinct value that is no date, or lies in no plausible year.
STRAY = 0.02

# --- Dates or not ---

# The odds against bare numbers being dates, by what the header says. `time` also names durations, which look like
# serials. `stated` is a column that the user calls dates, and `among dates` one that holds written dates too.
NOT_DATES = {"date": 0.02, "time": 0.02, "nothing": 500, "other": 1e5, "stated": 0.05, "among dates": 0.2}
# For each kind of look-alike under a header that says nothing: the odds that a column is of that kind, the chance
# that one more month of it is valid, and the odds that it is built from real dates, which no value can disprove.
LOOKALIKES = {
    "label": (0.002, 0.3, 0.001),  # 2021.03.14 and 20210314T1607: releases and ids
    "triple": (0.1, 0.2, 0.001),  # 20-11-15 and 10.12.03: sort codes and times
    "version": (1.0, 0.5, 0.002),  # 2021.1.3 and 1.2.10: versions and accession numbers
    "month": (1.0, 0.2, 0.002),  # 2021-03 and 03/2021: part numbers
    "digits": (30.0, 0.02, 0.002),  # 20210314: ids
    "code": (30.0, 0.2, 1.0),  # 2021-003, 2021-3, 210314 and 14_03_21: too common to convert without a header
    "prose": (1.0, 1.0, 1.0),  # `Called back on 14 March 2021`: a note
}
# The header's role multiplies both of the odds in LOOKALIKES.
HEADERS = {"date": 1e-4, "time": 1e-3, "nothing": 1.0, "other": 1000.0}
# Real days spread over the month, and counters stay low: the factor for each distinct day past the 12th.
LATE_DAY = 2.0
# With no such day, the values count for this much at most.
MOST_FROM_EARLY_DAYS = 30
# The fields of a version or a code: about as many values are usual for the least of each, and as many orders of
# magnitude (in powers of e) for the width of its range.
COUNTER_STARTS, WIDTHS = 20, 4
# The last field of such values stands still while an earlier one moves, as the year of a date does.
STILL_LAST_COUNTER = 0.02
# Fewer distinct sort codes than this may all be valid dates, the more so as those of one bank are alike.
FEW_CODES = 12
# A column is converted if over this share of its non-empty cells are dates, and named from the second share up.
DATE_SHARE, NEAR_SHARE = 0.5, 0.2
# A column that has not won is still named as a near miss from this probability up.
NEAR_MISS = 0.05
