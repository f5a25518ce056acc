"""Dates that count from a reference: `3 days ago`, `yesterday 14:05`, and those with no year."""

import calendar
import datetime as dt
from random import Random

from datenorm.training.pointer import phrasebook
from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import (
    REFERENCE,
    Draft,
    field,
    maybe,
    often,
    with_time,
    with_weekday,
)
from datenorm.training.pointer.numerals import COUNTS, spelled
from datenorm.training.pointer.phrase_words import table_of
from datenorm.training.pointer.spellings import cjk_numeral, listed
from datenorm.training.pointer.steps import NUMBER, StepWording, steps_of

_EVERYDAY = [*phrasebook.DIRECTIONS, "en", "en", "en"]


def _moved(unit: str, count: int) -> dt.datetime:
    if unit not in ("month", "year"):
        return REFERENCE + dt.timedelta(**{f"{unit}s": count})
    year, month = divmod(REFERENCE.year * 12 + REFERENCE.month - 1 + count * (12 if unit == "year" else 1), 12)
    return dt.datetime(year, month + 1, min(REFERENCE.day, calendar.monthrange(year, month + 1)[1]))


def _at_any_time(rng: Random, date: str, day: dt.datetime, language: str | None, share: float) -> Draft:
    moment = day.replace(hour=0, minute=0) + dt.timedelta(seconds=rng.randrange(86_400))
    if rng.random() >= share:
        return Draft(date, language=language, moments=(moment,), iso=moment.date().isoformat())
    plain = date + often(rng, " {HH}:{mm}", " {HH}:{mm}:{ss}", " {h}:{mm} {a}", " {HH}:{mm}:{ss}.{S}", " {h}{a}")
    return Draft(plain if rng.random() < 0.3 else with_time(rng, date), language=language, moments=(moment,))


def _count(rng: Random, language: str) -> tuple[int, str]:
    count, style = rng.choice((*COUNTS, *range(1, 10), 100, 365)), rng.random()
    if style < 0.15 and language in phrasebook.ARTICLES:
        return 1, rng.choice(listed(phrasebook.ARTICLES[language]))
    if style < 0.3 and count < 100:
        return count, cjk_numeral(count) if language in ("zh", "ja") else rng.choice(
            spelled(language, count) or [str(count)]
        )
    return count, str(count)


def _everyday(rng: Random, language: str, step: StepWording) -> dict[str, str]:
    """Other words for a step's unit and direction."""
    tables = {
        "unit": (phrasebook.UNIT_WORDS.get(language, phrasebook.UNIT_WORDS[""]), phrasebook.UNITS, step.phrase.unit),
        "direction": (phrasebook.DIRECTIONS.get(language, ","), (-1, 1), step.phrase.sign),
    }
    words = {
        role: [name for name, of in table_of(line, values) if of == value]
        for role, (line, values, value) in tables.items()
    }
    return {role: rng.choice(names) for role, names in words.items() if names and rng.random() < 0.3}


def relative(rng: Random, style: LocaleStyle) -> Draft:
    language = style.language if steps_of(style.language) and rng.random() < 0.7 else rng.choice(_EVERYDAY)
    if rng.random() < 0.3 and style.named_days:
        everyday = table_of(phrasebook.NAMED_DAYS.get(style.language, ",,,,"), (-2, -1, 0, 1, 2))
        name, days = rng.choice([*style.named_days, *everyday])
        date = maybe(rng, 0.5 * name.startswith("day "), "the ") + field("unit", name)
        return _at_any_time(rng, date, _moved("day", int(str(days))), style.language, 0.65)
    # English has two more alphabets in CLDR.
    step = rng.choice([each for each in steps_of(language) if language != "en" or each.phrase.text.isascii()])
    (count, written), words = _count(rng, language), {} if step.phrase.lone else _everyday(rng, language, step)
    if step.inflected and words.keys() == {"unit", "direction"}:
        template = field("count", written) + field("unit", words["unit"]) + words["direction"]
    else:
        words = {} if step.inflected else words
        pieces = (
            field(role, words.get(role, text)) if role == "unit" else words.get(role, text)
            for text, role in step.pieces
        )
        template = "".join(pieces).replace(NUMBER, field("count", written))
        if "direction" in words and rng.random() < 0.5:  # an everyday word may follow where CLDR's leads
            template = (
                f"{field('count', written)} {field('unit', words.get('unit') or _unit_of(step))} {words['direction']}"
            )
    if language in phrasebook.LONE_UNITS and rng.random() < 0.2:
        lone = [
            name
            for name, unit in table_of(phrasebook.LONE_UNITS[language], phrasebook.UNITS)
            if unit == step.phrase.unit
        ]
        count, template = (
            1,
            "".join(
                field(role, lone[0]) if role == "unit" else text.replace(NUMBER, "") for text, role in step.pieces
            ).strip(),
        )
    elif not written.isdigit() and language not in ("zh", "ja", "ko"):
        template = template.replace("}{unit", "} {unit")
    elif rng.random() < 0.1:
        template = template.replace("} {unit", "}{unit")
    moment = _moved(step.phrase.unit, (step.phrase.lone or count) * step.phrase.sign)
    if step.phrase.unit in ("day", "week"):
        return _at_any_time(rng, template, moment, language, 0.12)
    iso = moment.isoformat()[: 10 if step.phrase.unit in ("month", "year") else 19]
    return Draft(maybe(rng, 0.1 * (language == "en"), "about ") + template, language=language, iso=iso)


def _unit_of(step: StepWording) -> str:
    return next(text for text, role in step.pieces if role == "unit")


def yearless(rng: Random, style: LocaleStyle) -> Draft:
    name, day = often(rng, "{MMM}", "{MMMM}", "{MMM}."), often(rng, "{d}", "{dd}", "{d}{th}", "{d}", "{spelled}")
    named = (
        *(f"{day} {name}", f"{name} {day}", f"{name} {day}", f"{{d}}. {name}", f"{day} de {name}", f"{name}  {{d}}"),
        maybe(rng, 0.4, "the ") + f"{day} of {name}",
        often(rng, "le ", "am ", "den ", "il ", "on ", "el ") + often(rng, "{d} ", "{d}. ", "{d}.") + name,
        "{d}" + often(rng, "-", "/", "", ".", "º de ", "er ", "e ", "de ") + name,
        name + often(rng, "-", "/", "", ", ", " the ") + often(rng, "{d}", "{dd}", "{d}{th}"),
        often(rng, "{M}月{d}日", "{M}월 {d}일", "{M}月{d}号", "{MM}月{dd}日", "{Mc}月{dc}日", "{d} tháng {M}"),
    )
    date, share, language, kind = rng.choice(named), 0.6, None, rng.random()
    if kind < 0.15:
        # Two bare numbers are more often a month, a fraction or a score, so these come with a time or a last dot.
        date = often(rng, "{dd}/{MM}", "{MM}/{dd}", "{MM}-{dd}", "{dd}.{MM}.", "{M}/{d}", "{d}/{M}", "{d}.{M}.")
        share = 0.5 if date.endswith(".") else 0.0
        date += "" if share else often(rng, " {HH}:{mm}", " {HH}:{mm}:{ss}", " {HH}:{mm}:{ss}.{S}", " {h}:{mm} {a}")
    elif kind < 0.35 and (own := [each for each in style.yearless if "{MMM" in each]):
        date, language = rng.choice(own), style.language
    date = with_weekday(rng, date) if rng.random() < 0.2 and "{E" not in date and ":" not in date else date
    draft = _at_any_time(rng, date, REFERENCE - dt.timedelta(days=rng.randrange(360)), language, share)
    return draft._replace(iso=None) if ":" in date else draft
