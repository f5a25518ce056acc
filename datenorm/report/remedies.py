"""For each doubt, the lines of datenorm.toml that settle it."""

import math
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from datenorm.reading.origins import ORIGINS
from datenorm.report.records import (
    BrokenRule,
    Cause,
    CauseExample,
    Column,
    Drift,
    NearMiss,
    PossibleAnswer,
    Report,
    Stated,
)
from datenorm.report.text import clipped, flags, toml_lines, toml_value
from datenorm.report.wording import NUMBERS, ORDERS, is_unresolved

# Values that only the user can know are left in a form that datenorm.toml refuses until it is filled in.
RIGHT_DATE, RIGHT_TIME, RIGHT_ZONE = "YYYY-MM-DD", "YYYY-MM-DDThh:mm:ss", "Area/City"
MOST_CORRECTIONS = 5

# A `Reason` names the option that settles it. Where the cells' rival readings give that option its values, as with
# `order`, nothing more is needed. Any other option is declared here, with the value to offer and what it does.
OFFERS: dict[str, tuple[Any, str]] = {
    "timezone": (RIGHT_ZONE, "write the zone of these times"),
    "spans": (True, "read ranges and approximate dates, and add a column with their last day"),
    "reference": (RIGHT_TIME, "write the moment that these dates count from"),
}
# The options that name another column: what each does, and the reasons of the cells that it settles.
ROW_OFFERS = {
    "reference_column": ("count from the moment in this column", ("no_reference", "no_year")),
    "order_by": ("give each value of this column the order that its rows prove", ("mixed_orders",)),
    "time_column": ("take the time of day from this column", ()),
    "timezone_column": ("take the zone of each time from this column", ("open_zone", "mixed_zones")),
}


class Remedy(Struct, frozen=True):
    """One answer: the setting that it states, unless it is a list of corrections, and its lines."""

    settings: Mapping[str, Any]
    lines: list[str]
    caption: str = "To settle it"


def _stating(name: str, value: Any, effect: str, caption: str = "To settle it") -> Remedy:
    return Remedy({name: value}, [f"{name} = {toml_value(value)}  # {effect}"], caption)


def _rival(name: str, value: Any, effect: str) -> Remedy:
    """One of several competing answers. All are captioned "If ...", so that none looks like the default."""
    answer = ORDERS[value] if name == "order" else NUMBERS[value] if name == "numbers" else f"{name} is {value}"
    return _stating(name, value, effect, f"If {answer[0].lower() + answer[1:] if name == 'order' else answer}")


def offered(settings: Stated) -> Remedy:
    """One setting of `OFFERS` or `ROW_OFFERS`."""
    [(name, value)] = settings.items()
    if name in OFFERS:
        return _stating(name, value, OFFERS[name][1])
    return _stating(name, value, ROW_OFFERS[name][0] if value else "the stated zone holds for every row")


def row_offers(columns: Mapping[str, list[str]]) -> list[Stated]:
    """One setting for each candidate. `columns` maps an option, such as `time_column`, to its candidate columns."""
    return [{name: column} for name, each in columns.items() for column in each]


def with_offers(column: Column, columns: Mapping[str, list[str]]) -> Column:
    """Each cause gains the offers that would settle it."""
    offers = row_offers(columns) + [{"timezone_column": ""}] * bool(column.decisions.rival_zones)

    def settling(cause: Cause) -> list[Stated]:
        # Do not offer the `order_by` that is already in force: it did not resolve these cells.
        useful = (each for each in offers if each != {"order_by": column.decisions.order_by})
        return [each for each in useful if cause.reason in ROW_OFFERS[next(iter(each))][1]]

    return replace(column, offers=offers, causes=[replace(each, offers=settling(each)) for each in column.causes])


def miss_offers(wants: str | None, columns: Mapping[str, list[str]]) -> list[Stated]:
    """The settings to offer for a column that was skipped because the option `wants` is not set."""
    return [*row_offers(columns if wants == "reference" else {}), {wants: OFFERS[wants][0]}] if wants else []


def head_lines(path: str, column: str | None) -> list[str]:
    return ["[[rule]]", f"path = {toml_value(path)}", *([] if column is None else [f"column = {toml_value(column)}"])]


def rule_head(report: Report, column: str | None, this_file: bool = False) -> list[str]:
    """The opening of a rule. An answer holds for the whole dataset, unless this file departs from it."""
    return head_lines(report.dataset.file_glob if this_file else report.dataset.glob, column)


def _value_form(text: str, reason: str) -> str:
    return f"{RIGHT_TIME}+hh:mm" if reason == "clock_fold" else RIGHT_TIME if ":" in text else RIGHT_DATE


def corrections(texts: Iterable[str], reason: str, answers: Mapping[str, list[str]] = {}) -> list[Remedy]:
    """Two remedies: map each text to a date, or to empty. They are separate, as TOML forbids duplicate keys."""
    values, blanks = [], []
    # The report cuts a very long text short, and a correction needs all of it.
    for text in [text for text in texts if not text.endswith("…")][:MOST_CORRECTIONS]:
        key, rivals = f"corrections.{toml_value(text)}", answers.get(text, ())
        values.append(f'{key} = "{_value_form(text, reason)}"' + f"  # write {' or '.join(rivals)}" * (len(rivals) > 1))
        blanks.append(f'{key} = ""')
    return [Remedy({}, values, "To write the right value"), Remedy({}, blanks, "To count as empty")] if values else []


def correction_line(text: str, reason: str, note: str) -> str:
    """Both answers in one line, for where room is short. The likelier is the one spelt out."""
    key = f"corrections.{toml_value(text)}"
    if any(char.isdecimal() for char in text):
        return f'{key} = "{_value_form(text, reason)}"  # {note}write the right value, or "" to count it as empty'
    return f'{key} = ""  # {note}count it as empty, or write the right value'


def _number_choices(examples: list[CauseExample]) -> Iterator[Remedy]:
    digits = {len(example.text.strip().partition(".")[0]) for example in examples}
    for numbers in ("excel", "epoch"):  # the usual two
        if any(map(ORIGINS[numbers].has_length, digits)):
            yield _rival("numbers", numbers, f"if they are {NUMBERS[numbers]}")


def _option_choices(cause: Cause, name: str) -> Iterator[Remedy]:
    """A remedy for each value of the option. Each is one line, as pasting half of a pair could give a wrong date."""
    answers: dict[Any, tuple[str, list[PossibleAnswer]]] = {}
    for example in cause.examples:
        readings = [each for each in example.alternatives if each.iso and name in each.settles]
        for value in (each.settles[name] for each in readings):
            answers.setdefault(value, (example.text, [each for each in readings if each.settles[name] == value]))
    for value, (text, readings) in answers.items():
        effect = f"{clipped(text)} is {' or '.join(dict.fromkeys(str(each.iso) for each in readings))}"
        if len(readings) > 1:
            effect += f", depending on the {' and the '.join(key for key in readings[0].settles if key != name)}"
        if cause.reason == "mixed_orders":
            effect += ", and cells of another order become invalid"
        yield _rival(name, value, effect)


def option_choices(cause: Cause) -> list[Remedy]:
    """The values of the option that settles these cells, if one does."""
    named = list(map(offered, cause.offers))
    if cause.remedy in OFFERS:
        is_stated = {"timezone_column": ""} in cause.offers
        return named + [_stating(cause.remedy, *OFFERS[cause.remedy])] * (not is_stated)
    options = list(_option_choices(cause, cause.remedy)) if cause.remedy and cause.status == "ambiguous" else []
    return options + named or (list(_number_choices(cause.examples)) if cause.remedy == "numbers" else [])


def correctable(cause: Cause, options: list[Remedy]) -> list[str]:
    """The texts to offer corrections for, the commonest first. There are none where one option settles every cell."""
    if not is_unresolved(cause.status) or (options and cause.status == "ambiguous" and cause.reason != "mixed_orders"):
        return []
    return [each.text for each in cause.texts] or [each.text for each in cause.examples]


def choices(cause: Cause) -> list[Remedy]:
    """The answers to choose from, for cells that share a status and a reason. Options come before corrections."""
    options, answers = option_choices(cause), {example.text: example.answers for example in cause.examples}
    return options + corrections(correctable(cause, options), cause.reason, answers)


def miss_choices(miss: NearMiss) -> list[Remedy]:
    """For a column that was left alone: each origin of its numbers, and the date that it gives; or its offers."""
    example = clipped(miss.example)
    return [
        _rival("numbers", origin, f"{example} is {iso}, as {NUMBERS[origin]}") for origin, iso in miss.answers.items()
    ] or list(map(offered, miss.offers))


def limit_choices(column: Column) -> list[Remedy]:
    """The ways to accept a column that is over its limit."""
    share = math.ceil(column.unresolved_share * 100) / 100
    return [
        _stating("max_unresolved", share, "accept this many unresolved cells", "To raise the limit"),
        _stating("date", False, "leave the column alone", "To leave it as it came"),
    ]


def drift_rule(report: Report, drift: Drift) -> list[str]:
    """A type belongs to the whole dataset; any other drift is accepted for this one file."""
    settles = drift.settles
    column = None if "allow_drift" in settles else drift.column
    if "type" in settles and report.dataset.table_glob:
        return [*head_lines(report.dataset.table_glob, column), *toml_lines(settles)]
    return [*rule_head(report, column, this_file="type" not in settles), *toml_lines(settles)]


def other_flag(broken: BrokenRule) -> str:
    """What lets the file pass, if the rule came from the command line."""
    return "leave out --required" if broken.rule == "required" else f"accept it with {flags(broken.settles)}"


def waiver_settings(report: Report, broken: BrokenRule) -> dict[str, Any]:
    """The settings that waive a broken rule, with `date = false` if naming the column would make it a date column."""
    others = broken.column and broken.rule == "required" and all(each.name != broken.column for each in report.columns)
    return broken.settles | ({"date": False} if others else {})


def waiver(report: Report, broken: BrokenRule) -> list[str]:
    """The rule that lets this one file pass."""
    return [*rule_head(report, broken.column, this_file=True), *toml_lines(waiver_settings(report, broken))]


def is_flipped(report: Report, column: str) -> bool:
    """Whether the column has another order than in the rest of its dataset."""
    return any(drift.kind == "order" and drift.column == column for drift in report.drift)


def column_head(report: Report, column: str) -> list[str]:
    return rule_head(report, column, this_file=is_flipped(report, column))


def commented(options: list[Remedy]) -> list[str]:
    """The remedies as commented-out TOML. A correction carries its caption at the end of its line."""
    return [
        f"# {line}" + f"  # {choice.caption.lower()}" * (not choice.settings and line.endswith('"'))
        for choice in options
        for line in choice.lines
    ]
