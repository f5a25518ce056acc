"""Patterns of paths: those that make files one dataset, and those that a rule names."""

import functools
import glob
import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from datenorm.errors import UsageError
from datenorm.lake.storage.place import Place

_HEX = (
    r"(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-z])(?:(?=[a-f]*\d)[0-9a-f]{6,}|[a-f]{8,})(?![0-9a-z]))"
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T_ -]?(?:[01]\d|2[0-3])(?:(?:[-_:.]|%3A)?[0-5]\d){1,2}(?:\.\d+)?|T\d\d)?"
# After a word such as `store`, or a key that is not about time, even 2021 is an id.
_OWNER = r"id|no|nr|store|shop|branch|site|customer|client|account|tenant|user|device|region|vendor"
_ID = rf"(?<![a-z])(?:{_OWNER})[-_=]?\d{{1,5}}(?!\d|[-_.]\d\d?(?!\d))"
_SERIAL = "|".join(
    [
        r"(?<![a-z])(?:year|month|day|hour|minute|week|quarter|date|dt|ds|ts|yyyy|mm|dd|hh)=[\d:.T -]*\d",
        r"(?<![a-z])(?:part|chunk|batch|shard|split|segment|page|seq)[-_=.]?(?:[rm]-)?\d+(?:-of-\d+)?"
        + rf"(?:-{_HEX})?(?:[-.]c\d+)?",
        rf"(?<![^/])(?:{_HEX}-\d+|\d{{6}}_\d+|data_\d+)(?=\.parquet$|$)",  # as pyarrow, Hive and DuckDB name parts
        rf"(?<![\d=]){_YEAR}(?P<a>[-_./]?){_MONTH}(?:(?P=a){_DAY}{_TIME})?(?!\d)",
        rf"(?<==){_YEAR}-{_MONTH}(?:-{_DAY}{_TIME})?(?!\d)",
        rf"(?<![\d=]){_YEAR}(?P<b>[-_.])\d\d?(?P=b)\d\d?(?!\d)",
        rf"(?<![\d=])\d\d?(?P<c>[-_.])\d\d?(?P=c){_YEAR}(?!\d)",
        rf"(?<![\d=])(?:{_DAY}{_MONTH}|{_MONTH}{_DAY}){_YEAR}(?!\d)",
        rf"(?<![\d=]){_YEAR}(?:[-_]?[QWH]\d\d?)?(?!\d)",
    ]
)


@functools.cache
def _compiled() -> tuple[re.Pattern[str], re.Pattern[str]]:
    return re.compile(rf"{_HEX}|\d+", re.IGNORECASE), re.compile(f"(?P<id>{_ID})|{_SERIAL}", re.IGNORECASE)


def dataset_pattern(path: str) -> str:
    """The path with each number or hex id replaced by `#`, so that similar paths compare equal."""
    return _compiled()[0].sub("#", path)


def table_pattern(path: str) -> str:
    """As `dataset_pattern`, and also the same for all the files in the partitions of one table: `vendor=de/`."""
    *folders, name = path.split("/")
    if folders and "=" in folders[-1]:
        name = "*"
    return dataset_pattern("/".join([*(re.sub("=.*", "=#", folder) for folder in folders), name]))


def series_glob(path: str) -> str:
    """A glob with `#` for the path's dates and part numbers. Other digits stay, as they may name another source."""
    return _compiled()[1].sub(lambda found: found["id"] or dataset_pattern(found[0]), glob.escape(path))


@functools.cache
def compile_glob(pattern: str) -> re.Pattern[str]:
    """Matches the end of a path, or all of it if the pattern is absolute. `#` is a number or a hex id."""
    from fsspec.utils import glob_translate  # fsspec takes longer to import than a small file to clean

    try:
        body = glob_translate(pattern.replace("#", "\0")).replace("\0", rf"(?:#|(?i:{_HEX})|\d+)")
        return re.compile(("^" if pattern.startswith("/") else "(?:^|/)") + body)
    except ValueError, re.error:
        raise UsageError(f"path is {pattern!r}: use * within a name, and ** alone between slashes") from None


def matches(pattern: str, path: str) -> bool:
    """Whether the pattern names this file or one of its folders."""
    parts = path.split("/")
    return any(compile_glob(pattern).search("/".join(parts[:end])) for end in range(len(parts), 0, -1))


def anchored(pattern: str, folder: Path) -> str:
    """A pattern that starts with `./` or `../` is taken from this folder."""
    if pattern.split("/")[0] in (".", ".."):
        return posixpath.normpath(f"{glob.escape(folder.absolute().as_posix())}/{pattern}")
    return pattern.rstrip("/") or pattern


def rule_path(place: Place, folder: Path) -> str:
    """A file's path as a rule in this folder would name it and no other."""
    if not place.local:
        return place.url
    with suppress(ValueError):  # another drive
        relative = Path(os.path.relpath(place.path, folder)).as_posix()
        if not relative.startswith("../"):
            return f"./{relative}"
        if not Path(place.name).is_absolute():
            return relative
    return place.path
