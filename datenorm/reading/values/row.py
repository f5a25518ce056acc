"""What a plan's other columns, and its reference, say of each cell."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading.containers import as_text
from datenorm.reading.evidence.rows import years_in
from datenorm.reading.judge.plan import Plan
from datenorm.reading.shapes.groups import Group
from datenorm.reading.values.relative import References

ROW_ORDERS = ("", "DMY", "MDY", "YMD")


class Row(NamedTuple):
    years: np.ndarray | None = None
    orders: np.ndarray | None = None  # places in ROW_ORDERS
    reference: References | None = None

    def of(self, group: Group) -> "Row":
        years, orders = (None if each is None else each[group.rows] for each in self[:2])
        return Row(years, orders, self.reference and self.reference.take(group.rows))


def row_of(plan: Plan, beside: Mapping[str, pa.Array]) -> Row:
    rules, moment = plan.rules, plan.options.reference_moment
    row = Row(reference=References.at(moment) if moment else None)
    if rules.year_column and rules.year_column in beside:
        row = row._replace(years=years_in(beside[rules.year_column]))
    if rules.order_by and rules.order_by in beside:
        values = pc.utf8_trim_whitespace(as_text(beside[rules.order_by]))
        places = pc.index_in(values, pa.array(list(rules.orders_by), values.type)).fill_null(-1).to_numpy()
        orders = (*rules.orders_by.values(), rules.orders_by.get("*", ""))
        row = row._replace(orders=np.array(list(map(ROW_ORDERS.index, orders)), np.uint16)[places])
    return row
