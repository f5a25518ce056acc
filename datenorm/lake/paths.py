"""What the paths of two files say about their kinship."""

import functools
import glob
import re

_HEX = (
    r"(?:[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-z])(?:(?=[a-f]*\d)[0-9a-f]{6,}|[a-f]{8,})(?![0-9a-z]))"
)
_YEAR, _MONTH, _DAY = r"(?:19|20)\d\d", r"(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_TIME = r"(?:[T_ -]?(?:[01]\d|2[0-3])(?:(?:[-_:.]|%3A)?[0-5]\d){1,2}(?:\.\d+)?|T\d\d)?"
# After a word such as `store`, or a key that is not about time, even 2021 is an id.
_ID = r"(?<![a-z])(?:id|no|nr|store|shop|branch|site|customer|client|account|tenant|user|device|region|vendor)[-_=]?\d+(?![-_.]?\d)"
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
    """The same for paths that differ only in digits or hex ids."""
    return _compiled()[0].sub("#", path)


def series_glob(path: str) -> str:
    """The same for paths that differ only in dates or part numbers. Other digits may name another source."""

    def starred(found: re.Match[str]) -> str:
        if found["id"]:
            return found[0]
        return re.sub(r"\*(?:[-_.:TQWHc ]*\*)+", "*", dataset_pattern(found[0].replace("%3A", ":")).replace("#", "*"))

    return re.sub(r"\*+(?!\])", "*", _compiled()[1].sub(starred, glob.escape(path)))
