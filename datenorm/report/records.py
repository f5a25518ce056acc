"""report.json as records. Their fields are its keys, in order, and those with a default came with version 2."""

from typing import Any, Literal

from msgspec import Struct

from datenorm.reading import Verdict
from datenorm.tables.details import FormatDetails

FileVerdict = Literal["over_limit", "broken_rule", "drift", "no_dates", "unresolved", "clean"]
Stated = dict[str, Any]  # settings, by their names in datenorm.toml


class PossibleAnswer(Struct, frozen=True):
    order: str | None
    iso: str | None  # None if this reading fails
    reason: str
    settles: Stated


class Example(Struct, frozen=True):
    row: int
    text: str
    iso: str | None
    reading_id: int | None


class CauseExample(Example, frozen=True):
    alternatives: list[PossibleAnswer]

    @property
    def answers(self) -> list[str]:
        return list(dict.fromkeys(each.iso for each in self.alternatives if each.iso))


class LayoutCount(Struct, frozen=True):
    pattern: str
    count: int
    reading_id: int | None
    examples: list[Example]


class TextCount(Struct, frozen=True):
    text: str
    count: int
    row: int  # the first that holds it


class Cause(Struct, frozen=True):
    """The unresolved or partial cells that share a reason."""

    status: str
    reason: str
    meaning: str
    remedy: str | None
    count: int
    examples: list[CauseExample]
    texts: list[TextCount] = []  # the commonest; empty where one option resolves all the cells
    distinct: int = 0  # how many texts there are
    exact: bool = True  # False: there were too many texts to keep, so these figures are lower bounds
    offers: list[Stated] = []  # settings that name another column, and would settle them


class OrderDecision(Struct, frozen=True):
    family: str
    order: str | None
    reason: str
    cells: int


class Decisions(Struct, frozen=True):
    orders: list[OrderDecision]
    century_start: int | None
    two_digit_years: list[int] | None  # the first and the last, in full
    calendar: str | None
    numbers: str | None
    year_column: str | None = None
    order_by: str | None = None
    verdicts: list[Verdict] = []
    reference_column: str | None = None
    time_column: str | None = None
    timezone_column: str | None = None
    rival_zones: str | None = None  # a column of zones that disagrees with the stated zone


class Histogram(Struct, frozen=True):
    unit: str
    bins: list[tuple[str, int]]


class Column(Struct, frozen=True):
    name: str
    index: int
    raw_column: str | None
    type: str
    found: str
    options: Stated
    max_unresolved: float
    decisions: Decisions
    evidence: dict[str, dict[str, dict[str, int]]]  # values, by source of proof, family and the orders that they fit
    over_limit: bool
    counts: dict[str, int]
    reasons: dict[str, int]
    unresolved: int
    unresolved_share: float
    first: str | None
    last: str | None
    histogram: Histogram
    layout_count: int
    layouts: list[LayoutCount]
    causes: list[Cause]
    changed: bool = True  # False: no cell could be read, so the column is written unchanged
    last_column: str | None = None
    offers: list[Stated] = []  # suggested settings that name another column, such as `time_column`

    @property
    def cells_read(self) -> int:
        return self.counts["ok"] + self.counts["partial"]

    @property
    def is_mostly_partial(self) -> bool:
        return self.counts["partial"] > self.counts["ok"]


class Input(Struct, frozen=True):
    path: str
    url: str
    bytes: int
    fingerprint: str
    format: FormatDetails


class Output(Struct, frozen=True):
    path: str
    relative: str
    bytes: int
    fingerprint: str


class Dataset(Struct, frozen=True):
    id: str
    files: int
    year: int
    glob: str
    file_glob: str
    table_glob: str | None = None  # of the Delta table that the file is in


class Drift(Struct, frozen=True):
    kind: Literal["order", "type", "header"]
    column: str | None
    message: str
    settles: Stated


class BrokenRule(Struct, frozen=True):
    rule: Literal["required", "earliest", "latest"]
    column: str | None
    message: str
    remedy: str  # what to do if the file is wrong
    settles: Stated  # the settings that accept the file, if the rule is wrong
    count: int = 0  # of the cells outside a bound
    examples: list[Example] = []
    by_argument: bool = False  # a flag or an argument set the rule, so datenorm.toml cannot lift it


class NearMiss(Struct, frozen=True):
    name: str
    why: str
    example: str
    flag: str
    verdict: Verdict | None = None
    answers: dict[str, str] = {}  # the example's date under each value of `numbers`
    offers: list[Stated] = []  # settings, any of which would make it a date column


class Report(Struct, frozen=True):
    format_version: int
    datenorm: str
    created: str
    verdict: FileVerdict
    over_limit: bool
    quarantined: bool
    rows: int
    input: Input
    model: dict[str, Any]  # its `hash`, and whatever its source says of it
    options: Stated
    output: Output | None  # None in a survey, which writes nothing
    sidecars: dict[str, str]
    dataset: Dataset
    drift: list[Drift]
    near_misses: list[NearMiss]
    left_alone: list[str]
    columns: list[Column]
    broken_rules: list[BrokenRule] = []
    outdated: str | None = None  # how the input has changed since, if this report no longer describes it

    @property
    def unresolved(self) -> int:
        return sum(column.unresolved for column in self.columns)

    @property
    def passes(self) -> bool:
        """False for a file that `check` rejects and quarantine holds back."""
        return not (self.over_limit or self.broken_rules or self.drift)
