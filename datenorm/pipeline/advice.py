"""Why a file needs review and what fixes it, in a flow's terms: rules and parameters, never flags."""

import re
from collections.abc import Iterator

from datenorm.lake import FileResult
from datenorm.report import remedies, wording
from datenorm.report.records import Column, Report
from datenorm.report.text import clipped, toml_value, visible

MOST_COLUMNS, MOST_CAUSES = 12, 3
ADD_RULE = "Fix: add this to datenorm.toml, or to `rules` among the deployment's parameters."
CHOOSE = " Remove the # before each line that is right."
MEND_INPUT = "Fix: do as the cause says, or remove the input. The next run takes it up."
_FLAG = re.compile(
    r"(?<= )--(?:(?P<parameter>force|mirror|to)|(?P<key>encoding|delimiter|header)(?: (?P<value>\S+)$)?)\b"
)


def needs_review(result: FileResult) -> bool:
    return result.outcome in ("failed", "quarantined")


def without_flags(message: object) -> str:
    """A message that was written for the command line, with each flag named as a flow takes it."""

    def setting(flag: re.Match[str]) -> str:
        if flag["parameter"]:
            return f"the parameter `{flag['parameter']}`" + " with" * (flag["parameter"] == "to")
        value = f" = {toml_value(flag['value'])}" if flag["value"] else ""
        return f"`{flag['key']}{value}` in a [[rule]]"

    return _FLAG.sub(setting, visible(message)).removesuffix(", which --json lists")


def _over_limit(report: Report) -> list[Column]:
    return [column for column in report.columns if column.over_limit][:MOST_COLUMNS]


def _column_cause(column: Column) -> str:
    doubts = [cause for cause in column.causes if wording.is_unresolved(cause.status)][:MOST_CAUSES]
    counts = (
        f"{cause.count:,} {wording.spaced(cause.status)} ({wording.spaced(cause.reason)})"
        + "".join(f', such as "{clipped(example.text)}"' for example in cause.examples[:1])
        for cause in doubts
    )
    return f'column "{clipped(column.name)}" is {wording.over_limit(column)}: {" and ".join(counts)}'


def cause(result: FileResult) -> str:
    """One line. For a file that passes, it is the verdict."""
    if result.error:
        return without_flags(result.error.removeprefix(f"{result.input}: "))
    if not (report := result.typed_report):
        return ""
    faults = [
        *map(_column_cause, _over_limit(report)),
        *(f"{broken.message}: {broken.remedy}" for broken in report.broken_rules[:MOST_COLUMNS]),
        *(drift.message for drift in report.drift),
    ]
    return visible("; ".join(faults) or wording.verdict(report))


def _rules(report: Report) -> Iterator[list[str]]:
    """Each answer is a comment, so that pasting a rule unread settles nothing by chance."""
    for column in _over_limit(report):
        answers = [choice for each in column.causes for choice in remedies.choices(each)]
        lines = remedies.commented([*answers, *remedies.limit_choices(column)])
        yield [*remedies.column_head(report, column.name), *dict.fromkeys(lines)]
    for broken in report.broken_rules[:MOST_COLUMNS]:
        yield [f"# Only if the file is right, though {broken.message}", *remedies.waiver(report, broken)]
    for drift in report.drift:
        yield [f"# Only if this change is meant: {drift.message}", *remedies.drift_rule(report, drift)]


def fix(result: FileResult) -> str:
    """What to do about a file, or "" if it passes."""
    if result.error or not (report := result.typed_report):
        return "Fix: check that the storage answers. The next run tries again." if result.passing else MEND_INPUT
    rules = ["\n".join(map(visible, rule)) for rule in _rules(report)]
    return "\n\n".join([ADD_RULE + CHOOSE * report.over_limit, *rules]) if rules else ""


def outcome(result: FileResult) -> str:
    return f"{visible(result.input)}: {result.outcome}: {cause(result)}"
