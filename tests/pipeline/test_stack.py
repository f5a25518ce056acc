"""`make run` and `datenorm up`, as processes, in a folder made by `init`."""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import httpx
import psutil
import pytest

from datenorm.errors import UsageError
from datenorm.pipeline.project import init
from datenorm.pipeline.services import HOST, free_port
from datenorm.pipeline.stack import up
from tests.pipeline.helpers import PROVEN, ROOT, eventually, is_alive, running, write


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """One project for the module, because making its two databases takes longer than anything else."""
    folder = tmp_path_factory.mktemp("my project")
    init(folder)
    shutil.copytree(ROOT / "data/incoming", folder / "data/incoming", dirs_exist_ok=True)
    # A tick of the real schedule would race the runs that the tests ask for.
    deployments = folder / "prefect.yaml"
    deployments.write_text(deployments.read_text().replace("timezone: UTC", "timezone: UTC, active: false"))
    return folder


@contextmanager
def stack(folder, home):
    """The `up` process and a client of its API. On the way out, nothing that it started may stay."""
    prefect, mlflow = free_port(), free_port()
    theirs = {"PREFECT_HOME": str(home), "PREFECT_API_URL": f"http://{HOST}:{mlflow}/not-this-one"}
    eager = {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    options = {"cwd": folder, "env": os.environ | theirs | eager, "stdout": subprocess.PIPE}
    with running("datenorm", "up", "--prefect-port", prefect, "--mlflow-port", mlflow, **options) as process:
        lines = [process.stdout.readline() for _ in range(3)]
        assert [line.split()[-1] for line in lines[:2]] == [f"http://{HOST}:{prefect}", f"http://{HOST}:{mlflow}"]
        family = psutil.Process(process.pid).children(recursive=True)
        listening = {each.laddr for child in family for each in child.net_connections() if each.status == "LISTEN"}
        assert {address.ip for address in listening} == {HOST}
        assert httpx.get(f"http://{HOST}:{mlflow}", trust_env=False).is_success
        with httpx.Client(base_url=f"http://{HOST}:{prefect}/api", timeout=60, trust_env=False) as api:
            yield process, api
    eventually(lambda: not any(map(is_alive, family)), seconds=60)
    assert not home.exists()


def start_incoming(api, **parameters):
    deployment = api.get("/deployments/name/clean/incoming").json()["id"]
    return api.post(f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters}).json()["id"]


def reaches(api, run, *types):
    def look():
        state = api.get(f"/flow_runs/{run}").json()["state"]
        return state["type"] in (*types, "COMPLETED", "FAILED", "CRASHED", "CANCELLED") and state

    return eventually(look)


def test_one_quiet_run_cleans_the_samples_with_the_champion(folder):
    done = subprocess.run([sys.executable, "-m", "datenorm.pipeline"], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "Starting Prefect...\n")
    assert done.stdout.startswith("data/incoming/bookings.parquet → data/cleaned/bookings.parquet")
    assert done.stdout.endswith("10 files: 10 cleaned\n")
    assert "5061,Desk lamp,1,2024-03-08,\n" in (folder / "data/cleaned/orders/2024-03-04.csv").read_text()
    report = json.loads((folder / "data/cleaned.datenorm/rechnungen.csv/report.json").read_text())
    assert report["model"]["uri"] == "models:/datenorm@champion"
    with closing(sqlite3.connect(folder / ".prefect/prefect.db")) as history:
        assert history.execute("select state_name from task_run order by created desc").fetchone() == ("Completed",)


def test_a_deployment_cleans_a_file_after_the_stack_was_killed_in_mid_run(folder, tmp_path):
    write(folder / "data/incoming/dropped.csv", PROVEN)
    with stack(folder, tmp_path / "home") as (process, api):
        assert {each["name"] for each in api.post("/deployments/filter").json()} == {"incoming", "weekly"}
        with pytest.raises(UsageError, match="already running"):
            up(folder, free_port(), free_port())
        cut_off = start_incoming(api, quiet_seconds=3600)
        assert reaches(api, cut_off, "RUNNING")["type"] == "RUNNING"
        assert reaches(api, start_incoming(api))["type"] == "CANCELLED"
        process.kill()

    with stack(folder, tmp_path / "home") as (process, api):
        assert reaches(api, cut_off)["type"] == "CRASHED"
        assert reaches(api, start_incoming(api))["name"] == "Completed"
        assert "13,2024-01-13,\n" in (folder / "data/cleaned/dropped.csv").read_text()
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        assert not any(map(is_alive, family))


def test_a_busy_port_names_its_flag(folder):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"port {port} is busy.*--mlflow-port"):
            up(folder, free_port(), port)


def test_a_folder_that_is_no_project_is_told_of_init(tmp_path):
    with pytest.raises(UsageError, match="datenorm init"):
        up(tmp_path, free_port(), free_port())
