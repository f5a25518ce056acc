"""Typed wrappers, as MongoDB and DynamoDB export values. ISO text, a null or a `_raw` key would make one invalid."""

from collections import defaultdict
from collections.abc import Mapping

from datenorm.tables.nesting import Route

_MONGODB = {"$date", "$timestamp", "$numberLong", "$numberInt", "$numberDouble", "$numberDecimal", "$oid", "$uuid"}
_MONGODB |= {"$binary", "$regularExpression", "$regex", "$symbol", "$code", "$dbPointer"}
_DYNAMODB = {"S", "N", "B", "SS", "NS", "BS", "M", "L", "NULL", "BOOL"}
_DYNAMODB_VALUES = {"S", "N", "SS", "NS"}


def wrapped(routes: Mapping[str, Route]) -> set[str]:
    """The paths of the fields inside a typed wrapper, such as `{"$date": ...}` or `{"S": ...}`."""
    keys = defaultdict(set)
    for route in routes.values():
        keys[route[:-1]].add(route[-1])
    typed = {(*holder, key) for holder in keys if holder and keys[holder] <= _DYNAMODB for key in _DYNAMODB_VALUES}
    return {
        path
        for path, route in routes.items()
        if not _MONGODB.isdisjoint(route) or route in typed or route[:-1] in typed
    }
