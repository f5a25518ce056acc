"""A few plain lines about one file."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

from datenorm.report.remedies import choices, drift_rule
from datenorm.report.text import clipped, counted, flags, visible
from datenorm.report.wording import (
    TYPES,
    Report,
    decisions,
    is_unresolved,
    layouts,
    over_limit,
    spaced,
    tally,
    verdict,
    worst_columns,
)

if TYPE_CHECKING:
    from datenorm.lake import FileResult, Run

MOST_COLUMNS, MOST_EXAMPLES, MOST_CAUSES = 12, 3, 3


def _column_lines(column: Report) -> Iterator[str]:
    yield f"  {clipped(column['name'])} ({TYPES[column['type']]}): {tally(column)}"
    for sentence in decisions(column["decisions"]):
        yield f"    {sentence}"
    # One example of each layout shows more than three of the commonest.
    ranked = [(rank, example) for layout in layouts(column) for rank, example in enumerate(layout["examples"][:2])]
    for _, example in sorted(ranked, key=lambda pair: pair[0])[:MOST_EXAMPLES]:
        yield f"    {clipped(example['text'])} → {example['iso']}"
    for cause in [cause for cause in column["causes"] if is_unresolved(cause["status"])][:MOST_CAUSES]:
        texts = ", ".join(f'"{clipped(example["text"])}"' for example in cause["examples"][:2])
        yield f"    ! {cause['count']:,} {spaced(cause['status'])} ({spaced(cause['reason'])}): {texts}"
        options = [flags(each.settings) for each in choices(cause) if each.settings]
        if options:
            yield f"      settle with {' or '.join(options)}"
    if column["over_limit"]:
        yield f"    ! {over_limit(column)}"


def _lines(report: Report) -> Iterator[str]:
    output = f" → {report['output']['path']}" if report["output"] else ""
    yield f"{report['input']['path']}{output}: {verdict(report)}"
    for column in worst_columns(report, MOST_COLUMNS):
        yield from _column_lines(column)
    if (more := len(report["columns"]) - MOST_COLUMNS) > 0:
        yield f"  and {counted(more, 'more column')}, in the report"
    for miss in report["near_misses"][:MOST_COLUMNS]:
        yield f'  left alone: {clipped(miss["name"])}, such as "{clipped(miss["example"])}": {miss["why"]}'
        yield f"    include it with {miss['flag']}"
    for drift in report["drift"]:
        yield f"  ! drift: {drift['message']}"
        yield "    accept it in datenorm.toml with"
        yield from (f"      {line}" for line in drift_rule(report, drift))


def summary(report: Report) -> str:
    return "\n".join(map(visible, _lines(report)))


def outcome_text(result: "FileResult") -> str:
    """The summary of a file that was just written, and one line for any other."""
    if result.error:
        return visible(result.error if result.input in result.error else f"{result.input}: {result.error}")
    if result.fresh and result.report:
        held = "  ! held in quarantine\n" * (result.outcome == "quarantined")
        return f"{summary(result.report)}\n{held}  report: {visible(result.sidecars)}/report.html\n"
    notes = {
        f"{result.unresolved:,} unresolved": result.unresolved,
        "over the limit": result.over_limit,
        "drift": result.drift,
    }
    return visible(f"{result.input}: {', '.join([result.outcome, *filter(notes.get, notes)])}")


def totals(run: "Run") -> str:
    outcomes = Counter(result.outcome for result in run.files).most_common()
    parts = ", ".join(f"{count:,} {outcome}" for outcome, count in outcomes)
    return f"{counted(len(run.files), 'file')}: {parts or 'nothing to do'}"
