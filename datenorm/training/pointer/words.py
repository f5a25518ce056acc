"""Build the lexicon from CLDR and the everyday spellings."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from datenorm.model.lexicon import COMMON, ENGLISH, RARE, Lexicon
from datenorm.model.tokens import DIGIT_NAMES, NOWHERE, UNKNOWN, growing_keys, pieces_of
from datenorm.reading.locales import iana_zones
from datenorm.training.pointer import phrasebook, spellings
from datenorm.training.pointer.cldr import LocaleStyle, locale_styles
from datenorm.training.pointer.phrase_words import phrase_entries
from datenorm.training.pointer.spellings import Entry, listed, words_in

MARKS = "-/.,:;+()[]{}'\"_|#\\?*@–—~<>=$%°&!"
_RETYPED = ("month", "weekday", "day_period", "number", "period", "count", "unit", "direction", "named_day")
_BY_LANGUAGE = ("month", "weekday", "day_period", "era", "period", "count", "unit", "direction", "named_day", "joiner")
_LITERALS = re.compile(r"\{\w+\}|<date>|<time>|%s")


def iana_names() -> list[str]:
    return [name for name in iana_zones() if "/" in name and not re.search(r"\d", name)]


def _keys(spelling: str) -> list[str]:
    """The keys of a name's beginnings and, last, of the whole; nothing if it cannot be one token."""
    fragments = pieces_of(spelling)
    letters = [index for index, fragment in enumerate(fragments) if fragment.kind in "au"]
    if not letters or any(fragment.kind == "0" for fragment in fragments):
        return []
    keys = growing_keys(fragments, letters[0])
    return [key for _, key in keys] if keys[-1][0] == letters[-1] else []


def _plain_spellings(spelling: str) -> set[str]:
    """As typed on another keyboard: without accents, or with Arabic letters for Persian ones."""
    bare = re.sub("[\u0300-\u036f\u064b-\u0655]", "", unicodedata.normalize("NFD", spelling))
    bare = unicodedata.normalize("NFC", bare).translate(str.maketrans("ıłđøßÞ", "ildost"))
    swapped = {spelling.translate(str.maketrans(a, b)) for a, b in (("یک", "يك"), ("يك", "یک"))}
    return {bare, *swapped, re.sub(r"[.\-' ]", "", spelling)} - {spelling}


def _inflected(name: str, language: str) -> Iterator[str]:
    off, on = spellings.INFLECTIONS.get(language, ("", ""))
    stems = {name} | {name.removesuffix(ending) for ending in off.split()}
    return (stem + ending for stem in stems for ending in on.split() if len(stem) > 1)


def _names(locale_style: LocaleStyle, kind: str, table: dict[str, list[list[str]]]) -> Iterator[Entry]:
    language = locale_style.language
    glued = re.findall(r"(\w*)\{M{3,4}\}(\w*)", " ".join(locale_style.dates + locale_style.months_only))
    for width, names in table.items():
        for value, name in ((index + (kind == "month"), name) for index, found in enumerate(names) for name in found):
            if re.search(r"\d", name):  # `3月`, `Thứ 2`: the digits are read, and the word says what they are
                yield from (
                    (w, "month_unit" if kind == "month" else "filler", "", language, False) for w in words_in(name)
                )
                continue
            yield name, kind, value, language, False
            if kind == "month":
                yield from (
                    (a + name + b, kind, value, language, False) for a, b in glued if (a + b) and a + b < "\u0e00"
                )
            if width == "wide" and locale_style.common and " " not in name and name < "\u0e00":
                others = [other.casefold() for found in names if name not in found for other in found]
                clipped = (name[:end] for end in range(3, len(name)) if unicodedata.category(name[end])[0] == "L")
                derived = [c for c in clipped if not any(other.startswith(c.casefold()) for other in others)]
                derived += _inflected(name, language) if kind == "month" else []
                yield from ((spelling, kind, value, language, True) for spelling in derived)


def _zone_words(locale_style: LocaleStyle) -> list[str]:
    """The words, or in a script without spaces the endings and beginnings, that most of a locale's zone names share."""
    counts = Counter(
        word for name in locale_style.zone_names for word in set(words_in(name)) if len(word) > 2 or word > "\u0e00"
    )
    for name in locale_style.zone_names:
        if pieces_of(name)[0].kind == "u":
            counts.update({name[-2:], name[-3:]} if name > "\u2e80" else {name[:4]})
    frequent = {word for word, count in counts.items() if count >= max(12, len(locale_style.zone_names) / 12)}
    return sorted(frequent - set(spellings.PLAIN_WORDS["filler"].split()))


def _from_cldr(locale_style: LocaleStyle) -> Iterator[Entry]:
    yield from _names(locale_style, "month", locale_style.months)
    yield from _names(locale_style, "weekday", locale_style.weekdays)
    halves = [(name, start) for start, names in zip((0, 12), locale_style.am_pm, strict=True) for name in names]
    # A name for half the day may also name a part of it. It is then read as AM or PM.
    periods = dict(locale_style.day_periods) | dict(halves)
    templates = " ".join(locale_style.dates + locale_style.months_only + locale_style.times + locale_style.joins)
    found: list[tuple[str, str, object]] = [
        *((name, "day_period", start) for name, start in periods.items()),
        *(
            (name, "era", era)
            for era, names in zip(("bc", "gregorian"), locale_style.eras, strict=True)
            for name in names
        ),
        *((name, "zone", 0) for name in locale_style.utc_names + words_in(_LITERALS.sub(" ", locale_style.gmt_format))),
        *((word, "zone_word", "") for word in _zone_words(locale_style)),
        *((word, "filler", "") for word in words_in(_LITERALS.sub(" ", templates))),
    ]
    yield from ((*entry, locale_style.language, False) for entry in found)


def _everyday() -> Iterator[Entry]:
    for kind, table, first in (("month", spellings.MONTHS, 1), ("weekday", spellings.WEEKDAYS, 0)):
        for language, line in table.items():
            for value, names in enumerate(line.split(","), first):
                yield from ((name, kind, value, language, False) for name in listed(names))
    # Arabic news gives a month both its Western and its Levantine name.
    for month in range(12):
        arabic = {name for locale_style in locale_styles()["ar"] for name in locale_style.months["wide"][month]}
        yield from ((f"{a} {b}", "month", month + 1, "ar", False) for a in arabic for b in arabic - {a})
    found: list[tuple[str, str, object]] = []
    for calendar, line in spellings.CALENDAR_MONTHS.items():
        for month, names in enumerate(line.split(","), 1):
            found += [(name, "month", f"{month} {calendar}") for name in listed(names)]
    tables: dict[str, dict] = {
        "day_period": spellings.DAY_PERIODS,
        "era": spellings.ERAS,
        "zone": spellings.ZONES,
        "number": spellings.NUMBERS,
        "hour": spellings.HOURS,
    }
    for kind, values in tables.items():
        found += [(name, kind, value) for value, names in values.items() for name in listed(names)]
    found += [(name, "zone", "open") for name in listed(spellings.OPEN_ZONES)]
    found += [(name, "zone", name) for name in iana_names()]
    found += [(name, kind, "") for kind, names in spellings.PLAIN_WORDS.items() for name in listed(names)]
    found += [(name, "roman", month) for month, name in enumerate(spellings.ROMAN, 1)]
    found += [(name, "zone_word", "") for names in spellings.ZONES.values() for name in listed(names) if " " in name]
    for spelled in (spellings.CARDINALS, spellings.ORDINALS):
        found += [(name, "number", day) for day, name in enumerate(spelled, 1)]
    for number in (*range(140), *range(1840, 2101)):
        numeral = spellings.cjk_numeral(number)
        forms = {numeral.replace("〇", zero) for zero in "〇零○"} | {
            numeral.replace("二十", "廿").replace("三十", "卅")
        }
        if 100 < number < 140:  # years of the Republic of China are also counted out
            forms.add("一百" + ("零" if number < 110 else "一" * (number < 120)) + spellings.cjk_numeral(number - 100))
        found += [(form, "number", number) for form in forms]
    yield from ((*entry, "", False) for entry in found)


def build_lexicon(fillers: Sequence[str] = ()) -> Lexicon:
    """`fillers` are further words that may stand in a date, such as those of a user's corrections."""
    found = {
        entry for group in locale_styles().values() for locale_style in group for entry in _from_cldr(locale_style)
    }
    qualifiers = set(spellings.QUALIFIERS.split())
    found = {entry for entry in found if entry[1] != "filler" or entry[0] not in qualifiers}
    found |= {*_everyday(), *((word, "filler", "", "", False) for word in fillers)}
    found |= set(phrase_entries(found))

    senses: dict[str, dict[tuple[str, str, int], set[str]]] = defaultdict(lambda: defaultdict(set))
    entries: dict[str, str] = {}
    for spelling, kind, value, language, derived in found:
        common = language in spellings.COMMON_LANGUAGES or not language
        rank = RARE if derived or not common else ENGLISH if language == "en" else COMMON
        plain = _plain_spellings(spelling) if kind in _RETYPED else set()
        for written in (spelling, *plain):
            keys = _keys(written)
            if keys and not (written in qualifiers and (derived or written != spelling)):
                entries.update(dict.fromkeys(keys[:-1], ""))
                senses[keys[-1]][kind, str(value), rank if written == spelling else max(rank, COMMON)].add(language)
    del senses["d ago"]  # a clipped Catalan August, which would swallow the end of `3d ago`
    for key, meanings in senses.items():
        entries[key] = "|".join(
            f"{kind}:{value}:{rank}:{' '.join(sorted(languages)).strip() if kind in _BY_LANGUAGE else ''}"
            for (kind, value, rank), languages in sorted(meanings.items())
        )

    lines = (*spellings.PLAIN_WORDS.values(), *phrasebook.RANGE_WORDS.values(), phrasebook.WRAPPER_WORDS)
    plain_names = [*listed(" ".join((*lines, phrasebook.PERIODS["en"].replace(",", " "), "c ca ago kw k v"))), *fillers]
    plain_words = {keys[-1] for name in plain_names if (keys := _keys(name))}
    digits = [name for run in DIGIT_NAMES for name in run]
    vocabulary = [UNKNOWN, NOWHERE, *digits, *MARKS, *sorted(plain_words | {"z", "utc", "gmt"})]
    full_months = {
        keys[-1]
        for language in spellings.COMMON_LANGUAGES
        for locale_style in locale_styles()[language]
        for names in locale_style.months["wide"]
        for name in names
        if (keys := _keys(name)) and len(keys) == 1 and len(name) >= (5 if language == "en" else 6)
    }
    return Lexicon(entries, vocabulary, sorted(full_months))
