import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

from datenorm.model import SHIPPED

ROOT = Path(__file__).parents[2]
PROVEN = "id,day\n" + "".join(f"{day},{day}/{month:02}/2024\n" for month in (1, 3, 7) for day in range(13, 29))
OPEN = "id,day\n1,08/03/2024\n2,02/04/2024\n3,11/05/2024\n"
OPEN_DAY_FIRST = "id,day,day_raw\n1,2024-03-08,\n2,2024-04-02,\n3,2024-05-11,\n"


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, newline="")


def eventually(look, seconds=180):
    deadline = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return seen


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@contextmanager
def running(*arguments, **options):
    """`python -m ARGUMENTS`, killed at the end of the block."""
    with subprocess.Popen([sys.executable, "-m", *map(str, arguments)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def run_flow(**parameters):
    """The final state of a batch run. The shipped model's folder saves making a registry for each test."""
    from datenorm.pipeline.batch import clean_incoming

    return clean_incoming(**{"model": str(SHIPPED)} | parameters, return_state=True)


def outcomes(state):
    """Each file's outcome, as the run's artifact shows it."""
    return {row["file"].rsplit("/", 1)[-1]: row["outcome"] for row in artifact_rows(state)}


def artifact_rows(state):
    from prefect import get_client
    from prefect.client.schemas.filters import ArtifactFilter

    with get_client(sync_client=True) as client:
        wanted = ArtifactFilter(flow_run_id={"any_": [state.state_details.flow_run_id]})
        (artifact,) = client.read_artifacts(artifact_filter=wanted)
    return json.loads(artifact.data)
