"""Judge answers against the truth. An answer is right, wrong (another date, or one for no date) or refused."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from datenorm.model.folder import read_card
from datenorm.training.recipes import package_of

Scored = dict[str, Any]  # text, expected, iso, status and verdict, at the least


def verdict_of(expected: str | None, iso: str | None) -> str:
    return "right" if iso == expected else "refused" if iso is None else "wrong"


def tally(rows: Sequence[Scored]) -> dict[str, Any]:
    counts, total = Counter(row["verdict"] for row in rows), len(rows)
    shares = {"accuracy": counts["right"] / total, "wrong_rate": counts["wrong"] / total}
    return {"rows": total, **{verdict: counts[verdict] for verdict in ("right", "wrong", "refused")}, **shares}


def tally_by(rows: Sequence[Scored], key: str) -> list[dict[str, Any]]:
    """A tally for each value of `key`, those with the most misses first."""
    groups = defaultdict(list)
    for row in rows:
        groups[row[key]].append(row)
    tallies = ({key: name, **tally(group)} for name, group in groups.items())
    return sorted(tallies, key=lambda each: (each["right"] - each["rows"], -each["rows"]))


def worst_misses(rows: Sequence[Scored], most: int) -> list[Scored]:
    """Distinct texts that were missed, wrong dates before refusals."""
    misses = {row["text"]: row for row in rows if row["verdict"] != "right"}
    return sorted(misses.values(), key=lambda row: row["verdict"] != "wrong")[:most]


def judge_test_split(folder: Path, dataset: Path) -> list[Scored]:
    """A model's answers to the held-out rows of a generated dataset."""
    table = pq.read_table(dataset / "test.parquet")
    answers = package_of(read_card(folder)["recipe"]).predict(folder, table).to_pylist()
    truths = table.select(["text", "iso", "family", "language"]).to_pylist()
    return [
        {"text": row["text"], "expected": row["iso"], **answer, "verdict": verdict_of(row["iso"], answer["iso"])}
        | {"family": row["family"], "language": row["language"]}
        for row, answer in zip(truths, answers, strict=True)
    ]
