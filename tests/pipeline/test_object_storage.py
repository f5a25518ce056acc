import json
import logging

import fsspec
import pytest
from moto.server import ThreadedMotoServer

from tests.pipeline.helpers import OPEN, OPEN_DAY_FIRST, PROVEN, artifact_rows, outcomes, run_flow

SECRET = "dummy-secret-key"


@pytest.fixture
def s3(project, monkeypatch):
    server = ThreadedMotoServer("127.0.0.1", port=0, verbose=False)
    server.start()
    monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.get_host_and_port()[1]}")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    store = fsspec.get_filesystem_class("s3")
    store.clear_instance_cache()
    yield store(skip_instance_cache=True, use_listings_cache=False)
    store.clear_instance_cache()
    server.stop()


def test_the_flow_cleans_from_bucket_to_bucket_and_shows_no_secret(s3, caplog):
    caplog.set_level(logging.INFO)
    s3.mkdir("flow-in")
    s3.mkdir("flow-out")
    s3.pipe({"flow-in/2024-02-25.csv": PROVEN.encode(), "flow-in/open.csv": OPEN.encode()})
    places = {"inputs": ["s3://flow-in"], "output": "s3://flow-out/cleaned"}
    assert outcomes(run_flow(**places)) == {"2024-02-25.csv": "cleaned", "open.csv": "quarantined"}

    s3.pipe("flow-in/2024-12-24.csv", OPEN.encode())
    state = run_flow(**places)
    assert outcomes(state) == {"2024-02-25.csv": "unchanged", "2024-12-24.csv": "cleaned", "open.csv": "quarantined"}
    assert s3.read_text("flow-out/cleaned/2024-12-24.csv") == OPEN_DAY_FIRST
    assert s3.exists("flow-out/cleaned.datenorm/_quarantine/open.csv")
    assert "2024-12-24.csv" in caplog.text
    assert SECRET not in caplog.text + json.dumps(artifact_rows(state))
    assert not any(SECRET.encode() in s3.cat(name) for name in s3.find("flow-out"))
