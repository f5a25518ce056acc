"""Decide what the files of a dataset share, and which of them drift from it. No file is read here."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from datenorm.lake.datasets.ledger import Ledger, Record
from datenorm.lake.discovery.findings import Facts
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.paths import dataset_pattern, series_glob
from datenorm.lake.storage.place import digest
from datenorm.reading import Proofs, conclusions, merge_proofs, names_a_date, widest

ENOUGH_DATES = 5  # fewer may be strays
Drift = dict[str, Any]


@dataclass
class Decision:
    """What a file takes from its dataset."""

    dataset: str
    files: int
    year: int
    types: dict[str, str] = field(default_factory=dict)  # of its date columns
    lent: dict[str, Proofs] = field(default_factory=dict)
    drift: list[Drift] = field(default_factory=list)

    @property
    def lent_key(self) -> str:
        """Changes when the proofs come to something else, and not with each file that repeats them."""
        return digest({name: verdict for name, proofs in self.lent.items() if (verdict := conclusions(proofs))})


class Member(NamedTuple):
    relative: str
    record: Record
    facts: Facts
    settings: Settings | None  # None: a file of an earlier run, which this one cannot write again

    @property
    def published(self) -> dict[str, str] | None:
        """The types that its output has among the clean files."""
        publication = self.record.publication
        return publication.types if publication and not publication.quarantined else None

    @property
    def settled(self) -> bool:
        """Whether it is what later files are held to."""
        publication = self.record.publication
        return bool(publication and not publication.quarantined and not publication.drift)


def _grouped(members: Iterable[Member], key: Callable[[Member], Any]) -> list[list[Member]]:
    groups = defaultdict(list)
    for member in members:
        groups[key(member)].append(member)
    return list(groups.values())


def _shared_types(members: list[Member]) -> dict[str, str]:
    """A type that has been published stays. Otherwise it is the widest that any file needs."""
    types = {}
    for name in {name for member in members for name in (*member.facts.findings, *(member.published or ()))}:
        findings = [member.facts.findings[name] for member in members if name in member.facts.findings]
        qualified = [finding for finding in findings if finding.found]
        dates = sum(each.dates for each in qualified)
        filled = sum(member.facts.filled.get(name, 0) for member in members)
        # One odd file must neither turn a column of notes into dates, nor keep a date column from being one.
        plain = dates * (10 if dates >= ENOUGH_DATES else 2) >= filled
        if published := widest((member.published or {}).get(name) for member in members):
            types[name] = published
        elif qualified and (plain or names_a_date(name) or any(each.found == "stated" for each in qualified)):
            types[name] = widest(finding.kind for finding in findings) or "date"
    return types


def _drift(kind: str, column: str | None, message: str, **settles: Any) -> Drift:
    return {"kind": kind, "column": column, "message": message, "settles": settles or {"allow_drift": True}}


def _type_drift(member: Member, settings: Settings, types: dict[str, str], as_text: set[str]) -> Iterator[Drift]:
    for name, kind in types.items():
        needed = finding.kind if (finding := member.facts.findings.get(name)) else None
        if not settings.column(name).type and widest([kind, needed]) != kind:
            yield _drift(
                "type", name, f"column {name!r} needs the type {needed}, but the dataset has {kind}", type=needed
            )
        elif name in as_text and not member.settled:
            yield _drift("type", name, f"column {name!r} holds dates, but the dataset's earlier outputs have it unread")


def _header_drift(names: list[str], known: list[list[str]]) -> Iterator[Drift]:
    """Files that share under half their columns are other tables with similar names."""
    nearest = max(known, key=lambda other: len(set(other) & set(names)), default=names)
    if (
        names in known
        or names == nearest
        or 2 * len(set(nearest) & set(names)) < min(len(names), len(nearest))
        or not names
    ):
        return
    for name in (name for name in nearest if name not in names):
        yield _drift("header", name, f"column {name!r} is gone, which earlier files have")
    for name in (name for name in names if name not in nearest):
        yield _drift("header", name, f"column {name!r} is new: earlier files lack it")
    if set(names) == set(nearest):
        yield _drift("header", None, "the columns are in another order than in earlier files")


def _proven(member: Member) -> Iterator[tuple[tuple[str, str, str], str]]:
    series = series_glob(member.record.source)
    for name, finding in member.facts.findings.items():
        if finding.found:
            yield from (((series, name, family), order) for family, order in finding.proven.items())


def _find_drift(members: list[Member], decisions: dict[str, Decision]) -> None:
    """Files are held to those that are published, and then to those before them by path."""
    headers: list[list[str]] = []
    orders: defaultdict[tuple[str, str, str], set[str]] = defaultdict(set)
    for member in sorted(members, key=lambda member: not member.settled):
        if not member.settled:
            if member.settings is None:
                continue
            drift = decisions[member.relative].drift
            drift += _header_drift(member.facts.names, headers)
            for key, order in _proven(member):
                if orders[key] and order not in orders[key] and not member.settings.column(key[1]).options.order:
                    message = f"column {key[1]!r} is {order}, but the dataset's earlier files are {min(orders[key])}"
                    drift.append(_drift("order", key[1], message, order=order))
            if member.settings.allow_drift:
                drift.clear()
            if drift:
                continue
        if member.facts.names and member.facts.names not in headers:
            headers.append(member.facts.names)
        for key, order in _proven(member):
            orders[key].add(order)


def _lent(total: Proofs, own: Proofs) -> Proofs:
    """The proofs of the other files, for the layouts that this one has."""
    others = {
        family: {orders: left for orders, count in total[family].items() if (left := count - votes.get(orders, 0))}
        for family, votes in own.items()
    }
    return {family: votes for family, votes in others.items() if votes}


def _decide_dataset(pattern: str, members: list[Member]) -> Iterator[tuple[str, Decision]]:
    shared, year = _shared_types(members), min(member.record.year for member in members)
    identity = digest([pattern, members[0].facts.names])
    earlier = [member.published for member in members if member.settings is None and member.published is not None]
    as_text = {name for name in shared if earlier and not any(name in (member.published or ()) for member in members)}
    for series in _grouped(members, lambda member: series_glob(member.record.source)):
        totals = {
            name: merge_proofs(m.facts.findings[name].proofs for m in series if name in m.facts.findings)
            for name in shared
        }
        for member in series:
            if (settings := member.settings) is None:
                continue
            facts, decision = member.facts, Decision(identity, len(members), year)
            # Beside a `_raw` of the user's own, a file that is all ISO must still match the others.
            needed = [
                name
                for name in shared
                if name not in facts.left_alone or any(name in m.facts.findings for m in members)
            ]
            decision.types = {
                name: settings.column(name).type or shared[name] for name in facts.filled if name in needed
            }
            decision.lent = {
                name: _lent(totals[name], facts.findings[name].proofs)
                for name in decision.types
                if name in facts.findings
            }
            if not settings.allow_drift:
                decision.drift += _type_drift(member, settings, decision.types, as_text)
            yield member.relative, decision


def decide_datasets(ledger: Ledger, settings: dict[str, Settings]) -> dict[str, Decision]:
    """A decision for each readable file of this run, which are those in `settings`."""
    current = {ledger[relative].source for relative in settings}
    members = [
        Member(relative, record, record.facts, settings.get(relative))
        for relative, record in sorted(ledger.items(), key=lambda item: item[1].source)
        if record.facts and (relative in settings or record.source not in current)
    ]
    decisions: dict[str, Decision] = {}
    for alike in _grouped(members, lambda member: (dataset_pattern(member.record.source), member.record.format)):
        if any(member.settings for member in alike):
            for dataset in _grouped(alike, lambda member: tuple(member.facts.names)):
                decisions.update(_decide_dataset(dataset_pattern(dataset[0].record.source), dataset))
            _find_drift(alike, decisions)
    return decisions
