"""Count what became of a column's cells, batch by batch, in a space that does not grow with the rows."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.lake.rewriting.texts import CommonTexts, is_counted, quoted
from datenorm.reading import Cells, Outcome, Reason, Status
from datenorm.reading.containers import as_bytes
from datenorm.report.records import Cause, CauseExample, Example, Histogram, LayoutCount
from datenorm.tables.nesting import CellRows

LAYOUT_EXAMPLES, CAUSE_EXAMPLES = 3, 5
MOST_LAYOUTS, MOST_BINS = 12, 100
# A group with few distinct texts never gets all its examples, so only a few batches are searched for them.
_SEARCHES, _GROUPS_SEARCHED = 3, 200
TextsAt = Callable[[np.ndarray], pa.Array]  # the originals of some cells of a batch


class Counts(NamedTuple):
    """The cells of one batch, by outcome and by day. It can be made on any thread."""

    outcomes: np.ndarray
    first_day: int
    days: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> Counts:
        return cls(np.array(cells.counts), *cells.by_day())


def _groups_of(outcome: Outcome) -> list[tuple[Hashable, int]]:
    """The layout and the cause that a cell is an example of, with the number of examples that each wants."""
    layout = [(outcome.pattern, LAYOUT_EXAMPLES)] * (outcome.status <= Status.PARTIAL)
    return [*layout, *[(outcome.reason, CAUSE_EXAMPLES)] * (outcome.status not in (Status.OK, Status.EMPTY))]


class Tally:
    def __init__(self) -> None:
        self.outcomes: Counter[Outcome] = Counter()
        self.examples: defaultdict[Hashable, dict[str, Example]] = defaultdict(dict)  # by pattern or reason
        self._texts: defaultdict[Reason, CommonTexts] = defaultdict(CommonTexts)
        self._searches: Counter[Hashable] = Counter()
        self._first_day, self._days = 0, np.zeros(0, np.int64)

    def add(self, places: CellRows, cells: Cells, counts: Counts, texts_at: TextsAt) -> None:
        wanted: defaultdict[tuple[Hashable, int], list[int]] = defaultdict(list)
        for place, (outcome, count) in enumerate(zip(cells.outcomes, counts.outcomes.tolist(), strict=True)):
            if count:
                self.outcomes[outcome] += count
                for group, most in _groups_of(outcome):
                    room = len(self._searches) < _GROUPS_SEARCHED or not isinstance(group, str)
                    if room and self._searches[group] < _SEARCHES and len(self.examples[group]) < most:
                        wanted[group, most].append(place)
        for reason in {outcome.reason for outcome in cells.outcomes if is_counted(outcome.reason)}:
            member = np.array([outcome.reason is reason for outcome in cells.outcomes])
            if counts.outcomes[member].any():
                chosen = np.flatnonzero(member[cells.outcome])
                self._texts[reason].add(places, chosen, texts_at(chosen))
        if wanted:
            self._find_examples(places, cells, texts_at, wanted)
        self._add_days(counts.first_day, counts.days)

    def _find_examples(
        self, places: CellRows, cells: Cells, texts_at: TextsAt, wanted: dict[tuple[Hashable, int], list[int]]
    ) -> None:
        iso = cells.iso()
        for (group, most), outcomes in wanted.items():
            self._searches[group] += 1
            member = np.zeros(len(cells.outcomes), bool)
            member[outcomes] = True
            chosen = np.flatnonzero(member[cells.outcome])[: 10 * most]
            found = as_bytes(texts_at(chosen)).to_pylist()
            for cell, row, written in zip(chosen.tolist(), places.of(chosen).tolist(), found, strict=True):
                text = quoted(written)
                if len(self.examples[group]) < most and text not in self.examples[group]:
                    reading = cells.outcomes[cells.outcome[cell]].reading_id
                    self.examples[group][text] = Example(row, text, iso[cell].as_py(), reading)

    def _add_days(self, first: int, days: np.ndarray) -> None:
        if not len(self._days):
            self._first_day, self._days = first, days
        elif len(days):
            before, after = self._first_day - first, first + len(days) - self._first_day - len(self._days)
            if before > 0 or after > 0:
                self._first_day, self._days = (
                    min(first, self._first_day),
                    np.pad(self._days, (max(before, 0), max(after, 0))),
                )
            self._days[first - self._first_day :][: len(days)] += days

    def _counted(self, key: Callable[[Outcome], Any]) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for outcome, count in self.outcomes.items():
            counts[key(outcome)] += count
        return counts

    def _histogram(self, present: np.ndarray, days: np.ndarray) -> Histogram:
        """In the smallest unit that needs few enough bins. `present` indexes the counts of `days`."""
        if not len(days):
            return Histogram("day", [])
        months, years = days.astype("M8[M]").astype(int), days.astype("M8[Y]").astype(int) + 1970
        units = {
            "day": days.astype(int),
            "month": months,
            "year": years,
            "decade": years // 10,
            "century": years // 100,
        }
        unit, periods = next((unit, at) for unit, at in units.items() if at[-1] - at[0] < MOST_BINS)
        counts = np.bincount(periods - periods[0], self._days[present]).astype(int)
        labels = np.arange(periods[0], periods[-1] + 1) * {"decade": 10, "century": 100}.get(unit, 1)
        labels = labels.astype({"day": "M8[D]", "month": "M8[M]"}.get(unit, "int64"))
        return Histogram(unit, list(zip(labels.astype(str).tolist(), counts.tolist(), strict=True)))

    def _layout(self, pattern: str, count: int) -> LayoutCount:
        examples = list(self.examples[pattern].values())
        return LayoutCount(pattern, count, examples[0].reading_id if examples else None, examples)

    def _cause(self, reason: Reason, count: int, alternatives: Callable[[str], list[Any]]) -> Cause:
        examples = [
            CauseExample(
                each.row,
                each.text,
                each.iso,
                each.reading_id,
                alternatives(each.text) if place < 3 and reason.status.unresolved else [],
            )
            for place, each in enumerate(self.examples[reason].values())
        ]
        texts = self._texts[reason].describe()
        return Cause(reason.status.label, reason.label, reason.meaning, reason.remedy, count, examples, *texts)

    def describe(self, alternatives: Callable[[str], list[Any]]) -> dict[str, Any]:
        """The fields of the column's report that come from its cells."""
        statuses, reasons = self._counted(lambda outcome: outcome.status), self._counted(lambda outcome: outcome.reason)
        patterns = self._counted(lambda outcome: outcome.pattern if outcome.status <= Status.PARTIAL else None)
        del patterns[None]
        unresolved = sum(count for status, count in statuses.items() if status.unresolved)
        layouts = sorted(patterns.items(), key=lambda item: (-item[1], item[0]))[:MOST_LAYOUTS]
        causes = sorted(reasons.items(), key=lambda item: (not item[0].status.unresolved, -item[1], item[0]))
        present = np.flatnonzero(self._days)
        days = (present + self._first_day).astype("M8[D]")
        return {
            "counts": {status.label: statuses[status] for status in Status},
            "reasons": {reason.label: count for reason, count in sorted(reasons.items())},
            "unresolved": unresolved,
            "unresolved_share": unresolved / max(statuses.total() - statuses[Status.EMPTY], 1),
            "first": str(days[0]) if len(days) else None,
            "last": str(days[-1]) if len(days) else None,
            "histogram": self._histogram(present, days),
            "layout_count": len(patterns),
            "layouts": [self._layout(*each) for each in layouts],
            "causes": [
                self._cause(*each, alternatives) for each in causes if each[0].status not in (Status.OK, Status.EMPTY)
            ],
        }
