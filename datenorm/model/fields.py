"""The questions that the network answers: which order, and where each field starts and ends."""

NO_DATE = "none"
# YWD is an ISO week date, whose week stands in the month's place; YD is a year and a day of that year.
ORDERS = (NO_DATE, "DMY", "MDY", "YMD", "YDM", "MY", "YM", "Y", "YWD", "YD")
DATE_FIELDS = ("year", "month", "day")
SHARED_FIELDS = ("weekday", "hour", "minute", "second", "fraction", "day_period", "zone", "era")
FIELDS = DATE_FIELDS + SHARED_FIELDS
EDGES = ("start", "end")

POINTERS = len(EDGES) * (len(SHARED_FIELDS) + len(DATE_FIELDS) * (len(ORDERS) - 1))


def pointer_of(order: str, field: str) -> int:
    """The network's output for the start of a field; the next one is for its end.

    Each order has its own year, month and day. The other fields are the same whatever the order.
    """
    if field in SHARED_FIELDS:
        return 2 * SHARED_FIELDS.index(field)
    return 2 * (len(SHARED_FIELDS) + len(DATE_FIELDS) * (ORDERS.index(order) - 1) + DATE_FIELDS.index(field))
