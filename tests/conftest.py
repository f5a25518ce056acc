import os
import tempfile

import numpy as np
import pytest
from hypothesis import settings

# Importing datenorm also switches telemetry off, before Prefect or MLflow loads.
from datenorm.jit import switch

# Tests must not reach the servers, or touch the history, of whoever runs them.
_home = tempfile.TemporaryDirectory(prefix="prefect-home-", ignore_cleanup_errors=True)
os.environ["PREFECT_HOME"] = _home.name
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for _name in ("PREFECT_API_URL", "PREFECT_API_KEY", "PREFECT_PROFILE", "MLFLOW_TRACKING_URI", "MLFLOW_REGISTRY_URI"):
    os.environ.pop(_name, None)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def prefect_server():
    from prefect.testing.utilities import prefect_test_harness

    with prefect_test_harness(server_startup_timeout=120):
        yield


@pytest.fixture(scope="session", autouse=True)
def _compiled_kernels():
    """Before any test, so that none depends on whether an earlier one has filled the cache."""
    import datenorm.reading
    import datenorm.tables.csv.records
    import datenorm.tables.jsonl.table  # noqa: F401

    switch.compile_missing()


def _run_checked(kernel, *arguments):
    from datenorm.jit.build import jitted

    # One signature a kernel: Numba would compile it again for a read-only array, or for a bool.
    arguments = [
        int(each) if kind is int else each.table if kind is list else np.require(each, requirements="W")
        for kind, each in zip(kernel.kinds, arguments, strict=True)
    ]
    return jitted(kernel.function, checked=True)(*arguments)


@pytest.fixture(params=["python", "compiled", "checked"])
def each_way(request, monkeypatch):
    """Kernels run as Python, as the machine code that users get, and compiled with a check on every index."""
    ways = {"python": switch.Kernel.run_as_python, "compiled": switch.Kernel.run_compiled, "checked": _run_checked}
    monkeypatch.setattr(switch.Kernel, "__call__", ways[request.param])
