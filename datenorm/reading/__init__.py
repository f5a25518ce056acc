"""Read columns of dates: arrays in, arrays out.

A `Reader` turns cells into a chunk, `profile` a chunk into evidence, `decide` evidence into a plan, and `apply` a
chunk and the plan into cells.
"""

from datenorm.reading.alternatives import Alternative, alternatives
from datenorm.reading.apply import apply
from datenorm.reading.cells import Cells, Outcome
from datenorm.reading.column import Result, normalize_column
from datenorm.reading.evidence import Evidence, Proofs, merge_proofs, profile
from datenorm.reading.headers import names_a_date
from datenorm.reading.options import Options
from datenorm.reading.orders import Context
from datenorm.reading.plan import ARROW_TYPES, Plan, decide, widest
from datenorm.reading.reader import Chunk, Reader, shared_reader
from datenorm.reading.statuses import Reason, Status

__all__ = [
    "ARROW_TYPES",
    "Alternative",
    "Cells",
    "Chunk",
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
    "alternatives",
    "apply",
    "decide",
    "merge_proofs",
    "names_a_date",
    "normalize_column",
    "profile",
    "shared_reader",
    "widest",
]
