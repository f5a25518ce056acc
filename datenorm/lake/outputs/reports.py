"""Put report.json together."""

import datetime as dt
import glob
import json
import shlex
from pathlib import Path
from typing import Any

from datenorm import __version__
from datenorm.lake.datasets.decisions import Decision
from datenorm.lake.discovery.findings import Facts
from datenorm.lake.outputs.columns import DateColumn
from datenorm.lake.run.results import Report
from datenorm.lake.settings.paths import rule_path, series_glob
from datenorm.lake.storage.place import FORMAT_VERSION, Place

_encode = json.JSONEncoder(ensure_ascii=False).encode


def _near_misses(facts: Facts, decision: Decision) -> list[dict[str, str]]:
    return [
        {
            "name": name,
            "why": finding.why or "it holds other text in the dataset's other files",
            "example": finding.example,
            "flag": " ".join(f"--column {shlex.quote(each)}" for each in (*decision.types, name)),
        }
        for name, finding in facts.findings.items()
        if name not in decision.types and (finding.why or finding.found)
    ]


def build_report(source: Place, facts: Facts, decision: Decision, columns: list[DateColumn], **parts: Any) -> Report:
    """`parts` are its rows, input, model and options. The output and its sidecars are added once they are written."""
    described = [column.describe() for column in columns]
    over_limit = any(column["over_limit"] for column in described)
    verdicts = {
        "over_limit": over_limit,
        "drift": decision.drift,
        "no_dates": not described,
        "unresolved": any(column["unresolved"] for column in described),
        "clean": True,
    }
    path = rule_path(source, Path(parts["options"]["config"] or "").parent)
    return {
        "format_version": FORMAT_VERSION,
        "datenorm": __version__,
        "created": dt.datetime.now(dt.UTC).isoformat(timespec="seconds"),
        "verdict": next(verdict for verdict, holds in verdicts.items() if holds),
        "over_limit": over_limit,
        "quarantined": False,
        **parts,
        "output": None,
        "sidecars": {},
        "dataset": {
            **{"id": decision.dataset, "files": decision.files, "year": decision.year},
            **{"glob": series_glob(path), "file_glob": glob.escape(path)},
        },
        "drift": decision.drift,
        "near_misses": _near_misses(facts, decision),
        "left_alone": [name for name in facts.left_alone if name not in decision.types],
        "columns": described,
    }


def _indented(value: Any, indent: str = "") -> str:
    """Indented three levels deep. Python's own indenting is much slower, and gives a number a line."""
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
    return f"{_indented(report)}\n".encode(errors="backslashreplace")
