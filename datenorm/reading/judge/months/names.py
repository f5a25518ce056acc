"""Decide what a month's name means where languages differ on it."""

import functools
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from datenorm.model.lexicon import COMMON, ENGLISH, RARE, TYPO, Sense, Word
from datenorm.reading.statuses import Reason

# The names of months and weekdays in a column, each with the languages that it speaks for.
Witnesses = frozenset[tuple[str, frozenset[str]]]


class Month(NamedTuple):
    number: int  # 0 if the word is not read
    reason: Reason = Reason.LAYOUT


def _languages(senses: Iterable[Sense]) -> frozenset[str]:
    return frozenset().union(*(sense.languages for sense in senses))


def witnesses_among(words: Iterable[tuple[str, tuple[Sense, ...]]]) -> Witnesses:
    """The words with one meaning, each with its languages: only the common ones, if it belongs to any."""
    return frozenset(
        (key, _languages(sense for sense in senses if sense.rank <= COMMON) or _languages(senses))
        for key, senses in words
        if len({sense.value for sense in senses}) == 1
    )


@functools.lru_cache(maxsize=4096)
def month_of(word: Word, column: Witnesses, language: str | None, has_day: bool) -> Month:
    senses = word.senses["month"]
    if senses[0].rank == TYPO:
        return Month(int(senses[0].value), Reason.TYPO) if has_day else Month(0, Reason.NO_DATE)
    readers: dict[int, frozenset[str]] = {}
    for sense in senses:
        number = int(sense.value.split()[0])
        readers[number] = readers.get(number, frozenset()) | sense.languages
    likeliest = {int(sense.value.split()[0]) for sense in word.likeliest("month")}
    # `Tab 2020` and `Sun 14 2021` hold a month in some language, but that takes a second sign of the language.
    elsewhere = any(s.rank <= COMMON for kind, found in word.senses.items() if kind != "month" for s in found)
    rare = min(sense.rank for sense in senses) == RARE and word.key.isascii() and len(word.key) <= 4
    doubtful = rare and (elsewhere or not has_day)
    if len(readers) == 1 and not doubtful:
        return Month(likeliest.pop())

    stated = {
        int(s.value.split()[0]) for s in word.likeliest("month", frozenset([language or ""])) if language in s.languages
    }
    if len(stated) == 1:
        return Month(min(stated), Reason.LAYOUT if stated == likeliest else Reason.LANGUAGE)
    witnesses: Counter[int] = Counter()
    for key, spoken in column:
        numbers = [number for number, languages in readers.items() if not languages.isdisjoint(spoken)]
        if key != word.key and len(numbers) == 1:
            witnesses[numbers[0]] += 1
    # It takes two other words to overrule the likeliest sense, and one to cast doubt on any but the English.
    if len(witnesses) == 1 and (witnesses.keys() <= likeliest or witnesses.total() > 1):
        return Month(min(witnesses), Reason.LAYOUT if witnesses.keys() == likeliest else Reason.LANGUAGE)
    english = any(sense.rank == ENGLISH for sense in senses)
    if len(likeliest) == 1 and not doubtful and (english or not witnesses):
        return Month(likeliest.pop())
    return Month(0, Reason.OPEN_WORD)
