"""`python -m benchmarks.calibration [COLUMNS [SEED]]`: the judge on generated columns, and how true its odds are."""

import sys
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from benchmarks.columns import NOW, Column, columns
from datenorm.model import load_model
from datenorm.reading import Context, Options, Verdict, apply, decide, profile, qualify, shared_reader

BINS = (0.5, 0.7, 0.9, 0.99, 0.999, 0.9999)


class Judged(NamedTuple):
    column: Column
    found: bool  # discovery would convert it
    shares: Counter[str]  # of its distinct values: right, wrong and unread, if it is said to be a date column
    verdicts: tuple[Verdict, ...]


def judge(column: Column) -> Judged:
    chunk, context = shared_reader(load_model(), None).read(pa.array(column.cells)), Context(column.header, year=NOW)
    evidence = profile(chunk)
    plan = decide(evidence, Options(), context)
    qualified, counts = qualify(evidence, plan, context), Counter[str]()
    answers = dict(zip(column.dates or (), apply(chunk, plan).iso().to_pylist(), strict=False))
    for day, iso in answers.items():
        counts["unread" if iso is None else "right" if iso[:10] == day.isoformat() else "wrong"] += 1
    shares = Counter({name: count / len(answers) for name, count in counts.items()})
    return Judged(column, bool(qualified.found), shares, (*plan.verdicts, *filter(None, [qualified.verdict])))


def claims(judged: Judged) -> Iterator[tuple[float, bool]]:
    """The odds of each leading answer whose truth is known, and whether it is right."""
    column = judged.column
    for verdict in judged.verdicts if column.dates else ():
        if verdict.question == "order" and len(verdict.rivals) > 1 and "%" in column.layout:
            truth = "".join(letter for letter in column.layout.upper().replace("B", "M") if letter in "DMY")
        elif verdict.question == "numbers":
            truth = "written" if "%" in column.layout else column.layout
        elif verdict.question == "century" and "%y" in column.layout:
            if not any(each.question == "order" and each.winner for each in judged.verdicts):
                continue
            first, last = min(column.dates or ()).year, max(column.dates or ()).year
            truth = f"{first} to {last}" if last > first else str(first)
        else:
            continue
        yield verdict.leader.probability, verdict.leader.answer == truth


def mean(results: Iterable[Judged], share: str) -> float:
    shares = [each.shares[share] for each in results]
    return sum(shares) / len(shares)


def _table(title: str, groups: dict[str, list[Judged]]) -> Iterator[str]:
    yield f"\n| {title} | Columns | Right | Wrong | Found |\n| --- | --- | --- | --- | --- |"
    for name, each in groups.items():
        found = sum(one.found for one in each) / len(each)
        yield f"| {name} | {len(each):,} | {mean(each, 'right'):.1%} | {mean(each, 'wrong'):.2%} | {found:.1%} |"


def report(results: list[Judged]) -> Iterator[str]:
    dated = [each for each in results if each.column.dates]
    for title, key in (("Kind", 0), ("Layout", 1)):
        groups = defaultdict(list)
        for each in dated:
            groups[str(each.column[key])].append(each)
        yield from _table(title, dict(sorted(groups.items())) | {"all": dated})
    others = [each for each in results if not each.column.dates]
    converted = Counter(f"{each.column.kind} under {each.column.header}" for each in others if each.found)
    yield f"\nOf {len(others):,} other columns, {converted.total()} would be converted. {dict(converted) or ''}"
    bins = defaultdict(list)
    for probability, right in (claim for each in dated for claim in claims(each)):
        bins[bisect_right(BINS, probability)].append((probability, right))
    yield "\n| Odds of the leading answer | Answers | Mean odds | Right |\n| --- | --- | --- | --- |"
    for place, found in sorted(bins.items()):
        odds, true = (sum(each) / len(found) for each in zip(*found, strict=True))
        name = f"from {BINS[place - 1] * 100:g}%" if place else f"under {BINS[0]:.0%}"
        yield f"| {name} | {len(found):,} | {odds:.3%} | {true:.3%} |"


if __name__ == "__main__":
    given = [int(argument) for argument in sys.argv[1:]]
    count, seed = (*given, *(20_000, 1)[len(given) :])
    print("\n".join(report([judge(column) for column in columns(seed, count)])))
