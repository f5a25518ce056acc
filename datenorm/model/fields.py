"""The questions that the network answers: which order, and where each field starts and ends.

A later format of model only appends to them, so an earlier model's outputs are a prefix of today's.
"""

NO_DATE, RELATIVE, RANGE = "none", "relative", "range"
# YWD is an ISO week date, whose week stands in the month's place; YD is a year and a day of that year.
# With a `period` such as `Q`, the month's place holds the number of a quarter, a half or a week.
ORDERS = (NO_DATE, "DMY", "MDY", "YMD", "YDM", "MY", "YM", "Y", "YWD", "YD", "DM", "MD", RELATIVE, RANGE)
DATE_FIELDS = ("year", "month", "day")
_FIRST_SHARED = ("weekday", "hour", "minute", "second", "fraction", "day_period", "zone", "era")
# Each end of a range has these. Those of its last end, by the names that they have there.
LAST_FIELDS = {f"last_{field}": field for field in (*DATE_FIELDS, "weekday", "period", "circa")}
_LATER_SHARED = ("period", "circa", "count", "unit", *LAST_FIELDS)
USUAL_FIELDS = DATE_FIELDS + _FIRST_SHARED
FIELDS = USUAL_FIELDS + _LATER_SHARED
EDGES = ("start", "end")

_OUTPUTS = (*_FIRST_SHARED, *((order, field) for order in ORDERS[1:] for field in DATE_FIELDS), *_LATER_SHARED)
POINTERS = len(EDGES) * len(_OUTPUTS)


def pointer_of(order: str, field: str) -> int:
    """The network's output for the start of a field; the next one is for its end.

    Each order has its own year, month and day. The other fields are the same whatever the order.
    """
    return len(EDGES) * _OUTPUTS.index((order, field) if field in DATE_FIELDS else field)
