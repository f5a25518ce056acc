"""What a cell holds, as far as that helps to find a file's delimiter, header and footer."""

import re
from collections.abc import Iterable

from datenorm.tables.protocol import CellKind, Hints

Row = list[str]
LONGEST_DATE = 63
_NUMBER = re.compile(r"\W*(?:\d[\d ',]*(?:\.\d+)?(?:e[-+]?\d+)?|\d{1,3}(?:\.\d{3})+(?:,\d+)?)\W*", re.IGNORECASE)
_DIGIT = re.compile(r"\d")


def is_number(cell: str) -> bool:
    return cell.isdecimal() or bool(_NUMBER.fullmatch(cell[:80]))


def has_digit(cell: str) -> bool:
    return cell[:1].isdecimal() or bool(_DIGIT.search(cell, 0, 80))


def count_filled(row: Row) -> int:
    return len(list(filter(str.strip, row)))


class CellKinds:
    """A cache of `Hints.classify`. Each call has a fixed overhead, so `learn` classifies many cells at once."""

    def __init__(self, hints: Hints) -> None:
        self.names_a_date, self._classify = hints.names_a_date, hints.classify
        self._kinds: dict[str, CellKind] = {"": CellKind.EMPTY}

    def learn(self, rows: Iterable[Iterable[str]]) -> None:
        asked = []
        for cell in {cell for row in rows for cell in row}.difference(self._kinds):
            text = cell.strip()
            # Ids and amounts can be read as dates too. Only long whole numbers, such as `20210314`, are worth asking.
            if len(text) > LONGEST_DATE or (is_number(text) and not (text.isdigit() and len(text) >= 8)):
                self._kinds[cell] = CellKind.OTHER
            else:
                asked.append(cell)
        if asked:
            self._kinds.update(zip(asked, self._classify(asked), strict=True))

    def _kind(self, cell: str) -> CellKind:
        if cell not in self._kinds:
            self.learn([[cell]])
        return self._kinds[cell]

    def is_date(self, cell: str) -> bool:
        return has_digit(cell) and self._kind(cell) is CellKind.DATE

    def is_empty(self, cell: str) -> bool:
        """Blank, or a null marker such as `n/a`."""
        return not has_digit(cell) and self._kind(cell) is CellKind.EMPTY
