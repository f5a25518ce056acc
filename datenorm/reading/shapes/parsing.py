"""From the readings of a shape to its layout and the tokens of each of its slots."""

import functools

from datenorm.model.fields import DATE_FIELDS, RELATIVE
from datenorm.model.tokens import Token, could_be_zone
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.checks import Leftover, Spans, means, number_spans, order_of, unread
from datenorm.reading.shapes.family import Family, Form
from datenorm.reading.shapes.layouts import (
    CLOCK_FIELDS,
    LEAP_YEAR,
    NO_YEAR,
    FieldAssignment,
    Layout,
    Lookalike,
    ParsedShape,
)
from datenorm.reading.shapes.likeness import family_of, lookalike_of, open_grains, phrase_lookalike
from datenorm.reading.shapes.phrases import period_of, steps_of
from datenorm.reading.shapes.ranges import ends_of, is_range
from datenorm.reading.shapes.readings import Reading, standing
from datenorm.reading.shapes.zones import zone_of
from datenorm.reading.statuses import Reason

_OFFSET_SLOTS = ("offset hours", "offset minutes", "hours again", "minutes again")
Sources = dict[str, range | int]  # by slot: its tokens, or its number


def traits_of(tokens: list[Token]) -> tuple[object, ...]:
    """What the checks see of the tokens beyond what the network does. Shapes alike in both parse alike."""
    return tuple([_trait(token) for token in tokens if token.text != "0"])


@functools.lru_cache(maxsize=1 << 16)
def _trait(token: Token) -> object:
    if token.word and token.word.is_name:
        return min(len(token.text), 4), token.text.isascii(), could_be_zone(token)
    return token.text


def _assignment(tokens: list[Token], order: str, spans: Spans, slots: dict[range, str]) -> FieldAssignment:
    """`slots` gains a name for each place that it lacks."""
    year, month, day = (
        slots.setdefault(spans[name], f"date {len(slots)}") if name in spans else None for name in DATE_FIELDS
    )
    if year is None:
        return FieldAssignment(order, NO_YEAR, month, day, 4)
    word = tokens[spans["year"][0]].word
    width = len(word.senses["number"][0].value) if word else len(spans["year"])
    return FieldAssignment(order, year, month, day, max(width, 2))


def _clock(tokens: list[Token], readings: list[Reading], spans: Spans, drops: bool) -> tuple[ParsedShape, Sources]:
    """Parse all but the year, month and day: the time, the zone and the names."""
    zone = zone_of(tokens, spans) if "zone" in spans and "hour" in spans else None
    sources: Sources = {name: spans[name][:9] for name in CLOCK_FIELDS if name in spans}
    sources |= dict(zip(_OFFSET_SLOTS, zone.offsets if zone else (), strict=False))
    words = {
        name: span[0]
        for name, span in spans.items()
        if name in ("month", "weekday", "day_period", "era") and len(span) == 1 and means(tokens[span[0]], name)
    }
    if "month" in words and (means(tokens[words["month"]], "roman") or "period" in spans):
        del words["month"]  # `V` and `X` are Roman months before they are anyone's abbreviation
    western_circa = "circa" in spans and all(token.text.isascii() for token in tokens if token.word)  # `c. 1420`
    layout = Layout(
        named_month="month" in words,
        weekday="weekday" in words,
        clock="hour" in spans,
        zone=zone.form if zone else None,
        drops=drops or ("zone" in spans and not zone) or len(spans.get("fraction", ())) > 9,
        circa="circa" in spans,
        calendar="gregorian" if western_circa else None,
    )
    return ParsedShape(layout, readings, [], words, zone.sign if zone else 1, zone.name if zone else None), sources


def _changed(parsed: ParsedShape, sources: Sources | None = None, **layout: object) -> ParsedShape:
    parsed = parsed._replace(layout=parsed.layout._replace(**layout))  # type: ignore[arg-type]
    if sources is None:
        return parsed
    return parsed._replace(layout=parsed.layout._replace(slots=tuple(sources)), sources=list(sources.values()))


def _dated(
    tokens: list[Token], readings: list[Reading], drops: bool, language: str | None, slots: dict[range, str]
) -> tuple[ParsedShape, Sources] | None:
    """One date, or one end of a range. None if its words name no period."""
    spans = readings[0].spans
    parsed, clock = _clock(tokens, readings, spans, drops)
    assignments = tuple(_assignment(tokens, each.order, each.spans, slots) for each in readings)
    sources: Sources = {name: span for span, name in slots.items()}
    if any(each.year == NO_YEAR for each in assignments):
        sources[NO_YEAR] = LEAP_YEAR
    sources |= clock
    month = tokens[spans["month"][0]] if "month" in spans else tokens[0]
    names_a_period = month.word and not any(means(month, kind) for kind in ("month", "roman", "number"))  # `上半年`
    if "period" not in spans and not names_a_period:
        return _changed(parsed, assignments=assignments), sources
    if "day" in spans or not (period := period_of(tokens, spans, language)):
        return None
    if period[1]:
        sources[str(assignments[0].month)] = period[1]
    return _changed(parsed, assignments=assignments[:1], grains=period[0]), sources


def _single(
    tokens: list[Token], readings: list[Reading], drops: bool, language: str | None, number: Sources
) -> ParsedShape | Reason:
    if not (found := _dated(tokens, readings, drops, language, {})):
        return Reason.LEFTOVER
    (parsed, sources), (order, spans, *_) = found, readings[0]
    if grains := parsed.layout.grains:
        if drops:  # such as `(FY)`
            return Reason.LEFTOVER
        word = tokens[spans["period"][0]].name if "period" in spans else ""
        # Cells with the same word share a family, so that `S10` shows `S1` to be a week and not a half.
        family = Family(Form.PERIOD, word) if len(grains) > 1 or (word and Grain.WEEK in grains) else Family()
        return _changed(parsed, sources, family=family, lookalike=phrase_lookalike(tokens, spans))
    family = family_of(tokens, order, spans)
    grains = open_grains(tokens, next((each for each in readings if each.order == "YM"), readings[0]))
    lookalike = lookalike_of(tokens, readings[0], family)
    if "circa" in spans and (lookalike or order == "Y"):
        lookalike = phrase_lookalike(tokens, spans)
    if grains and family == Family():
        family = Family(Form.NUMBERED, "/" * (Grain.YEARS in grains and tokens[spans["year"].stop].name == "/"))
    return _changed(parsed, number | sources, family=family, lookalike=lookalike, grains=grains)


def _range(tokens: list[Token], readings: list[Reading], drops: bool, language: str | None) -> ParsedShape | Reason:
    slots: dict[range, str] = {}
    both, sources, ends = list(zip(*(ends_of(each.spans) for each in readings), strict=True)), Sources(), []
    for each in both:
        own = [reading._replace(spans=end.spans) for reading, end in zip(readings, each, strict=True)]
        if not (found := _dated(tokens, own, drops, language, slots)):
            return Reason.LEFTOVER
        sources = found[1] | sources | {name: at for name, at in found[1].items() if isinstance(at, int)}
        ends.append(_changed(found[0]._replace(readings=readings), borrows_year=each[0].borrows("year")))
    # The end that leaves the order open says which cells of the column can settle it.
    open_ends = [each[0].own for each in both if len({tuple(end.own.items()) for end in each}) > 1]
    fullest = max(open_ends, key=len, default=None)
    family = family_of(tokens, order_of(fullest), fullest) if fullest else Family()
    last = _changed(ends[1], sources)
    lookalike = phrase_lookalike(tokens, both[0][0].spans | both[1][0].spans)
    return _changed(ends[0]._replace(last=last), sources, family=family, lookalike=lookalike, last=last.layout)


def _relative(tokens: list[Token], reading: Reading, drops: bool, language: str | None) -> ParsedShape | Reason:
    spans = reading.spans
    others = [tokens[index] for index in unread(tokens, spans)[0] if tokens[index].word]
    steps = steps_of(tokens, spans, others, language)
    if len(steps) != 1:
        return Reason.OPEN_WORD if steps else Reason.NO_DATE
    (unit, size, count), (parsed, clock) = steps.pop(), _clock(tokens, [reading], spans, drops)
    # `Morgen` and `Hoy` are surnames too.
    lookalike = Lookalike.PROSE if len(spans) == 1 and not others else None
    return _changed(parsed._replace(step=size), {"count": count, **clock}, unit=unit, lookalike=lookalike)


def _written(tokens: list[Token], readings: list[Reading], drops: bool, language: str | None) -> ParsedShape | Reason:
    spans = readings[0].spans
    if fraction := spans.get("fraction"):
        if "second" not in spans:  # only a whole number may carry a fraction without seconds: `20210314.0`
            return Reason.LEFTOVER
        if len(fraction) < 3 and tokens[fraction[0] - 1].name == ":":
            return Reason.OPEN_FRACTION
    if readings[0].order == RELATIVE:
        return _relative(tokens, readings[0], drops, language)
    if is_range(spans):
        return _range(tokens, readings, drops, language)
    return _single(tokens, readings, drops, language, {})


def parse_shape(tokens: list[Token], proposed: list[Reading], language: str | None) -> ParsedShape | Reason:
    """The parsed shape, or the reason why the text is not read."""
    number, (readings, dropped) = number_spans(tokens), standing(tokens, proposed)
    drops = dropped is not Leftover.NOTHING
    if not number:
        if not readings:
            return Reason.LEFTOVER if proposed and any(token.text == "0" for token in tokens) else Reason.NO_DATE
        parsed = _written(tokens, readings, drops, language)
        if dropped is not Leftover.REMARK or isinstance(parsed, Reason):
            return parsed
        # After unknown words, as in `Invoice: 20210314`, only a plain date is taken for one.
        doubtful = parsed.layout.lookalike or parsed.layout.is_year_or_decade
        return Reason.LEFTOVER if doubtful else _changed(parsed, lookalike=Lookalike.PROSE)
    whole, decimals = number
    sources: Sources = {"whole": whole, "decimals": decimals[:12]}
    negative = tokens[whole[0] - 1].name == "-"
    parsed = ParsedShape(Layout(slots=tuple(sources)), [], list(sources.values()), {}, -1 if negative else 1)
    readings = [each for each in readings if "year" in each.spans and not is_range(each.spans)]
    dated = _single(tokens, readings, drops, language, sources) if readings and not negative else None
    parsed = dated if isinstance(dated, ParsedShape) else parsed
    lookalike = Lookalike.DIGITS if len(whole) in (8, 12, 14, 17) else Lookalike.CODE
    return _changed(parsed, digits=len(whole), lookalike=lookalike)
