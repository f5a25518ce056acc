"""Heat maps and histograms as SVG, which shows any script and needs no plotting library."""

import functools
import unicodedata
from itertools import accumulate

from markupsafe import Markup, escape

from datenorm.report.heatmap import FAINTEST, HeatMap, HeatRow
from datenorm.report.records import Histogram
from datenorm.report.text import counted, visible

MONO = "ui-monospace,Menlo,Consolas,'DejaVu Sans Mono','Liberation Mono',monospace"
ROW = 22
CHARACTER = 0.61  # the width of a monospaced character, in font sizes
LABELS = 92


def text_width(text: str) -> int:
    """How many monospaced places a text takes."""
    marks = ("Mn", "Me", "Cf")
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF") for char in text if unicodedata.category(char) not in marks
    )


def svg(width: float, height: float, label: str, body: str, attributes: str = "") -> Markup:
    size = f'width="{width:.0f}" height="{height:.0f}" viewBox="0 0 {width:.0f} {height:.0f}"'
    return Markup(f'<svg {size} role="img" aria-label="{escape(visible(label))}"{attributes}>{body}</svg>')


@functools.lru_cache(maxsize=1 << 10)
def _heading(token: str) -> tuple[int, str]:
    """The width of a token's column, and its text."""
    shown = visible(token)
    return max(ROW, round(text_width(shown) * 13 * CHARACTER) + 10), str(escape(shown))


def heat_grid(heat: HeatMap) -> tuple[int, int, str]:
    """The width, height and elements of a heat map. Plain text takes the colour of its surroundings."""
    headings = list(map(_heading, heat.tokens))
    colours = {index: row.colour for row in heat.rows for index in row.span}
    parts, left = [f'<g font-family="{MONO}" font-size="13" text-anchor="middle" fill="currentColor">'], LABELS
    for index, (width, text) in enumerate(headings):
        paint = f' fill="{colours[index]}" font-weight="700"' if index in colours else ""
        parts.append(f'<text x="{left + width // 2}" y="15"{paint}>{text}</text>')
        left += width
    squares = _squares(tuple(width for width, _ in headings), tuple(heat.rows))
    return left, ROW * (len(heat.rows) + 1), f"{''.join(parts)}{squares}</g>"


@functools.lru_cache(maxsize=1 << 8)
def _squares(widths: tuple[int, ...], rows: tuple[HeatRow, ...]) -> str:
    """A heat map's squares as SVG. Cached, as all texts of one shape, and so most files of a dataset, share them."""
    lefts, parts = list(accumulate(widths, initial=LABELS)), []
    # A dashed line draws a whole column of empty squares, which keeps a page of heat maps small.
    height = ROW * len(rows)
    lanes = "".join(
        f'<path d="M{left + width / 2:g} {ROW + 1}v{height}" stroke-width="{width - 2}"/>'
        for left, width in zip(lefts, widths, strict=False)
    )
    parts.append(f'<g stroke="currentColor" stroke-opacity=".07" stroke-dasharray="{ROW - 2} 2">{lanes}</g>')
    for number, row in enumerate(rows, 1):
        top = ROW * number
        parts.append(f'<g fill="{row.colour}">')
        parts.append(f'<text x="{LABELS - 8}" y="{top + 15}" text-anchor="end">{escape(row.label)}</text>')
        if row.span:
            width = lefts[row.span.stop] - lefts[row.span.start] - 2
            parts.append(_square(lefts[row.span.start], top, width, 0.22))
        parts += [_square(lefts[i], top, widths[i] - 2, w) for i, w in enumerate(row.weights) if w >= FAINTEST]
        parts.append("</g>")
    return "".join(parts)


def heat_picture(heat: HeatMap, text: str) -> Markup:
    width, height, body = heat_grid(heat)
    # On a narrow page it shrinks as far as it stays legible, and then scrolls.
    return svg(width, height, f"Attention over {text}", body, f' style="min-width:{width * 0.6:.0f}px"')


def _square(left: int, top: int, width: int, weight: float) -> str:
    return f'<rect x="{left + 1}" y="{top + 1}" width="{width}" height="{ROW - 2}" rx="3" opacity="{weight:.2f}"/>'


@functools.lru_cache(maxsize=1 << 12)
def _bar_title(period: str, count: int) -> str:
    return f"{escape(period)}: {counted(count, 'cell')}"


@functools.lru_cache(maxsize=1 << 6)
def _bar_places(bars: int, step: float) -> list[str]:
    return [f'x="{index * step:.1f}" width="{step * 0.86:.1f}"' for index in range(bars)]


def histogram(dates: Histogram) -> Markup:
    """A bar for each period, in order, named wherever there is room."""
    periods, width, height = dates.bins, 880, 72
    step = min(width / len(periods), 72)
    most = max(count for _, count in periods)
    parts = []
    for place, (period, count) in zip(_bar_places(len(periods), step), periods, strict=True):
        if count:
            # A lone stray date is what a reader looks for here, so no bar is too short to see.
            tall = max(2, round(height * count / most))
            title = _bar_title(period, count)
            parts.append(f'<rect {place} y="{height - tall}" height="{tall}"><title>{title}</title></rect>')
    stride = -(-72 // int(max(step, 1)))
    for index in range(0, len(periods), stride):
        if index * step + 56 <= width:
            parts.append(f'<text x="{index * step:.0f}" y="{height + 16}">{escape(periods[index][0])}</text>')
    return svg(width, height + 20, "Histogram of the dates", "".join(parts), ' class="histogram"')
