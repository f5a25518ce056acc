"""Spread the per-file jobs of `clean` over a Dask cluster."""

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from typing import Any

from distributed import Client, Future, KilledWorker
from prefect_dask import DaskTaskRunner

from datenorm.errors import UsageError
from datenorm.pipeline.faults import TransientError

WORKER_PATIENCE_SECONDS = 60


def _spread(client: Client, function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
    """Results as they come. Dask gives a lost worker's jobs to the others.

    The jobs are plain functions, not Prefect tasks, so workers need no route to the Prefect server.
    """
    done: queue.SimpleQueue[Future] = queue.SimpleQueue()
    futures = client.map(function, jobs, key="datenorm", pure=False)
    for future in futures:
        future.add_done_callback(done.put)
    try:
        for _ in futures:
            yield _next_done(client, done).result()
    except (KilledWorker, CancelledError, OSError) as error:
        reason = " ".join(str(error).split())
        raise TransientError(f"the Dask cluster could not finish: {reason}") from error


def _next_done(client: Client, done: queue.SimpleQueue[Future]) -> Future:
    """A job may take hours, but Dask would also wait for ever on a cluster that has no worker left."""
    while True:
        try:
            return done.get(timeout=WORKER_PATIENCE_SECONDS)
        except queue.Empty:
            if not client.nthreads():
                raise TransientError(
                    "the Dask cluster has no workers: start some, or leave `dask_address` empty"
                ) from None


@contextmanager
def cluster_map(address: str) -> Iterator[Callable[..., Iterator[Any]]]:
    """A `map` for `clean` that runs on the cluster."""
    with DaskTaskRunner(address=address, client_kwargs={"timeout": 10}) as runner:
        try:
            client = runner.client
        except ValueError as error:
            raise UsageError(f"{address!r} is not a Dask scheduler's address, such as tcp://host:8786") from error
        except OSError as error:
            raise TransientError(f"the Dask scheduler at {address} does not answer") from error
        yield partial(_spread, client)
