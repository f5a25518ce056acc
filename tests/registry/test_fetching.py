import json
import shutil
import socket
import subprocess
import sys
import traceback
from pathlib import Path

import pytest

import datenorm
from datenorm import ModelError
from datenorm.model import SHIPPED
from datenorm.model.folder import NETWORK, folder_hash
from datenorm.registry import connection, fetch, model_page
from datenorm.registry.ship import ship
from datenorm.registry.versions import appoint, champion_of, log_folder, register_run, register_shipped

CHAMPION = "models:/datenorm@champion"


def register_own(client, folder):
    with connection.new_run(client, "datenorm", "own") as run_id:
        log_folder(client, run_id, folder)
    return register_run(client, run_id)[1]


def test_two_first_uses_at_once_make_one_champion_and_no_noise(tmp_path):
    code = f"from datenorm import registry; print(registry.fetch({CHAMPION!r})[1]['version'])"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    processes = [subprocess.Popen([sys.executable, "-c", code], cwd=tmp_path, **pipes) for _ in range(2)]
    assert [process.communicate()[0] for process in processes] == ["1\n", "1\n"]
    assert len(list(tmp_path.glob("mlruns/artifacts/*"))) == 1
    assert [path.name for path in tmp_path.iterdir()] == ["mlruns"]


def test_every_kind_of_uri_finds_the_shipped_model(client):
    folder, source = fetch(CHAMPION)
    assert source == {"uri": CHAMPION, "name": "datenorm", "version": "1"}
    assert folder_hash(folder) == folder_hash(SHIPPED)
    run_id = client.get_model_version("datenorm", "1").run_id
    assert {fetch(uri)[0] for uri in ("models:/datenorm/1", "models:/datenorm/latest", f"runs:/{run_id}/model")} == {
        folder
    }


def test_a_missing_model_is_named_and_no_other_is_used(project):
    for uri, message in {
        "models:/datenorm@best": "has no models:/datenorm@best: use @champion or a version",
        "models:/datenorm/7": "has no models:/datenorm/7",
        "models:/datenorm-seq2seq@champion": "`datenorm train`",
        "models:/datenorm": "names no model",
        "runs:/0123/model": "0123",
    }.items():
        with pytest.raises(ModelError, match=message):
            fetch(uri)


@pytest.mark.parametrize("variable", ["MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"])
@pytest.mark.parametrize("uri", ["databricks-uc", "databricks-uc://profile", "uc:http://127.0.0.1:8080"])
def test_unity_catalog_is_refused(monkeypatch, variable, uri):
    monkeypatch.setenv(variable, uri)
    with pytest.raises(ModelError, match="Unity Catalog registry, which datenorm does not support"):
        fetch("models:/main.dates.datenorm@champion")


def test_a_model_is_downloaded_once_and_again_if_its_copy_is_damaged(project):
    folder, _ = fetch(CHAMPION)
    (folder / NETWORK).write_bytes(b"torn")
    assert folder_hash(fetch(CHAMPION)[0]) == folder_hash(SHIPPED)
    shutil.rmtree("mlruns/artifacts")
    assert fetch(CHAMPION)[0] == folder


def test_an_altered_version_is_refused(client):
    register_shipped(client)
    [stored] = Path("mlruns/artifacts").glob(f"*/artifacts/model/artifacts/model/{NETWORK}")
    stored.write_bytes(b"other")
    with pytest.raises(ModelError, match="damaged"):
        fetch(CHAMPION)


def test_moving_the_alias_rolls_back_and_the_report_says_so(client, another_model):
    def version_used():
        [result] = datenorm.clean("in.csv", "out", model=CHAMPION, force=True).files
        return json.loads(Path(result.sidecars, "report.json").read_text())["model"]

    Path("in.csv").write_text("id,booked\n1,14 Mar 2021\n2,15 Mar 2021\n")
    register_shipped(client)
    own = another_model("own")
    appoint(client, "datenorm", register_own(client, own))
    assert version_used() == {"uri": CHAMPION, "name": "datenorm", "version": "2", "hash": folder_hash(own)}
    client.set_registered_model_alias("datenorm", "champion", "1")
    assert version_used() == {"uri": CHAMPION, "name": "datenorm", "version": "1", "hash": folder_hash(SHIPPED)}


class TestALaterRelease:
    def test_replaces_a_shipped_champion_and_an_earlier_one_does_not(self, client, another_model):
        register_shipped(client)
        register_shipped(client, another_model("later"), "98.0")
        register_shipped(client, another_model("earlier"), "0.0.1")
        assert fetch(CHAMPION)[1]["version"] == "2"
        assert fetch("models:/datenorm/latest")[1]["version"] == "3"

    def test_leaves_the_users_own_champion(self, client, another_model):
        appoint(client, "datenorm", register_own(client, another_model("own")))
        assert fetch(CHAMPION)[1]["version"] == "1"
        assert fetch("models:/datenorm@challenger")[1]["version"] == "2"

    def test_leaves_a_rollback(self, client, another_model):
        register_shipped(client)
        register_shipped(client, another_model("later"), "98.0")
        client.set_registered_model_alias("datenorm", "champion", "1")
        register_shipped(client, another_model("latest"), "99.0")
        assert champion_of(client, "datenorm") == "1"


def test_a_version_can_be_shipped(client, another_model, tmp_path):
    folder = another_model("own")
    (folder / "model.weights.h5").write_bytes(b"small")
    ship(f"models:/datenorm/{register_own(client, folder)}", tmp_path / "shipped")
    assert folder_hash(tmp_path / "shipped") == folder_hash(folder)
    (folder / "model.weights.h5").write_bytes(bytes(3_000_000))
    with pytest.raises(ModelError, match="4,000,000 may be shipped"):
        ship(f"models:/datenorm/{register_own(client, folder)}", tmp_path / "shipped")


class TestARemoteServer:
    def test_gets_the_shipped_champion(self, start_mlflow, monkeypatch):
        store = ("--backend-store-uri", connection.tracking_uri(), "--artifacts-destination", "remote")
        address = start_mlflow("server", *store, "--workers", "1", MLFLOW_SERVER_ENABLE_JOB_EXECUTION="false")
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        assert datenorm.normalize(["14 Mar 2021"], model=CHAMPION).to_arrow()["iso"].to_pylist() == ["2021-03-14"]
        assert model_page("datenorm", "1") == f"{address}/#/models/datenorm/versions/1"
        assert list(Path("remote").rglob(NETWORK))
        assert not Path("mlruns/artifacts").exists()

    @pytest.mark.parametrize("listening", [False, True], ids=["refuses", "never answers"])
    def test_that_is_unreachable_is_an_error_without_secrets(self, project, monkeypatch, listening):
        monkeypatch.setattr(connection, "PATIENCE", 1)
        with socket.socket() as server:
            server.bind(("127.0.0.1", 0))
            if listening:
                server.listen()
            place, password = f"127.0.0.1:{server.getsockname()[1]}", "hunter" + "2"
            monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://ada:{password}@{place}")
            with pytest.raises(ModelError, match=f"MLflow at http://{place} cannot be reached") as caught:
                fetch(CHAMPION)
        assert isinstance(caught.value.__cause__, OSError)
        assert password not in "".join(traceback.format_exception(caught.value))
