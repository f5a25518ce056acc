"""Cut a text into tokens: one a digit, a word or a mark. The values of digits are never seen."""

import functools
import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

from datenorm.model.lexicon import COMMON, KINDS, PHRASE_KINDS, TYPO, Lexicon, Word, fold

NOWHERE = "∅"  # the first token of every text: a field that is not written points at it
UNKNOWN = "<unknown>"
LONGEST_RUN = 20
DIGIT_NAMES = [[f"{place + 1}/{run}" for place in range(run)] for run in range(LONGEST_RUN + 1)]
FLAGS = (*KINDS, *(f"rare {kind}" for kind in KINDS[:4]), "typo", "large", "spaced", "capitals", "unknown word")
FLAGS += PHRASE_KINDS  # last, because a model of format 1 takes only the flags before these
_BIT = {name: 1 << index for index, name in enumerate(FLAGS)}

# Marks that may stand inside one name: `a.m.`, `sexta-feira`, `America/New_York`.
_JOINERS = frozenset(".-'/_॰")
_SAME_MARK = str.maketrans("‐‑‒−’‘`ʼ´،、٫。", "----''''',,..")
_UNSPACED = ("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HANGUL", "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI")
# A piece is a run of digits, a word, one letter of a script without spaces, or a mark; `i` is an invisible character.
_PIECE = re.compile(r"0+|a(?:i*[am])*|um*|[.m]")


class _Classes(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        category = unicodedata.category(char)
        if category == "Nd":
            kind = "0"
        elif category == "Cf":
            kind = "i"
        elif char.isspace() or category == "Cc":
            kind = " "
        elif char in "〇○㋿㍻㍼㍽㍾་" or (category[0] == "L" and unicodedata.name(char, "").startswith(_UNSPACED)):
            kind = "u"
        else:
            kind = "." if char == "ʼ" else {"L": "a", "M": "m"}.get(category[0], "a" if category == "Nl" else ".")
        self[code] = kind
        return kind


_CLASSES = _Classes()


class Token(NamedTuple):
    text: str
    start: int
    end: int
    name: str  # what the vocabulary calls it: a mark, a word's key, or a digit's place in its run
    flags: int
    word: Word | None = None


_FIRST = Token(NOWHERE, 0, 0, NOWHERE, 0)


class Piece(NamedTuple):
    kind: str
    key: str
    start: int
    end: int
    spaced: bool


@functools.lru_cache(maxsize=1 << 12)
def _mark(char: str) -> str:
    return fold(char.translate(_SAME_MARK))


@functools.lru_cache(maxsize=1 << 16)
def _piece(kind: str, written: str, start: int, spaced: bool) -> Piece:
    key = "" if kind == "0" else fold(written) if kind in "au" else _mark(written)
    return Piece(kind, key, start, start + len(written), spaced)


@functools.lru_cache(maxsize=1 << 14)
def _cuts(classes: str) -> list[tuple[str, int, int, bool]]:
    """The kind, start and end of each piece, and whether a space stands between it and the one before."""
    spans = [match.span() for match in _PIECE.finditer(classes)]
    gaps = ["", *(classes[end:start] for (_, end), (start, _) in pairwise(spans))]
    return [(classes[start], start, end, " " in gap) for (start, end), gap in zip(spans, gaps, strict=False)]


def pieces_of(text: str) -> list[Piece]:
    """Texts have most of their pieces and tokens in common, so each is made once."""
    return [
        _piece(kind, text[start:end], start, spaced) for kind, start, end, spaced in _cuts(text.translate(_CLASSES))
    ]


@functools.lru_cache(maxsize=1 << 12)
def _digit_tokens(start: int, end: int, flags: int) -> tuple[Token, ...]:
    names = DIGIT_NAMES[end - start] if end - start <= LONGEST_RUN else [UNKNOWN] * (end - start)
    return tuple(Token("0", at, at + 1, name, flags * (at == start)) for at, name in enumerate(names, start))


def growing_keys(pieces: list[Piece], first: int, known: dict[str, str] | None = None) -> list[tuple[int, str]]:
    """The lexicon keys of the names that could start at a piece, each with its last piece, shortest first."""
    key, end = pieces[first].key, pieces[first].end
    keys = [(first, key)]
    for index in range(first + 1, len(pieces)):
        piece = pieces[index]
        if known is not None and key not in known:
            break
        if piece.kind in "au":
            key += piece.key if piece.start == end else " " + piece.key
            end = piece.end
            keys.append((index, key))
        elif piece.key not in _JOINERS:
            break
    return keys


@functools.lru_cache(maxsize=1 << 16)
def _flags_of(word: Word) -> int:
    flags = 0 if word.senses else _BIT["unknown word"]
    for kind, senses in word.senses.items():
        rank = min(sense.rank for sense in senses)
        flags |= _BIT[kind if rank <= COMMON or kind not in KINDS[:4] else f"rare {kind}"]
        flags |= _BIT["typo"] * (rank == TYPO) | _BIT["large"] * (kind == "number" and int(senses[0].value) > 31)
    return flags


@functools.lru_cache(maxsize=1 << 16)
def _word_token(written: str, start: int, word: Word, flags: int) -> Token:
    flags |= _flags_of(word) | (_BIT["capitals"] if written.isupper() and "month" not in word.senses else 0)
    return Token(written, start, start + len(written), word.key, flags, word)


@functools.lru_cache(maxsize=1 << 12)
def _mark_token(written: str, start: int, flags: int) -> Token:
    return Token(written, start, start + 1, _mark(written), flags)


def tokenize(text: str, lexicon: Lexicon) -> list[Token]:
    pieces, entries = pieces_of(text), lexicon.entries
    tokens, last = [_FIRST], -1
    for index, (kind, key, start, end, spaced) in enumerate(pieces):
        if index <= last:  # inside a name of several pieces
            continue
        flags = _BIT["spaced"] if spaced else 0
        if kind == "0":
            tokens += _digit_tokens(start, end, flags)
        elif kind in "au":
            for longer, name in growing_keys(pieces, index, entries)[1:]:
                if entries.get(name):
                    last, key, end = longer, name, pieces[longer].end
            word, before = lexicon.word(key), tokens[-1]
            if kind == "u" and not word.senses and not flags and before.word and not before.word.senses:
                start, flags = before.start, tokens.pop().flags  # unknown letters with no spaces make one word
            tokens.append(_word_token(text[start:end], start, word, flags))
        else:
            tokens.append(_mark_token(text[start], start, flags))
    return tokens


def is_spaced(token: Token) -> bool:
    return bool(token.flags & _BIT["spaced"])


def asides_of(tokens: list[Token]) -> list[range]:
    """The stretches of tokens in brackets."""
    asides, opened = [], []
    for index, token in enumerate(tokens):
        if token.name in ("(", "["):
            opened.append(index)
        elif token.name in (")", "]") and opened:
            asides.append(range(opened.pop(), index + 1))
    return asides


def could_be_zone(token: Token) -> bool:
    """An abbreviation that the lexicon lacks."""
    return token.text.isupper() and token.text.isascii() and 3 <= len(token.text) <= 5


MOST_TOKENS = 72
_LABEL_TOKENS = 12
_DATE_WITHOUT_DIGITS = frozenset(("number", "direction", "named_day"))


def label_end(tokens: list[Token]) -> int:
    """The place of the last `:` or `on` before the first digit, up to which any words may be a label; or 0."""
    found = 0
    for index, token in enumerate(tokens[: _LABEL_TOKENS + 1]):
        if token.text == "0":
            break
        if token.name == ":" or (token.word and "lead" in token.word.senses):
            found = index
    return found


def worth_reading(tokens: list[Token]) -> bool:
    """False for what no reading could account for, so that prose and ids cost no call of the network.

    An unknown word has a place only in a label, an aside or the name of a zone.
    """
    words = [(index, token.word) for index, token in enumerate(tokens) if token.word]
    digits = [token.text for token in tokens].count("0")
    if len(tokens) > MOST_TOKENS or not (digits or any(word.senses.keys() & _DATE_WITHOUT_DIGITS for _, word in words)):
        return False
    unknown = [index for index, word in words if not word.senses]
    if unknown:
        asides = [*asides_of(tokens), range(label_end(tokens) if digits >= 4 else 0)]
        unknown = [index for index in unknown if not any(index in aside for aside in asides)]
    if not unknown:
        return True
    if digits < 6 or any(tokens[i].text == "0" for i in range(unknown[0], unknown[-1])):
        return False
    named = any("zone_word" in word.senses for _, word in words)
    return len(unknown) <= 8 if named else len(unknown) == 1 and could_be_zone(tokens[unknown[0]])
