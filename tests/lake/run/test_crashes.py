"""Real processes, killed at every step that touches the output folder, and really short of space."""

import json
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import datenorm
from datenorm import lake
from tests.lake.files import DAY_FIRST, NAMED, RELEASED, clean, dated, outcomes, part, snapshot

# Forks a run for each step, on its own copy of the project, and ends with the first that is not killed.
KILLER = """
import itertools, os, shutil, signal, sys
import datenorm, datenorm.lake, datenorm.report, datenorm.tables.csv.writer, filelock
datenorm.normalize(["14 Mar 2021"]).to_arrow()

def die_at(step):
    steps = itertools.count()
    def hook(event, arguments):
        changes = event in ("os.rename", "os.remove", "os.rmdir") or (event == "open" and "w" in str(arguments[1]))
        if changes and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)
    sys.addaudithook(hook)

for step in itertools.count():
    shutil.copytree("start", str(step))
    if not os.fork():
        sys.dont_write_bytecode = True
        die_at(step)
        datenorm.clean(f"{step}/in", f"{step}/out", quarantine=True)
        os._exit(0)
    if os.waitstatus_to_exitcode(os.wait()[1]) != -signal.SIGKILL:
        print(step)
        break
"""
CRAMPED = """
import json, resource, signal, datenorm
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
print(json.dumps(datenorm.clean("in", "out").to_dict()))
"""

pytestmark = pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and resource limits")


def python(script):
    return subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True, timeout=120
    ).stdout


def written(project):
    records = snapshot(f"{project}/out.datenorm")
    return snapshot(f"{project}/out") | {f"_records/{name}": content for name, content in records.items()}


def test_a_kill_at_any_step_tears_nothing_and_the_next_run_repairs_it():
    dated("start/in/changed.csv", NAMED)
    clean("start/in", "start/out")
    dated("start/in/changed.csv", DAY_FIRST)
    dated("start/in/new.csv", NAMED)
    steps = int(python(KILLER))
    old, new = written("start"), written(steps)
    assert steps > 20
    mismatches = 0
    for step in range(steps):
        left = written(step)
        assert snapshot(f"{step}/out").keys() <= {"changed.csv", "new.csv"}
        assert old.keys() <= left.keys()
        for name, content in left.items():
            if name.endswith((".csv", ".parquet")):
                assert content in (old.get(name), new[name])
            elif name.endswith(".json"):
                json.loads(content)
        try:
            report = lake.open_output(f"{step}/out/changed.csv").report
            assert report.rows == left["changed.csv"].count(b"\n") - 1
        except datenorm.FileError:
            mismatches += 1
        assert clean(f"{step}/in", f"{step}/out").exit_code == 0
        repaired = written(step)
        assert repaired.keys() == new.keys()
        for name in ("changed.csv", "new.csv"):
            assert repaired[name] == new[name]
            lake.open_output(f"{step}/out/{name}")
    assert 0 < mismatches <= 4


def test_a_kill_at_any_step_of_a_migration_loses_nothing():
    shutil.copytree(RELEASED, "start")
    steps = int(python(KILLER))
    assert steps > 10
    for step in range(steps):
        assert lake.open_output(f"{step}/out/eu/good.csv").cell("day", 0)["value"] == "2021-03-25"
        run = clean(f"{step}/in", f"{step}/out", quarantine=True)
        assert [file.outcome for file in run.files] == ["unchanged", "quarantined"]
        assert written(step).keys() == written(steps).keys()
        assert [path.name for path in Path(f"{step}/out").iterdir()] == ["eu"]


def test_a_kill_at_any_step_of_an_overwrite_leaves_no_old_row_after_the_next_run():
    old = dated(f"start/in/{part(0, 'a')}", NAMED)
    clean("start/in", "start/out")
    before = snapshot("start/out")
    old.unlink()
    dated(f"start/in/{part(0, 'b')}", DAY_FIRST)
    for step in range(int(python(KILLER))):
        assert snapshot(f"{step}/out")
        clean(f"{step}/in", f"{step}/out")
        assert list(snapshot(f"{step}/out")) == [part(0, "b")]
        retired = snapshot(f"{step}/out.datenorm/_retired")
        assert (before.items() <= retired.items(), len(retired)) == (True, 5)


@pytest.mark.parametrize("name", ["big.csv", "big.parquet"])
def test_running_out_of_space_leaves_the_earlier_output_and_is_tried_again(name):
    dated(f"in/{name}", NAMED)
    clean()
    before = {path: content for path, content in snapshot("out").items() if name in path}
    dated(f"in/{name}", NAMED * 50_000)
    dated("in/small.csv", NAMED)
    big, small = json.loads(python(CRAMPED))["files"]
    assert (big["outcome"], big["passing"], small["outcome"]) == ("failed", True, "cleaned")
    assert before.items() <= snapshot("out").items()
    assert not Path("out.datenorm/_staging").exists()
    assert outcomes(clean()) == {name: "cleaned", "small.csv": "unchanged"}
