"""How an input is stored, as report.json records it under `input.format`."""

from typing import Literal

from msgspec import UNSET, Struct, UnsetType

SwapOutcome = Literal["swapped back", "in doubt"]


class FormatDetails(Struct, frozen=True, omit_defaults=True):
    """A format gives the fields that it has. `UNSET` leaves a key out where null or false would be an answer."""

    format: str
    sheet: str | None = None
    hidden: bool | UnsetType = UNSET
    date_system: int | None = None
    compression: str | UnsetType | None = UNSET
    row_groups: int | None = None
    encoding: str | None = None
    bom: bool | UnsetType = UNSET
    delimiter: str | UnsetType | None = UNSET  # None if the file has one column
    header: int | bool | None = None  # its line, counted from 1, or False for none
    doubtful_header: tuple[str, ...] = ()  # the names, if their line may be a row or a title
    half_converted: dict[str, SwapOutcome] = {}  # by column
    maps: tuple[str, ...] | UnsetType = UNSET
    set_aside: dict[str, int] = {}  # the lines that are no rows, by their kind
    first_broken_line: int | None = None
