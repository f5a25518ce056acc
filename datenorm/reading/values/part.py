"""The values of one group of cells, while they are being read."""

import functools
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from datenorm.reading.kernels.counting import Compacted, compact
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.compiled import Shape
from datenorm.reading.shapes.groups import Group
from datenorm.reading.statuses import FIRST_UNREAD, REASONS, Reason, Status

UNASSIGNED = 7
_PLAIN = int(Reason.SAME_DATE)  # `assume` overwrites only the reasons up to this one


class Outcome(NamedTuple):
    """What cells of one shape, reading and reason have in common."""

    status: Status
    reason: Reason
    confidence: float
    reading_id: int | None = None
    shape: str = ""
    order: str | None = None
    pattern: str = ""


class Part(Struct):
    """The values of one group. Those of cells that are not read mean nothing."""

    group: Group
    reasons: np.ndarray
    assignments: np.ndarray
    days: np.ndarray
    nanos: np.ndarray | None = None  # into the day, by the wall clock
    decimals: Any = 0  # of a second, as written
    offsets: np.ndarray | None = None  # minutes east of UTC
    probability: float = 1.0  # of what all the cells rest on, such as their century
    of_order: dict[Reason, float] = {}  # the probability of the order, by its reason
    grain: Any = 0  # of each value or of all, as its place in GRAINS
    last: tuple[np.ndarray, Grain] | None = None  # of a range's last end: its first day, and its grain

    @classmethod
    def of(cls, group: Group, reason: Reason, assignment: int = UNASSIGNED) -> Part:
        size = group.size
        return cls(
            group, np.full(size, reason, np.uint8), np.full(size, assignment, np.uint8), np.zeros(size, np.int32)
        )

    def copy(self) -> Part:
        return replace(self, reasons=self.reasons.copy())

    def _replace_reasons(self, where: Any, reason: Reason, below: int) -> None:
        if np.count_nonzero(where):
            chosen = (self.reasons < below) & where
            self.reasons += chosen.view(np.uint8) * (np.uint8(reason) - self.reasons)

    def refuse(self, where: Any, reason: Reason) -> None:
        """The first refusal of a cell stands."""
        self._replace_reasons(where, reason, FIRST_UNREAD)

    qualify = refuse  # a cell that is read in part may still be refused later

    def assume(self, where: Any, reason: Reason) -> None:
        self._replace_reasons(where, reason, _PLAIN + 1)

    def outcomes(self) -> tuple[list[Outcome], Compacted]:
        """The distinct outcomes, with each cell's place among them and their counts."""
        keys, shapes = self.reasons + self.assignments * np.uint16(64), self.group.shapes
        found = compact(keys if self.group.shape_ids is None else self.group.shape_ids * 512 + keys)
        used = found.distinct.tolist()
        return [_outcome(shapes[key >> 9], key >> 6 & 7, *self._judged(key & 63)) for key in used], found

    def _judged(self, code: int) -> tuple[Reason, float]:
        """A reason, and the probability that a value with it is right."""
        reason = REASONS[code]
        if code >= FIRST_UNREAD:
            return reason, 0.0
        # A partial cell has lost the reason of its order, so the least certain one stands in.
        otherwise = min(self.of_order.values(), default=1.0) if reason.status is Status.PARTIAL else 1.0
        return reason, round(self.probability * self.of_order.get(reason, otherwise), 4)


@functools.lru_cache(maxsize=1 << 14)
def _outcome(shape: Shape, assignment: int, reason: Reason, confidence: float) -> Outcome:
    if assignment == UNASSIGNED:
        return Outcome(reason.status, reason, confidence, None, shape.text, None, "number" * bool(shape.text))
    reading = shape.readings[assignment]
    described = (shape.reading_id(reading), shape.text, reading.order, shape.pattern(reading))
    return Outcome(reason.status, reason, confidence, *described)
