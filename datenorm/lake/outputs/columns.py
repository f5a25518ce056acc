"""A date column on its way out: its plan, its values and originals for each batch."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.lake.discovery.findings import TableProfile
from datenorm.lake.discovery.normalised import raw_name
from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.outputs.tally import Tally
from datenorm.lake.settings.config import ColumnSettings
from datenorm.reading import (
    ARROW_TYPES,
    Cells,
    Context,
    Plan,
    Proofs,
    Reader,
    Status,
    decide,
    merge_proofs,
)
from datenorm.reading.containers import as_text
from datenorm.tables import Batch, Change
from datenorm.tables.buffers import flags, indices
from datenorm.tables.protocol import Replacement


@dataclass
class DateColumn:
    name: str
    index: int  # its position among the table's columns
    change: Change
    type: str
    found: str
    settings: ColumnSettings
    reader: Reader
    plan: Plan
    evidence: dict[str, Any]
    tally: Tally = field(default_factory=Tally)

    def replacement(self, batch: Batch, cells: Cells, *, typed: bool) -> Replacement:
        """The new values, and the rows whose original goes to `_raw`."""
        values = cells.typed(self.type) if typed else cells.iso()
        if self.change.raw is None:
            return values, None
        keep = np.ones(len(cells), bool) if self.settings.raw == "all" else cells.drops(self.type if typed else None)
        if any(outcome.status is not Status.OK for outcome in cells.outcomes):
            keep = keep | (cells.status != int(Status.OK))
        if any(outcome.status is Status.EMPTY for outcome in cells.outcomes):
            # `n/a` is kept and a blank is not.
            empty = np.flatnonzero(cells.status == int(Status.EMPTY))
            texts = as_text(batch.column(self.name).take(indices(empty)))
            keep[empty] = flags(pc.binary_length(pc.ascii_trim_whitespace(texts)).cast(pa.bool_()))
        return values, keep


def date_columns(
    scanner: Scanner,
    facts: TableProfile,
    types: dict[str, str],
    year: int,
    of_dataset: dict[str, Proofs],
    url: str = "",
) -> list[DateColumn]:
    """Plan each column of `types`. `of_dataset` holds the proofs of other files, and `year` is the present one."""
    positions = {name: index for index, name in enumerate(facts.names) if name in types}
    scanner.complete(positions)
    proofs = {name: scanner.scan.evidence[name].proofs for name in positions}
    columns, taken = [], set(facts.names)
    for name, index in positions.items():
        settings, from_dataset = scanner.settings.column(name), of_dataset.get(name, {})
        neighbours = merge_proofs(each for other, each in proofs.items() if other != name)
        plan = decide(scanner.scan.evidence[name], settings.options, Context(name, url, year, neighbours, from_dataset))
        raw = None if settings.raw == "none" else raw_name(name, taken)
        taken.add(raw or name)
        found = (name in facts.findings and facts.findings[name].found) or "dataset"
        evidence = {"proofs": proofs[name], "neighbours": neighbours, "dataset": from_dataset}
        change, reader = Change(name, ARROW_TYPES[types[name]], raw), scanner.readers.of(settings)
        columns.append(DateColumn(name, index, change, types[name], found, settings, reader, plan, evidence))
    return columns
