"""What the other columns of a table hold, row by row. The judge asks only where a column's own cells leave doubt."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from datenorm.model.lexicon import COMMON, Lexicon, fold
from datenorm.reading.containers import as_text
from datenorm.reading.evidence.countries import Country
from datenorm.reading.evidence.headers import read_header
from datenorm.reading.shapes.family import Family
from datenorm.reading.shapes.reader import Chunk

_YEAR = re.compile(r"^\s*(?P<year>(?:1[5-9]|2[01])\d\d)(?:\.0+)?\s*$")
_ZONES = re.compile(
    r"(?<![a-z])(tz|tzid|tzname|(utc|gmt).?offset)(?![a-z])|time.?zone|zeitzone|fuseau|(zona|fuso|huso).(h?orari[ao]|horário)|"
    r"tijdzone|часовой.пояс|时区|時區|タイムゾーン|시간대",
    re.IGNORECASE,
)


def names_zones(header: str) -> bool:
    return bool(_ZONES.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)))


def years_in(cells: pa.Array) -> np.ndarray:
    """The year that each cell holds and nothing else; 0 for the others."""
    found = pc.extract_regex(as_text(cells), _YEAR.pattern)
    years = pc.if_else(found.is_valid(), found.field(0), "0").cast(pa.int32())
    return np.frombuffer(years.buffers()[1] or b"", np.int32, len(years), 4 * years.offset)


class Holds(Enum):
    YEAR = auto()
    MONTH = auto()
    WEEKDAY = auto()  # 0 for Monday
    DATE = auto()  # in days since 1970


class RowColumn(NamedTuple):
    name: str
    holds: Holds
    values: np.ndarray
    known: np.ndarray
    doubt: float = 0.0  # that its dates lie in another century


class RowSample(NamedTuple):
    """The same rows of the column and of those that may bear on it."""

    cells: Chunk
    others: list[RowColumn]


class Rows(Protocol):
    @property
    def samples(self) -> dict[str, list[str]]:
        """Some non-empty cells of each column."""

    def sample(self, *holding: Holds) -> RowSample | None:
        """None if no other column holds such things."""

    @property
    def countries(self) -> dict[Country, str]:
        """The countries that the whole table seems to be from, and a column that shows each."""

    def shows_another_calendar(self) -> bool:
        """Whether the table's other headers or dates belong to a calendar that is not Gregorian."""

    def unproven_side(self, family: Family, order: str) -> tuple[str, list[str]] | None:
        """A column that tells American rows from others, and its American values.

        None unless the rows that would usually have the other order (American rows, if `order` is DMY) prove no order.
        """

    def proofs_by_value(self, family: Family, column: str | None = None) -> dict[str, dict[str, Counter[str]]]:
        """For `column`, or each with few values, and for each value: the distinct cells that prove DMY, and MDY."""


def _named(text: str, holds: Holds, lexicon: Lexicon) -> int | None:
    """The month or the weekday that a text names, if the languages agree on it."""
    senses = lexicon.word(fold(text.strip().rstrip("."))).likeliest(holds.name.lower())
    values = {sense.value for sense in senses if sense.rank <= COMMON}
    return int(value) if len(values) == 1 and (value := values.pop()).isdigit() else None


def holds_of(header: str, texts: list[str], lexicon: Lexicon) -> Holds | None:
    """Whether a column with this sample of non-empty cells holds years, months or weekdays."""
    if not texts:
        return None
    most = len(texts) - len(texts) // 4
    if sum(bool(_YEAR.match(text)) for text in texts) >= most:
        return Holds.YEAR
    if all(text.strip().isdecimal() and len(text) < 3 for text in texts):
        return Holds.MONTH if read_header(header).month else None
    if len(distinct := set(texts)) > 12:
        return None
    named = (
        holds
        for holds in (Holds.WEEKDAY, Holds.MONTH)
        if all(_named(text, holds, lexicon) is not None for text in distinct)
    )
    return next(named, None)


def row_column(name: str, holds: Holds, cells: pa.Array, lexicon: Lexicon) -> RowColumn:
    if holds is Holds.YEAR:
        years = years_in(cells)
        return RowColumn(name, holds, years, years > 0)
    found = [
        int(text) if text.strip().isdecimal() and len(text) < 3 else _named(text, holds, lexicon)
        for text in cells.to_pylist()
    ]
    return RowColumn(
        name, holds, np.array([each or 0 for each in found]), np.array([each is not None for each in found])
    )


def proving_rows(chunk: Chunk, family: Family) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """For DMY and for MDY: the rows of a family that fit it and not the other, and a key for each one's date."""
    for group in (group for group in chunk.groups if group.layout.family == family):
        fits = {each.order: group.possible >> bit & 1 == 1 for bit, each in enumerate(group.layout.assignments)}
        for order, other in (("DMY", "MDY"), ("MDY", "DMY")):
            if order in fits and len(places := np.flatnonzero(fits[order] & ~fits.get(other, np.False_))):
                yield order, chunk.rows_of(group, places), group.keys(places)
