"""Find columns that a report can suggest for options such as `time_column`. Nothing here changes a value."""

import functools
from collections.abc import Iterator, Mapping

import pyarrow as pa
from msgspec import Struct

from datenorm.lake.discovery.companions import holds_zones, is_typed_date, reader_for
from datenorm.lake.discovery.rows import texts_of
from datenorm.lake.discovery.scan import Scanner
from datenorm.lake.settings.config import owners_of
from datenorm.reading import Context, Plan, Reason
from datenorm.reading.evidence.countries import marks_countries
from datenorm.reading.evidence.headers import Role, read_header
from datenorm.reading.evidence.rows import names_zones
from datenorm.reading.judge.rows import time_lengths
from datenorm.reading.judge.rules import ColumnType
from datenorm.reading.values.times import bare_digits, names_a_region, times_in
from datenorm.tables.nesting import is_beside

MOST_OFFERS = 3
Offers = dict[str, list[str]]  # columns, by the option that would name them


class Offerer(Struct, dict=True):
    """Makes the suggestions for one table, from the samples that discovery has taken."""

    scanner: Scanner
    dated: Mapping[str, str | None]  # its date columns, and the type of each

    def _sampled(self) -> Iterator[tuple[str, pa.Array]]:
        samples = self.scanner.scan.samples.items()
        return ((path, each.cells) for path, each in samples if len(each.cells) and path not in self.dated)

    @functools.cached_property
    def _typed(self) -> list[str]:
        return [path for path, each in self.scanner.table.types.items() if is_typed_date(each)]

    def _holds_times(self, path: str, cells: pa.Array) -> bool:
        """`time` may name a count of seconds too, so bare numbers need the four or six digits of a clock."""
        if not ((header := read_header(path)).clock or header.role is Role.TIME) or names_zones(path):
            return False
        numbers = set(bare_digits(cells).drop_null().to_pylist())
        lengths = time_lengths(numbers) if header.clock and max(map(len, numbers), default=0) in (4, 6) else ()
        return bool(times_in(cells, lengths, reader_for(self.scanner.readers)(None, {})).are_read.mean() > 0.5)

    @functools.cached_property
    def _times(self) -> list[str]:
        typed = [path for path, each in self.scanner.table.types.items() if pa.types.is_time(each)]
        return typed + [path for path, cells in self._sampled() if self._holds_times(path, cells)]

    @functools.cached_property
    def _zones(self) -> list[str]:
        return [
            path
            for path, cells in self._sampled()
            if names_zones(path) or any(map(names_a_region, texts_of(cells[:2])))
            if holds_zones(self.scanner, path, texts_of(cells))
        ]

    def _splitting(self, plan: Plan, context: Context) -> Iterator[str]:
        """Candidates for `order_by`: category columns, such as a country, with no value that has both DMY and MDY."""
        rules, rows = plan.rules.orders, context.rows
        assert rows
        families = {each.layout.family for each in plan.dated if each.layout.family.label in rules}
        for family in sorted(each for each in families if rules[each.label].doubt == Reason.MIXED_ORDERS.label):
            for path, values in rows.proofs_by_value(family).items():
                texts = rows.samples[path]
                splits = all(len(each) == 1 for each in values.values()) and len(values) > 1
                if splits and (marks_countries(path, texts) or 2 * len(set(texts)) <= len(texts)):
                    yield path

    def _references(self, plan: Plan) -> list[str]:
        """Candidates for `reference_column`, timestamps first. Empty unless some cell lacks a reference or a year."""
        reasons = {plan.choose(layout, orders, orders).reason for layout, orders in plan.classes}
        if reasons.isdisjoint((Reason.NO_REFERENCE, Reason.NO_YEAR)):
            return []
        kinds = {path: kind != ColumnType.DATE for path, kind in self.dated.items() if kind}
        kinds |= {path: pa.types.is_timestamp(self.scanner.table.types[path]) for path in self._typed}
        return sorted(kinds, key=lambda path: not kinds[path])

    def of(self, plan: Plan, context: Context) -> Offers:
        path, rules, found = context.header, plan.rules, {"reference_column": self._references(plan)}
        if path in self.dated and not context.decided:
            if not (plan.options.order or plan.options.order_by):
                found["order_by"] = [rules.order_by] if rules.order_by else list(self._splitting(plan, context))
            if rules.type is ColumnType.DATE and any(len(order) == 3 for each in plan.dated for order in each.orders):
                names = [*self.dated, *self._typed]
                found["time_column"] = [time for time in self._times if owners_of(time, names) == [path]]
            has_times = rules.type is ColumnType.TIMESTAMP or found.get("time_column") or rules.rival_zones
            if has_times and not rules.names_its_zone:
                found["timezone_column"] = [rules.rival_zones] if rules.rival_zones else self._zones
        table = self.scanner.table
        found = {
            key: [each for each in dict.fromkeys(names) if each != path and is_beside(table, path, each)][:MOST_OFFERS]
            for key, names in found.items()
            if getattr(plan.options, key) is None
        }
        return {key: names for key, names in found.items() if names}
