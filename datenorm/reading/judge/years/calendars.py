"""Decide the calendar of years that are written with no era. They convert only if the options or the cells name it."""

import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from datenorm.reading.calendars import BY_SCRIPT, COUNTED_FROM, WIDER, YEARS, days_in, gregorian_days, year_in
from datenorm.reading.evidence.countries import Country
from datenorm.reading.evidence.headers import Lean, Side
from datenorm.reading.judge import priors
from datenorm.reading.judge.facts import ColumnFacts, Written
from datenorm.reading.judge.likelihood import year_logs
from datenorm.reading.judge.odds import Logs, Scale, Verdict, Witness, log_sum
from datenorm.reading.judge.rules import OPEN_CALENDAR, CalendarRule, ColumnRules
from datenorm.reading.options import Options
from datenorm.reading.shapes.family import ISO, Form
from datenorm.reading.shapes.layouts import FieldAssignment, Layout
from datenorm.reading.statuses import Reason

ANY_YEAR = range(10_000)
# The years that the dates of our times have in each calendar.
PRESENT = {
    "persian": range(1300, 1470),
    "islamic": range(1343, 1470),
    "buddhist": range(2460, 2620),
    "roc": range(60, 150),
}
PRESENT |= {"hebrew": YEARS["hebrew"], "nepali": YEARS["nepali"], "ethiopian": range(1900, 2100)}
# Years that are of a column's calendar, though its table may lack them. Any others are taken for Gregorian.
_BEYOND_TABLE = dict.fromkeys(("persian", "islamic"), range(1000, 1600)) | dict.fromkeys(WIDER, range(1000, 2300))
_SHOWA_YEARS = 64
_LOW_BUDDHIST = 40  # two-digit years below it would be from before 1997, and are as likely Gregorian


class Band(NamedTuple):
    """Years as written, and their calendar or why they are not read. Years in no band are Gregorian."""

    years: range
    meaning: str | Reason


def _shown(facts: ColumnFacts) -> Counter[str]:
    """The cells whose era, month name or script shows each calendar."""
    shown = Counter[str]()
    for (cell_class, _), years in facts.evidence.years.items():
        by_script, theirs = BY_SCRIPT.get(cell_class.layout.script, (None, range(0)))
        calendar = cell_class.layout.calendar or (by_script if years[theirs.start : theirs.stop].any() else None)
        if calendar in PRESENT:
            shown[calendar] += int(years.sum())
    return shown


def _validity_log(calendar: str, dates: Written) -> float:
    """The log-likelihood of the dates that do not exist in a calendar: either rare typos, or a dirty column."""
    fields = dates.year, dates.month.astype(np.uint16), dates.day.astype(np.uint16)
    exists = days_in(calendar, *fields)[1] if calendar in WIDER else gregorian_days(*fields)[1]
    wrong = int(np.count_nonzero(~exists))
    dirty = math.log(priors.DIRTY) + wrong * math.log(max(wrong, 1) / len(exists) * priors.VALID_ELSEWHERE)
    return log_sum([wrong * math.log(priors.NO_SUCH_DAY), dirty])


def _nepali_logs(facts: ColumnFacts, dates: Written) -> Logs:
    """Nepali 2081 or Gregorian 2081? A Gregorian column so far ahead usually starts near today, or holds end dates."""
    lean = facts.header.lean or (Lean.FUTURE if facts.header.side is Side.END else None)
    early, late = np.quantile(dates.year, [0.1, 0.9], method="nearest").tolist()
    gregorian = late if lean is Lean.PAST else min(max(early, facts.now), late)
    logs = year_logs(np.array([gregorian, facts.now + late - year_in("nepali", facts.now)]), facts.now, lean)
    # Projections are dated to the first of a month, and machines that write a zone keep the Gregorian calendar.
    planned = (dates.day == 1).all() or any(layout.zone for layout, _ in facts.evidence.classes)
    deadline = (len(dates.year) < 3 or planned) and lean is not Lean.PAST and not facts.header.calendar
    return {"gregorian": float(logs[0]) + deadline * math.log(priors.FAR_DEADLINE), "nepali": float(logs[1])}


def _weigh(facts: ColumnFacts, dates: Written) -> Verdict | None:
    rising, named = np.sort(dates.year), (facts.header.calendar, facts.preference.calendar, *facts.countries)
    year, lean = int(rising[len(rising) // 2]), Lean.PAST if facts.header.lean is Lean.PAST else None
    # The year of the column's middle date, if it is of each calendar.
    years = {name: facts.now + year - year_in(name, facts.now) for name, band in PRESENT.items() if year in band}
    if (rising[len(rising) * 3 // 4] if lean else year) <= facts.now and "nepali" not in named:
        years.pop("nepali", None)
    unusual = ((dates.month == 13) | ((dates.month == 2) & (dates.day > 28))).any()
    if not unusual and "ethiopian" not in named:
        years.pop("ethiopian", None)
    if not years:
        return None
    scale = Scale({"gregorian": 1.0} | {name: priors.CALENDARS[name] for name in years})
    raised = dict.fromkeys(named, priors.TABLES_CALENDAR) | dict.fromkeys(named[:2], priors.NAMED_CALENDAR)
    by_name = {name: math.log(raised[name] / priors.CALENDARS[name]) for name in years if name in raised}
    column = next((column for country, column in facts.countries.items() if country in years), "")
    reason = Reason.HEADER if named[0] else Reason.LOCALE if named[1] else Reason.ROW
    scale.weigh(Witness(reason, dict.fromkeys(scale.logs, 0.0) | by_name, column * (reason is Reason.ROW)))
    years["gregorian"] = year
    logs = {name: float(year_logs(each, facts.now, lean)) for name, each in years.items()}
    scale.weigh(Witness(Reason.REGULARITY, logs | (_nepali_logs(facts, dates) if "nepali" in years else {})))
    if years.keys() & WIDER:
        valid = dates.take((dates.month >= 1) & (dates.month <= 13) & (dates.day >= 1) & (dates.day <= 32))
        scale.weigh(Witness(Reason.COLUMN, {name: _validity_log(name, valid) for name in years if len(valid.year)}))
    return scale.verdict("calendar", "years with no era")


def _leading_fields(facts: ColumnFacts) -> list[int]:
    """The first number of the dates that have no long year. In `6/4/15` it may be the year of an era."""
    found = []
    for (layout, _), sample in facts.evidence.dates.items():
        if layout.family.form is Form.NUMERIC and (first := layout.assignments[0]).year_width <= 2:
            found += sample.values[:, "YMD".index(first.order[0])].tolist()
    return found


def _suit_the_country(facts: ColumnFacts, written: np.ndarray) -> bool:
    """Whether the table is from Japan, Thailand or Taiwan, and these two-digit years could be of its own calendar."""
    if facts.header.japanese or Country.JAPANESE in facts.countries:
        # Reiwa's years so far; for births, Showa's.
        last = _SHOWA_YEARS if facts.header.lean is Lean.PAST else facts.now + 1 - COUNTED_FROM["reiwa"][0]
        return any(min(each) > 0 and max(each) <= last for each in (written.tolist(), _leading_fields(facts)) if each)
    return written[-1] >= _LOW_BUDDHIST and not facts.countries.keys().isdisjoint((Country.THAI, Country.TAIWANESE))


def _short_years_in_doubt(facts: ColumnFacts, written: np.ndarray) -> bool:
    """Whether the header or the table's other columns suggest that these two-digit years are of another calendar."""
    if facts.header.calendar or facts.preference.calendar in WIDER:
        return True
    if not len(written):
        return False
    if not facts.options.century_start and _suit_the_country(facts, written):
        return True
    return bool(facts.context.rows and facts.context.rows.shows_another_calendar())


def judge_calendar(
    facts: ColumnFacts, dates: Written | None, written: np.ndarray
) -> tuple[CalendarRule, Verdict | None]:
    """`dates` are the column's values that have a long year and no era, and `written` its two-digit years."""
    if stated := facts.options.calendar:
        return CalendarRule(stated, stated), None
    shown, preferred = _shown(facts), facts.preference.calendar
    verdict = _weigh(facts, dates) if dates is not None and len(dates.year) else None
    odds = verdict.odds if verdict and verdict.winner != "gregorian" else {}
    doubted = tuple(
        name for name, chance in odds.items() if name != "gregorian" and chance * len(odds) > 1 - priors.CERTAIN
    )
    # The calendars that share Gregorian years need the column's own support beside the locale.
    if preferred in WIDER and not (verdict and verdict.winner == preferred):
        preferred = None
    long_years = next(iter(shown)) if len(shown) == 1 else preferred
    # Two-digit years follow another calendar only if over half of the column's dates show it, or the locale does.
    usual = long_years if 2 * shown.total() > facts.evidence.dated or not shown else None
    short_years: str | None
    if usual == "buddhist" or (usual == "roc" and "roc" in doubted):
        short_years = usual
    else:
        in_doubt = doubted or usual == "persian" or _short_years_in_doubt(facts, written)
        short_years = OPEN_CALENDAR if in_doubt else None
    return CalendarRule(long_years, short_years, doubted), verdict


def _short_year_bands(rules: ColumnRules, options: Options, layout: Layout) -> list[Band]:
    calendar = rules.calendar.short_years
    if calendar == "japanese":  # the present era, for the years that it has had
        return [Band(range(rules.year + 2 - COUNTED_FROM["reiwa"][0]), "reiwa"), Band(ANY_YEAR, Reason.OPEN_CALENDAR)]
    if options.calendar:
        gregorian = calendar == "gregorian" or (layout.named_month and calendar not in ("roc", "buddhist"))
        return [] if gregorian else [Band(ANY_YEAR, options.calendar)]
    if layout.script == "thai" and rules.calendar.long_years == "buddhist":
        calendar = "buddhist"
    if calendar in ("buddhist", "roc"):
        return [Band(range(_LOW_BUDDHIST), Reason.OPEN_CALENDAR), Band(ANY_YEAR, calendar)]
    if layout.script == "thai" or (not layout.named_month and (calendar or layout.script == "persian")):
        return [Band(ANY_YEAR, Reason.OPEN_CALENDAR)]
    if layout.script == "cjk" and layout.family.form is Form.FIXED and not (options.locale or options.century_start):
        return [
            Band(range(rules.year % 100 + 1, 100), Reason.OPEN_CALENDAR)
        ]  # `98年` and `30年` may be years of an era
    return []


def _long_year_bands(rules: ColumnRules, options: Options, layout: Layout, has_day: bool) -> list[Band]:
    calendar, years = rules.calendar.long_years or "", YEARS.get(rules.calendar.long_years or "", range(0))
    if not options.calendar and layout.script in BY_SCRIPT and layout.script != "cjk":
        calendar, years = BY_SCRIPT[layout.script]
    # Only the Buddhist calendar shares the Gregorian months, and so their names.
    bands = [Band(years, calendar)] if calendar == "buddhist" or not layout.named_month else []
    if calendar in _BEYOND_TABLE and not layout.named_month:
        bands.append(Band(_BEYOND_TABLE[calendar], Reason.OPEN_CALENDAR))
    # ISO text and a month's name are taken at their word, unless the whole column says otherwise.
    iso = layout.family == ISO or not has_day
    doubted = {*rules.calendar.doubted, *(() if iso or layout.named_month else ("persian", "buddhist", "hebrew"))}
    if layout.named_month or layout.script == "cjk":
        doubted &= {"buddhist"}
    bands += [Band(PRESENT[name], Reason.OPEN_CALENDAR) for name in sorted(doubted)]
    return bands if iso else [*bands, Band(range(2, 1000), Reason.NO_SUCH_DATE)]


def year_bands(rules: ColumnRules, options: Options, layout: Layout, assignment: FieldAssignment) -> list[Band]:
    """The first band that holds a year says what it is."""
    if layout.calendar:
        meanings = {"open": Reason.OPEN_CALENDAR, "bc": Reason.NO_SUCH_DATE}
        bands = [Band(ANY_YEAR, meanings.get(layout.calendar, layout.calendar))]
        # Japan's calendar was lunisolar until Meiji 6.
        lunisolar = [Band(range(1, 6), Reason.OPEN_CALENDAR)] if layout.calendar == "meiji" else []
        return [] if layout.calendar == "gregorian" else lunisolar + bands
    if layout.corrected:
        return []
    if layout.script in WIDER and options.calendar != "gregorian" and (layout.named_month or not options.calendar):
        return [Band(ANY_YEAR, Reason.OPEN_CALENDAR)]
    if assignment.year_width == 2:
        bands = _short_year_bands(rules, options, layout)
    elif assignment.year_width == 3:
        roc = rules.calendar.long_years == "roc" or layout.script == "cjk"
        bands = [Band(ANY_YEAR, "roc" if roc else Reason.OPEN_CALENDAR)]
    else:
        gregorian = options.calendar == "gregorian"
        bands = [] if gregorian else _long_year_bands(rules, options, layout, assignment.day is not None)
    # Hebrew months are counted from Tishri by some and from Nisan by others, so their numbers give no date.
    return [Band(years, Reason.OPEN_CALENDAR if meaning == "hebrew" else meaning) for years, meaning in bands]
