"""The lexicon's words for periods, ranges, relative dates and labels, from CLDR and the phrasebook."""

import re
from collections import defaultdict
from collections.abc import Iterator

from datenorm.model.lexicon import fold
from datenorm.training.pointer import phrasebook, spellings
from datenorm.training.pointer.cldr import LocaleStyle, locale_styles
from datenorm.training.pointer.numerals import COUNTS, DAY_LANGUAGES, spelled, spelled_day
from datenorm.training.pointer.spellings import Entry, listed, words_in
from datenorm.training.pointer.steps import steps_of

Found = Iterator[tuple[str, str, object]]  # a spelling, its kind and its value
_PLACEHOLDER = re.compile(r"\{\w+\}")


def table_of(line: str, values: tuple[object, ...]) -> list[tuple[str, object]]:
    """Each spelling of a phrasebook's line, with the value of its place."""
    return [(name, value) for value, names in zip(values, line.split(","), strict=True) for name in listed(names)]


def quarter_word(names: tuple[str, ...]) -> str | None:
    """The word that four numbered names share, as `1. Quartal` and its fellows do."""
    shared = set.intersection(*(set(words_in(name)) for name in names))
    numbered = all(len(re.findall(r"\d+", name)) == 1 for name in names)
    return max(sorted(shared), key=len) if shared and numbered else None


def week_word(style: LocaleStyle, template: str) -> str | None:
    """The word of `Woche {w} des Jahres {y}` that begins as a name of the unit does."""
    names = [fold(name) for name, unit in style.durations if unit == "week"]

    def shared(word: str) -> int:
        return max(
            (size for name in names for size in range(len(word) + 1) if name.startswith(fold(word[:size]))), default=0
        )

    words = words_in(_PLACEHOLDER.sub(" ", template))
    return max(words, key=shared) if any(shared(word) >= min(len(word), 3) for word in words) else None


def _periods(style: LocaleStyle) -> Found:
    for names in style.quarters:
        if word := quarter_word(names):
            yield word, "period", "quarter"
            yield from ((other, "joiner", "") for other in words_in(" ".join(names)) if other != word)
        else:
            yield from ((name, "period", f"quarter {number}") for number, name in enumerate(names, 1))
    weeks = {week_word(style, template) for template in style.week_dates}
    yield from ((word, "period", "week") for word in weeks if word)
    literals = words_in(_PLACEHOLDER.sub(" ", " ".join(style.week_dates + style.quarter_dates)))
    yield from ((word, "joiner", "") for word in literals if word not in weeks)


def _ranges(style: LocaleStyle) -> Found:
    single = set(words_in(_PLACEHOLDER.sub(" ", " ".join(style.dates + style.months_only))))
    for template in style.ranges:
        between = template[template.rindex("}", 0, template.index("{last_")) : template.index("{last_")]
        for word in set(words_in(_PLACEHOLDER.sub(" ", template))) - single:
            yield (word, "range", "to") if word in words_in(between) else (word, "joiner", "")


def _relative(language: str) -> Found:
    for phrase, pieces, inflected in steps_of(language):
        values = {"unit": f"{phrase.unit} {phrase.lone or ''}".strip(), "direction": phrase.sign, "joiner": ""}
        yield from ((text, role, values[role]) for text, role in pieces if role)
        yield from ((text, "direction", phrase.sign) for text, role in pieces if inflected and role == "unit")
    styles = locale_styles()[language]
    if steps_of(language):
        yield from ((name, "unit", unit) for name, unit in table_of(phrasebook.UNIT_WORDS[""], phrasebook.UNITS))
        yield from ((name, "unit", unit) for style in styles for name, unit in style.durations if len(name) > 1)
    yield from ((name, "named_day", days) for style in styles for name, days in style.named_days)
    for number in COUNTS:
        names = spelled(language, number) + (spelled(language, number, ordinal=True) if number <= 4 else [])
        yield from ((name, "count", number) for name in names)


def _by_language(language: str) -> Found:
    tables: dict[str, tuple[dict[str, str], tuple[object, ...]]] = {
        "period": (phrasebook.PERIODS, phrasebook.GRAINS),
        "unit": (phrasebook.UNIT_WORDS, phrasebook.UNITS),
        "direction": (phrasebook.DIRECTIONS, (-1, 1)),
        "named_day": (phrasebook.NAMED_DAYS, (-2, -1, 0, 1, 2)),
        "count": (phrasebook.ARTICLES, (1,)),
    }
    for kind, (lines, values) in tables.items():
        if language in lines:
            yield from ((name, kind, value) for name, value in table_of(lines[language], values))
    if language in phrasebook.LONE_UNITS:
        lone = table_of(phrasebook.LONE_UNITS[language], phrasebook.UNITS)
        yield from ((name, "unit", f"{unit} 1") for name, unit in lone)
    yield from ((name, "period", "month") for name in listed(phrasebook.MONTH_LETTERS.get(language, "")))


def _of_any_language() -> Found:
    plain = {
        "circa": phrasebook.CIRCA,
        "gap": f"{phrasebook.GAPS} xx xxxx",
        "joiner": phrasebook.PERIOD_JOINERS,
        "lead": phrasebook.LEADS,
        "label": f"{phrasebook.LABELS} {phrasebook.WRAPPER_WORDS}",
        "bound": f"{spellings.QUALIFIERS} {phrasebook.BOUNDS}",
    }
    yield from ((name, kind, "") for kind, line in plain.items() for name in listed(line))
    yield from ((name, "range", role) for role, line in phrasebook.RANGE_WORDS.items() for name in listed(line))
    for number, line in enumerate(phrasebook.HALVES, 1):
        yield from ((name, "period", f"half {number}") for name in listed(line))
    for month, names in enumerate(locale_styles()["en"][0].months["abbreviated"], 1):
        yield from ((gap + name, "month", month) for gap in listed(phrasebook.GLUED_GAPS) for name in names)


def _spelled_days(taken: set[str]) -> Found:
    """Days spelled as words, except those with another meaning, such as Turkish `on` (10) and French `sept` (7)."""
    days = defaultdict(set)
    for language in DAY_LANGUAGES:
        for day in range(1, 32):
            for name in spelled_day(language, day):
                days[fold(name)].add(day)
    return ((name, "number", min(found)) for name, found in days.items() if len(found) == 1 and name not in taken)


def phrase_entries(others: set[Entry]) -> Iterator[Entry]:
    """`others` are the entries of plain dates."""
    for language, styles in locale_styles().items():
        yield from ((*each, language, False) for each in (*_relative(language), *_by_language(language)))
        for name, kind, value in {each for style in styles for each in (*_periods(style), *_ranges(style))}:
            # A letter or two would make a quarter of too many codes, so it counts as rare: only a locale brings it in.
            yield name, kind, value, language, kind == "period" and len(name) < 3 and name.isascii()
    anywhere = list(_of_any_language())
    common = (*spellings.COMMON_LANGUAGES, "")
    taken = {fold(name).rstrip(".") for name, _, _, language, derived in others if language in common and not derived}
    taken |= {fold(name) for name, _, _ in anywhere}
    yield from ((*each, "", False) for each in (*anywhere, *_spelled_days(taken)))
