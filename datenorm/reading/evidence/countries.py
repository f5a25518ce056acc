"""Marks of a country in a table's other columns: its name or code, its currency, a locale, a zone or a city."""

import functools
import re
from collections import Counter
from enum import StrEnum

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.reading.containers import as_text
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.kernels.masking import shapes_of
from datenorm.reading.kernels.text import text_of


class Country(StrEnum):
    """By how it writes dates. Those with a calendar of their own are named as that is."""

    AMERICAN = "american"
    DAY_FIRST = "day first"
    ETHIOPIAN = "ethiopian"
    NEPALI = "nepali"
    THAI = "buddhist"
    TAIWANESE = "roc"
    JAPANESE = "japanese"


# The commonest marks of each. The Philippines count as American, as they put the month first too.
_MARKS = {
    Country.AMERICAN: (
        r"(en[-_])?u\.?s\.?(a\.?)?|840|(north )?america|amer|ee\.? ?uu\.?|usd|(us ?)?\$|(us )?dollars?|"
        r"us[-_/ ]\w+(-\d)?|\w+[-_ ]usa?|nyc|(america/)?(new.york|chicago|denver|los.angeles)|san francisco|boston|"
        r"seattle|.*(united states|estados unidos|tats-unis|vereinigte staaten).*|usa?\d{1,4}|.*\b(?-i:USA?)\b.*|"
        r"(amazon|ebay)\.com|en[-_]ph|(?-i:PH[LP]?)|₱|philippines|(asia/)?manila"
    ),
    Country.DAY_FIRST: (
        r"(en[-_])?(gb|au|nz|ie)|uk|gbr|gbp|eur|aud|nzd|inr|brl|mxn|zar|sgd|aed|[£€₹]|emea|london|europe/\w+|"
        r"united kingdom|great britain|england|ireland|australia|india|france|germany|spain|italy|brazil|"
        r"(gb|uk|de|fr)\d{1,4}|.*\b(?-i:UK)\b.*|(amazon|ebay)\.(co\.uk|de|fr|it|es)"
    ),
    Country.ETHIOPIAN: r"etb|birr|(?-i:Br)|ብር|ethiopia|(africa/)?addis.ab[ae]ba|am[-_]et",
    Country.NEPALI: r"npr|nrs|रु|रू|nepal|(asia/)?kath?mandu|ne[-_]np",
    Country.THAI: r"thb|฿|baht|บาท|(th[-_])?th|tha|thailand|(asia/)?bangkok",
    Country.TAIWANESE: r"twd|ntd|nt\$|(zh[-_])?tw|twn|taiwan|[台臺]灣|(asia/)?taipei",
    Country.JAPANESE: r"jpy|円|(ja[-_])?jp|jpn|japan|日本|(asia/)?tokyo",
}
# In an amount. A code outranks a sign, as in `$12.50 AUD`.
_CODES = (
    "USD|GBP|EUR|INR|AUD|NZD|CAD|BRL|MXN|ZAR|SGD|HKD|AED|CHF|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB|IDR|KES|NGN|ETB|NPR|"
    "THB|TWD|JPY|PHP|円|บาท|Birr|Br|ብር|NRs|रु|रू|Rs|kr|zł|Kč|Ft|lei|TL|руб|Rp|KSh|Fr"
)
_CURRENCIES = (rf"(?<![^\W\d])(?:{_CODES})(?![^\W\d])", r"(?<![A-Z])[A-Z]{0,2}\$|[£€₹₺₽₦฿₱]")
# As in `Amount (USD)`. Other marks may head a column that is about that country.
_IN_HEADER = ("usd", "etb", "birr", "npr", "thb", "baht", "twd", "ntd", "jpy")
_SCRIPTS = {Country.THAI: re.compile("[ก-ฮ]"), Country.JAPANESE: re.compile("[ぁ-ゖァ-ヺ]")}
_MOST_WORDS = 3  # of an amount: `USD 1.2 M`
_LONGEST = 40
_MASK = str.maketrans("123456789", "0" * 9)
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


@functools.lru_cache(maxsize=1 << 12)
def _currency_of(shape: bytes) -> str | None:
    """Of an amount with this shape, such as `$0,000.00`. Bare numbers and other text have none."""
    text = shape.decode(errors="replace")
    if "0" not in text or len(text) >= _LONGEST or len(re.findall(r"[^\W\d]+", text)) > _MOST_WORDS:
        return None
    return next((found[0] for pattern in _CURRENCIES if (found := re.search(pattern, text))), None)


def _trimmed(texts: pa.Array) -> pa.Array:
    try:
        return pc.utf8_trim_whitespace(texts)
    except pa.ArrowInvalid:  # a stray byte in another column must not fail the file
        return pc.ascii_trim_whitespace(texts)


def _currencies(texts: pa.Array) -> tuple[list[str | None], np.ndarray]:
    """The currency of each shape, and the shape of each cell."""
    if not len(texts):
        return [], np.empty(0, np.int32)
    shapes = shapes_of(text_of(texts))
    return [_currency_of(shape) for shape, _ in shapes.keys], shapes.ids


def marks_in(cells: pa.Array) -> pa.Array:
    """The values by which a column groups rows. An amount such as `$1,200.50` counts as its currency."""
    currencies, shapes = _currencies(texts := as_text(cells))
    if not any(currencies):
        return _trimmed(texts)
    return pc.coalesce(pa.array(currencies, texts.type).take(pa.array(shapes)), _trimmed(texts))


def distinct_marks(cells: pa.Array) -> pa.Array:
    """The distinct values of `marks_in`, without making one for each amount."""
    texts = as_text(pc.unique(cells) if pa.types.is_dictionary(cells.type) else cells)
    currencies, shapes = _currencies(texts)
    if any(currencies):
        texts = texts.filter(np.array([each is None for each in currencies]).take(shapes))
    return pc.unique(pa.concat_arrays([pa.array(filter(None, currencies), texts.type), _trimmed(pc.unique(texts))]))


def _marks_among(texts: list[str]) -> Counter[Country | None]:
    """How many of these cells mark each country; None for the amounts of any other. A number alone marks none."""
    found = Counter[Country | None]()
    for shape, cells in Counter("\0".join(texts).translate(_MASK).split("\0")).items():
        if len(text := shape.strip()) < _LONGEST:
            currency = _currency_of(text.encode(errors="replace"))
            if (country := _country_of(currency or text)) or currency:
                found[country] += cells
    return found


def marks_countries(header: str, texts: list[str]) -> bool:
    """Whether a column with this sample of non-empty cells may tell which country each row is from."""
    return read_header(header).country or bool(_marks_among(texts))


@functools.lru_cache(maxsize=1 << 12)
def country_named(header: str) -> Country | None:
    """The country whose currency a header names."""
    return next((_country_of(word) for word in re.findall("[a-z]+", header.lower()) if word in _IN_HEADER), None)


def country_of(texts: list[str]) -> Country | None:
    """The country that nearly all of this sample of a column marks."""
    return next((country for country, cells in _marks_among(texts).items() if cells >= _MOST * len(texts)), None)


def country_by_script(texts: list[str]) -> Country | None:
    """The country in whose own letters most of this sample of a column is written."""
    worded = [text for text in texts if not text.isascii()]
    found = (each for each, letters in _SCRIPTS.items() if 2 * len(list(filter(letters.search, worded))) > len(texts))
    return next(found, None) if worded else None
