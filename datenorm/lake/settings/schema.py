"""The keys of datenorm.toml. Each is a field of a record, here or in `Options` or `CsvOptions`, and has its type."""

import datetime as dt
import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from datenorm.errors import UsageError
from datenorm.reading import ARROW_TYPES, Options
from datenorm.tables import CsvOptions
from datenorm.tables.formats import FORMATS

FORMAT_VERSION = 1  # of `decided`. A file that states none has the first
Stated = dict[str, Any]  # only the keys that a user gave, so that an omitted one overrides nothing


def _one_of(choices: Iterable[str]) -> Meta:
    return Meta(pattern=rf"\A({'|'.join(choices)})\Z", description=f"use one of {', '.join(choices)}")


# A description is the remedy that an error gives.
_Text = Annotated[str, Meta(min_length=1, description="use text in quotes")]
_SHARE = Meta(ge=0, le=1, description="use a share from 0 to 1, such as 0.05")
_CORRECTIONS_TABLE = Meta(description='use a table, as in corrections."text" = "2021-03-14"')
_CORRECTIONS_FILE = Meta(description='name a file, as in corrections = "corrections.csv", or use a [[rule]]')
_REQUIRED = Meta(description='use true, false, or the columns\' names, as in ["booked"]')
_REMEDIES = {
    str: "use text in quotes",
    bool: "use true or false",
    int: "use a whole number",
    dict: "use a table",
    dt.date: "use a day, such as 2021-03-14",
}


@dataclass(frozen=True, kw_only=True)
class ColumnOutput:
    raw: Annotated[str, _one_of(("unresolved", "all", "none"))] = "unresolved"
    max_unresolved: Annotated[int, _SHARE] | Annotated[float, _SHARE] = 0.05  # 1 is not made 1.0: it is in the digest
    type: Annotated[str, _one_of(ARROW_TYPES)] | None = None


@dataclass(frozen=True, kw_only=True)
class ColumnChecks:
    """The checks that a column must pass. None of them changes how a cell is read."""

    required: Annotated[bool, _REQUIRED] | tuple[_Text, ...] | _Text = False
    earliest: dt.date | None = None
    latest: dt.date | None = None

    def __post_init__(self) -> None:
        if self.earliest and self.latest and self.earliest > self.latest:
            raise UsageError(f"earliest is {self.earliest}, which is after latest, {self.latest}: change one of them")


@dataclass(frozen=True)
class FileOutput:
    to: Annotated[str, _one_of(FORMATS)] | None = None
    allow_drift: bool = False


@dataclass(frozen=True)
class Rule:
    """The keys that only a `[[rule]]` has, and its others in `stated`."""

    path: _Text | None = None
    column: _Text | None = None
    date: bool | None = None
    corrections: Annotated[dict[str, Any], _CORRECTIONS_TABLE] = field(default_factory=dict)
    decided: Any = None  # a table in the file, and `ColumnRules` once it is read
    stated: Stated = field(default_factory=dict)


@dataclass(frozen=True)
class TopLevel:
    """The keys that only the top of the file has, and its others in `stated`."""

    format_version: int = FORMAT_VERSION
    discover: bool = True
    rule: Annotated[tuple[Stated, ...], Meta(description="start each with [[rule]]")] = ()
    corrections: Annotated[str, _CORRECTIONS_FILE] = ""
    labelled: _Text | None = None
    records: _Text | None = None
    mirror: bool = False
    quarantine: bool | None = None
    stated: Stated = field(default_factory=dict)


_ANYWHERE = (Options, ColumnOutput, ColumnChecks, CsvOptions, FileOutput)


@functools.cache
def _types(*records: type) -> dict[str, Any]:
    hints = (get_type_hints(record, include_extras=True) for record in records)
    return {key: hint for each in hints for key, hint in each.items() if key != "stated"}


def pick(stated: Stated, *records: type) -> Stated:
    """The keys that are fields of these records."""
    return {key: value for key, value in stated.items() if key in _types(*records)}


def _remedy(hint: Any) -> str | None:
    if get_origin(hint) in (Union, UnionType):
        return _remedy(get_args(hint)[0])
    if get_origin(hint) is Annotated:
        return hint.__metadata__[0].description
    return _REMEDIES.get(get_origin(hint) or hint)


def checked(stated: Stated, *records: type) -> Stated:
    """The values as their fields' types. The keys of columns and files are always allowed, and those of `records`."""
    records = (*records, *_ANYWHERE)
    types, values = _types(*records), {}
    for key, value in stated.items():
        if key not in types:
            import difflib

            near = difflib.get_close_matches(key, types, 1)
            raise UsageError(f"{key!r} is not a setting here: use {', '.join(near or types)}")
        try:
            values[key] = msgspec.convert(value, types[key])
        except msgspec.ValidationError as error:
            raise UsageError(f"{key} is {value!r}: {_remedy(types[key]) or error}") from None
    for record in records:
        record(**pick(values, record))  # it checks what a type cannot, such as a time zone's name
    return values


def read_section[Section: (Rule, TopLevel)](entry: Stated, section: type[Section]) -> Section:
    values = checked(entry, section)
    return section(**pick(values, section), stated=pick(values, *_ANYWHERE))
