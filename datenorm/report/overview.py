"""Many files at a glance: a small summary of each, and the doubts that they share."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from msgspec import Struct

from datenorm.report import remedies, wording
from datenorm.report.records import Cause, Column, FileVerdict, Report
from datenorm.report.remedies import Remedy
from datenorm.report.text import clipped, counted, toml_lines

State = FileVerdict | Literal["failed", "deferred", "quarantined", "skipped"]
# Worst first: what each is called, and the status whose colour it takes.
STATES: dict[State, tuple[str, str]] = {
    "failed": ("failed", "invalid"),
    "deferred": ("deferred", "invalid"),
    "quarantined": ("quarantined", "invalid"),
    "over_limit": ("over the limit", "invalid"),
    "broken_rule": ("breaking a rule", "invalid"),
    "drift": ("drifting", "invalid"),
    "unresolved": ("to review", "ambiguous"),
    "skipped": ("skipped", "empty"),
    "no_dates": ("without dates", "empty"),
    "clean": ("read in full", "ok"),
}
# How far an answer may be shared: with no other file, with the files that differ only in their dates, or with any.
Reach = Literal["file", "series", "any"]
DRIFT, BROKEN_RULE, NEAR_MISS, LIMIT = "drift", "broken_rule", "near_miss", "over_limit"  # kinds besides `Reason`s
SEVERAL = "several"  # as a decided value: any one answer would contradict some cell
# Reasons for an order that is inferred, not proven by a cell. A user's rule for the dataset may override it.
_INFERRED = ("regularity", "path", "header", "convention")
_USUAL_LIMIT = 0.05  # a column with more unresolved cells has had its limit raised, and another answer may lower it


class Doubt(Struct, frozen=True, array_like=True, gc=False):
    """One thing about one file that a person should look at."""

    kind: str  # a reason, or one of the four names above
    column: str | None
    status: str  # whose colour it takes
    label: str
    why: str
    cells: int = 0
    answers: list[Remedy] = []
    texts: list[tuple[str, int]] = []  # the commonest, or examples with a count of 0
    distinct: int = 0
    exact: bool = True  # False: `distinct` and the counts of `texts` are lower bounds
    correctable: bool = False
    reach: Reach = "any"


class FileSummary(Struct, frozen=True, array_like=True, gc=False):
    """All that an overview needs of a file, so that no report is opened for it."""

    input: str
    state: State
    note: str  # the verdict, the error, or why it was skipped
    page: str | None = None  # report.html, as seen from the records
    read: int = 0
    partial: int = 0
    unresolved: int = 0
    path: str = ""  # the `path` glob of a rule for this file alone
    series: str = ""  # the `path` glob for it and the files whose paths differ only in their dates
    dataset: str = ""
    # By date column, the options that bear on it, each with the value that was proven or stated, or else None.
    columns: dict[str, dict[str, Any]] = {}
    doubts: list[Doubt] = []


class Question(Struct, frozen=True):
    """A doubt that the files under one path share, so that one rule settles them all."""

    path: str
    columns: list[str]  # several: the rule names none, and so covers them all
    files: list[FileSummary]
    doubt: Doubt  # summed over the files
    caveat: str = ""

    @property
    def head(self) -> list[str]:
        return remedies.head_lines(self.path, self.columns[0] if len(self.columns) == 1 else None)

    @property
    def why(self) -> str:
        return "up to " * (self.doubt.kind == LIMIT and len(self.files) > 1) + self.doubt.why

    @property
    def is_consequence(self) -> bool:
        """True if the limit is exceeded only for lack of an option. Raising it would hide cells that can be read."""
        of_column = (doubt for file in self.files for doubt in file.doubts if doubt.column == self.doubt.column)
        return self.doubt.kind == LIMIT and not any(doubt.correctable for doubt in of_column)

    @property
    def choices(self) -> list[Remedy]:
        texts = (text for text, _ in self.doubt.texts if self.doubt.correctable)
        return self.doubt.answers + remedies.corrections(texts, self.doubt.kind)


class DatasetSummary(Struct, frozen=True):
    path: str
    files: list[FileSummary]


def _one(values: set[Any]) -> Any:
    return SEVERAL if len(values) > 1 else next(iter(values), None)


def _decided(column: Column) -> dict[str, Any]:
    plan, decided = column.decisions, dict[str, Any](locale=None, calendar=None)
    if orders := [each for each in plan.orders if each.order and each.reason not in ("layout", "same_date")]:
        decided["order"] = _one({each.order for each in orders if each.reason not in _INFERRED})
    if plan.two_digit_years:
        decided["century_start"] = _one({year // 100 * 100 for year in plan.two_digit_years})
    if plan.calendar not in (None, "gregorian"):
        decided["calendar"] = plan.calendar
    if plan.numbers:
        decided["numbers"] = plan.numbers
    if column.type != "date":
        decided["timezone"] = None
    if column.unresolved_share > _USUAL_LIMIT and not column.over_limit:
        decided["max_unresolved"] = column.max_unresolved
    return decided | {name: value for name, value in column.options.items() if value is not None}


def _cause_doubt(report: Report, column: Column, cause: Cause) -> Doubt:
    answers = remedies.option_choices(cause)
    correctable = bool(remedies.correctable(cause, answers))
    # Such a text may be a good date in another source's files.
    local = correctable and (cause.status == "ambiguous" or cause.reason == "against_order")
    return Doubt(
        *(cause.reason, column.name, cause.status, f"{wording.spaced(cause.status)} ({wording.spaced(cause.reason)})"),
        why=cause.meaning,
        cells=cause.count,
        answers=answers,
        texts=wording.texts_of(cause)[: None if correctable else 1],
        distinct=cause.distinct,
        exact=cause.exact,
        correctable=correctable,
        reach="file" if remedies.is_flipped(report, column.name) else "series" if local else "any",
    )


def _accepting(settings: dict[str, Any]) -> list[Remedy]:
    return [Remedy({name: str(value) for name, value in settings.items()}, toml_lines(settings), "To accept it")]


def _doubts(report: Report) -> Iterator[Doubt]:
    # `allow_drift` accepts every change of the file at once.
    if changes := [drift for drift in report.drift if "allow_drift" in drift.settles]:
        why = "; ".join(drift.message for drift in changes[:3]) + "; and more" * (len(changes) > 3)
        label = DRIFT if all(drift.kind == "header" for drift in changes) else "drift of type"
        yield Doubt(DRIFT, None, "invalid", label, why, answers=_accepting(changes[0].settles), reach="file")
    for drift in (drift for drift in report.drift if "allow_drift" not in drift.settles):
        reach: Reach = "series" if "type" in drift.settles else "file"
        yield Doubt(DRIFT, drift.column, "invalid", "drift", drift.message, 0, _accepting(drift.settles), reach=reach)
    for broken in report.broken_rules:
        answers = [] if broken.by_argument else _accepting(remedies.waiver_settings(report, broken))
        label = f"breaks {broken.rule}"
        yield Doubt(BROKEN_RULE, broken.column, "invalid", label, broken.message, broken.count, answers, reach="file")
    for column in report.columns:
        for cause in column.causes:
            if cause.status != "partial" or cause.remedy or column.is_mostly_partial:
                yield _cause_doubt(report, column, cause)
        if column.over_limit:
            why, answers = wording.over_limit(column), remedies.limit_choices(column)
            yield Doubt(LIMIT, column.name, "invalid", "over the limit", why, answers=answers)
    for miss in report.near_misses:
        answers = remedies.miss_choices(miss)
        yield Doubt(NEAR_MISS, miss.name, "empty", "left as text", miss.why, 0, answers, [(miss.example, 0)])


def _state(report: Report) -> State:
    if report.quarantined:
        return "quarantined"
    return "unresolved" if report.passes and wording.reservations(report) else report.verdict


def summarise(report: Report, page: str | None = None) -> FileSummary:
    faults = ["over the limit"] * report.over_limit + ["drift"] * bool(report.drift)
    faults += dict.fromkeys(f"breaks {each.rule}" for each in report.broken_rules)
    return FileSummary(
        *(report.input.path, _state(report), "; ".join([wording.verdict(report), *faults]), page),
        read=sum(column.cells_read for column in report.columns),
        partial=sum(column.counts["partial"] for column in report.columns),
        unresolved=report.unresolved,
        path=report.dataset.file_glob,
        series=report.dataset.glob,
        dataset=report.dataset.id,
        columns={column.name: _decided(column) for column in report.columns},
        doubts=list(_doubts(report)),
    )


def summed(doubts: list[Doubt]) -> Doubt:
    """Several files' doubts of one kind, as one."""
    if len(doubts) == 1:
        return doubts[0]
    first, texts = doubts[0], Counter[str]()
    for doubt in doubts:
        for text, count in doubt.texts:
            texts[text] += count
    distinct = max(doubt.distinct for doubt in doubts)
    if first.kind == LIMIT:
        first = max(doubts, key=lambda doubt: doubt.answers[0].settings["max_unresolved"])
    return Doubt(
        *(first.kind, first.column, first.status, first.label, first.why, sum(doubt.cells for doubt in doubts)),
        answers=first.answers,
        texts=texts.most_common(10 if first.correctable else 1),
        distinct=distinct and max(distinct, len(texts)),
        exact=all(doubt.exact and doubt.distinct <= len(doubt.texts) for doubt in doubts),
        correctable=first.correctable,
        reach=first.reach,
    )


def severity(doubt: Doubt) -> tuple[int, int]:
    """A key that sorts the worst first: what rejects a file whole, then unresolved cells, then the rest."""
    ranks = {DRIFT: 0, BROKEN_RULE: 0, LIMIT: 2, NEAR_MISS: 3}
    return ranks.get(doubt.kind, 4 if doubt.status == "partial" else 1), -doubt.cells


def in_turns(questions: list[Question], most: int) -> list[Question]:
    """Pick up to `most` questions round-robin by kind, so that no kind crowds out the rest. Keeps their order."""
    turns, seen = [], Counter[tuple[str, ...]]()
    for place, question in enumerate(questions):
        kind = (question.doubt.kind, *(() if question.doubt.reach == "file" else question.columns))
        turns.append((seen[kind], place))
        seen[kind] += 1
    return [questions[place] for place in sorted(place for _, place in sorted(turns)[:most])]


def by_state(files: Iterable[FileSummary]) -> dict[State, list[FileSummary]]:
    """Worst first, and within a state by the share of cells that are unresolved."""
    groups: dict[State, list[FileSummary]] = {state: [] for state in STATES}
    for file in sorted(files, key=lambda file: (-file.unresolved / (file.read + file.unresolved or 1), file.input)):
        groups[file.state].append(file)
    return {state: group for state, group in groups.items() if group}


def state_counts(files: Iterable[FileSummary]) -> str:
    counts = Counter(file.state for file in files)
    return ", ".join(f"{counts[state]:,} {name}" for state, (name, _) in STATES.items() if counts[state])


def cell_counts(files: list[FileSummary]) -> str:
    return wording.cells_read(
        *(sum(getattr(file, part) for file in files) for part in ("read", "partial", "unresolved"))
    )


def extent(doubt: Doubt, files: int) -> str:
    """Such as `40 not a date (no date) in 12 files`."""
    return f"{doubt.cells:,} " * (bool(doubt.cells) and doubt.kind != BROKEN_RULE) + (
        f"{doubt.label} in {counted(files, 'file')}"
    )


def column_names(columns: list[str]) -> str:
    return ", ".join(map(clipped, columns[:3])) + f" and {len(columns) - 3:,} more" * (len(columns) > 3)
