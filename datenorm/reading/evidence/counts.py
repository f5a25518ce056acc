"""Profile: turn a chunk into counts and samples that add up, so that how a column is cut never changes a result."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from datenorm.model.lexicon import Word
from datenorm.reading.evidence.samples import KEPT, Sample, first_distinct
from datenorm.reading.kernels.counting import count_pairs, first_places
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.groups import Group, Places
from datenorm.reading.shapes.layouts import Layout
from datenorm.reading.shapes.reader import Chunk
from datenorm.reading.statuses import Reason, Status

LAST_YEAR = 2800  # later years share one bin
DECISIVE = 3  # this many distinct values with a day over 12 settle the order without other evidence
_HEAD = 1 << 14  # cells of a group. Most classes have enough distinct dates among them
Orders = tuple[str, ...]
Proofs = dict[str, dict[str, int]]  # family, orders joined by spaces: the distinct values that fit just those orders


class CellClass(NamedTuple):
    """Cells that are counted together."""

    layout: Layout
    orders: Orders  # those that the cell's own fields allow

    @property
    def is_open(self) -> bool:
        """Whether the judge may need all its dates, and not only the first few."""
        return len(self.orders) > 1 and self.layout.family.form is not Form.YEAR_FIRST


class Evidence(Struct):
    cells: int = 0
    empty: int = 0
    classes: dict[CellClass, int] = {}
    years: dict[tuple[CellClass, str], np.ndarray] = {}  # a histogram for each year slot
    # The year, month and day under each assignment of the layout, then a bit for each day that the weekday can be.
    dates: dict[CellClass, Sample] = {}
    # Bare numbers by their length: the whole part, the decimals and their width; and a histogram of the leading digits.
    numbers: dict[int, Sample] = {}
    magnitudes: dict[int, np.ndarray] = {}
    with_decimals: dict[int, int] = {}
    words: dict[tuple[str, str], Word] = {}  # names, by their field and their key
    half_converted: int = 0  # a workbook's date cells that may be swapped: surely dates, and of no class

    def __add__(self, later: Evidence) -> Evidence:
        total = Evidence(self.cells + later.cells, self.empty + later.empty, words=self.words | later.words)
        total.half_converted = self.half_converted + later.half_converted
        for name in ("classes", "years", "magnitudes", "with_decimals"):
            merged = getattr(total, name)
            for key, value in (*getattr(self, name).items(), *getattr(later, name).items()):
                _add(merged, key, value)
        for name in ("dates", "numbers"):
            merged = getattr(total, name)
            merged |= getattr(self, name)
            for key, sample in getattr(later, name).items():
                sample = sample._replace(rows=sample.rows + self.cells)
                limit = None if name == "dates" and key.is_open else KEPT
                merged[key] = merged[key].followed_by(sample, limit) if key in merged else sample
        return total

    @property
    def filled(self) -> int:
        return self.cells - self.empty

    @property
    def dated(self) -> int:
        """The cells that could be dates."""
        return sum(self.classes.values()) + self.half_converted

    def votes(self, family: Family) -> Counter[Orders]:
        """How many distinct values of a family fit each set of orders, up to `KEPT`."""
        keys: dict[Orders, list[np.ndarray]] = {}
        for (layout, orders), sample in self.dates.items():
            if layout.family == family and orders and not layout.corrected:
                keys.setdefault(orders, []).append(sample.keys[:KEPT])
        return Counter({orders: min(_count_distinct(each), KEPT) for orders, each in keys.items()})

    @property
    def proofs(self) -> Proofs:
        """The order evidence that other columns and files may use. Bare numbers give none: they may not be dates."""
        families = {
            layout.family for layout, orders in self.classes if orders and not (layout.digits or layout.corrected)
        } - {Family()}
        return {
            family.label: {" ".join(orders): count for orders, count in sorted(self.votes(family).items())}
            for family in sorted(families)
        }


def merge_proofs(many: Iterable[Proofs]) -> Proofs:
    merged: Proofs = {}
    for proofs in many:
        for family, votes in proofs.items():
            for orders, count in votes.items():
                _add(merged.setdefault(family, {}), orders, count)
    return merged


def _count_distinct(keys: list[np.ndarray]) -> int:
    """The keys of each sample are distinct already."""
    return len(keys[0]) if len(keys) == 1 else len(set(np.concatenate(keys).tolist()))


def _add(table: dict, key: object, value: object) -> None:
    table[key] = table[key] + value if key in table else value


def leading_unit(digits: int) -> int:
    """What one step of the histogram of leading digits is worth, for numbers of this length."""
    return 10 ** max(digits - 3, 0)


def _count_years(evidence: Evidence, group: Group, filled: np.ndarray | None) -> dict[int, CellClass]:
    """Count the cells and years of each class. Returns the classes that occur, by their bits in `group.possible`."""
    layout, sets = group.layout, 1 << len(group.layout.assignments)
    classes = [CellClass(layout, layout.orders(bits)) for bits in range(sets)]
    counts = [group.count()]
    for slot, width in {each.year: each.year_width for each in layout.assignments}.items():
        bins = 100 if width == 2 else LAST_YEAR + 1
        histograms = count_pairs(group.possible, sets, group.slots[slot], bins, group.weights)
        counts = histograms.sum(axis=1).tolist()
        for bits in range(1, sets):
            if counts[bits]:
                evidence.years[classes[bits], slot] = histograms[bits].copy()
    if filled is not None:  # a placeholder fits no order
        counts[0] -= group.count(~filled)
    present = {bits: classes[bits] for bits, count in enumerate(counts) if count > 0}
    evidence.classes |= {each: counts[bits] for bits, each in present.items()}
    return present


def _first_dates(group: Group, bits: int, filled: np.ndarray | None, limit: int | None) -> np.ndarray:
    """The places of the first distinct dates among the cells that have these bits in `group.possible`."""

    def are_members(places: Places) -> np.ndarray:
        return (group.possible[places] == bits) & (True if filled is None else filled[places])

    if limit or group.size <= _HEAD:
        found = first_distinct(group.keys, are_members(slice(_HEAD)), min(group.size, _HEAD), limit)
        if len(found) == limit or group.size <= _HEAD:
            return found
    # Cells that fit no order are rare. All are kept, as a placeholder and an invalid date may have equal fields.
    places = group.without_repeats if bits else np.flatnonzero(group.possible == 0)
    places = places[are_members(places)]
    return places[first_places(group.keys(places))[:limit]]


def _sample_dates(chunk: Chunk, group: Group, bits: int, filled: np.ndarray | None, limit: int | None) -> Sample:
    places = _first_dates(group, bits, filled, limit)
    fields = [each for assignment in group.layout.assignments for each in group.fields(assignment, places)]
    weekdays = np.full(len(places), group.weekdays(places))
    return Sample(chunk.rows_of(group, places), group.keys(places), np.array([*fields, weekdays], np.int32).T)


def _sample_numbers(evidence: Evidence, chunk: Chunk, group: Group, filled: np.ndarray | None) -> None:
    digits, decimals = group.layout.digits, group.slots["decimals"]
    places = first_distinct(group.signed, filled, group.size, KEPT)
    if not len(places):
        return
    whole, widths = group.signed(places), np.broadcast_to(group.widths("decimals"), group.size)
    values = np.array([whole, decimals[places].astype(np.int64), widths[places]]).T
    sample = Sample(chunk.rows_of(group, places), whole, values)
    if digits in evidence.numbers:  # another layout of the same length
        both = Sample(*map(np.concatenate, zip(evidence.numbers[digits], sample, strict=True)))
        both = both.take(np.argsort(both.rows))
        sample = both.take(slice(0)).followed_by(both, KEPT)
    evidence.numbers[digits] = sample


def _count_numbers(evidence: Evidence, group: Group, filled: np.ndarray | None) -> None:
    if filled is not None and not filled.any():
        return
    digits, decimals = group.layout.digits, group.slots["decimals"]
    whole = group.signed() if group.has_negatives or digits > 8 else group.slots["whole"]  # a narrow type is quicker
    leading = group.histogram(whole // leading_unit(digits) + 1000, 2000)
    leading[1000] -= 0 if filled is None else group.count(~filled)
    _add(evidence.magnitudes, digits, leading)
    _add(evidence.with_decimals, digits, group.count(decimals != 0))


def is_decisive(votes: Counter[Orders]) -> bool:
    """Whether proof alone decides a family: every cell has a long year, and enough tell day from month."""
    return not any("YMD" in orders for orders in votes) and max(votes["DMY",], votes["MDY",]) >= DECISIVE


def count_classes(chunk: Chunk, sizes: Sequence[int]) -> list[Evidence]:
    """Only the cells of each class, which is enough to screen a column but not to judge it.

    The chunk holds the plain cells of several columns, one after another, so that they share the cost of each call.
    """
    found, owners = [Evidence(size) for size in sizes], np.arange(len(sizes)).repeat(sizes)
    for group in chunk.groups:
        layout, refusal = group.layout, group.layout.refusal
        placeholder = 1 << len(layout.assignments)  # past every value of `possible`
        kinds = owners[group.rows] * (placeholder + 1)
        if refusal is None:
            placeholders = group.placeholders()
            kinds += group.possible if placeholders is None else np.where(placeholders, placeholder, group.possible)
        for kind, cells in Counter(kinds.tolist()).items():
            owner, bits = divmod(kind, placeholder + 1)
            if bits == placeholder or (refusal and refusal.status is Status.EMPTY):
                found[owner].empty += cells
            elif refusal is None:
                found[owner].classes[CellClass(layout, layout.orders(bits))] = cells
            elif refusal is Reason.HALF_CONVERTED:
                found[owner].half_converted += cells
    return found


def profile(chunk: Chunk) -> Evidence:
    evidence, cut_short = Evidence(), []
    for group in chunk.groups:
        evidence.cells += group.count()
        if (refusal := group.layout.refusal) is not None:
            evidence.empty += group.count() * (refusal.status is Status.EMPTY)
            evidence.half_converted += group.count() * (refusal is Reason.HALF_CONVERTED)
            continue
        filled = None if (placeholders := group.placeholders()) is None else ~placeholders
        evidence.empty += 0 if placeholders is None else group.count(placeholders)
        layout, classes = group.layout, _count_years(evidence, group, filled)
        if layout.digits:
            _count_numbers(evidence, group, filled)
        for bits, cell_class in classes.items() if layout.assignments else ():
            evidence.dates[cell_class] = _sample_dates(chunk, group, bits, filled, KEPT)
            if cell_class.is_open and len(evidence.dates[cell_class].rows) == KEPT:
                cut_short.append((cell_class, group, bits, filled))
        if layout.digits:
            _sample_numbers(evidence, chunk, group, filled)
        for word, name in {(w, name) for shape in group.shapes for name, w in shape.words.items()}:
            if layout.named_month and name in ("month", "weekday"):
                evidence.words[name, word.key] = word
    for cell_class, group, bits, filled in cut_short:
        if not is_decisive(evidence.votes(group.layout.family)):
            evidence.dates[cell_class] = _sample_dates(chunk, group, bits, filled, None)
    return evidence
