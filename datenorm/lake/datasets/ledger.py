"""What an output folder remembers of its files, so that a rerun need not read them and a dataset has a history."""

import json
from dataclasses import dataclass
from typing import Any

from datenorm.lake.discovery.findings import Facts, Finding
from datenorm.lake.storage.place import FORMAT_VERSION, Place


@dataclass
class Publication:
    """An output as it was published, and what it depended on."""

    output: str  # its fingerprint
    model: str
    lent: str  # a digest of what the dataset's proofs came to
    types: dict[str, str]
    drift: list[dict[str, Any]]
    unresolved: int
    over_limit: bool
    quarantined: bool
    stamps: dict[str, str]  # of the output and its sidecars


@dataclass
class Record:
    """One input, with one content and one set of settings."""

    source: str  # relative to the output folder where it can be, so that a project can be moved
    format: str  # of the output
    stamp: str
    fingerprint: str
    settings: str
    year: int  # the present, for the century window
    facts: Facts | None = None
    error: str | None = None  # the file is bad
    publication: Publication | None = None


Ledger = dict[str, Record]  # by the output's relative path


def _record(stored: dict[str, Any]) -> Record:
    facts, publication = stored.pop("facts"), stored.pop("publication")
    if facts:
        facts = Facts(**facts | {"findings": {name: Finding(**each) for name, each in facts["findings"].items()}})
    return Record(**stored, facts=facts, publication=Publication(**publication) if publication else None)


def read_ledger(place: Place) -> Ledger:
    """A ledger that is lost or damaged costs only time: the files are read again."""
    try:
        return {relative: _record(stored) for relative, stored in place.read_json()["files"].items()}
    except (FileNotFoundError, ValueError, KeyError, TypeError, AttributeError):
        return {}


def ledger_bytes(ledger: Ledger) -> bytes:
    return json.dumps({"format_version": FORMAT_VERSION, "files": dict(sorted(ledger.items()))}, default=vars).encode()
