"""Score a model on texts whose values the user knows."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time
from pathlib import Path
from typing import Any

import pyarrow as pa

from datenorm.errors import UsageError
from datenorm.lake import read_table
from datenorm.reading import Options
from datenorm.reading.containers import as_text
from datenorm.training.answers import answer_column
from datenorm.training.scores import Scored, tally, verdict_of, worst_misses

MISSES = 20
GROUP = "column"
Columns = list[list[tuple[str, str | None]]]  # of each column's cells: the text and its value, None for no date
_END = r"(\d{3}X|\d{4}(-(Q[1-4]|H[12]|W\d\d|\d\d(-\d\d)?))?)~?"


def _is_period(label: str) -> bool:
    """Or a span: `2021-Q1`, `1903/1905`, `1920~`."""
    return bool(re.search("[XQHW~/]", label) and re.fullmatch(f"{_END}(/{_END})?", label))


def _is_iso(label: str) -> bool:
    if _is_period(label):
        return True
    if not re.fullmatch(r"\d{4}(-\d\d(-\d\d([T ].+)?)?)?", label):
        return False
    try:
        datetime.fromisoformat(label + "-01-01"[len(label) - 4 :])
    except ValueError:
        return False
    return True


def _agrees(label: str, iso: str) -> bool:
    """Whether an answer says what its label does. A label need not state the time or the offset."""
    if _is_period(label) or _is_period(iso):
        return iso == label
    if len(label) <= 10 or len(iso) < 10:
        return iso[:10] == label
    expected = datetime.fromisoformat(label)
    if len(iso) == 10:  # many tools can write a date only as its midnight
        return (expected.date(), expected.time()) == (date.fromisoformat(iso), time())
    found = datetime.fromisoformat(iso)
    return expected == (found if expected.tzinfo else found.replace(tzinfo=None))


def read_labelled(file: str | Path, text_column: str = "text", iso_column: str = "iso") -> Columns:
    """A labelled file as one column of texts, or as one for each value of its `column`."""
    table = read_table(file)
    for name in (text_column, iso_column):
        if table.column_names.count(name) != 1:
            raise UsageError(
                f"{file} needs one column named {name!r}, and has {', '.join(table.column_names)}: "
                "name the texts 'text' and their right values 'iso'"
            )
    if not len(table):
        raise UsageError(f"{file} has no rows: add texts and their right values")
    texts, labels = (as_text(table[name].combine_chunks()).to_pylist() for name in (text_column, iso_column))
    groups = table[GROUP].to_pylist() if GROUP in table.column_names else [None] * len(table)
    columns: dict[Any, list[tuple[str, str | None]]] = {}
    for row, (group, text, label) in enumerate(zip(groups, texts, map(str.strip, labels), strict=True)):
        if label and not _is_iso(label):
            raise UsageError(
                f"{file}, column {iso_column!r}, row {row} is {label!r}: "
                "write an ISO date such as 2021-03-14, or nothing for a text that is no date"
            )
        columns.setdefault(group, []).append((text, label or None))
    return list(columns.values())


def each_alone(values: Mapping[str, str | None]) -> Columns:
    """Texts that share no column, and so lend each other no evidence."""
    return [[(text, iso or None)] for text, iso in values.items()]


def judge_columns(folder: Path, columns: Columns, options: Options) -> list[Scored]:
    rows = []
    for cells in columns:
        texts = pa.array([text for text, _ in cells], pa.large_string())
        answers = answer_column(folder, texts, options).drop_columns("confidence").to_pylist()
        for (text, label), answer in zip(cells, answers, strict=True):
            iso = answer["iso"]
            verdict = "right" if label and iso and _agrees(label, iso) else verdict_of(label, iso)
            rows.append({"text": text, "expected": label, **answer, "verdict": verdict})
    return rows


def evaluate(
    file: str | Path,
    folder: Path,
    options: Options | None = None,
    *,
    text_column: str = "text",
    iso_column: str = "iso",
) -> dict[str, Any]:
    """Counts and shares of right, wrong and refused cells, and the worst misses. Corrections play no part."""
    rows = judge_columns(folder, read_labelled(file, text_column, iso_column), options or Options())
    return {**tally(rows), "misses": worst_misses(rows, MISSES)}
