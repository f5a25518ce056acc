"""Find and normalise date columns, and say "ambiguous" rather than be wrong."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from datenorm.errors import DatenormError, FileError, ModelError, UnresolvedWarning, UsageError

if TYPE_CHECKING:
    from datenorm.api import attention, check, clean, clean_frame, fit, normalize
    from datenorm.rules import Rules

__version__ = "0.2.0"
__all__ = [
    "DatenormError",
    "FileError",
    "ModelError",
    "Rules",
    "UnresolvedWarning",
    "UsageError",
    "attention",
    "check",
    "clean",
    "clean_frame",
    "fit",
    "normalize",
]

# Libraries read their telemetry switches on import, and child processes inherit them. The user's own setting wins.
for _name, _value in {
    "DO_NOT_TRACK": "1",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "ORT_DISABLE_TELEMETRY": "1",
}.items():
    os.environ.setdefault(_name, _value)


def __getattr__(name: str) -> Any:
    """Load the API on first use, so that `datenorm --help` starts at once."""
    if name == "sklearn":
        return import_module("datenorm.sklearn")
    if name not in __all__:
        raise AttributeError(f"module 'datenorm' has no attribute {name!r}")
    return getattr(import_module("datenorm.rules" if name == "Rules" else "datenorm.api"), name)
