"""For each doubt, the lines of datenorm.toml that settle it."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

from datenorm.report.text import clipped, toml_lines, toml_value
from datenorm.report.wording import Report, is_unresolved

RIGHT_DATE = "YYYY-MM-DD"
# For an option whose value only the user can know, one to show its form.
_SAMPLES = {"timezone": "Europe/Berlin", "locale": "en-GB", "century_start": 1950, "order": "DMY"}


class Choice(NamedTuple):
    settings: Mapping[str, Any]
    effect: str

    @property
    def lines(self) -> list[str]:
        *first, last = toml_lines(self.settings)
        return [*first, f"{last}  # {self.effect}"]


def rule_head(report: Report, column: str | None, this_file: bool = False) -> list[str]:
    """The opening of a rule. An answer holds for the whole dataset, unless this file departs from it."""
    path = report["dataset"]["file_glob" if this_file else "glob"]
    return ["[[rule]]", *toml_lines({"path": path} if column is None else {"path": path, "column": column})]


def _correction(text: str, iso: str, effect: str) -> Choice:
    return Choice({f"corrections.{toml_value(text)}": iso}, effect)


def choices(cause: Report, text: str | None = None) -> list[Choice]:
    """The answers to choose from, for cells that share a status and a reason, or for one such text."""
    found: dict[str, Choice] = {}
    for example in cause["examples"]:
        for each in example.get("alternatives") or ():
            if each["iso"] and each["settles"]:
                choice = Choice(each["settles"], f"{clipped(example['text'])} is {each['iso']}")
                found.setdefault(repr(each["settles"]), choice)
    if found:
        return list(found.values())
    if cause["remedy"] in _SAMPLES and cause["status"] != "invalid":
        return [Choice({cause["remedy"]: _SAMPLES[cause["remedy"]]}, "for example: write your own")]
    if not is_unresolved(cause["status"]):
        return []
    whole = [example["text"] for example in cause["examples"] if not example["text"].endswith("…")]
    return [_correction(text, RIGHT_DATE, "write the right date") for text in ([text] if text else whole)]


def limit_choices(column: Report) -> list[Choice]:
    """The ways to accept a column that is over its limit."""
    share = math.ceil(column["unresolved_share"] * 100) / 100
    return [
        Choice({"max_unresolved": share}, "accept this many unresolved cells"),
        Choice({"date": False}, "leave the column alone"),
    ]


def drift_rule(report: Report, drift: Report) -> list[str]:
    """A type belongs to the whole dataset; any other drift is accepted for this one file."""
    settles = drift["settles"]
    column = None if "allow_drift" in settles else drift["column"]
    return [*rule_head(report, column, this_file="type" not in settles), *toml_lines(settles)]


def column_head(report: Report, column: str) -> list[str]:
    flipped = any(drift["kind"] == "order" and drift["column"] == column for drift in report["drift"])
    return rule_head(report, column, this_file=flipped)


def commented(options: list[Choice]) -> list[str]:
    return [f"# {line}" for choice in options for line in choice.lines]
