"""Quarters, halves, weeks and decades."""

import datetime as dt
import re
from random import Random

from datenorm.training.pointer.cldr import LocaleStyle
from datenorm.training.pointer.grammar.phrases import Draft, any_day, field, maybe, often, year_tail
from datenorm.training.pointer.numerals import spelled
from datenorm.training.pointer.phrase_words import quarter_word, table_of, week_word
from datenorm.training.pointer.phrasebook import GRAINS, HALVES, PERIODS
from datenorm.training.pointer.spellings import ROMAN, cjk_numeral, listed

_LETTERS = {"quarter": "Q", "half": "H", "week": "W"}
_COUNTS = {"quarter": 4, "half": 2, "week": 52}
_DECADE_WORDS = [
    (name, language)
    for language, line in PERIODS.items()
    for name, grain in table_of(line, GRAINS)
    if grain == "decade"
]
_BEFORE_THE_YEAR = ("fr", "es", "pt", "it", "ca", "nl", "pl", "sk", "ro", "el", "vi", "th")


def period_iso(year: int, grain: str, number: int) -> str:
    return f"{year}-{_LETTERS[grain]}{number:0{2 if grain == 'week' else 1}}"


def _coded(rng: Random, word: str, number: str, grain: str) -> str:
    """`2021-Q1`, `KW 10/2021`, `1Q21`."""
    word = field("period", often(rng, word.upper(), word.upper(), word.title())) + maybe(rng, 0.05, ".")
    tight = word + maybe(rng, 0.5 * (grain == "week") + 0.05, " ", " ", "-") + number
    mark = often(rng, " ", "-", "/", " ", ", ", "_", ".", " - ", " de ", " of ")
    forms = (
        "{y}" + often(rng, "-", "", " ", "-", "/", "_", ".", ":", " - ") + tight,
        tight + mark + "{y}",
        tight + often(rng, " ", "'", "-", "/", " '") + "{yy}",
        number + maybe(rng, 0.3, ". ", " ", "º ", ".") + word + often(rng, " ", "", "-", "/") + "{y}",
        "{y}" + often(rng, " ", "-", "/", ".") + number + word,
    )
    short = (
        number + word + maybe(rng, 0.3, " ", "'", "-") + "{yy}",
        "{yy}" + maybe(rng, 0.4, "-", " ") + word + number,
    )
    return rng.choice(forms[:2] * 2 + forms + (() if grain == "week" else (*short, word + number + "{y}")))


def _worded(rng: Random, word: str, number: int, language: str) -> str:
    """`the 3rd quarter of 2021`, `2021年第10周`."""
    word, digits = field("period", word) + maybe(rng, 0.15, "."), field("month", number)
    if language in ("zh", "ja", "ko"):
        year, nth = ("{y}년 ", "제") if language == "ko" else ("{y}" + often(rng, "年", "年", " ", "年 "), "第")
        counted = field("month", cjk_numeral(number)) if language != "ko" and rng.random() < 0.3 else digits
        return year + maybe(rng, 0.6, nth) + counted + word
    suffix = often(rng, ". ", "th ", "º ", " ", "e ", "er ", "st ", "-й ", "ª ", "° ", ".º ", ":a ", "ème ", ".er ")
    names = [f"{word} {digits}", f"{word} {digits}", digits + suffix + word, digits + suffix + word]
    if number <= 4:
        roman = field("month", ROMAN[number - 1])
        names += [f"{roman}{maybe(rng, 0.3, '.')} {word}", f"{word} {roman}"]
        if ordinals := spelled(language, number, ordinal=True):
            ordinal = field("month", rng.choice(ordinals))
            names += [f"{ordinal} {word}"] * 3 + [f"{word} {ordinal}"]
    name = maybe(rng, 0.2, "the ", "el ", "le ", "la ", "il ", "в ", "im ") + rng.choice(names)
    if rng.random() < 0.25:
        return "{y}" + often(rng, " ", ", ", "-", ". ", " - ", "/", " г. ") + name
    joint = often(rng, " ", " ", " of ", ", ", " de ", "-", "/", " del ", " - ", " of the year ", " des Jahres ")
    return name + joint + often(rng, "{y}", "{y}", "{y}", "{y}", "'{yy}") + year_tail(rng).replace("{G}", "")


def _from_cldr(rng: Random, style: LocaleStyle, grain: str, number: int) -> str | None:
    if grain == "week":
        template = rng.choice(style.week_dates)
        word = week_word(style, template)
        return word and template.replace(word, field("period", word), 1).replace("{w}", field("month", number))
    names = rng.choice(style.quarters)
    name = names[number - 1]
    if word := quarter_word(names):
        name = re.sub(r"\d+", field("month", number), name).replace(word, field("period", word), 1)
    elif re.search(r"\d", name):
        return None
    template = rng.choice([*style.quarter_dates, "{QQQ} {y}", "{y} {QQQ}"])
    return None if "{Q}" in template else re.sub(r"\{Q+\}", name if word else field("month", name), template)


def decade(rng: Random, year: int | None = None, plain: bool = False) -> Draft:
    year = year or rng.choice([each for each in range(1710, 2030, 10) if each % 100])
    word, language = ("s", "en") if plain or rng.random() < 0.4 else rng.choice(_DECADE_WORDS)
    name = field("period", word)
    if language in _BEFORE_THE_YEAR:
        lead = maybe(rng, 0.4, "les ", "los ", "la ", "de ", "en los ", "dans les ")
        template = lead + name + often(rng, " ", " ", " de ", " del ") + "{y}"
    else:
        joint = often(rng, "", "", "'", "’", " ") if word == "s" else often(rng, "", "-", "-", " ", "'", ".")
        template = maybe(rng, 0.2 * (not plain), "the ", "in the ", "die ", "в ") + "{y}" + joint + name
    return Draft(template, language=language, moments=(dt.datetime(year, 1, 1),), iso=f"{year // 10}X")


def period(rng: Random, style: LocaleStyle) -> Draft:
    if rng.random() < 0.15:
        return decade(rng)
    grain = often(rng, "quarter", "week", "quarter", "half")
    moment, number, language = any_day(rng, 1950, 2040), rng.randint(1, _COUNTS[grain]), style.language
    template = _from_cldr(rng, style, grain, number) if grain != "half" and rng.random() < 0.4 else None
    if not template and grain == "half" and rng.random() < 0.3:
        name = rng.choice(listed(HALVES[number - 1]))
        template = "{y}" + ("" if name[0] == "年" else often(rng, "年", " ", "년 ")) + field("month", name)
    elif not template:
        language = language if language in PERIODS else "en"
        words = [name for name, each in table_of(PERIODS[language], GRAINS) if each == grain]
        word = rng.choice(words or [_LETTERS[grain]])
        if len(word) < 4 and word.isascii():
            padded = grain == "week" and (rng.random() < 0.7 or word[0] == "s")
            template = _coded(rng, word, field("month", f"{number:0{1 + padded}}"), grain)
        else:
            template = _worded(rng, word, number, language)
    return Draft(template, language=language, moments=(moment,), iso=period_iso(moment.year, grain, number))
