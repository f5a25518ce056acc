import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def steady(output):
    """Without the figures that change whenever the model is trained again."""
    return [line.rstrip() for line in output.strip().splitlines() if not re.search(r"\d%|confidence|[█▓▒░]", line)]


@pytest.mark.parametrize("page", ["command-line.md", "reviewing.md"])
def test_the_commands_in_the_docs_print_what_is_shown(datenorm, page):
    shutil.copytree(ROOT / "data/incoming", "data/incoming")
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    examples = re.findall(r"^\$ datenorm (.*?)\n(.*?)(?=^\$|^```)", text, re.DOTALL | re.MULTILINE)
    assert examples
    for command, shown in examples:
        command, hidden, _ = command.partition(" > /dev/null")
        done = datenorm(*shlex.split(command))
        assert (done.code, [] if hidden else steady(done.out)) == (3 if ": rejected" in shown else 0, steady(shown))
