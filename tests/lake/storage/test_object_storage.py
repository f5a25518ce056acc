import json
import socket
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor

import fsspec
import pytest
from botocore.exceptions import ClientError
from s3fs.errors import translate_boto_error

import datenorm
from datenorm import lake
from datenorm.lake.storage import lock
from datenorm.lake.storage.place import Place
from tests.lake.files import (
    DAY_FIRST,
    ISO,
    NAMED,
    OPEN,
    RELEASED,
    RELEASED_MODEL,
    clean,
    dated,
    outcomes,
    part,
    snapshot,
)
from tests.lake.storage.servers import CONFINED, KEY, SECRET, moto, seaweedfs


@pytest.fixture(scope="module", params=[moto, seaweedfs])
def options(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("s3")) as port:
        yield {"endpoint_url": f"http://127.0.0.1:{port}", "key": KEY, "secret": SECRET}


@pytest.fixture
def fs(options):
    return fsspec.filesystem("s3", **options, use_listings_cache=False)


@pytest.fixture
def bucket(fs):
    fs.mkdir(name := uuid.uuid4().hex)
    return f"s3://{name}"


def objects(fs, url):
    return {path[len(url) - len("s3://") + 1 :]: fs.cat_file(path) for path in fs.find(url) if not path.endswith("/")}


def test_a_bucket_gives_what_a_folder_does(fs, bucket, options, opened):
    for name, cells in {"dt=2021-02-25/a.csv": DAY_FIRST, "dt=2021-03-04/a.csv": OPEN, "b[1].parquet": NAMED}.items():
        fs.pipe_file(f"{bucket}/in/{name}", dated(f"in/{name}", cells).read_bytes())
    clean()
    run = clean(f"{bucket}/in", f"{bucket}/in/out", storage_options=options)
    assert run.exit_code == 0
    assert objects(fs, f"{bucket}/in/out") == snapshot("out")
    stored, local = objects(fs, f"{bucket}/in/out.datenorm"), snapshot("out.datenorm")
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
    with lock.locked(Place.of(f"{bucket}/out.datenorm/_lock", options), lambda: None) as check:
        assert outcomes(clean(output=f"{bucket}/out", storage_options=options)) == {"t.csv": "cleaned"}
        with pytest.raises(datenorm.FileError, match="another took the output folder over"):
            check()


def test_a_lost_race_for_the_lock_is_no_fault(fs, bucket, options):
    folder = Place.of(f"{bucket}/_lock", options)
    assert [lock._Lease(folder)._take(1) for _ in range(2)] == [True, False]


@pytest.mark.parametrize(("status", "code"), [(409, "ConditionalRequestConflict"), (412, "PreconditionFailed")])
def test_each_answer_to_a_lost_race_is_known(status, code):
    answer = {"Error": {"Code": code}, "ResponseMetadata": {"HTTPStatusCode": status}}
    assert lock._is_lost_race(translate_boto_error(ClientError(answer, "PutObject")))
    assert not lock._is_lost_race(OSError("the disk is full"))


def test_runs_that_start_together_take_turns(bucket, options, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 10.0)
    dated("in/t.csv", NAMED)
    with ThreadPoolExecutor(4) as pool:
        runs = pool.map(lambda _: clean(output=f"{bucket}/out", storage_options=options), range(4))
        assert sorted(run.files[0].outcome for run in runs) == ["cleaned", "unchanged", "unchanged", "unchanged"]


def test_a_path_is_never_taken_for_a_pattern(fs, bucket, options):
    others = [f"{bucket}/run1.datenorm/_staging/file", f"{bucket}/run1/_datenorm/_staging/file", f"{bucket}/in1/a.csv"]
    for path in (*others, f"{bucket}/in[1]/t.csv"):
        fs.pipe_file(path, dated("t.csv", NAMED).read_bytes())
    for inputs, outcome in (("in[1]", "cleaned"), ("in[1]/*.csv", "unchanged")):
        assert outcomes(clean(f"{bucket}/{inputs}", f"{bucket}/run[1]", storage_options=options)) == {"t.csv": outcome}
    assert all(map(fs.exists, others))
    assert not objects(fs, f"{bucket}/run[1].datenorm/_staging")


def test_folder_markers_and_doubled_slashes_do_no_harm(fs, bucket, options):
    name, content = bucket.removeprefix("s3://"), dated("t.csv", NAMED).read_bytes()
    markers = ("in/", "in/a/", "in/a_$folder$", "in/b.csv/", "out/", "out.datenorm/_lock/", "out.datenorm/_staging/")
    for key, body in (dict.fromkeys(markers, b"") | {"in/a//t.csv": content, "in//u.csv": content}).items():
        fs.call_s3("put_object", Bucket=name, Key=key, Body=body)
    for outcome in ("cleaned", "unchanged"):
        run = clean(f"{bucket}/in/", f"{bucket}//out", storage_options=options, mirror=True)
        assert (outcomes(run), run.notes()) == ({"t.csv": outcome, "u.csv": outcome}, [])
    assert objects(fs, f"{bucket}/out").keys() == {"a/t.csv", "u.csv"}


def test_the_records_of_a_whole_bucket_stay_inside_it(bucket, options):
    dated("in/t.csv", NAMED)
    for outcome in ("cleaned", "unchanged"):
        [file] = clean(output=bucket, storage_options=options).files
        assert (file.outcome, file.sidecars) == (outcome, f"{bucket}/_datenorm/t.csv")
    assert lake.open_output(file.output, options).cell("d", 0)["value"] == ISO[0]


@pytest.mark.parametrize("options", [seaweedfs], indirect=True)
def test_the_records_stay_inside_a_prefix_that_the_keys_are_confined_to(fs, options):
    fs.mkdir(CONFINED)
    dated("in/t.csv", NAMED)
    for outcome in ("cleaned", "unchanged"):
        [file] = clean(output=f"s3://{CONFINED}/out", storage_options=options | {"key": CONFINED}).files
        assert (file.outcome, file.sidecars) == (outcome, f"s3://{CONFINED}/out/_datenorm/t.csv")


@pytest.mark.parametrize(("output", "records"), [("{}/out", "records"), ("out", "{}/records")])
def test_the_records_may_be_on_another_kind_of_storage(bucket, options, output, records):
    dated("in/t.csv", NAMED)
    where = {"output": output.format(bucket), "storage_options": options}
    [file] = clean(**where, records=records.format(bucket)).files
    assert file.sidecars == f"{records.format(bucket)}/t.csv"
    assert lake.open_output(file.output, options).cell("d", 0)["value"] == ISO[0]
    assert outcomes(clean(**where)) == {"t.csv": "unchanged"}


def test_a_prefix_of_release_0_1_0_is_migrated(fs, bucket, options):
    for name, content in snapshot(RELEASED / "out").items():
        fs.pipe_file(f"{bucket}/out/{name.replace('_lock', '_lock/1')}", content or b"free")
    assert lake.open_output(f"{bucket}/out/eu/good.csv", options).report.format_version == 1
    run = clean(RELEASED / "in", f"{bucket}/out", storage_options=options, quarantine=True, model=RELEASED_MODEL)
    assert [(file.outcome, file.fresh) for file in run.files] == [("unchanged", False), ("quarantined", False)]
    assert objects(fs, f"{bucket}/out").keys() == {"eu/good.csv"}


def test_an_overwritten_table_and_a_renamed_file_leave_no_old_rows(fs, bucket, options):
    for cells, names in ((NAMED, [part(0, "a"), "old.csv"]), (DAY_FIRST, [part(0, "b"), "new.csv"])):
        Place.of(f"{bucket}/in", options).remove_folder()
        for name, content in zip(names, (cells, ISO), strict=True):
            fs.pipe_file(f"{bucket}/in/{name}", dated("t.csv", content).read_bytes())
        clean(f"{bucket}/in", f"{bucket}/out", storage_options=options)
        assert objects(fs, f"{bucket}/out").keys() == set(names)
    assert fs.exists(f"{bucket}/out.datenorm/_retired/{part(0, 'a')}")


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
