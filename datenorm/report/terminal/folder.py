"""Many files on one screen: by dataset, and within it by cause."""

from collections import defaultdict
from collections.abc import Iterator

from datenorm.report.overview import (
    BROKEN_RULE,
    DRIFT,
    LIMIT,
    NEAR_MISS,
    STATES,
    DatasetSummary,
    Doubt,
    cell_counts,
    column_names,
    extent,
    severity,
    state_counts,
    summed,
)
from datenorm.report.text import counted, toml_value, visible
from datenorm.report.wording import commonest

MOST_LINES, MOST_DATASETS, MOST_TEXTS = 16, 8, 2
_RANKS = {state: rank for rank, state in enumerate(STATES)}


def _detail(doubt: Doubt, files: list[str]) -> str:
    if doubt.kind in (DRIFT, BROKEN_RULE):
        return f"{'such as ' * (len(files) > 1)}{files[0].rpartition('/')[2]}: {doubt.why}"
    if doubt.kind == LIMIT:
        return doubt.why
    if doubt.answers and not doubt.correctable and doubt.kind != NEAR_MISS:
        # Suggest a rule, not flags: flags would apply to the other datasets too.
        values = " or ".join(toml_value(value) for each in doubt.answers[:3] for value in each.settings.values())
        return f"needs a rule with {next(iter(doubt.answers[0].settings))} = {values}"
    shown = doubt.texts[:MOST_TEXTS]
    return commonest(shown, doubt.distinct - len(shown), doubt.exact)


def _cause_lines(dataset: DatasetSummary) -> list[str]:
    """A line for each cause, the worst first. Being over the limit follows from the others, so it has none."""
    causes: dict[str, list[tuple[str, Doubt]]] = defaultdict(list)
    for file in dataset.files:
        for doubt in (each for each in file.doubts if each.kind != LIMIT):
            causes[doubt.label].append((file.input, doubt))
    lines = []
    for found in causes.values():
        doubt, files = summed([each for _, each in found]), list(dict.fromkeys(name for name, _ in found))
        columns = list(dict.fromkeys(each.column for _, each in found if each.column and each.kind != DRIFT))
        subject = f"{column_names(columns)}: " * bool(columns)
        lines.append((severity(doubt), f"  ! {subject}{extent(doubt, len(files))}: {_detail(doubt, files)}"))
    return [line for _, line in sorted(lines)]


def _heading(dataset: DatasetSummary) -> str:
    files = dataset.files
    cells = f"; {cell_counts(files)}" if any(file.columns for file in files) else ""
    return f"{dataset.path}: {state_counts(files)}{cells}"


def _lines(datasets: list[DatasetSummary]) -> Iterator[str]:
    ranked = sorted(datasets, key=lambda each: (min(_RANKS[file.state] for file in each.files), -len(each.files)))
    shown = ranked[:MOST_DATASETS]
    causes = list(map(_cause_lines, shown))
    # Every dataset shows its worst cause before any shows a second.
    places = sorted((rank, number) for number, lines in enumerate(causes) for rank in range(len(lines)))
    kept = set(places[: MOST_LINES - len(shown)])
    for number, dataset in enumerate(shown):
        yield _heading(dataset)
        yield from (line for rank, line in enumerate(causes[number]) if (rank, number) in kept)
    more = [counted(len(places) - len(kept), "more cause")] * (len(places) > len(kept))
    if rest := ranked[MOST_DATASETS:]:
        more.append(f"{counted(len(rest), 'more dataset')}: {state_counts(f for each in rest for f in each.files)}")
    if more:
        yield f"and {', and '.join(more)}"


def folder_summary(datasets: list[DatasetSummary]) -> list[str]:
    return [visible(line) for line in _lines(datasets)]
