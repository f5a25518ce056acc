"""The two ends of a range. Each borrows from the other what it does not write, as in `3-5 May 2021`."""

from typing import NamedTuple

from datenorm.model.fields import DATE_FIELDS, LAST_FIELDS
from datenorm.model.tokens import Token
from datenorm.reading.shapes.checks import Spans, date_span, is_well_formed, order_of

_DASHES = frozenset(("-", "–", "—", "~", "〜", "→"))


class End(NamedTuple):
    own: Spans
    spans: Spans  # with those that it borrows

    def borrows(self, field: str) -> bool:
        return field in self.spans and field not in self.own


def is_range(spans: Spans) -> bool:
    return not spans.keys().isdisjoint(LAST_FIELDS)


def _with_borrowed(own: Spans, other: Spans) -> End:
    wanted = ["year", "era"]
    if "day" in own:
        wanted.append("month")
    if "month" in own and "month" in other:
        wanted.append("period")
    return End(own, {field: other[field] for field in wanted if field in other} | own)


def ends_of(spans: Spans) -> tuple[End, End]:
    first = {field: span for field, span in spans.items() if field not in LAST_FIELDS}
    last = {LAST_FIELDS[field]: span for field, span in spans.items() if field in LAST_FIELDS}
    return _with_borrowed(first, last), _with_borrowed(last, first)


def _roles(tokens: list[Token]) -> set[str]:
    return {sense.value for token in tokens if token.word for sense in token.word.senses.get("range", ())}


def _is_joined(tokens: list[Token], first: End, last: End) -> bool:
    """By a dash or a word such as `to`. `3 and 5 May` are two days, and `3/5 May` one of two."""
    start, stop = date_span(first.own), date_span(last.own)
    gap = tokens[start.stop : stop.start]
    marks, roles = "".join(token.name for token in gap if not token.word), _roles(gap)
    # ISO 8601 parts the ends with a slash, and its extension for archives with two dots.
    iso = order_of(first.own)[0] == "Y" and len(first.own["year"]) == 4 and (marks.strip("~?.") == "/")
    circas = {index for end in (first, last) for index in end.own.get("circa", ())}
    unread = {tokens[index].name for index in range(start.stop, stop.start) if index not in circas}
    if "?" in unread or ("~" in unread and not unread.isdisjoint("/-–")):
        return False  # one end is marked as approximate, and the mark was missed
    between = "and" in roles and not _roles(tokens[: start.start] + tokens[stop.stop :]).isdisjoint(
        ("between", "closing")
    )
    return bool(iso or between or ".." in marks or "to" in roles or _DASHES.intersection(marks))


def is_whole_range(tokens: list[Token], spans: Spans) -> bool:
    first, last = ends = ends_of(spans)
    if "hour" in spans or any(end.own.keys().isdisjoint(DATE_FIELDS) or "year" not in end.spans for end in ends):
        return False
    if any("day" in end.spans and "month" not in end.spans for end in ends):
        return False
    # `Feb 14-Dec 20` has no year.
    marked = any(
        len(year := end.spans["year"]) == 4 or tokens[year[0] - 1].name == "'" or tokens[year[0]].word for end in ends
    )
    if not (marked or all("day" in end.spans for end in ends)) or (len(first.spans["year"]) == 1 and not marked):
        return False
    return all(is_well_formed(tokens, end.spans) for end in ends) and _is_joined(tokens, first, last)
