"""Recognise columns that an earlier run wrote, so that cleaning an output again changes nothing."""

import itertools
from collections.abc import Callable, Collection

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.lake.settings.config import Settings
from datenorm.reading import Status
from datenorm.tables import Batch, Table
from datenorm.tables.buffers import contents
from datenorm.tables.formats import output_format
from datenorm.tables.nesting import LAST, RAW, added_pairs

_PERIOD = r"(\d{3}X|\d{4}(-(\d\d(-\d\d)?|W\d\d|[QH]\d))?)~?"
_OUR_TEXT = rf"^({_PERIOD}(/{_PERIOD})?|\d{{4}}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?([+-]\d\d:\d\d)?)?$"
_DAY = r"\d{4}-\d\d-\d\d"


def added_name(name: str, suffix: str, taken: Collection[str]) -> str:
    names = (name + suffix + f"_{number}" * (number > 1) for number in itertools.count(1))
    return next(each for each in names if each not in taken)


def _is_ours(cells: pa.Array) -> bool:
    return pc.all(pc.match_substring_regex(cells, _OUR_TEXT), min_count=0).as_py()


def _holds_last_days(batch: Batch, path: str, last: str) -> bool:
    """Whether `last` has a day for each value of `path`, and the same day wherever that value ends in one."""
    columns = (batch.column(each).cast(pa.string()) for each in (path, last))
    values, days = (each.filter(pc.binary_length(each).cast(pa.bool_())) for each in columns)
    if len(values) != len(days) or not _is_ours(values):
        return False
    ends = pc.extract_regex(values, rf"(?P<day>{_DAY})(?:~?$|T)").flatten()[0]
    agrees = pc.coalesce(pc.equal(ends, days), pc.match_substring_regex(days, f"^{_DAY}$"))
    return pc.all(agrees, min_count=0).as_py()


def _last_pairs(table: Table, settings: Settings) -> dict[str, str]:
    """Map each `_last` column to its date column. Values are checked too, as `seen_last` may be the user's own."""
    pairs = list(added_pairs(table, LAST))
    if not table.has_header:
        spanning = (pair for pair in enumerate(table.names) if settings.column(pair[1]).options.spans)
        pairs = [(last, path) for at, path in spanning for last in table.names[at + 1 :]]
    pairs = [pair for pair in pairs if set(pair).issubset(table.readable)]
    for batch in table.batches([path for pair in pairs for path in pair]) if pairs else ():
        if not (pairs := [(last, path) for last, path in pairs if _holds_last_days(batch, path, last)]):
            break
    if not table.has_header and pairs:  # blank columns agree with each other
        batch = next(table.batches())
        pairs = [(last, path) for last, path in pairs if len(contents(batch.column(last))[0])]
    return dict(reversed(pairs))


def _pairs_by_content(table: Table, names: list[str], statuses: Callable[[pa.Array], np.ndarray]) -> dict[str, str]:
    """With no header, `_raw` columns are the last ones, and are filled mostly where their column has no full date."""
    batch = next(table.batches(), None)
    if batch is None:
        return {}
    pairs, unpaired = {}, list(names)
    for path in reversed(names[:-1]):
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
    table: Table, settings: Settings, statuses: Callable[[pa.Array], np.ndarray]
) -> tuple[set[str], set[str]]:
    """The columns that an earlier run normalised, and the `_raw` and `_last` columns that it added."""
    lasts = _last_pairs(table, settings)
    own = [name for name in table.names if name not in lasts]
    pairs = dict(added_pairs(table, RAW)) if table.has_header else _pairs_by_content(table, own, statuses)
    for last, path in lasts.items():
        stated = settings.column(path)
        if path in pairs.values() or (stated.options.spans and stated.raw == "none"):
            pairs[last] = path
    normalised = {path for path in pairs.values() if pa.types.is_temporal(table.types[path])}
    if not (table.format.typed or output_format(table, settings.to).typed):
        normalised = set(pairs.values()).intersection(table.readable)
        for batch in table.batches() if normalised else ():
            if not (normalised := {path for path in normalised if _is_ours(batch.column(path))}):
                break
    return normalised, {added for added, path in pairs.items() if table.has_header or path in normalised}
