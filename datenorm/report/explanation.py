"""Why a cell became the date that it did: for a text, or for a cell of a cleaned file."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from datenorm.model.fields import DATE_FIELDS
from datenorm.reading import Context, Options, Reader, alternatives, apply, decide, profile
from datenorm.report import remedies, wording
from datenorm.report.heatmap import HeatMap, pointer_map, translator_map
from datenorm.report.text import flags
from datenorm.report.wording import Report

if TYPE_CHECKING:
    from datenorm.model.translator import Translation

Records = list[dict[str, Any]]  # rows of attention.parquet


class Weighed(NamedTuple):
    """One reading of a text."""

    order: str
    probability: float | None
    iso: str | None = None
    reason: str | None = None
    settles: Mapping[str, Any] = {}
    chosen: bool = False
    fields: str = ""  # what it takes for the date, where its value is not on record


@dataclass
class Explanation:
    text: str
    iso: str | None
    status: str
    reason: str
    confidence: float
    heat: HeatMap | None = None
    readings: list[Weighed] = field(default_factory=list)
    evidence: list[str] = field(default_factory=list)
    source: str = ""
    rule: list[str] = field(default_factory=list)

    @property
    def pieces(self) -> list[tuple[str, str | None]]:
        """The text, with the field of each stretch. An unresolved text has no fields to show."""
        if self.heat and self.iso and "".join(piece for piece, _ in self.heat.pieces) == self.text:
            return self.heat.pieces
        return [(self.text, None)]

    @property
    def grounds(self) -> str:
        return f"{self.reason}, confidence {self.confidence:.2f}" if self.iso else self.reason

    @property
    def choices(self) -> list[Weighed]:
        return [reading for reading in self.readings if reading.iso] if self.status == "ambiguous" else []

    def reading_lines(self) -> Iterator[tuple[bool, str]]:
        """A line for each reading, and whether it still stands."""
        for each in self.readings:
            standing = each in self.choices
            mark = "✓" if each.chosen else "?" if standing else "·" if each.fields and not self.iso else "✗"
            share = "" if each.probability is None else f"{each.probability:4.0%}"
            note = f"with {flags(each.settles)}" if each.iso and each.settles and not each.chosen else ""
            outcome = each.iso or each.fields or wording.spaced(each.reason or "")
            yield each.chosen or standing, f"{mark} {each.order or '':<4}{share:>4}  {outcome}  {note}".rstrip()

    def to_dict(self, attention: bool) -> dict[str, Any]:
        fields = {name: getattr(self, name) for name in ("text", "iso", "status", "reason", "confidence", "evidence")}
        fields["readings"] = [reading._asdict() for reading in self.readings]
        if attention:
            fields["attention"] = self.heat and {
                "tokens": self.heat.tokens,
                "rows": [{"label": row.label, "weights": [round(w, 4) for w in row.weights]} for row in self.heat.rows],
            }
        return fields


def _heat(records: Records, reading_id: int | None, text: str | None) -> HeatMap | None:
    own = [record for record in records if record["reading_id"] == reading_id and record["pointed"]]
    return pointer_map(own, text) if own else None


def _date_fields(heat: HeatMap) -> str:
    return ", ".join(f"{field} {piece}" for piece, field in heat.pieces if field in DATE_FIELDS)


def _weighed(
    found: Sequence[Report], records: Records, reading_id: int | None, text: str, iso: str | None
) -> list[Weighed]:
    """The readings of a text, each with the probability that the model gave its order.

    `found` holds their values, where those are known. Otherwise the attention still shows what each pointed at.
    """
    own = next((record for record in records if record["reading_id"] == reading_id), None)
    rivals = {each["order"]: each for each in records if own and each["shape"] == own["shape"]}
    taken = own["order"] if own and iso else None
    if found:
        return [
            Weighed(
                each["order"],
                rivals.get(each["order"], {}).get("probability"),
                *(each["iso"], each["reason"], each["settles"]),
                chosen=iso is not None and each["iso"] == iso and taken in (None, each["order"]),
            )
            for each in found
            if each["order"] or each["settles"]
        ]
    return [
        Weighed(order, rival["probability"], iso, chosen=True)
        if order == taken
        else Weighed(order, rival["probability"], fields=_date_fields(heat))
        for order, rival in rivals.items()
        if (heat := _heat(records, rival["reading_id"], text))
    ]


def _evidence(reason: str, decisions: list[str]) -> list[str]:
    meaning = wording.meaning(reason)
    return decisions if any(meaning in decision for decision in decisions) else [meaning, *decisions]


def explain_column(reader: Reader, texts: Sequence[str], options: Options) -> list[Explanation]:
    """Read texts as one column, and explain each."""
    chunk = reader.read(pa.array(texts, pa.string()))
    plan = decide(profile(chunk), options, Context())
    cells = apply(chunk, plan)
    records = reader.attention(cells.outcomes).to_pylist()
    decided = wording.decisions(plan.describe()) if len(texts) > 1 else []
    explanations = []
    for text, iso, index in zip(texts, cells.iso().to_pylist(), cells.outcome, strict=True):
        outcome = cells.outcomes[index]
        found = [{**each._asdict(), "reason": each.reason.label} for each in alternatives(reader, text, options, plan)]
        explanations.append(
            Explanation(
                *(text, iso, outcome.status.label, outcome.reason.label, round(float(outcome.confidence), 4)),
                heat=_heat(records, outcome.reading_id, text),
                readings=_weighed(found, records, outcome.reading_id, text, iso),
                evidence=_evidence(outcome.reason.label, decided),
            )
        )
    return explanations


def explain_translation(translation: "Translation") -> Explanation:
    """The seq2seq model weighs no readings: it writes its answer, and only its attention can be shown."""
    outcome = (translation.iso, translation.status, translation.reason, round(translation.confidence, 4))
    explanation = Explanation(translation.text, *outcome)
    if translation.output:
        explanation.heat = translator_map(translation.characters, translation.output, translation.attention.tolist())
        explanation.evidence = [f"The model wrote {translation.output}. Nothing checks those digits against the text."]
    else:
        explanation.evidence = [f"The model was not asked: the text is {wording.spaced(translation.reason)}."]
    return explanation


def _reading_of(table: pa.Table, reading_id: int | None) -> pa.Table:
    return table.filter(pc.equal(table["reading_id"], pa.scalar(reading_id, pa.int64())))


def attention(output: str | PathLike[str], column: str, row: int) -> pa.Table:
    """The model's attention for one cell of a cleaned file: its rows of attention.parquet.

    `row` counts from 0, below the header. The table is empty for a cell that the model did not read, such as a blank.
    """
    from datenorm.lake import open_output

    cleaned = open_output(output)
    return _reading_of(cleaned.attention(), cleaned.cell(column, row)["reading_id"])


def explain_cell(output: str, name: str, row: int) -> Explanation:
    """Explain a cell of a cleaned file as it was decided then. No model is run."""
    from datenorm.lake import open_output

    cleaned = open_output(output)
    cell, report, table = cleaned.cell(name, row), cleaned.report, cleaned.attention()
    column = next(each for each in report["columns"] if each["name"] == name)
    records = table.filter(pc.is_in(table["shape"], _reading_of(table, cell["reading_id"])["shape"])).to_pylist()
    text, iso = cell["text"], cell["value"]
    if iso:  # a typed column's value comes as Arrow writes it
        iso = iso.replace(" ", "T").replace(".000000Z", "Z").removesuffix(".000000").replace("Z", "+00:00")
    source = f"{output} · column {name} · row {row}"
    if text is None and records:
        text = records[0]["shape"]
        source += " · digits masked, as the input is gone or changed"
    causes = [each for each in column["causes"] if (each["status"], each["reason"]) == (cell["status"], cell["reason"])]
    example: Report = {"text": text or ""}
    options: list[remedies.Remedy] = []
    for cause in causes:
        example = next((each for each in cause["examples"] if each["text"] == text), example)
        # The report weighs only a few cells of each cause. What settles those settles this one, if an option does.
        options = [each for each in remedies.choices(cause) if each.settings]
        if not options or example.get("alternatives"):
            options = remedies.choices({**cause, "examples": [example]})
    return Explanation(
        *(text or "", iso, cell["status"], cell["reason"], cell["confidence"]),
        heat=_heat(records, cell["reading_id"], text),
        readings=_weighed(example.get("alternatives") or [], records, cell["reading_id"], text or "", iso),
        evidence=[
            *_evidence(cell["reason"], wording.decisions(column["decisions"])),
            f"The whole column: {wording.tally(column)}.",
        ],
        source=source,
        rule=[*remedies.column_head(report, name), *remedies.commented(options)] if options else [],
    )
