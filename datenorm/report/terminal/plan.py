"""A datenorm.toml that states what a survey found, with each open question as lines to choose from."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from datenorm.report.records import Cause, Column, Report
from datenorm.report.remedies import choices, column_head, commented, drift_rule, limit_choices, miss_choices, rule_head
from datenorm.report.text import clipped, counted, toml_lines, visible
from datenorm.report.wording import TYPES, decisions, layouts, over_limit, sentence, spaced, tally

PREFACE = "# Written by `datenorm plan`. To answer a question, remove the # before the line that is right."


def _merged_causes(columns: list[Column]) -> list[Cause]:
    causes: dict[str, Cause] = {}
    for cause in (cause for column in columns for cause in column.causes):
        earlier = causes.get(cause.reason)
        causes[cause.reason] = replace(earlier, count=earlier.count + cause.count) if earlier else cause
    return list(causes.values())


def _found_order(columns: list[Column]) -> str | None:
    """The order to state, if stating it changes no cell and turns no assumption into a fact."""
    decided = [each for column in columns for each in column.decisions.orders]
    orders = {each.order for each in decided}
    proven = any(each.reason == "column" for each in decided)
    return orders.pop() if proven and len(orders) == 1 and orders <= {"DMY", "MDY"} else None


def _column_lines(columns: list[Column]) -> Iterator[str]:
    """The body of the rule for one column, as it was found in each file of a dataset."""
    counts: Counter[str] = Counter()
    for column in columns:
        counts.update(column.counts)
    largest = max(columns, key=lambda column: sum(column.counts.values()))
    yield f"# {TYPES[largest.type].capitalize()}: {tally(counts)}"
    for layout in layouts(largest)[:3]:
        yield from (f"#   {clipped(example.text)} is {example.iso}" for example in layout.examples[:1])
    yield from (f"# {decision}" for decision in decisions(largest.decisions))

    questions = [(cause, options) for cause in _merged_causes(columns) if (options := choices(cause))]
    asked = {key for _, options in questions for choice in options for key in choice.settings}
    stated = {key: value for key, value in largest.options.items() if all(c.options[key] == value for c in columns)}
    settings = {**stated, "order": stated.get("order") or _found_order(columns)}
    # TOML takes a key once, so one that is in question is not also stated.
    yield from toml_lines({key: value for key, value in settings.items() if value is not None and key not in asked})
    offered: list[Mapping[str, Any]] = []
    for cause, options in questions:
        fresh = [choice for choice in options if not choice.settings or choice.settings not in offered]
        offered += [choice.settings for choice in fresh]
        yield "#"
        yield f"# ? {counted(cause.count, 'cell')} {spaced(cause.status)}. {cause.meaning}"
        yield from commented(fresh) or ["# The answer above settles these too."]
    worst = max(columns, key=lambda column: column.unresolved_share)
    if worst.over_limit:
        yield "#"
        yield f"# ? If those stay open: {over_limit(worst)}."
        yield from commented(limit_choices(worst))


def _blocks(reports: list[Report]) -> Iterator[list[str]]:
    yield [PREFACE]
    rules: dict[tuple[str, ...], list[Column]] = defaultdict(list)
    # A later rule wins, so that of a file which drifts comes after its dataset's.
    for report in sorted(reports, key=lambda report: bool(report.drift)):
        for column in report.columns:
            rules[tuple(column_head(report, column.name))].append(column)
    for head, columns in rules.items():
        yield [*head, *_column_lines(columns)]

    asides: dict[tuple[str, ...], str] = {}
    for report in reports:
        if not report.columns:
            asides.setdefault((f"No date column was found in {report.dataset.glob}.",), "")
        for miss in report.near_misses:
            question = f'Is this a date column too, such as "{clipped(miss.example)}"? {sentence(miss.why)}'
            answers = (line for each in miss_choices(miss) for line in each.lines)
            asides.setdefault((*rule_head(report, miss.name), *answers), question)
        for drift in report.drift:
            asides.setdefault(tuple(drift_rule(report, drift)), f"Drift in {report.input.path}: {drift.message}")
    for lines, question in asides.items():
        if lines not in rules:
            yield [f"# ? {question}"] * bool(question) + [f"# {line}" for line in lines]


def render_plan(reports: Iterable[Report]) -> str:
    return "\n\n".join("\n".join(map(visible, block)) for block in _blocks(list(reports))) + "\n"
