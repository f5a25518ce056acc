"""The tables that are part of something larger: a workbook's sheets, and a Delta table's data files."""

import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, BinaryIO

from datenorm.lake.storage.place import Place, Stat

if TYPE_CHECKING:
    from datenorm.tables.delta.files import LiveFile

# What some filesystem forbids, what readers would take for hidden or for a pattern, and what looks escaped already.
_UNSAFE = (
    r'(?i)[\x00-\x1f\x7f/\\:*?"<>|]|%(?=[0-9a-f]{2})|^[._]|^~(?=\$)|[. ]\Z'
    r"|^(?=(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|\Z))."
)


def file_name(title: str) -> str:
    """A name that any disk takes. Different titles give different names."""
    return re.sub(_UNSAFE, lambda found: f"%{ord(found[0]):02X}", title) or "%00"


@dataclass(frozen=True)
class Sheet(Place):
    """Its path is `book.xlsx/Orders`, so that rules and datasets take a workbook for a folder."""

    book: Place = field(kw_only=True, repr=False, compare=False)
    title: str = field(kw_only=True)

    @classmethod
    def within(cls, book: Place, title: str) -> Sheet:
        place = book / file_name(title)
        return cls(place.remote, place.path, place.name, place.options, book=book, title=title)

    @property
    def parent(self) -> Place:
        return self.book

    def stat(self, listed: dict[str, Any] | None = None) -> Stat:
        return self.book.stat(listed)

    def open(self) -> BinaryIO:
        return self.book.open()

    def fingerprint(self) -> str:
        return f"{self.book.fingerprint()}/{file_name(self.title)}"


@dataclass(frozen=True)
class DataFile(Place):
    """A live file of a Delta table."""

    table: Place = field(kw_only=True, repr=False, compare=False)
    live: LiveFile = field(kw_only=True, repr=False, compare=False)

    @classmethod
    def within(cls, table: Place, live: LiveFile) -> DataFile:
        place = table / live.path
        return cls(place.remote, place.path, place.name, place.options, table=table, live=live)

    def fingerprint(self) -> str:
        """The bytes alone do not give the rows of a file that has a deletion vector or mapped columns."""
        is_plain = self.live.mapping == "none" and not self.live.deleted
        return super().fingerprint() if is_plain else f"{super().fingerprint()}/{self.live.key}"
