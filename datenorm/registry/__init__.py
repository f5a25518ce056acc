"""MLflow as the models' home: runs, versions, aliases and the served model."""

from datenorm.registry.connection import tracking_uri
from datenorm.registry.fetching import fetch

__all__ = ["fetch", "tracking_uri"]
