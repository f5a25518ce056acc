"""Wrap a model folder as an MLflow pyfunc."""

import re
import shutil
import tempfile
from importlib.metadata import requires, version
from pathlib import Path

from mlflow import MlflowClient

from datenorm.reading import Options
from datenorm.training.answers import ANSWER
from datenorm.training.datasets import PACKAGE

ARTIFACT = "model"
FOLDER_INSIDE = "artifacts/model"  # where the pyfunc keeps the model folder


def _requirements() -> list[str]:
    """The base install, at the versions in use. datenorm itself travels with the model, as code."""
    base = [re.split(r"[^\w.-]", line)[0] for line in requires("datenorm") or () if "extra ==" not in line]
    return [f"{name}=={version(name)}" for name in sorted({*base, "mlflow", "pandas"})]


def log_model(client: MlflowClient, run_id: str, folder: Path) -> None:
    import pandas as pd
    from mlflow.models import ModelSignature
    from mlflow.pyfunc import save_model
    from mlflow.types import ColSpec, ParamSchema, ParamSpec, Schema

    typed = {"century_start": ("long", 0), "spans": ("boolean", False)}
    options = [
        ParamSpec(name, *typed.get(name, ("string", "")))
        for name in (*Options.__dataclass_fields__, "rules", "column", "beside")
    ]
    kinds = {field.name: str(field.type) for field in ANSWER}
    outputs = Schema([ColSpec(kind, name, required=name != "iso") for name, kind in kinds.items()])
    with tempfile.TemporaryDirectory() as scratch:
        save_model(
            Path(scratch, "pyfunc"),
            python_model=str(Path(__file__).with_name("served.py")),
            artifacts={"model": str(shutil.copytree(folder, Path(scratch, "model")))},
            code_paths=[str(PACKAGE)],
            signature=ModelSignature(Schema([ColSpec("string")]), outputs, ParamSchema(options)),
            input_example=pd.DataFrame({"text": ["14 Mar 2021", "25/12/2020"]}),
            pip_requirements=_requirements(),
        )
        client.log_artifacts(run_id, str(Path(scratch, "pyfunc")), ARTIFACT)
