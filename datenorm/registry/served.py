"""The model as MLflow loads and serves it. This file is copied into each version, and run from there."""

import functools
from pathlib import Path
from typing import Any

import datenorm  # isort: skip  (first, to switch MLflow's telemetry off)
import pandas as pd
import pyarrow as pa
from mlflow import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from datenorm.reading import Options
from datenorm.training.answers import ANSWER, answer_column


@functools.lru_cache(maxsize=16)
def _rules(text: str, folder: Path) -> "datenorm.Rules":
    return datenorm.Rules.from_toml(text, folder)


def _answers(folder: Path, cells: pd.Series, rules: str = "", column: str | None = None, **options: Any) -> pa.Table:
    if not rules:
        if column:
            raise datenorm.UsageError("column names a column of the rules: give rules too, or leave it out")
        return answer_column(folder, cells, Options(**options))
    if options:
        raise datenorm.UsageError(f"{next(iter(options))} is given beside rules: state it when you fit them")
    return _rules(rules, folder).read(cells, column).to_arrow().select(ANSWER.names)


class DateReader(PythonModel):
    def load_context(self, context: Any) -> None:
        self.folder = Path(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """The rows of one call are one column, and lend each other evidence unless `rules` are given."""
        try:
            # A signature cannot default to null, so "" and 0 stand for an option that is not stated.
            stated = {name: value for name, value in (params or {}).items() if value}
            answers = _answers(self.folder, model_input.iloc[:, 0], **stated)
        except datenorm.DatenormError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        frame = answers.drop_columns("iso").to_pandas()
        # pandas's own string type holds NaN for null, which the server would write as invalid JSON.
        frame.insert(0, "iso", pd.Series(answers["iso"].to_numpy(), dtype=object))
        return frame.set_axis(model_input.index)


set_model(DateReader())
