"""Tell from the start of a file whether it is delimited text, and if not, what it is."""

import codecs
import csv
import json
import re
from collections import Counter

START_BYTES = 1 << 16
JSON_REMEDY = "if it has one object on each line, name it .jsonl"
BOMS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_BINARY_KINDS = {
    rb"PK\x03\x04": "a ZIP archive or an Excel workbook",
    rb"\xd0\xcf\x11\xe0": "an Excel workbook",
    rb"PAR[1E][\x00-\x1f]": "a Parquet file",
    rb"%PDF-": "a PDF document",
    rb"Obj\x01[\x00-\x1f]": "an Avro file",
    rb"ORC[\x00-\x08\x11]": "an ORC file",
    rb"ARROW1\x00": "an Arrow file",
    rb"SQLite format 3\x00": "an SQLite database",
    rb"(?s:.{257})ustar[\x00 ]": "a tar archive",
}
_TEXT_KINDS = {
    # `[id],[date]` and `{1F3A},2021-03-14` are rows of a table, as is a JSON value with further cells beside it.
    r'\s*(?:\[\s*)*\{\s*(?:"(?:[^"\\\n]|\\.)*"\s*:(?![^\n]*\}[\t;|][^\n}]*\n)|\}\s*(?:\n|$))': "JSON or JSON Lines",
    r'\s*\[\s*(?:\[\s*)*(?:(?:"(?:[^"\\\n]|\\.)*"|-?[\d.]+|null)\s*(?:,|\]\s*$)|\]\s*$)(?![^\n]*\][\t;|])': "JSON",
    r"(?i)\s*<(?:!doctype html|html|head|body|table|meta)[\s>]": "an HTML page",
    r"\s*<(?:\?xml|!--|!DOCTYPE|[\w:.-]+(?:\s+[\w:.-]+=|>\s*<|>[^<>\n,;\t]*</))": "XML",
    r"\{\\rtf": "an RTF document",
    r"#!\s?/": "a script",
    r"BEGIN:V[A-Z]+\s": "a calendar or a contact card",
    r"(?i)\s*(?:-- (?:MySQL|MariaDB) dump|--\s+-- PostgreSQL|INSERT INTO \S+ ?(?:\(|VALUES)|CREATE TABLE .*\()": "SQL",
}
# Control characters that text does not hold. Hive delimits with 1 to 3, and ASCII's own separators are 28 to 31.
_CONTROLS = bytes([0, *range(4, 9), *range(14, 26)])
_LOG_LINE = re.compile(r"\W?\d\S+[ T]\d\d:\d\d:\d\d[,.]\d+\W? .*\b(?:DEBUG|INFO|WARN|WARNING|ERROR)\b")


def wide_encoding(start: bytes) -> str | None:
    """Detect UTF-16 or UTF-32 with no byte order mark: the variant that decodes to no NUL and the most ASCII."""
    if start.count(0) <= len(start) // 16:
        return None
    texts = {name: start[:4096].decode(name, "replace") for name in BOMS.values() if name != "utf-8"}
    plain = {name: len(re.findall(r"[\t\r\n -~]", text)) for name, text in texts.items() if "\0" not in text}
    best = max(plain, key=plain.__getitem__, default=None)
    return best if best and 8 * plain[best] > len(texts[best]) else None


def as_text(start: bytes, encoding: str | None = None) -> str:
    """Decode well enough to see the structure: by byte order mark, `encoding`, UTF-16/32 detection, or as Latin-1."""
    bom = next((bom for bom in BOMS if start.startswith(bom)), b"")
    return start[len(bom) :].decode(BOMS.get(bom) or encoding or wide_encoding(start) or "latin-1", "replace")


def other_kind(start: bytes, text: str) -> str | None:
    """A description such as "a PDF document" if the content is clearly not delimited text, or else None."""
    if kind := next((kind for mark, kind in _BINARY_KINDS.items() if re.match(mark, start)), None):
        return kind
    if text.lstrip()[:1] in "[{<#BIiCc-" and (
        kind := next((kind for mark, kind in _TEXT_KINDS.items() if re.match(mark, text[:4096])), None)
    ):
        return kind
    # Databases pad text with zero bytes, so those count only where there are no lines.
    sample = text[:4096].encode("latin-1", "replace")
    controls = len(sample) - len(sample.translate(None, _CONTROLS)) - (sample.count(0) if b"\n" in sample else 0)
    return "binary data" if controls > 2 + len(sample) // 50 else None


def looks_like_json_lines(text: str) -> bool:
    """Whether the first line is a JSON object, or the start of one that is too long to see whole."""
    line, ended, _ = text.lstrip().partition("\n")
    if not ended and len(text) >= START_BYTES // 4:
        return bool(re.match(r'\{\s*"', line))
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except ValueError, RecursionError:
        return False


def looks_like_rows(text: str) -> bool:
    """Whether most lines have the same number of cells, or are one short value each. Prose and logs do not."""
    lines = [line for line in re.split(r"\r\n?|\n", text.replace("\0", ""))[:400] if line.strip()]
    if not lines or 2 * sum(bool(_LOG_LINE.match(line)) for line in lines) > len(lines):
        return False
    for delimiter in ",;\t|\x01\x1f^~":
        # In prose a space follows each comma, and the few lines that have one differ in how many.
        rows = list(csv.reader(lines, delimiter=delimiter)) if delimiter in text else []
        widths = Counter(len(row) for row in rows if len(row) > 1)
        if widths and 2 * max(widths.values()) > len(rows) and (len(rows) > 1 or f"{delimiter} " not in text):
            return True
    values = sum(len(line) < 40 and bool(re.search(r"\d", line)) and not re.search(r"=|: ", line) for line in lines)
    return len(lines) > 2 and 2 * values > len(lines)
