"""Users' text, made fit for a terminal, a TOML file or a shell."""

import functools
import re
import shlex
import unicodedata
from collections.abc import Mapping
from typing import Any

import tomli_w

# Controls, line separators, bidirectional overrides and lone surrogates act on the display instead of showing on it.
_UNSHOWABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
LONGEST = 60


def visible(text: object) -> str:
    return _UNSHOWABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def direction_mark(text: str) -> str:
    """The mark that ends right-to-left text, so that numbers after it are not displayed in reverse order."""
    turns = not text.isascii() and any(unicodedata.bidirectional(char) in ("R", "AL", "AN") for char in text)
    return "\N{LEFT-TO-RIGHT MARK}" * turns


def clipped(text: object) -> str:
    """A cell as it is quoted within a line."""
    shown = visible(text)
    shown = shown if len(shown) <= LONGEST else shown[: LONGEST - 1] + "…"
    return shown + direction_mark(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def toml_lines(settings: Mapping[str, Any]) -> list[str]:
    """TOML allows some characters in a string that a terminal would act on, so those are escaped too."""
    lines = tomli_w.dumps(settings).replace("\t", "\\t").split("\n")[:-1]
    return [_UNSHOWABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", line) for line in lines]


@functools.lru_cache(maxsize=1 << 10, typed=True)
def toml_value(value: Any) -> str:
    return toml_lines({"value": value})[0].removeprefix("value = ")


def shell_word(value: object) -> str:
    text = str(value)
    if not _UNSHOWABLE.search(text):
        return shlex.quote(text)
    # Only $'...' can spell a control character, such as the line break in a spreadsheet's header.
    quoted = text.replace("\\", "\\\\").replace("'", "\\'")
    return f"$'{visible(quoted)}'"


def flags(settings: Mapping[str, Any]) -> str:
    """Settings as they are typed on the command line."""

    def argument(value: Any) -> str:
        return "" if value is True else f"{'=' if str(value).startswith('-') else ' '}{shell_word(value)}"

    return " ".join(f"--{key.replace('_', '-')}{argument(value)}" for key, value in settings.items())
