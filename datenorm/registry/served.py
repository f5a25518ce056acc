"""The model as MLflow loads and serves it. This file is copied into each version, and run from there."""

from pathlib import Path
from typing import Any

import datenorm  # isort: skip  (first, to switch MLflow's telemetry off)
import pandas as pd
from mlflow import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from datenorm.reading import Options
from datenorm.training.answers import answer_column


class DateReader(PythonModel):
    def load_context(self, context: Any) -> None:
        self.folder = Path(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """The rows of one call are one column, and lend each other evidence."""
        try:
            # A signature cannot default to null, so "" and 0 stand for an option that is not stated.
            options = Options(**{name: value for name, value in (params or {}).items() if value})
        except datenorm.UsageError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        answers = answer_column(self.folder, model_input.iloc[:, 0], options)
        frame = answers.drop_columns("iso").to_pandas()
        # pandas's own string type holds NaN for null, which the server would write as invalid JSON.
        frame.insert(0, "iso", pd.Series(answers["iso"].to_numpy(), dtype=object))
        return frame.set_axis(model_input.index)


set_model(DateReader())
