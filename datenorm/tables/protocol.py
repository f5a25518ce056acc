"""What every format offers: a table read in batches, and a writer that changes only some of its fields.

A field is named by its path. In a flat table that is the column's unique name; `nesting.py` has the rest.
"""

import codecs
import functools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, BinaryIO, NamedTuple, Protocol

import numpy as np
import pyarrow as pa

from datenorm.errors import FileError, UsageError
from datenorm.tables.details import FormatDetails

MAX_COLUMNS = 20_000

Opener = Callable[[], BinaryIO]


@dataclass(frozen=True)
class Format:
    """`table` and `writers` name classes, as `module:Class`. The table class is called as `open_table` is."""

    name: str
    typed: bool  # it stores dates as dates, not as text
    suffixes: str = ""  # a regular expression for what follows the dot
    table: str = ""
    writers: dict[str, str] = field(default_factory=dict)  # by the output's format


class CellKind(Enum):
    DATE = auto()  # written as a date, even if it is ambiguous or no such day exists
    EMPTY = auto()  # blank, or a null marker such as `n/a`
    OTHER = auto()


class Hints(NamedTuple):
    """What the caller knows of dates. It helps to find the delimiter, the header and the footer of a text file."""

    names_a_date: Callable[[str], bool]  # `Order date`
    classify: Callable[[list[str]], list[CellKind]]


@dataclass(frozen=True)
class CsvOptions:
    """What the user says about a CSV file. `header` is its line, counted from 1, or False for none."""

    encoding: str | None = None
    delimiter: str | None = None
    header: int | bool | None = None

    def __post_init__(self) -> None:
        if self.encoding is not None:
            try:
                "".encode(self.encoding)
            except LookupError, TypeError, UnicodeError:
                raise UsageError(f"unknown encoding {self.encoding!r}: use a name such as cp1252") from None
            object.__setattr__(self, "encoding", codecs.lookup(self.encoding).name)
        if self.delimiter in ("tab", "\\t"):
            object.__setattr__(self, "delimiter", "\t")
        if (mark := self.delimiter) is not None and not (
            isinstance(mark, str) and len(mark) == 1 and mark.isascii() and not mark.isalnum() and mark not in '"\r\n'
        ):
            raise UsageError(f"delimiter {mark!r} cannot be used: give one ASCII mark, such as ';' or 'tab'")
        if not (self.header is None or self.header is False or (isinstance(self.header, int) and self.header > 0)):
            raise UsageError(f"header {self.header!r} cannot be used: give its line, counted from 1, or false for none")


class Change(NamedTuple):
    """A field to replace, its type in a typed output, and the columns to append for its originals and its last days."""

    path: str
    type: pa.DataType
    raw: str | None
    last: str | None = None

    @property
    def added(self) -> dict[str, pa.DataType]:
        """The columns to append, in their order."""
        return {name: each for name, each in ((self.last, pa.date32()), (self.raw, pa.string())) if name}


class Replacement(NamedTuple):
    """A changed field's new cells in one batch."""

    values: pa.Array
    keep: np.ndarray | None  # which of its original cells go to `_raw`
    last: pa.Array | None  # `date32`, for `_last`
    originals: Callable[[np.ndarray], pa.Array]  # the cells that a mask keeps, and a null for each other row


class Batch(Protocol):
    """Some rows. The work is done on first use, so that it can happen on another thread."""

    progress: float

    @property
    def rows(self) -> int: ...

    def column(self, path: str) -> pa.Array: ...

    def sample(self, path: str, size: int) -> tuple[pa.Array, int]:
        """Up to `size` non-empty cells from all over the batch, and how many there are in all."""


class Table(Protocol):
    format: Format
    has_header: bool
    names: list[str]  # of the columns, in order
    types: dict[str, pa.DataType]  # by path
    readable: list[str]  # the paths of the fields that hold text or numbers

    def describe(self) -> FormatDetails: ...

    def batches(self, paths: Sequence[str] | None = None) -> Iterator[Batch]:
        """`paths` are those that will be asked for. Every pass is cut into the same batches, whatever they are."""


class Writer[AnyTable: Table](ABC):
    def __init__(self, table: AnyTable, sink: BinaryIO, changes: Sequence[Change]) -> None:
        self._table, self._sink, self._changes = table, sink, changes
        self._added = {name: each for change in changes for name, each in change.added.items()}

    def batches(self, paths: Sequence[str] = ()) -> Iterator[Batch]:
        """The input's batches, with the fields that this writer needs and also `paths`."""
        return self._table.batches([*(change.path for change in self._changes), *paths])

    @abstractmethod
    def prepare(self, batch: Any, replacements: Sequence[Replacement]) -> Any:
        """Encode a batch, on any thread. By default the result is a list of buffers."""

    def write(self, prepared: Any) -> None:
        """Write one result of `prepare`. Call it in the order of `batches`."""
        for buffer in prepared:
            self._sink.write(buffer)

    def finish(self) -> None:  # noqa: B027 (most formats have nothing to add)
        """Write what follows the last row."""

    def close(self) -> None:  # noqa: B027
        """Release open resources, whether or not `finish` was called."""


def unique_names(file: str, headers: Iterable[str]) -> list[str]:
    """Give every column a name of its own: a blank one is `column_3`, and a second `x` is `x_2`."""
    headers = list(headers)
    if len(headers) > MAX_COLUMNS:
        raise FileError(f"{file}: {len(headers):,} columns, and the limit is {MAX_COLUMNS:,}: split the file")
    written, names, copies = set(headers), dict[str, None](), dict[str, int]()
    for number, header in enumerate(headers, 1):
        name = stem = header if header.strip() else f"column_{number}"
        while name in names or (name != header and name in written):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
    return list(names)


def sample_ranks(count: int, size: int) -> np.ndarray:
    """Up to `size` indices, spread over `range(count)`, in ascending order."""
    return (_golden_steps(size) * count).astype(np.intp) if count > size else np.arange(count)


@functools.cache
def _golden_steps(size: int) -> np.ndarray:
    """Fractions spread evenly over [0, 1). A fixed stride could keep hitting one phase of a repeating pattern."""
    return np.sort(np.arange(size) * 0.6180339887498949 % 1)


def sample_rows(filled: np.ndarray, size: int) -> tuple[np.ndarray, int]:
    """Up to `size` of the filled rows, and how many there are."""
    count = int(np.count_nonzero(filled))
    chosen = sample_ranks(count, size)
    return chosen if count == len(filled) else np.flatnonzero(filled)[chosen], count
