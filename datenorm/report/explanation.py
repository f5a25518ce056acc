"""Why a cell became the date that it did: for a text, or for a cell of a cleaned file."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from datenorm.model.fields import DATE_FIELDS
from datenorm.reading import Context, Options, Plan, Reader, Reason, alternatives, apply, decide, profile
from datenorm.reading.options import CHOICES
from datenorm.report import remedies, wording
from datenorm.report.heatmap import OPEN_ORDERS, AttentionRows, HeatMap, Pointing, pieces_of, translator_map
from datenorm.report.records import CauseExample, Decisions, PossibleAnswer, Report
from datenorm.report.text import flags

if TYPE_CHECKING:
    from datenorm.model.translator import Translation

_SETTLING: dict[Reason, list[dict[str, Any]]] = {
    Reason.MONTH_OR_SEASON: [{"period": period} for period in CHOICES["period"]],
    Reason.SPAN: [{"spans": True}],
}


class Candidate(NamedTuple):
    """One reading of a text."""

    order: str | None
    probability: float | None
    iso: str | None = None
    reason: str | None = None
    settles: Mapping[str, Any] = {}
    chosen: bool = False
    fields: str = ""  # the text that it takes as year, month and day; shown when its value was not stored


@dataclass
class Explanation:
    text: str
    iso: str | None
    status: str
    reason: str
    confidence: float
    heat: HeatMap | None = None
    readings: list[Candidate] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    source: str = ""
    rule: list[str] = field(default_factory=list)
    rivals: list[HeatMap] = field(default_factory=list)  # where the order is open, the attention for each

    @property
    def maps(self) -> list[HeatMap]:
        return self.rivals or ([self.heat] if self.heat else [])

    @property
    def pieces(self) -> list[tuple[str, str | None]]:
        """The text, with the field of each stretch. An unresolved text has no fields to show."""
        return pieces_of(self.text, self.heat if self.iso else None)

    @property
    def grounds(self) -> str:
        return f"{self.reason}, confidence {self.confidence:g}" if self.iso else self.reason

    @property
    def choices(self) -> list[Candidate]:
        is_open = self.status == "ambiguous" or self.reason == Reason.SPAN.label
        return [reading for reading in self.readings if reading.iso] if is_open else []

    def reading_lines(self) -> Iterator[tuple[bool, str]]:
        """For each reading: whether it is chosen or still possible, and its line."""
        for each in self.readings:
            standing = each in self.choices
            mark = "✓" if each.chosen else "?" if standing else "·" if each.fields and not self.iso else "✗"
            share = "" if each.probability is None else f"{each.probability:4.0%}"
            note = f"with {flags(each.settles)}" if each.iso and each.settles and not each.chosen else ""
            outcome = each.iso or each.fields or wording.spaced(each.reason or "")
            yield each.chosen or standing, f"{mark} {each.order or '':<3} {share:>4}  {outcome}  {note}".rstrip()

    def to_dict(self, attention: bool) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("text", "iso", "status", "reason", "confidence", "evidence")}
        fields["readings"] = [reading._asdict() for reading in self.readings]
        if attention:
            fields["attention"] = self.heat and {
                "tokens": self.heat.tokens,
                "rows": [{"label": row.label, "weights": [round(w, 4) for w in row.weights]} for row in self.heat.rows],
            }
        return fields


def _heat(rows: AttentionRows, reading_id: int | None, text: str | None) -> HeatMap | None:
    own = [row for row in rows if row["reading_id"] == reading_id and row["pointed"]]
    return Pointing.of(own).over(text) if own else None


def _rivals(
    rows: AttentionRows, reading_id: int | None, text: str | None, reason: str, found: Sequence[PossibleAnswer]
) -> list[HeatMap]:
    """A heat map for each possible order, or for every order of the shape if the answers were not stored."""
    shape = next((row["shape"] for row in rows if row["reading_id"] == reading_id), None)
    standing = {each.order for each in found if each.iso}
    readings = {row["reading_id"]: row["order"] for row in rows if row["shape"] == shape and reason in OPEN_ORDERS}
    maps = (_heat(rows, each, text) for each, order in readings.items() if order in standing or not found)
    return [heat for heat in maps if heat]


def _date_fields(heat: HeatMap) -> str:
    return ", ".join(f"{field} {piece}" for piece, field in heat.pieces if field in DATE_FIELDS)


def _candidates(
    found: Sequence[PossibleAnswer], rows: AttentionRows, reading_id: int | None, text: str, iso: str | None
) -> list[Candidate]:
    """The readings of a text, each with the probability that the model gave its order.

    `found` holds their values, where those are known. Otherwise the attention still shows what each pointed at.
    """
    own = next((row for row in rows if row["reading_id"] == reading_id), None)
    rivals = {each["order"]: each for each in rows if own and each["shape"] == own["shape"]}
    taken = own["order"] if own and iso else None
    if found:
        return [
            Candidate(
                *(each.order, rivals.get(each.order, {}).get("probability"), each.iso, each.reason, each.settles),
                chosen=iso is not None and each.iso == iso and taken in (None, each.order),
            )
            for each in found
            if each.order or each.settles
        ]
    return [
        Candidate(order, rival["probability"], iso, chosen=True)
        if order == taken
        else Candidate(order, rival["probability"], fields=_date_fields(heat))
        for order, rival in rivals.items()
        if (heat := _heat(rows, rival["reading_id"], text))
    ]


def _evidence(reason: str, decisions: list[str]) -> list[str]:
    meaning = wording.meaning(reason)
    return decisions if any(meaning in decision for decision in decisions) else [meaning, *decisions]


def alternatives_of(reader: Reader, text: str, options: Options, plan: Plan) -> list[PossibleAnswer]:
    found = alternatives(reader, text, options, plan)
    for stated in (stated for reason in {each.reason for each in found} for stated in _SETTLING.get(reason, ())):
        settled = replace(plan, options=dataclasses.replace(plan.options, **stated))
        answers = (each for each in alternatives(reader, text, settled.options, settled) if each.iso)
        found += [each._replace(settles=stated | each.settles) for each in answers]
    if any(each.iso for each in found):
        found = [each for each in found if each.reason not in _SETTLING]
    return [PossibleAnswer(each.order, each.iso, each.reason.label, each.settles) for each in found]


def decisions_of(plan: Plan) -> Decisions:
    named = {key: getattr(plan.options, key) or None for key in ("reference_column", "time_column", "timezone_column")}
    return msgspec.convert(plan.describe() | named | {"rival_zones": plan.rules.rival_zones}, Decisions)


def explain_column(reader: Reader, texts: Sequence[str], options: Options) -> list[Explanation]:
    """Read texts as one column, and explain each."""
    chunk = reader.read(pa.array(texts, pa.string()))
    plan = decide(profile(chunk), options, Context())
    cells = apply(chunk, plan)
    rows = reader.attention(each.shape for each in cells.outcomes if each.reading_id is not None).to_pylist()
    decisions = decisions_of(plan)
    decided = wording.decisions(decisions) if len(texts) > 1 else []
    explanations = []
    for text, iso, index in zip(texts, cells.iso().to_pylist(), cells.outcome, strict=True):
        outcome = cells.outcomes[index]
        found = alternatives_of(reader, text, options, plan)
        explanations.append(
            Explanation(
                *(text, iso, outcome.status.label, outcome.reason.label, round(float(outcome.confidence), 4)),
                heat=_heat(rows, outcome.reading_id, text),
                rivals=_rivals(rows, outcome.reading_id, text, outcome.reason.label, found),
                readings=_candidates(found, rows, outcome.reading_id, text, iso),
                evidence=[*_evidence(outcome.reason.label, decided), *map(wording.rivals, decisions.verdicts)],
            )
        )
    return explanations


def explain_translation(translation: Translation) -> Explanation:
    """The seq2seq model weighs no readings: it writes its answer, and only its attention can be shown."""
    outcome = (translation.iso, translation.status, translation.reason, round(translation.confidence, 4))
    explanation = Explanation(translation.text, *outcome)
    if translation.output:
        explanation.heat = translator_map(translation.characters, translation.output, translation.attention.tolist())
        explanation.evidence = [f"The model wrote {translation.output}. Nothing checks those digits against the text."]
    else:
        explanation.evidence = [f"The model was not asked: the text is {wording.spaced(translation.reason)}."]
    return explanation


def explain_cell(cell: Mapping[str, Any], report: Report, table: pa.Table, output: str) -> Explanation:
    """Explain a cell as it was decided then, from its row of cells.parquet and the attention. No model is run."""
    name, row = cell["column"], cell["row"]
    column = next(each for each in report.columns if each.name == name)
    shape = table.filter(pc.equal(table["reading_id"], pa.scalar(cell["reading_id"], pa.int64())))["shape"]
    rows = table.filter(pc.is_in(table["shape"], shape)).to_pylist()
    text, iso = cell["text"], cell["value"] if column.changed else None
    if iso:  # a typed column's value comes as Arrow writes it
        iso = iso.replace(" ", "T").replace(".000000Z", "Z").removesuffix(".000000").replace("Z", "+00:00")
    source = f"{output} · column {name} · row {row}"
    if text is None and rows:
        text = rows[0]["shape"]
        source += " · digits masked, as the input is gone or changed"
    if report.outdated:
        source += f" · out of date: {report.outdated}"
    example = CauseExample(row, text or "", iso, cell["reading_id"], [])
    options: list[remedies.Remedy] = []
    if cause := next((each for each in column.causes if each.reason == cell["reason"]), None):
        example = next((each for each in cause.examples if each.text == text), example)
        # The report has alternatives for only a few cells of a cause. An option that settles those settles this one.
        options = remedies.option_choices(cause)
        if not options or example.alternatives:
            options = remedies.choices(msgspec.structs.replace(cause, examples=[example], texts=[]))
    return Explanation(
        *(text or "", iso, cell["status"], cell["reason"], cell["confidence"]),
        heat=_heat(rows, cell["reading_id"], text),
        rivals=_rivals(rows, cell["reading_id"], text, cell["reason"], example.alternatives),
        readings=_candidates(example.alternatives, rows, cell["reading_id"], text or "", iso),
        evidence=[
            *_evidence(cell["reason"], wording.decisions(column.decisions)),
            *map(wording.rivals, column.decisions.verdicts),
            f"The whole column: {wording.tally(column.counts)}.",
        ],
        source=source,
        rule=[*remedies.column_head(report, name), *remedies.commented(options)] if options else [],
    )
