"""A date column that is ready to be written: its plan, and its new values and originals for each batch."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.companions import give_time
from datenorm.lake.discovery.findings import TableProfile, contexts, plan_of, read_cells
from datenorm.lake.discovery.offers import Offers
from datenorm.lake.discovery.originals import Originals
from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.rewriting.bounds import Bounds
from datenorm.lake.rewriting.tally import Tally
from datenorm.lake.settings.config import ColumnSettings
from datenorm.reading import (
    ARROW_TYPES,
    Cells,
    Plan,
    Reader,
    Reason,
    Status,
    merge_proofs,
)
from datenorm.reading.containers import as_text
from datenorm.reading.values.companions import row_columns
from datenorm.tables import Batch, Change
from datenorm.tables.buffers import flags
from datenorm.tables.nesting import LAST, RAW, added_path
from datenorm.tables.protocol import Replacement


@dataclass
class DateColumn:
    name: str
    index: int  # its position among the table's columns
    change: Change | None  # None: nothing of it is read, so it stays as it is
    type: str
    found: str
    settings: ColumnSettings
    reader: Reader
    plan: Plan
    evidence: dict[str, Any]
    offers: Offers = field(default_factory=dict)
    tally: Tally = field(default_factory=Tally)

    def __post_init__(self) -> None:
        self.bounds = Bounds(self.settings)

    @property
    def paths(self) -> list[str]:
        """Its own, and those of the other columns that its plan reads."""
        return [self.name, *row_columns(self.plan)]

    def cells(self, scanner: Scanner, number: int, batch: Batch, *, typed: bool) -> Cells:
        cells = read_cells(scanner, self.name, self.plan, batch, number)
        return self.in_type(cells) if typed else cells

    def in_type(self, cells: Cells) -> Cells:
        # If the user states `type = "timestamp"`, a time with a zone keeps its local time instead of being refused.
        misfit = None if self.settings.type == "timestamp" else Reason.MIXED_ZONES
        return cells.for_type(self.type, self.plan.timezone, misfit)

    def replacement(self, originals: Originals, cells: Cells, *, typed: bool) -> Replacement:
        """The new values, the rows whose original goes to `_raw`, and the last days."""
        values = cells.typed(self.type) if typed else cells.iso()
        last = cells.last() if self.change and self.change.last else None
        if not (self.change and self.change.raw):
            return Replacement(values, None, last, originals.where)
        keep = np.ones(len(cells), bool) if self.settings.raw == "all" else cells.drops(self.type if typed else None)
        if any(outcome.status is not Status.OK for outcome in cells.outcomes):
            keep = keep | (cells.status != int(Status.OK))
        if any(outcome.status is Status.EMPTY for outcome in cells.outcomes):
            # `n/a` is kept and a blank is not.
            empty = np.flatnonzero(cells.status == int(Status.EMPTY))
            texts = as_text(originals.at(empty))
            keep[empty] = flags(pc.binary_length(pc.ascii_trim_whitespace(texts)).cast(pa.bool_()))
        return Replacement(values, keep, last, originals.where)


def date_columns(scanner: Scanner, facts: TableProfile, decision: Decision, url: str = "") -> list[DateColumn]:
    """Plan each date column of a table, as its dataset has decided."""
    positions = {
        name: index for index, name in enumerate(facts.names) if name in decision.types or name in decision.unread
    }
    scanner.complete(positions)
    columns, taken = [], set(facts.names)
    give_time(scanner, facts.left_alone)
    known = {
        name: replace(each, dataset=decision.proofs.get(name, {}), dataset_source=decision.proof_sources.get(name, ""))
        for name, each in contexts(scanner, list(positions), url, decision.year).items()
    }
    for name, context in known.items():
        settings, evidence, finding = (
            scanner.settings.column(name),
            scanner.scan.evidence[name],
            facts.findings.get(name),
        )
        lent, plan = decision.proofs.get(name, {}), plan_of(scanner, context, known)
        if finding and finding.verdict:
            plan = replace(plan, verdicts=(finding.verdict, *plan.verdicts))
        column_type, change = decision.types.get(name) or plan.column_type or "date", None
        if name in decision.types:
            raw = None if settings.raw == "none" else added_path(scanner.table, name, RAW, taken)
            last = added_path(scanner.table, name, LAST, taken) if settings.options.spans else None
            change = Change(name, ARROW_TYPES[column_type], raw, last)
            taken.update(change.added)
        proofs = {"proofs": evidence.proofs, "neighbours": merge_proofs(context.neighbours.values()), "dataset": lent}
        found, reader = (finding and finding.found) or "dataset", scanner.readers.of(settings)
        offers = finding.offers if finding else {}
        columns.append(
            DateColumn(name, positions[name], change, str(column_type), found, settings, reader, plan, proofs, offers)
        )
    return columns
