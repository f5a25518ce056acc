import subprocess
import tomllib
import unicodedata

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from datenorm.report.text import clipped, flags, shell_word, toml_lines, visible

ODD_NAMES = [
    "due date",
    'say "when"',
    "it's",
    "a\\b",
    "two\nlines",
    "$HOME `id`",
    "#1",
    "日付",
    "\x1b[31m",
    "a\x7f\u202e",
]


@given(st.text(st.characters()))
@example("\x1b]0;title\x07\u202e\x9b\udcff")
def test_visible_text_holds_nothing_that_acts_on_a_display(text):
    shown = visible(text)
    assert not {unicodedata.category(char) for char in shown} & {"Cc", "Cs", "Zl", "Zp"}
    assert not {unicodedata.bidirectional(char) for char in shown} & {"RLO", "LRO", "RLE", "LRE", "RLI", "LRI"}


@pytest.mark.parametrize("text", ["14 März 2021", "2021年3月14日", "١٤ مارس ٢٠٢١", "[bold]x[/]"])
def test_ordinary_text_is_shown_as_it_is(text):
    assert visible(text) == text


def test_a_long_cell_is_clipped_and_a_right_to_left_one_is_closed():
    assert clipped("x" * 500) == "x" * 59 + "…"
    assert clipped("14 مارس") == "14 مارس\u200e"


@given(st.text() | st.sampled_from(ODD_NAMES) | st.booleans() | st.integers(0, 9999))
def test_any_value_comes_back_from_its_toml_line(value):
    [line] = toml_lines({"column": value})
    assert visible(line) == line
    assert tomllib.loads(line) == {"column": value}


@pytest.mark.parametrize("name", [name for name in ODD_NAMES if "\u202e" not in name])
def test_a_shell_gives_back_any_name(name):
    assert subprocess.run(["bash", "-c", f"printf %s {shell_word(name)}"], capture_output=True).stdout == name.encode()


def test_flags_are_written_as_typed():
    assert flags({"order": "DMY", "century_start": 1900}) == "--order DMY --century-start 1900"
    assert flags({"column": "-x"}) == "--column=-x"
