"""Recognise columns that an earlier run wrote, so that cleaning an output again changes nothing."""

import re
from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading import Status
from datenorm.tables import Table
from datenorm.tables.buffers import contents

_OUR_TEXT = r"^(\d{4}(-\d\d(-\d\d(T\d\d:\d\d:\d\d(\.\d+)?([+-]\d\d:\d\d)?)?)?)?)?$"


def raw_name(name: str, taken: set[str]) -> str:
    number, raw = 1, f"{name}_raw"
    while raw in taken:
        number += 1
        raw = f"{name}_raw_{number}"
    return raw


def _is_ours(cells: pa.Array) -> bool:
    return pc.all(pc.match_substring_regex(cells, _OUR_TEXT), min_count=0).as_py()


def _pairs_by_name(table: Table) -> dict[int, int]:
    places = {name: index for index, name in enumerate(table.names)}
    stems = ((index, re.fullmatch(r"(.*)_raw(?:_\d+)?", name, re.DOTALL)) for index, name in enumerate(table.names))
    return {index: places[stem[1]] for index, stem in stems if stem and stem[1] in places}


def _pairs_by_content(table: Table, statuses: Callable[[pa.Array], np.ndarray]) -> dict[int, int]:
    """With no header, `_raw` columns are the last ones, and are filled where their date column is short of a day."""
    batch = next(table.batches(), None)
    if batch is None:
        return {}
    pairs, raw = {}, len(table.names) - 1
    for index in reversed(range(raw)):
        if index < raw and _is_ours(batch.column(index)):
            lengths, originals = (np.diff(contents(batch.column(each))[1]) for each in (index, raw))
            # A column that was all ambiguous is empty now.
            read = () if lengths.any() else statuses(batch.column(raw).slice(0, 100))
            dated = (lengths > 4).any() or (Status.AMBIGUOUS in read and min(read) > Status.PARTIAL)
            if dated and 2 * np.count_nonzero(originals[lengths >= 10]) <= np.count_nonzero(originals):
                pairs[raw], raw = index, raw - 1
    return pairs


def find_normalised(
    table: Table, to: str | None, statuses: Callable[[pa.Array], np.ndarray]
) -> tuple[set[int], set[int]]:
    """The columns that are normalised already and have their `_raw`, and all the `_raw` columns."""
    pairs = _pairs_by_name(table) if table.has_header else _pairs_by_content(table, statuses)
    normalised = {index for index in pairs.values() if pa.types.is_temporal(table.types[index])}
    if table.format == "csv" and to != "parquet":
        normalised = set(pairs.values())
        for batch in table.batches() if normalised else ():
            if not (normalised := {index for index in normalised if _is_ours(batch.column(index))}):
                break
    return normalised, {raw for raw, index in pairs.items() if table.has_header or index in normalised}
