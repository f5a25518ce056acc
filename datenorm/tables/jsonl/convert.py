"""Write JSON Lines as Parquet. Objects become structs and lists stay lists, typed by all the values of the file."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.tables.arrow import new_columns
from datenorm.tables.buffers import booleans, indices
from datenorm.tables.convert import RowsToParquet
from datenorm.tables.jsonl.table import JsonlBatch, JsonlTable
from datenorm.tables.jsonl.values import MISSING
from datenorm.tables.kernels.json_values import BOOLEAN, FLOAT, INTEGER, LIST, LONG, NULL, OBJECT
from datenorm.tables.nesting import Each, Route, added_suffix, path_of
from datenorm.tables.protocol import Change, Replacement, unique_names

MOST_BROKEN_BYTES = 1 << 20
TOP_NAME, OTHER = "value", "_other"
# The first type that holds every kind of a field's values. Text holds any.
_TYPES = {pa.bool_(): 1 << BOOLEAN, pa.int64(): 1 << INTEGER | 1 << LONG, pa.float64(): 1 << INTEGER | 1 << FLOAT}
# What one key becomes, by the suffix of the name: "" for its own values, then `_last`, `_raw` and `_other`.
Columns = dict[str, pa.Array]


class _Builder:
    """Makes the columns of one batch. A method takes a route and, for each slot to fill, a value there or MISSING."""

    def __init__(self, writer: JsonlToParquet, batch: JsonlBatch, new: dict[str, pa.Array]) -> None:
        self._writer, self._batch, self._values, self._new = writer, batch, batch.values, new

    def columns(self, route: Route, slots: np.ndarray) -> Columns:
        writer, found = self._writer, self._values.kinds(slots)
        kinds = self._batch.table.kinds.get(route, 0) & ~(1 << NULL)
        if change := writer.changed.get(route):
            own, columns = found < OBJECT, self._dates(change, slots)
            kinds &= 1 << OBJECT | 1 << LIST
        elif (kind := writer.container(route, kinds)) is not None:
            own = found == kind
            columns = self._container(route, kind, np.where(own, slots, MISSING))
            kinds &= ~(1 << kind)
        else:
            data_type = next((each for each, held in _TYPES.items() if kinds and not kinds & ~held), pa.string())
            return {"": self._texts(route, slots).cast(data_type)}
        if kinds:
            columns[OTHER * (1 + sum(OTHER in name for name in columns))] = self._texts(
                route, np.where(own, MISSING, slots)
            )
        return columns

    def _texts(self, route: Route, slots: np.ndarray, *, keys: bool = False) -> pa.Array:
        try:
            return self._values.keys(slots) if keys else self._values.texts(slots, strict=True)
        except UnicodeError:
            fault = (
                f"{path_of(route)!r} holds text that is not Unicode, such as half an emoji (\\ud83d) or another "
                "encoding's bytes: mend it, or keep the file as JSON Lines"
            )
            raise FileError(f"{self._batch.table.name}: {fault}") from None

    def _dates(self, change: Change, slots: np.ndarray) -> Columns:
        cells = self._batch.cells(change.path)
        present = np.flatnonzero(cells != MISSING)
        places = np.append(present, 0)[np.searchsorted(cells[present], slots)]
        chosen = indices(places, slots != MISSING)
        paths = {"": change.path} | {added_suffix(path): path for path in change.added}
        return {suffix: self._new[path].take(chosen) for suffix, path in paths.items()}

    def _inside(self, route: Route, slots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The values at `route` whose parent is in `slots`, and for each the index of that slot."""
        values, parents = self._values.at(route), self._values.at(route[:-1])
        filled = np.flatnonzero(slots != MISSING)
        slot_of = np.full(len(parents), MISSING)
        slot_of[slice(None) if len(filled) == len(parents) else np.searchsorted(parents, slots[filled])] = filled
        places = slot_of[self._values.around(values, route[:-1])]
        return values[places != MISSING], places[places != MISSING]

    def _container(self, route: Route, kind: int, slots: np.ndarray) -> Columns:
        steps, mask = self._writer.steps[route], booleans(slots == MISSING)
        if kind == OBJECT and Each.VALUE not in steps:
            names, arrays = self.members(route, slots)
            return {"": pa.StructArray.from_arrays(arrays, names, mask=mask)}
        inner = (*route, Each.ITEM if kind == LIST else Each.VALUE)
        values, places = self._inside(inner, slots)
        offsets = indices(np.append(0, np.cumsum(np.bincount(places, minlength=len(slots)))).astype(np.int32))
        items = self.columns(inner, values)
        if kind == LIST:
            return {name: pa.ListArray.from_arrays(offsets, each, mask=mask) for name, each in items.items()}
        keys = self._texts(inner, values, keys=True)
        return {name: pa.MapArray.from_arrays(offsets, keys, each, mask=mask) for name, each in items.items()}

    def members(self, route: Route, slots: np.ndarray) -> tuple[list[str], list[pa.Array]]:
        """An object's own keys, then the added ones. Of a key that is there twice, the last value counts."""
        own, added = [], []
        for key in (step for step in self._writer.steps[route] if isinstance(step, str)):
            values, places = self._inside((*route, key), slots)
            chosen = np.full(len(slots), MISSING, np.int32)
            np.maximum.at(chosen, places, values)
            columns = self.columns((*route, key), chosen)
            own.append((key, columns.pop("")))
            added += [(key + suffix, each) for suffix, each in columns.items()]
        names, arrays = zip(*own, *added, strict=True)
        return unique_names(self._batch.table.name, names), list(arrays)


class JsonlToParquet(RowsToParquet[JsonlTable]):
    """Broken lines go to the file's metadata."""

    def __init__(self, table: JsonlTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        super().__init__(table, sink, changes)
        if not table.names:
            # A Parquet file with no columns would make its whole folder unreadable.
            raise FileError(f"{table.name}: it holds no keys, so it has no columns: keep it as JSON Lines")
        self.changed = {table.routes[change.path]: change for change in changes}
        self.steps: defaultdict[Route, list[str | Each]] = defaultdict(list)
        for route in filter(None, table.kinds):
            self.steps[route[:-1]].append(route[-1])
        self._to_dates = {route[:depth]: route[depth] for route in self.changed for depth in range(len(route))}
        self._broken = bytearray()
        if clash := next((route for route in self.changed if not self._has_place(route)), None):
            raise FileError(
                f"{table.name}: {path_of(clash)!r} has no place, as a key above it holds dates in another form too, "
                "and a Parquet column has one type: give it `date = false` in a rule, or keep the file as JSON Lines"
            )

    def _has_place(self, route: Route) -> bool:
        """False if an ancestor is itself a date field, or must be both a list and an object to hold date fields."""
        above = [route[:depth] for depth in range(len(route))]
        return all(
            each not in self.changed and (step is Each.ITEM) == (self._to_dates[each] is Each.ITEM)
            for each, step in zip(above, route, strict=True)
        )

    def container(self, route: Route, kinds: int) -> int | None:
        """Which of OBJECT and LIST a route is written as. Mixed values become text, unless dates lie inside them."""
        if route in self._to_dates:
            return LIST if self._to_dates[route] is Each.ITEM else OBJECT
        has_keys = any(step is not Each.ITEM for step in self.steps[route])
        if has_keys and (kinds == 1 << OBJECT or not route):
            return OBJECT
        return LIST if kinds == 1 << LIST else None

    def prepare(self, batch: JsonlBatch, replacements: Sequence[Replacement]) -> Any:
        builder = _Builder(self, batch, new_columns(self._changes, replacements))
        columns = builder.columns((), batch.values.at(()))
        fields = []
        if pa.types.is_struct(columns[""].type):
            top = columns.pop("")
            fields = list(zip((each.name for each in top.type), top.flatten(), strict=True))
        names, arrays = zip(*fields, *((TOP_NAME + suffix, each) for suffix, each in columns.items()), strict=True)
        rows = pa.RecordBatch.from_arrays(list(arrays), unique_names(self._table.name, names))
        starts = batch.values.parsed.broken.tolist()
        block = bytes(batch.block) if starts else b""
        return rows, b"".join(block[start : block.index(b"\n", start) + 1] for start in starts)

    def write(self, prepared: Any) -> None:
        rows, broken = prepared
        self._broken += broken
        if len(self._broken) > MOST_BROKEN_BYTES:
            raise FileError(
                f"{self._table.name}: its broken lines, from line {self._table.describe().first_broken_line:,} on, "
                f"are over the {MOST_BROKEN_BYTES >> 20} MiB that Parquet keeps: mend them, or keep it as JSON Lines"
            )
        super().write((rows, {"broken_lines": self._broken.decode(errors="backslashreplace")} if broken else {}))
