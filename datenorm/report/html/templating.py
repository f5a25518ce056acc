"""Fill a template, with every value escaped."""

import functools
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from datenorm.report import remedies, wording
from datenorm.report.heatmap import COLOURS, LEGEND, pieces_of
from datenorm.report.html.drawing import heat_picture, histogram
from datenorm.report.text import counted, visible


@functools.lru_cache(maxsize=1 << 10)
def escaped(text: str) -> Markup:
    return escape(visible(text))


@functools.cache
def _environment() -> Any:
    """MiniJinja, because importing Jinja2 and compiling the page would add a sixth to the time of a small job."""
    import minijinja

    templates = {path.name: path.read_text("utf-8") for path in Path(__file__).with_name("templates").iterdir()}
    colours = (COLOURS | wording.STATUS_COLOURS).items()
    templates["page.css"] += "".join(f".{name}{{ color:{colour} }}" for name, colour in colours)
    return minijinja.Environment(
        templates=templates,
        # Every value that a template prints passes through here.
        finalizer=lambda value: value if isinstance(value, Markup) else escaped(str(value)),
        filters={"counted": counted, "thousands": "{:,}".format, "histogram": histogram, "picture": heat_picture},
        globals={"wording": wording, "remedies": remedies, "pieces_of": pieces_of, "heat_legend": LEGEND},
        undefined_behavior="strict",
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render(template: str, **values: Any) -> str:
    return _environment().render_template(template, **values)
