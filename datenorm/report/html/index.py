"""index.html: every file's verdict, worst first, and the doubts that files share."""

import os
from html import escape
from urllib.parse import quote

from markupsafe import Markup

from datenorm.report import overview
from datenorm.report.html.templating import render
from datenorm.report.overview import DatasetSummary, FileSummary, Question
from datenorm.report.text import counted, visible

# Browsers do not lay out collapsed sections but still search them, so the page stays fast with many files.
OPEN_ROWS, FOLDED_ROWS = 5, 500
MOST_QUESTIONS, MOST_DATASETS, MOST_LINKS = 60, 20, 20


def _link(file: FileSummary) -> str:
    name = f"<bdi>{escape(visible(file.input))}</bdi>"
    return f'<a href="./{quote(os.fsencode(file.page), "/=")}">{name}</a>' if file.page else name


def _rows(files: list[FileSummary]) -> Markup:
    """Not in the template, which would call back into Python for each value of 10,000 rows."""
    return Markup("".join(f"<tr><td>{_link(file)}<td>{escape(visible(file.note))}\n" for file in files))


def _folds(files: list[FileSummary]) -> list[tuple[str, Markup]]:
    """The files past the first few, in parts, each with its caption."""
    starts = range(OPEN_ROWS, len(files), FOLDED_ROWS)
    parts = [(start, files[start : start + FOLDED_ROWS]) for start in starts]
    if len(parts) == 1:
        return [(counted(len(parts[0][1]), "more file"), _rows(parts[0][1]))]
    return [(f"{start + 1:,} to {start + len(part):,}, from {part[0].input}", _rows(part)) for start, part in parts]


def render_index(
    name: str, version: str, files: list[FileSummary], datasets: list[DatasetSummary], questions: list[Question]
) -> str:
    groups, questions = overview.by_state(files), [each for each in questions if not each.is_consequence]
    wanting = sum(
        len(group) for state, group in groups.items() if overview.STATES[state][1] in ("invalid", "ambiguous")
    )
    return render(
        "index.html",
        name=name,
        version=version,
        overview=overview,
        total=len(files),
        wanting=wanting,
        cells=overview.cell_counts(files),
        tone=overview.STATES[next(iter(groups))][1] if wanting else "ok",
        groups=[
            (state, *overview.STATES[state], len(group), _rows(group[:OPEN_ROWS]), _folds(group))
            for state, group in groups.items()
        ],
        datasets=[
            (each.path, overview.state_counts(each.files))
            for each in sorted(datasets, key=lambda each: -len(each.files))[:MOST_DATASETS]
        ],
        more_datasets=max(len(datasets) - MOST_DATASETS, 0),
        questions=[
            (
                each,
                len(each.files),
                Markup(", ".join(map(_link, each.files[:MOST_LINKS]))),
                len(each.files) - MOST_LINKS,
            )
            for each in overview.in_turns(questions, MOST_QUESTIONS)
        ],
        more_questions=max(len(questions) - MOST_QUESTIONS, 0),
    )
