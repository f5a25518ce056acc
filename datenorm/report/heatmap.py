"""Where a model looked: a row for each thing that it answered, a column for each token."""

from collections.abc import Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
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
_DRAWN_FROM = ["reading_id", "shape", "order", "field", "edge", "tokens", "weights", "pointed"]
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


class Pointing(NamedTuple):
    """Where the model looked for one reading of a shape. It is the same for every text of that shape."""

    shape: str
    order: str
    tokens: list[str]
    rows: list[HeatRow]

    @classmethod
    def of(cls, attention: AttentionRows) -> Pointing:
        """A field's start and end share a row. The first token means "nowhere": fields that point at it get none."""
        edges = {(each["field"], each["edge"]): each["weights"][1:] for each in attention if each["pointed"]}
        rows, is_period = [], ("period", "start") in edges
        for field in dict.fromkeys(field for field, _ in edges):
            start, end = edges[field, "start"], edges[field, "end"]
            span = range(_peak(start), max(_peak(start), _peak(end)) + 1)
            # Beside `Q` or `KW`, the model gives the period's number in the month's place.
            label = field.replace("month", "number") if is_period else field
            rows.append(HeatRow(label.replace("_", " "), field, tuple(map(max, start, end, strict=True)), span))
        rows.sort(key=lambda row: row.span.start)
        return cls(attention[0]["shape"], attention[0]["order"], attention[0]["tokens"][1:], rows)

    def over(self, text: str | None) -> HeatMap:
        """Laid over a cell's text, or over the shape if there is no text."""
        candidates = (text or "", self.shape, " ".join(self.tokens))
        text, places = next((each, found) for each in candidates if (found := _places(self.tokens, each)) is not None)
        owners: list[str | None] = [None] * len(text)
        for row in self.rows:
            first, last = places[row.span[0]][0], places[row.span[-1]][1]
            owners[first:last] = [row.field] * (last - first)
        stretches = groupby(zip(text, owners, strict=True), key=itemgetter(1))
        pieces = [("".join(map(itemgetter(0), stretch)), field) for field, stretch in stretches]
        tokens = [text[start:end] for start, end in places]
        return HeatMap(tokens, self.rows, pieces, f"Attention for the {self.order} reading")


class Pointings:
    """The readings of an attention.parquet. Each is converted when it is first drawn, as a file may have very many."""

    def __init__(self, attention: pa.Table) -> None:
        self._table = attention.select(_DRAWN_FROM)
        self._converted: dict[int | None, Pointing | None] = {None: None}

    def _where(self, column: str, value: object) -> pa.Table:
        return self._table.filter(pc.and_(pc.equal(self._table[column], value), self._table["pointed"]))

    def get(self, reading_id: int | None) -> Pointing | None:
        if reading_id not in self._converted:
            rows = self._where("reading_id", reading_id).to_pylist()
            self._converted[reading_id] = Pointing.of(rows) if rows else None
        return self._converted[reading_id]

    def of_shape(self, shape: str) -> dict[str, Pointing]:
        """By their order."""
        found = map(self.get, pc.unique(self._where("shape", shape)["reading_id"]).to_pylist())
        return {each.order: each for each in found if each}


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
