"""From the network's answer to the readings of a shape that stand."""

from collections.abc import Iterator
from typing import NamedTuple

from datenorm.model.fields import DATE_FIELDS, FIELDS, NO_DATE, ORDERS, pointer_of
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
)
from datenorm.reading.shapes.zones import with_windows_zone, zone_of

LIKELY = 0.01  # an order less probable than this is not proposed
SURE = 0.5  # the confidence below which the network's answer is not used
_POINTERS = {order: {field: pointer_of(order, field) for field in FIELDS} for order in ORDERS if order != NO_DATE}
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
        for order, probability in zip(ORDERS[1:], probabilities[1:], strict=True):
            if probability >= LIKELY and dated >= SURE:
                pointers = _POINTERS[order]
                spans = {field: range(at[p], at[p + 1] + 1) for field, p in pointers.items() if at[p]}
                confidence = dated * min(min(weight[p], weight[p + 1]) for p in pointers.values())
                if confidence >= SURE and all(spans.values()):
                    found.append(Reading(order, spans, pointers, probability, confidence))
        yield sorted(found, key=lambda reading: -reading.probability)


def is_compact(tokens: list[Token], spans: Spans) -> bool:
    """Whether the date is cut out of one run of digits."""
    date = date_span(spans)
    return len(date) > len(spans["year"]) and are_digits(tokens, date)


def is_labelled(tokens: list[Token], spans: Spans) -> bool:
    """Whether words among the fields, such as `年` or `th`, say which is which."""
    return any(tokens[index].word for index in set(date_span(spans)).difference(*spans.values()))


def _rivals(tokens: list[Token], reading: Reading) -> Iterator[Reading]:
    """The same three fields in each other order that they could be written in.

    The network knows which order is usual for a shape. That is no evidence, so every possible one is weighed.
    """
    spans = reading.spans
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
        rival = spans | {field: spans[role] for field, role in source.items()}
        if fits(tokens, order, rival):
            pointers = reading.pointers | {field: reading.pointers[role] for field, role in source.items()}
            yield Reading(order, rival, pointers, 0.0, reading.confidence)


def _without_fillers(tokens: list[Token], reading: Reading) -> Reading:
    """The network may take a filler for a name. `as` is hardly a weekday, and a unit of time is no day period."""
    spans = dict(reading.spans)
    for field, rank in (("weekday", COMMON), ("day_period", RARE)):
        if (
            len(span := spans.get(field, range(0))) == 1
            and is_idle(tokens[span[0]])
            and not means(tokens[span[0]], field, rank)
        ):
            del spans[field]
    return reading._replace(spans=spans)


def standing(tokens: list[Token], proposed: list[Reading]) -> tuple[list[Reading], bool]:
    """The readings that pass the checks, with their rivals; and whether they drop an aside."""
    found: dict[str, Reading] = {}
    drops = False
    for reading in (_without_fillers(tokens, reading) for reading in proposed):
        spans = with_windows_zone(tokens, reading.spans)
        reading = reading._replace(spans=spans)
        if reading.order in found or not fits(tokens, reading.order, spans) or is_something_else(tokens, spans):
            continue
        dropped = leftovers(tokens, spans)
        if dropped is Leftover.UNEXPLAINED or ("zone" in spans and not zone_of(tokens, spans)):
            continue
        drops = dropped is Leftover.ASIDE
        found = {other.order: other for other in (*_rivals(tokens, reading), reading)} | found
        if not is_compact(tokens, spans):  # only a run of digits can be cut in other places
            break
    probabilities = {reading.order: reading.probability for reading in proposed}
    if sum(probabilities.get(order, 0) for order in found) < SURE:
        return [], False
    return [found[o]._replace(probability=probabilities.get(o, 0.0)) for o in ORDERS if o in found], drops
