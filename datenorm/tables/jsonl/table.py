"""Read a JSON Lines file in blocks of whole lines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError
from datenorm.parallel import in_threads
from datenorm.tables.csv.stream import find_wrapping, open_text
from datenorm.tables.details import FormatDetails
from datenorm.tables.formats import JSONL
from datenorm.tables.jsonl.tree import KeyTree
from datenorm.tables.jsonl.values import MISSING, Values
from datenorm.tables.kernels.json_values import COUNT, LIST, NULL, OBJECT, STRING, TOO_DEEP
from datenorm.tables.nesting import MAX_DEPTH, Each, NestedBatch, NestedTable, Route, holder_of, levels, path_of
from datenorm.tables.protocol import CsvOptions, Hints, Opener, sample_rows, unique_names

BLOCK_BYTES, MAX_LINE_BYTES = 8 << 20, 32 << 20
MOST_MAP_SEARCHES = 32  # each newly found map restarts the scan of the file
RARE_SHARE = 0.1  # a key in a smaller share of the rows gets no MISSING cells, which could far outgrow the file
CONTAINERS = 1 << OBJECT | 1 << LIST


@dataclass
class JsonlBatch(NestedBatch):
    table: JsonlTable
    block: memoryview  # it ends with a line feed
    size: int  # of the block, less the last line feed if that was added and is not in the file
    offset: int
    progress: float
    _values: Values | None = None
    _cells: dict[str, tuple[np.ndarray, np.ndarray | None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.routes = self.table.routes

    @property
    def values(self) -> Values:
        if self._values is None:
            self._values = Values(self.block, self.table.maps)
        return self._values

    @property
    def rows(self) -> int:
        return int(self.values.parsed.nodes[0, COUNT])

    def cells(self, path: str) -> np.ndarray:
        """The value of each cell. A row that lacks a usual key has a cell too, which is MISSING."""
        return self._cells_and_rows(path)[0]

    def _cells_and_rows(self, path: str) -> tuple[np.ndarray, np.ndarray | None]:
        if path not in self._cells:
            route = self.routes[path]
            cells = self.values.at(route)
            rows = self.values.around(cells, ())
            if is_usual := route in self.table.usual:
                lacking = np.flatnonzero(np.bincount(rows, minlength=self.rows) == 0)
                if len(lacking):
                    places = np.searchsorted(rows, lacking)
                    cells, rows = np.insert(cells, places, MISSING), np.insert(rows, places, lacking)
            self._cells[path] = cells, None if is_usual and len(cells) == self.rows else rows
        return self._cells[path]

    def owners(self, path: str, level: int) -> np.ndarray | None:
        cells, rows = self._cells_and_rows(path)
        if not level:
            return rows
        route = self.routes[path]
        depth = [at for at, step in enumerate(route, 1) if isinstance(step, Each)][level - 1]
        return self.values.around(cells, route[:depth])

    def column(self, path: str) -> pa.Array:
        """In a text field, an object or a list reads as null. The writer leaves it unchanged."""
        cells = self.cells(path)
        if self.table.kinds[self.routes[path]] & CONTAINERS and self.table.types[path] == pa.string():
            cells = np.where(self.values.kinds(cells) < OBJECT, cells, MISSING)
        return self.values.texts(cells)

    def sample(self, path: str, size: int) -> tuple[pa.Array, int]:
        values = self.values
        cells = values.at(self.routes[path])
        kinds, (starts, ends) = values.kinds(cells), values.spans(cells)
        chosen, count = sample_rows((kinds != NULL) & (kinds < OBJECT) & (ends - starts > 2 * (kinds == STRING)), size)
        return values.texts(cells[chosen]), count


def _type_of(route: Route, kinds: int) -> pa.DataType:
    """Scalars, numbers too, are read as text. A value with no key above it is not read, as it can have no `_raw`."""
    if holder_of(route) and (kinds & ~(CONTAINERS | 1 << NULL) or not kinds & CONTAINERS):
        return pa.string()
    return pa.list_(pa.null()) if kinds & 1 << LIST else pa.struct([])


class JsonlTable(NestedTable):
    format = JSONL
    has_header = True

    def __init__(self, opener: Opener, name: str, stated: CsvOptions, hints: Hints) -> None:
        self.name, self._opener = name, opener
        self.wrapping, _ = find_wrapping(opener, name, None, JSONL)
        self.routes = {}
        self.maps = np.empty(0, np.int64)
        self._only_batch: JsonlBatch | None = None
        for _ in range(MOST_MAP_SEARCHES):
            if not (maps := self._survey()):
                break
            self.maps = np.append(self.maps, sorted(maps))
        else:
            raise FileError(f"{name}: too many of its objects have keys that keep changing: put such data in lists")
        # The key `a.b` and the key `b` inside `a` have one path. The former keeps it, in any order of the keys.
        routes = sorted(filter(None, self.kinds), key=lambda route: (path_of(route), len(route)))
        self.names = unique_names(name, map(path_of, routes))
        self.routes.update(zip(self.names, routes, strict=True))
        seen = {route: number for number, route in enumerate(self.kinds)}
        in_order = sorted(self.routes.items(), key=lambda item: seen[item[1]])
        self.types = {path: _type_of(route, self.kinds[route]) for path, route in in_order}
        self.readable = [path for path, data_type in self.types.items() if data_type == pa.string()]

    def _survey(self) -> set[int]:
        """Find the keys and count the broken lines, unless some objects turn out to be maps: those are returned."""
        tree, rows, opens_broken = KeyTree(), 0, False
        self._broken_lines, self._first_broken, batch = 0, 0, None
        for batch, values in in_threads(lambda batch: (batch, batch.values), self.batches()):
            parsed = values.parsed
            if parsed.fault == TOO_DEEP:
                fault = f"its values nest deeper than the limit of {MAX_DEPTH} levels: flatten or remove the line"
                raise FileError(f"{self.name}: line {self.line_at(batch.offset + parsed.fault_at):,}: {fault}")
            if maps := tree.add(values):
                return maps
            if len(parsed.broken) and not self._broken_lines:
                self._first_broken = self.line_at(batch.offset + int(parsed.broken[0]))
                opens_broken = not rows and not (batch.rows and parsed.starts[0] < parsed.broken[0])
            self._broken_lines, rows = self._broken_lines + len(parsed.broken), rows + batch.rows
        if opens_broken and self._broken_lines > rows:
            raise FileError(
                f"{self.name}: this is not JSON Lines, as line {self._first_broken:,} and most others are no whole "
                "JSON value: write one object on each line, or correct its name"
            )
        self.kinds = tree.kinds
        self.usual = {route for route, count in tree.counts.items() if count >= RARE_SHARE * rows and not levels(route)}
        self._only_batch = batch if batch and not batch.offset else None
        return set()

    def describe(self) -> FormatDetails:
        return FormatDetails(
            self.format.name,
            compression=self.wrapping.compression,
            encoding=self.wrapping.transcoded or "utf-8",
            bom=bool(self.wrapping.bom),
            maps=tuple(path_of(route) for route in self.kinds if route[-1:] == (Each.VALUE,))[:100],
            set_aside={"broken": self._broken_lines},
            first_broken_line=self._first_broken if self._broken_lines else None,
        )

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[JsonlBatch]:
        if self._only_batch:
            yield self._only_batch
            return
        with open_text(self._opener, self.name, self.wrapping) as text:
            rest, offset = b"", 0
            while not text.ended:
                block = text.read_ahead(BLOCK_BYTES)(rest)
                # Only the first line can be long, as any other lies within one read.
                if len(block) > MAX_LINE_BYTES and block.find(b"\n", 0, MAX_LINE_BYTES + 1) < 0:
                    fault = f"it is over the limit of {MAX_LINE_BYTES >> 20} MiB: write one object on each line"
                    raise FileError(f"{self.name}: line {self.line_at(offset):,}: {fault}")
                size = end = block.rfind(b"\n") + 1
                if text.ended and (end < len(block) or not offset + end):
                    block, size, end = block + b"\n", len(block), len(block) + 1
                if end:
                    yield JsonlBatch(self, memoryview(block)[:end], size, offset, text.progress)
                rest, offset = block[end:], offset + end

    def line_at(self, offset: int) -> int:
        line = 1
        with open_text(self._opener, self.name, self.wrapping) as text:
            while offset > 0 and not text.ended:
                chunk = text.read(BLOCK_BYTES)
                line, offset = line + chunk.count(b"\n", 0, offset), offset - len(chunk)
        return line
