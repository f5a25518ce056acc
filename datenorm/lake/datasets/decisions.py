"""Decide what the files of a dataset share, and which of them drift from it. No file is read here."""

import functools
import heapq
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import NamedTuple

from msgspec import Struct, field

from datenorm.lake.datasets.ledger import Legacy, Record
from datenorm.lake.discovery.findings import ENOUGH_DATES, ColumnProfile, TableProfile, date_type
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.paths import dataset_pattern, table_pattern
from datenorm.lake.storage.place import digest
from datenorm.reading import Proofs, conclusions, merge_proofs, widest
from datenorm.report.records import Drift
from datenorm.tables import format_of

ALLOW = {"allow_drift": True}


class SeriesProofs(NamedTuple):
    """What the files of a series prove together, by column."""

    totals: dict[str, Proofs]
    witnesses: dict[str, dict[str, list[tuple[int, str]]]]  # as `_best_witnesses` gives them


class Decision(Struct, dict=True):
    """What a file takes from its dataset."""

    dataset: str
    files: int
    year: int
    types: dict[str, str] = {}  # of its date columns
    drift: list[Drift] = []
    unread: list[str] = []  # date columns of which no file has a cell that is read
    source: str = ""
    findings: Mapping[str, ColumnProfile] = {}  # its own
    series: SeriesProofs = field(default_factory=lambda: SeriesProofs({}, {}))

    @functools.cached_property
    def proofs(self) -> dict[str, Proofs]:
        """The order proofs of the series' other files, by column. Lazy, as most files of a rerun never need them."""
        names = (name for name in self.types if name in self.findings)
        return {name: _proofs_of_others(self.series.totals[name], self.findings[name].proofs) for name in names}

    @functools.cached_property
    def proof_sources(self) -> dict[str, str]:
        """By column, the name of the other file with the most cells that prove an order."""
        sources = {}
        for name, lent in self.proofs.items():
            best = (each for family in lent for each in self.series.witnesses[name].get(family, ()))
            if others := [each for each in best if each[1] != self.source]:
                sources[name] = _name_beside(max(others)[1], self.source)
        return sources

    @property
    def proofs_key(self) -> str:
        """A digest of the orders that the proofs establish. One more file that agrees does not change it."""
        return digest({name: verdict for name, proofs in self.proofs.items() if (verdict := conclusions(proofs))})


class DatasetFile(NamedTuple):
    relative: str
    record: Record
    facts: TableProfile
    settings: Settings | None  # None: a file of an earlier run, which this one cannot write again
    series: str  # a path pattern for the files that share their evidence of day/month order

    @property
    def header(self) -> list[str]:
        """The columns that a dataset's files share: no nested field, and no key of JSON Lines, which may be missing."""
        names, source = self.facts.names, format_of(self.record.source)
        if source in ("csv", "jsonl"):
            return names if source == "csv" else []
        known = set(names)
        return [name for name in names if known.isdisjoint(name[: at.start()] for at in re.finditer(r"[.[]", name))]

    @property
    def published(self) -> dict[str, str] | None:
        """The column types of its output, unless that is missing or quarantined."""
        publication = self.record.publication
        return publication.types if publication and not publication.quarantined else None

    @property
    def is_baseline(self) -> bool:
        """True if later files are compared with this one to find drift."""
        publication = self.record.publication
        return bool(publication and not publication.quarantined and not publication.drift)


def grouped[Item](items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def _shared_types(files: list[DatasetFile]) -> dict[str, str]:
    """A type that has been published stays. Otherwise it is the widest that any file needs."""
    types = {}
    for name in {name for file in files for name in (*file.facts.findings, *(file.published or ()))}:
        published = widest({(file.published or {}).get(name) for file in files})
        if shared := published or date_type(name, [file.facts for file in files]):
            types[name] = shared
    return types


def _inherited_types(files: list[DatasetFile], shared: dict[str, str], legacy: Legacy) -> dict[str, str]:
    """The types that a Delta table keeps when its rows no longer show them, unless they clearly show something else."""
    published = {name for file in files for name in file.published or ()}

    def stays(name: str) -> bool:
        if name in shared:
            return shared[name] == "date"  # which fits any type
        filled = sum(file.facts.filled.get(name, 0) for file in files)
        dates = sum(file.facts.findings[name].dates for file in files if name in file.facts.findings)
        return filled < ENOUGH_DATES or 2 * dates > filled

    return {name: each for name, each in legacy.types.items() if name not in published and stays(name)}


def _unread(files: list[DatasetFile], shared: dict[str, str]) -> set[str]:
    """The date columns in which no file has a readable cell. Converting them would give only nulls."""
    findings = [
        (name, finding)
        for file in files
        for name, finding in file.facts.findings.items()
        if finding.dates or finding.found
    ]
    read = {name for name, finding in findings if finding.is_read and finding.dates}
    published = {name for file in files for name in file.published or ()}
    return {name for name, finding in findings if not finding.is_read and name in shared} - read - published


def _type_drift(file: DatasetFile, settings: Settings, types: dict[str, str], as_text: set[str]) -> Iterator[Drift]:
    for name, shared in types.items():
        needed = finding.kind if (finding := file.facts.findings.get(name)) else None
        if needed != shared and not settings.column(name).type and widest([shared, needed]) != shared:
            message = f"column {name!r} needs the type {needed}, but the dataset has {shared}"
            yield Drift("type", name, message, {"type": needed})
        elif name in as_text and not file.is_baseline:
            message = f"column {name!r} holds dates, but the dataset's earlier outputs have it unread"
            yield Drift("type", name, message, ALLOW)


def _header_drift(names: list[str], known: list[list[str]]) -> Iterator[Drift]:
    """Drift from the closest known header. One that shares under half its columns is taken for another table's."""
    nearest = max(known, key=lambda other: len(set(other) & set(names)), default=names)
    unrelated = 2 * len(set(nearest) & set(names)) < min(len(names), len(nearest))
    if not names or names in known or names == nearest or unrelated:
        return
    for name in (name for name in nearest if name not in names):
        yield Drift("header", name, f"column {name!r} is gone, which earlier files have", ALLOW)
    for name in (name for name in names if name not in nearest):
        yield Drift("header", name, f"column {name!r} is new: earlier files lack it", ALLOW)
    if set(names) == set(nearest):
        yield Drift("header", None, "the columns are in another order than in earlier files", ALLOW)


def _proven(file: DatasetFile) -> Iterator[tuple[tuple[str, str, str], str]]:
    for name, finding in file.facts.findings.items():
        if finding.found:
            yield from (((file.series, name, family), order) for family, order in finding.proven.items())


def _find_drift(files: list[DatasetFile], decisions: dict[str, Decision]) -> None:
    """Compare each file with the published ones, and then with those before it by path."""
    headers: list[list[str]] = []
    orders: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for file in sorted(files, key=lambda file: not file.is_baseline):
        if not file.is_baseline:
            if file.settings is None:
                continue
            drift = decisions[file.relative].drift
            drift += _header_drift(file.header, headers)
            for key, order in _proven(file):
                if orders[key] and order not in orders[key] and not file.settings.column(key[1]).options.order:
                    message = f"column {key[1]!r} is {order}, but the dataset's earlier files are {min(orders[key])}"
                    drift.append(Drift("order", key[1], message, {"order": order}))
            if file.settings.allow_drift:
                drift.clear()
            # A file that lacks a required column must not set the header that the others are held to.
            if drift or not set(file.settings.required) <= set(file.facts.names):
                continue
        if file.header and file.header not in headers:
            headers.append(file.header)
        for key, order in _proven(file):
            orders[key].add(order)


def _proofs_of_others(total: Proofs, own: Proofs) -> Proofs:
    """The proofs of the other files, for the layouts that this one has."""
    others = {
        family: {orders: left for orders, count in total[family].items() if (left := count - votes.get(orders, 0))}
        for family, votes in own.items()
    }
    return {family: votes for family, votes in others.items() if votes}


def _name_beside(source: str, other: str) -> str:
    """A path without the folders that it shares with another: `dt=2021-02-25/a.csv`."""
    shared = posixpath.commonprefix([source, other]).rpartition("/")[0]
    return source[len(shared) :].lstrip("/")


def _best_witnesses(series: list[DatasetFile], name: str) -> dict[str, list[tuple[int, str]]]:
    """For each family of layouts, the two sources with most cells that fit only DMY or only MDY.

    Two, so that each file finds one that is not itself.
    """
    witnesses = defaultdict(list)
    for file in series:
        for family, votes in file.facts.findings[name].proofs.items() if name in file.facts.findings else ():
            cells = sum(count for orders, count in votes.items() if ("DMY" in orders) != ("MDY" in orders))
            if cells:
                witnesses[family].append((cells, file.record.source))
    return {family: heapq.nlargest(2, each, key=lambda witness: witness[0]) for family, each in witnesses.items()}


def _decide_dataset(pattern: str, files: list[DatasetFile], legacy: Legacy) -> Iterator[tuple[str, Decision]]:
    shared, year = _shared_types(files), min(file.record.year for file in files)
    inherited = _inherited_types(files, shared, legacy)
    shared |= inherited
    identity = digest([pattern, files[0].header])
    earlier = [file.published for file in files if file.settings is None and file.published is not None]
    as_text = {name for name in shared if earlier and not any(name in (file.published or ()) for file in files)}
    unread, found = _unread(files, shared) - inherited.keys(), {name for file in files for name in file.facts.findings}
    for series in grouped(files, lambda file: file.series):
        totals = {
            name: merge_proofs(each.facts.findings[name].proofs for each in series if name in each.facts.findings)
            for name in shared
        }
        for name, proofs in legacy.proofs.get(series[0].series, {}).items():
            totals[name] = merge_proofs([totals.get(name, {}), proofs])
        together = SeriesProofs(totals, {name: _best_witnesses(series, name) for name in shared})
        for file in series:
            if (settings := file.settings) is None:
                continue
            facts, source = file.facts, file.record.source
            decision = Decision(identity, len(files), year, source=source, findings=facts.findings, series=together)
            # An ISO column with a `_raw` looks normalised already, but is typed if other files have dates there.
            for name in facts.filled:
                if name in shared and (name in found or name not in facts.left_alone):
                    if (fixed := settings.column(name).fixed_type) or name not in unread:
                        decision.types[name] = fixed or shared[name]
                    else:
                        decision.unread.append(name)
            if not settings.allow_drift:
                decision.drift += _type_drift(file, settings, decision.types, as_text)
            yield file.relative, decision


def _table(record: Record) -> str:
    """The key that groups files into tables. A Delta table's files form their own group, whatever their names."""
    return f"{record.member.table}/" if record.member else table_pattern(record.source)


def _alike(record: Record) -> str:
    return "" if record.member else dataset_pattern(record.source)


def decide_datasets(
    ledger: Mapping[str, Record], settings: dict[str, Settings], legacies: Mapping[str, Legacy] = {}
) -> dict[str, Decision]:
    """A decision for each readable file of this run, which are those in `settings`."""
    current = {ledger[relative].source for relative in settings}
    files = [
        DatasetFile(relative, record, record.facts, settings.get(relative), record.series)
        for relative, record in sorted(ledger.items(), key=lambda item: item[1].source)
        if record.facts and (relative in settings or not (record.source in current or record.replaced_by))
    ]
    decisions: dict[str, Decision] = {}
    for table in grouped(files, lambda file: (_table(file.record), file.record.format)):
        if any(file.settings for file in table):
            member = table[0].record.member
            legacy = (member and legacies.get(member.table)) or Legacy({}, {})
            for dataset in grouped(table, lambda file: tuple(file.header)):
                decisions.update(_decide_dataset(_table(dataset[0].record), dataset, legacy))
            # Files with other names in one partition may be other tables, so their headers are not compared.
            for alike in grouped(table, lambda file: _alike(file.record)):
                _find_drift(alike, decisions)
    return decisions
