"""What became of each file of a run."""

from dataclasses import dataclass, field
from typing import Any, Literal

from datenorm.lake.storage.place import Place, is_transient

Report = dict[str, Any]


@dataclass
class FileResult:
    input: str
    outcome: Literal["cleaned", "unchanged", "quarantined", "deferred", "failed", "surveyed"]
    output: str | None = None
    sidecars: str | None = None
    fresh: bool = True  # False: remembered from an earlier run
    error: str | None = None
    passing: bool = False  # storage failed, not the file, so a retry may succeed
    over_limit: bool = False
    unresolved: int = 0
    drift: list[dict[str, Any]] = field(default_factory=list)
    stored_report: Report | Place | None = field(default=None, repr=False)

    @classmethod
    def failed(cls, place: Place, error: BaseException) -> "FileResult":
        return cls(place.name, "failed", error=place.explain(error), passing=is_transient(error))

    @property
    def report(self) -> Report | None:
        """The content of report.json. That of a remembered file is read on first use."""
        if isinstance(self.stored_report, Place):
            self.stored_report = self.stored_report.read_json()
        return self.stored_report

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "stored_report"} | {"report": self.report}


@dataclass
class Run:
    files: list[FileResult]

    @property
    def exit_code(self) -> int:
        if any(file.outcome in ("failed", "deferred") for file in self.files):
            return 1
        return 3 if any(file.over_limit or file.outcome == "quarantined" for file in self.files) else 0

    def to_dict(self) -> dict[str, Any]:
        return {"exit_code": self.exit_code, "files": [file.to_dict() for file in self.files]}
