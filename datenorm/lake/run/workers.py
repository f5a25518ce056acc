"""Share many small files among processes. Their work is mostly Python, which threads cannot spread over cores.

A worker is a fresh interpreter that imports only datenorm: `multiprocessing` would fork the caller's threads or run its
script again. The calling process works too, and does whatever a worker leaves undone.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from queue import SimpleQueue
from typing import IO, Any

from msgspec.structs import replace

from datenorm.lake.discovery.scan import Readers
from datenorm.lake.run.jobs import KEPT_BYTES, SMALL_BYTES, File, Job, JobResult, ProfiledFile, WriteJob, run_job
from datenorm.lake.run.pipes import Piped
from datenorm.model import Model, load_model
from datenorm.parallel import THREADS
from datenorm.startup import runs_on_python

FILES_PER_WORKER = 64  # a worker takes as long to start as half of these take to clean
JOBS_AT_ONCE = 8  # few enough to end a stage together, and enough to hide the wait for the next
_START = """
import sys
sys.path[:] = sys.argv[1:]
from datenorm.startup import tune_process
tune_process()
from datenorm.lake.run.workers import serve
serve()
"""


def _send(pipe: IO[bytes], message: Any) -> None:
    pipe.write(pickle.dumps(message))
    pipe.flush()


def _with_readers(job: Job, readers: Any) -> Job:
    return replace(job, file=replace(job.file, model=readers))


def serve() -> None:
    """A worker's main loop, until its caller closes the pipe or dies. It caches its profiles for the write stage."""
    requests, replies = os.fdopen(0, "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not get among the replies
    readers = Readers(load_model(pickle.load(requests)))
    _send(replies, readers.model.hash)
    profiles: dict[str, ProfiledFile] = {}
    room = KEPT_BYTES
    while requests.peek(1):
        results: list[JobResult] = []
        for job in pickle.load(requests):
            if isinstance(job, WriteJob):
                job = replace(job, profile=profiles.pop(job.file.relative, job.profile))
            relative, done = run_job(_with_readers(job, readers))
            if isinstance(done, ProfiledFile):
                if (room := room - done.cached_bytes(job.file.source.stat.size)) > 0:
                    profiles[relative] = done
                done = ProfiledFile(done.fingerprint, done.facts)
            results.append((relative, done))
        _send(replies, results)


class _Worker:
    def __init__(self, model: Model) -> None:
        self.profiled: set[str] = set()
        self._process = subprocess.Popen(
            [sys.executable, "-c", _START, *map(str, sys.path)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.is_ready = False
        self._greeting = threading.Thread(target=self._greet, args=[model], daemon=True)
        self._greeting.start()

    def _greet(self, model: Model) -> None:
        with suppress(Exception):
            self.is_ready = self.ask(model.folder) == model.hash

    def ask(self, message: Any) -> Any:
        assert self._process.stdin
        assert self._process.stdout
        _send(self._process.stdin, message)
        return pickle.load(self._process.stdout)

    def stop(self) -> None:
        self.is_ready = False
        self._process.kill()
        self._greeting.join()
        with suppress(OSError, ValueError), self._process:  # leaving it closes the pipes and waits
            pass


def _take(queues: list[deque[Job]], most: int) -> list[Job]:
    """From the front of one's own queue, which is the first, or else from the back of another's."""
    jobs: list[Job] = []
    for number, queue in enumerate(queues):
        with suppress(IndexError):
            while len(jobs) < most:
                jobs.append(queue.pop() if number else queue.popleft())
    return jobs


def _can_travel(file: File) -> bool:
    source = file.source
    return source.place.local and not isinstance(source.place, Piped) and source.stat.size <= SMALL_BYTES


class Workers:
    """They start when a stage first has enough small files, and last until `close`."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._workers: list[_Worker] = []

    def start_for(self, files: Sequence[File]) -> bool:
        """Whether there are workers for these files."""
        wanted = min(THREADS - 1, sum(map(_can_travel, files)) // FILES_PER_WORKER) if runs_on_python() else 0
        with suppress(OSError):  # no more processes are allowed
            while len(self._workers) < wanted:
                self._workers.append(_Worker(self._model))
        return bool(self._workers)

    def run(self, jobs: list[Job], run_here: Callable[[Job], JobResult]) -> Iterator[JobResult]:
        """The results, in any order. `jobs` is emptied, so that a job's caches go as soon as it is done."""
        homes = {relative: worker for worker in self._workers for relative in worker.profiled}
        queues: dict[_Worker | None, deque[Job]] = {each: deque() for each in (None, *self._workers)}
        staying, left = deque[Job](), len(jobs)
        for job in jobs:
            (queues[homes.get(job.file.relative)] if _can_travel(job.file) else staying).append(job)
        jobs.clear()
        replies: SimpleQueue[list[JobResult]] = SimpleQueue()
        busy: set[_Worker] = set()

        def feed(worker: _Worker) -> None:
            while taken := _take([queues[worker], *queues.values()], min(JOBS_AT_ONCE, left // 8 + 1)):
                try:
                    results = worker.ask([_for_travel(job) for job in taken])
                except Exception:  # it was killed, or a job cannot be pickled
                    worker.stop()
                    staying.extend(taken)
                    replies.put([])
                    return
                worker.profiled.update(relative for relative, _ in results)
                replies.put(results)

        try:
            while left:
                for worker in [each for each in self._workers if each.is_ready and each not in busy]:
                    busy.add(worker)
                    threading.Thread(target=feed, args=[worker], daemon=True).start()
                own = replies.empty() and (_take([staying], 1) or _take(list(queues.values()), 1))
                results = [run_here(own.pop())] if own else replies.get()
                left -= len(results)
                yield from results
        finally:
            for queue in queues.values():
                queue.clear()

    def close(self) -> None:
        while self._workers:
            self._workers.pop().stop()


def _for_travel(job: Job) -> Job:
    """A copy of the job to send to a worker, without this process's readers and caches."""
    if isinstance(job, WriteJob):
        job = replace(job, profile=ProfiledFile(job.profile.fingerprint, job.profile.facts))
    return _with_readers(job, None)
