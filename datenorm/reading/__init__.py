"""Read columns of dates: arrays in, arrays out.

A `Reader` turns cells into a chunk, `profile` a chunk into evidence, `decide` evidence into a plan, and `apply` a
chunk and the plan into cells. It may import `model`, and opens no data files.
"""

from datenorm.reading.alternatives import Alternative, alternatives
from datenorm.reading.column import Result, normalize_column
from datenorm.reading.evidence.counts import Evidence, Proofs, merge_proofs, profile
from datenorm.reading.evidence.headers import names_a_date
from datenorm.reading.judge.decide import decide
from datenorm.reading.judge.discovery import is_promising, proven_orders, qualify
from datenorm.reading.judge.facts import Context
from datenorm.reading.judge.odds import Verdict
from datenorm.reading.judge.orders.proof import conclusions
from datenorm.reading.judge.plan import ARROW_TYPES, Plan, widest
from datenorm.reading.judge.rules import ColumnRules
from datenorm.reading.options import Options
from datenorm.reading.shapes.reader import Chunk, Reader, shared_reader
from datenorm.reading.statuses import Reason, Status
from datenorm.reading.values.apply import apply
from datenorm.reading.values.cells import Cells
from datenorm.reading.values.part import Outcome

__all__ = [
    "ARROW_TYPES",
    "Alternative",
    "Cells",
    "Chunk",
    "ColumnRules",
    "Context",
    "Evidence",
    "Options",
    "Outcome",
    "Plan",
    "Proofs",
    "Reader",
    "Reason",
    "Result",
    "Status",
    "Verdict",
    "alternatives",
    "apply",
    "conclusions",
    "decide",
    "is_promising",
    "merge_proofs",
    "names_a_date",
    "normalize_column",
    "profile",
    "proven_orders",
    "qualify",
    "shared_reader",
    "widest",
]
