"""Decide what a month's name means where languages differ on it."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from datenorm.model.lexicon import COMMON, ENGLISH, RARE, TYPO, Sense, Word
from datenorm.reading.statuses import Reason


class Month(NamedTuple):
    number: int  # 0 if the word is not read
    reason: Reason = Reason.LAYOUT


def _languages(senses: Iterable[Sense]) -> frozenset[str]:
    return frozenset().union(*(sense.languages for sense in senses))


def _spoken(senses: tuple[Sense, ...]) -> frozenset[str]:
    """The languages that a word speaks for. One that a common language has is no witness for a rare one."""
    return _languages(sense for sense in senses if sense.rank <= COMMON) or _languages(senses)


def month_of(word: Word, column: Iterable[tuple[str, tuple[Sense, ...]]], language: str | None, has_day: bool) -> Month:
    """`column` holds the names of months and weekdays in the column, this one among them."""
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

    stated = {int(s.value.split()[0]) for s in word.likeliest("month", frozenset([language or ""])) if language in s.languages}
    if len(stated) == 1:
        return Month(min(stated), Reason.LAYOUT if stated == likeliest else Reason.LANGUAGE)
    witnesses: Counter[int] = Counter()
    for key, others in column:
        numbers = [number for number, languages in readers.items() if languages & _spoken(others)]
        if key != word.key and len(numbers) == 1 and len({sense.value for sense in others}) == 1:
            witnesses[numbers[0]] += 1
    # It takes two other words to overrule the likeliest sense, and one to cast doubt on any but the English.
    if len(witnesses) == 1 and (witnesses.keys() <= likeliest or witnesses.total() > 1):
        return Month(min(witnesses), Reason.LAYOUT if witnesses.keys() == likeliest else Reason.LANGUAGE)
    english = any(sense.rank == ENGLISH for sense in senses)
    if len(likeliest) == 1 and not doubtful and (english or not witnesses):
        return Month(likeliest.pop())
    return Month(0, Reason.OPEN_WORD)
