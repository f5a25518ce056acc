"""CLDR's relative phrases, such as `vor {0} Wochen`, cut into the words for their unit and their direction."""

import functools
import itertools
import re
from collections import defaultdict
from typing import NamedTuple

from datenorm.model.lexicon import fold
from datenorm.training.pointer.cldr import Phrase, locale_styles
from datenorm.training.pointer.spellings import is_letter

NUMBER = "{0}"


class StepWording(NamedTuple):
    phrase: Phrase
    pieces: tuple[tuple[str, str], ...]  # all its text: each stretch, and `unit`, `direction`, `joiner` or ""
    inflected: bool  # the unit's word itself gives the direction, by a case ending


def _stretches(text: str) -> list[str]:
    """Words at the odd places, and what parts them at the even ones."""
    kinds = "".join("a" if is_letter(char) else " " for char in text)
    edges = [0, *(edge for match in re.finditer("a+", kinds) for edge in match.span()), len(text)]
    return [text[start:end] for start, end in itertools.pairwise(edges)]


def _cut(phrase: Phrase, roles: dict[str, str]) -> list[tuple[str, str]]:
    """Neighbours with one role are one name, as `il y a` is. Of several such names, the longest has the role."""
    stretches = _stretches(phrase.text)
    pieces = [(stretches[0], "")]
    for word, gap in zip(stretches[1::2], stretches[2::2], strict=True):
        role = roles[fold(word)]
        if len(pieces) > 1 and pieces[-2][1] == role != "joiner" and NUMBER not in pieces[-1][0]:
            word = pieces[-2][0] + pieces[-1][0] + word
            del pieces[-2:]
        pieces += [(word, role), (gap, "")]
    longest = {role: text for text, role in sorted(pieces, key=lambda piece: len(piece[0]))}
    return [(text, role if not role or longest[role] == text else "joiner") for text, role in pieces]


def _side(signs: list[int]) -> int:
    """The sign that at least 80% of these share, or 0."""
    return next((sign for sign in (-1, 1) if signs.count(sign) >= 0.8 * len(signs)), 0)


@functools.cache
def steps_of(language: str) -> list[StepWording]:
    """A word of one unit's phrases names that unit. A word of several units, on one side only, gives the direction."""
    styles = locale_styles()[language]
    phrases = sorted({phrase for style in styles for phrase in style.phrases})
    durations = {fold(name) for style in styles for name, _ in style.durations}
    units, signs = defaultdict(set), defaultdict(list)
    for phrase in phrases:
        for word in _stretches(phrase.text)[1::2]:
            units[fold(word)].add(phrase.unit)
            signs[fold(word)].append(phrase.sign)
    # Mostly, not always: CLDR has slips, and French `a` is also short for a year.
    sides = {word: _side(each) for word, each in signs.items()}
    several = 1 + (len({phrase.unit for phrase in phrases}) > 1)
    roles = {
        word: "direction" if sides[word] and len(of) >= several else "unit" if len(of) == 1 else "joiner"
        for word, of in units.items()
    }
    steps = []
    for phrase in phrases:
        pieces = _cut(phrase, roles)
        named = {role: text for text, role in pieces}
        if "unit" not in named or phrase.unit == "quarter":
            continue
        marker = _stretches(named.get("direction", named["unit"]))[1::2]
        if phrase.sign in {sides[fold(word)] for word in marker} and (
            "direction" in named or fold(named["unit"]) not in durations
        ):
            steps.append(StepWording(phrase, tuple(pieces), "direction" not in named))
    return steps
