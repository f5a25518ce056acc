"""An explanation as a picture."""

import textwrap
from pathlib import Path

from markupsafe import escape

from datenorm.errors import FileError, UsageError, require_extra
from datenorm.report.explanation import Explanation
from datenorm.report.heatmap import COLOURS, LEGEND
from datenorm.report.html.drawing import CHARACTER, MONO, heat_grid, svg, text_width
from datenorm.report.text import clipped, visible
from datenorm.report.wording import STATUS_COLOURS

INK, GREY = "#1c2430", "#66707e"
MARGIN = 32
Span = tuple[str, str]  # text and colour


class _Page:
    """Lines and figures, stacked from the top. The page grows to hold them."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.width, self.height = 560.0, MARGIN - 12.0

    def line(self, spans: list[Span], size: int = 13, above: int = 0, weight: int = 400) -> None:
        self.height += above + size * 1.55
        shown = [(visible(text), colour) for text, colour in spans]
        body = "".join(f'<tspan fill="{colour}">{escape(text)}</tspan>' for text, colour in shown)
        font = f'font-size="{size}" font-weight="{weight}"'
        self.parts.append(f'<text x="{MARGIN}" y="{self.height:.0f}" {font} xml:space="preserve">{body}</text>')
        self.width = max(self.width, sum(text_width(text) for text, _ in shown) * size * CHARACTER)

    def heading(self, text: str) -> None:
        self.line([(text.upper(), GREY)], size=11, above=20, weight=700)

    def figure(self, width: int, height: int, body: str) -> None:
        self.parts.append(f'<g transform="translate({MARGIN} {self.height + 12:.0f})">{body}</g>')
        self.width, self.height = max(self.width, width), self.height + height + 12


def draw(explanation: Explanation) -> str:
    page = _Page()
    if explanation.source:
        page.line([(explanation.source, GREY)], size=12)
    page.line([(text, COLOURS.get(field or "", INK)) for text, field in explanation.pieces], size=26, weight=700)
    status = (f"  {explanation.status}", STATUS_COLOURS[explanation.status])
    page.line([("→ ", GREY), (explanation.iso or "no value", INK), status], size=18, above=4, weight=700)
    page.line([(explanation.grounds, GREY)], size=12)
    for heat in explanation.maps:
        page.heading(heat.title)
        page.figure(*heat_grid(heat))
    for line in textwrap.wrap(LEGEND, 76) if explanation.maps else ():
        page.line([(line, GREY)], size=12, above=2)
    if explanation.readings:
        page.heading("Readings weighed")
        for chosen, line in explanation.reading_lines():
            page.line([(line, INK if chosen else GREY)], weight=700 if chosen else 400)
    page.heading("Evidence")
    room = int(page.width / (13 * CHARACTER))
    for sentence in explanation.evidence:
        for line in textwrap.wrap(sentence, room):
            page.line([(line, INK)])
    width, height = page.width + 2 * MARGIN, page.height + MARGIN
    card = (
        f'<rect x=".5" y=".5" width="{width - 1:.0f}" height="{height - 1:.0f}" rx="10" fill="#fff" stroke="#d9dee5"/>'
    )
    attributes = f' xmlns="http://www.w3.org/2000/svg" font-family="{MONO}" color="{INK}"'
    return str(svg(width, height, f"How {clipped(explanation.text)} was read", card + "".join(page.parts), attributes))


def save_picture(explanation: Explanation, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".svg", ".png"):
        raise UsageError(f"cannot save a picture as {path}: end its name with .svg or .png")
    picture = draw(explanation).encode()
    if suffix == ".png":
        require_extra("plot", "Saving a PNG (an SVG needs nothing)")
        from resvg_py import svg_to_bytes

        picture = svg_to_bytes(picture.decode(), zoom=2)
    try:
        path.write_bytes(picture)
    except OSError as error:
        raise FileError(f"cannot save the picture as {path}: {error.strerror}") from error
