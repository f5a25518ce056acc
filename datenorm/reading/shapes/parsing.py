"""From the readings of a shape to its layout: its family, its slots, and what else it could be."""

import functools

from datenorm.model.fields import DATE_FIELDS, RELATIVE
from datenorm.model.lexicon import COMMON
from datenorm.model.tokens import Token, could_be_zone
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.checks import Leftover, Spans, means, number_spans, order_of, unread
from datenorm.reading.shapes.family import ISO, NAMED, Family, Form
from datenorm.reading.shapes.layouts import (
    CLOCK_FIELDS,
    LEAP_YEAR,
    NO_YEAR,
    YEARLESS,
    FieldAssignment,
    Layout,
    Lookalike,
    ParsedShape,
)
from datenorm.reading.shapes.phrases import period_of, steps_of
from datenorm.reading.shapes.ranges import ends_of, is_range
from datenorm.reading.shapes.readings import Reading, is_compact, is_labelled, standing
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


def _family(tokens: list[Token], order: str, spans: Spans) -> Family:
    places = sorted((spans[name] for name in DATE_FIELDS if name in spans), key=min)
    if order == "Y":
        return Family() if "circa" in spans else Family(Form.YEAR)
    if "era" not in spans and is_compact(tokens, spans):
        return Family(Form.COMPACT, digits=sum(map(len, places)))
    mark = tokens[places[0].stop].name if places[0].stop < places[1].start else " "
    fixed = is_labelled(tokens, spans) or order in ("YWD", "YD")
    named = not fixed and tokens[spans["month"][0]].word is not None
    if order in YEARLESS:
        return Family(Form.YEARLESS, "" if fixed or named else mark)
    year = spans["year"]
    if fixed:
        return Family()
    if order in ("MY", "YM"):
        short = len(year) == 2 and "era" not in spans and tokens[year[0] - 1].name != "'"
        return Family(Form.SHORT_MONTH) if short else Family()
    if named:
        return NAMED if len(year) == 2 or order[0] != "Y" else Family()
    return Family(Form.YEAR_FIRST if order[0] == "Y" and (len(year) > 2 or "era" in spans) else Form.NUMERIC, mark)


def _open_grains(tokens: list[Token], reading: Reading) -> tuple[Grain, ...]:
    """What a year beside a bare number may be: `2023-03`, `03/2024`, `IV 2021`, `202305`."""
    spans = reading.spans
    if reading.order not in ("YM", "MY") or len(spans["year"]) != 4 or "era" in spans:
        return ()
    month, marks = tokens[spans["month"][0]], {tokens[index].name for index in unread(tokens, spans)[0]}
    if month.word:
        return (Grain.MONTH, Grain.QUARTER) if means(month, "roman") else ()
    if any(token.word and token.name in marks for token in tokens) or marks & {"?", "*"}:
        return ()
    years = (Grain.YEARS,) * (reading.order == "YM" and tokens[spans["year"].stop].name in ("-", "–", "/"))
    halves = (Grain.HALF,) * (len(spans["month"]) == 1)  # nobody pads a half
    return (Grain.MONTH, Grain.WEEK, Grain.QUARTER, *halves, *years)


def _lookalike(tokens: list[Token], reading: Reading, family: Family) -> Lookalike | None:
    spans, marks = reading.spans, {token.name for token in tokens}
    if family.form is Form.COMPACT:  # `20210314-0001` is as likely an invoice
        timed = "second" in spans or ":" in marks or any(token.word for token in tokens)
        return Lookalike.LABEL if timed else Lookalike.CODE
    if "hour" in spans or "weekday" in spans or "era" in spans:
        return None
    if "month" not in spans:
        return Lookalike.CODE if reading.order == "YD" else None
    if "year" not in spans:
        return None if tokens[spans["month"][0]].word or is_labelled(tokens, spans) else Lookalike.CODE
    month = tokens[spans["month"][0]]
    if month.word and month.text.isascii() and len(month.text) <= (2 if means(month, "month", COMMON) else 3):
        # `AB-28-2008` is as likely a part number.
        return None if means(month, "roman") and "day" in spans else Lookalike.CODE
    if means(month, "month") or is_labelled(tokens, spans):
        return None
    if "day" not in spans:
        plain = "/" in marks or (len(spans["month"]) == 2 and marks.isdisjoint(".,_"))
        return Lookalike.MONTH if plain and len(spans["year"]) == 4 else Lookalike.CODE
    return None if month.word else _numeric_lookalike(spans, family)


def _numeric_lookalike(spans: Spans, family: Family) -> Lookalike | None:
    if len(spans["year"]) == 1 and family.separator == "/":
        return Lookalike.VERSION
    short, padded = len(spans["year"]) == 2, len(spans["month"]) == len(spans["day"]) == 2
    if short and family.separator not in ("/", "-", "."):
        return Lookalike.CODE
    if family.separator == "." and (short or family.form is Form.YEAR_FIRST):
        return Lookalike.VERSION if not padded else Lookalike.TRIPLE if short else Lookalike.LABEL
    if family == ISO and not padded:
        return Lookalike.VERSION
    return Lookalike.TRIPLE if short and family.separator == "-" else None


def _phrase_lookalike(tokens: list[Token], spans: Spans) -> Lookalike | None:
    """Of periods and spans. `T1-2021`, `C1860` and `2014-2018` are as likely codes, and `Q1 2021` is not."""
    words = [token for token in tokens if token.word]
    if any(len(token.text) > 1 or not token.text.isascii() or token.name == "q" for token in words):
        return None
    marks = {token.name for token in tokens}
    iso_week = "w" in marks and order_of(spans) == "YM"
    if iso_week or "day" in spans or "–" in marks or ("circa" in spans and words and "." in marks):
        return None
    return Lookalike.MONTH if words and "circa" not in spans else Lookalike.CODE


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
    """All but the date."""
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
    layout = Layout(
        named_month="month" in words,
        weekday="weekday" in words,
        clock="hour" in spans,
        zone=zone.form if zone else None,
        drops=drops or ("zone" in spans and not zone) or len(spans.get("fraction", ())) > 9,
        circa="circa" in spans,
        # `c. 1420` is of no Islamic year.
        calendar="gregorian"
        if "circa" in spans and all(token.text.isascii() for token in tokens if token.word)
        else None,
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
    if "period" not in spans and not (
        month.word and not any(means(month, kind) for kind in ("month", "roman", "number"))
    ):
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
        word = tokens[spans["period"][0]].name if "period" in spans else ""
        # The numbers of `S10` show what `S1` is.
        family = Family(Form.PERIOD, word) if len(grains) > 1 or (word and Grain.WEEK in grains) else Family()
        return _changed(parsed, sources, family=family, lookalike=_phrase_lookalike(tokens, spans))
    family = _family(tokens, order, spans)
    grains = next(
        filter(None, (_open_grains(tokens, each) for each in readings if each.order == "YM" or len(readings) == 1)), ()
    )
    lookalike = _lookalike(tokens, readings[0], family)
    if "circa" in spans and (lookalike or order == "Y"):
        lookalike = _phrase_lookalike(tokens, spans)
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
    family = (
        _family(tokens, order_of(fullest), fullest) if (fullest := max(open_ends, key=len, default=None)) else Family()
    )
    last = _changed(ends[1], sources)
    lookalike = _phrase_lookalike(tokens, both[0][0].spans | both[1][0].spans)
    return _changed(ends[0]._replace(last=last), sources, family=family, lookalike=lookalike, last=last.layout)


def _relative(tokens: list[Token], reading: Reading, drops: bool, language: str | None) -> ParsedShape | Reason:
    spans = reading.spans
    others = [tokens[index] for index in unread(tokens, spans)[0] if tokens[index].word]
    steps = steps_of(tokens, spans, others, language)
    if len(steps) != 1:
        return Reason.OPEN_WORD if steps else Reason.NO_DATE
    (unit, size, count), (parsed, clock) = steps.pop(), _clock(tokens, [reading], spans, drops)
    return _changed(parsed._replace(step=size), {"count": count, **clock}, unit=unit)


def _written(tokens: list[Token], readings: list[Reading], drops: bool, language: str | None) -> ParsedShape | Reason:
    spans = readings[0].spans
    if fraction := spans.get("fraction"):
        if "second" not in spans:  # only a whole number may carry a fraction without seconds: `20210314.0`
            return Reason.LEFTOVER
        if len(fraction) < 3 and tokens[fraction[0] - 1].name == ":":
            return Reason.OPEN_FRACTION
    if readings[0].order == RELATIVE:
        return _relative(tokens, readings[0], drops, language)
    return (
        _range(tokens, readings, drops, language) if is_range(spans) else _single(tokens, readings, drops, language, {})
    )


def parse_shape(tokens: list[Token], proposed: list[Reading], language: str | None) -> ParsedShape | Reason:
    """Or else why the text is not read."""
    number, (readings, dropped) = number_spans(tokens), standing(tokens, proposed)
    drops = dropped is not Leftover.NOTHING
    if not number:
        if not readings:
            return Reason.LEFTOVER if proposed else Reason.NO_DATE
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
    if (
        readings
        and not negative
        and isinstance(dated := _single(tokens, readings, drops, language, sources), ParsedShape)
    ):
        parsed = dated
    lookalike = Lookalike.DIGITS if len(whole) in (8, 12, 14, 17) else Lookalike.CODE
    return _changed(parsed, digits=len(whole), lookalike=lookalike)
