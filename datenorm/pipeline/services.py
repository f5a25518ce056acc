"""Background processes on loopback, each with a log file, that never outlive their owner."""

import http.client
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from datenorm.errors import DatenormError

HOST = "127.0.0.1"
PATIENCE_SECONDS = 180


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def is_healthy(port: int, path: str) -> bool:
    connection = http.client.HTTPConnection(HOST, port, timeout=5)
    try:
        connection.request("GET", path)
        return connection.getresponse().status == http.HTTPStatus.OK
    except OSError, http.client.HTTPException:
        return False
    finally:
        connection.close()


class Service:
    """`python -m ARGUMENTS`, running for the length of a `with` block."""

    def __init__(self, name: str, arguments: Sequence[str], environment: Mapping[str, str], logs: Path) -> None:
        self.name = name
        self.log = logs / f"{name.lower().replace(' ', '-')}.log"
        logs.mkdir(parents=True, exist_ok=True)
        # -P: a file in the user's folder must not stand in for a module.
        python = [sys.executable, "-P", "-m"]
        with self.log.open("w") as log:
            self._keeper = subprocess.Popen(
                [*python, "datenorm.pipeline.keeper", *python, *arguments],
                env=environment,
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                start_new_session=True,  # Ctrl-C reaches only the owner, which stops its services in order
            )

    def check(self) -> None:
        if self._keeper.poll() is not None:
            raise DatenormError(f"the {self.name} stopped: see {self.log}")

    def wait_until(self, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_ready():
            self.check()
            if time.monotonic() > deadline:
                raise DatenormError(f"the {self.name} did not answer in {PATIENCE_SECONDS} s: see {self.log}")
            time.sleep(0.2)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._keeper.communicate()
