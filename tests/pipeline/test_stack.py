"""`make run` and `datenorm up`, as processes, in a folder made by `init`."""

import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from types import SimpleNamespace

import httpx
import psutil
import pytest

from datenorm.errors import ModelError, UsageError
from datenorm.model import SHIPPED
from datenorm.pipeline.project import init
from datenorm.pipeline.services import HOST, free_port
from datenorm.pipeline.stack import up
from tests.pipeline.helpers import OPEN, OPEN_DAY_FIRST, PROVEN, ROOT, eventually, is_alive, running, write

RULE = '[[rule]]\npath = "custom/settled.csv"\norder = "DMY"\n'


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
    eager = {"PREFECT_WORKER_QUERY_SECONDS": "1", "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "2"}
    options = {"cwd": folder, "env": os.environ | theirs | eager, "stdout": subprocess.PIPE}
    with running("datenorm", "up", "--prefect-port", prefect, "--mlflow-port", mlflow, **options) as process:
        *lines, _ready = (process.stdout.readline() for _ in range(5))
        assert dict(line.split() for line in lines) == {
            "Prefect": f"http://{HOST}:{prefect}",
            "MLflow": f"http://{HOST}:{mlflow}",
            "Model": f"http://{HOST}:{mlflow}/#/models/datenorm",
            "Reports": f"http://{HOST}:{prefect}/reports/",
        }
        family = psutil.Process(process.pid).children(recursive=True)
        listening = {each.laddr for child in family for each in child.net_connections() if each.status == "LISTEN"}
        assert {address.ip for address in listening} == {HOST}
        champion = f"http://{HOST}:{mlflow}/api/2.0/mlflow/registered-models/alias?name=datenorm&alias=champion"
        assert httpx.get(champion, trust_env=False).is_success
        with httpx.Client(base_url=f"http://{HOST}:{prefect}/api", timeout=60, trust_env=False) as api:
            yield process, api
    eventually(lambda: not any(map(is_alive, family)), seconds=60)
    assert not home.exists()


def send(api, method, path, body):
    """Again while SQLite is busy, as Prefect's own client does."""
    while (response := api.request(method, path, json=body)).status_code == 503:
        time.sleep(0.1)
    return response.raise_for_status()


def incoming(api):
    return api.get("/deployments/name/clean/incoming").json()


def start(api, deployment, **parameters):
    path = f"/deployments/{deployment['id']}/create_flow_run"
    return send(api, "POST", path, {"parameters": parameters}).json()["id"]


def log_of(api, run):
    """Once the flow's own last line has arrived."""

    def look():
        lines = api.post("/logs/filter", json={"logs": {"flow_run_id": {"any_": [run]}}}).json()
        ended = any(each["message"].startswith("Finished in") and not each["task_run_id"] for each in lines)
        return ended and "\n".join(each["message"] for each in lines)

    return eventually(look)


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


@pytest.fixture(scope="class")
def restarted(folder, tmp_path_factory):
    """The second stack's API, and the runs that the first one left."""
    home = tmp_path_factory.mktemp("user") / "home"
    write(folder / "data/incoming/dropped.csv", PROVEN)
    write(folder / "custom/settled.csv", OPEN)
    write(folder / "custom/open #1.csv", OPEN)
    with stack(folder, home) as (process, api):
        assert {each["name"] for each in api.post("/deployments/filter").json()} == {"incoming", "weekly"}
        with pytest.raises(UsageError, match="already running"):
            up(folder, free_port(), free_port())
        cut_off = start(api, incoming(api), quiet_seconds=3600)
        assert reaches(api, cut_off, "RUNNING")["type"] == "RUNNING"
        edited = incoming(api)["parameters"] | {"rules": RULE, "quiet_seconds": 0}
        send(api, "PATCH", f"/deployments/{incoming(api)['id']}", {"parameters": edited})
        custom = start(api, incoming(api), inputs=["custom"], output="custom-cleaned", locale="")
        eventually(lambda: api.get(f"/flow_runs/{custom}").json()["state_name"] == "AwaitingConcurrencySlot")
        ticks = [start(api, incoming(api)) for _ in range(3)]
        process.kill()
    # The API cannot make overdue ticks, and waiting for real ones would take minutes.
    with closing(sqlite3.connect(folder / ".prefect/prefect.db")) as history, history:
        history.execute("update flow_run set auto_scheduled = 1 where id in (?, ?, ?)", ticks)

    with stack(folder, home) as (process, api):
        yield SimpleNamespace(api=api, cut_off=cut_off, custom=custom, ticks=ticks)
        family = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 0
        assert not any(map(is_alive, family))


class TestAStackThatWasKilledInMidRun:
    def test_ends_that_run_and_one_missed_tick_finishes_its_files(self, restarted, folder):
        api = restarted.api
        assert reaches(api, restarted.cut_off)["type"] == "CRASHED"
        [tick] = [each for each in restarted.ticks if api.get(f"/flow_runs/{each}").is_success]
        assert reaches(api, tick)["name"] == "Completed"
        assert "13,2024-01-13,\n" in (folder / "data/cleaned/dropped.csv").read_text()

    def test_gives_a_custom_run_its_turn(self, restarted, folder):
        assert reaches(restarted.api, restarted.custom)["name"] == "NeedsReview"
        assert (folder / "custom-cleaned/settled.csv").read_text() == OPEN_DAY_FIRST

    def test_links_to_the_model_and_serves_the_pages_alone(self, restarted, folder):
        api, log = restarted.api, log_of(restarted.api, restarted.custom)
        assert re.search(r"Model: datenorm version 1 .* http://\S+/#/models/datenorm/versions/1\n", log)
        [link] = re.findall(r"Report: (\S+_quarantine\S+)", log)
        page = api.get(link)
        assert "open #1.csv" in page.text
        assert page.headers["content-security-policy"].startswith("sandbox")
        for other in (link.replace(".html", ".json"), link.replace("/_datenorm", "").removesuffix("/report.html")):
            assert api.get(other).status_code == 404
        assert api.get(link, headers={"host": "elsewhere.example"}).status_code == 400
        (folder / "custom-cleaned.datenorm/index.html").touch()
        index = api.get(link.partition("/reports/")[0] + "/reports/", follow_redirects=True)
        assert (index.status_code, index.url.path.rpartition("/")[2]) == (200, "index.html")

    def test_refuses_an_output_that_the_worker_would_delete(self, restarted, folder, tmp_path):
        api = restarted.api
        shutil.copytree(folder / "flows", tmp_path / "flows")
        for command in ("init", "add .", "-c user.name=a -c user.email=a@example.com commit -m flows"):
            subprocess.run(["git", *command.split()], cwd=tmp_path, check=True, capture_output=True)
        same = {key: incoming(api)[key] for key in ("flow_id", "entrypoint", "work_pool_name")}
        pull = [{"prefect.deployments.steps.git_clone": {"repository": tmp_path.as_uri()}}]
        pulled = send(api, "POST", "/deployments/", same | {"name": "pulled", "pull_steps": pull}).json()
        run = start(api, pulled, model=str(SHIPPED))
        state = reaches(api, run)
        assert state["type"] == "FAILED"
        assert state["message"].startswith("output is 'data/cleaned', in a temporary folder")
        assert "Traceback" not in log_of(api, run)

    def test_keeps_edited_parameters_until_the_file_changes(self, restarted, folder):
        api = restarted.api
        assert incoming(api)["parameters"]["rules"] == RULE
        file = folder / "prefect.yaml"
        file.write_text(file.read_text().replace("quiet_seconds: 10", "quiet_seconds: 20"))
        command = [sys.executable, "-c", "from datenorm.pipeline.deployments import deploy; deploy()"]
        server = {"PREFECT_API_URL": str(api.base_url), "no_proxy": HOST}
        done = subprocess.run(command, cwd=folder, env=os.environ | server, capture_output=True, text=True)
        assert f"replaces the edits to incoming: rules = {RULE!r}, quiet_seconds = 0\n" in done.stderr
        assert incoming(api)["parameters"]["quiet_seconds"] == 20
        assert "rules" not in incoming(api)["parameters"]


def test_unity_catalog_is_refused_before_any_server_starts(folder, monkeypatch):
    monkeypatch.setenv("MLFLOW_REGISTRY_URI", "databricks-uc")
    with pytest.raises(ModelError, match="Unity Catalog"):
        up(folder, free_port(), free_port())


def test_a_busy_port_names_its_flag(folder):
    with socket.create_server((HOST, 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(UsageError, match=f"port {port} is busy.*--mlflow-port"):
            up(folder, free_port(), port)


def test_a_folder_that_is_no_project_is_told_of_init(tmp_path):
    with pytest.raises(UsageError, match="datenorm init"):
        up(tmp_path, free_port(), free_port())
