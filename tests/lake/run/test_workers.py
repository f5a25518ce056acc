"""Many small files, shared with real worker processes."""

import subprocess
import sys

import pytest

import datenorm
from datenorm import lake
from datenorm.lake.run import workers
from datenorm.model import load_model
from tests.lake.files import DAY_FIRST, OPEN, clean, dated, got, outcomes, put, snapshot

FILES = 40


@pytest.fixture(autouse=True)
def _inputs():
    for number in range(FILES):
        dated(f"in/part-{number:05}.csv", OPEN if number % 2 else DAY_FIRST)


@pytest.fixture
def started(monkeypatch):
    """The workers that start. Each is waited for, so that it has a share of even a few files."""
    found = []

    class Awaited(workers._Worker):
        def __init__(self, model):
            super().__init__(model)
            self._greeting.join()
            found.append(self)

    monkeypatch.setattr(workers, "_Worker", Awaited)
    monkeypatch.setattr(workers, "FILES_PER_WORKER", 16)
    monkeypatch.setattr(workers, "THREADS", 3)
    return found


def test_workers_give_what_one_process_gives(started):
    put("in/open_quote.csv", 'n,d\n1,"14 Mar 2021\n')
    shared, alone = clean(), clean(output="alone", map=map)
    assert [bool(worker.profiled) for worker in started] == [True, True]
    assert all(worker._process.returncode is not None for worker in started)
    assert snapshot("out") == snapshot("alone")
    assert got("out/part-00039.csv")["d"] == ["2019-11-04", "2017-08-05"]
    for ours, theirs in zip(shared.files, alone.files, strict=True):
        assert (ours.outcome, ours.error) == (theirs.outcome, theirs.error)
        assert ours.error or ours.report["columns"] == theirs.report["columns"]
    assert datenorm.attention("out/part-00039.csv", "d", 0) == datenorm.attention("alone/part-00039.csv", "d", 0)


@pytest.mark.parametrize("stage", ["reading", "writing"])
def test_the_files_of_a_killed_worker_are_cleaned(started, stage):
    def progress(now, *_):
        for worker in started if now == stage else ():
            worker._process.kill()

    assert list(outcomes(clean(progress=progress)).values()) == ["cleaned"] * FILES
    assert (len(started), len(snapshot("out"))) == (2, FILES)


def test_an_interrupted_run_leaves_no_worker(started):
    def interrupt(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        clean(on_file=interrupt)
    assert [worker._process.returncode is not None for worker in started] == [True, True]
    assert set(outcomes(clean()).values()) == {"cleaned", "unchanged"}


def test_a_check_is_shared_too(started):
    assert list(outcomes(lake.check("in", model=load_model())).values()) == ["passed"] * FILES
    assert len(started) == 2


def test_no_worker_starts_for_a_rerun_a_frozen_program_or_a_folder_in_memory(started, monkeypatch, tmp_path):
    assert clean(output=f"memory://{tmp_path.name}/out").exit_code == 0
    with monkeypatch.context() as patch:
        patch.setattr(sys, "frozen", True, raising=False)
        clean()
    dated("in/part-00099.csv", OPEN)
    assert (outcomes(clean())["part-00099.csv"], started) == ("cleaned", [])


def test_a_script_needs_no_main_guard():
    for number in range(FILES, 2 * workers.FILES_PER_WORKER):
        dated(f"in/part-{number:05}.csv", OPEN)
    put("script.py", "import datenorm\nopen('runs', 'a').write('x')\nprint(datenorm.clean('in', 'out').totals())")
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True, check=True)
    assert (done.stdout, done.stderr, snapshot(".")["runs"]) == ("128 files: 128 cleaned\n", "", b"x")
