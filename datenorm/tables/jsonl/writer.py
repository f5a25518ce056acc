"""Write a JSON Lines file again by splicing new values into its own bytes."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.tables.buffers import contents, flags, indices
from datenorm.tables.csv.stream import TextWriter
from datenorm.tables.jsonl.table import JsonlBatch, JsonlTable
from datenorm.tables.jsonl.values import Values
from datenorm.tables.kernels.json_text import find_keys
from datenorm.tables.kernels.json_values import LIST, NULL, OBJECT, SPACE, STRING
from datenorm.tables.kernels.slices import Slices, join
from datenorm.tables.nesting import Each, Route, added_suffix, holder_of
from datenorm.tables.protocol import Change, Replacement


class _Edits(NamedTuple):
    """Each puts a piece of `text` in the place of a span of the block."""

    starts: np.ndarray
    ends: np.ndarray
    text: np.ndarray
    offsets: np.ndarray


def _prefixes(text: bytes, sizes: np.ndarray) -> Slices:
    """For each row, the slice `text[:size]`."""
    return np.frombuffer(text, np.uint8), np.zeros(len(sizes), np.int32), sizes


def _spliced(data: np.ndarray, edits: Sequence[_Edits]) -> np.ndarray:
    """Apply the edits to the data. Their spans must not overlap."""
    # A last, empty edit carries the rest of the block.
    edits = [*edits, _Edits(np.array([len(data)]), np.array([len(data)]), data[:0], np.zeros(2, np.int32))]
    bases = np.cumsum([0, *(len(each.text) for each in edits[:-1])])
    offsets = [each.offsets + base for each, base in zip(edits, bases, strict=True)]
    opens, closes = np.concatenate([each[:-1] for each in offsets]), np.concatenate([each[1:] for each in offsets])
    starts, ends, text = (np.concatenate(part) for part in zip(*(each[:3] for each in edits), strict=True))
    order = np.argsort(starts, kind="stable")
    kept = data, np.append(0, ends[order[:-1]]), starts[order]
    return join([kept, (text, opens[order], closes[order])])[0]


def _new_values(values: Values, cells: np.ndarray, iso: pa.Array) -> _Edits:
    """A value that is not read becomes null. A blank string, an object and a list stay as they are."""
    kinds, (starts, ends) = values.kinds(cells), values.spans(cells)
    (text, offsets), quoted = contents(iso), kinds == STRING
    read = flags(iso.is_valid()) & (offsets[1:] > offsets[:-1])
    if (read & quoted).all():
        return _Edits(starts + 1, ends - 1, text, offsets)
    edited = np.flatnonzero((kinds != NULL) & (kinds < OBJECT) & (ends - starts > 2 * quoted))
    return _Edits(starts[edited], ends[edited], *_literals(iso.take(indices(edited))))


def _literals(iso: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Each value in quotes, or `null`."""
    text, offsets = contents(iso)
    read, opens = flags(iso.is_valid()) & (offsets[1:] > offsets[:-1]), offsets[:-1]
    quote, date = _prefixes(b'"', read.astype(np.int32)), (text, opens, np.where(read, offsets[1:], opens))
    return join([quote, date, quote, _prefixes(b"null", 4 * ~read)])


def _copies(values: Values, route: Route, holders: np.ndarray, cells: np.ndarray, new: pa.Array | None) -> Slices:
    """Copies of the `holders`' values, for `_raw` or `_last`.

    The `cells` are replaced by `new`, or kept if that is None. Every other item of a list or map becomes null.
    """
    if holder_of(route) == route:
        if new is None:
            return values.data, *values.spans(holders)
        text, offsets = _literals(new)
        return text, offsets[:-1], offsets[1:]
    others = [np.setdiff1d(values.at(route), cells, assume_unique=True)]
    for depth in range(len(holder_of(route)) + 1, len(route)):
        inner = values.at(route[:depth])
        others.append(inner[values.kinds(inner) != (LIST if route[depth] is Each.ITEM else OBJECT)])
    edited = np.concatenate(others)
    texts = pa.nulls(len(edited), pa.string())
    if new is not None:
        edited, texts = np.append(edited, cells), pa.concat_arrays([texts, new])
    order = np.argsort(edited)
    edits = _Edits(*values.spans(edited[order]), *_literals(texts.take(indices(order))))
    growth = np.append(0, np.cumsum(np.diff(edits.offsets) - (edits.ends - edits.starts)))
    opens, closes = (edge + growth[np.searchsorted(edits.starts, edge)] for edge in values.spans(holders))
    return _spliced(values.data, [edits]), opens, closes


def _members(values: Values, route: Route, cells: np.ndarray, added: str, new: pa.Array | None = None) -> _Edits:
    """Insert a `_raw` or `_last` member after each one that holds a cell, with that key's escaping and spacing."""
    holder, suffix = holder_of(route), added_suffix(added).encode()
    holders = cells if holder == route else values.at(holder)[np.unique(values.around(cells, holder))]
    data, (starts, ends) = values.data, values.spans(holders)
    opens, closes = find_keys(data, starts)
    member = [
        _prefixes(b", ", 1 + (data[starts - 1] == SPACE)),
        (data, opens, closes),
        _prefixes(suffix, np.full(len(holders), len(suffix))),
        (data, closes, starts),
        _copies(values, route, holders, cells, new),
    ]
    return _Edits(ends, ends, *join(member))


class JsonlWriter(TextWriter[JsonlTable]):
    def prepare(self, batch: JsonlBatch, replacements: Sequence[Replacement]) -> Any:
        data = np.frombuffer(batch.block, np.uint8, batch.size)
        edits = [edit for each in zip(self._changes, replacements, strict=True) for edit in self._edits(batch, *each)]
        return self._table.wrapping.wrap([(_spliced(data, edits) if edits else data).data], first=not batch.offset)

    def _edits(self, batch: JsonlBatch, change: Change, replacement: Replacement) -> Iterator[_Edits]:
        route, cells, (iso, keep, last, _) = batch.routes[change.path], batch.cells(change.path), replacement
        yield _new_values(batch.values, cells, iso.cast(pa.string()))
        if change.last and last is not None:
            kinds = batch.values.kinds(cells)
            if len(filled := np.flatnonzero((kinds != NULL) & (kinds < OBJECT))):
                days = last.take(indices(filled)).cast(pa.string())
                yield _members(batch.values, route, cells[filled], change.last, days)
        if change.raw and keep is not None:
            kinds = batch.values.kinds(cells[keep])
            if len(kept := cells[keep][(kinds != NULL) & (kinds < OBJECT)]):
                yield _members(batch.values, route, kept, change.raw)
