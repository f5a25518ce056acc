"""What an output folder remembers of its files, so that a rerun need not read them and a dataset has a history."""

import copy
import datetime as dt
import json
from collections.abc import Callable, ItemsView, Iterator, Mapping, ValuesView
from contextlib import suppress
from typing import Annotated, Any

import msgspec
from msgspec.structs import replace

from datenorm.lake.discovery.findings import ColumnProfile, TableProfile
from datenorm.lake.settings.paths import series_glob
from datenorm.lake.storage.place import FORMAT_VERSION, Place
from datenorm.reading import ARROW_TYPES, Proofs
from datenorm.report.records import BrokenRule, Drift


class Publication(msgspec.Struct, frozen=True, rename={"proofs_key": "lent"}):
    """An output as it was published, and what it depended on."""

    output: str  # its fingerprint
    model: str
    proofs_key: str
    types: dict[str, str]
    drift: list[Drift]
    unresolved: int
    over_limit: bool
    quarantined: bool
    stamps: dict[str, str]  # of the output and its sidecars
    name: str | None  # its relative path, if that is not the record's: a Delta file is named for its content
    broken_rules: list[BrokenRule] = []
    borrows: bool = False  # an order from the dataset's other files


class Membership(msgspec.Struct, frozen=True):
    """The Delta table and the partition that a data file belongs to."""

    table: str  # its path, in the same form as `Record.source`
    partition: str


class Legacy(msgspec.Struct, frozen=True):
    """The column types and order proofs of files that have left a Delta table.

    They are kept because the rows may have been rewritten into files that hold less evidence.
    """

    types: dict[str, str]
    proofs: dict[str, dict[str, Proofs]]  # by series and column


class Contents(msgspec.Struct, frozen=True):
    """The titles of a workbook's sheets, or why they cannot be read."""

    stamp: str
    titles: list[str]
    error: str | None = None


class Record(msgspec.Struct, frozen=True):
    """One input, with one content and one set of settings."""

    source: str  # relative to the output folder where it can be, so that a project can be moved
    format: str  # of the output
    stamp: str
    fingerprint: str
    settings: str
    year: Annotated[int, msgspec.Meta(ge=1970, le=9999)]  # when it was first read, which fixes the century window
    facts: TableProfile | None = None
    error: str | None = None  # why its content cannot be read
    publication: Publication | None = None
    replaced_by: str | None = None  # what must be published before its output is retired
    member: Membership | None = None  # of a Delta table

    @property
    def series(self) -> str:
        """A path pattern for the files that share their evidence of day/month order with this one."""
        return series_glob(self.member.partition if self.member else self.source)


class _Stored(msgspec.Struct):
    format_version: int
    files: dict[str, Record]
    skipped: dict[str, str]
    workbooks: dict[str, Contents]
    tables: dict[str, str]
    legacies: dict[str, Legacy]

    def __post_init__(self) -> None:
        for relative, record in self.files.items():
            for finding in record.facts.findings.values() if record.facts else ():
                if finding.kind is not None and finding.kind not in ARROW_TYPES:
                    raise ValueError(f"`kind` of {relative!r} has the unknown type {finding.kind!r}")
            for published in record.publication.types.values() if record.publication else ():
                if published not in ARROW_TYPES:
                    raise ValueError(f"`types` of {relative!r} has the unknown type {published!r}")
        for table, legacy in self.legacies.items():
            if unknown := set(legacy.types.values()) - set(ARROW_TYPES):
                raise ValueError(f"`types` of {table!r} has the unknown type {min(unknown)!r}")


def _check_complete(record: dict[str, Any]) -> None:
    """Every field is always written, so a missing one is damage even if it has a default."""
    parts: list[tuple[dict[str, Any], type]] = [(record, Record)]
    if facts := record.get("facts"):
        parts += [(facts, TableProfile), *((each, ColumnProfile) for each in facts.get("findings", {}).values())]
    for stored, declared in parts:
        if missing := declared.__annotations__.keys() - stored.keys():
            raise ValueError(f"the field `{min(missing)}` is missing")


def _upgraded(document: dict[str, Any]) -> dict[str, Any]:
    """Upgrade a version 1 ledger, by filling in the fields that version 2 added."""
    if document["format_version"] == 1 and isinstance(document.get("files"), dict):
        document |= {"skipped": {}, "workbooks": {}, "tables": {}, "legacies": {}}
        for record in document["files"].values():
            if isinstance(record, dict):
                record |= {"replaced_by": None, "member": None}
                if isinstance(record.get("publication"), dict):
                    record["publication"]["name"] = None
                with suppress(KeyError, TypeError, AttributeError):  # the check that follows names the damage
                    for finding in record["facts"]["findings"].values():
                        finding |= {"is_read": True, "verdict": None, "answers": {}, "wants": None, "offers": {}}
    return document


def _as_written(data: bytes) -> _Stored | None:
    """The fast path: a ledger that encodes back to the same bytes lacks no field. None if it needs `_checked`."""
    with suppress(msgspec.DecodeError, UnicodeError):
        stored = msgspec.json.decode(data, type=_Stored)
        if stored.format_version == FORMAT_VERSION and msgspec.json.encode(stored) == data:
            return stored
    return None


def _checked(document: dict[str, Any]) -> _Stored:
    stored = msgspec.convert(document := _upgraded(document), _Stored)
    for record in document["files"].values():
        _check_complete(record)
    return stored


class Ledger(Mapping[str, Record]):
    """Records by their output's relative path. A record is frozen, and is replaced only through these methods."""

    def __init__(
        self,
        records: Mapping[str, Record] | None = None,
        skipped: Mapping[str, str] | None = None,
        workbooks: Mapping[str, Contents] | None = None,
        tables: Mapping[str, str] | None = None,
        legacies: Mapping[str, Legacy] | None = None,
    ) -> None:
        self._records = dict(records or {})
        self.skipped = dict(skipped or {})  # the stamps of inputs that held no table, by source
        self.workbooks = dict(workbooks or {})  # by source
        self.tables = dict(tables or {})  # the source of each Delta table, by its output's relative path
        self.legacies = dict(legacies or {})  # by the table's source

    @classmethod
    def read(cls, place: Place, warn: Callable[[str], None]) -> Ledger:
        """A ledger that is lost or damaged is started afresh."""
        try:
            stored = _as_written(place.read()) or _checked(place.read_json())
        except FileNotFoundError:
            return cls()
        except ValueError as error:
            warn(f"the ledger {place.name} is damaged ({error}): the inputs are read again")
            return cls()
        return cls(stored.files, stored.skipped, stored.workbooks, stored.tables, stored.legacies)

    def __getitem__(self, relative: str) -> Record:
        return self._records[relative]

    def __iter__(self) -> Iterator[str]:
        return iter(self._records)

    def __len__(self) -> int:
        return len(self._records)

    def __contains__(self, relative: object) -> bool:
        return relative in self._records

    def items(self) -> ItemsView[str, Record]:
        return self._records.items()

    def values(self) -> ValuesView[Record]:
        return self._records.values()

    def __eq__(self, other: object) -> bool:
        """Quick for a copy, as the two share their unchanged records."""
        return isinstance(other, Ledger) and vars(self) == vars(other)

    def copy(self) -> Ledger:
        return Ledger(self._records, self.skipped, self.workbooks, self.tables, self.legacies)

    def add(self, relative: str, **fields: Any) -> None:
        """Start a new record. It keeps the year of the file's first record, so two-digit years keep their century."""
        year = self[relative].year if relative in self else dt.datetime.now(dt.UTC).year
        self._records[relative] = Record(year=year, **fields)

    def restamp(self, relative: str, source: str, stamp: str, member: Membership | None = None) -> None:
        """Note that an input was moved or touched, with its content unchanged."""
        self._records[relative] = replace(self[relative], source=source, stamp=stamp, member=member)

    def publish(self, relative: str, publication: Publication) -> None:
        self._records[relative] = replace(self[relative], publication=publication)

    def inherit_year(self, relative: str, earlier_name: str) -> None:
        self._records[relative] = replace(self[relative], year=min(self[relative].year, self[earlier_name].year))

    def supersede(self, relative: str, replaced_by: str | None) -> None:
        self._records[relative] = replace(self[relative], replaced_by=replaced_by)

    def forget(self, relative: str) -> None:
        del self._records[relative]

    def bequeath(self, relative: str) -> None:
        """Forget a file that has left its Delta table, keeping its published types and proofs in `legacies`."""
        record = self._records.pop(relative)
        if not (record.member and record.facts and record.publication) or record.publication.quarantined:
            return
        legacy, types = self.legacies.get(record.member.table, Legacy({}, {})), record.publication.types
        proofs = copy.deepcopy(legacy.proofs)
        for name in sorted(types.keys() & record.facts.findings.keys()):
            for family, votes in record.facts.findings[name].proofs.items():
                kept = proofs.setdefault(record.series, {}).setdefault(name, {}).setdefault(family, {})
                # The maximum, not the sum: a row that is rewritten ten times must still count once.
                kept |= {orders: max(count, kept.get(orders, 0)) for orders, count in votes.items()}
        self.legacies[record.member.table] = Legacy(legacy.types | types, proofs)

    def forget_table(self, relative: str) -> None:
        source = self.tables.pop(relative)
        self.legacies.pop(source, None)
        self._records = {key: each for key, each in self.items() if not (each.member and each.member.table == source)}

    def to_bytes(self) -> bytes:
        files = dict(sorted(self._records.items()))
        stored = {"format_version": FORMAT_VERSION, "files": files, "skipped": self.skipped}
        stored |= {"workbooks": self.workbooks, "tables": self.tables, "legacies": self.legacies}
        try:
            return msgspec.json.encode(stored)
        except UnicodeEncodeError:  # a file name that is not Unicode, which only the slower encoder can escape
            return json.dumps(msgspec.to_builtins(stored)).encode()
