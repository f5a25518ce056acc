"""For each doubt, the lines of datenorm.toml that settle it."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec import Struct

from datenorm.reading.origins import ORIGINS
from datenorm.report.records import BrokenRule, Cause, CauseExample, Column, Drift, NearMiss, PossibleAnswer, Report
from datenorm.report.text import clipped, flags, toml_lines, toml_value
from datenorm.report.wording import NUMBERS, is_unresolved

# Values that only the user can know are left in a form that datenorm.toml refuses until it is filled in.
RIGHT_DATE, RIGHT_TIME, RIGHT_ZONE = "YYYY-MM-DD", "YYYY-MM-DDThh:mm:ss", "Area/City"


class Remedy(Struct, frozen=True):
    """One answer: the setting that it states, unless it is a list of corrections, and its lines."""

    settings: Mapping[str, Any]
    lines: list[str]


def _stating(name: str, value: Any, effect: str) -> Remedy:
    return Remedy({name: value}, [f"{name} = {toml_value(value)}  # {effect}"])


def rule_head(report: Report, column: str | None, this_file: bool = False) -> list[str]:
    """The opening of a rule. An answer holds for the whole dataset, unless this file departs from it."""
    path = report.dataset.file_glob if this_file else report.dataset.glob
    return ["[[rule]]", *toml_lines({"path": path} if column is None else {"path": path, "column": column})]


def _correction(example: CauseExample, reason: str) -> str:
    text, answers = example.text, example.answers
    if not any(char.isdecimal() for char in text):
        return f'corrections.{toml_value(text)} = ""  # count it as empty'
    form = f"{RIGHT_TIME}+hh:mm" if reason == "clock_fold" else RIGHT_TIME if ":" in text else RIGHT_DATE
    wanted = " or ".join(answers) if len(answers) > 1 else "the right value"
    return f'corrections.{toml_value(text)} = "{form}"  # write {wanted}'


def _number_choices(examples: list[CauseExample]) -> Iterator[Remedy]:
    digits = {len(example.text.strip().partition(".")[0]) for example in examples}
    for numbers in ("excel", "epoch"):  # the usual two
        if any(map(ORIGINS[numbers].has_length, digits)):
            yield _stating("numbers", numbers, f"if they are {NUMBERS[numbers]}")


def _option_choices(cause: Cause, name: str) -> Iterator[Remedy]:
    """One line for each value of the option. Never two lines: pasting only one could give a wrong date."""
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
        yield _stating(name, value, effect)


def choices(cause: Cause) -> list[Remedy]:
    """The answers to choose from, for cells that share a status and a reason. Options come before corrections."""
    if cause.remedy == "timezone":
        return [_stating("timezone", RIGHT_ZONE, "write the zone of these times")]
    options = list(_option_choices(cause, cause.remedy)) if cause.remedy and cause.status == "ambiguous" else []
    if options and cause.reason != "mixed_orders":
        return options
    if cause.remedy == "numbers":
        options += _number_choices(cause.examples)
    # The report cuts a very long text short, and a correction needs all of it.
    whole = [example for example in cause.examples if not example.text.endswith("…")]
    if whole and is_unresolved(cause.status):
        options.append(Remedy({}, [_correction(example, cause.reason) for example in whole]))
    return options


def miss_choices(miss: NearMiss) -> list[Remedy]:
    """For a column of numbers that was left alone: each origin, and the date that it gives."""
    example = clipped(miss.example)
    return [
        _stating("numbers", origin, f"{example} is {iso}, as {NUMBERS[origin]}") for origin, iso in miss.answers.items()
    ]


def limit_choices(column: Column) -> list[Remedy]:
    """The ways to accept a column that is over its limit."""
    share = math.ceil(column.unresolved_share * 100) / 100
    return [
        _stating("max_unresolved", share, "accept this many unresolved cells"),
        _stating("date", False, "leave the column alone"),
    ]


def drift_rule(report: Report, drift: Drift) -> list[str]:
    """A type belongs to the whole dataset; any other drift is accepted for this one file."""
    settles = drift.settles
    column = None if "allow_drift" in settles else drift.column
    return [*rule_head(report, column, this_file="type" not in settles), *toml_lines(settles)]


def other_flag(broken: BrokenRule) -> str:
    """What lets the file pass, if the rule came from the command line."""
    return "leave out --required" if broken.rule == "required" else f"accept it with {flags(broken.settles)}"


def waiver(report: Report, broken: BrokenRule) -> list[str]:
    """The rule that lets this one file pass. It says `date = false` where naming the column would make it one."""
    others = broken.column and broken.rule == "required" and all(each.name != broken.column for each in report.columns)
    settles = broken.settles | ({"date": False} if others else {})
    return [*rule_head(report, broken.column, this_file=True), *toml_lines(settles)]


def column_head(report: Report, column: str) -> list[str]:
    flipped = any(drift.kind == "order" and drift.column == column for drift in report.drift)
    return rule_head(report, column, this_file=flipped)


def commented(options: list[Remedy]) -> list[str]:
    return [f"# {line}" for choice in options for line in choice.lines]
