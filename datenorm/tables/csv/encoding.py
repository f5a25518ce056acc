"""Text encodings. Only the cells that are read get decoded, so a wrong guess damages no byte of a CSV output."""

import codecs
from collections.abc import Iterable
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from datenorm.tables.buffers import contents, gather
from datenorm.tables.csv.code_pages import doubt

# The detector uses the web's names, by which these mean the larger Windows code pages.
_WEB_NAMES = {"Shift_JIS": "cp932", "EUC-KR": "cp949", "Big5": "big5hkscs", "EUC-JP": "euc_jis_2004"}
SAMPLE_BYTES = 1 << 18


class Guess(NamedTuple):
    encoding: str
    likely: str | None = None  # set if there is too little evidence: the encoding to suggest to the user


def guess_encoding(chunks: Iterable[bytes]) -> Guess:
    """Judge by the first lines that are not ASCII."""
    sample = rest = b""
    for chunk in chain(chunks, [b"\n"]):
        # Only whole lines count, as a character that is cut in two would rule out its own encoding.
        text = rest + chunk
        end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
        text, rest = text[:end], text[end:]
        if not text.isascii():
            sample += b"".join(line for line in text.splitlines(keepends=True) if not line.isascii())
        if len(sample) > SAMPLE_BYTES or (len(sample) > 4096 and _is_utf8(sample)):
            break
    if _is_utf8(sample):
        return Guess("utf-8")
    import chardetng_py

    name = chardetng_py.detect(sample)
    encoding = codecs.lookup(_WEB_NAMES.get(name, name)).name
    return Guess(encoding, likely=doubt(sample, encoding))


def _is_utf8(sample: bytes) -> bool:
    """True if at most a third of the non-ASCII bytes are invalid, so that a few stray bytes do not rule UTF-8 out."""
    broken = len(sample) - len(sample.decode(errors="ignore").encode())
    return 3 * broken <= len(sample) - len(sample.decode("ascii", "ignore"))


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
