"""Rules that are given rather than judged: those that `fit` saved, and that a user may since have edited."""

import re
from typing import Any

import msgspec
from msgspec.structs import replace

from datenorm.errors import UsageError
from datenorm.model import load_model
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.judge.rules import (
    OPEN_CALENDAR,
    OPEN_ORIGIN,
    WRITTEN,
    CalendarRule,
    ColumnRules,
    ColumnType,
    OrderRule,
)
from datenorm.reading.judge.years.calendars import PRESENT
from datenorm.reading.options import CHOICES, Options
from datenorm.reading.origins import ORIGINS
from datenorm.reading.statuses import Reason, Status

_ORDERS = (*CHOICES["order"], "YDM", "DYM", "MYD", "YM", "MY", "YWD", "YD", "DM", "MD")
# The label of a family: a mark, perhaps after a leading year, or one of these phrases.
_FAMILY = re.compile(r"Y?([\W_]|\.\.\.?)|\d+ digits|name|month and two digits|no year( .)?")


def _check(key: str, values: Any, allowed: Any) -> None:
    for value in values:
        if value not in allowed:
            choices = f"{allowed[0]} to {allowed[-1]}" if isinstance(allowed, range) else ", ".join(allowed)
            raise UsageError(f"decided.{key} has {value!r}: use {choices}")


def _is_family(label: str) -> bool:
    """A word can part the fields too, as in `14 de 03 de 2021`."""
    return bool(_FAMILY.fullmatch(label) or load_model().lexicon.entries.get(label.removeprefix("Y")))


def _check_orders(rules: ColumnRules) -> None:
    for label, rule in rules.orders.items():
        if not _is_family(label):
            raise UsageError(f"decided.orders has {label!r}: use a separator such as '/', or 'Y-', '8 digits', 'name'")
        # If only `orders` is edited, 03/04 is read in that order and the cells that prove it are refused.
        if rule.orders in (("DMY",), ("MDY",)) and rule.alone and rule.orders[0] not in rule.alone:
            raise UsageError(f"decided.orders for {label!r} lacks {rule.orders[0]} in alone: add it, or state order")
    if rules.orders_by and not rules.order_by:
        raise UsageError('decided.orders_by needs its column: add order_by = "NAME"')


def _check_years(rules: ColumnRules) -> None:
    _check("short_years", (year for years in rules.short_years for year in years), range(1, 10_000))
    spans = {"short_years": rules.short_years, "numbers": [rule.years for rule in rules.numbers.values()]}
    for key, ranges in spans.items():
        if backwards := [list(years) for years in ranges if years[0] > years[1]]:
            raise UsageError(f"decided.{key} has {backwards[0]}: put the earlier year first")
    years: dict[int, int] = {}
    for year in (year for first, last in rules.short_years for year in range(first, last + 1)):
        if (other := years.setdefault(year % 100, year)) != year:
            raise UsageError(f"decided.short_years has both {other} and {year}: leave one year for {year % 100:02}")


def read_rules(table: dict[str, Any]) -> ColumnRules:
    """From the `decided` table of a configuration."""
    try:
        rules = msgspec.convert(table, ColumnRules, str_keys=True)
    except msgspec.ValidationError as error:
        raise UsageError(f"decided cannot be read ({error}): mend it, or fit the rules again") from None
    return _checked(rules)


def _checked(rules: ColumnRules) -> ColumnRules:
    doubts = [reason.label for reason in Reason if reason.status >= Status.AMBIGUOUS]
    calendar = rules.calendar
    calendars = filter(None, (calendar.long_years, calendar.short_years))
    _check("year", [rules.year], range(1900, 9000))
    _check("orders", (order for rule in rules.orders.values() for order in (*rule.orders, *rule.alone)), _ORDERS)
    _check("orders", (rule.doubt for rule in rules.orders.values()), doubts)
    _check("orders_by", filter(None, rules.orders_by.values()), CHOICES["order"])
    _check("calendar", calendars, (*CHOICES["calendar"], OPEN_CALENDAR))
    _check("calendar.doubted", calendar.doubted, tuple(PRESENT))
    _check("numbers", (rule.origin for rule in rules.numbers.values()), (*ORIGINS, WRITTEN, OPEN_ORIGIN))
    _check("numbers", (rule.unit for rule in rules.numbers.values()), range(10))
    _check("months", rules.months.values(), range(14))
    if rules.zone and "/" in rules.zone:
        Options(timezone=rules.zone)
    _check_orders(rules)
    _check_years(rules)
    _check("time_lengths", rules.time_lengths, range(3, 7))
    if reference := rules.reference:
        _check("reference.options", reference.options, [key for key in vars(Options()) if key != "reference_column"])
        Options(**reference.options)
        _checked(reference.decided)
    return rules


def split_rule(rule: OrderRule) -> OrderRule | None:
    """The rule by which each cell has its own proof's order, or its row's. None if day and month cannot swap."""
    if both := next((each for each in (("DMY", "MDY"), ("DM", "MD")) if set(each) & set(rule.orders)), None):
        orders, alone = (tuple(dict.fromkeys(both + each)) for each in (rule.orders, rule.alone))
        return OrderRule(orders, alone, Reason.MIXED_ORDERS.label)
    return None


def with_row_type(rules: ColumnRules, options: Options) -> ColumnRules:
    """With the type that a column of times or of zones gives it, and the zone that the former's header names."""
    if options.time_column and not rules.zone:
        rules = replace(rules, zone=read_header(options.time_column).zone)
    if options.time_column and rules.type in (None, ColumnType.DATE):
        rules = replace(rules, type=ColumnType.TIMESTAMP)
    zoned = rules.zone_under(options.timezone) or (options.timezone_column and not rules.names_its_zone)
    return replace(rules, type=ColumnType.TIMESTAMP_UTC) if zoned and rules.type is ColumnType.TIMESTAMP else rules


def overruled(rules: ColumnRules, options: Options) -> ColumnRules:
    """Drop the saved rules that stated options contradict. Not for `order`, which a plan checks before its rules."""
    if options.calendar:
        rules = replace(rules, calendar=CalendarRule(options.calendar, options.calendar))
    if options.century_start:
        rules = replace(rules, year_column=None)
    if options.order_by and options.order_by != rules.order_by:
        orders = {label: (label != "name" and split_rule(rule)) or rule for label, rule in rules.orders.items()}
        rules = replace(rules, orders=orders, order_by=options.order_by, orders_by={})
    if options.timezone_column is not None:
        rules = replace(rules, rival_zones=None)
    rules = with_row_type(rules, options)
    if options.numbers and any(rule.origin not in (WRITTEN, options.numbers) for rule in rules.numbers.values()):
        rules = replace(rules, numbers={n: rule for n, rule in rules.numbers.items() if rule.origin == WRITTEN})
    return rules
