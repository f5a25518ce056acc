"""report.html: one page that fetches nothing and runs nothing."""

import functools
from pathlib import PurePosixPath

from datenorm.report import wording
from datenorm.report.heatmap import OPEN_ORDERS, HeatMap, Pointings
from datenorm.report.html.templating import render
from datenorm.report.records import Cause, Column, Example, Report

# These bound the page. Columns past the first limit lose their pictures; past the second, only the worst are shown.
MOST_MAPS, MOST_DRAWN_COLUMNS, MOST_COLUMNS = 4, 12, 100


def _is_open(cause: Cause) -> bool:
    return cause.reason in OPEN_ORDERS


def _drawn_examples(column: Column) -> list[Example]:
    """The examples that get a single heat map: one for each layout, then one for each ambiguity other than order."""
    # Beside an open order, a cell such as 03/03/2024 is read, but its picture would favour one order.
    rivalled = {each.reading_id for cause in column.causes if _is_open(cause) for each in cause.examples}
    firsts = [each for layout in wording.layouts(column) for each in layout.examples[:1]]
    firsts += [each for cause in column.causes if cause.status == "ambiguous" for each in cause.examples[:1]]
    return list({each.reading_id: each for each in firsts if each.reading_id not in rivalled}.values())[:MOST_MAPS]


def _heat_of(pointings: Pointings, example: Example) -> HeatMap | None:
    pointing = pointings.get(example.reading_id)
    return pointing.over(example.text) if pointing else None


def _rivals_of(pointings: Pointings, cause: Cause) -> list[tuple[str, HeatMap, str]]:
    """If the day/month order is undecided: a caption, a heat map and its text for each possible order."""
    example = cause.examples[0] if _is_open(cause) and cause.examples else None
    if not example or not (own := pointings.get(example.reading_id)):
        return []
    rivals = pointings.of_shape(own.shape)
    standing = dict.fromkeys(each.order for each in example.alternatives if each.iso and each.order in rivals)
    return [(wording.ORDERS.get(order, order), rivals[order].over(example.text), example.text) for order in standing]


def render_html(report: Report, pointings: Pointings) -> str:
    return render(
        "page.html",
        report=report,
        name=PurePosixPath(report.input.path).name,
        columns=wording.worst_columns(report, MOST_COLUMNS),
        heat_of=functools.partial(_heat_of, pointings),
        rivals_of=functools.partial(_rivals_of, pointings),
        drawn_examples=_drawn_examples,
        most_drawn=MOST_DRAWN_COLUMNS,
    )
