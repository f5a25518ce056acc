"""The JSON values of a block of lines, by their route. A value is identified by its index in the block."""

import functools
import json

import numpy as np
import pyarrow as pa

from datenorm.tables.buffers import Span
from datenorm.tables.kernels import json_values as kinds
from datenorm.tables.kernels.json_text import find_keys, unescape
from datenorm.tables.kernels.json_values import BACKSLASH, ITEM_KEY, KEY, KEY_END, PARENT, VALUE_KEY, parse
from datenorm.tables.kernels.slices import join
from datenorm.tables.nesting import MAX_DEPTH, Each, Route

MISSING = -1  # in place of a value
LONGEST_KEY = 1 << 10
_STEPS = {ITEM_KEY: Each.ITEM, VALUE_KEY: Each.VALUE}
_LONG_KEY = "…"  # placeholder for an overlong key; `Tree.add` then reclassifies its object as a map
_NONE = np.empty(0, np.int32)


@functools.lru_cache(maxsize=1 << 15)
def _key(written: bytes) -> str:
    """A byte that is not UTF-8 and a surrogate with no pair become escapes, so that different keys stay apart."""
    key = json.loads(written.decode(errors="surrogateescape"), strict=False)
    return key.encode(errors="backslashreplace").decode()


class Values:
    def __init__(self, block: bytes | memoryview, maps: np.ndarray) -> None:
        self.data = np.frombuffer(block, np.uint8)
        self.parsed = parse(self.data, maps, MAX_DEPTH)
        self.routes: list[Route] = [()]  # of each node
        for parent, start, end in self.parsed.nodes[1:, [PARENT, KEY, KEY_END]].tolist():
            step = _STEPS.get(end) or (_LONG_KEY if end - start > LONGEST_KEY else _key(bytes(block[start:end])))
            self.routes.append((*self.routes[parent], step))
        self._by_route: dict[Route, np.ndarray] | None = None

    def at(self, route: Route) -> np.ndarray:
        """The values of a route, in order."""
        if self._by_route is None:
            found: dict[Route, np.ndarray] = {}
            for each, values in zip(self.routes, self.parsed.by_node(), strict=True):
                # One key may be spelled with escapes and without.
                found[each] = np.sort(np.concatenate([found[each], values])) if each in found else values
            self._by_route = found
        return self._by_route.get(route, _NONE)

    def around(self, values: np.ndarray, route: Route) -> np.ndarray:
        """For each of `values`, the index of the value that contains it, among those at the ancestor `route`."""
        outer = self.at(route)
        if len(values) == len(outer) and (values >= outer).all() and (values[:-1] < outer[1:]).all():
            return np.arange(len(values))
        return np.searchsorted(outer, values, "right") - 1

    def kinds(self, values: np.ndarray) -> np.ndarray:
        """The kind of each value. MISSING gives NULL."""
        return (self.parsed.tags.take(values) & 15) * (values != MISSING)

    def spans(self, values: np.ndarray) -> Span:
        return self.parsed.starts.take(values), self.parsed.ends.take(values)

    def texts(self, values: np.ndarray, *, strict: bool = False) -> pa.StringArray:
        """A string's text, and any other value as it is written. `strict` raises UnicodeError for a bad character."""
        found, (starts, ends) = self.kinds(values), self.spans(values)
        quoted, filled = found == kinds.STRING, found != kinds.NULL
        starts = starts + quoted
        ends = np.where(filled, ends - quoted, starts)
        return self._decoded(starts, ends, filled, found >= kinds.OBJECT, strict)

    def keys(self, values: np.ndarray) -> pa.StringArray:
        opens, closes = find_keys(self.data, self.parsed.starts.take(values))
        return self._decoded(opens + 1, closes, np.ones(len(values), bool), np.zeros(len(values), bool), strict=True)

    def _decoded(
        self, starts: np.ndarray, ends: np.ndarray, filled: np.ndarray, verbatim: np.ndarray, strict: bool
    ) -> pa.StringArray:
        data, offsets = join([(self.data, starts, np.where(verbatim, starts, ends))])
        if (data == BACKSLASH).any():
            data, offsets, unpaired = unescape(data, offsets)
            if unpaired and strict:
                raise UnicodeError
        if verbatim.any():
            data, offsets = join(
                [(data, offsets[:-1], offsets[1:]), (self.data, starts, np.where(verbatim, ends, starts))]
            )
        validity = None if filled.all() else pa.py_buffer(np.packbits(filled, bitorder="little"))
        cells = pa.Array.from_buffers(pa.binary(), len(starts), [validity, pa.py_buffer(offsets), pa.py_buffer(data)])
        if data.max(initial=0) < 0x80:
            return cells.view(pa.string())
        try:
            return cells.cast(pa.string())
        except pa.ArrowInvalid:
            errors = "strict" if strict else "replace"
            return pa.array([cell if cell is None else cell.decode(errors=errors) for cell in cells.to_pylist()])
