"""From the network's answer to the readings of a shape that stand."""

from collections.abc import Iterator
from typing import NamedTuple

from datenorm.model.fields import (
    DATE_FIELDS,
    FIELDS,
    LAST_FIELDS,
    NO_DATE,
    ORDERS,
    RANGE,
    RELATIVE,
    USUAL_FIELDS,
    pointer_of,
)
from datenorm.model.lexicon import COMMON, RARE
from datenorm.model.pointer import Answers
from datenorm.model.tokens import Token
from datenorm.reading.shapes.checks import (
    Leftover,
    Spans,
    are_digits,
    date_span,
    fits,
    is_idle,
    is_something_else,
    leftovers,
    means,
    order_of,
    overlap,
    senses_of,
)
from datenorm.reading.shapes.ranges import End, ends_of, is_range, is_whole_range
from datenorm.reading.shapes.zones import with_whole_zone, with_windows_zone, zone_of

LIKELY = 0.01  # an order less probable than this is not proposed
SURE = 0.5  # the confidence below which the network's answer is not used
_POINTERS = {order: {field: pointer_of(order, field) for field in FIELDS} for order in ORDERS if order != NO_DATE}
_SHORT_RIVALS = {"MY": "MD", "MD": "MY", "YM": "DM", "DM": "YM"}
_FIELD_OF = {field[0].upper(): field for field in DATE_FIELDS}


class Reading(NamedTuple):
    order: str
    spans: Spans
    pointers: dict[str, int]  # the network's outputs that the spans came from
    probability: float  # of this order, from the shape alone
    confidence: float  # that this is a date, with its fields in these places


def proposals(answers: Answers) -> Iterator[list[Reading]]:
    """For each input, the readings that the network proposes, likeliest first."""
    pointed, weights = answers.attention.argmax(axis=-1).tolist(), answers.attention.max(axis=-1).tolist()
    for probabilities, at, weight in zip(answers.orders.tolist(), pointed, weights, strict=True):
        dated, found = 1 - probabilities[0], []
        for order, probability in zip(ORDERS[1:], probabilities[1:], strict=False):
            if probability >= LIKELY and dated >= SURE:
                pointers = {field: p for field, p in _POINTERS[order].items() if p < len(at)}
                spans = {field: range(at[p], (at[p + 1] or at[p]) + 1) for field, p in pointers.items() if at[p]}
                # Where a zone's name ends is for the checks to settle.
                ends = (weight[p + 1] for field, p in pointers.items() if field != "zone")
                confidence = dated * min(*(weight[p] for p in pointers.values()), *ends)
                if confidence >= SURE and all(spans.values()):
                    # The rarer fields would only swell the stored attention where they are absent.
                    pointers = {field: p for field, p in pointers.items() if field in spans or field in USUAL_FIELDS}
                    found.append(Reading(order, spans, pointers, probability, confidence))
        yield sorted(found, key=lambda reading: -reading.probability)


def is_compact(tokens: list[Token], spans: Spans) -> bool:
    """Whether the date is cut out of one run of digits."""
    date = date_span(spans)
    return "year" in spans and len(date) > len(spans["year"]) and are_digits(tokens, date)


def is_labelled(tokens: list[Token], spans: Spans) -> bool:
    """Whether words among the fields, such as `年` or `th`, say which is which."""
    return any(tokens[index].word for index in set(date_span(spans)).difference(*spans.values()))


def _moved(reading: Reading, order: str, source: dict[str, str]) -> Reading:
    """With each field of `source` read from the place of another."""
    spans = {field: span for field, span in reading.spans.items() if field not in source.values()}
    spans |= {field: reading.spans[role] for field, role in source.items()}
    pointers = reading.pointers | {field: reading.pointers[role] for field, role in source.items()}
    return Reading(order, spans, pointers, 0.0, reading.confidence)


def _short_rivals(tokens: list[Token], reading: Reading) -> Iterator[Reading]:
    """Of two fields: `03/04 10:00` has either order, and the number in `Mar 14` is a day or a year."""
    spans = reading.spans
    if not tokens[spans["month"][0]].word:
        if "day" in spans and not tokens[spans["day"][0]].word:
            yield _moved(reading, reading.order[::-1], {"day": "month", "month": "day"})
        return
    role, other = ("day", "year") if "day" in spans else ("year", "day")
    number = spans[role]
    marked = tokens[number[0] - 1].name == "'" or any(
        token.word for token in tokens[number.stop :][:1] if not means(token, "month")
    )
    if len(spans) == 2 and len(number) == 2 and not marked and means(tokens[spans["month"][0]], "month"):
        yield _moved(reading, _SHORT_RIVALS[reading.order], {other: role})


def _rivals(tokens: list[Token], reading: Reading) -> Iterator[Reading]:
    """The same three fields in each other order that they could be written in.

    The network knows which order is usual for a shape. That is no evidence, so every possible one is weighed.
    """
    spans = reading.spans
    if reading.order in _SHORT_RIVALS and not is_labelled(tokens, spans):
        yield from _short_rivals(tokens, reading)
    if reading.order not in ("DMY", "MDY", "YMD", "YDM") or is_labelled(tokens, spans):
        return
    roles = [_FIELD_OF[letter] for letter in reading.order]
    year = spans["year"]
    after = tokens[year.stop] if year.stop < len(tokens) else tokens[0]
    marked = "era" in spans or tokens[year[0] - 1].name == "'" or means(after, "year_unit") or len(year) > 2
    for order in ("DMY", "MDY", "YMD", "YDM"):
        source = dict(zip((_FIELD_OF[letter] for letter in order), roles, strict=True))
        moved = [role for field, role in source.items() if field != role]
        if not moved or any(tokens[spans[role][0]].word for role in moved) or ("year" in moved and marked):
            continue
        if order == "YDM" and (len(year) < 4 or is_compact(tokens, spans)):
            continue
        if fits(tokens, order, (rival := _moved(reading, order, source)).spans):
            yield rival


def _end_readings(tokens: list[Token], end: End, other: End, whole: Reading) -> dict[str, Reading]:
    """One end's own fields in each order that they could be written in."""
    own, written = whole._replace(order=order_of(end.own), spans=end.own), order_of(end.own)
    if len(written) == 3 and not other.borrows("month"):
        found = {each.order: each for each in (own, *_rivals(tokens, own))}
        return {
            order: each
            for order, each in found.items()
            if not other.borrows("year") or order.index("Y") == written.index("Y")
        }
    if written in ("DM", "MD") and order_of(other.own)[0] != "Y" and not other.borrows("month"):
        return {each.order + "Y": each for each in (own, *_rivals(tokens, own)) if "day" in each.spans}
    return {written: own}


def _range_readings(tokens: list[Token], reading: Reading) -> Iterator[Reading]:
    """Both ends have one order. Where only one of them leaves it open, that one names it."""
    first, last = ends_of(reading.spans)
    of_last = {LAST_FIELDS[field]: pointer for field, pointer in reading.pointers.items() if field in LAST_FIELDS}
    firsts = _end_readings(tokens, first, last, reading)
    lasts = _end_readings(tokens, last, first, reading._replace(pointers=of_last))
    orders = (
        [order for order in firsts if order in lasts] if len(firsts) > 1 < len(lasts) else max(firsts, lasts, key=len)
    )
    for order in orders:
        ours, theirs = (each.get(order) or next(iter(each.values())) for each in (firsts, lasts))
        spans = ours.spans | {f"last_{field}": span for field, span in theirs.spans.items()}
        pointers = ours.pointers | {f"last_{field}": pointer for field, pointer in theirs.pointers.items()}
        if len(orders) == 1:
            order = {1: "Y", 2: "YM", 3: "YMD"}[len(order_of(first.spans))]
        yield reading._replace(order=order, spans=spans, pointers=pointers)


def _without_fillers(tokens: list[Token], reading: Reading) -> Reading:
    """The network may take a filler for a name. `as` is hardly a weekday, and a unit of time is no day period."""
    # `10:00 (approx)` is a remark on the time.
    spans = {field: span for field, span in reading.spans.items() if field != "circa" or "hour" not in reading.spans}
    for field, rank in (("weekday", COMMON), ("day_period", RARE)):
        if (
            len(span := spans.get(field, range(0))) == 1
            and is_idle(tokens[span[0]])
            and not means(tokens[span[0]], field, rank)
        ):
            del spans[field]
    return reading._replace(spans=spans)


def _as_decade(tokens: list[Token], reading: Reading) -> Reading:
    """The network may take a rare word for a decade, such as `er Jahre`, for one that names a half."""
    month = reading.spans.get("month", range(0))
    if len(month) != 1 or {sense.value for sense in senses_of(tokens[month[0]], "period")} != {"decade"}:
        return reading
    moved = _moved(reading, "Y", {"period": "month"})
    return moved._replace(probability=reading.probability) if len(reading.order) == 2 else reading


def _fits(tokens: list[Token], reading: Reading) -> bool:
    spans = reading.spans
    if reading.order == RANGE:
        return is_range(spans) and not overlap(spans) and is_whole_range(tokens, spans)
    return fits(tokens, reading.order, spans) and ("zone" not in spans or zone_of(tokens, spans) is not None)


def standing(tokens: list[Token], proposed: list[Reading]) -> tuple[list[Reading], Leftover]:
    """The readings that pass the checks, with their rivals; and what they drop."""
    found: dict[str, Reading] = {}
    drops = Leftover.NOTHING
    proposed = [_as_decade(tokens, _without_fillers(tokens, reading)) for reading in proposed]
    for reading in proposed:
        spans = with_windows_zone(tokens, with_whole_zone(tokens, reading.spans))
        reading = reading._replace(spans=spans)
        if (
            reading.order in found
            or (found and reading.order in (RANGE, RELATIVE))
            or not _fits(tokens, reading)
            or is_something_else(tokens, spans)
        ):
            continue
        if (dropped := leftovers(tokens, spans)) is Leftover.UNEXPLAINED:
            continue
        if reading.order in (RANGE, RELATIVE):
            readings = list(_range_readings(tokens, reading)) if reading.order == RANGE else [reading]
            return (readings if reading.probability >= SURE else []), dropped
        drops = dropped
        found = {other.order: other for other in (*_rivals(tokens, reading), reading)} | found
        if not is_compact(tokens, spans):  # only a run of digits can be cut in other places
            break
    probabilities = {order: sum(each.probability for each in proposed if each.order == order) for order in found}
    if sum(probabilities.values()) < SURE:
        return [], drops
    return [found[o]._replace(probability=probabilities[o]) for o in ORDERS if o in found], drops
