"""S3 servers on loopback. Each yields its port."""

import json
import logging
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import fsspec
import pytest
from moto.server import ThreadedMotoServer

KEY, SECRET = "dummy", "dummy-secret-key"
CONFINED = "confined"  # a key that SeaweedFS holds to the prefix `out` in the bucket of this name


@contextmanager
def moto(_folder):
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield server.get_host_and_port()[1]
    server.stop()


def _free_ports(names):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
        return {name: each.getsockname()[1] for name, each in zip(names, sockets, strict=True)}


def _wait_until_it_stores(port, server, log):
    settings = {"key": KEY, "secret": SECRET, "config_kwargs": {"retries": {"total_max_attempts": 1}}}
    fs = fsspec.filesystem("s3", endpoint_url=f"http://127.0.0.1:{port}", **settings)
    deadline = time.monotonic() + 90
    while server.poll() is None and time.monotonic() < deadline:
        with suppress(Exception):
            socket.create_connection(("127.0.0.1", port)).close()
            fs.makedirs("ready", exist_ok=True)
            fs.pipe_file("ready/file", b"x")
            return
        time.sleep(0.3)
    pytest.fail(f"SeaweedFS did not start: {log.read_text()[-2000:]}")


@contextmanager
def seaweedfs(folder):
    weed = os.environ.get("DATENORM_TEST_WEED") or shutil.which("weed")
    if not weed:
        pytest.skip("needs SeaweedFS: put `weed` on PATH, or name it in DATENORM_TEST_WEED")
    user = {"name": "test", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    confined = {"name": CONFINED, "credentials": [{"accessKey": CONFINED, "secretKey": SECRET}]}
    confined["actions"] = [
        f"{action}:{CONFINED}/out{rest}" for action in ("Read", "Write", "List") for rest in ("", "/*")
    ]
    (folder / "s3.json").write_text(json.dumps({"identities": [user, confined]}))
    services = ("master", "volume", "filer", "s3")
    ports = _free_ports([f"{service}.{port}" for service in services for port in ("port", "port.grpc")])
    flags = ports | {"ip": "127.0.0.1", "ip.bind": "127.0.0.1", "s3.ip.bind": "127.0.0.1", "s3.port.iceberg": 0}
    flags |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 8, "volume.max": 500}
    flags |= {"s3": "true", "s3.config": "s3.json", "dir": folder}
    command = [weed, "server", *(f"-{name}={value}" for name, value in flags.items())]
    with (folder / "log").open("w") as log, subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as server:
        try:
            _wait_until_it_stores(ports["s3.port"], server, folder / "log")
            yield ports["s3.port"]
        finally:
            server.kill()
