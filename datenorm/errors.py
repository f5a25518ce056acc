"""The errors that users see. A bad cell is never one of them: it gets a status."""

from importlib.util import find_spec


class DatenormError(Exception):
    """Something the user can mend. The message is one line that names the cause and the remedy."""


class UsageError(DatenormError, ValueError):
    """An option, an argument or the configuration is wrong."""


class FileError(DatenormError):
    """One file cannot be read or written."""


class ModelError(DatenormError):
    """A model cannot be found, loaded or used for this job."""


class UnresolvedWarning(UserWarning):
    """A column of a table in memory has more unresolved cells than `max_unresolved` allows."""


EXTRAS = {
    "plot": ("resvg_py",),
    "s3": ("s3fs",),
    "excel": ("python_calamine",),
    "delta": ("deltalake",),
    "flows": ("prefect", "mlflow"),
    "dask": ("prefect_dask",),
    "train": ("prefect", "mlflow", "tensorflow", "keras", "tf2onnx", "faker", "matplotlib"),
}


def require_extra(extra: str, purpose: str) -> None:
    """Say which extra to install, before an import fails with a traceback."""
    if not all(find_spec(module) for module in EXTRAS[extra]):
        remedy = f"install datenorm[{extra}], which in a clone is pip install '.[{extra}]'"
        raise UsageError(f"{purpose} needs the '{extra}' extra: {remedy}")
