import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import onnx
import psutil
import pytest

from datenorm.model import SHIPPED
from datenorm.model.folder import NETWORK
from datenorm.registry.connection import connect


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    """MLflow takes seconds to create its tables, so they are made once and copied."""
    with contextlib.chdir(tmp_path_factory.mktemp("empty")), connect():
        return Path("mlruns/mlflow.db").absolute()


@pytest.fixture
def project(empty_database, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mlruns").mkdir()
    shutil.copy(empty_database, tmp_path / "mlruns")
    return tmp_path


@pytest.fixture
def client(project):
    with connect() as client:
        return client


@pytest.fixture
def another_model(tmp_path):
    """Makes a copy of the shipped model that reads the same but has a hash of its own."""

    def make(name):
        folder = shutil.copytree(SHIPPED, tmp_path / name)
        network = onnx.load(folder / NETWORK)
        network.doc_string = name
        onnx.save(network, folder / NETWORK)
        return folder

    return make


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def start_mlflow(project, free_port):
    """Starts an `mlflow` command that listens on loopback, and returns its address."""
    started = []

    def start(*arguments, **environment):
        command = [sys.executable, "-m", "mlflow", *arguments, "--host", "127.0.0.1", "--port", str(free_port)]
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"  # it starts uvicorn by name
        with Path("server.log").open("w") as log:
            server = psutil.Popen(
                command, env=os.environ | environment | {"PATH": path}, stdout=log, stderr=subprocess.STDOUT
            )
        started.append(server)
        address = f"http://127.0.0.1:{free_port}"
        for _ in range(600):
            with contextlib.suppress(OSError), urllib.request.urlopen(f"{address}/health", timeout=5):
                return address
            if server.poll() is not None:
                break
            time.sleep(0.2)
        pytest.fail(Path("server.log").read_text())

    yield start
    for server in started:
        if server.poll() is None:
            for process in [*server.children(recursive=True), server]:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()
        server.wait()
