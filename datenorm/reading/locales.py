"""What a locale prefers: its words, its field order and its calendar."""

import functools
from importlib import resources
from typing import NamedTuple

from datenorm.errors import UsageError

_CALENDARS = {"th": "buddhist", "fa": "persian", "ar": "islamic", "ne": "nepali", "am": "ethiopian"}


class Preference(NamedTuple):
    language: str | None = None
    order: str | None = None
    calendar: str | None = None


@functools.cache
def _from_cldr(name: str) -> Preference:
    from babel import Locale, UnknownLocaleError
    from babel.core import parse_locale

    try:
        locale = Locale.parse(name)
    except UnknownLocaleError:  # CLDR does not list every country for a language: `no-NO`, `en-TH`
        name = parse_locale(name)[0]
        locale = Locale.parse(name)
    pattern = locale.date_formats["short"].pattern.upper()
    order = "".join(sorted("DMY", key=pattern.find))
    if locale.language == "en" and not parse_locale(name)[1]:
        return Preference("en")  # English is written both ways
    taiwan = locale.territory == "TW" or (locale.script == "Hant" and not locale.territory)
    calendar = "roc" if taiwan else _CALENDARS.get(locale.language)
    return Preference(locale.language, order, calendar)


def preference_of(locale: str | None) -> Preference:
    if locale is None:
        return Preference()
    from babel import UnknownLocaleError

    try:
        return _from_cldr(str(locale).replace("-", "_"))
    except UnknownLocaleError, ValueError:
        raise UsageError(f"locale is {locale!r}: use a CLDR locale, such as de, en-GB or zh_Hant_TW") from None


def iana_zones() -> list[str]:
    """From the tzdata package, so that every machine knows the same names."""
    return resources.files("tzdata").joinpath("zones").read_text(encoding="utf-8").split()
