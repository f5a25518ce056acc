"""What a report says, in words. The summary, the page, the plan and the explanation all take their text from here."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from datenorm.reading import Reason, Status, Verdict
from datenorm.reading.judge.odds import Rival
from datenorm.reading.origins import ORIGINS
from datenorm.report.records import Cause, Column, Decisions, LayoutCount, OrderDecision, Report
from datenorm.report.text import clipped, counted

STATUS_COLOURS = {
    "ok": "#17934f",
    "partial": "#0e8f9e",
    "empty": "#7a8594",
    "ambiguous": "#b57a00",
    "invalid": "#d6403a",
    "not_a_date": "#9a5bd2",
}
TYPES = {"date": "dates", "timestamp": "timestamps", "timestamp_utc": "timestamps with zones"}
ORDERS = {"DMY": "Day first (DMY)", "MDY": "Month first (MDY)", "YMD": "Year first (YMD)", None: "Order left open"}
_FAMILIES = {"name": "a month's name"}
NUMBERS = {name: origin.meaning for name, origin in ORIGINS.items()}
_QUESTIONS = {"dates": "Dates or not", "order": "Order", "split": "Rows of each order", "century": "Century"}
_QUESTIONS |= {"calendar": "Calendar", "numbers": "Kind of number", "months": "Months or not"}
_QUESTIONS |= {"period": "Kind of period"}
# The evidence against a competing answer, by reason. `{}` is the cell, column or file.
_WITNESSES = {
    "convention": "how rarely it is written",
    "locale": "the stated locale",
    "column": 'the cell "{}"',
    "regularity": "the look of the values",
    "option": "the stated options",
    "weekday": "the written weekdays",
    "path": "the date in {}",
    "header": 'the header "{}"',
    "row": 'the column "{}"',
    "other_layout": "the cells with another separator",
    "other_column": 'the column "{}"',
    "dataset": "the file {}",
}
_UNNAMED = {"column": "the column's cells", "dataset": "the dataset's other files", "header": "the header"}
_HEADLINES = {
    "clean": ("Every date was read", "ok"),
    "unresolved": ("Cleaned, with some cells to review", "ambiguous"),
    "over_limit": ("Too many cells are unresolved", "invalid"),
    "broken_rule": ("This file breaks a rule", "invalid"),
    "drift": ("This file departs from its dataset", "invalid"),
    "no_dates": ("No dates to clean", "empty"),
}
MOST_RIVALS = 4


def spaced(label: str) -> str:
    return label.replace("_", " ")


def meaning(reason: str) -> str:
    return Reason[reason.upper()].meaning


def is_unresolved(status: str) -> bool:
    return Status[status.upper()].unresolved


def cells_read(read: int, partial: int, unresolved: int) -> str:
    counts = f"{read:,} of {counted(read + unresolved, 'cell')} read" + f" ({partial:,} only in part)" * bool(partial)
    return counts + f", {unresolved:,} unresolved" * bool(unresolved)


def _kept_broken(report: Report) -> list[str]:
    count = report.input.format.set_aside.get("broken", 0)
    return [f"{counted(count, 'broken line')} could not be read"] if count else []


def verdict(report: Report) -> str:
    columns, misses = report.columns, len(report.near_misses)
    left = f", {counted(misses, 'possible date column')} left alone" * bool(misses)
    left = ", ".join([left, *_kept_broken(report)])
    if not columns:
        return ("already normalised" if report.left_alone else "no date column found") + left
    read, partial = sum(each.cells_read for each in columns), sum(each.counts["partial"] for each in columns)
    return f"{counted(len(columns), 'date column')}, {cells_read(read, partial, report.unresolved)}{left}"


def _named(names: list[str]) -> str:
    return f'"{clipped(names[0])}"' if len(names) == 1 else counted(len(names), "column")


def reservations(report: Report) -> list[str]:
    """Caveats other than unresolved cells: mostly partial dates, possible date columns, and broken lines."""
    partial = [column.name for column in report.columns if column.is_mostly_partial]
    missed = [miss.name for miss in report.near_misses]
    found = [f"most dates of {_named(partial)} are partial"] if partial else []
    if missed:
        found.append(f"{_named(missed)} may hold dates and {'was' if len(missed) == 1 else 'were'} left as text")
    return found + _kept_broken(report)


def headline(report: Report) -> tuple[str, str]:
    """The verdict in a sentence, and the status whose colour it takes."""
    text, tone = _HEADLINES[report.verdict]
    if tone == "invalid" or not (doubts := reservations(report)):
        return text, tone
    opening = {"clean": "Cleaned, but", "no_dates": "Nothing was cleaned, but"}.get(report.verdict, f"{text};")
    return f"{opening} {', and '.join(doubts)}", "ambiguous"


def at_least(count: int, exact: bool) -> str:
    return f"{count:,}{'+' * (not exact)}"


def commonest(texts: Sequence[tuple[str, int]], more: int = 0, exact: bool = True) -> str:
    """Such as `"pending" (40), "tbc" (12), 3 more`. A count of 0 is one that is not known."""
    parts = [f'"{clipped(text)}"' + f" ({at_least(count, exact)})" * (count > 1) for text, count in texts]
    return ", ".join(parts + [f"{'at least ' * (not exact)}{more:,} more"] * (more > 0))


def whereabouts(column: Column) -> str:
    """Where to find the texts that a view leaves out."""
    if kept := column.raw_column if column.changed else column.name:
        return f'all of them are in the output\'s column "{clipped(kept)}"'
    return "cells.parquet, beside the report, lists their rows in the input"


def texts_of(cause: Cause) -> list[tuple[str, int]]:
    """The commonest texts, or a few examples where texts were not counted."""
    return [(each.text, each.count) for each in cause.texts] or [(each.text, 0) for each in cause.examples]


def worst_columns(report: Report, most: int) -> list[Column]:
    """The columns in their own order if they all fit; else those with the largest share of unresolved cells."""
    columns = report.columns
    return columns if len(columns) <= most else sorted(columns, key=lambda each: -each.unresolved_share)[:most]


def tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {spaced(status)}" for status, count in counts.items() if count) or "no cells"


def layouts(column: Column) -> list[LayoutCount]:
    """The commonest first. Layouts that differ only in padding or in an ordinal's ending are merged."""
    merged: dict[str, LayoutCount] = {}
    for layout in column.layouts:
        unpadded = re.sub("DD|MM|hh", lambda match: match[0][0], layout.pattern)
        unpadded = re.sub("D(st|nd|rd)", "Dth", unpadded)
        if first := merged.get(unpadded):
            layout = LayoutCount(unpadded, first.count + layout.count, first.reading_id, first.examples)
        merged[unpadded] = layout
    return sorted(merged.values(), key=lambda layout: -layout.count)


def pattern(column: Column, layout: LayoutCount) -> str:
    """Where the order is open and only cells such as 03/03/2024 are read, the layout names neither field."""
    read = column.reasons.get("same_date", 0) == column.cells_read
    return re.sub("(?<![A-Za-z])[DM]{1,2}(?![A-Za-z])", "nn", layout.pattern) if read else layout.pattern


def sentence(phrase: str) -> str:
    return f"{phrase[:1].upper()}{phrase[1:].removesuffix('.')}."


def percent(share: float) -> str:
    return f"{share * 100:.3g}%"


def over_limit(column: Column) -> str:
    return f"{percent(column.unresolved_share)} unresolved, over the limit of {percent(column.max_unresolved)}"


def _written_with(decided: list[OrderDecision]) -> str:
    families = dict.fromkeys(each.family for each in decided)
    return " or ".join(f'"{family}"' if len(family) == 1 else _FAMILIES.get(family, family) for family in families)


def _orders(plan: Decisions) -> list[str]:
    """A sentence for each order. The reason `cell` is given only when it is the sole one."""
    by_order: dict[str | None, list[OrderDecision]] = defaultdict(list)
    for each in plan.orders:
        if each.reason != "layout" and (each.order or each.reason in ("open_order", "mixed_orders")):
            by_order[each.order].append(each)
    sentences = []
    for order, decided in by_order.items():
        reasons = dict.fromkeys(each.reason for each in decided if each.reason != "cell") or ["cell"]
        cells = counted(sum(each.cells for each in decided), "cell") if order else "cells"
        extent = f" for {cells} with {_written_with(decided)}" if len(by_order) > 1 else f" for {cells}" * bool(order)
        sentences.append(f"{ORDERS.get(order, order)}{extent}. {' '.join(map(meaning, reasons))}")
    return sentences


def odds(probability: float) -> str:
    """A probability as a percentage that is never rounded to 0% or 100%."""
    if not 0.0001 <= probability <= 0.9999:
        return "over 99.99%" if probability > 0.5 else "under 0.01%"
    return f"{probability * 100:.4g}%" if probability > 0.99 else f"{probability * 100:.2g}%"


def question(verdict: Verdict) -> str:
    subject = verdict.subject
    about = f' with "{subject}"' if len(subject) == 1 else f", {_FAMILIES.get(subject, subject)}"
    return _QUESTIONS[verdict.question] + about * (verdict.question in ("order", "numbers"))


def witness(rival: Rival) -> str:
    """The strongest evidence against a competing answer, in words."""
    if rival.reason is None:
        return ""
    return (
        _WITNESSES[rival.reason].format(clipped(rival.source))
        if rival.source or rival.reason not in _UNNAMED
        else _UNNAMED[rival.reason]
    )


def rivals(verdict: Verdict) -> str:
    """Such as `Order with "/": DMY 99.9%; MDY 0.1%, against it the cell "25/04/2021".`"""
    shown = (
        f"{clipped(rival.answer)} {odds(rival.probability)}"
        + f", against it {witness(rival)}" * (bool(rival.reason) and rival.probability < 0.2)
        for rival in verdict.rivals[:MOST_RIVALS]
    )
    return f"{question(verdict)}: {'; '.join(shown)}."


def decisions(plan: Decisions) -> list[str]:
    """What was decided for a column, and why."""
    sentences = _orders(plan)
    if (years := plan.two_digit_years) and not plan.year_column:
        sentences.append(f"Two-digit years are read as {' to '.join(map(str, sorted(set(years))))}.")
    if plan.order_by:
        sentences.append(f'The order is taken row by row, by the column "{clipped(plan.order_by)}".')
    if plan.year_column:
        sentences.append(f'The century is taken row by row, from the column "{clipped(plan.year_column)}".')
    for name, form in (
        (plan.reference_column, 'Relative and yearless dates count from the column "{}".'),
        (plan.time_column, 'The time of day is taken from the column "{}".'),
        (plan.timezone_column, 'The zone is taken row by row, from the column "{}".'),
        (plan.rival_zones, 'A time gets no offset where the column "{}" disagrees with the stated zone.'),
    ):
        sentences += [form.format(clipped(name))] if name else []
    if plan.calendar not in (None, "gregorian"):
        sentences.append(f"The calendar for years with no era is {plan.calendar}.")
    if plan.numbers:
        sentences.append(f"Bare numbers are read as {NUMBERS[plan.numbers]}.")
    return sentences
