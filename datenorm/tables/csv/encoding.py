"""Text encodings. Only the cells that are read get decoded, so a wrong guess damages no byte of the output."""

import codecs
import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np
import pyarrow as pa

from datenorm.tables.buffers import contents, gather

BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
WIDE = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
# What spreadsheets and databases export. Rarer code pages only draw guesses away from these; they can be stated.
USUAL = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-2", "koi8-r", "cp866", "cp850", "mac-roman", "cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
)
_WORD = rb"[A-Za-z]{0,12}[\x80-\xff][A-Za-z@\[-`{-~\x80-\xff]*"
_BESIDE_DIGITS = rb"(?<=\d)[ ./-]{0,2}(?:de )?(%b)|(%b)[ ./-]{0,2}(?=\d)" % (_WORD, _WORD)
SAMPLE_BYTES, SAMPLE_WORDS = 1 << 18, 2000


def guesses(sample: bytes, candidates: Iterable[str]) -> list[str]:
    """The candidates that fit, likeliest first."""
    import chardet

    found = chardet.detect_all(sample, True, include_encodings=candidates, compat_names=False, no_match_encoding=None)
    return [codecs.lookup(each["encoding"]).name for each in found if each["encoding"]]


def guess_encoding(chunks: Iterable[bytes], is_date_word: Callable[[str], bool]) -> str:
    """Judge by the distinct words that are not ASCII: a table is mostly digits and repeats, which mislead."""
    sample = b""
    for chunk in chunks:
        if not chunk.isascii():
            sample += b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii())
        if len(sample) > SAMPLE_BYTES or (len(sample) > 4096 and _is_utf8(sample)):
            break
    if _is_utf8(sample):
        return "utf-8"
    sample = sample[:SAMPLE_BYTES]
    words = list(dict.fromkeys(re.findall(_WORD, sample)))[:SAMPLE_WORDS]
    dated = b" ".join({before or after for before, after in re.findall(_BESIDE_DIGITS, sample)})
    # Statistics are unreliable on a few words, so prefer the encoding that spells most month and weekday names.
    ranked = [*guesses(b" ".join(words) + b"\n", USUAL), *USUAL]
    return max(ranked, key=lambda encoding: _date_bytes(dated, encoding, is_date_word))


def _is_utf8(sample: bytes) -> bool:
    """A cut or stray byte does not make UTF-8 something else."""
    broken = len(sample) - len(sample.decode(errors="ignore").encode())
    return 3 * broken <= len(sample) - len(sample.decode("ascii", "ignore"))


def _date_bytes(words: bytes, encoding: str, is_date_word: Callable[[str], bool]) -> int:
    """How many of the bytes spell month names, weekdays and marks such as 年. Shorter words could be chance."""
    texts = [word for word in words.decode(encoding, "replace").split() if len(word) > 2 or word >= "\u2e80"]
    return sum(len(word.encode(encoding, "replace")) for word in texts if is_date_word(word))


def scannable(encoding: str) -> bool:
    """Whether delimiters, quotes and line ends can be found in the bytes without decoding them."""
    return ',"\n'.encode(encoding) == b',"\n' and not encoding.startswith(("iso2022", "hz", "utf-7"))


@cache
def lead_bytes(encoding: str) -> bytes:
    """The bytes that start a character whose second byte may look like `|` or a backslash, as in Shift_JIS."""
    if encoding == "utf-8":
        return b""
    seconds = b"\\|\xa1\xb0"
    return bytes(
        first
        for first in range(0x81, 0xFF)
        if any(_is_one_character(bytes([first, second]), encoding) for second in seconds)
    )


def _is_one_character(pair: bytes, encoding: str) -> bool:
    text = pair.decode(encoding, "replace")
    return len(text) == 1 and text != "\ufffd"


def decode(cells: pa.BinaryArray, encoding: str, errors: str = "replace") -> pa.StringArray:
    data, offsets = contents(cells)
    if data.max(initial=0) < 0x80:
        return cells.view(pa.string())
    if encoding == "utf-8":
        try:
            return cells.cast(pa.string())
        except pa.ArrowInvalid:
            pass
    # Decode all cells in one call, each followed by a line feed. Cells may hold line feeds too, so count them.
    joined = np.insert(data, offsets[1:], 10)
    closing = np.searchsorted(np.flatnonzero(joined == 10), offsets[1:] + np.arange(len(cells)))
    text = np.frombuffer((joined.tobytes() + b"   ").decode(encoding, errors).encode(), np.uint8)
    ends = np.flatnonzero(text == 10)[closing]
    return gather(text, np.append(0, ends[:-1] + 1), ends).view(pa.string())
