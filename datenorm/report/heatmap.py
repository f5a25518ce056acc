"""Where a model looked: a row for each thing that it answered, a column for each token."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

from msgspec import Struct

from datenorm.model.fields import LAST_FIELDS

# Each is dark enough to read on white, and bright enough on black.
COLOURS = {
    "year": "#2f74d0",
    "month": "#d1620a",
    "day": "#17934f",
    "weekday": "#9a5bd2",
    "hour": "#d23c78",
    "minute": "#0e8f9e",
    "second": "#a07c00",
    "fraction": "#6f8f1a",
    "day_period": "#7a6ff0",
    "zone": "#c2523c",
    "era": "#b04fb5",
    "period": "#8a6a3b",
    "circa": "#5f7f9f",
    "count": "#17934f",
    "unit": "#8a6a3b",
}
COLOURS |= {last: COLOURS[field] for last, field in LAST_FIELDS.items()}
NO_FIELD = "#7a8594"
# Fainter attention than this would not show.
FAINTEST = 0.02
OPEN_ORDERS = ("open_order", "mixed_orders", "half_converted")  # order undecided: draw every possible order
LEGEND = "Each row is a field. The stronger a square, the more the model attends to the text above it."
AttentionRows = list[dict[str, Any]]  # of attention.parquet


class HeatRow(NamedTuple):
    label: str
    field: str | None
    weights: tuple[float, ...]
    span: range = range(0)  # the tokens that were copied; a model that writes its answer copies none

    @property
    def colour(self) -> str:
        return COLOURS.get(self.field or "", NO_FIELD)


class HeatMap(Struct, frozen=True):
    tokens: list[str]
    rows: list[HeatRow]
    pieces: list[tuple[str, str | None]]  # the whole text, each stretch with its field
    title: str


def pieces_of(text: str, heat: HeatMap | None) -> list[tuple[str, str | None]]:
    """The text in stretches, each with its field if the heat map is of this very text."""
    return heat.pieces if heat and "".join(piece for piece, _ in heat.pieces) == text else [(text, None)]


def _places(tokens: Sequence[str], text: str) -> list[tuple[int, int]] | None:
    """Where each token stands in a text of this shape, or None if the text has another."""
    masked = "".join("0" if char.isdecimal() else char for char in text)
    places, end = [], 0
    for token in tokens:
        start = masked.find(token, end)
        if start < 0:
            return None
        end = start + len(token)
        places.append((start, end))
    return places


def _peak(weights: Sequence[float]) -> int:
    return max(range(len(weights)), key=weights.__getitem__)


def pointer_map(attention: AttentionRows, text: str | None) -> HeatMap:
    """The rows of attention.parquet for one reading, laid over a cell's text, or over its shape if there is no text.

    A field's start and end share a row. The first token means "nowhere": fields that point at it are left out.
    """
    tokens = attention[0]["tokens"][1:]
    edges = {(each["field"], each["edge"]): each["weights"][1:] for each in attention if each["pointed"]}
    rows, is_period = [], ("period", "start") in edges
    for field in dict.fromkeys(field for field, _ in edges):
        start, end = edges[field, "start"], edges[field, "end"]
        span = range(_peak(start), max(_peak(start), _peak(end)) + 1)
        # Beside `Q` or `KW`, the model gives the period's number in the month's place.
        label = field.replace("month", "number") if is_period else field
        rows.append(HeatRow(label.replace("_", " "), field, tuple(map(max, start, end)), span))
    rows.sort(key=lambda row: row.span.start)

    candidates = (text or "", attention[0]["shape"], " ".join(tokens))
    text, places = next((each, found) for each in candidates if (found := _places(tokens, each)) is not None)
    owners: list[str | None] = [None] * len(text)
    for row in rows:
        first, last = places[row.span[0]][0], places[row.span[-1]][1]
        owners[first:last] = [row.field] * (last - first)
    stretches = groupby(zip(text, owners, strict=True), key=lambda pair: pair[1])
    pieces = [("".join(char for char, _ in stretch), field) for field, stretch in stretches]
    return HeatMap(
        [text[start:end] for start, end in places], rows, pieces, f"Attention for the {attention[0]['order']} reading"
    )


def translator_map(characters: Sequence[str], written: str, attention: Sequence[Sequence[float]]) -> HeatMap:
    """The attention of the model that writes YYYY-MM-DD a character at a time."""
    fields = ["year"] * 4 + [None] + ["month"] * 2 + [None] + ["day"] * 2
    tokens = [char for char in characters if char]
    padded = len(tokens) < len(attention[0])
    rows = []
    for char, field, weights in zip(written, fields, attention, strict=True):
        shown = list(weights[: len(tokens)]) + [sum(weights[len(tokens) :])] * padded
        rows.append(HeatRow(f"{field or ''} {char}".strip(), field, tuple(shown)))
    return HeatMap(tokens + ["pad"] * padded, rows, [("".join(tokens), None)], "Attention for each character written")
