"""What words can mean in a date, and in which languages."""

import functools
import gzip
import json
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import msgspec
from msgspec import Struct

# A label ("Posted") or a filler ("of") may stand beside a date. A zone word ("Normalzeit") is part of a zone's name.
KINDS = (
    *("month", "weekday", "day_period", "era", "zone", "zone_word", "number", "roman", "hour"),
    *("year_unit", "month_unit", "day_unit", "clock_unit", "ordinal", "filler", "label"),
)
# The words of periods, ranges and relative dates. A joiner stands unread among them, and a gap for an unknown field.
# A lead ("on") ends a label, and a bound ("before") makes a date a limit. Models of format 1 know none of these.
PHRASE_KINDS = (
    *("period", "range", "circa", "count", "unit", "direction", "named_day", "joiner", "gap", "lead", "bound"),
)
# How likely a sense is, best first. RARE is a little-written language or a derived spelling.
ENGLISH, COMMON, RARE, TYPO = range(4)


class Sense(NamedTuple):
    kind: str
    value: str
    rank: int
    languages: frozenset[str]


class Word(Struct, frozen=True, eq=False, dict=True):
    key: str
    senses: dict[str, tuple[Sense, ...]] = {}

    @functools.cached_property
    def is_name(self) -> bool:
        """A month or a weekday, and nothing else whose value would matter to a layout."""
        kinds = self.senses.keys()
        others = ("zone", "number", "roman", *PHRASE_KINDS)
        return not kinds.isdisjoint(("month", "weekday")) and kinds.isdisjoint(others)

    def likeliest(self, kind: str, languages: frozenset[str] = frozenset()) -> list[Sense]:
        """The best-ranked senses of one kind, from the given languages if the word has any there."""
        senses = self.senses.get(kind, ())
        pool = [sense for sense in senses if sense.languages & languages] or senses
        best = min((sense.rank for sense in pool), default=0)
        return [sense for sense in pool if sense.rank == best]


@functools.lru_cache(maxsize=1 << 16)
def fold(text: str) -> str:
    """One spelling for case, width and joining variants."""
    folded = unicodedata.normalize("NFKC", text).replace("İ", "i").casefold()
    return "".join(char for char in folded if char != "ـ" and unicodedata.category(char) != "Cf")


def one_letter_less(key: str) -> list[str]:
    return [key[:i] + key[i + 1 :] for i in range(len(key))]


def one_slip_apart(typed: str, name: str) -> bool:
    """One letter added, lost, changed or swapped with its neighbour."""
    at = next((i for i, (a, b) in enumerate(zip(typed, name, strict=False)) if a != b), min(len(typed), len(name)))
    a, b = typed[at:], name[at:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:])


class Lexicon:
    """Entries stay as text until a word is met, which keeps loading quick.

    An entry is `kind:value:rank:languages`, joined by `|`. An empty one is the beginning of a longer name.
    """

    def __init__(self, entries: dict[str, str], vocabulary: list[str], full_months: list[str]) -> None:
        self.entries, self.vocabulary, self.full_months = entries, vocabulary, full_months
        self.ids = {text: index for index, text in enumerate(vocabulary)}
        self.word = functools.lru_cache(maxsize=1 << 16)(self._word)

    @classmethod
    def load(cls, path: Path) -> Lexicon:
        return cls(**msgspec.json.decode(gzip.decompress(path.read_bytes())))

    def save(self, path: Path) -> None:
        content = {"entries": self.entries, "vocabulary": self.vocabulary, "full_months": self.full_months}
        path.write_bytes(gzip.compress(json.dumps(content, ensure_ascii=False, sort_keys=True).encode(), mtime=0))

    def _word(self, key: str) -> Word:
        if not self.entries.get(key):
            return Word(key, self._typo(key))
        senses = defaultdict(list)
        for entry in self.entries[key].split("|"):
            kind, value, rank, languages = entry.split(":")
            senses[kind].append(Sense(kind, value, int(rank), frozenset(languages.split())))
        return Word(key, {kind: tuple(found) for kind, found in senses.items()})

    @functools.cached_property
    def _near_months(self) -> dict[str, list[str]]:
        near = defaultdict(list)
        for name in self.full_months:
            for clipped in (name, *one_letter_less(name)):
                near[clipped].append(name)
        return dict(near)

    def _typo(self, key: str) -> dict[str, tuple[Sense, ...]]:
        if not 5 <= len(key) <= 14:
            return {}
        names: Iterable[str] = (n for near in (key, *one_letter_less(key)) for n in self._near_months.get(near, ()))
        months = {s.value for n in set(names) if one_slip_apart(key, n) for s in self.word(n).likeliest("month")}
        return {"month": (Sense("month", months.pop(), TYPO, frozenset()),)} if len(months) == 1 else {}
