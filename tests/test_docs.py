"""The docs' examples run, and their links lead somewhere."""

import doctest
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/incoming", tmp_path / "data/incoming")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")], ids=lambda page: page.name)
def test_python_examples(page, project):
    names = {}
    for block in blocks(page, "python"):
        if not block.startswith(">>>"):
            exec(compile(block, page.name, "exec"), names)
            continue
        example = doctest.DocTestParser().get_doctest(block, names, page.name, None, 0)
        assert (
            not doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example, clear_globs=False).failed
        )
        names = example.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_first_page_ends_with_the_table_that_it_shows(tmp_path, monkeypatch):
    page = ROOT / "docs/getting-started.md"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert [subprocess.run(["sh", "-e", "-c", block]).returncode for block in blocks(page, "sh")] == [0, 3, 0]
    rows = duckdb.sql(blocks(page, "sql")[0]).fetchall()
    shown = re.findall(r"^\| (\d+) \| (\d+) \| ?(.*?) \|$", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert [tuple(str(cell or "") for cell in row) for row in rows] == shown


def test_the_readme_s_table_is_what_datenorm_gives():
    import datenorm

    rows = re.findall(
        r"^\| `(.+?)` \| `?(.*?)`? \| (\w+) \| (\w+) \|$", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE
    )
    found = datenorm.normalize([text for text, *_ in rows]).to_arrow().to_pylist()
    assert len(rows) > 5
    assert [(row["iso"] or "", row["status"], row["reason"]) for row in found] == [tuple(row[1:]) for row in rows]


def test_every_reason_is_documented():
    from datenorm.reading import Reason

    page = (ROOT / "docs/how-dates-are-decided.md").read_text(encoding="utf-8")
    assert [reason.label for reason in Reason if f"`{reason.label}`" not in page] == []
