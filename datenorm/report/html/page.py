"""report.html: one page that fetches nothing and runs nothing."""

import functools
from collections import defaultdict
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from markupsafe import Markup, escape

from datenorm.report import remedies, wording
from datenorm.report.heatmap import COLOURS, AttentionRows, HeatMap, pieces_of, pointer_map
from datenorm.report.html.drawing import heat_picture, histogram
from datenorm.report.records import Column, Example, Report
from datenorm.report.text import counted, visible

# These bound the page. Columns past the first limit lose their pictures; past the second, only the worst are shown.
MOST_MAPS, MOST_DRAWN_COLUMNS, MOST_COLUMNS = 4, 12, 100


@functools.lru_cache(maxsize=1 << 10)
def _escaped(text: str) -> Markup:
    return escape(visible(text))


@functools.cache
def _templates() -> Any:
    """MiniJinja, because importing Jinja2 and compiling the page would add a sixth to the time of a small job."""
    import minijinja

    return minijinja.Environment(
        templates={path.name: path.read_text("utf-8") for path in Path(__file__).with_name("templates").iterdir()},
        # Every value that a template prints passes through here.
        finalizer=lambda value: value if isinstance(value, Markup) else _escaped(str(value)),
        filters={"counted": counted, "thousands": "{:,}".format, "histogram": histogram, "picture": heat_picture},
        globals={"wording": wording, "remedies": remedies, "pieces_of": pieces_of, "field_colours": COLOURS},
        undefined_behavior="strict",
        trim_blocks=True,
        lstrip_blocks=True,
    )


def _drawn_examples(column: Column) -> list[Example]:
    """The cells whose attention is drawn: one for each layout, then one for each ambiguity."""
    firsts = [each for layout in wording.layouts(column) for each in layout.examples[:1]]
    firsts += [each for cause in column.causes if cause.status == "ambiguous" for each in cause.examples[:1]]
    return list({each.reading_id: each for each in firsts}.values())[:MOST_MAPS]


def _attention_by_reading(columns: list[Column], attention: pa.Table) -> dict[int | None, AttentionRows]:
    """Only for the examples: a file may have very many other readings."""
    groups: list[Any] = [group for column in columns for group in (*column.layouts, *column.causes)]
    wanted = [example.reading_id for group in groups for example in group.examples[:2]]
    keep = pc.and_(pc.is_in(attention["reading_id"], pa.array(wanted, pa.int64())), attention["pointed"])
    readings: dict[int | None, AttentionRows] = defaultdict(list)
    for row in attention.filter(keep).to_pylist():
        readings[row["reading_id"]].append(row)
    return readings


def render_html(report: Report, attention: pa.Table) -> str:
    columns = wording.worst_columns(report, MOST_COLUMNS)
    readings = _attention_by_reading(columns[:MOST_DRAWN_COLUMNS], attention)

    def heat_of(example: Example) -> HeatMap | None:
        rows = readings.get(example.reading_id)
        return pointer_map(rows, example.text) if rows else None

    page = {"report": report, "name": PurePosixPath(report.input.path).name, "columns": columns}
    pictures = {"heat_of": heat_of, "drawn_examples": _drawn_examples, "most_drawn": MOST_DRAWN_COLUMNS}
    return _templates().render_template("page.html", **page, **pictures)
