import gzip
import os
import shutil
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from datenorm.model import SHIPPED
from datenorm.model.folder import LEXICON
from datenorm.pipeline import cluster
from datenorm.pipeline.faults import TransientError
from datenorm.pipeline.services import free_port
from tests.pipeline.helpers import OPEN, OPEN_DAY_FIRST, PROVEN, eventually, outcomes, run_flow, running, write

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@pytest.fixture(scope="module")
def scheduler():
    port = free_port()
    with (
        running("distributed.cli.dask_scheduler", "--port", port, *LOOPBACK),
        Client(f"tcp://127.0.0.1:{port}", timeout=120, set_as_default=False) as client,
    ):
        yield client


def cleaned(folder):
    """Outputs and their Parquet sidecars. The reports differ, as they name their folder and the time."""
    files = (path for path in Path(folder).rglob("*") if path.suffix in (".csv", ".parquet") and path.is_file())
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_cluster_without_workers_is_not_waited_on_for_ever(scheduler, monkeypatch):
    monkeypatch.setattr(cluster, "WORKER_PATIENCE_SECONDS", 0.2)
    with cluster.cluster_map(scheduler.scheduler.address) as spread, pytest.raises(TransientError, match="no workers"):
        list(spread(abs, [-1]))


def test_a_wrong_address_fails_the_run_with_one_line(project):
    state = run_flow(dask_address="carrier-pigeon://loft")
    assert state.is_failed()
    assert state.message.startswith("'carrier-pigeon://loft' is not a Dask scheduler's address")


def test_two_workers_give_the_local_outputs_though_one_is_killed(project, scheduler, tmp_path_factory):
    write("data/incoming/2024-02-25.csv", PROVEN)
    for day in range(1, 25):
        write(f"data/incoming/2024-12-{day:02}.csv", OPEN)
    write("data/incoming/open.csv", OPEN)
    # Packed anew, it has another hash than the workers' own model, so it must reach them through storage.
    lexicon = shutil.copytree(SHIPPED, project / "model") / LEXICON
    lexicon.write_bytes(gzip.compress(gzip.decompress(lexicon.read_bytes()), compresslevel=1))
    local = run_flow(output="local", model="model")

    with ExitStack() as stack:
        workers = {}
        for name in ("doomed", "survivor"):
            arguments = (scheduler.scheduler.address, "--name", name, "--nthreads", 1, "--no-nanny", *LOOPBACK)
            elsewhere = {"cwd": tmp_path_factory.mktemp(name), "env": os.environ | {"PREFECT_API_URL": ""}}
            workers[name] = stack.enter_context(running("distributed.cli.dask_worker", *arguments, **elsewhere))
        scheduler.wait_for_workers(2, timeout=120)
        doomed = next(
            address for address, each in scheduler.scheduler_info()["workers"].items() if each["name"] == "doomed"
        )

        def kill_while_it_writes():
            eventually(lambda: any(Path("spread").glob("*.csv")) and scheduler.processing()[doomed])
            workers["doomed"].kill()

        killer = threading.Thread(target=kill_while_it_writes, daemon=True)
        killer.start()
        spread = run_flow(output="spread", model="model", dask_address=scheduler.scheduler.address)
        assert workers["doomed"].poll() is not None
        (loads,) = scheduler.run(lambda: sys.modules["datenorm.model.pointer"]._load.cache_info().misses).values()

    assert loads == 2  # once each: the run's model, and the shipped one that finds the header of a CSV file
    assert (spread.name, outcomes(spread)) == (local.name, outcomes(local))
    assert cleaned("spread") == cleaned("local")
    assert cleaned("spread.datenorm") == cleaned("local.datenorm")
    assert Path("spread/2024-12-24.csv").read_text() == OPEN_DAY_FIRST
