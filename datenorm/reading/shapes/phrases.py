"""What the words of a period or of a relative date mean, in the languages that have them all."""

from enum import StrEnum
from typing import NamedTuple

from datenorm.model.lexicon import COMMON
from datenorm.model.tokens import Token
from datenorm.reading.periods import Grain
from datenorm.reading.shapes.checks import Spans, is_idle, means, senses_of


class Unit(StrEnum):
    """What a relative date counts in."""

    SECONDS = "seconds"
    DAYS = "days"
    MONTHS = "months"


class Step(NamedTuple):
    unit: Unit
    size: int  # of one step in that unit, negative for the past
    times: int | range  # or the tokens of its digits


_SIZES = {
    **{"second": (Unit.SECONDS, 1), "minute": (Unit.SECONDS, 60), "hour": (Unit.SECONDS, 3600)},
    **{"day": (Unit.DAYS, 1), "week": (Unit.DAYS, 7), "month": (Unit.MONTHS, 1), "year": (Unit.MONTHS, 12)},
}
# If a word can name two grains, the earlier in this list is its default.
_USUAL_FIRST = (Grain.HALF, Grain.WEEK, Grain.QUARTER, Grain.MONTH, Grain.DECADE)


def _values(token: Token, kind: str, language: str) -> set[str]:
    return {sense.value for sense in senses_of(token, kind) if language in sense.languages or not sense.languages}


def _period_senses(token: Token, language: str | None) -> list[list[str]]:
    """Each is a grain, and its number if the word holds one. A rare language's letter or two count only if stated."""
    senses = senses_of(token, "period")
    usual = [sense for sense in senses if sense.rank <= COMMON]
    stated = [sense for sense in senses if language in sense.languages]
    return [
        sense.value.split() for sense in stated or usual or senses * (len(token.text) > 2 or not token.text.isascii())
    ]


def _number(token: Token, language: str | None) -> int | None:
    kind = next((kind for kind in ("roman", "number", "count") if means(token, kind)), "")
    values = _values(token, kind, language or "") or {sense.value for sense in senses_of(token, kind)}
    return int(values.pop()) if len(values) == 1 else None


def _is_no_period(tokens: list[Token], spans: Spans) -> bool:
    """The time `2h30`, the age `12w3`, the decades `1920-30s`, the power `11 kW`, or four months in Iberia."""
    word = tokens[spans["period"][0]]
    unit = word.text in ("h", "w", "s") and (len(spans["year"]) < 4 or spans["period"][0] == spans["month"].stop)
    return unit or word.text == "kW" or word.name.startswith(("quadrimest", "cuatrimest"))


def period_of(tokens: list[Token], spans: Spans, language: str | None) -> tuple[tuple[Grain, ...], int | None] | None:
    """The grains that the words can name, and the period's number if it is a word. None if they name none."""
    month = tokens[spans["month"][0]] if "month" in spans else None
    if "period" not in spans:
        whole = {tuple(sense) for sense in _period_senses(month, language) if len(sense) == 2} if month else set()
        return next((((Grain(grain),), int(number)) for grain, number in whole if len(whole) == 1), None)
    named = {sense[0] for sense in _period_senses(tokens[spans["period"][0]], language) if len(sense) == 1}
    grains = tuple(grain for grain in _USUAL_FIRST if grain in named and (grain is Grain.DECADE) == (month is None))
    if month is None:
        return (grains, None) if grains else None
    if _is_no_period(tokens, spans):
        return None
    # Nobody pads a half, or numbers a week in Roman numerals. `3 kw.` is a Polish quarter, and `3. KW` a German week.
    word, unlikely = tokens[spans["period"][0]], {Grain.HALF} if len(spans["month"]) == 2 else set()
    if Grain.QUARTER in grains and (month.word or (word.text.islower() and month.start < word.start)):
        unlikely.add(Grain.WEEK)
    grains = tuple(grain for grain in grains if grain not in unlikely) or grains
    number = _number(month, language) if month.word else None
    return (grains, number) if grains and (number or not month.word) else None


def _steps_in(language: str, tokens: list[Token], spans: Spans, others: list[Token]) -> set[Step]:
    unit, timed = tokens[spans["unit"][0]], "hour" in spans

    def is_spare(token: Token) -> bool:
        return is_idle(token) and (timed or means(token, "filler") or means(token, "label"))

    if "count" not in spans and all(map(is_spare, others)) and (days := _values(unit, "named_day", language)):
        return {Step(Unit.DAYS, int(day), 1) for day in days}
    signs = {int(sign) for token in others for sign in _values(token, "direction", language)}
    # A word that gives the direction outranks the unit's ending.
    signs = signs or {int(sign) for sign in _values(unit, "direction", language)}
    own = ("direction", "joiner", "circa")
    if not all(is_spare(token) or any(_values(token, kind, language) for kind in own) for token in others):
        return set()
    steps = set()
    for name, *lone in map(str.split, _values(unit, "unit", language)):
        counts: set[int | range] = set(map(int, lone))
        if "count" in spans:
            word = tokens[spans["count"][0]]
            spelled = _values(word, "count", language) or _values(word, "number", language)
            # `半` is a half, and counts 30 only as minutes.
            counts = {int(each) for each in spelled if word.name != "半"} if word.word else {spans["count"]}
        steps |= {Step(_SIZES[name][0], _SIZES[name][1] * sign, count) for sign in signs for count in counts}
    return {step for step in steps if step.unit is Unit.DAYS or not timed}


def steps_of(tokens: list[Token], spans: Spans, others: list[Token], language: str | None) -> set[Step]:
    """What a relative date can mean, with `others` its words that are no field.

    The stated language comes first, then the common ones, then the rest.
    """
    ranks: dict[str, int] = {}
    for token in (tokens[spans["unit"][0]], *others):
        for sense in (sense for kind in ("unit", "named_day", "direction") for sense in senses_of(token, kind)):
            ranks |= {each: min(max(sense.rank, COMMON), ranks.get(each, sense.rank + 1)) for each in sense.languages}
    if language:
        ranks[language] = 0
    for rank in sorted(set(ranks.values())):
        languages = (each for each in ranks if ranks[each] == rank)
        if steps := {step for each in languages for step in _steps_in(each, tokens, spans, others)}:
            return steps
    return set()
