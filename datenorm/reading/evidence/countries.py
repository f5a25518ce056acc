"""Marks of a country in a table's other columns: its name or code, its currency, a locale, a zone or a city."""

import functools
import re
from collections import Counter
from enum import StrEnum

import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading.containers import as_text
from datenorm.reading.evidence.headers import read_header


class Country(StrEnum):
    """By how it writes dates. The last two are named as their calendars are."""

    AMERICAN = "american"
    DAY_FIRST = "day first"
    ETHIOPIAN = "ethiopian"
    NEPALI = "nepali"


# The commonest marks of each.
_MARKS = {
    Country.AMERICAN: (
        r"(en[-_])?u\.?s\.?(a\.?)?|840|(north )?america|amer|ee\.? ?uu\.?|usd|(us ?)?\$|(us )?dollars?|"
        r"us[-_/ ]\w+(-\d)?|\w+[-_ ]usa?|nyc|(america/)?(new.york|chicago|denver|los.angeles)|san francisco|boston|"
        r"seattle|.*(united states|estados unidos|tats-unis|vereinigte staaten).*"
    ),
    Country.DAY_FIRST: (
        r"(en[-_])?(gb|au|nz|ie)|uk|gbr|gbp|eur|aud|nzd|inr|brl|mxn|zar|sgd|aed|[£€₹]|emea|london|europe/\w+|"
        r"united kingdom|great britain|england|ireland|australia|india|france|germany|spain|italy|brazil"
    ),
    Country.ETHIOPIAN: r"etb|birr|ብር|ethiopia|(africa/)?addis.ab[ae]ba|am[-_]et",
    Country.NEPALI: r"npr|nrs|रु|nepal|(asia/)?kath?mandu|ne[-_]np",
}
_CURRENCIES = "$ US$ USD £ GBP € EUR ₹ INR AUD NZD BRL MXN ZAR SGD AED ETB Birr ብር NPR NRs रु".split()  # noqa: SIM905
_AROUND_CURRENCY = "0123456789.,'()+- \u00a0"
_LONGEST = 40
_MOST = 0.9  # the share of a column's cells that makes its table one country's


@functools.cache
def _pattern() -> re.Pattern[str]:
    return re.compile("|".join(f"(?P<{country.name}>{marks})" for country, marks in _MARKS.items()), re.IGNORECASE)


@functools.lru_cache(maxsize=1 << 12)
def _country_of(mark: str) -> Country | None:
    found = _pattern().fullmatch(mark)
    return Country[str(found.lastgroup)] if found else None


def is_american(mark: str) -> bool:
    return _country_of(mark) is Country.AMERICAN


def marks_in(cells: pa.Array) -> pa.Array:
    """The values by which a column groups rows. An amount such as `$1,200.50` counts as its currency."""
    texts = as_text(cells)
    try:
        bare, trimmed = pc.utf8_trim(texts, _AROUND_CURRENCY), pc.utf8_trim_whitespace(texts)
    except pa.ArrowInvalid:  # a stray byte in another column must not fail the file
        bare = trimmed = pc.ascii_trim_whitespace(texts)
    return pc.if_else(pc.is_in(bare, pa.array(_CURRENCIES, bare.type)), bare, trimmed)


def countries_in(texts: list[str]) -> Counter[Country]:
    """How many of these cells mark each country. A number alone marks none."""
    found = Counter[Country]()
    for text in texts:
        bare = text.strip(_AROUND_CURRENCY)
        if bare and len(text) < _LONGEST and (country := _country_of(bare if bare in _CURRENCIES else text.strip())):
            found[country] += 1
    return found


def marks_countries(header: str, texts: list[str]) -> bool:
    """Whether a column with this sample of non-empty cells may tell which country each row is from."""
    return read_header(header).country or bool(countries_in(texts))


def country_of(texts: list[str]) -> Country | None:
    """The country that nearly all of this sample of a column marks."""
    return next((country for country, cells in countries_in(texts).items() if cells >= _MOST * len(texts)), None)
