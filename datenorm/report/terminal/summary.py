"""A few plain lines about one file."""

from collections.abc import Iterator

from datenorm.report import wording
from datenorm.report.records import Column, Report
from datenorm.report.remedies import drift_rule, option_choices, other_flag, waiver
from datenorm.report.text import clipped, counted, flags, visible
from datenorm.report.wording import TYPES, is_unresolved, layouts, spaced

MOST_COLUMNS, MOST_EXAMPLES, MOST_CAUSES = 12, 3, 3
_SWAPS = {
    "swapped back": "Excel had swapped day and month in its date cells, and they are swapped back",
    "in doubt": "Excel may have swapped day and month in its date cells, so they are not read: mend the workbook",
}


def _column_lines(column: Column, *, typed: bool = False) -> Iterator[str]:
    yield f"  {clipped(column.name)} ({TYPES[column.type]}): {wording.tally(column.counts)}"
    if not column.changed:
        yield "    ! Nothing of it could be read, so it is left as it was."
    for sentence in wording.decisions(column.decisions):
        yield f"    {sentence}"
    # One example of each layout shows more than three of the commonest.
    ranked = [(rank, example) for layout in layouts(column) for rank, example in enumerate(layout.examples[:2])]
    for _, example in sorted(ranked, key=lambda pair: pair[0])[:MOST_EXAMPLES]:
        # A typed column of dates has no room for a time.
        written = example.iso.partition("T")[0] if example.iso and typed and column.type == "date" else example.iso
        yield f"    {clipped(example.text)} → {written}"
    for cause in [cause for cause in column.causes if is_unresolved(cause.status)][:MOST_CAUSES]:
        shown = wording.texts_of(cause)[: MOST_EXAMPLES if cause.texts else 2]
        texts = wording.commonest(shown, cause.distinct - len(shown), cause.exact)
        yield f"    ! {cause.count:,} {spaced(cause.status)} ({spaced(cause.reason)}): {texts}"
        if cause.distinct > len(shown):
            yield f"      {wording.whereabouts(column)}"
        if options := [flags(each.settings) for each in option_choices(cause)]:
            yield f"      settle with {' or '.join(options)}"
    if column.over_limit:
        yield f"    ! {wording.over_limit(column)}"


def _lines(report: Report) -> Iterator[str]:
    output = f" → {report.output.path}" if report.output else ""
    yield f"{report.input.path}{output}: {wording.verdict(report)}"
    typed = bool(report.output and report.output.path.lower().endswith((".parquet", ".parq", ".pq")))
    for column in wording.worst_columns(report, MOST_COLUMNS):
        yield from _column_lines(column, typed=typed)
    if (more := len(report.columns) - MOST_COLUMNS) > 0:
        yield f"  and {counted(more, 'more column')}, in the report"
    for miss in report.near_misses[:MOST_COLUMNS]:
        yield f'  left alone: {clipped(miss.name)}, such as "{clipped(miss.example)}": {miss.why}'
        if not miss.answers:
            yield f"    include it with {miss.flag}"
            continue
        yield f"    if they are dates, include them with {miss.flag} and one of"
        yield from (f"      {flags({'numbers': origin})}: {iso}" for origin, iso in miss.answers.items())
    if names := report.input.format.doubtful_header:
        line, text = report.input.format.header, clipped(", ".join(names))
        yield f'  line {line:,} is taken as the header, "{text}": if it is not, use --header LINE or --header none'
    for name, swap in list(report.input.format.half_converted.items())[:MOST_COLUMNS]:
        yield f"  ! {clipped(name)}: {_SWAPS[swap]}"
    if aside := [f"{count:,} {spaced(part)}" for part, count in report.input.format.set_aside.items() if count]:
        yield f"  lines set aside, as they are no rows: {', '.join(aside)}"
    yield from _broken_lines(report)
    yield from _drift_lines(report)


def _broken_lines(report: Report) -> Iterator[str]:
    for broken in report.broken_rules[:MOST_COLUMNS]:
        yield f"  ! broken rule: {broken.message}"
        if broken.by_argument:
            yield f"    {broken.remedy}; or {other_flag(broken)}"
            continue
        yield f"    {broken.remedy}; or accept it in datenorm.toml with"
        yield from (f"      {line}" for line in waiver(report, broken))
    if (more := len(report.broken_rules) - MOST_COLUMNS) > 0:
        yield f"  ! and {counted(more, 'more broken rule')}, which --json lists"


def _drift_lines(report: Report) -> Iterator[str]:
    for drift in report.drift:
        yield f"  ! drift: {drift.message}"
        yield "    accept it in datenorm.toml with"
        yield from (f"      {line}" for line in drift_rule(report, drift))


def check_summary(report: Report) -> str:
    """One line for a file that passes. A rejected file also gets the reasons for its rejection."""
    lines = [f"{report.input.path}: {'passed' if report.passes else 'rejected'}: {wording.verdict(report)}"]
    for column in [column for column in report.columns if column.over_limit][:MOST_COLUMNS]:
        lines += _column_lines(column)
    return "\n".join(map(visible, [*lines, *_broken_lines(report), *_drift_lines(report)]))


def summary(report: Report) -> str:
    return "\n".join(map(visible, _lines(report)))
