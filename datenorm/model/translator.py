"""The character-level translator: the baseline, which writes a date digit by digit and so can invent one."""

import functools
from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np

from datenorm.model.folder import folder_hash, open_session

INPUT_LENGTH, OUTPUT_LENGTH = 30, 10
PADDING, UNKNOWN = "", "\N{REPLACEMENT CHARACTER}"
# The letters are those of the English months and weekdays.
INPUT_SYMBOLS = (PADDING, UNKNOWN, *" ./0123456789abcdefghijlmnoprstuvwy")
OUTPUT_SYMBOLS = tuple("-0123456789")
BATCH = 1024
_IDS = {symbol: index for index, symbol in enumerate(INPUT_SYMBOLS)}


class Translation(NamedTuple):
    text: str
    characters: list[str]  # the input as the network saw it
    output: str  # what the network wrote, be it a date or not
    iso: str | None
    status: str
    reason: str
    confidence: float
    attention: np.ndarray  # a row an output character, a column an input character


def simplify(text: str) -> str:
    return " ".join(text.lower().replace(",", " ").split())


def character_ids(texts: Sequence[str]) -> np.ndarray:
    ids = np.zeros((len(texts), INPUT_LENGTH), np.int32)
    for row, text in zip(ids, texts, strict=True):
        seen = simplify(text)[:INPUT_LENGTH]
        row[: len(seen)] = [_IDS.get(character, _IDS[UNKNOWN]) for character in seen]
    return ids


def _is_date(output: str) -> bool:
    try:
        return date.fromisoformat(output).isoformat() == output
    except ValueError:
        return False


def _translation(text: str, ids: np.ndarray, symbols: np.ndarray, attention: np.ndarray) -> Translation:
    characters = [INPUT_SYMBOLS[index] for index in ids]
    output = "".join(OUTPUT_SYMBOLS[index] for index in symbols.argmax(axis=1))
    if not simplify(text):
        return Translation(text, characters, "", None, "empty", "blank", 0.0, attention)
    if len(simplify(text)) > INPUT_LENGTH:
        return Translation(text, characters, "", None, "not_a_date", "too_long", 0.0, attention)
    if not _is_date(output):
        return Translation(text, characters, output, None, "invalid", "no_such_date", 0.0, attention)
    confidence = float(symbols.max(axis=1).prod())
    return Translation(text, characters, output, output, "ok", "translated", confidence, attention)


class Translator:
    def __init__(self, folder: Path) -> None:
        self._session = open_session(folder)

    def translate(self, texts: Sequence[str | None]) -> list[Translation]:
        translations: list[Translation] = []
        for first in range(0, len(texts), BATCH):
            batch = [text or "" for text in texts[first : first + BATCH]]
            ids = character_ids(batch)
            symbols, attention = self._session.run(["symbols", "attention"], {"characters": ids})
            translations += map(_translation, batch, ids, symbols, attention, strict=True)
        return translations


@functools.lru_cache(maxsize=4)
def _translator(folder: Path, content: str) -> Translator:
    return Translator(folder)


def load_translator(folder: Path) -> Translator:
    return _translator(folder, folder_hash(folder))
