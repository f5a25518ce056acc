"""Real processes, killed at every step that touches the output folder, and really short of space."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import datenorm
from datenorm import lake
from tests.lake.files import DAY_FIRST, NAMED, clean, dated, outcomes, snapshot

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
        datenorm.clean(f"{step}/in", f"{step}/out")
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


def test_a_kill_at_any_step_tears_nothing_and_the_next_run_repairs_it():
    dated("start/in/changed.csv", NAMED)
    clean("start/in", "start/out")
    dated("start/in/changed.csv", DAY_FIRST)
    dated("start/in/new.csv", NAMED)
    steps = int(python(KILLER))
    old, new = snapshot("start/out"), snapshot(f"{steps}/out")
    assert steps > 20
    mismatches = 0
    for step in range(steps):
        left = snapshot(f"{step}/out")
        assert {name for name in left if not name.startswith("_")} <= {"changed.csv", "new.csv"}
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
        repaired = snapshot(f"{step}/out")
        assert repaired.keys() == new.keys()
        for name in ("changed.csv", "new.csv"):
            assert repaired[name] == new[name]
            lake.open_output(f"{step}/out/{name}")
    assert 0 < mismatches <= 4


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
    assert not Path("out/_datenorm/_staging").exists()
    assert outcomes(clean()) == {name: "cleaned", "small.csv": "unchanged"}
