"""report.html: one page that fetches nothing and runs nothing."""

import functools
from collections import defaultdict
from pathlib import PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from datenorm.report import wording
from datenorm.report.heatmap import OPEN_ORDERS, AttentionRows, HeatMap, pointer_map
from datenorm.report.html.templating import render
from datenorm.report.records import Cause, Column, Example, Report

# These bound the page. Columns past the first limit lose their pictures; past the second, only the worst are shown.
MOST_MAPS, MOST_DRAWN_COLUMNS, MOST_COLUMNS = 4, 12, 100
_DRAWN_FROM = ["reading_id", "shape", "order", "field", "edge", "tokens", "weights", "pointed"]


def _is_open(cause: Cause) -> bool:
    return cause.reason in OPEN_ORDERS


def _drawn_examples(column: Column) -> list[Example]:
    """The examples that get a single heat map: one for each layout, then one for each ambiguity other than order."""
    # Beside an open order, a cell such as 03/03/2024 is read, but its picture would favour one order.
    rivalled = {each.reading_id for cause in column.causes if _is_open(cause) for each in cause.examples}
    firsts = [each for layout in wording.layouts(column) for each in layout.examples[:1]]
    firsts += [each for cause in column.causes if cause.status == "ambiguous" for each in cause.examples[:1]]
    return list({each.reading_id: each for each in firsts if each.reading_id not in rivalled}.values())[:MOST_MAPS]


class _Pictures:
    """The heat maps of a report's examples. Only their attention rows are converted, as a file may have very many."""

    def __init__(self, columns: list[Column], attention: pa.Table) -> None:
        groups: list[Any] = [group for column in columns for group in (*column.layouts, *column.causes)]
        ids = [example.reading_id for group in groups for example in group.examples[:2]]
        keep = pc.is_in(attention["reading_id"], pa.array(ids, pa.int64()))
        if any(_is_open(cause) for column in columns for cause in column.causes):
            keep = pc.is_in(attention["shape"], attention["shape"].filter(keep))
        self._readings: dict[int | None, AttentionRows] = defaultdict(list)
        for row in attention.filter(pc.and_(keep, attention["pointed"])).select(_DRAWN_FROM).to_pylist():
            self._readings[row["reading_id"]].append(row)
        self._map = functools.cache(functools.partial(_heat, self._readings))

    def heat_of(self, example: Example) -> HeatMap | None:
        return self._map(example.reading_id, example.text)

    def rivals_of(self, cause: Cause) -> list[tuple[str, HeatMap, str]]:
        """If the day/month order is undecided: a caption, a heat map and its text for each possible order."""
        example = cause.examples[0] if _is_open(cause) and cause.examples else None
        if not example or not (own := self._readings.get(example.reading_id)):
            return []
        ids = {rows[0]["order"]: each for each, rows in self._readings.items() if rows[0]["shape"] == own[0]["shape"]}
        standing = dict.fromkeys(each.order for each in example.alternatives if each.iso and each.order in ids)
        maps = ((order, self._map(ids[order], example.text)) for order in standing)
        return [(wording.ORDERS.get(order, str(order)), heat, example.text) for order, heat in maps if heat]


def _heat(readings: dict[int | None, AttentionRows], reading_id: int | None, text: str) -> HeatMap | None:
    return pointer_map(rows, text) if (rows := readings.get(reading_id)) else None


def render_html(report: Report, attention: pa.Table) -> str:
    columns = wording.worst_columns(report, MOST_COLUMNS)
    pictures = _Pictures(columns[:MOST_DRAWN_COLUMNS], attention)
    return render(
        "page.html",
        report=report,
        name=PurePosixPath(report.input.path).name,
        columns=columns,
        heat_of=pictures.heat_of,
        rivals_of=pictures.rivals_of,
        drawn_examples=_drawn_examples,
        most_drawn=MOST_DRAWN_COLUMNS,
    )
