"""Build, write and read report.json."""

import datetime as dt
import glob
import json
import shlex
from pathlib import Path
from typing import Any

import msgspec

from datenorm import __version__
from datenorm.errors import FileError
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import TableProfile
from datenorm.lake.rewriting.columns import DateColumn
from datenorm.lake.settings.config import Settings
from datenorm.lake.settings.paths import rule_path, series_glob
from datenorm.lake.storage.parts import DataFile
from datenorm.lake.storage.place import FORMAT_VERSION, Place
from datenorm.report.explanation import alternatives_of, decisions_of
from datenorm.report.records import BrokenRule, Column, Dataset, FileVerdict, Input, NearMiss, Report
from datenorm.report.remedies import miss_offers, with_offers
from datenorm.report.text import flags

_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode


class DamagedReport(FileError):
    """A report.json that is not JSON, or has a missing or wrong field."""


def _column(column: DateColumn) -> Column:
    options, limit = column.settings.options, column.settings.max_unresolved
    tallied = column.tally.describe(lambda text: alternatives_of(column.reader, text, options, column.plan))
    described = Column(
        *(
            column.name,
            column.index,
            column.change and column.change.raw,
            column.type,
            column.found,
            dict(vars(options)),
            limit,
        ),
        decisions=decisions_of(column.plan),
        evidence=column.evidence,
        over_limit=tallied["unresolved_share"] > limit,
        changed=column.change is not None,
        last_column=column.change and column.change.last,
        **tallied,
    )
    return with_offers(described, column.offers)


def _near_misses(facts: TableProfile, decision: Decision) -> list[NearMiss]:
    return [
        NearMiss(
            name,
            finding.why or "it holds other text in the dataset's other files",
            finding.example,
            " ".join(
                [f"--column {shlex.quote(each)}" for each in (*decision.types, *decision.unread, name)]
                + [flags(each) for each in miss_offers(finding.wants, finding.offers)[:1]]
            ),
            finding.verdict,
            finding.answers,
            miss_offers(finding.wants, finding.offers),
        )
        for name, finding in facts.findings.items()
        if name not in (*decision.types, *decision.unread) and (finding.why or finding.found)
    ]


def build_report(
    source: Place,
    given: Input,
    rows: int,
    model: dict[str, Any],
    settings: Settings,
    facts: TableProfile,
    decision: Decision,
    dated: list[DateColumn],
    broken: list[BrokenRule],
) -> Report:
    """The report of a file whose tallies are complete. It names no output or sidecar yet."""
    columns, options = [_column(column) for column in dated], settings.describe()
    verdicts: dict[FileVerdict, bool] = {
        "over_limit": any(column.over_limit for column in columns),
        "broken_rule": bool(broken),
        "drift": bool(decision.drift),
        "no_dates": not columns,
        "unresolved": any(column.unresolved for column in columns),
        "clean": True,
    }
    folder = Path(options["config"] or "").parent
    path = rule_path(source, folder)
    table = glob.escape(rule_path(source.table, folder)) if isinstance(source, DataFile) else None
    return Report(
        format_version=FORMAT_VERSION,
        datenorm=__version__,
        created=dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        verdict=next(verdict for verdict, holds in verdicts.items() if holds),
        over_limit=verdicts["over_limit"],
        quarantined=False,
        rows=rows,
        input=given,
        model=model,
        options=options,
        output=None,
        sidecars={},
        dataset=Dataset(decision.dataset, decision.files, decision.year, series_glob(path), glob.escape(path), table),
        drift=decision.drift,
        near_misses=_near_misses(facts, decision),
        left_alone=[name for name in facts.left_alone if name not in decision.types],
        columns=columns,
        broken_rules=broken,
    )


def _indented(value: Any, indent: str = "") -> str:
    """Indented three levels deep. Python's own indenting is much slower, and puts each number on its own line."""
    if type(value) is int:
        return str(value)  # the encoder takes ten times as long to set itself up
    if len(indent) > 4 or not value or not isinstance(value, dict | list):
        return _encode(value)
    inner = f"{indent}  "
    if isinstance(value, dict):
        lines, ends = (f"{_encode(key)}: {_indented(each, inner)}" for key, each in value.items()), "{}"
    else:
        lines, ends = (_indented(each, inner) for each in value), "[]"
    return f"{ends[0]}\n{inner}" + f",\n{inner}".join(lines) + f"\n{indent}{ends[1]}"


def report_bytes(report: Report) -> bytes:
    # A file name that is not Unicode comes out as JSON's own escapes.
    return f"{_indented(msgspec.to_builtins(report))}\n".encode(errors="backslashreplace")


def read_report(place: Place) -> Report:
    try:
        return msgspec.convert(place.read_json(), Report)
    except ValueError as error:
        raise DamagedReport(f"{place.name} is damaged ({error}): clean its input again") from None
