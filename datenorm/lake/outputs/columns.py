"""A date column on its way out: its plan, its values and originals for each batch, and its part of the report."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import Facts
from datenorm.lake.discovery.normalised import raw_name
from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.outputs.tally import Tally
from datenorm.lake.settings.config import ColumnSettings
from datenorm.reading import ARROW_TYPES, Cells, Context, Plan, Reader, Status, alternatives, decide, merge_proofs
from datenorm.reading.containers import as_text
from datenorm.tables import Batch, Change
from datenorm.tables.buffers import flags, indices
from datenorm.tables.protocol import Replacement


@dataclass
class DateColumn:
    name: str
    change: Change
    kind: str
    found: str
    settings: ColumnSettings
    reader: Reader
    plan: Plan
    evidence: dict[str, Any]
    tally: Tally = field(default_factory=Tally)

    def replacement(self, batch: Batch, cells: Cells, *, typed: bool) -> Replacement:
        """The new values, and the rows whose original goes to `_raw`."""
        values = cells.typed(self.kind) if typed else cells.iso()
        if self.change.raw is None:
            return values, None
        keep = np.ones(len(cells), bool) if self.settings.raw == "all" else cells.drops(self.kind if typed else None)
        if any(outcome.status is not Status.OK for outcome in cells.outcomes):
            keep = keep | (cells.status != int(Status.OK))
        if any(outcome.status is Status.EMPTY for outcome in cells.outcomes):
            # `n/a` is kept and a blank is not.
            empty = np.flatnonzero(cells.status == int(Status.EMPTY))
            texts = as_text(batch.column(self.change.column).take(indices(empty)))
            keep[empty] = flags(pc.binary_length(pc.ascii_trim_whitespace(texts)).cast(pa.bool_()))
        return values, keep

    def _alternatives(self, text: str) -> list[dict[str, Any]]:
        found = alternatives(self.reader, text, self.settings.options, self.plan)
        return [each._asdict() | {"reason": each.reason.label} for each in found]

    def describe(self) -> dict[str, Any]:
        tallied = self.tally.describe(self._alternatives)
        return {
            **{"name": self.name, "index": self.change.column, "raw_column": self.change.raw, "type": self.kind},
            **{
                "found": self.found,
                "options": vars(self.settings.options),
                "max_unresolved": self.settings.max_unresolved,
            },
            **{"decisions": self.plan.describe(), "evidence": self.evidence},
            "over_limit": tallied["unresolved_share"] > self.settings.max_unresolved,
            **tallied,
        }


def plan_columns(scanner: Scanner, facts: Facts, decision: Decision, path: str) -> list[DateColumn]:
    places = {name: index for index, name in enumerate(facts.names) if name in decision.types}
    scanner.complete(places.values())
    proofs = {name: scanner.scan.evidence[index].proofs for name, index in places.items()}
    columns, taken = [], set(facts.names)
    for name, index in places.items():
        settings, kind = scanner.stated(index), decision.types[name]
        neighbours, lent = (
            merge_proofs(each for other, each in proofs.items() if other != name),
            decision.lent.get(name, {}),
        )
        plan = decide(
            scanner.scan.evidence[index], settings.options, Context(name, path, decision.year, neighbours, lent)
        )
        raw = None if settings.raw == "none" else raw_name(name, taken)
        taken.add(raw or name)
        found = (name in facts.findings and facts.findings[name].found) or "dataset"
        evidence = {"proofs": proofs[name], "neighbours": neighbours, "dataset": lent}
        change = Change(index, ARROW_TYPES[kind], raw)
        columns.append(DateColumn(name, change, kind, found, settings, scanner.readers.of(settings), plan, evidence))
    return columns
