"""Numbers as words, from CLDR's spell-out rules."""

import functools

from unicode_rbnf import FormatPurpose, RbnfEngine

from datenorm.training.pointer.spellings import COMMON_LANGUAGES, listed

COUNTS = (*range(1, 32), 40, 45, 50, 60, 90)
# The languages in which letters and deeds spell a day out, and whether they use its ordinal.
_ORDINAL_DAYS = {"de": True, "ru": True, "ar": True, "sv": True, "da": True, "el": True, "nl": False}
_ORDINAL_DAYS |= dict.fromkeys(("fr", "es", "pt", "it", "ca", "ro", "tr", "id", "nb"), False)
# CLDR has no ordinals for these: the first to the twentieth, then the thirtieth.
_OWN_ORDINALS = {
    "pl": "pierwszego drugiego trzeciego czwartego piątego szóstego siódmego ósmego dziewiątego dziesiątego "
    "jedenastego dwunastego trzynastego czternastego piętnastego szesnastego siedemnastego osiemnastego "
    "dziewiętnastego dwudziestego trzydziestego",
    "uk": "першого другого третього четвертого п'ятого шостого сьомого восьмого дев'ятого десятого одинадцятого "
    "дванадцятого тринадцятого чотирнадцятого п'ятнадцятого шістнадцятого сімнадцятого вісімнадцятого "
    "дев'ятнадцятого двадцятого тридцятого",
    "cs": "prvního druhého třetího čtvrtého pátého šestého sedmého osmého devátého desátého jedenáctého dvanáctého "
    "třináctého čtrnáctého patnáctého šestnáctého sedmnáctého osmnáctého devatenáctého dvacátého třicátého",
    "fa": "یکم دوم سوم چهارم پنجم ششم هفتم هشتم نهم دهم یازدهم دوازدهم سیزدهم چهاردهم پانزدهم شانزدهم هفدهم هجدهم "
    "نوزدهم بیستم سی_ام",
}
_TENS = {"uk": ("двадцять", "тридцять"), "fa": ("بیست و", "سی و")}  # where they are not ordinals themselves
DAY_LANGUAGES = (*_ORDINAL_DAYS, *_OWN_ORDINALS)


@functools.cache
def _engine(language: str) -> RbnfEngine | None:
    name = {"nb": "no"}.get(language, language)
    known = language in COMMON_LANGUAGES and name in RbnfEngine.get_supported_languages()
    return RbnfEngine.for_language(name) if known else None


@functools.cache
def spelled(language: str, number: int, ordinal: bool = False) -> list[str]:
    """A number in words, in each gender and case."""
    if (engine := _engine(language)) is None:
        return []
    try:
        result = engine.format_number(number, FormatPurpose.ORDINAL if ordinal else FormatPurpose.CARDINAL)
    except ValueError:  # the language has no such rules
        return []
    forms = {text.replace("\xad", "") for rules, text in result.text_by_ruleset.items() if rules.startswith("spellout")}
    return sorted(form for form in forms if form and not any(char.isdigit() for char in form))


def spelled_day(language: str, day: int) -> list[str]:
    if language in _ORDINAL_DAYS:
        return spelled(language, day, _ORDINAL_DAYS[language])
    names = listed(_OWN_ORDINALS[language])
    if day <= 20 or day == 30:
        return [names[min(day, 21) - 1], *["اول"] * (language == "fa" and day == 1)]
    return [f"{_TENS.get(language, names[19:])[day // 30]} {names[day % 10 - 1]}"]
