import json
import logging
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest
from moto.server import ThreadedMotoServer

import datenorm
from datenorm import lake
from datenorm.lake.storage import lock
from datenorm.lake.storage.place import Place
from tests.lake.files import DAY_FIRST, ISO, NAMED, OPEN, clean, dated, outcomes, snapshot

SECRET = "dummy-secret-key"


@pytest.fixture(scope="module")
def options():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    yield {"endpoint_url": f"http://127.0.0.1:{server.get_host_and_port()[1]}", "key": "dummy", "secret": SECRET}
    server.stop()


@pytest.fixture
def fs(options):
    return fsspec.filesystem("s3", **options, use_listings_cache=False)


@pytest.fixture
def bucket(fs):
    fs.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


def test_a_bucket_gives_what_a_folder_does(fs, bucket, options, opened):
    for name, cells in {"dt=2021-02-25/a.csv": DAY_FIRST, "dt=2021-03-04/a.csv": OPEN, "b[1].parquet": NAMED}.items():
        fs.pipe_file(f"{bucket}/in/{name}", dated(f"in/{name}", cells).read_bytes())
    clean()
    run = clean(f"{bucket}/in", f"{bucket}/in/out", storage_options=options)
    assert run.exit_code == 0
    stored = {path.partition("/in/out/")[2]: fs.cat_file(path) for path in fs.find(f"{bucket}/in/out")}
    local = snapshot("out")
    assert {name for name in stored if "_lock" not in name} == {name for name in local if "_lock" not in name}
    assert all(stored[name] == content for name, content in local.items() if name.endswith((".csv", ".parquet")))
    assert not any(SECRET.encode() in content for content in stored.values())
    assert SECRET not in json.dumps(run.to_dict()) + repr(run)
    assert lake.open_output(f"{bucket}/in/out/b[1].parquet", options).cell("d", 0)["text"] == NAMED[0]
    opened.clear()
    again = clean(f"{bucket}/in", f"{bucket}/in/out", storage_options=options)
    assert [file.outcome for file in again.files] == ["unchanged"] * 3
    assert opened == []


def test_a_changed_input_and_a_lost_output_are_redone(fs, bucket, options):
    def run():
        return outcomes(clean(f"{bucket}/t.csv", f"{bucket}/out", storage_options=options))

    for cells in (NAMED[::-1], NAMED):
        fs.pipe_file(f"{bucket}/t.csv", dated("t.csv", cells).read_bytes())
        assert run() == {"t.csv": "cleaned"}
    fs.rm_file(f"{bucket}/out/t.csv")
    assert run() == {"t.csv": "cleaned"}
    assert fs.cat_file(f"{bucket}/out/t.csv").decode().splitlines()[1] == f"r0,{ISO[0]},"


def test_a_second_run_waits_for_the_first(bucket, options):
    dated("in/t.csv", NAMED)
    waiting, second, where = threading.Event(), [], {"output": f"{bucket}/out", "storage_options": options}

    def start_another(_):
        second.append(pool.submit(clean, **where, progress=lambda stage, *_: stage == "waiting" and waiting.set()))
        assert waiting.wait(30)

    with ThreadPoolExecutor(1) as pool:
        first = clean(**where, on_file=start_another)
    assert (outcomes(first), outcomes(second[0].result())) == ({"t.csv": "cleaned"}, {"t.csv": "unchanged"})


def test_a_dead_runs_lease_is_taken_over_and_that_run_can_no_longer_publish(bucket, options, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 1.0)
    monkeypatch.setattr(lock._Lease, "_keep", lambda _: None)  # as in a process that is frozen
    dated("in/t.csv", NAMED)
    with lock.locked(Place.of(f"{bucket}/out/_datenorm/_lock", options), lambda: None) as check:
        assert outcomes(clean(output=f"{bucket}/out", storage_options=options)) == {"t.csv": "cleaned"}
        with pytest.raises(datenorm.FileError, match="another took the output folder over"):
            check()


def test_storage_that_does_not_answer_is_a_passing_fault(options):
    dated("in/t.csv", NAMED)
    with socket.socket() as deaf:  # bound, and never listening
        deaf.bind(("127.0.0.1", 0))
        down = options | {"endpoint_url": f"http://127.0.0.1:{deaf.getsockname()[1]}"}
        down["config_kwargs"] = {"retries": {"total_max_attempts": 1}}
        [file] = clean("s3://bucket/t.csv", storage_options=down).files
        assert (file.outcome, file.passing, SECRET in file.error) == ("failed", True, False)
        with pytest.raises(datenorm.FileError, match="output folder cannot be used") as raised:
            clean("in", "s3://bucket/out", storage_options=down)
    assert isinstance(raised.value.__cause__, OSError)


def test_keys_in_a_url_are_refused_and_not_repeated(options):
    with pytest.raises(datenorm.UsageError, match=r"^s3://bucket/t\.csv: keep keys out of the URL"):
        clean(f"s3://dummy:{SECRET}@bucket/t.csv", storage_options=options)


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("s3://key:se/cr+et@bucket/a.csv", "s3://bucket/a.csv"),
        ("sftp://me:p@ss@host/a.csv", "sftp://host/a.csv"),
        ("https://host/a.csv?X-Amz-Signature=abc&b=1", "https://host/a.csv"),
        ("s3://bucket/me@example/a?.csv", "s3://bucket/me@example/a?.csv"),
        ("https://host:8443/me@example/a.csv", "https://host:8443/me@example/a.csv"),
        ("in/what?=.csv", "in/what?=.csv"),
    ],
)
def test_a_public_name_has_no_secret(url, shown):
    assert lake.public_name(url) == shown
