"""Recognise columns that an earlier run wrote, so that cleaning an output again changes nothing."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading import Status
from datenorm.tables import Table
from datenorm.tables.buffers import contents
from datenorm.tables.formats import output_format
from datenorm.tables.nesting import raw_pairs

_OUR_TEXT = r"^(\d{4}(-\d\d(-\d\d(T\d\d:\d\d:\d\d(\.\d+)?([+-]\d\d:\d\d)?)?)?)?)?$"


def raw_name(name: str, taken: set[str]) -> str:
    number, raw = 1, f"{name}_raw"
    while raw in taken:
        number += 1
        raw = f"{name}_raw_{number}"
    return raw


def _is_ours(cells: pa.Array) -> bool:
    return pc.all(pc.match_substring_regex(cells, _OUR_TEXT), min_count=0).as_py()


def _pairs_by_content(table: Table, statuses: Callable[[pa.Array], np.ndarray]) -> dict[str, str]:
    """With no header, `_raw` columns are the last ones, and are filled mostly where their column has no full date."""
    batch = next(table.batches(), None)
    if batch is None:
        return {}
    pairs, unpaired = {}, list(table.names)
    for path in reversed(table.names[:-1]):
        raw = unpaired[-1]
        if _is_ours(batch.column(path)):
            lengths, originals = (np.diff(contents(batch.column(each))[1]) for each in (path, raw))
            # A column that was all ambiguous is empty now.
            read = () if lengths.any() else statuses(batch.column(raw).slice(0, 100))
            dated = (lengths > 4).any() or (Status.AMBIGUOUS in read and min(read) > Status.PARTIAL)
            if dated and 2 * np.count_nonzero(originals[lengths >= 10]) <= np.count_nonzero(originals):
                pairs[unpaired.pop()] = path
    return pairs


def find_normalised(
    table: Table, to: str | None, statuses: Callable[[pa.Array], np.ndarray]
) -> tuple[set[str], set[str]]:
    """The columns that are normalised already and have their `_raw`, and all the `_raw` columns."""
    pairs = dict(raw_pairs(table)) if table.has_header else _pairs_by_content(table, statuses)
    normalised = {path for path in pairs.values() if pa.types.is_temporal(table.types[path])}
    if not (table.format.typed or output_format(table, to).typed):
        normalised = set(pairs.values()).intersection(table.readable)
        for batch in table.batches() if normalised else ():
            if not (normalised := {path for path in normalised if _is_ours(batch.column(path))}):
                break
    return normalised, {raw for raw, path in pairs.items() if table.has_header or path in normalised}
