"""MLflow as the models' home: runs, versions, aliases and the served model."""

from datenorm.registry.connection import model_page, tracking_uri
from datenorm.registry.fetching import fetch

__all__ = ["fetch", "model_page", "tracking_uri"]
