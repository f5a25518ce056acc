"""Merge the doubts that files share into one question, with a path pattern for the rule that would answer it.

The pattern covers the files that share the doubt, and avoids other files that the answer could change.
"""

import functools
import posixpath
import re
import sys
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from itertools import takewhile
from typing import Any, NamedTuple

from msgspec.structs import replace

from datenorm.lake.datasets.decisions import grouped
from datenorm.lake.settings.paths import dataset_pattern, matches
from datenorm.report.overview import (
    BROKEN_RULE,
    DRIFT,
    NEAR_MISS,
    DatasetSummary,
    Doubt,
    FileSummary,
    Question,
    severity,
    summed,
)
from datenorm.report.text import counted

MOST_PATHS = 3  # for one doubt. Past that, a wider path is offered, with the answer its other files have proven
MOST_DATASETS = 8
_WHOLE_FILE_OPTIONS = ("order", "century_start")  # a source mostly writes all its columns alike
AtRisk = Callable[[str], Iterator[FileSummary]]  # the files under a path that an answer could harm
_pattern = functools.lru_cache(maxsize=1 << 14)(dataset_pattern)


class _Asker(NamedTuple):
    file: FileSummary
    doubt: Doubt


def _shared_start(lists: list[list[str]]) -> list[str]:
    return [each[0] for each in takewhile(lambda each: len(set(each)) == 1, zip(*lists, strict=False))]


def _common_name(names: set[str]) -> str:
    """A pattern for them all: `store_#.csv` if only digits differ, or else `staff_*.csv`."""
    if len(names) > 1:
        names = set(map(_pattern, names))
    if len(names) == 1:
        return names.pop()
    # Whole words only, and none of the brackets that escape a character.
    words = [re.findall(r"\[.\]|[^\W_]+|.", name, re.DOTALL) for name in names]
    start = _shared_start(words)
    end = _shared_start([each[len(start) :][::-1] for each in words])[::-1]
    return f"{''.join(start)}*{''.join(end)}"


def _root(path: str) -> str:
    """The start of a path, which is never made a wildcard: `.`, `../..`, a bucket, or the top folder of a disk."""
    return found[0] if (found := re.match(r"\w+://[^/]*|(\.\./)*\.\.(?=/)|/?[^/]*", path)) else ""


def common_path(paths: set[str]) -> str:
    """The narrowest pattern that covers paths of one root."""
    split = [path.split("/") for path in paths]
    if len(set(map(len, split))) > 1:
        return "/".join(_shared_start(split))
    return "/".join(_common_name(set(names)) for names in zip(*split, strict=True))


class _Files:
    """Files that can be looked up by a rule's path."""

    def __init__(self, files: Iterable[FileSummary]) -> None:
        self._files = sorted((file for file in files if file.path), key=lambda file: file.path)
        self._paths = [file.path for file in self._files]
        self._series = {each[0].series: each for each in grouped(self._files, lambda file: file.series)}

    def under(self, pattern: str, wanted: Callable[[FileSummary], bool]) -> Iterator[FileSummary]:
        if pattern in self._series:
            return filter(wanted, self._series[pattern])
        start = re.split(r"[*?\[#]", pattern)[0]
        near = self._files[bisect_left(self._paths, start) : bisect_left(self._paths, start + chr(sys.maxunicode))]
        covered: dict[str, bool] = {}  # a pattern is made of whole series, so one file answers for each

        def is_covered(file: FileSummary) -> bool:
            if file.series not in covered:
                covered[file.series] = matches(pattern, re.sub(r"\[([*?[])\]", r"\1", file.path))
            return covered[file.series]

        return filter(is_covered, filter(wanted, near))


def _option(doubt: Doubt) -> str | None:
    return next((name for answer in doubt.answers for name in answer.settings), None)


def _at_risk(askers: list[_Asker], files: _Files) -> AtRisk:
    """The other files that an answer, or the mere naming of the column, could change."""
    doubt = askers[0].doubt
    # A drift rule cannot harm other files, as a series shares its type. A doubt with no answer gives no rule.
    has_rule = doubt.kind != DRIFT and bool(doubt.answers or doubt.correctable or doubt.kind == NEAR_MISS)
    column, option = askers[0].doubt.column or "", _option(askers[0].doubt) or ""
    asking, datasets = {id(each.file) for each in askers}, {each.file.dataset for each in askers}

    def is_at_risk(file: FileSummary) -> bool:
        if not has_rule or id(file) in asking:
            return False
        if (decided := file.columns.get(column)) is None:
            return file.dataset not in datasets  # it may have other text under that name
        return option in decided and (decided[option] is not None or file.dataset not in datasets)

    return lambda path: files.under(path, is_at_risk)


def _shared_doubt(askers: list[_Asker]) -> Doubt | None:
    """The files' doubts merged, keeping only the answers that settle all of them. None if they share no answer."""
    doubt = summed([each.doubt for each in askers])
    if _option(doubt) == "max_unresolved":
        return doubt
    offered = ([each.settings for each in asker.doubt.answers] for asker in askers)
    answers = doubt.answers
    for settings in offered:
        answers = [each for each in answers if each.settings in settings]
    return replace(doubt, answers=answers) if answers or not doubt.answers else None


def _question(path: str, askers: list[_Asker], doubt: Doubt, caveat: str = "") -> Question:
    return Question(path, [] if doubt.column is None else [doubt.column], [each.file for each in askers], doubt, caveat)


def _parts(askers: list[_Asker]) -> list[list[_Asker]]:
    """Split them at the first place where their paths differ: by folder, by first word, by pattern, or by series."""
    depth = len(_shared_start([each.file.series.split("/") for each in askers]))

    def name(asker: _Asker) -> str:
        return "".join(asker.file.series.split("/")[depth : depth + 1])

    keys: list[Callable[[_Asker], Hashable]] = [
        lambda each: re.split(r"[\W\d_]", name(each))[0],
        lambda each: _pattern(name(each)),
        name,
    ]
    return next((parts for key in keys if len(parts := grouped(askers, key)) > 1), [])


def _covering(askers: list[_Asker], at_risk: AtRisk, *, lenient: bool) -> Iterator[Question]:
    """Questions whose paths cover these files and no file at risk.

    If `lenient`, a path may also cover files that have proven one answer. Only that answer is then offered.
    """
    path, doubt = common_path({each.file.series for each in askers}), _shared_doubt(askers)
    if doubt and not any(at_risk(path)):
        yield _question(path, askers, doubt)
    elif doubt and lenient and (question := _agreeing(path, askers, doubt, at_risk)):
        yield question
    elif parts := _parts(askers):
        for part in parts:
            yield from _covering(part, at_risk, lenient=lenient)
    else:
        yield from (_question(each.file.path, [each], each.doubt) for each in askers)


def _agreeing(path: str, askers: list[_Asker], doubt: Doubt, at_risk: AtRisk) -> Question | None:
    option, answers, others = _option(doubt) or "", doubt.answers, 0
    for file in at_risk(path):
        value: Any = file.columns.get(doubt.column or "", {}).get(option)
        if not (answers := [each for each in answers if each.settings == {option: value}]):
            return None
        others += 1
    rivals = " or ".join(str(each.settings[option]) for each in doubt.answers if each not in answers)
    caveat = f"The path also covers {counted(others, 'file')} known to be {answers[0].settings[option]}"
    caveat += f": a file that is {rivals} needs a rule of its own." if rivals else "."
    return _question(path, askers, replace(doubt, answers=answers), caveat)


def _file_by_file(askers: list[_Asker]) -> Iterator[Question]:
    askers = sorted(askers, key=lambda each: each.file.path)
    doubt = askers[0].doubt
    if doubt.kind == DRIFT and doubt.label == DRIFT:
        # Once the first file's change is accepted, the files after it that are like it no longer drift.
        for part in grouped(
            askers, lambda each: (each.doubt.why, each.file.series if doubt.column else each.file.dataset)
        ):
            yield _question(part[0].file.path, part, part[0].doubt)
    elif doubt.kind == BROKEN_RULE and len(askers) > MOST_PATHS:
        shared = replace(doubt, why=f"in {askers[0].file.input}, {doubt.why}", answers=[])
        yield _question(askers[0].file.path, askers, shared, "Each report has the rule that accepts its file.")
    else:
        yield from (_question(each.file.path, [each], each.doubt) for each in askers)


def _asked(askers: list[_Asker], files: _Files) -> Iterator[Question]:
    doubt, at_risk = askers[0].doubt, _at_risk(askers, files)
    if doubt.reach == "file":
        yield from _file_by_file(askers)
        return
    for part in grouped(askers, lambda each: each.file.series if doubt.reach == "series" else _root(each.file.series)):
        questions = list(_covering(part, at_risk, lenient=False))
        yield from questions if len(questions) <= MOST_PATHS else _covering(part, at_risk, lenient=True)


def _for_all_columns(questions: list[Question], everything: _Files) -> list[Question]:
    """One question in place of the same one for each column, if it leaves no other column of those files at risk."""
    first, option = questions[0], _option(questions[0].doubt)
    columns = [name for question in questions for name in question.columns]
    if len(questions) == 1 or option not in _WHOLE_FILE_OPTIONS or first.doubt.correctable:
        return questions

    def has_other_column(file: FileSummary) -> bool:
        asked = {each.column for each in file.doubts if _option(each) == option}
        return any(name not in columns and (option in each or name in asked) for name, each in file.columns.items())

    if any(everything.under(first.path, has_other_column)):
        return questions
    files = list({id(file): file for question in questions for file in question.files}.values())
    return [Question(first.path, columns, files, summed([each.doubt for each in questions]), first.caveat)]


def questions_of(files: list[FileSummary], *, across_columns: bool = True) -> list[Question]:
    """Every doubt of these files, the worst first."""
    askers = (_Asker(file, doubt) for file in files for doubt in file.doubts)

    def kind(asker: _Asker) -> Hashable:
        doubt = asker.doubt
        return doubt.kind, doubt.label, doubt.column, doubt.reach, _option(doubt), doubt.correctable

    def wording(question: Question) -> Hashable:
        return question.path, question.doubt.kind, repr([each.settings for each in question.doubt.answers])

    everything = _Files(files)
    questions = [question for group in grouped(askers, kind) for question in _asked(group, everything)]
    if across_columns:
        questions = [each for group in grouped(questions, wording) for each in _for_all_columns(group, everything)]
    return sorted(questions, key=lambda question: (severity(question.doubt), question.path))


def datasets_of(files: list[FileSummary]) -> list[DatasetSummary]:
    """Group files that have the same date columns and similar paths, more loosely if there are too many groups."""
    series = grouped((file for file in files if file.path), lambda file: (file.series, tuple(file.columns)))
    keys: list[Callable[[FileSummary], Hashable]] = [
        lambda file: (_pattern(posixpath.dirname(file.series)), _first_word(file.series), frozenset(file.columns)),
        lambda file: (_pattern(posixpath.dirname(file.series)), frozenset(file.columns)),
        lambda file: (_root(file.series), frozenset(file.columns)),
    ]
    for key in keys:
        groups = grouped(series, lambda each: key(each[0]))  # noqa: B023
        if len(groups) <= MOST_DATASETS:
            break
    return [DatasetSummary(_label(group), [file for each in group for file in each]) for group in groups]


def _first_word(path: str) -> str:
    return re.split(r"[\W\d_]", posixpath.basename(path))[0]


def _label(series: list[list[FileSummary]]) -> str:
    if len(series) == len(series[0]) == 1:
        return series[0][0].input
    return common_path({each[0].series for each in series}).removeprefix("./")
