"""The base install, outside the checkout, cleans a file without TensorFlow."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
UV = Path(sys.executable).with_name("uv")


def run(*command, cwd, check=True):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert not (check and done.returncode), done.stderr
    return done


def wheel(folder):
    run(UV, "build", "--wheel", "--out-dir", folder, cwd=ROOT)
    return next(folder.glob("*.whl"))


def git_url(folder):
    """A repository of the files as they are now, committed or not."""
    repository = folder / "repository"
    shutil.copytree(ROOT, repository, ignore=shutil.ignore_patterns(".*", "data", "mlruns", "__pycache__"))
    run("git", "init", cwd=repository)
    run("git", "add", ".", cwd=repository)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Test", cwd=repository)
    return f"git+{repository.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_the_base_install(source, tmp_path):
    run(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    run(
        UV,
        "pip",
        "install",
        "--python",
        "env",
        "--constraints",
        ROOT / "constraints.txt",
        source(tmp_path),
        cwd=tmp_path,
    )
    datenorm = tmp_path / "env/bin/datenorm"
    assert not list(tmp_path.glob("env/lib/*/site-packages/tensorflow*"))

    (tmp_path / "a.csv").write_text("id,paid\n007,14 Mar 2021\n008,15. März 2021\n", encoding="utf-8")
    run(datenorm, "clean", "a.csv", cwd=tmp_path)
    assert (tmp_path / "cleaned/a.csv").read_text() == "id,paid,paid_raw\n007,2021-03-14,\n008,2021-03-15,\n"

    refused = run(datenorm, "train", cwd=tmp_path, check=False)
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert "datenorm[train]" in refused.stderr

    run(datenorm, "init", "project", cwd=tmp_path)
    assert (tmp_path / "project/prefect.yaml").read_text() == (ROOT / "prefect.yaml").read_text()
