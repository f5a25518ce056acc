"""report.html: one page that fetches nothing and runs nothing.

Every value goes in through `_html`, which escapes whatever is not already markup.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from datenorm.report import wording
from datenorm.report.drawing import heat_grid, histogram, svg
from datenorm.report.heatmap import COLOURS, HeatMap, pointer_map
from datenorm.report.remedies import Remedy, answers_of, choices, column_head, drift_rule, limit_choices, rule_head
from datenorm.report.text import counted, toml_lines, visible
from datenorm.report.wording import STATUS_COLOURS, TYPES, Report, spaced

if TYPE_CHECKING:
    import pyarrow as pa

# These bound the page. Columns past the first limit lose their pictures; past the second, only the worst are shown.
MOST_MAPS, MOST_DRAWN_COLUMNS, MOST_COLUMNS = 4, 12, 100
_HEADLINES = {
    "clean": ("Every date was read", "ok"),
    "unresolved": ("Cleaned, with some cells to review", "ambiguous"),
    "over_limit": ("Too many cells are unresolved", "invalid"),
    "drift": ("This file departs from its dataset", "invalid"),
    "no_dates": ("No dates to clean", "empty"),
}
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{} · datenorm</title><style>{}</style>
{}</html>
"""
Readings = dict[int, list[dict[str, Any]]]


def _html(template: str, *values: object) -> Markup:
    return Markup(
        template.format(*(value if isinstance(value, Markup) else escape(visible(value)) for value in values))
    )


def _joined(parts: Iterable[Markup]) -> Markup:
    return Markup("".join(parts))


@functools.cache
def _style() -> Markup:
    colours = "".join(f".{name}{{color:{colour}}}" for name, colour in (COLOURS | STATUS_COLOURS).items())
    return Markup(Path(__file__).with_name("page.css").read_text(encoding="utf-8") + colours)


def _cell(text: str, heat: HeatMap | None = None) -> Markup:
    """`bdi` lets right-to-left text run its own way without dragging its neighbours along."""
    pieces = heat.pieces if heat and "".join(piece for piece, _ in heat.pieces) == text else [(text, None)]
    parts = (_html('<b class="{0}" title="{0}">{1}</b>' if field else "{1}", field, piece) for piece, field in pieces)
    return _html('<bdi class="cell">{}</bdi>', _joined(parts))


def _heat(example: Report, readings: Readings) -> HeatMap | None:
    records = readings.get(example["reading_id"])
    return pointer_map(records, example["text"]) if records else None


def _bar(column: Report) -> Markup:
    shares = (_html('<i class="{}" style="flex:{}"></i>', *pair) for pair in column["counts"].items() if pair[1])
    return _html('<div class="bar">{}</div>', _joined(shares))


def _rule(caption: str, head: list[str], lines: list[str]) -> Markup:
    template = '<figure><figcaption class="grey">{}</figcaption><pre><span>{}</span>{}</pre></figure>'
    return _html(template, caption, *(_joined(_html("{}\n", line) for line in part) for part in (head, lines)))


def _rules(head: list[str], options: list[Remedy]) -> Iterator[Markup]:
    for index, option in enumerate(options):
        caption = "Or this" if index else "To settle it, add this to datenorm.toml"
        yield _rule(caption, head, option.lines)


def _doubt(status: str, title: object, why: str, examples: Iterable[Markup], rules: Iterable[Markup]) -> Markup:
    template = (
        '<div class="doubt" style="--tone:{}"><h4>{}</h4><p>{}</p><table>{}</table><div class="rules">{}</div></div>'
    )
    return _html(template, STATUS_COLOURS[status], title, why, _joined(examples), _joined(rules))


def _doubtful_cell(example: Report) -> Markup:
    template = '<tr><td class="grey">row {}<td>{}<td><code>{}</code>'
    return _html(template, example["row"], _cell(example["text"]), example["iso"] or " or ".join(answers_of(example)))


def _doubts(report: Report, column: Report) -> Iterator[Markup]:
    head = column_head(report, column["name"])
    for cause in column["causes"]:
        title = _html("{} {} <small>{}</small>", f"{cause['count']:,}", spaced(cause["status"]), cause["reason"])
        examples = map(_doubtful_cell, list(filter(answers_of, cause["examples"])) or cause["examples"])
        yield _doubt(cause["status"], title, cause["meaning"], examples, _rules(head, choices(cause)))
    if column["over_limit"]:
        why = "If the cells above cannot be settled, raise the limit or leave the column as it came."
        yield _doubt("invalid", wording.over_limit(column), why, (), _rules(head, limit_choices(column)))


def _layouts(column: Report, readings: Readings) -> Iterator[Markup]:
    yield Markup('<h3>Layouts</h3><table><tr><th>Layout<th class="number">Cells<th>Before<th>After')
    for layout in wording.layouts(column):
        opening = _html('<tr><td>{}<td class="number">{}', _cell(layout["pattern"]), f"{layout['count']:,}")
        for example in layout["examples"][:2]:
            before = _cell(example["text"], _heat(example, readings))
            yield _html("{}<td>{}<td><code>{}</code>", opening, before, example["iso"])
            opening = Markup('<tr class="more"><td><td>')
    yield Markup("</table>")
    if more := column["layout_count"] - len(column["layouts"]):
        yield _html('<p class="grey">And {}.</p>', counted(more, "rarer layout"))


def _mapped(column: Report) -> list[Report]:
    """The cells whose attention is drawn: one for each layout, then one for each ambiguity."""
    groups = wording.layouts(column) + [cause for cause in column["causes"] if cause["status"] == "ambiguous"]
    examples = {each["reading_id"]: each for group in groups for each in group["examples"][:1]}
    return list(examples.values())[:MOST_MAPS]


def _maps(column: Report, readings: Readings) -> Iterator[Markup]:
    for example in _mapped(column):
        if heat := _heat(example, readings):
            width, height, body = heat_grid(heat)
            picture = Markup(svg(width, height, f"Attention over {example['text']}", body))
            yield _html('<figure><figcaption class="grey">{}</figcaption>{}</figure>', heat.title, picture)


def _column(report: Report, column: Report, readings: Readings, drawn: bool) -> Iterator[Markup]:
    span = f", {column['first']} to {column['last']}" if column["first"] else ""
    template = '<section id="column-{}"><h2><bdi>{}</bdi> <small>{}{}</small></h2>{}<p class="tally">'
    yield _html(template, column["index"], column["name"], TYPES[column["type"]], span, _bar(column))
    for status, count in column["counts"].items():
        if count:
            yield _html('<span><b class="{}">{}</b> {}</span>', status, f"{count:,}", spaced(status))
    yield Markup("</p>")
    if sentences := wording.decisions(column["decisions"]):
        yield _html("<h3>Decided</h3><ul>{}</ul>", _joined(_html("<li>{}", sentence) for sentence in sentences))
    if column["layouts"]:
        yield from _layouts(column, readings)
    if drawn and column["first"]:
        bars = Markup(histogram(column["histogram"]["bins"]))
        yield _html("<h3>Dates read, by {}</h3>{}", column["histogram"]["unit"], bars)
    if drawn and (maps := _joined(_maps(column, readings))):
        yield _html('<h3>Where the model looked</h3><div class="maps">{}</div>', maps)
    if doubts := _joined(_doubts(report, column)):
        yield _html('<h3 id="review-{}">To review</h3>{}', column["index"], doubts)
    yield Markup("</section>\n")


def _header(report: Report, columns: list[Report]) -> Iterator[Markup]:
    headline, status = _HEADLINES[report["verdict"]]
    template = '<header style="--tone:{}"><p class="grey"><bdi>{}</bdi> · {}</p><h1>{}</h1><p>{}{}</p>'
    verdict = wording.sentence(wording.verdict(report))
    held = " The file is held in quarantine." * report["quarantined"]
    rows = counted(report["rows"], "row")
    yield _html(template, STATUS_COLOURS[status], report["input"]["path"], rows, headline, verdict, held)
    yield Markup("<table>")
    for column in columns:
        review = _html('<a href="#review-{}">{} to review</a>', column["index"], f"{column['unresolved']:,}")
        yield _html(
            '<tr><td><a href="#column-{}"><bdi>{}</bdi></a><td style="width:45%">{}<td class="number">{} read'
            '<td class="number">{}',
            *(column["index"], column["name"], _bar(column), f"{wording.cells_read(column):,}"),
            review if column["unresolved"] else "",
        )
    yield Markup("</table>")
    if more := len(report["columns"]) - len(columns):
        yield _html('<p class="grey">And {}, with fewer doubts, in report.json.</p>', counted(more, "more column"))
    for drift in report["drift"]:
        lines, settles = drift_rule(report, drift), toml_lines(drift["settles"])
        rule = _rule("To accept it, add to datenorm.toml", lines[: -len(settles)], settles)
        yield _doubt("invalid", "Drift", drift["message"], (), [rule])
    yield Markup("</header>\n")


def _near_misses(report: Report) -> Iterator[Markup]:
    for miss in report["near_misses"]:
        rule = _rule("To clean it too, add to datenorm.toml", [], rule_head(report, miss["name"]))
        example = _html("<tr><td>{}", _cell(miss["example"]))
        yield _doubt("empty", _html("<bdi>{}</bdi>", miss["name"]), wording.sentence(miss["why"]), [example], [rule])


def _footer(report: Report) -> Markup:
    model = report["model"]
    version = f"{model['name']} version {model['version']}, " if model.get("version") else ""
    template = (
        "<footer>datenorm {} · model {}{} · {}<br>Rows count from 0, below the header. "
        "For any one cell: <code>datenorm explain OUTPUT_FILE --column NAME --row N</code></footer>"
    )
    return _html(template, report["datenorm"], version, model["hash"][:12], report["created"])


def _readings(columns: list[Report], attention: "pa.Table") -> Readings:
    """The attention of the examples alone: a file may have very many other readings."""
    import pyarrow as pa
    import pyarrow.compute as pc

    groups = [group for column in columns for group in column["layouts"] + column["causes"]]
    wanted = [example["reading_id"] for group in groups for example in group["examples"][:2]]
    keep = pc.and_(pc.is_in(attention["reading_id"], pa.array(wanted, pa.int64())), attention["pointed"])
    readings: Readings = defaultdict(list)
    for record in attention.filter(keep).to_pylist():
        readings[record["reading_id"]].append(record)
    return readings


def render_html(report: Report, attention: "pa.Table") -> str:
    columns = wording.worst_columns(report, MOST_COLUMNS)
    readings = _readings(columns[:MOST_DRAWN_COLUMNS], attention)
    parts = list(_header(report, columns))
    for place, column in enumerate(columns):
        parts += _column(report, column, readings, drawn=place < MOST_DRAWN_COLUMNS)
    if misses := _joined(_near_misses(report)):
        parts.append(
            _html("<section><h2>Left alone <small>columns that nearly qualified</small></h2>{}</section>", misses)
        )
    parts.append(_footer(report))
    return str(_html(_PAGE, PurePosixPath(report["input"]["path"]).name, _style(), _joined(parts)))
