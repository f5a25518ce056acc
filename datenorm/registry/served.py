"""The model as MLflow loads and serves it. This file is copied into each version, and run from there."""

import functools
import json
from pathlib import Path
from typing import Any

import datenorm  # isort: skip  (first, to switch MLflow's telemetry off)
import pandas as pd
import pyarrow as pa
from mlflow import MlflowException
from mlflow.models import set_model
from mlflow.pyfunc import PythonModel

from datenorm.reading import Options
from datenorm.reading.options import ROW_OPTIONS
from datenorm.training.answers import ANSWER, answer_column


@functools.lru_cache(maxsize=16)
def _rules(text: str, folder: Path) -> datenorm.Rules:
    return datenorm.Rules.from_toml(text, folder)


def _with_other_columns(cells: pd.Series, name: str, beside: str) -> pa.Table:
    """MLflow passes on only the input's first column, so any others that the rules read come in a param."""
    try:
        return pa.table(json.loads(beside) | {name: pa.array(cells, pa.string(), from_pandas=True)})
    except ValueError, TypeError:
        example = '{"country": ["GB", "US"]}'
        raise datenorm.UsageError(f"beside takes JSON with one value for each row, such as {example}") from None


def _answers(
    folder: Path, cells: pd.Series, rules: str = "", column: str | None = None, beside: str = "", **options: Any
) -> pa.Table:
    if not rules and (named := [key for key in ROW_OPTIONS if key in options]):
        if not beside:
            raise datenorm.UsageError(f"{named[0]} names another column: give its values in beside")
        table = _with_other_columns(cells, name := column or "text", beside)
        fitted = datenorm.fit(table, [name], model=folder, max_unresolved=1, **options)
        return fitted.read(table, name).to_arrow().select(ANSWER.names)
    if not rules:
        if column or beside:
            raise datenorm.UsageError("column and beside go with rules or an option that names a column: give one too")
        return answer_column(folder, cells, Options(**options))
    if options:
        raise datenorm.UsageError(f"{next(iter(options))} is given beside rules: state it when you fit them")
    fitted = _rules(rules, folder)
    if not beside:
        return fitted.read(cells, column).to_arrow().select(ANSWER.names)
    table = _with_other_columns(cells, column or next(iter(fitted.columns), None) or "text", beside)
    return fitted.read(table, column).to_arrow().select(ANSWER.names)


class DateReader(PythonModel):
    def load_context(self, context: Any) -> None:
        self.folder = Path(context.artifacts["model"])

    def predict(self, context: Any, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        """The rows of one call are one column, and lend each other evidence unless `rules` are given."""
        try:
            # A signature cannot default to null, so "", 0 and false stand for an option that is not stated.
            stated = {name: value for name, value in (params or {}).items() if value}
            answers = _answers(self.folder, model_input.iloc[:, 0], **stated)
        except datenorm.DatenormError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        frame = answers.drop_columns("iso").to_pandas()
        # pandas's own string type holds NaN for null, which the server would write as invalid JSON.
        frame.insert(0, "iso", pd.Series(answers["iso"].to_numpy(), dtype=object))
        return frame.set_axis(model_input.index)


set_model(DateReader())
