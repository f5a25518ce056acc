"""Find the model that a user names."""

from pathlib import Path
from typing import Any

from datenorm.errors import UsageError, require_extra
from datenorm.model import SHIPPED


def find_model(model: str | Path | None) -> tuple[Path, dict[str, Any]]:
    """The folder of a model, and where it came from. MLflow is loaded only for one of its URIs."""
    if model is None:
        return SHIPPED, {"uri": "shipped"}
    if not isinstance(model, str | Path):
        raise UsageError(f"model is {model!r}: give a folder or an MLflow URI")
    if not str(model).startswith(("models:/", "runs:/")):
        return Path(model), {"uri": str(model)}
    require_extra("flows", f"The model {model}")
    from datenorm import registry

    return registry.fetch(str(model))


def describe_model(source: dict[str, Any], model_hash: str) -> str:
    """One line for a log, with the link to a registered version's page if MLflow's pages are served."""
    if "version" not in source:
        return f"{source['uri']} (hash {model_hash[:12]})"
    from datenorm import registry

    page = registry.model_page(source["name"], source["version"])
    return f"{source['name']} version {source['version']} ({source['uri']}) {page or ''}".rstrip()
